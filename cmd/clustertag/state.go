package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/natefinch/atomic"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/state"
)

// This file has the embedded account: --state, --deny and --state-out.

// useState connects to an account for each account and region that --state has.
func (a *app) useState(ctx context.Context, conn *connection, paths []string) error {
	if slices.Contains(a.states, "-") && slices.Contains(paths, "-") {
		return errors.New("standard input (-) can be the state or another input, but not both")
	}
	if a.stateLimit < 1 {
		return fmt.Errorf("--state-limit: want a number of at least 1, got %d", a.stateLimit)
	}
	debug.SetGCPercent(40) // a state stays in memory, and by default the heap would grow to twice its size
	accounts, err := state.Load(ctx, a.stateLimit, a.stdin, a.notice, a.states...)
	if _, tooLarge := errors.AsType[*state.TooLargeError](err); tooLarge {
		return fmt.Errorf("%w; if that is right, and the memory allows about 1 KB for each, raise --state-limit", err)
	}
	if err != nil {
		return err
	}
	if len(accounts) > 1 && a.stateOut != "" {
		return errors.New("--state-out saves one account and region, and --state has several; give the files of only one")
	}
	for _, account := range accounts {
		for _, action := range a.denied {
			if err := account.Deny(action); err != nil {
				return fmt.Errorf("--deny: %w", err)
			}
		}
		at := account.Home()
		at.Account = cmp.Or(at.Account, state.UnnamedAccount)
		at.Region = cmp.Or(at.Region, a.region, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), "us-east-1")
		conn.saved = append(conn.saved, savedPlace{at, account, a.recorded(account.Config())})
	}
	conn.accounts, conn.sdk, conn.region = conn.saved, conn.saved[0].sdk, a.region
	if len(conn.saved) == 1 {
		conn.region = cmp.Or(a.region, conn.saved[0].Region)
	}
	return nil
}

// saveState writes --state-out whole, or not at all.
func (a *app) saveState(conn *connection) {
	if a.stateOut == "" {
		return
	}
	r, w := io.Pipe()
	defer r.Close()
	go func() { w.CloseWithError(conn.saved[0].account.State().Write(w)) }()
	if err := atomic.WriteFile(a.stateOut, r); err != nil {
		a.fail(fmt.Errorf("--state-out: %w", err))
	}
}

// savedPlace is an account and region of --state.
type savedPlace struct {
	resource.Place
	account *state.Account
	sdk     aws.Config // whose calls the account answers
}

// savedPlaces stands in for AWS's accounts. A single place answers for any account and region. Of several, each serves only its own.
type savedPlaces []savedPlace

func (s savedPlaces) Self(context.Context, string) (string, error) { return s[0].Account, nil }

// serving returns the saved place that answers for a place, or nil.
func (s savedPlaces) serving(at resource.Place) *savedPlace {
	for i, p := range s {
		if len(s) == 1 || p.Place == at {
			return &s[i]
		}
	}
	return nil
}

// about returns what --state tells of a place besides the answers to calls. Without --state, that is the zero value.
func (s savedPlaces) about(at resource.Place) resource.Saved {
	if p := s.serving(at); p != nil {
		return p.account.Saved()
	}
	return resource.Saved{}
}

func (s savedPlaces) Config(_ context.Context, account, region string) (aws.Config, error) {
	if p := s.serving(resource.Place{Account: account, Region: region}); p != nil {
		return p.sdk, nil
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
	slices.SortFunc(places, resource.Place.Compare)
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
