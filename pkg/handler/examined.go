package handler

import (
	"context"
	"strings"

	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// This file logs what an invocation looked at, also where nothing was missing, so that "history" can tell that
// from a launch whose event never came.

// logExamined logs a line for each region that had events which name resources. triggers has what became of each event.
func (inv *invocation) logExamined(ctx context.Context, triggers []report.Trigger) {
	for at, seen := range inv.seen {
		var groups decisionGroups
		for _, s := range seen {
			verdict, instance := verdictOf(s)
			if len(s.Events) == 0 && inv.Tagger.Config.WritesTo(s.Kind) {
				groups.add(verdict, s.ID, instance)
			}
			for _, n := range s.Events {
				verdict.Trigger = triggers[n]
				groups.add(verdict, s.ID, instance)
			}
		}
		report.Examination{Account: at.Account, Region: at.Region, Started: inv.started, DryRun: !inv.Tagger.Writes(), Decisions: groups.list}.Log(ctx, inv.log)
	}
}

// verdictOf also returns the instance that the resource belongs to, or "".
func verdictOf(s tagger.Seen) (report.Verdict, string) {
	d := s.Decision
	if d == nil {
		return report.Verdict{Result: report.NoDecision}, ""
	}
	v := report.Verdict{Cluster: d.Cluster, Result: report.NothingToWrite, Reason: d.Reason}
	if d.Instance != "" { // so that all root volumes share a verdict
		v.Reason = strings.ReplaceAll(strings.ReplaceAll(d.Reason, "instance "+d.Instance, "its instance"), d.Instance, "its instance")
	}
	if s.Changes {
		v.Result = report.ToChange
	} else if d.Cluster == "" {
		v.Result = report.LeftAlone
	}
	return v, d.Instance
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
