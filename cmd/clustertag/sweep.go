package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
	"github.com/clustertag/clustertag/pkg/text"
)

func (a *app) sweepCommand() *cobra.Command {
	var s sweepFlags
	cmd := &cobra.Command{
		Use:   "sweep",
		Short: "Add missing tags to existing resources",
		Long: `Add missing tags to the resources that already exist. If an account or region
fails, that is reported and the others go on. Ctrl-C stops after the calls
that have begun, and still prints what was written.`,
		Example: `  clustertag sweep --region us-east-1
  clustertag sweep --cluster prod --yes --output json > written.json
  clustertag sweep --organization --role-name OrganizationAccountAccessRole --all-regions`,
		Args:        cobra.NoArgs,
		Annotations: usesFlags(ruleSettings, accountFlags, writeFlags),
		RunE:        func(cmd *cobra.Command, _ []string) error { return a.sweep(cmd.Context(), s) },
	}
	s.addFlags(cmd)
	a.addWriteFlags(cmd)
	return cmd
}

func (a *app) sweep(ctx context.Context, flags sweepFlags) error {
	conn, err := a.connect(ctx)
	if err != nil {
		return err
	}
	places, err := a.placesToSweep(ctx, conn, flags)
	if err != nil {
		return err
	}
	var sweeps []event.Event
	for _, at := range places {
		sweeps = append(sweeps, event.Event{Place: at, Targets: event.Targets{Sweep: flags.cluster == "", Clusters: flags.only()}})
	}
	var done, examined int
	show := func() { a.showProgress(fmt.Sprintf("%d of %d regions done, %d examined", done, len(places), examined)) }
	show()
	seen := newSightings(places, flags.organization && conn.saved == nil)
	unmatched, passedOver := slices.Clone(conn.tagger.Config.Inherit), map[string]int{}
	r := runEvents(ctx, conn, sweeps, func(s tagger.Step) {
		seen.add(s.Place, s.Notes)
		unmatched = slices.DeleteFunc(unmatched, func(pattern string) bool { return slices.Contains(s.Notes.InheritMatched, pattern) })
		for setting, disks := range s.Notes.PassedOver {
			passedOver[setting] += disks
		}
		examined += s.Report.Summary.Examined
		if s.Result != nil {
			done++
			seen.addEnd(s.Place, &conn.tagger.Config, s.Result.Sweep != nil, cmp.Or(s.Result.Sweep, &tagger.Swept{}).Unlisted)
		}
		show()
	})
	a.hideProgress()
	a.noticeUnseen(&conn.tagger.Config, flags.cluster, seen)
	a.noticeUnmatched(conn.tagger.Config, flags.cluster, unmatched)
	a.passedOver = describePassedOver(passedOver)
	return a.printReport(conn, r)
}

// describePassedOver returns a sentence for each setting that would cover further disks of members.
func describePassedOver(disks map[string]int) string {
	var sentences []string
	for _, setting := range slices.Backward(slices.Sorted(maps.Keys(disks))) {
		way := fmt.Sprintf("the setting %q covers those", setting)
		switch {
		case setting == "":
			way = "no setting covers a kept disk that is not Kubernetes storage"
		case strings.HasPrefix(setting, resource.ResourcesSetting):
			way = fmt.Sprintf("the setting %q covers those of Kubernetes", setting)
		}
		sentences = append(sentences, fmt.Sprintf("Passed over %s on members; %s.", text.Count(disks[setting], "disk"), way))
	}
	return strings.Join(sentences, " ")
}

// noticeUnmatched names the patterns of "inherit", and the cost tags, for which a sweep found no key.
// It leaves out a cost tag that gets its values from the configuration, because no resource needs to have that key yet.
// only is the value of --cluster.
func (a *app) noticeUnmatched(cfg config.Config, only string, unmatched []string) {
	member := "member"
	if only != "" { // other clusters were not read whole, and may have the key
		member += fmt.Sprintf(" of the cluster %q", only)
	}
	cfg.Inherit = nil
	configuredKeys := cfg.Keys()
	for _, pattern := range unmatched {
		what := fmt.Sprintf("the pattern %q of inherit", pattern)
		if cfg.CostTags.Has(pattern) {
			if slices.Contains(configuredKeys, pattern) {
				continue
			}
			what = fmt.Sprintf("the cost tag %q", pattern)
		}
		a.notice(what + " matched no key on any " + member + ", or on what was read above one; keys are case-sensitive")
	}
}
