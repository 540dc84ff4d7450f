package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/tagger"
	"github.com/clustertag/clustertag/pkg/tags"
)

type listing struct {
	Version   int              `json:"version"`
	Resources []listedResource `json:"resources"`
	Findings  []report.Finding `json:"findings"`
}

type listedResource struct {
	Account    string    `json:"account"`
	Region     string    `json:"region"`
	Resource   string    `json:"resource"`
	Type       plan.Type `json:"type"`
	Cluster    string    `json:"cluster"`
	Ownership  string    `json:"ownership"`
	Missing    tags.Set  `json:"missing"`
	Unattached bool      `json:"unattached,omitempty"`
	SizeGiB    int32     `json:"sizeGiB,omitempty"`
}

func (a *app) listCommand() *cobra.Command {
	var s sweepFlags
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List each cluster's resources, with the tags that they lack",
		Long: `List each cluster's instances, volumes, groups and fleets with the tags that
they lack, and the unattached volumes that carry a cluster's tag.`,
		Example: `  clustertag list --cluster prod
  clustertag list --all-regions --output csv > coverage.csv`,
		Args:        cobra.NoArgs,
		Annotations: usesFlags(ruleSettings, accountFlags),
		RunE:        func(cmd *cobra.Command, _ []string) error { return a.list(cmd.Context(), s) },
	}
	s.addFlags(cmd)
	a.addExitFlag(cmd)
	a.addOutputFlag(cmd, "csv")
	return cmd
}

func (a *app) list(ctx context.Context, s sweepFlags) error {
	conn, batch, err := a.prepareSweep(ctx, s)
	if err != nil {
		return err
	}
	conn.tagger.Survey = true
	l := listing{Version: report.Version, Resources: []listedResource{}}
	r := a.runSweep(ctx, conn, batch, func(step tagger.Step) {
		l.addMembers(step)
		for id, v := range step.Unattached {
			for _, cluster := range v.Tags.Clusters() {
				if conn.tagger.Config.Covers(cluster) && (s.cluster == "" || s.cluster == cluster) {
					l.Resources = append(l.Resources, listedResource{
						Account: step.Account, Region: step.Region, Resource: id, Type: plan.TypeVolume, Cluster: cluster,
						Ownership: v.Tags.Ownership(cluster), Missing: tags.Set{}, Unattached: true, SizeGiB: v.SizeGiB,
					})
				}
			}
		}
	})
	slices.SortFunc(l.Resources, func(x, y listedResource) int {
		return cmp.Or(cmp.Compare(x.Account, y.Account), cmp.Compare(x.Region, y.Region), cmp.Compare(x.Cluster, y.Cluster),
			cmp.Compare(x.Type, y.Type), cmp.Compare(x.Resource, y.Resource))
	})
	a.recordResult(conn, &r)
	l.Findings = r.Findings

	findings := report.Report{Findings: r.Findings}
	switch a.output {
	case "json":
		return a.printJSON(l)
	case "csv":
		return cmp.Or(findings.WriteText(a.stderr), l.writeCSV(a.stdout))
	}
	return cmp.Or(l.writeText(a.stdout), findings.WriteText(a.stdout), l.writeNextStep(a.stdout, len(r.Changes)))
}

func (l *listing) addMembers(s tagger.Step) {
	for _, d := range s.Plan.Decisions {
		if d.Cluster == "" {
			continue
		}
		missing := tags.Set{}
		for _, t := range d.Tags {
			if t.Written() || t.Action == plan.Withhold {
				missing[t.Key] = t.Value
			}
		}
		l.Resources = append(l.Resources, listedResource{
			Account: s.Account, Region: s.Region, Resource: d.Resource, Type: d.Type, Cluster: d.Cluster, Ownership: d.Ownership, Missing: missing,
		})
	}
}
