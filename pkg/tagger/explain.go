package tagger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

// Explain returns the planner's decision on the resource with this id, name or ARN, or on the node with this
// provider id or Kubernetes name. It decides as a sweep would, and writes nothing.
func (t *Tagger) Explain(ctx context.Context, at resource.Place, name string) (plan.Decision, error) {
	ref, named, err := resource.ParseName(name)
	if err != nil {
		return plan.Decision{}, err
	}
	where := fmt.Sprintf("in %s of the account %s", at.Region, at.Account)
	if cmp.Or(named.Account, at.Account) != at.Account || cmp.Or(named.Region, at.Region) != at.Region {
		return plan.Decision{}, fmt.Errorf("%s is not %s", name, where)
	}
	j := t.newJob(at, nil)
	if problem := j.open(ctx); problem != nil {
		return plan.Decision{}, problem
	}
	if node, isNode := resource.ParseNodeName(name); isNode {
		if ref, err = j.instanceNamed(ctx, node); err != nil {
			return plan.Decision{}, fmt.Errorf("%s %s: %w", name, where, err)
		}
	}
	// A group can list an instance that lacks the group's tag. If this read
	// fails, the parents are read by name, which reports the problem.
	_ = j.region.List(ctx, resource.Group, func(page []*resource.Resource) { j.inventory.Add(page...) })

	d, err := j.explain(ctx, ref)
	// A group may have any name, even web-0a1b2c3d, which looks like an id. So a group of that name is looked for first.
	isName := ref == resource.Group.Ref(name)
	mayBeBalancer := isName && resource.LoadBalancer.Spec().ValidID(name)
	if d.Reason == "" && err == nil && mayBeBalancer && t.Config.WritesTo(resource.LoadBalancer) {
		d, err = j.explain(ctx, resource.LoadBalancer.Ref(name))
	}
	switch {
	case d.Reason != "" || err != nil:
		return d, err
	case isName && resource.IsEC2ID(name):
		return d, fmt.Errorf("%w (and no group has that name)", resource.Unsupported(name))
	case mayBeBalancer && !t.Config.WritesTo(resource.LoadBalancer):
		return d, fmt.Errorf("no group %q %s; for a classic load balancer, add --resources load-balancers", name, where)
	}
	return d, fmt.Errorf("no %s %q %s", ref.Kind, ref.ID, where)
}

// instanceNamed returns the one live instance that has a node's name.
func (j *job) instanceNamed(ctx context.Context, node resource.NodeName) (resource.Ref, error) {
	if node.InstanceID != "" {
		return resource.Instance.Ref(node.InstanceID), nil
	}
	q := resource.Query{Kind: resource.Instance, By: resource.ByHost, Value: node.Host}
	j.region.Load(ctx, j.inventory, []resource.Query{q})
	found := j.inventory.Found(q)
	var ids []string
	for _, i := range found.Resources {
		if i.IsLive() {
			ids = append(ids, i.ID)
		}
	}
	slices.Sort(ids)
	switch {
	case found.Unread != nil:
		return resource.Ref{}, found.Unread
	case len(ids) == 0:
		return resource.Ref{}, resource.Missing("instance of that name")
	case len(ids) > 1:
		return resource.Ref{}, fmt.Errorf("instances in several VPCs have that name; give one of %s", strings.Join(ids, ", "))
	}
	return resource.Instance.Ref(ids[0]), nil
}

// explain returns the decision on one resource. Its Reason is empty if there is no such resource.
func (j *job) explain(ctx context.Context, ref resource.Ref) (plan.Decision, error) {
	j.region.Load(ctx, j.inventory, []resource.Query{ref.Query()})
	r, k := j.inventory.Get(ref), ref.Kind.Spec()
	switch {
	case r.IsGone() && k.Setting != "":
		return plan.Decision{}, nil
	case r.Unread != nil && !k.Parent:
		return plan.Decision{}, fmt.Errorf("%s: %w", ref.ID, r.Unread)
	}
	refs, unmatched, hint := []resource.Ref{ref}, "", ""
	if ref.Kind == resource.Volume {
		if !slices.Contains(j.Config.Resources, k.Option) {
			refs = slices.DeleteFunc(refs, func(ref resource.Ref) bool { return !j.hasClaim(ref) })
			if r.IsPersistentVolume() && len(refs) == 0 {
				hint = `; the setting "resources" does not have ` + k.Option
			}
		}
		if len(r.Owners) == 0 {
			unmatched = "it is attached to no instance"
		}
		j.region.Load(ctx, j.inventory, resource.QueriesOf(r.Owners))
		for _, instance := range r.Owners {
			if problem := j.inventory.Get(instance).Unread; problem != nil {
				return plan.Decision{}, fmt.Errorf("%s: %w", instance.ID, problem)
			}
		}
		refs = append(refs, r.Owners...)
	}
	p := j.decide(ctx, j.inventory, plan.Request{Refs: refs, Explain: true}, j.region.Load)
	d := p.ByRef()[ref]
	d.Ref, d.Reason = ref, cmp.Or(d.Reason, unmatched, p.Uncovered[ref.ID])
	if d.Reason != "" {
		d.Reason += hint
	}
	if !j.Config.NoRecord {
		d.MarkOwn(r.Tags)
	}
	return d, nil
}
