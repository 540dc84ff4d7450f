package tagger

import (
	"context"
	"slices"
	"time"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/writer"
)

// This file turns decisions into writes, and decides again for a write whose read has become too old.

// writesOf counts the decisions as examined. It returns a write for each that calls for a change, and the result of each of the others.
func (j *job) writesOf(decisions []plan.Decision, s *Step) (writes []*writer.Write, unchanged []writer.Result) {
	sets := resource.TagSets{}
	for _, d := range decisions {
		if j.Config.WritesTo(d.Kind) {
			s.Report.Summary.Examined++
		}
		switch {
		case d.Changes():
			writes = append(writes, writeOf(j.inventory, d, sets))
		case len(d.Problems) > 0:
			unchanged = append(unchanged, writer.Result{Write: writeOf(j.inventory, d, sets)})
		}
	}
	return writes, unchanged
}

func writeOf(inv *resource.Inventory, d plan.Decision, sets resource.TagSets) *writer.Write {
	c := report.Change{Account: inv.Account, Region: inv.Region, Resource: d.ID, Type: d.Kind, Cluster: d.Cluster, Reason: d.Reason}
	for _, t := range d.Tags {
		if t.Written() {
			c.Tags = c.Tags.With(t.Key, t.Value)
		}
		if t.Written() && t.Propagate {
			c.Propagate = append(c.Propagate, t.Key)
		}
		if t.Action == plan.Replace {
			c.Previous = c.Previous.With(t.Key, t.Previous)
		}
	}
	current := inv.Get(d.Ref).Tags
	if d.Record != "" {
		c.Tags[resource.RecordKey] = d.Record
		if previous, has := current[resource.RecordKey]; has {
			c.Previous = c.Previous.With(resource.RecordKey, previous)
		}
	}
	slices.Sort(c.Propagate)
	c.Tags, c.Previous = sets.Share(c.Tags), sets.Share(c.Previous)
	w := &writer.Write{Change: c, Current: current, Instance: d.Instance, Problems: d.Problems}
	if node := inv.Get(nodeOf(d.Ref, d.Instance)); node != nil {
		w.IsNew = node.LaunchedNear(time.Now().Unix())
	}
	w.ReadAt = oldestRead(inv, time.Now(), basisOf(w)...)
	return w
}

func refOf(c report.Change) resource.Ref { return c.Type.Ref(c.Resource) }

// basisOf returns what is planned on to decide on a write's resource. A node's disk is decided on through its instance.
func basisOf(w *writer.Write) []resource.Ref {
	if w.Type == resource.Volume && w.Instance != "" {
		return []resource.Ref{refOf(w.Change), resource.Instance.Ref(w.Instance)}
	}
	return []resource.Ref{refOf(w.Change)}
}

// oldestRead returns the earliest of a time and the reads of the resources and their owners. An instance's parents are read once in a job.
func oldestRead(inv *resource.Inventory, oldest time.Time, refs ...resource.Ref) time.Time {
	for _, ref := range refs {
		r := inv.Get(ref)
		if r == nil || r.Unread != nil {
			continue
		}
		if r.ReadAt.Before(oldest) {
			oldest = r.ReadAt
		}
		if r.Kind != resource.Instance {
			oldest = oldestRead(inv, oldest, r.Owners...)
		}
	}
	return oldest
}

// write makes the writes, unless this is a dry run.
func (j *job) write(ctx context.Context, writes []*writer.Write) []writer.Result {
	if !j.Writes() {
		return writer.Preview(writes)
	}
	return j.writer.Apply(ctx, writes)
}

// decideAgain reads the resources of the writes again, with their owners, and returns a new write for each.
func (j *job) decideAgain(ctx context.Context, stale []*writer.Write) []*writer.Write {
	var refs []resource.Ref
	isStale := map[resource.Ref]bool{}
	for _, w := range stale {
		refs, isStale[refOf(w.Change)] = append(refs, basisOf(w)...), true
	}
	inv, began := j.inventory.WithAncestorsOnly(), time.Now()
	inv.Forget(refs...)
	j.region.LoadAtOnce(ctx, inv, resource.QueriesOf(refs))
	p := j.decide(ctx, inv, plan.Request{Refs: refs, Wanted: func(ref resource.Ref) bool { return isStale[ref] }}, j.region.LoadAtOnce)
	decisions := p.ByRef()

	fresh, sets := make([]*writer.Write, len(stale)), resource.TagSets{}
	for i, old := range stale {
		d := decisions[refOf(old.Change)] // the zero value, if no rule looks at the resource any more
		d.Ref = refOf(old.Change)
		w := writeOf(inv, d, sets)
		if w.Cluster == old.Cluster && w.Instance == old.Instance {
			w.Reason = old.Reason // else it could be a tag that this run wrote, and the report would depend on timing
		}
		// A root volume that shows only now has no write in this try, so its instance must still have its event tried again.
		if i := slices.IndexFunc(old.Problems, isNotReady); i >= 0 && old.Type == resource.Instance && !slices.ContainsFunc(w.Problems, isNotReady) {
			w.Problems = append(w.Problems, old.Problems[i])
		}
		for _, ref := range slices.Backward(basisOf(old)) {
			if problem := inv.Get(ref).Unread; problem != nil {
				*w = *old
				w.Unread = problem
			}
		}
		w.Rank, w.ReadAt = old.Rank, began
		fresh[i] = w
	}
	return fresh
}

func isNotReady(p resource.Problem) bool { return p.Code == resource.NotReady }
