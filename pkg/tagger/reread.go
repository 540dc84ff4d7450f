package tagger

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

// idsPerRead is how many ids one call of a read takes.
const idsPerRead = 200

// readAtOnce reads the ids with calls that are all made at the same time, so that a write can follow
// its read at once. It is for the resources of one write, which take up to five calls.
func readAtOnce[T any](ids []string, read func(ids []string) map[string]T) map[string]T {
	found := map[string]T{}
	for _, some := range cloud.ReadEach(slices.Collect(slices.Chunk(ids, idsPerRead)), read) {
		maps.Copy(found, some)
	}
	return found
}

// readByID reads the ids one call after another, or all at once if a write waits for the reader.
func readByID[T any](r *reader, ids []string, read func(ids []string) map[string]T) map[string]T {
	if r.writeWaits {
		return readAtOnce(ids, read)
	}
	return read(ids)
}

// idsByType is what to read.
type idsByType map[resource.Kind][]string

// add skips an empty id, and one that is there already.
func (m idsByType) add(t target) {
	if t.id != "" && !slices.Contains(m[t.kind], t.id) {
		m[t.kind] = append(m[t.kind], t.id)
	}
}

// newDecision is a decision on a new read, or the problem of that read.
type newDecision struct {
	plan.Decision
	unread *resource.Problem
}

// decideAgain reads the resources of the decisions again, each volume with its instance, and
// returns a new decision for each. known has the instances as an event named them.
func (r *reader) decideAgain(ctx context.Context, stale []*plan.Decision, known []plan.Instance) []newDecision {
	r.writeWaits = true
	defer func() { r.writeWaits = false }()
	ids, volumes := idsByType{}, ignoreVolumes
	var persistent []string
	for _, d := range stale {
		ids.add(target{d.Type, d.Resource})
		ids.add(nodeOf(d))
		if d.Type == resource.Volume && d.Instance == "" {
			persistent = append(persistent, d.Resource)
		} else if d.Type.Spec() == resource.Snapshot.Spec() {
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
		if d.Cluster == old.Cluster && d.Instance == old.Instance {
			d.Reason = old.Reason // else it could be a tag that this run wrote, and the report would depend on timing
		}
		fresh[i] = newDecision{d, cmp.Or(unread[t], unread[nodeOf(old)])}
	}
	return fresh
}

// nodeOf returns the instance through which a volume is decided on. Its id is empty for any other resource.
func nodeOf(d *plan.Decision) target {
	if d.Type != resource.Volume {
		return target{}
	}
	return target{resource.Instance, d.Instance}
}

// reread returns an inventory of the resources, and the problem of each that was not read.
// A parent that is read replaces the one that later decisions would use.
func (r *reader) reread(ctx context.Context, ids idsByType, known []plan.Instance) (plan.Inventory, map[target]*resource.Problem) {
	inv := r.inv
	inv.GroupsToo, inv.FleetsToo, inv.Owners = ids[resource.Group], ids[resource.Fleet], map[string]plan.Owner{}
	var instances map[string]plan.Owner
	var groups map[string]plan.Group
	var fleets map[string]plan.Fleet
	var reads sync.WaitGroup
	reads.Go(func() { instances = r.instancesByID(ctx, ids[resource.Instance]) })
	reads.Go(func() { inv.Volumes = r.volumesByID(ctx, ids[resource.Volume]) })
	reads.Go(func() { groups = r.region.Groups(ctx, inv.GroupsToo) })
	reads.Go(func() { fleets = r.region.Fleets(ctx, inv.FleetsToo) })
	unread := map[target]*resource.Problem{}
	for t := range ids {
		if t.Spec().Setting == resource.ResourcesSetting {
			read := func(ids []string) map[string]plan.Resource { return r.region.Resources(ctx, t, ids) }
			for id, res := range readAtOnce(ids[t], read) {
				inv.Resources, unread[target{t, id}] = append(inv.Resources, res), res.Unread
			}
		}
	}
	reads.Wait()

	launchedBy := map[string]string{}
	for _, i := range known {
		launchedBy[i.ID] = i.LaunchedBy
	}
	for id, i := range instances {
		unread[target{resource.Instance, id}] = i.Unread
		if i.Unread == nil {
			i.LaunchedBy = launchedBy[id]
			inv.Instances = append(inv.Instances, i.Instance)
		}
	}
	for id, v := range inv.Volumes {
		unread[target{resource.Volume, id}] = v.Unread
	}
	for name, g := range groups {
		unread[target{resource.Group, name}] = g.Unread
		if g.Unread == nil {
			g.Metadata = r.inv.Groups[name].Metadata
			r.inv.Groups[name] = g
		}
	}
	for id, f := range fleets {
		unread[target{resource.Fleet, id}] = f.Unread
		if f.Unread == nil {
			f.Members = r.inv.Fleets[id].Members
			r.inv.Fleets[id] = f
		}
	}
	r.readParents(ctx, selection{instances: inv.Instances, groups: inv.GroupsToo, fleets: inv.FleetsToo})
	return inv, unread
}

// currentTags reads the tags of up to 1,000 resources, all at once.
func currentTags(ctx context.Context, region *cloud.Region, ids idsByType) map[target]cloud.CurrentTags {
	byType := cloud.ReadByKey(slices.Collect(maps.Keys(ids)), func(t resource.Kind) map[string]cloud.CurrentTags {
		return readAtOnce(ids[t], func(ids []string) map[string]cloud.CurrentTags { return region.Tags(ctx, t, ids) })
	})
	current := map[target]cloud.CurrentTags{}
	for t, byID := range byType {
		for id, now := range byID {
			current[target{t, id}] = now
		}
	}
	return current
}
