package tagger

import (
	"context"
	"slices"
	"time"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
)

// changesOf returns a change for each decision that calls for one.
func (j *job) changesOf(selected selection, inv *plan.Inventory, decisions []plan.Decision) (changes []*pendingChange) {
	ranks, own := j.ranks(selected), ownTags(inv)
	for i, d := range decisions {
		if !d.Changes() {
			continue
		}
		p, readAt := &pendingChange{decision: &decisions[i]}, selected.readAt
		if d.Type.Spec().Parent {
			readAt = j.started // it may have been read for an earlier step
		}
		p.decide(j.changeOf(d), readAt)
		p.Rank, p.Own = ranks[instanceOf(&d)], own(target{d.Type, d.Resource})
		changes = append(changes, p)
	}
	return changes
}

// apply writes the changes, and reports them. A decision that is made again is replaced, and what is
// refused is added to its problems. known has the instances as an event named them.
func (j *job) apply(ctx context.Context, changes []*pendingChange, known []plan.Instance, r *report.Report) (finished []finishedDecision) {
	j.write(ctx, j.writer, changes, func(ctx context.Context, next []*pendingChange) {
		stale := make([]*plan.Decision, len(next))
		for i, p := range next {
			stale[i] = p.decision
		}
		readAt := time.Now()
		for i, fresh := range j.reader.decideAgain(ctx, stale, known) {
			if fresh.unread != nil {
				next[i].cancel(fresh.unread, readAt)
			} else {
				*stale[i] = fresh.Decision
				next[i].decide(j.changeOf(fresh.Decision), readAt)
			}
		}
	})
	for _, p := range changes {
		p.decision.Problems = append(p.decision.Problems, p.report(r)...)
		finished = append(finished, finishedDecision{p.decision, status{refusedCall: p.RefusedCalls > 0, otherCall: p.Calls > p.RefusedCalls}})
	}
	return finished
}

// ownTags returns a function that looks up the tags that a resource of the inventory has.
func ownTags(inv *plan.Inventory) func(target) resource.Tags {
	listed := map[target]resource.Tags{}
	for _, i := range inv.Instances {
		listed[target{resource.Instance, i.ID}] = i.Tags
	}
	for _, r := range inv.Resources {
		listed[target{r.Type, r.ID}] = r.Tags
	}
	return func(t target) resource.Tags {
		switch t.kind {
		case resource.Volume:
			return inv.Volumes[t.id].Tags
		case resource.Group:
			return inv.Groups[t.id].Tags
		case resource.Fleet:
			return inv.Fleets[t.id].Tags
		}
		return listed[t]
	}
}

// instanceOf returns the instance that a decision is about or depends on, or "".
func instanceOf(d *plan.Decision) string {
	if d.Type == resource.Instance {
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
