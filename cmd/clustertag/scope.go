package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/clustertag/clustertag/internal/org"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// scope is the accounts, regions and cluster that a sweep or a list covers.
type scope struct {
	accounts, regions        []string
	organization, allRegions bool
	cluster                  string
}

func (s *scope) addFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringSliceVar(&s.regions, "regions", nil, "the `REGIONS` to cover (default the one of --region)")
	f.BoolVar(&s.allRegions, "all-regions", false, "cover every region that is enabled in each account")
	f.StringSliceVar(&s.accounts, "accounts", nil, "the account `IDS` to cover; others than your own need --role-name")
	f.BoolVar(&s.organization, "organization", false, "cover every active account of the organization; needs --role-name")
	f.StringVar(&s.cluster, "cluster", "", "keep to the cluster of this `NAME`")
	cmd.MarkFlagsMutuallyExclusive("regions", "all-regions")
	cmd.MarkFlagsMutuallyExclusive("accounts", "organization")
}

// batch returns a sweep of each place of the scope.
func (a *app) batch(ctx context.Context, t *target, s scope) (tagger.Batch, error) {
	t.tagger.Only = s.cluster
	if len(s.regions) > 0 {
		t.region = cmp.Or(t.region, s.regions[0])
	}
	accounts := s.accounts
	if len(accounts) == 0 {
		home, err := t.place(ctx, "", "")
		if err != nil {
			return nil, err
		}
		accounts = []string{home.Account}
	}
	if s.organization && t.aws != nil {
		sdk := t.sdk.Copy()
		sdk.Region = t.region
		var err error
		if accounts, err = org.Accounts(ctx, sdk); err != nil {
			return nil, err
		}
	}
	batch := tagger.Batch{}
	for _, account := range accounts {
		regions := s.regions
		if s.allRegions {
			regions = a.enabledRegions(ctx, t, account)
		}
		if len(regions) == 0 {
			regions = []string{""}
		}
		for _, region := range regions {
			at, err := t.place(ctx, account, region)
			if err != nil {
				return nil, err
			}
			batch.Add(at, event.Targets{Sweeps: []string{""}})
		}
	}
	return batch, nil
}

// enabledRegions returns nil for an account that cannot be opened. Its sweep of
// the default region then reports why.
func (a *app) enabledRegions(ctx context.Context, t *target, account string) []string {
	if t.aws == nil || slices.Contains(t.tagger.Config.ExcludeAccounts, account) {
		return nil
	}
	home, err := t.aws.Open(ctx, account, t.region)
	if err != nil {
		return nil
	}
	regions, err := home.Regions(ctx)
	if err != nil {
		a.fail(fmt.Errorf("covering only %s in the account %s: %w", t.region, account, err))
	}
	return regions
}

// sweep runs the batch, with a progress bar if there is a terminal for one.
func (a *app) sweep(ctx context.Context, t *target, batch tagger.Batch, visit func(tagger.Step)) report.Report {
	f, ok := a.stderr.(*os.File)
	bar := progressbar.NewOptions(len(batch), progressbar.OptionSetVisibility(ok && term.IsTerminal(int(f.Fd()))),
		progressbar.OptionSetWriter(a.stderr), progressbar.OptionShowCount(), progressbar.OptionSetPredictTime(false),
		progressbar.OptionSetWidth(20), progressbar.OptionClearOnFinish())
	defer bar.Close()
	examined := 0
	return runBatch(ctx, t, batch, func(s tagger.Step) {
		visit(s)
		examined += s.Report.Summary.Examined
		bar.Describe(fmt.Sprintf("%d examined; regions done:", examined))
		if s.Last {
			_ = bar.Add(1) // a bar that cannot be drawn is no reason to stop
		}
	})
}
