package tagger

import (
	"context"
	"maps"
	"slices"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

// This file selects and reads the kinds in the setting "resources", and their owners.

// SkipReason returns why an event is skipped: its own reason, or that the configuration
// has no use for it. It returns "" for an event that calls for work.
func (t *Tagger) SkipReason(e event.Event) string {
	wanted := t.wanted(e.Targets)
	switch {
	case len(wanted.Resources) < len(e.Targets.Resources):
		return `the setting "resources" does not have ` + resource.Kind(e.Targets.Resources[0].Type).Spec().Option
	case len(wanted.Clusters) < len(e.Targets.Clusters):
		return `the setting "inheritFrom" does not have cluster, or "clusters" leaves this one out`
	}
	return e.Skipped
}

// wanted returns the targets without those that the configuration has no use for.
func (t *Tagger) wanted(targets event.Targets) event.Targets {
	targets.Resources = slices.DeleteFunc(slices.Clone(targets.Resources), func(r event.Resource) bool {
		k := resource.Kind(r.Type).Spec()
		return k != nil && !slices.Contains(t.Config.Resources, k.Option)
	})
	targets.Clusters = slices.DeleteFunc(slices.Clone(targets.Clusters), func(name string) bool {
		return !slices.Contains(t.Config.InheritFrom, config.FromCluster) || !t.Config.Covers(name)
	})
	return targets
}

// readResources adds the named resources to a selection.
func (r *reader) readResources(ctx context.Context, named []event.Resource, s *selection) (unresolved []unresolvedTarget) {
	ids := idsByType{}
	for _, res := range named {
		ids[resource.Kind(res.Type)] = append(ids[resource.Kind(res.Type)], res.ID)
	}
	for _, t := range slices.Sorted(maps.Keys(ids)) {
		if t == resource.Volume {
			s.volumes = ids[t] // the plan asks for these
			continue
		}
		found := r.region.Resources(ctx, t, ids[t])
		for _, id := range ids[t] {
			if problem := found[id].Unread; problem != nil {
				unresolved = append(unresolved, unresolvedTarget{target{t, id}, problem})
			} else {
				s.resources = append(s.resources, found[id])
			}
		}
	}
	return unresolved
}

// readAttached reads the interfaces and addresses of the instances that a plan found to be members.
func (r *reader) readAttached(ctx context.Context, p plan.Plan) (found []plan.Resource, unresolved []unresolvedTarget) {
	var members []string
	for _, d := range p.Decisions {
		if d.Type == resource.Instance && d.Cluster != "" {
			members = append(members, d.Resource)
		}
	}
	for _, k := range resource.Tagged {
		if !k.OfInstance || !r.Config.WritesTo(k.Kind) {
			continue
		}
		resources, unread := r.region.ResourcesOf(ctx, k.Kind, members)
		found = append(found, resources...)
		for _, id := range slices.Sorted(maps.Keys(unread)) {
			unresolved = append(unresolved, unresolvedTarget{target{resource.Instance, id}, unread[id]})
		}
	}
	return found, unresolved
}

// readOwners reads instances into owners, and their parents.
func (r *reader) readOwners(ctx context.Context, ids []string, owners map[string]plan.Owner) {
	var instances []plan.Instance
	for id, owner := range r.instancesByID(ctx, ids) {
		if owner.Unread != nil {
			owners[id] = owner
		} else {
			instances = append(instances, owner.Instance)
		}
	}
	r.readParents(ctx, selection{instances: instances})
	for _, i := range instances {
		owners[i.ID] = plan.Owner{Instance: i}
	}
}
