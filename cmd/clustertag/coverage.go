package main

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/clustertag/clustertag/cmd/clustertag/internal/coverage"
	"github.com/clustertag/clustertag/cmd/clustertag/internal/price"
	"github.com/clustertag/clustertag/internal/org"
	"github.com/clustertag/clustertag/pkg/report"
)

func (a *app) coverageCommand() *cobra.Command {
	var s sweepFlags
	cmd := &cobra.Command{
		Use:   "coverage",
		Short: "Show how much of each cluster's cost is allocated, and what is left over",
		Long: `Show, at list prices, how much of each cluster's monthly cost is allocated to
no one, what deleted clusters left behind, and which settings would allocate the
most. It reads every kind of resource, and changes nothing.`,
		Example: `  clustertag coverage --config tags.yaml
  clustertag coverage --organization --role-name Audit --all-regions --output html > coverage.html`,
		Args:        cobra.NoArgs,
		Annotations: usesFlags(ruleSettings, accountFlags),
		RunE:        func(cmd *cobra.Command, _ []string) error { return a.coverage(cmd.Context(), s) },
	}
	s.addFlags(cmd)
	a.addExitFlag(cmd)
	a.addOutputFlag(cmd, "csv", "html")
	return cmd
}

func (a *app) coverage(ctx context.Context, s sweepFlags) error {
	conn, survey, err := a.survey(ctx, s)
	if err != nil {
		return err
	}
	a.showProgress("looking up prices and clusters")
	from := coverage.Sources{Accounts: conn.tagger.Accounts, Prices: conn.priceBook(), Now: time.Now()}
	if conn.aws != nil {
		from.AccountNames, _ = org.Names(ctx, conn.homeSDK()) // most accounts may not list them, and then ids have to do
	}
	r := survey.Report(ctx, from)
	a.hideProgress()
	findings := report.Report{Findings: r.Findings}
	switch a.output {
	case "json":
		return a.printJSON(r)
	case "csv":
		return cmp.Or(findings.WriteText(a.stderr), r.WriteCSV(a.stdout))
	case "html":
		return cmp.Or(findings.WriteText(a.stderr), r.WriteHTML(a.stdout))
	}
	return r.WriteText(a.stdout)
}

func (conn *connection) priceBook() *price.Book {
	if conn.embedded != nil {
		return price.NewBook(price.Saved(conn.embedded), conn.embedded)
	}
	return price.NewBook(price.API(conn.sdk), conn.aws)
}
