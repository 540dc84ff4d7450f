package tagger

import (
	"context"
	"slices"
	"time"

	"github.com/clustertag/clustertag/internal/kind"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/report"
)

// apply writes what the decisions call for, and reports the changes. A decision that is
// made again is replaced, and what is refused is added to its problems.
func (j *job) apply(ctx context.Context, selected selection, decisions []plan.Decision, r *report.Report) {
	var changes []*pendingChange
	decisionOf, ranks := map[*pendingChange]*plan.Decision{}, j.ranks(selected)
	for i, d := range decisions {
		if !d.Changes() {
			continue
		}
		p, readAt := &pendingChange{}, selected.readAt
		if kind.Named(d.Type).Parent {
			readAt = j.started // it may have been read for an earlier step
		}
		p.decide(j.changeOf(d), readAt)
		p.Rank = ranks[instanceOf(&d)]
		changes, decisionOf[p] = append(changes, p), &decisions[i]
	}
	j.write(ctx, j.writer, changes, func(ctx context.Context, next []*pendingChange) {
		stale := make([]*plan.Decision, len(next))
		for i, p := range next {
			stale[i] = decisionOf[p]
		}
		readAt := time.Now()
		for i, fresh := range j.reader.decideAgain(ctx, stale, selected.instances) {
			if p := next[i]; fresh.unread != nil {
				p.cancel(fresh.unread, readAt)
			} else {
				*decisionOf[p] = fresh.Decision
				p.decide(j.changeOf(fresh.Decision), readAt)
			}
		}
	})
	for _, p := range changes {
		decisionOf[p].Problems = append(decisionOf[p].Problems, p.report(r)...)
	}
}

// instanceOf returns the instance that a decision is about or depends on, or "".
func instanceOf(d *plan.Decision) string {
	if d.Type == plan.TypeInstance {
		return d.Resource
	}
	return d.Instance
}

// ranks gives each instance the number of instances of the smallest event that reaches
// it. Writing in that order keeps a launch from waiting for a change to a whole group.
func (j *job) ranks(selected selection) map[string]int {
	if len(j.events) < 2 || selected.sweep {
		return nil
	}
	reached := map[target][]string{}
	for _, i := range selected.instances {
		for _, t := range targetsReaching(&i) {
			reached[t] = append(reached[t], i.ID)
		}
	}
	ranks := map[string]int{}
	for _, e := range j.events {
		var ids []string
		for _, t := range j.outcome.targetsIn(e) {
			ids = append(ids, reached[t]...)
		}
		ids = distinct(ids)
		for _, id := range ids {
			if rank, ok := ranks[id]; !ok || len(ids) < rank {
				ranks[id] = len(ids)
			}
		}
	}
	return ranks
}

func (j *job) changeOf(d plan.Decision) report.Change {
	c := report.Change{Account: j.place.Account, Region: j.place.Region, Resource: d.Resource, Type: d.Type, Cluster: d.Cluster, Reason: d.Reason}
	for _, t := range d.Tags {
		if t.Written() {
			c.Tags = withTag(c.Tags, t.Key, t.Value)
		}
		if t.Written() && t.Propagate {
			c.Propagate = append(c.Propagate, t.Key)
		}
		if t.Action == plan.Replace {
			c.Previous = withTag(c.Previous, t.Key, t.Previous)
		}
	}
	slices.Sort(c.Propagate)
	return c
}
