package tagger

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

// selection is the resources that one step decides on.
type selection struct {
	instances      []plan.Instance
	groups, fleets []string
	volumes        []string // that may be persistent ones
	resources      []plan.Resource
	groupsOf       map[event.Nodegroup][]string
	sweep          bool
	readAt         time.Time                           // when its oldest read began
	unread         map[resource.Kind]*resource.Problem // of a sweep's lists
	memory         *sweepMemory                        // nil outside a sweep
}

func (s selection) volumesToRead() volumePolicy {
	if s.memory != nil && s.memory.allVolumes {
		return volumesAreGone
	}
	return readVolumes
}

// unresolvedTarget is a target that could not be read, or was not found.
type unresolvedTarget struct {
	target
	problem *resource.Problem
}

func notFound(kind resource.Kind, id, what string) unresolvedTarget {
	return unresolvedTarget{target{kind, id}, resource.Missing(what)}
}

// resolve finds the resources that the targets refer to.
func (r *reader) resolve(ctx context.Context, t event.Targets) (s selection, unresolved []unresolvedTarget) {
	s = selection{readAt: time.Now(), fleets: t.Fleets, groupsOf: map[event.Nodegroup][]string{}}
	groups := slices.Clone(t.Groups)
	for _, ng := range t.Nodegroups {
		// A node group that is being created has no group yet, and that group's own
		// event will follow. So finding none is not a problem.
		found, problem := r.region.GroupsOf(ctx, plan.NodegroupID(ng))
		if problem != nil {
			unresolved = append(unresolved, unresolvedTarget{targetOfNodegroup(ng), problem})
		}
		r.addGroups(found)
		s.groupsOf[ng] = slices.Sorted(maps.Keys(found))
		groups = append(groups, s.groupsOf[ng]...)
	}
	s.groups = distinct(groups)
	r.readGroups(ctx, s.groups)

	found := map[string]plan.Instance{}
	find := func(by cloud.Selector, kind resource.Kind, values []string) (absent []string) {
		instances, unread := r.region.Instances(ctx, by, values)
		matched := map[string]bool{}
		for _, i := range instances {
			i.LaunchedBy = t.FleetOf[i.ID]
			found[i.ID], matched[by.Of(&i)] = i, true
		}
		for _, value := range values {
			if problem := unread[value]; problem != nil {
				unresolved = append(unresolved, unresolvedTarget{target{kind, value}, problem})
			} else if !matched[value] {
				absent = append(absent, value)
			}
		}
		return absent
	}
	// A call by tag finds 1,000 instances and a call by id only 200, so ids go last.
	find(cloud.ByGroup, resource.Group, s.groups)
	find(cloud.ByFleet, resource.Fleet, t.Fleets)
	for _, token := range find(cloud.ByClientToken, clientTokenTarget, t.ClientTokens) {
		unresolved = append(unresolved, notFound(clientTokenTarget, token, "launch with this client token"))
	}
	ids := slices.Clone(t.Instances)
	for _, name := range s.groups {
		ids = append(ids, r.inv.Groups[name].Instances...)
		if r.inv.Groups[name].Unread.Has(resource.NotFound) {
			unresolved = append(unresolved, notFound(resource.Group, name, "group"))
		}
	}
	ids = slices.DeleteFunc(distinct(ids), func(id string) bool { return found[id].ID != "" })
	for _, id := range find(cloud.ByID, resource.Instance, ids) {
		unresolved = append(unresolved, notFound(resource.Instance, id, "instance"))
	}
	s.instances = slices.Collect(maps.Values(found))
	unresolved = append(unresolved, r.readResources(ctx, t.Resources, &s)...)

	r.readParents(ctx, s)
	for _, id := range t.Fleets {
		if r.inv.Fleets[id].Unread.Has(resource.NotFound) && r.needsFleet(id, s.instances) {
			unresolved = append(unresolved, notFound(resource.Fleet, id, "fleet"))
		}
	}
	return s, unresolved
}

// needsFleet reports whether it is worth waiting for a fleet to become visible.
// Waiting is of no use if each of the fleet's instances names a cluster or has a group.
func (r *reader) needsFleet(id string, instances []plan.Instance) bool {
	launched := slices.DeleteFunc(slices.Clone(instances), func(i plan.Instance) bool { return !slices.Contains(i.Fleets(), id) })
	dependsOnFleet := func(i plan.Instance) bool { return len(i.Tags.Clusters()) == 0 && !i.Tags.Has(resource.GroupKey) }
	return len(launched) == 0 || r.Config.TagFleets || slices.ContainsFunc(launched, dependsOnFleet)
}

func distinct(s []string) []string { return slices.Compact(slices.Sorted(slices.Values(s))) }
