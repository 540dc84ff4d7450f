package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/resource"
)

// instancePlan is the decision on an instance, with what its volumes, interfaces and addresses need to know.
type instancePlan struct {
	membership

	// These are set for a member of a selected cluster.
	after        resource.Tags     // its tags once the plan is applied
	labels       *labeler          // with the instance at the end of the chain
	labelsUnread *resource.Problem // if set, labels are held back
}

// instance adds the decisions on an instance and its volumes to the plan.
func (p *planner) instance(i *resource.Resource) {
	if i.Unread != nil {
		if i.Unread.Late { // any other problem is reported where the instance is looked for
			d := Decision{Ref: i.Ref}
			d.leaveUnread("", i.Unread)
			p.addDecision(d, nil)
		}
		return
	}
	n := p.planInstance(i)
	if n.labels == nil {
		p.addDecision(n.Decision, n.named)
		for _, mapping := range i.Instance.Mappings {
			p.noteUncovered(mapping.Volume, "its instance ", i.ID, " is left alone")
		}
		return
	}
	covered := p.coveredVolumes(i, &n.Decision)
	p.addDecision(n.Decision, nil)
	for _, c := range covered {
		p.volume(n, c)
	}
}

// planInstance decides on an instance, once.
func (p *planner) planInstance(i *resource.Resource) *instancePlan {
	if n, planned := p.instances[i.ID]; planned {
		return n
	}
	n := &instancePlan{membership: p.decideMembership(i)}
	p.instances[i.ID] = n
	if n.Cluster == "" || !p.isSelected(n.Cluster) {
		return n
	}
	labels, unread := p.instanceLabels(i, &n.membership)
	planned := p.newTagPlan(&n.Decision, i.Tags)
	planned.metadataTags = i.Instance.MetadataTags

	// Labels that are held back count too, as a later run will write them.
	wantInstanceClusterKey(planned, slices.Collect(maps.Keys(labels.configured)))
	// kops deletes a group with all of its instances. It does not look at fleets.
	inherited := slices.ContainsFunc(n.parents, func(parent parent) bool {
		return parent.Kind == resource.Group && parent.tags[resource.LegacyKey] == n.Cluster && namesNoOtherCluster(parent.tags, n.Cluster)
	})
	p.legacyKey(planned, n.Ownership == resource.Owned, inherited)
	if labels.orHoldBack(unread, &n.Decision) != nil {
		planned.wantLabels(labels.resolve(p.self(i)))
	}
	n.after = planned.finish()
	p.noteInheritable(n.after)
	n.labels, n.labelsUnread = labels.below(p.linkAsPlanned(i, &n.Decision, n.after)), unread
	return n
}

// legacyKey decides on KubernetesCluster. kops deletes whatever has it, shared
// or not, so it goes only on what is deleted with the cluster anyway.
func (p *planner) legacyKey(s *tagPlan, deletedWithCluster, inherited bool) {
	tag := Tag{Key: resource.LegacyKey, Value: s.Cluster}
	switch {
	case s.current.Has(resource.LegacyKey):
		s.want(tag)
	case s.Kind == resource.Group:
		s.skip(tag, "kops would delete the group with every instance in it, even shared and ignored ones")
	case !deletedWithCluster:
		s.skip(tag, "kops would delete a resource that is meant to outlive the cluster")
	case p.cfg.LegacyTag == config.LegacyNever:
		s.skip(tag, "legacyTag is never")
	case p.cfg.LegacyTag == config.LegacyAlways:
		tag.Why = "legacyTag is always"
		s.want(tag)
	case inherited:
		tag.Why = "its parent has it"
		s.want(tag)
	case s.Kind == resource.Instance:
		s.skip(tag, "legacyTag is inherit, and it is in no group that has the key")
	default:
		s.skip(tag, "legacyTag is inherit, and no parent has it")
	}
}

// instanceLabels returns the labels of a member, and the problem of a link that could not be read.
func (p *planner) instanceLabels(i *resource.Resource, m *membership) (*labeler, *resource.Problem) {
	sources := []resource.Tags{i.Tags}
	var chain []link
	var unread *resource.Problem
	for _, parent := range m.parents {
		switch {
		case parent.unread != nil:
			unread = parent.unread
		case !namesNoOtherCluster(parent.tags, m.Cluster):
		case parent.Kind == resource.Group:
			if g := p.groups[parent.ID]; g.labelledFor == "" || g.labelledFor == m.Cluster {
				sources, chain = append(sources, parent.tags), append(chain, g.link)
			}
		default:
			chain = append(chain, p.linkAsRead(parent.Kind, parent.String(), parent.tags))
		}
	}
	l, problem := p.linkedLabeler(p.subject(i, m.parents, m.Cluster), sources...)
	l.chain = append(l.chain, chain...)
	if i.Tags.Karpenter() {
		l.noDefaultName = "Karpenter names its nodes itself"
	}
	return l, cmp.Or(problem, unread)
}
