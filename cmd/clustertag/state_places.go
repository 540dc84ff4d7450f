package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/state"
)

// savedPlace is an account and region of --state.
type savedPlace struct {
	resource.Place
	account *state.Account
	sdk     aws.Config // whose calls the account answers
}

// savedPlaces stands in for AWS's accounts. A single place answers for any account and region. Of several, each serves only its own.
type savedPlaces []savedPlace

func (s savedPlaces) Self(context.Context, string) (string, error) { return s[0].Account, nil }

func (s savedPlaces) Config(_ context.Context, account, region string) (aws.Config, error) {
	for _, p := range s {
		if len(s) == 1 || p.Account == account && p.Region == region {
			return p.sdk, nil
		}
	}
	return aws.Config{}, &resource.Problem{Code: resource.Failed, Lasting: true, Message: "no file of --state is of this account and region"}
}

func (s savedPlaces) Open(ctx context.Context, account, region string) (*cloud.Region, error) {
	sdk, err := s.Config(ctx, account, region)
	if err != nil {
		return nil, err
	}
	return cloud.NewRegion(sdk), nil
}

// choose returns the places in some of the accounts and some of the regions. An empty list stands for all.
func (s savedPlaces) choose(accounts, regions []string) (places []resource.Place, err error) {
	isAmong := func(name string, names []string) bool { return len(names) == 0 || slices.Contains(names, name) }
	for _, p := range s {
		if isAmong(p.Account, accounts) && isAmong(p.Region, regions) {
			places = append(places, p.Place)
		}
	}
	for _, name := range slices.Concat(accounts, regions) {
		if !slices.ContainsFunc(places, func(at resource.Place) bool { return at.Account == name || at.Region == name }) {
			return nil, fmt.Errorf("of the chosen accounts and regions, --state has no file for %q", name)
		}
	}
	slices.SortFunc(places, func(a, b resource.Place) int {
		return cmp.Or(cmp.Compare(a.Account, b.Account), cmp.Compare(a.Region, b.Region))
	})
	return places, nil
}

// only returns the single place that has the account and the region. An empty account or region matches any.
func (s savedPlaces) only(account, region string) (resource.Place, error) {
	if account != "" && region != "" {
		return resource.Place{Account: account, Region: region}, nil
	}
	places, err := s.choose(listOf(account), listOf(region))
	if err != nil {
		return resource.Place{}, err
	}
	if len(places) > 1 {
		return resource.Place{}, fmt.Errorf("--state has %d accounts or regions; name the account and the region, or give only one's files", len(places))
	}
	return places[0], nil
}

// listOf returns a list of the name, or an empty list for "".
func listOf(name string) []string {
	if name == "" {
		return nil
	}
	return []string{name}
}
