package plan

import (
	"cmp"
	"slices"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/resource"
)

// This file has the top of the chain: the account, the EKS cluster and the managed node group.

// linkedLabeler returns a labeler whose chain has those links, and the problem of one that could
// not be read. The first of the sets that names a node group counts.
func (p *planner) linkedLabeler(s subject, sets ...resource.Tags) (*labeler, *resource.Problem) {
	l := p.labeler(s)
	var unread *resource.Problem
	add := func(name string, ref resource.Ref) {
		// An EKS cluster is never late, as most clusters that EKS does not know are not its own.
		r := lateIfMissing(p.needFor(s.cluster, ref), s.isRecent && ref.Kind == resource.Nodegroup)
		switch {
		case r.IsGone(), ref.Kind == resource.Nodegroup && !namesNoOtherCluster(r.Tags, s.cluster):
		case r.Unread != nil:
			unread = cmp.Or(unread, r.Unread)
		default:
			l.chain = append(l.chain, link{kind: ref.Kind, name: name, tags: r.Tags})
			p.noteInheritable(r.Tags)
		}
	}
	if slices.Contains(p.cfg.InheritFrom, config.FromAccount) {
		add("account "+p.inv.Account, resource.AccountTags.Ref(p.inv.Account))
	}
	if slices.Contains(p.cfg.InheritFrom, config.FromCluster) {
		add("EKS cluster "+s.cluster, resource.EKSCluster.Ref(s.cluster))
	}
	for _, set := range sets {
		if ref, named := set.ManagedNodegroup(); named {
			if len(p.cfg.Inherit) > 0 && set[resource.EKSClusterKey] == s.cluster {
				add("node group "+set[resource.EKSNodegroupKey], ref)
			}
			break
		}
	}
	return l, unread
}

// noteInheritable records which patterns of "inherit" match a key of something in a chain.
func (p *planner) noteInheritable(s resource.Tags) {
	for _, pattern := range p.cfg.Inherit {
		if !slices.Contains(p.out.InheritMatched, pattern) && s.HasMatch(pattern) {
			p.out.InheritMatched = append(p.out.InheritMatched, pattern)
		}
	}
}

// Stranger is a resource that the rules leave alone.
type Stranger struct {
	Tags      resource.Tags
	Cluster   string
	Namespace string
	OfNode    bool // it is a group, an instance or a node's disk
}

// LabelsAsMember returns the labels that a stranger would get as a member without a parent or an owner.
// A link that was not read counts as one without tags.
func LabelsAsMember(inv *resource.Inventory, cfg *config.Config, r Stranger) []Tag {
	s := subject{cluster: r.Cluster, namespace: r.Namespace, tags: r.Tags}
	if r.OfNode {
		s = ownSubject(r.Tags, r.Cluster)
	}
	p := newPlanner(inv, Request{}, cfg)
	l, _ := p.linkedLabeler(s)
	l.defaultName, l.keepsName = "", !r.OfNode
	return slices.DeleteFunc(l.resolve(p.linkAsRead("", alreadyThere, r.Tags)), func(t Tag) bool {
		return t.Action != "" || resource.IsReserved(t.Key) || !r.OfNode && resource.ControllerActsOn(t.Key)
	})
}
