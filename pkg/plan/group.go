package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/resource"
)

type groupPlan struct {
	Decision
	named []string // the clusters that its tags name
	link  link     // its field "given" is set even without tagGroups

	labelledFor string // the cluster whose labels it gets; an adopted group's tags may not name it
}

// group decides on a group, once. It returns nil for one that does not exist.
func (p *planner) group(ref resource.Ref) *groupPlan {
	if planned, ok := p.groups[ref.ID]; ok {
		return planned
	}
	g := p.need(ref)
	if g.IsGone() {
		return nil
	}
	planned := &groupPlan{Decision: Decision{Ref: ref}, named: g.Tags.Clusters(), link: p.linkAsRead(ref.Kind, ref.String(), g.Tags)}
	p.groups[ref.ID] = planned
	d := &planned.Decision
	s := ownSubject(g.Tags, "")
	s.group, s.isRecent = g.ID, p.isRecent(g)
	switch {
	case g.Unread != nil:
		d.leaveUnread("", g.Unread)
		return planned
	case g.Ending:
		d.leaveAlone("", "it is being deleted")
	case g.Managed:
		d.leaveAlone(resource.AWSManaged, "AWS operates it")
	default:
		p.decideParent(d, s)
	}
	s.cluster = d.Cluster
	if len(planned.named) == 1 {
		s.cluster = planned.named[0] // also if the group is left alone now, because an earlier run may have tagged it
	}
	switch {
	case !p.cfg.TagGroups:
		markNotTagged(d)
	case d.Cluster != "" && p.cfg.Covers(d.Cluster):
		planned.link, planned.labelledFor = p.linkAsPlanned(g, d, p.tagGroup(d, g, s)), d.Cluster
	}
	if s.cluster != "" {
		planned.link.given = p.labeler(s).fromConfiguration()
		p.noteInheritable(g.Tags)
	}
	return planned
}

// decideParent decides by its own tags whether a group or fleet is a member.
func (p *planner) decideParent(d *Decision, s subject) {
	p.addEvidence(d, "the "+string(d.Kind), s.tags)
	named := s.tags.Clusters()
	switch {
	case s.tags.Ignored():
		d.leaveAlone(resource.Ignored, "it has clustertag:ignore")
	case len(named) > 1:
		d.leaveAlone(resource.ConflictingClusters, "tagged for %s", listNames(named))
	case len(named) == 1:
		d.Cluster, d.Ownership = named[0], cmp.Or(s.tags.Ownership(named[0]), resource.Owned)
		d.Reason = "named by its own " + strings.Join(s.tags.Evidence().Keys(), ", ")
	default:
		p.adopt(d, s)
	}
}

// markNotTagged is for a resource whose kind is turned off. It gets no findings,
// because no work on it was asked for.
func markNotTagged(d *Decision) {
	d.Tags, d.Problems = nil, nil
	if k := d.Kind.Spec(); k.Option != "" {
		d.Reason += `; the setting "resources" does not have ` + k.Option
	} else {
		d.Reason += "; " + k.Setting + " is off"
	}
}

func (p *planner) tagGroup(d *Decision, g *resource.Resource, s subject) resource.Tags {
	groupTags := p.configuredTags(s, "groupTags", p.cfg.GroupTags, func(r config.Rule) config.Labels { return r.GroupTags })
	labels, self := map[string]Tag{}, p.self(g)
	l, unread := p.linkedLabeler(s, g.Tags)
	l.forGroup = true
	if l.orHoldBack(unread, d) != nil {
		for _, t := range l.resolve(self) {
			if t.Action == "" && p.wouldChangeInstances(l, t, s, self) {
				t.Action, t.Why = Skip, "the key is under inherit, so this value would replace those that the instances' own rules give"
			}
			labels[t.Key] = t
		}
	}
	withoutChain := labeler{cfg: p.cfg, configured: groupTags, ruleOrigin: l.ruleOrigin}
	for key := range groupTags {
		labels[key] = withoutChain.tagOf(key, withoutChain.candidates(key, self), self)
	}

	sorted := slices.SortedFunc(maps.Values(labels), func(a, b Tag) int { return cmp.Compare(a.Key, b.Key) })
	planned := p.newTagPlan(d, g.Tags)
	wantGroupClusterKey(planned, sorted)
	p.legacyKey(planned, false, false)
	planned.wantLabels(sorted)
	p.propagation(planned, g)
	return planned.finish()
}

// wouldChangeInstances reports whether writing a label on a group could change what its instances
// get. That happens if the key is under "inherit", and the configuration gives the instances different values.
// With "propagate", the user has asked for the group's value on its instances.
func (p *planner) wouldChangeInstances(l *labeler, t Tag, group subject, self link) bool {
	passesDown := matchesInherit(p.cfg, t.Key, false) && l.passesOn(link{kind: resource.Group}, t.Key)
	if value, has := self.value(t.Key); has && value == t.Value || !passesDown || p.cfg.Propagate.Match(t.Key) {
		return false
	}
	isConfigured := !t.Held && (t.Origin == resource.FromConfiguration || t.Origin == resource.FromNodeRule)
	return !t.Held && t.Origin == resource.FromDefaultName || isConfigured && !p.sameForAllInstances(t.Key, group)
}

// sameForAllInstances reports whether the configuration gives every instance of a group one value for a key.
func (p *planner) sameForAllInstances(key string, group subject) bool {
	for _, rule := range append([]config.Rule{{CloudLabels: p.cfg.CloudLabels}}, p.cfg.Rules...) {
		// An instance may have any role, and any node group or none.
		values := map[string]int{}
		variants := []subject{group, {role: resource.RoleNode}, {role: resource.RoleControlPlane, nodegroup: "x"}, {role: resource.RoleBastion, nodegroup: "y"}}
		for _, variant := range variants {
			variant.cluster = group.cluster
			if value, ok := rule.CloudLabels.For(p.placeholders(variant))[key]; ok {
				values[value]++
			}
		}
		forGroup := rule.When
		forGroup.Role, forGroup.Nodegroup, forGroup.Tags = nil, nil, nil
		if len(values) > 0 && p.matches(forGroup, group) {
			testsInstance := len(rule.When.Role)+len(rule.When.Nodegroup)+len(rule.When.Tags) > 0
			return !testsInstance && slices.Contains(slices.Collect(maps.Values(values)), len(variants))
		}
	}
	cluster := p.tableMatch(subject{cluster: group.cluster})
	for _, t := range p.cfg.Tables {
		if t.DependsOnNodegroup(key, cluster) {
			return false
		}
		if slices.ContainsFunc(t.For(cluster), func(cell config.TableCell) bool { return cell.Key == key }) {
			return true
		}
	}
	return false
}
