package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/coverage"
	"github.com/clustertag/clustertag/pkg/report"
)

func (a *app) coverageCommand() *cobra.Command {
	var s sweepFlags
	var failUnder float64
	cmd := &cobra.Command{
		Use:   "coverage",
		Short: "Show how much of each cluster's cost is allocated, and what is left over",
		Long: `Show, at list prices, how much of each cluster's monthly cost is allocated to
no one, the spend on each value of a cost tag, what deleted clusters left behind,
and what to do next. It reads every kind of resource, and changes nothing.`,
		Example: `  clustertag coverage --config tags.yaml
  clustertag coverage --config tags.yaml --fail-under 90
  clustertag coverage --organization --role-name Audit --all-regions --output html > coverage.html`,
		Args:        cobra.NoArgs,
		Annotations: usesFlags(ruleSettings, accountFlags),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("fail-under") {
				return a.coverage(cmd.Context(), s, &failUnder)
			}
			return a.coverage(cmd.Context(), s, nil)
		},
	}
	s.addFlags(cmd)
	cmd.Flags().Float64Var(&failUnder, "fail-under", 0, "exit with 2 if less than this `PERCENT` of the spend, or of the resources without a price, is allocated, or if the report is partial")
	a.addExitFlag(cmd)
	a.addOutputFlag(cmd, "csv", "html")
	return cmd
}

// coverage runs the command. failUnder is nil without --fail-under.
func (a *app) coverage(ctx context.Context, s sweepFlags, failUnder *float64) error {
	conn, err := a.connect(ctx)
	if err != nil {
		return err
	}
	cfg := conn.tagger.Config
	switch {
	case failUnder == nil:
	case !(*failUnder >= 0 && *failUnder <= 100):
		return fmt.Errorf("--fail-under: want a percentage from 0 to 100, got %v", *failUnder)
	case !coverage.CanAllocate(&cfg):
		return errors.New("--fail-under needs a cost tag or a label, as without one nothing can be allocated; give --config")
	}
	survey, err := a.survey(ctx, conn, s)
	if err != nil {
		return err
	}
	a.showProgress("looking up prices and clusters")
	run := coverage.Run{
		Prices: coverage.NewPriceBook(conn.sdk, conn.accounts), Now: time.Now(), ScopeFlags: s.filters(),
		SweepCommand: func(flags ...string) string { return a.sweepCommandLine(conn, s, flags) },
		ListCommand:  a.commandLine("list", conn, s, nil), OnState: conn.saved != nil,
	}
	run.AccountNames, _ = cloud.AccountNames(ctx, conn.homeSDK()) // most accounts may not list the organization; the report then shows ids without names
	survey.LookUp(ctx, conn.tagger.Accounts, run.Prices)
	r := survey.Report(run)
	a.hideProgress()
	err = a.printCoverage(r)
	if failUnder != nil {
		a.checkShare(r, *failUnder)
	}
	return err
}

func (a *app) printCoverage(r *coverage.Report) error {
	findings := report.Report{Findings: r.Findings}
	switch a.output {
	case "json":
		return a.printJSON(r)
	case "csv":
		return cmp.Or(findings.WriteText(a.stderr), r.WriteCSV(a.stdout))
	case "html":
		if r.Partial || findings.HasFailure() { // the page has the findings themselves
			a.notice("not everything could be read; the page says what, and why")
		}
		return r.WriteHTML(a.stdout)
	}
	return r.WriteText(a.stdout)
}

// checkShare applies --fail-under.
func (a *app) checkShare(r *coverage.Report, percent float64) {
	if reason := r.WhyBelow(percent); reason != "" {
		a.belowShare = true
		a.notice("--fail-under: " + reason)
	}
}
