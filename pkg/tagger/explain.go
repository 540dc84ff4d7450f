package tagger

import (
	"context"
	"fmt"
	"slices"

	"github.com/clustertag/clustertag/internal/awsid"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/plan"
)

// Explain returns the planner's decision on an instance, volume, fleet or,
// for any other id, group. It decides as a sweep would, and writes nothing.
func (t *Tagger) Explain(ctx context.Context, at Place, id string) (plan.Decision, error) {
	region, problem := t.open(ctx, at)
	if problem != nil {
		return plan.Decision{}, problem
	}
	survey := *t
	survey.Survey = true
	r := newReader(&survey, at, region)
	r.inv.Explain = true
	// A group can list an instance that lacks the group's tag. If this read
	// fails, the parents are read by name, and their problem shows then.
	groups, _ := region.AllGroups(ctx)
	r.addGroups(groups)

	var targets event.Targets
	w, kind := work{}, plan.TypeGroup
	switch {
	case awsid.Instance(id):
		targets.Instances, kind = []string{id}, plan.TypeInstance
	case awsid.Volume(id):
		v := region.Volumes(ctx, []string{id})[id]
		if v.Unread != nil {
			return plan.Decision{}, fmt.Errorf("%s: %w", id, v.Unread)
		}
		if len(v.AttachedTo) == 0 {
			return plan.Decision{Resource: id, Type: plan.TypeVolume, Reason: "it is attached to no instance"}, nil
		}
		targets.Instances, kind = v.AttachedTo, plan.TypeVolume
	case awsid.Fleet(id):
		w.fleets, kind = []string{id}, plan.TypeFleet
	default:
		w.groups = []string{id}
	}
	resolved, misses := r.resolve(ctx, targets)
	if len(misses) > 0 {
		return plan.Decision{}, fmt.Errorf("%s: %w", misses[0].id, misses[0].problem)
	}
	w.instances = resolved.instances
	p := r.plan(ctx, w)
	if i := slices.IndexFunc(p.Decisions, func(d plan.Decision) bool { return d.Resource == id && d.Type == kind }); i >= 0 {
		return p.Decisions[i], nil
	}
	if reason, ok := p.Uncovered[id]; ok {
		return plan.Decision{Resource: id, Type: kind, Reason: reason}, nil
	}
	return plan.Decision{}, fmt.Errorf("no instance, volume, fleet or group %q in %s of the account %s", id, at.Region, at.Account)
}
