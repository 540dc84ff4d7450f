package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/resource"
)

// parent is a group or fleet of an instance.
type parent struct {
	resource.Ref
	tags    resource.Tags // as they will be after the plan
	unread  *resource.Problem
	deleted bool // of a deleted parent, only clustertag:ignore counts
}

// parents returns the instance's groups, and then its fleets. Nothing is read for the sake of an instance that is ending.
func (p *planner) parents(i *resource.Resource) (parents []parent) {
	refs := p.inv.ParentsOf(i)
	for _, ref := range refs {
		if i.Ending && p.inv.Get(ref) == nil {
			continue
		}
		// The fleet that a group launches with has none of the user's tags, and may never be visible.
		isGroupsFleet := ref.Kind == resource.Fleet && refs[0].Kind == resource.Group
		r := lateIfMissing(p.need(ref), p.isRecent(i) && !isGroupsFleet)
		switch {
		case r.IsGone():
		case r.Unread != nil:
			parents = append(parents, parent{Ref: ref, unread: r.Unread})
		case ref.Kind == resource.Group:
			parents = append(parents, parent{Ref: ref, tags: p.group(ref).link.tags})
		default:
			parents = append(parents, parent{Ref: ref, tags: r.Tags, deleted: r.Ending})
		}
	}
	return parents
}

// membership says which cluster an instance is in. It has no tags yet.
type membership struct {
	Decision
	parents []parent
	named   []string // the clusters that the instance and its parents name
}

// decideMembership decides whether an instance is a member. The first case that applies
// decides, in the order of the table in docs/rules.md.
func (p *planner) decideMembership(i *resource.Resource) membership {
	m := membership{Decision: Decision{Ref: i.Ref}}
	own := i.Tags.Clusters()
	m.named = slices.Clone(own)
	p.addEvidence(&m.Decision, "the instance", i.Tags)
	var optedOut, failed, denied *parent
	for _, parent := range p.parents(i) {
		switch {
		case parent.unread.Has(resource.Denied):
			denied = &parent
		case parent.unread != nil:
			failed = &parent
		case parent.tags.Ignored():
			optedOut = &parent
		}
		if parent.deleted {
			continue
		}
		m.parents = append(m.parents, parent)
		if parent.unread == nil {
			p.addEvidence(&m.Decision, parent.String(), parent.tags)
			m.named = append(m.named, parent.tags.Clusters()...)
		}
	}
	m.named = distinct(m.named)

	switch {
	case i.Ending:
		m.leaveAlone("", "it is %s", i.Instance.State)
	case i.Managed:
		m.leaveAlone(resource.AWSManaged, "AWS operates it")
	case i.Tags.Ignored():
		m.leaveAlone(resource.Ignored, "it has clustertag:ignore")
	case optedOut != nil:
		m.leaveAlone(resource.Ignored, "its %s has clustertag:ignore", optedOut)
	case len(own) > 1:
		m.leaveAlone(resource.ConflictingClusters, "tagged for %s", listNames(own))
	case failed != nil:
		m.leaveUnread("it waits for its "+string(failed.Kind)+", which may have opted out: ", failed.unread)
	case len(own) == 1 && i.Tags.Ownership(own[0]) != "":
		m.Cluster, m.Ownership, m.Reason = own[0], i.Tags.Ownership(own[0]), "has the cluster key"
	case denied != nil:
		m.leaveUnread("its "+string(denied.Kind)+" could not be read: ", denied.unread)
	case len(m.named) > 1:
		m.leaveAlone(resource.ConflictingClusters, "it and its parents are tagged for %s", listNames(m.named))
	case len(m.named) == 1:
		m.joinNamedCluster(i)
	default:
		p.adopt(&m.Decision, p.subject(i, m.parents, ""))
	}
	return m
}

func (m *membership) joinNamedCluster(i *resource.Resource) {
	m.Cluster, m.Ownership = m.named[0], resource.Owned
	m.Reason = "named by its own " + strings.Join(i.Tags.Evidence().Keys(), ", ")
	for _, parent := range slices.Backward(m.parents) {
		if len(parent.tags.Clusters()) > 0 {
			m.Reason = "member of " + parent.String()
		}
		if parent.tags.Ownership(m.Cluster) == resource.Shared {
			m.Ownership = resource.Shared
		}
	}
}

// adopt applies the first adopt rule that matches.
func (p *planner) adopt(d *Decision, s subject) {
	for _, rule := range p.cfg.Adopt {
		if p.matches(rule.When, s) {
			d.Cluster, d.Ownership, d.Reason = rule.Cluster, cmp.Or(rule.Ownership, resource.Shared), "matches "+cmp.Or(rule.Source, "an adopt rule")
			return
		}
	}
	d.leaveAlone("", "nothing names a cluster, and no adopt rule matches")
}

// namesNoOtherCluster reports whether the tags may be inherited by a member of the cluster.
func namesNoOtherCluster(s resource.Tags, cluster string) bool {
	return !slices.ContainsFunc(s.Clusters(), func(name string) bool { return name != cluster })
}

func listNames(names []string) string {
	if len(names) == 2 {
		return "both " + names[0] + " and " + names[1]
	}
	return strings.Join(names, ", ")
}
