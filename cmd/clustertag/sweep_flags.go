package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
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

// prepareSweep returns a sweep of each selected account and region.
func (a *app) prepareSweep(ctx context.Context, conn *connection, s sweepFlags) (tagger.Batch, error) {
	conn.tagger.Only = s.cluster
	places, err := a.placesToSweep(ctx, conn, s)
	batch := tagger.Batch{}
	for _, at := range places {
		batch.Add(at, event.Targets{Sweeps: []string{""}})
	}
	return batch, err
}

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
	return places, nil
}

// runSweep runs the batch, and shows its progress on a terminal.
func (a *app) runSweep(ctx context.Context, conn *connection, batch tagger.Batch, visit func(tagger.Step)) report.Report {
	var done, examined int
	var seen []string
	var inPlaces seenClusters
	show := func() { a.showProgress(fmt.Sprintf("%d of %d regions done, %d examined", done, len(batch), examined)) }
	show()
	r := runBatch(ctx, conn, batch, func(s tagger.Step) {
		visit(s)
		seen = append(seen, s.Plan.Clusters...)
		inPlaces.add(s)
		examined += s.Report.Summary.Examined
		if s.Last {
			done++
		}
		show()
	})
	a.hideProgress()
	a.noticeIfNoClusterMatched(conn.tagger, slices.Compact(slices.Sorted(slices.Values(seen))))
	for _, t := range conn.tagger.Config.Tables {
		for _, notice := range inPlaces.unseenRows(t) {
			a.notice(notice)
		}
	}
	return r
}

// noticeIfNoClusterMatched tells a mistyped cluster name from a cluster that lacks nothing.
func (a *app) noticeIfNoClusterMatched(t *tagger.Tagger, seen []string) {
	others := "; the clusters seen were: " + cmp.Or(strings.Join(seen, ", "), "none")
	switch {
	case t.Only != "" && !slices.Contains(seen, t.Only):
		a.notice(fmt.Sprintf("no cluster named %q was seen%s", t.Only, others))
	case t.Only != "" && !t.Config.Covers(t.Only):
		a.notice(fmt.Sprintf(`the setting "clusters" leaves out the cluster %q`, t.Only))
	case len(t.Config.Clusters) > 0 && !slices.ContainsFunc(seen, t.Config.Covers):
		a.notice(`no cluster that matches the setting "clusters" was seen` + others)
	}
}
