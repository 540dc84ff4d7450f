package plan

import (
	"cmp"
	"slices"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/tags"
)

// memberInstance is what the rules for volumes need to know about their instance.
type memberInstance struct {
	*Instance
	cluster, ownership string
	after              tags.Set // its tags once the plan is applied
	labels             *labeler // nil if labels are held back
}

func (p *planner) instance(i *Instance) {
	m := p.decideMembership(i)
	if m.Cluster == "" || !p.isSelected(m.Cluster) {
		p.addDecision(m.Decision, m.named)
		for _, mapping := range i.Mappings {
			p.noteUncovered(mapping.Volume, "its instance ", i.ID, " is left alone")
		}
		return
	}
	n := memberInstance{Instance: i, cluster: m.Cluster, ownership: m.Ownership, labels: p.instanceLabels(i, &m)}
	planned := newTagPlan(&m.Decision, i.Tags)
	planned.metadataTags = i.MetadataTags

	if key := tags.ClusterKey(m.Cluster); i.Tags.Karpenter() && !i.Tags.Has(key) {
		// Karpenter up to 1.0 terminates an unknown instance that has its key and the cluster key.
		planned.withhold(Tag{Key: key, Value: m.Ownership}, ProvisionerManaged, "Karpenter may terminate a node that gains the cluster key")
	} else {
		planned.want(Tag{Key: key, Value: m.Ownership, Why: m.Reason})
	}
	inherited := slices.ContainsFunc(m.parents, func(parent parent) bool {
		return parent.tags[tags.LegacyKey] == m.Cluster && namesNoOtherCluster(parent.tags, m.Cluster)
	})
	p.legacyKey(planned, m.Ownership == tags.Owned, inherited)
	if n.labels != nil {
		planned.wantLabels(n.labels.resolve(i.Tags))
	}
	n.after = planned.finish()

	covered := p.coveredVolumes(i, &m.Decision)
	p.addDecision(m.Decision, nil)
	if n.labels != nil {
		n.labels.chain = append(n.labels.chain, ancestor{name: "instance " + i.ID, tags: n.after})
	}
	for _, c := range covered {
		p.volume(n, c)
	}
}

// legacyKey decides on KubernetesCluster. kops deletes whatever has it, shared
// or not, so it goes only on what is deleted with the cluster anyway.
func (p *planner) legacyKey(s *tagPlan, deletedWithCluster, inherited bool) {
	tag := Tag{Key: tags.LegacyKey, Value: s.Cluster}
	switch {
	case s.own.Has(tags.LegacyKey):
		s.want(tag)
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
	default:
		s.skip(tag, "legacyTag is inherit, and no parent has it")
	}
}

// instanceLabels returns the labels of a member, or nil if an ancestor could not
// be read, because that ancestor may have another value.
func (p *planner) instanceLabels(i *Instance, m *membership) *labeler {
	l := p.labeler(p.subject(i, m.parents, m.Cluster))
	if i.Tags.Karpenter() {
		l.defaultName = "" // Karpenter names its nodes itself
	}
	sources := []tags.Set{i.Tags}
	var chain []ancestor
	var unread *Problem
	for _, parent := range m.parents {
		switch {
		case parent.unread != nil:
			unread = parent.unread
		case namesNoOtherCluster(parent.tags, m.Cluster):
			chain = append(chain, ancestor{kind: parent.kind, name: parent.String(), tags: parent.tags})
			if parent.kind == TypeGroup {
				sources = append(sources, parent.tags)
			}
		}
	}
	nodegroup, problem := p.nodegroupAncestor(m.Cluster, sources...)
	l.chain = slices.Concat(nodegroup, chain)
	return l.orHoldBack(cmp.Or(problem, unread), &m.Decision)
}
