package tagger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

// Explain returns the planner's decision on the resource with this id, name or ARN, or on the node with this
// provider id or Kubernetes name. It decides as a sweep would, and writes nothing.
func (t *Tagger) Explain(ctx context.Context, at resource.Place, res string) (plan.Decision, error) {
	ref, named, err := resource.ParseName(res)
	if err != nil {
		return plan.Decision{}, err
	}
	if cmp.Or(named.Account, at.Account) != at.Account || cmp.Or(named.Region, at.Region) != at.Region {
		return plan.Decision{}, fmt.Errorf("%s is not in %s of the account %s", res, at.Region, at.Account)
	}
	region, problem := t.open(ctx, at)
	if problem != nil {
		return plan.Decision{}, problem
	}
	if node, isNode := resource.ParseNodeName(res); isNode {
		ref.Kind = resource.Instance
		ref.ID, err = instanceNamed(ctx, region, node)
		if err != nil {
			return plan.Decision{}, fmt.Errorf("%s in %s of the account %s: %w", res, at.Region, at.Account, err)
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

	d, found, err := r.explain(ctx, ref.Kind.Spec(), ref.ID)
	// A group may have any name, even web-0a1b2c3d, which looks like an id. So a group of that name is looked for first.
	isName := ref.Kind == resource.Group && ref.ID == res
	if !found && err == nil && isName && resource.LoadBalancer.Spec().ValidID(res) && t.Config.WritesTo(resource.LoadBalancer) {
		d, found, err = r.explain(ctx, resource.LoadBalancer.Spec(), res)
	}
	switch {
	case found || err != nil:
		return d, err
	case isName && resource.IsEC2ID(res):
		return d, fmt.Errorf("%w (and no group has that name)", resource.Unsupported(res))
	case isName && resource.LoadBalancer.Spec().ValidID(res) && !t.Config.WritesTo(resource.LoadBalancer):
		return d, fmt.Errorf("no group %q in %s of the account %s; for a classic load balancer, add --resources load-balancers", res, at.Region, at.Account)
	}
	return d, fmt.Errorf("no %s %q in %s of the account %s", ref.Kind, ref.ID, at.Region, at.Account)
}

// instanceNamed returns the id of the one instance that has a node's name.
func instanceNamed(ctx context.Context, region *cloud.Region, node resource.NodeName) (string, error) {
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
		return "", resource.Missing("instance of that name")
	case len(ids) > 1:
		return "", fmt.Errorf("instances in several VPCs have that name; give one of %s", strings.Join(distinct(ids), ", "))
	}
	return ids[0], nil
}

// explain reads what the decision on one resource needs, and makes it.
func (r *reader) explain(ctx context.Context, k *resource.Spec, id string) (d plan.Decision, found bool, err error) {
	d = plan.Decision{Resource: id, Type: k.Kind}
	var instances []string
	var selected selection
	var hint string
	switch k {
	case resource.Instance.Spec():
		instances = []string{id}
	case resource.Volume.Spec():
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
	case resource.Group.Spec():
		selected.groups = []string{id}
	case resource.Fleet.Spec():
		selected.fleets = []string{id}
	default:
		res := r.region.Resources(ctx, d.Type, []string{id})[id]
		if res.Unread.Has(resource.NotFound) {
			return d, false, nil
		} else if res.Unread != nil {
			return d, false, fmt.Errorf("%s: %w", id, res.Unread)
		}
		selected.resources = []plan.Resource{res}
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
