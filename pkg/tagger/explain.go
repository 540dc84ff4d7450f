package tagger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/internal/kind"
	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/plan"
)

// Explain returns the planner's decision on the resource with this id, name or ARN, or on the node with this
// provider id or Kubernetes name. It decides as a sweep would, and writes nothing.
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
	if node, isNode := kind.ParseNodeName(resource); isNode {
		ref.Kind = kind.Instance
		ref.ID, err = instanceNamed(ctx, region, node)
		if err != nil {
			return plan.Decision{}, fmt.Errorf("%s in %s of the account %s: %w", resource, at.Region, at.Account, err)
		}
	}
	survey := *t
	survey.Survey = true
	r := newReader(&survey, at, region)
	r.inv.Explain = true
	// A group can list an instance that lacks the group's tag. If this read
	// fails, the parents are read by name, which reports the problem.
	groups, _ := region.AllGroups(ctx)
	r.addGroups(groups)

	d, found, err := r.explain(ctx, ref.Kind, ref.ID)
	// A group may have any name, even web-0a1b2c3d, which looks like an id. So a group of that name is looked for first.
	isName := ref.Kind == kind.Group && ref.ID == resource
	if !found && err == nil && isName && kind.LoadBalancer.ValidID(resource) && t.Config.WritesTo(kind.LoadBalancer.Name) {
		d, found, err = r.explain(ctx, kind.LoadBalancer, resource)
	}
	switch {
	case found || err != nil:
		return d, err
	case isName && kind.IsEC2ID(resource):
		return d, fmt.Errorf("%w (and no group has that name)", kind.Unsupported(resource))
	case isName && kind.LoadBalancer.ValidID(resource) && !t.Config.WritesTo(kind.LoadBalancer.Name):
		return d, fmt.Errorf("no group %q in %s of the account %s; for a classic load balancer, add --resources load-balancers", resource, at.Region, at.Account)
	}
	return d, fmt.Errorf("no %s %q in %s of the account %s", ref.Kind.Name, ref.ID, at.Region, at.Account)
}

// instanceNamed returns the id of the one instance that has a node's name.
func instanceNamed(ctx context.Context, region *cloud.Region, node kind.NodeName) (string, error) {
	if node.InstanceID != "" {
		return node.InstanceID, nil
	}
	instances, problem := region.InstancesNamed(ctx, node.Host)
	var ids []string
	for _, i := range instances {
		ids = append(ids, i.ID)
	}
	switch {
	case problem != nil:
		return "", problem
	case len(ids) == 0:
		return "", plan.Missing("instance of that name")
	case len(ids) > 1:
		return "", fmt.Errorf("instances in several VPCs have that name; give one of %s", strings.Join(distinct(ids), ", "))
	}
	return ids[0], nil
}

// explain reads what the decision on one resource needs, and makes it.
func (r *reader) explain(ctx context.Context, k *kind.Kind, id string) (d plan.Decision, found bool, err error) {
	d = plan.Decision{Resource: id, Type: plan.Type(k.Name)}
	var instances []string
	var selected selection
	var hint string
	switch k {
	case kind.Instance:
		instances = []string{id}
	case kind.Volume:
		v := r.region.Volumes(ctx, []string{id})[id]
		if v.Unread != nil {
			return d, false, fmt.Errorf("%s: %w", id, v.Unread)
		}
		instances = v.AttachedTo
		if slices.Contains(r.Config.Resources, k.Option) {
			selected.volumes = []string{id}
		} else if v.Tags.Storage() || len(instances) == 0 {
			hint = `; the setting "resources" does not have ` + k.Option
		}
		if len(instances) == 0 {
			d.Reason = "it is attached to no instance"
		}
	case kind.Group:
		selected.groups = []string{id}
	case kind.Fleet:
		selected.fleets = []string{id}
	default:
		resource := r.region.Resources(ctx, d.Type, []string{id})[id]
		if resource.Unread.Has(plan.NotFound) {
			return d, false, nil
		} else if resource.Unread != nil {
			return d, false, fmt.Errorf("%s: %w", id, resource.Unread)
		}
		selected.resources = []plan.Resource{resource}
	}
	resolved, unresolved := r.resolve(ctx, event.Targets{Instances: instances})
	if len(unresolved) > 0 {
		return d, false, fmt.Errorf("%s: %w", unresolved[0].id, unresolved[0].problem)
	}
	selected.instances = resolved.instances
	inv := r.inventory(ctx, selected)
	p := r.plan(ctx, &inv, readVolumes)
	if i := slices.IndexFunc(p.Decisions, func(other plan.Decision) bool { return other.Resource == id && other.Type == d.Type }); i >= 0 {
		d = p.Decisions[i]
	}
	d.Reason = cmp.Or(d.Reason, p.Uncovered[id])
	found = d.Reason != ""
	d.Reason += hint
	return d, found, nil
}
