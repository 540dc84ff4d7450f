package plan

import (
	"slices"

	"github.com/clustertag/clustertag/pkg/resource"
)

func (p *planner) fleet(ref resource.Ref) {
	f := p.need(ref)
	if !p.isWanted(ref) || f.IsGone() && (!f.Unread.Untried || !p.cfg.TagFleets) {
		return
	}
	d := Decision{Ref: ref}
	s := ownSubject(f.Tags, "")
	named := f.Tags.Clusters()
	switch {
	case f.Unread != nil:
		d.leaveUnread("", f.Unread)
		p.addDecision(d, nil)
		return
	case f.Ending:
		d.leaveAlone("", "it is deleted")
	default:
		p.decideParent(&d, s)
		if d.Cluster == "" && len(d.Problems) == 0 && (p.cfg.TagFleets || p.Explain) {
			named = p.clusterOfInstances(&d)
		}
	}
	d.Ownership = f.Tags.Ownership(d.Cluster)
	if d.Cluster != "" {
		p.noteInheritable(f.Tags)
	}
	switch {
	case !p.cfg.TagFleets:
		markNotTagged(&d)
	case d.Cluster != "":
		s.cluster = d.Cluster
		l, unread := p.linkedLabeler(s)
		l.noDefaultName = "a fleet gets no default name"
		planned := p.newTagPlan(&d, f.Tags)
		if d.Ownership == "" {
			planned.skip(Tag{Key: resource.ClusterKey(d.Cluster), Value: resource.Owned}, "OpenShift's teardown may never finish on an owned fleet")
		}
		// A fleet passes down only the keys under "inherit". None of those keys
		// is written to the fleet, so labelling a fleet never changes what its instances get.
		var labels []Tag
		if l.orHoldBack(unread, &d) != nil {
			labels = l.resolve(p.self(f))
		}
		for i, t := range labels {
			if p.cfg.Inherit.Match(t.Key) {
				labels[i].Action, labels[i].Why = Skip, "the key is under inherit, so the fleet would pass this value to its instances"
			}
		}
		planned.wantLabels(labels)
		planned.finish()
	}
	p.addDecision(d, named)
}

// clusterOfInstances gives a fleet the cluster of its instances, if they agree.
// It returns the clusters that they are in.
func (p *planner) clusterOfInstances(d *Decision) []string {
	instances, unread := p.instancesOfFleet(d.ID)
	if unread != nil {
		d.leaveUnread("its instances could not be read: ", unread)
		return nil
	}
	var named []string
	var hasNonMember bool
	var waiting *resource.Problem
	for _, i := range instances {
		m := p.decideMembership(i)
		switch {
		case i.Ending:
		case m.Cluster != "":
			named = append(named, m.Cluster)
		default:
			hasNonMember = true
			if len(m.Problems) > 0 && (m.Problems[0].Code == resource.Failed || m.Problems[0].Late) {
				waiting = &m.Problems[0]
			}
		}
	}
	named = distinct(named)
	switch {
	case len(named) > 1:
		d.leaveAlone(resource.ConflictingClusters, "its instances are in %s", listNames(named))
	case waiting != nil:
		d.leaveUnread("one of its instances is undecided: ", waiting)
	case len(named) == 1 && hasNonMember:
		d.leaveAlone("", "not all of its instances are members of %s", named[0])
	case len(named) == 1:
		d.Cluster, d.Reason = named[0], "all of its instances are members"
	}
	return named
}

// instancesOfFleet returns all the instances of a fleet. One that the fleet's event names counts too, as it may not have the fleet's tag yet.
func (p *planner) instancesOfFleet(id string) ([]*resource.Resource, *resource.Problem) {
	q := resource.Query{Kind: resource.Instance, By: resource.ByFleet, Value: id}
	if !p.inv.Has(q) {
		p.out.Needs = append(p.out.Needs, q)
		return nil, notRead(q.Ref()).Unread
	}
	found := p.inv.Found(q)
	instances, tagged := slices.Clone(found.Resources), map[resource.Ref]bool{}
	for _, i := range instances {
		tagged[i.Ref] = true
	}
	for _, ref := range p.inv.LaunchedBy(id) {
		if tagged[ref] {
			continue
		}
		if i := p.need(ref); i.Unread == nil {
			instances = append(instances, i)
		}
	}
	return instances, found.Unread
}
