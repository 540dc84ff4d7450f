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
	add := func(name string, link Link) {
		switch {
		case link.Unread.Has(resource.NotFound):
		case link.Unread != nil:
			unread = cmp.Or(unread, link.Unread)
		default:
			l.chain = append(l.chain, ancestor{name: name, tags: link.Tags})
			p.noteInheritable(link.Tags)
		}
	}
	if slices.Contains(p.cfg.InheritFrom, config.FromAccount) {
		p.out.AccountToRead = p.out.AccountToRead || p.inv.AccountTags == nil && p.isSelected(s.cluster)
		add("account "+p.inv.Account, *cmp.Or(p.inv.AccountTags, &Link{Unread: notRead("account")}))
	}
	if slices.Contains(p.cfg.InheritFrom, config.FromCluster) {
		link, read := p.inv.EKSClusters[s.cluster]
		if !read {
			link.Unread = notRead("EKS cluster")
		}
		if !read && p.isSelected(s.cluster) {
			p.out.ClustersToRead = append(p.out.ClustersToRead, s.cluster)
		}
		add("EKS cluster "+s.cluster, link)
	}
	for _, set := range sets {
		if id, named := NodegroupOf(set); named {
			if ng, read := p.inv.Nodegroups[id]; read && id.Cluster == s.cluster && namesNoOtherCluster(ng.Tags, s.cluster) {
				add("node group "+id.Name, Link(ng))
			}
			break
		}
	}
	return l, unread
}

// noteInheritable records which patterns of "inherit" match a key of something in a chain.
func (p *planner) noteInheritable(s resource.Tags) {
	for _, pattern := range p.cfg.Inherit {
		if slices.Contains(p.out.InheritMatched, pattern) {
			continue
		}
		for key := range s {
			if resource.Match(pattern, key) {
				p.out.InheritMatched = append(p.out.InheritMatched, pattern)
				break
			}
		}
	}
}
