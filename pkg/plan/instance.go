package plan

import (
	"cmp"
	"maps"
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
	labels, unread := p.instanceLabels(i, &m)
	n := memberInstance{Instance: i, cluster: m.Cluster, ownership: m.Ownership, labels: labels.orHoldBack(unread, &m.Decision)}
	planned := newTagPlan(&m.Decision, i.Tags)
	planned.metadataTags = i.MetadataTags

	// Labels that are held back count too, as a later run will write them.
	wantInstanceClusterKey(planned, slices.Collect(maps.Keys(labels.configured)))
	// kops deletes a group with all of its instances. It does not look at fleets.
	inherited := slices.ContainsFunc(m.parents, func(parent parent) bool {
		return parent.kind == TypeGroup && parent.tags[tags.LegacyKey] == m.Cluster && namesNoOtherCluster(parent.tags, m.Cluster)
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
	case s.Type == TypeGroup:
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
	case s.Type == TypeInstance:
		s.skip(tag, "legacyTag is inherit, and it is in no group that has the key")
	default:
		s.skip(tag, "legacyTag is inherit, and no parent has it")
	}
}

// instanceLabels returns the labels of a member, and the problem of an ancestor that could not be read.
func (p *planner) instanceLabels(i *Instance, m *membership) (*labeler, *Problem) {
	l := p.labeler(p.subject(i, m.parents, m.Cluster))
	if i.Tags.Karpenter() {
		l.noDefaultName = "Karpenter names its nodes itself"
	}
	sources := []tags.Set{i.Tags}
	var chain []ancestor
	var unread *Problem
	for _, parent := range m.parents {
		switch {
		case parent.unread != nil:
			unread = parent.unread
		case namesNoOtherCluster(parent.tags, m.Cluster):
			link := ancestor{kind: parent.kind, name: parent.String(), tags: parent.tags}
			if parent.kind == TypeGroup {
				sources, link.given = append(sources, parent.tags), p.groups[parent.name].given
			}
			chain = append(chain, link)
		}
	}
	nodegroup, problem := p.nodegroupAncestor(m.Cluster, sources...)
	l.chain = slices.Concat(nodegroup, chain)
	return l, cmp.Or(problem, unread)
}
