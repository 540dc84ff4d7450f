package main

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
	"github.com/clustertag/clustertag/pkg/text"
)

func (a *app) replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay EVENT...",
		Short: "Add missing tags to the resources that saved events name",
		Long: `Add missing tags to the resources that saved events name, as the function would.
An EVENT is a file, a folder, or - for standard input.`,
		Example: `  clustertag replay events --state events/account
  clustertag replay launch.json --profile staging --yes
  aws cloudtrail lookup-events --output json | clustertag replay -`,
		Args:        needsArgs("an event file, a folder or -"),
		Annotations: usesFlags(ruleSettings, accountFlags, writeFlags),
		RunE:        func(cmd *cobra.Command, paths []string) error { return a.replay(cmd.Context(), paths) },
	}
	a.addWriteFlags(cmd)
	return cmd
}

func (a *app) replay(ctx context.Context, paths []string) error {
	conn, err := a.connect(ctx, paths...)
	if err != nil {
		return err
	}
	read, skipped := targetsByPlace{}, map[string]int{}
	var events []event.Event
	a.reader().Events(ctx, paths, func(e event.Event) {
		e.Skipped = conn.tagger.SkipReason(e)
		switch {
		case e.Skipped == "" && e.IsRecent(): // its time tells what is late from what is gone
			events = append(events, e)
		case e.Skipped == "":
			read.add(e.Place, e.Targets)
		case skipped[e.Skipped] > 0 || len(skipped) < 100: // a reason can quote its event, so their number is limited
			skipped[e.Skipped]++
		default:
			skipped["other reasons"]++
		}
	})
	for _, reason := range slices.Sorted(maps.Keys(skipped)) {
		a.notice(fmt.Sprintf("skipped %s: %s", text.Count(skipped[reason], "event"), reason))
	}
	for named, targets := range read {
		events = append(events, event.Event{Place: named, Targets: targets})
	}
	var located []event.Event
	for _, e := range events {
		if e.Place, err = conn.place(ctx, e.Account, e.Region); err != nil {
			a.fail(fmt.Errorf("an event does not name its account and region: %w", err))
		} else {
			located = append(located, e)
		}
	}
	return a.printReport(conn, runEvents(ctx, conn, located, func(tagger.Step) {}))
}

// targetsByPlace merges the older events of each place into one, as a log may hold millions.
type targetsByPlace map[resource.Place]event.Targets

func (m targetsByPlace) add(at resource.Place, more event.Targets) {
	targets := m[at]
	targets.Add(more)
	m[at] = targets
}
