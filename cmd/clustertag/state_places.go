package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/state"
)

// savedPlaces is the states of several accounts or regions. Each serves only its own.
type savedPlaces map[resource.Place]*state.Account

func newSavedPlaces(accounts []*state.Account, defaultRegion string) savedPlaces {
	saved := savedPlaces{}
	for _, a := range accounts {
		account, region := a.Home()
		saved[resource.Place{Account: account, Region: cmp.Or(region, defaultRegion)}] = a
	}
	return saved
}

func (s savedPlaces) Open(ctx context.Context, account, region string) (*cloud.Region, error) {
	a := s[resource.Place{Account: account, Region: region}]
	if a == nil {
		return nil, &resource.Problem{Code: resource.Failed, Lasting: true, Message: "no file of --state is of this account and region"}
	}
	return a.Open(ctx, account, region)
}

// choose returns the places in some of the accounts and some of the regions. An empty list stands for all.
func (s savedPlaces) choose(accounts, regions []string) ([]resource.Place, error) {
	isAmong := func(name string, names []string) bool { return len(names) == 0 || slices.Contains(names, name) }
	places := slices.DeleteFunc(slices.Collect(maps.Keys(s)), func(at resource.Place) bool {
		return !isAmong(at.Account, accounts) || !isAmong(at.Region, regions)
	})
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
