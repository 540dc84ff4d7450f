package handler

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// This file logs what an invocation looked at, also where nothing was missing, so that "history" can tell that
// from a launch whose event never came.

// examination gathers the steps of one invocation.
type examination struct {
	log     *slog.Logger
	tagger  *tagger.Tagger
	started time.Time
	steps   map[resource.Place]tagger.Step // the step of each region's events
	sweeps  map[resource.Place]report.Summary
	events  map[resource.Place][]handledEvent
}

// handledEvent is an event, and what became of it.
type handledEvent struct {
	report.Trigger
	targets event.Targets
}

func newExamination(log *slog.Logger, t *tagger.Tagger) *examination {
	return &examination{log, t, time.Now().UTC(), map[resource.Place]tagger.Step{}, map[resource.Place]report.Summary{}, map[resource.Place][]handledEvent{}}
}

// addStep keeps the step of events. Of a sweep it keeps only the counts, and logs them at its end.
func (x *examination) addStep(ctx context.Context, s tagger.Step) {
	sum, swept := x.sweeps[s.Place]
	switch {
	case s.Sweep:
		add := s.Report.Summary
		x.sweeps[s.Place] = report.Summary{
			Examined: sum.Examined + add.Examined, Planned: sum.Planned + add.Planned, Written: sum.Written + add.Written,
			Denied: sum.Denied + add.Denied, Failed: sum.Failed + add.Failed,
		}
	case s.Last && swept:
		report.LogSwept(ctx, x.log, s.Place, sum)
	case s.Inventory != nil:
		x.steps[s.Place] = tagger.Step{Plan: s.Plan, Instances: s.Instances}
	}
}

// addEvent notes how an event ended. outcome has the fields about tries.
func (x *examination) addEvent(e event.Event, outcome report.Trigger) {
	if e.Skipped == "" {
		outcome.Event, outcome.EventTime = e.Name, e.Time.UTC()
		x.events[placeOf(e)] = append(x.events[placeOf(e)], handledEvent{outcome, e.Targets})
	}
}

// write logs a line for each region that had events which name resources.
func (x *examination) write(ctx context.Context) {
	for at, events := range x.events {
		decisions := decisionsFor(events, x.steps[at], x.tagger)
		report.Examination{Account: at.Account, Region: at.Region, Started: x.started, DryRun: !x.tagger.Writes(), Decisions: decisions}.Log(ctx, x.log)
	}
}

// namedResources returns the ids and names of the resources that an event names.
func namedResources(t event.Targets) []string {
	names := slices.Concat(t.Instances, t.Groups, t.Fleets)
	for _, r := range t.Resources {
		names = append(names, r.ID)
	}
	return names
}

// eventsByResource returns, for each resource that some events name or reach, the indexes of those events.
func eventsByResource(events []handledEvent, instances []plan.Instance) map[string][]int {
	reaching := map[string][]int{}
	for n, e := range events {
		names := slices.Concat(namedResources(e.targets), e.targets.ClientTokens)
		for _, ng := range e.targets.Nodegroups {
			names = append(names, ng.Cluster+"/"+ng.Name)
		}
		for _, name := range names {
			reaching[name] = append(reaching[name], n)
		}
	}
	for _, i := range instances {
		ng, _ := plan.NodegroupOf(i.Tags)
		for _, name := range slices.Concat(i.Groups(), i.Fleets(), []string{i.ClientToken, ng.Cluster + "/" + ng.Name}) {
			reaching[i.ID] = append(reaching[i.ID], reaching[name]...)
		}
	}
	return reaching
}

// decisionsFor groups a step's decisions by their event and verdict.
func decisionsFor(events []handledEvent, step tagger.Step, t *tagger.Tagger) []report.Decision {
	var groups decisionGroups
	reaching, decided := eventsByResource(events, step.Instances), map[string]bool{}
	for _, d := range step.Plan.Decisions {
		decided[d.Resource] = true
		indexes := slices.Compact(slices.Sorted(slices.Values(slices.Concat(reaching[d.Resource], reaching[d.Instance]))))
		verdict := verdictOf(d)
		if len(indexes) == 0 && t.Config.WritesTo(d.Type) {
			groups.add(verdict, d.Resource, d.Instance)
		}
		for _, n := range indexes {
			verdict.Trigger = events[n].Trigger
			groups.add(verdict, d.Resource, d.Instance)
		}
	}
	for _, e := range events {
		for _, name := range namedResources(e.targets) {
			if !decided[name] {
				groups.add(report.Verdict{Trigger: e.Trigger, Result: report.NoDecision}, name, "")
			}
		}
	}
	return groups.list
}

func verdictOf(d plan.Decision) report.Verdict {
	v := report.Verdict{Cluster: d.Cluster, Result: report.NothingToWrite, Reason: d.Reason}
	if d.Instance != "" { // so that all root volumes share a verdict
		v.Reason = strings.NewReplacer("instance "+d.Instance, "its instance", d.Instance, "its instance").Replace(d.Reason)
	}
	if d.Changes() {
		v.Result = report.ToChange
	} else if d.Cluster == "" {
		v.Result = report.LeftAlone
	}
	return v
}

type decisionGroups struct {
	list []report.Decision
	open map[groupKey]int // the index of the group that takes further resources
}

type groupKey struct {
	report.Verdict
	hasInstance bool
}

func (g *decisionGroups) add(v report.Verdict, resource, instance string) {
	if g.open == nil {
		g.open = map[groupKey]int{}
	}
	key := groupKey{v, instance != ""}
	i, isOpen := g.open[key]
	if !isOpen || len(g.list[i].Resources) == report.MaxDecisionResources {
		i = len(g.list)
		g.list, g.open[key] = append(g.list, report.Decision{Verdict: v}), i
	}
	g.list[i].Resources = append(g.list[i].Resources, resource)
	if instance != "" {
		g.list[i].Instances = append(g.list[i].Instances, instance)
	}
}
