package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/internal/kind"
	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/tags"
)

type groupPlan struct {
	Decision
	named []string // the clusters that its tags name
	after tags.Set // its tags once the plan is applied
}

// group decides on a group, once. It returns nil for one that does not exist.
func (p *planner) group(name string) *groupPlan {
	if planned, ok := p.groups[name]; ok {
		return planned
	}
	g, ok := p.inv.Groups[name]
	if !ok || g.Unread.Has(NotFound) {
		return nil
	}
	planned := &groupPlan{Decision: Decision{Resource: name, Type: TypeGroup}, named: g.Tags.Clusters(), after: g.Tags}
	p.groups[name] = planned
	d := &planned.Decision
	s := ownSubject(g.Tags, "")
	s.group = name
	switch {
	case g.Unread != nil:
		d.leaveUnread("", g.Unread)
		return planned
	case g.Deleting:
		d.leaveAlone("", "it is being deleted")
	case g.Managed:
		d.leaveAlone(AWSManaged, "AWS operates it")
	default:
		p.decideParent(d, s)
	}
	switch {
	case !p.cfg.TagGroups:
		markNotTagged(d)
	case d.Cluster != "" && p.cfg.Covers(d.Cluster):
		s.cluster = d.Cluster
		planned.after = p.tagGroup(d, g, s)
	}
	return planned
}

// decideParent decides by its own tags whether a group or fleet is a member.
func (p *planner) decideParent(d *Decision, s subject) {
	p.addEvidence(d, "the "+string(d.Type), s.tags)
	switch named := s.tags.Clusters(); {
	case s.tags.Ignored():
		d.leaveAlone(Ignored, "it has clustertag:ignore")
	case len(named) > 1:
		d.leaveAlone(ConflictingClusters, "tagged for %s", listNames(named))
	case len(named) == 1:
		d.Cluster, d.Ownership = named[0], cmp.Or(s.tags.Ownership(named[0]), tags.Owned)
		d.Reason = "named by its own " + strings.Join(s.tags.Evidence().Keys(), ", ")
	default:
		p.adopt(d, s)
	}
}

// markNotTagged is for a resource whose kind is turned off. It gets no findings,
// because no work on it was asked for.
func markNotTagged(d *Decision) {
	d.Problems = nil
	d.Reason += "; " + kind.Named(d.Type).Setting + " is off"
}

func (p *planner) tagGroup(d *Decision, g Group, s subject) tags.Set {
	groupTags := p.configuredTags(s, "groupTags", p.cfg.GroupTags, func(r config.Rule) config.Labels { return r.GroupTags })
	labels := map[string]Tag{}
	l := p.labeler(s)
	chain, unread := p.nodegroupAncestor(d.Cluster, g.Tags)
	l.chain, l.forGroup = chain, true
	if l.orHoldBack(unread, d) != nil {
		for _, t := range l.resolve(g.Tags) {
			labels[t.Key] = t
		}
	}
	for key, o := range groupTags {
		if own, has := g.Tags[key]; has && !overwrites(p.cfg, key) {
			o = candidate{own, ownValue}
		}
		labels[key] = Tag{Key: key, Value: o.value, Why: o.from}
	}

	planned := newTagPlan(d, g.Tags)
	planned.want(Tag{Key: tags.ClusterKey(d.Cluster), Value: d.Ownership, Why: d.Reason})
	p.legacyKey(planned, d.Ownership == tags.Owned, false)
	planned.wantLabels(slices.SortedFunc(maps.Values(labels), func(a, b Tag) int { return cmp.Compare(a.Key, b.Key) }))
	p.propagation(planned, g)
	return planned.finish()
}

// propagation sets PropagateAtLaunch on the tags that are to be written.
func (p *planner) propagation(s *tagPlan, g Group) {
	var forbidden []string
	wanted := s.Tags
	s.Tags = nil
	for _, t := range wanted {
		switch {
		case g.Tags.Has(t.Key):
			t.Propagate = slices.Contains(g.Propagating, t.Key)
		case t.Action != Add || !p.cfg.Propagate.Match(t.Key) || p.cfg.IsGroupTag(t.Key, s.Cluster):
		case tags.FitsMetadata(t.Key):
			t.Propagate = true

		// A propagating key that metadata tags forbid makes every launch fail.
		case g.Metadata == nil:
			if p.isSelected(s.Cluster) && !slices.Contains(p.out.MetadataToRead, s.Resource) {
				p.out.MetadataToRead = append(p.out.MetadataToRead, s.Resource)
			}
			s.withhold(t, Failed, "the group's metadata options were not read")
			continue
		case g.Metadata.TagsOn:
			forbidden = append(forbidden, t.Key)
		case g.Metadata.Unread != nil:
			s.withholdFor(t, g.Metadata.Unread.within("the group's metadata options are unknown: "))
			continue
		default:
			t.Propagate = true
		}
		s.Tags = append(s.Tags, t)
	}
	if len(forbidden) > 0 {
		s.addProblem(MetadataTags, "%s will not propagate: with tags in instance metadata, every launch would fail", strings.Join(forbidden, ", "))
	}
}
