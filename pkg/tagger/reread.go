package tagger

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/clustertag/clustertag/internal/kind"
	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/plan"
)

// maxReread is how many resources of a kind are read again at once. That is one call
// for each kind, and those are made together, so the write follows its read at once.
const maxReread = 200

// idsByType is what to read again.
type idsByType map[plan.Type][]string

// add adds the resources unless one of them would be over maxReread. It skips an empty id.
func (m idsByType) add(resources ...target) bool {
	resources = slices.DeleteFunc(resources, func(t target) bool { return t.id == "" || slices.Contains(m[t.kind], t.id) })
	if slices.ContainsFunc(resources, func(t target) bool { return len(m[t.kind]) == maxReread }) {
		return false
	}
	for _, t := range resources {
		m[t.kind] = append(m[t.kind], t.id)
	}
	return true
}

// newDecision is a decision on a new read, or the problem of that read.
type newDecision struct {
	plan.Decision
	unread *plan.Problem
}

// decideAgain reads the resources of the first decisions again, each volume with its
// instance, and returns a new decision for each of those. known has the instances as
// they were read before.
func (r *reader) decideAgain(ctx context.Context, stale []*plan.Decision, known []plan.Instance) []newDecision {
	ids, volumes := idsByType{}, ignoreVolumes
	var persistent []string
	for i, d := range stale {
		if !ids.add(target{d.Type, d.Resource}, nodeOf(d)) {
			stale = stale[:i]
			break
		}
		if d.Type == plan.TypeVolume && d.Instance == "" {
			persistent = append(persistent, d.Resource)
		} else if kind.Named(d.Type) == kind.Snapshot {
			volumes = readVolumes
		}
	}
	inv, unread := r.reread(ctx, ids, known)
	inv.VolumesToo = persistent
	decisions := map[target]plan.Decision{}
	for _, d := range r.plan(ctx, &inv, volumes).Decisions {
		decisions[target{d.Type, d.Resource}] = d
	}
	fresh := make([]newDecision, len(stale))
	for i, old := range stale {
		t := target{old.Type, old.Resource}
		d, decided := decisions[t]
		if !decided {
			d = plan.Decision{Resource: old.Resource, Type: old.Type, Instance: old.Instance, Reason: "no rule looks at it any more"}
		}
		fresh[i] = newDecision{d, cmp.Or(unread[t], unread[nodeOf(old)])}
	}
	return fresh
}

// nodeOf returns the instance through which a volume is decided on. Its id is empty for any other resource.
func nodeOf(d *plan.Decision) target {
	if d.Type != plan.TypeVolume {
		return target{}
	}
	return target{plan.TypeInstance, d.Instance}
}

// reread returns an inventory of the resources, and the problem of each that was not read.
// A parent that is read replaces the one that later decisions would use.
func (r *reader) reread(ctx context.Context, ids idsByType, known []plan.Instance) (plan.Inventory, map[target]*plan.Problem) {
	inv := r.inv
	inv.GroupsToo, inv.FleetsToo, inv.Owners = ids[plan.TypeGroup], ids[plan.TypeFleet], map[string]plan.Owner{}
	var failedInstances map[string]*plan.Problem
	var groups map[string]plan.Group
	var fleets map[string]plan.Fleet
	var reads sync.WaitGroup
	reads.Go(func() { inv.Instances, failedInstances = r.region.Instances(ctx, cloud.ByID, ids[plan.TypeInstance]) })
	reads.Go(func() { inv.Volumes = r.region.Volumes(ctx, ids[plan.TypeVolume]) })
	reads.Go(func() { groups = r.region.Groups(ctx, inv.GroupsToo) })
	reads.Go(func() { fleets = r.region.Fleets(ctx, inv.FleetsToo) })
	unread := map[target]*plan.Problem{}
	for t := range ids {
		if kind.Named(t).Setting == kind.ResourcesSetting {
			for id, resource := range r.region.Resources(ctx, t, ids[t]) {
				inv.Resources, unread[target{t, id}] = append(inv.Resources, resource), resource.Unread
			}
		}
	}
	reads.Wait()

	for _, id := range ids[plan.TypeInstance] {
		unread[target{plan.TypeInstance, id}] = cmp.Or(failedInstances[id], plan.Missing("instance"))
	}
	for n, i := range inv.Instances {
		delete(unread, target{plan.TypeInstance, i.ID})
		inv.Instances[n].LaunchedBy = known[slices.IndexFunc(known, func(old plan.Instance) bool { return old.ID == i.ID })].LaunchedBy
	}
	for id, v := range inv.Volumes {
		unread[target{plan.TypeVolume, id}] = v.Unread
	}
	for name, g := range groups {
		if unread[target{plan.TypeGroup, name}] = g.Unread; g.Unread == nil {
			g.Metadata = r.inv.Groups[name].Metadata
			r.inv.Groups[name] = g
		}
	}
	for id, f := range fleets {
		if unread[target{plan.TypeFleet, id}] = f.Unread; f.Unread == nil {
			f.Members = r.inv.Fleets[id].Members
			r.inv.Fleets[id] = f
		}
	}
	r.readParents(ctx, selection{instances: inv.Instances, groups: inv.GroupsToo, fleets: inv.FleetsToo})
	return inv, unread
}

// currentTags reads the tags of resources, all kinds at once.
func currentTags(ctx context.Context, region *cloud.Region, ids idsByType) map[target]cloud.CurrentTags {
	types := slices.Collect(maps.Keys(ids))
	byType := make([]map[string]cloud.CurrentTags, len(types))
	var reads sync.WaitGroup
	for i, t := range types {
		reads.Go(func() { byType[i] = region.Tags(ctx, t, ids[t]) })
	}
	reads.Wait()
	current := map[target]cloud.CurrentTags{}
	for i, t := range types {
		for id, now := range byType[i] {
			current[target{t, id}] = now
		}
	}
	return current
}
