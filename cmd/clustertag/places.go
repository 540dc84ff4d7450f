package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/resource"
)

// This file decides which accounts and regions a command works in.

// sweepFlags selects the accounts, regions and cluster of a sweep or a list.
type sweepFlags struct {
	accounts, regions        []string
	organization, allRegions bool
	cluster                  string
}

func (s *sweepFlags) addFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringSliceVar(&s.regions, "regions", nil, "cover these `REGIONS` instead of --region")
	f.BoolVar(&s.allRegions, "all-regions", false, "cover every region that is enabled in each account")
	f.StringSliceVar(&s.accounts, "accounts", nil, "cover the accounts with these `IDS`; other accounts than your own need --role-name")
	f.BoolVar(&s.organization, "organization", false, "cover every active account of the organization; needs --role-name")
	f.StringVar(&s.cluster, "cluster", "", clusterHelp)
	cmd.MarkFlagsMutuallyExclusive("regions", "all-regions")
	cmd.MarkFlagsMutuallyExclusive("accounts", "organization")
}

// only returns the value of --cluster as a list.
func (s *sweepFlags) only() []string { return listOf(s.cluster) }

// placesToSweep returns each selected account and region.
func (a *app) placesToSweep(ctx context.Context, conn *connection, s sweepFlags) (places []resource.Place, err error) {
	if len(conn.saved) > 1 {
		if len(s.regions) == 0 && !s.allRegions {
			s.regions = listOf(conn.region)
		}
		return conn.saved.choose(s.accounts, s.regions)
	}
	if s.organization && conn.tagger.Config.RoleName == "" {
		return nil, errors.New("--organization needs --role-name, or the setting roleName: without a role, only your own account can be read")
	}
	if len(s.regions) == 0 {
		s.regions = []string{conn.region}
	}
	conn.region = cmp.Or(conn.region, s.regions[0])
	a.showProgress("listing accounts")
	accounts := s.accounts
	if len(accounts) == 0 {
		var home resource.Place
		home, err = conn.place(ctx, "", "")
		accounts = []string{home.Account}
	}
	if err == nil && s.organization {
		accounts, err = cloud.OrganizationAccounts(ctx, conn.homeSDK())
	}
	if err != nil {
		return nil, err
	}
	for _, account := range accounts {
		for _, region := range s.regions {
			at, err := conn.place(ctx, account, region)
			if err != nil {
				return nil, err
			}
			places = append(places, at)
		}
	}
	if s.allRegions {
		places = a.inEnabledRegions(ctx, conn, places)
	}
	slices.SortFunc(places, resource.Place.Compare)
	return slices.Compact(places), nil
}

// place fills in what is missing of an account and region with the defaults.
func (conn *connection) place(ctx context.Context, account, region string) (resource.Place, error) {
	at := resource.Place{Account: account, Region: cmp.Or(region, conn.region)}
	var err error
	switch {
	case len(conn.saved) > 1:
		return conn.saved.only(at.Account, at.Region)
	case at.Region == "":
		err = errNoRegion
	case !resource.IsRegion(at.Region):
		err = fmt.Errorf("%q is not a region", at.Region)
	case account != "" && !resource.IsAccount(account):
		err = fmt.Errorf("%q is not an account id of 12 digits", account)
	case account == "":
		at.Account, err = conn.accounts.Self(ctx, at.Region)
	}
	return at, err
}

// inEnabledRegions replaces each place with all regions of its account. If those cannot be listed, the place
// stays. The connection then refuses to open it, so that the run reports why.
func (a *app) inEnabledRegions(ctx context.Context, conn *connection, homes []resource.Place) (places []resource.Place) {
	type listing struct {
		regions []string
		problem *resource.Problem
	}
	var done atomic.Int32
	listings := cloud.ReadByKey(homes, func(home resource.Place) listing {
		regions, problem := conn.listRegions(ctx, home.Account)
		a.showProgress(fmt.Sprintf("listing regions: %d of %d accounts", done.Add(1), len(homes)))
		return listing{regions, problem}
	})
	conn.unlisted = map[string]*resource.Problem{}
	for home, l := range listings {
		conn.unlisted[home.Account] = l.problem
		if len(l.regions) == 0 {
			places = append(places, home)
		}
		for _, region := range l.regions {
			places = append(places, resource.Place{Account: home.Account, Region: region})
		}
	}
	return places
}

func (conn *connection) listRegions(ctx context.Context, account string) ([]string, *resource.Problem) {
	if slices.Contains(conn.tagger.Config.ExcludeAccounts, account) {
		return nil, nil
	}
	home, err := conn.accounts.Open(ctx, account, conn.region)
	if isDisabled(err) {
		home, err = conn.accounts.Open(ctx, account, cloud.AlwaysEnabledRegion)
	}
	if problem, ok := errors.AsType[*resource.Problem](err); ok && problem.Code != resource.Failed {
		return nil, problem // the account is closed to these credentials in every region, as it would be with --regions
	}
	var regions []string
	if err == nil {
		regions, err = home.Regions(ctx)
	}
	if err != nil {
		return nil, &resource.Problem{Code: resource.Failed, Message: "the account's regions could not be listed, so none was covered: " + err.Error()}
	}
	return regions, nil
}
