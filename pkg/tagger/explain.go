package tagger

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/clustertag/clustertag/internal/kind"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/plan"
)

// Explain returns the planner's decision on the resource with this id, name or
// ARN. It decides as a sweep would, and writes nothing.
func (t *Tagger) Explain(ctx context.Context, at Place, resource string) (plan.Decision, error) {
	ref, err := kind.Parse(resource)
	if err != nil {
		return plan.Decision{}, err
	}
	if cmp.Or(ref.Account, at.Account) != at.Account || cmp.Or(ref.Region, at.Region) != at.Region {
		return plan.Decision{}, fmt.Errorf("%s is not in %s of the account %s", resource, at.Region, at.Account)
	}
	region, problem := t.open(ctx, at)
	if problem != nil {
		return plan.Decision{}, problem
	}
	survey := *t
	survey.Survey = true
	r := newReader(&survey, at, region)
	r.inv.Explain = true
	// A group can list an instance that lacks the group's tag. If this read
	// fails, the parents are read by name, which reports the problem.
	groups, _ := region.AllGroups(ctx)
	r.addGroups(groups)

	id, resourceType := ref.ID, plan.Type(ref.Kind.Name)
	var instances []string
	var selected selection
	switch ref.Kind {
	case kind.Instance:
		instances = []string{id}
	case kind.Volume:
		v := region.Volumes(ctx, []string{id})[id]
		if v.Unread != nil {
			return plan.Decision{}, fmt.Errorf("%s: %w", id, v.Unread)
		}
		if instances = v.AttachedTo; len(instances) == 0 {
			return plan.Decision{Resource: id, Type: resourceType, Reason: "it is attached to no instance"}, nil
		}
	case kind.Group:
		selected.groups = []string{id}
	case kind.Fleet:
		selected.fleets = []string{id}
	default:
		return plan.Decision{}, fmt.Errorf("explain does not support a %s", ref.Kind.Name)
	}
	resolved, unresolved := r.resolve(ctx, event.Targets{Instances: instances})
	if len(unresolved) > 0 {
		return plan.Decision{}, fmt.Errorf("%s: %w", unresolved[0].id, unresolved[0].problem)
	}
	selected.instances = resolved.instances
	p := r.plan(ctx, selected)
	switch i := slices.IndexFunc(p.Decisions, func(d plan.Decision) bool { return d.Resource == id && d.Type == resourceType }); {
	case i >= 0:
		return p.Decisions[i], nil
	case p.Uncovered[id] != "":
		return plan.Decision{Resource: id, Type: resourceType, Reason: p.Uncovered[id]}, nil
	case ref.Kind == kind.Group && kind.IsEC2ID(resource):
		// This comes last, because a group may have a name such as web-0a1b2c3d.
		return plan.Decision{}, fmt.Errorf("%w (and no group has that name)", kind.Unsupported(id))
	}
	return plan.Decision{}, fmt.Errorf("no %s %q in %s of the account %s", ref.Kind.Name, id, at.Region, at.Account)
}
