package tagger

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
)

// This file has the work for events: from their targets to resources, and from the resources' results back to the events.

// reach is what one event reaches. Its retry, the rank of its writes and the log's line "examined" all come from this.
type reach struct {
	index    int // among the events of the run
	targets  event.Targets
	shown    map[resource.Ref]resource.Shown
	time     time.Time
	isRecent bool

	refs      []resource.Ref // what it names, and the instances of its groups and fleets
	instances int            // how many of those are instances
	status    status
}

// Seen is a resource that a job looked at for its events.
type Seen struct {
	resource.Ref
	Events   []int          // the indexes of the events that reach it; none for a parent that no event names
	Decision *plan.Decision // without its tags; nil if there is none
	Changes  bool           // the decision calls for a write
	Written  bool
	Launched int64 // of an instance
}

// runEvents tags what the events name, as one step.
func (j *job) runEvents(ctx context.Context, events []*reach) []Seen {
	s := j.newStep()
	reachedBy := j.resolve(ctx, events, &s)
	j.noteRecent(events)
	decisions, statuses := j.decideWithAttached(ctx, slices.Collect(maps.Keys(reachedBy)), &s)
	j.reportMissingFleets(events, &s)
	j.awaitDetachments(events, &s)

	writes, results := j.writesOf(decisions, &s)
	if len(events) > 1 {
		for _, w := range writes {
			w.Rank = rankOf(reachedBy[nodeOf(refOf(w.Change), w.Instance)])
		}
	}
	seen := j.seenOf(decisions, events, reachedBy)
	written := map[resource.Ref]bool{}
	for _, r := range append(results, j.write(ctx, writes)...) {
		ref, ended := refOf(r.Change), s.addResult(r)
		for _, affected := range []resource.Ref{ref, nodeOf(ref, r.Instance)} {
			statuses[affected] = statuses[affected].merge(ended)
		}
		written[ref] = len(r.Changes) > 0 && r.Changes[0].Status == report.Written
	}
	for i := range seen {
		seen[i].Written = written[seen[i].Ref]
	}
	for _, e := range events {
		j.gatherStatus(e, statuses)
	}
	j.emit(s)
	return seen
}

// nodeOf returns the instance that a resource is or depends on. Its id is empty if there is none.
func nodeOf(ref resource.Ref, instance string) resource.Ref {
	if ref.Kind == resource.Instance {
		return ref
	}
	return resource.Instance.Ref(instance)
}

// rankOf returns the number of instances of the smallest event. Writing in that order keeps a launch from waiting for a change to a whole group.
func rankOf(events []*reach) int {
	if len(events) == 0 {
		return 0
	}
	return slices.MinFunc(events, func(a, b *reach) int { return cmp.Compare(a.instances, b.instances) }).instances
}

// gatherStatus gives an event the worst status of what it reaches, and of its instances' parents.
// One instance's failure does not retry the events of the others.
func (j *job) gatherStatus(e *reach, statuses map[resource.Ref]status) {
	for _, ref := range e.refs {
		e.status = e.status.merge(statuses[ref])
		if ref.Kind == resource.Instance {
			for _, parent := range j.inventory.ParentsOf(j.inventory.Get(ref)) {
				e.status = e.status.merge(statuses[parent])
			}
		}
	}
}

// decideWithAttached decides on the resources, and then on the interfaces and addresses of the instances that are members.
// It also returns the status of each instance for which those could not be read.
func (j *job) decideWithAttached(ctx context.Context, refs []resource.Ref, s *Step) (decisions []plan.Decision, statuses map[resource.Ref]status) {
	take := func(p plan.Plan) {
		for _, d := range p.Decisions {
			if !j.decided[d.Ref] {
				decisions, j.decided[d.Ref] = append(decisions, d), true
			}
		}
	}
	take(j.decideOnce(ctx, refs))
	var queries []resource.Query
	for _, d := range decisions {
		for _, k := range resource.Tagged {
			if d.Kind == resource.Instance && d.Cluster != "" && k.OfInstance && j.Config.WritesTo(k.Kind) {
				queries = append(queries, resource.Query{Kind: k.Kind, By: resource.ByInstance, Value: d.ID})
			}
		}
	}
	j.region.Load(ctx, j.inventory, queries)
	var attached []resource.Ref
	statuses = map[resource.Ref]status{}
	for _, q := range queries {
		found, instance := j.inventory.Found(q), resource.Instance.Ref(q.Value)
		attached = append(attached, resource.RefsOf(found.Resources)...)
		if found.Unread != nil {
			s.addFindings(instance.ID, *found.Unread)
			statuses[instance] = statuses[instance].merge(statusOf(*found.Unread))
		}
	}
	for ref, id := range j.awaitedInterfaces(decisions) {
		instance, q := resource.Instance.Ref(id), resource.Query{Kind: ref.Kind, By: resource.ByInstance, Value: id}
		if j.inventory.Get(ref) == nil && j.inventory.Found(q).Unread == nil {
			s.addFindings(id, lateInterface)
			statuses[instance] = statuses[instance].merge(statusOf(lateInterface))
		}
	}
	take(j.decideOnce(ctx, attached))
	return decisions, statuses
}

// seenOf returns an entry for each decision, and for each resource that an event names and that has none.
func (j *job) seenOf(decisions []plan.Decision, events []*reach, reachedBy map[resource.Ref][]*reach) (all []Seen) {
	for _, d := range decisions {
		seen := Seen{Ref: d.Ref, Changes: d.Changes(), Decision: &d}
		d.Tags = nil // they would stay in memory while the writes are made
		for _, e := range slices.Concat(reachedBy[d.Ref], reachedBy[resource.Instance.Ref(d.Instance)]) {
			seen.Events = append(seen.Events, e.index)
		}
		slices.Sort(seen.Events)
		seen.Events = slices.Compact(seen.Events)
		if d.Kind == resource.Instance {
			seen.Launched = j.inventory.Get(d.Ref).Instance.Launched
		}
		all = append(all, seen)
	}
	for _, e := range events {
		for _, q := range e.targets.Queries {
			if q.By == resource.ByID && !j.decided[q.Ref()] {
				all = append(all, Seen{Ref: q.Ref(), Events: []int{e.index}})
			}
		}
	}
	return all
}
