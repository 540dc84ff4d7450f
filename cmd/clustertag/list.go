package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/clustertag/clustertag/pkg/coverage"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
)

type listing struct {
	Version   int              `json:"version"`
	Resources []*coverage.Row  `json:"resources"`
	Unread    []coverage.Gap   `json:"unread"`
	Findings  []report.Finding `json:"findings"`
}

func (a *app) listCommand() *cobra.Command {
	var s sweepFlags
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List each cluster's resources, with the tags that they lack",
		Long: `List each cluster's resources of every kind, with the tags that they lack. A kind
that the configuration does not cover is listed too, with the setting that would.`,
		Example: `  clustertag list --cluster prod
  clustertag list --all-regions --output csv > resources.csv`,
		Args:        cobra.NoArgs,
		Annotations: usesFlags(ruleSettings, accountFlags),
		RunE:        func(cmd *cobra.Command, _ []string) error { return a.list(cmd.Context(), s) },
	}
	s.addFlags(cmd)
	a.addExitFlag(cmd)
	a.addOutputFlag(cmd, "csv")
	return cmd
}

// survey makes a row for each resource of every kind, and decides the exit code as a sweep would.
func (a *app) survey(ctx context.Context, conn *connection, s sweepFlags) (*coverage.Survey, error) {
	places, err := a.placesToSweep(ctx, conn, s)
	if err != nil {
		return nil, err
	}
	var survey *coverage.Survey
	survey, conn.tagger.Config = coverage.NewSurvey(conn.tagger.Config, s.only())
	a.readAll(ctx, conn, places, s, func(r tagger.Reading) []string { return survey.Add(r, conn.saved.about(r.Place)) })
	survey.Finish()
	a.recordResult(conn, &survey.Sweep)
	return survey, nil
}

// readAll reads the places whole, and shows its progress on a terminal. visit returns the clusters that it saw.
func (a *app) readAll(ctx context.Context, conn *connection, places []resource.Place, flags sweepFlags, visit func(tagger.Reading) []string) {
	seen := newSightings(places, flags.organization && conn.saved == nil)
	show := func() { a.showProgress(fmt.Sprintf("%d of %d regions done", len(seen.isListed), len(places))) }
	show()
	conn.tagger.ReadAll(ctx, places, flags.only(), func(r tagger.Reading) {
		notes := r.Plan.Notes
		notes.Clusters = visit(r)
		seen.add(r.Place, notes)
		seen.addEnd(r.Place, &conn.tagger.Config, r.Problem == nil, r.Unlisted)
		show()
	})
	a.hideProgress()
	a.noticeUnseen(&conn.tagger.Config, flags.cluster, seen)
}

func (a *app) list(ctx context.Context, s sweepFlags) error {
	conn, err := a.connect(ctx)
	if err != nil {
		return err
	}
	survey, err := a.survey(ctx, conn, s)
	if err != nil {
		return err
	}
	l := listing{report.Version, survey.Rows, survey.Gaps(), survey.Findings}
	findings := report.Report{Findings: l.Findings}
	switch a.output {
	case "json":
		return a.printJSON(l)
	case "csv":
		return cmp.Or(findings.WriteText(a.stderr), l.writeCSV(a.stdout))
	}
	return cmp.Or(l.writeText(a.stdout), findings.WriteText(a.stdout), l.writeTotal(a.stdout, survey))
}
