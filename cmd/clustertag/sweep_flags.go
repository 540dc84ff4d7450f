package main

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/resource"
)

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
	f.StringVar(&s.cluster, "cluster", "", "work only on the cluster of this `NAME`")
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
	if len(s.regions) > 0 {
		conn.region = cmp.Or(conn.region, s.regions[0])
	}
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
	places, err = conn.placesIn(ctx, accounts, func(string) []string { return s.regions })
	if err == nil && s.allRegions {
		enabled := a.enabledRegions(ctx, conn, accounts)
		places, err = conn.placesIn(ctx, accounts, func(account string) []string { return enabled[account] })
	}
	return places, err
}

// placesIn checks and returns the regions of each account. An account without regions gets the default region.
func (conn *connection) placesIn(ctx context.Context, accounts []string, regionsOf func(account string) []string) (places []resource.Place, err error) {
	for _, account := range accounts {
		regions := regionsOf(account)
		if len(regions) == 0 {
			regions = []string{""}
		}
		for _, region := range regions {
			at, err := conn.place(ctx, account, region)
			if err != nil {
				return nil, err
			}
			places = append(places, at)
		}
	}
	slices.SortFunc(places, resource.Place.Compare)
	return slices.Compact(places), nil
}
