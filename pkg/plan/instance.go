package plan

import (
	"slices"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/tags"
)

// node is a member instance as its volumes see it.
type node struct {
	*Instance
	cluster, ownership string
	after              tags.Set
	labels             *labeler // nil if labels are held back
}

func (p *planner) instance(i *Instance) {
	m := p.judge(i)
	if m.Cluster == "" || !p.wanted(m.Cluster) {
		p.emit(m.Decision, m.named)
		for _, mapping := range i.Mappings {
			p.uncovered(mapping.Volume, "its instance ", i.ID, " is left alone")
		}
		return
	}
	n := node{Instance: i, cluster: m.Cluster, ownership: m.Ownership, labels: p.instanceLabels(i, &m)}
	sheet := newSheet(&m.Decision, i.Tags)
	sheet.metadataTags = i.MetadataTags

	if key := tags.ClusterKey(m.Cluster); i.Tags.Karpenter() && !i.Tags.Has(key) {
		// Older Karpenter terminates instances that have both and that it does not know.
		sheet.withhold(Tag{Key: key, Value: m.Ownership}, ProvisionerManaged, "Karpenter may terminate a node that gains the cluster key")
	} else {
		sheet.want(Tag{Key: key, Value: m.Ownership, Why: m.Reason})
	}
	inherited := slices.ContainsFunc(m.parents, func(parent parent) bool {
		return parent.tags[tags.LegacyKey] == m.Cluster && passesDown(parent.tags, m.Cluster)
	})
	p.legacyKey(sheet, m.Ownership == tags.Owned, inherited)
	if n.labels != nil {
		sheet.wantAll(n.labels.resolve(i.Tags))
	}
	n.after = sheet.finish()

	covered := p.coveredVolumes(i, &m.Decision)
	p.emit(m.Decision, nil)
	if n.labels != nil {
		n.labels = n.labels.below(link{who: "instance " + i.ID, tags: n.after})
	}
	for _, c := range covered {
		p.volume(n, c)
	}
}

// legacyKey decides on KubernetesCluster. kops deletes whatever has it, shared
// or not, so it goes only on what dies with the cluster anyway.
func (p *planner) legacyKey(s *sheet, diesWithCluster, inherited bool) {
	tag := Tag{Key: tags.LegacyKey, Value: s.Cluster}
	switch {
	case s.own.Has(tags.LegacyKey):
		s.want(tag)
	case !diesWithCluster:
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

// instanceLabels returns the labels of a member, or nil if a link of its chain
// is unknown: the value that wins may stand there.
func (p *planner) instanceLabels(i *Instance, m *membership) *labeler {
	l := p.labeler(p.subject(i, m.parents, m.Cluster))
	if i.Tags.Karpenter() {
		l.defaultName = "" // Karpenter names its nodes itself
	}
	sources := []tags.Set{i.Tags}
	var chain []link
	var unread *Problem
	for _, parent := range m.parents {
		switch {
		case parent.unread != nil:
			unread = parent.unread
		case passesDown(parent.tags, m.Cluster):
			chain = append(chain, link{kind: parent.kind, who: parent.String(), tags: parent.tags})
			if parent.kind == TypeGroup {
				sources = append(sources, parent.tags)
			}
		}
	}
	top, problem := p.nodegroupLink(m.Cluster, sources...)
	if problem != nil {
		unread = problem
	}
	l.chain = slices.Concat(top, chain)
	return l.unless(unread, &m.Decision)
}
