package plan

import (
	"github.com/clustertag/clustertag/pkg/resource"
)

func (p *planner) fleet(id string) {
	f, ok := p.inv.Fleets[id]
	if !ok || f.Unread.Has(resource.NotFound) && (!f.Unread.Untried || !p.cfg.TagFleets) {
		return
	}
	d := Decision{Resource: id, Type: resource.Fleet}
	s := ownSubject(f.Tags, "")
	named := f.Tags.Clusters()
	switch {
	case f.Unread != nil:
		d.leaveUnread("", f.Unread)
		p.addDecision(d, nil)
		return
	case f.Deleted:
		d.leaveAlone("", "it is deleted")
	default:
		p.decideParent(&d, s)
		if d.Cluster == "" && len(d.Problems) == 0 && f.Members != nil {
			named = p.clusterOfInstances(&d, f.Members)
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
			labels = l.resolve(f.Tags)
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
func (p *planner) clusterOfInstances(d *Decision, members *Witnesses) []string {
	if members.Unread != nil {
		d.leaveUnread("its instances could not be read: ", members.Unread)
		return nil
	}
	var named []string
	var hasNonMember bool
	var waiting *resource.Problem
	for _, i := range members.Instances {
		m := p.decideMembership(&i)
		switch {
		case i.Dying():
		case m.Cluster != "":
			named = append(named, m.Cluster)
		default:
			hasNonMember = true
			if len(m.Problems) > 0 && m.Problems[0].Code == resource.Failed {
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
