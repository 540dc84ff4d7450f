package tagger

import (
	"context"
	"maps"
	"slices"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/tags"
)

// work is what one step decides on.
type work struct {
	instances      []plan.Instance
	groups, fleets []string
	groupsOf       map[event.Nodegroup][]string
	sweep          bool
}

// miss is a target that could not be read.
type miss struct {
	target
	problem *plan.Problem
}

func missing(kind targetKind, id, what string) miss {
	return miss{target{kind, id}, plan.Missing(what)}
}

// resolve finds the resources that the targets stand for.
func (r *reader) resolve(ctx context.Context, t event.Targets) (work, []miss) {
	w := work{fleets: t.Fleets, groupsOf: map[event.Nodegroup][]string{}}
	groups := slices.Clone(t.Groups)
	var misses []miss
	for _, ng := range t.Nodegroups {
		// A node group that is being created has no group yet, and that group's own
		// event will follow. So finding none is no miss.
		found, problem := r.region.GroupsOf(ctx, plan.NodegroupID(ng))
		if problem != nil {
			misses = append(misses, miss{nodegroupTarget(ng), problem})
		}
		r.addGroups(found)
		w.groupsOf[ng] = slices.Sorted(maps.Keys(found))
		groups = append(groups, w.groupsOf[ng]...)
	}
	w.groups = distinct(groups)
	r.readGroups(ctx, w.groups)

	found := map[string]plan.Instance{}
	find := func(by cloud.Selector, kind targetKind, values []string) (absent []string) {
		instances, unread := r.region.Instances(ctx, by, values)
		matched := map[string]bool{}
		for _, i := range instances {
			i.LaunchedBy = t.FleetOf[i.ID]
			found[i.ID], matched[by.Of(&i)] = i, true
		}
		for _, value := range values {
			if problem := unread[value]; problem != nil {
				misses = append(misses, miss{target{kind, value}, problem})
			} else if !matched[value] {
				absent = append(absent, value)
			}
		}
		return absent
	}
	// One call by tag finds a thousand instances, so ids are left for last.
	find(cloud.ByGroup, groupTarget, w.groups)
	find(cloud.ByFleet, fleetTarget, t.Fleets)
	for _, token := range find(cloud.ByClientToken, tokenTarget, t.ClientTokens) {
		misses = append(misses, missing(tokenTarget, token, "launch with this client token"))
	}
	ids := slices.Clone(t.Instances)
	for _, name := range w.groups {
		ids = append(ids, r.inv.Groups[name].Instances...)
		if r.inv.Groups[name].Unread.Has(plan.NotFound) {
			misses = append(misses, missing(groupTarget, name, "group"))
		}
	}
	ids = slices.DeleteFunc(distinct(ids), func(id string) bool { return found[id].ID != "" })
	for _, id := range find(cloud.ByID, instanceTarget, ids) {
		misses = append(misses, missing(instanceTarget, id, "instance"))
	}
	w.instances = slices.Collect(maps.Values(found))

	r.readParents(ctx, w)
	for _, id := range t.Fleets {
		if r.inv.Fleets[id].Unread.Has(plan.NotFound) && r.needsFleet(id, w.instances) {
			misses = append(misses, missing(fleetTarget, id, "fleet"))
		}
	}
	return w, misses
}

// needsFleet reports whether it is worth waiting for a fleet to become visible.
// It is not if its instances speak for themselves, or have a group that does.
func (r *reader) needsFleet(id string, instances []plan.Instance) bool {
	launched := false
	for _, i := range instances {
		if slices.Contains(i.Fleets(), id) {
			if len(i.Tags.Clusters()) == 0 && !i.Tags.Has(tags.GroupKey) {
				return true
			}
			launched = true
		}
	}
	return !launched || r.Config.TagFleets
}

func distinct(s []string) []string {
	slices.Sort(s)
	return slices.Compact(s)
}
