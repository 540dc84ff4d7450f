package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/resource"
)

// This file has the one rule for all that a cluster creates besides its nodes. Those resources
// get labels only, because each teardown deletes some of them by the cluster key.

// resource adds the decision on a resource to the plan. A node's disk has a rule of its own.
func (p *planner) resource(r *resource.Resource) {
	if r.Kind != resource.Volume || r.IsPersistentVolume() {
		d, self := p.decideResource(r)
		p.addDecision(d, self.named)
	}
}

// decideResource also returns what the resource passes on to a snapshot.
func (p *planner) decideResource(r *resource.Resource) (Decision, owner) {
	k := r.Kind.Spec()
	d := Decision{Ref: r.Ref}
	if r.Unread != nil {
		d.leaveUnread("", r.Unread)
		return d, owner{unread: r.Unread}
	}
	if k.OfInstance && len(r.Owners) > 0 {
		d.Instance = r.Owners[0].ID
	}
	own, evidence := k.ClustersOf(r.Tags)
	o := p.ownerOf(r)
	if p.Explain {
		d.Evidence = append([]string{"the " + string(k.Kind) + " " + describeEvidence(evidence)}, o.evidence...)
	}
	self := owner{name: r.String(), named: distinct(slices.Concat(own, o.named)), ignored: r.Tags.Ignored(), unread: o.unread}
	usedByOthers := len(own) > 1 || len(own) == 1 && r.Tags.Ownership(own[0]) == resource.Shared

	switch {
	case k.MayBeShared && usedByOthers:
		self.named = nil
		d.leaveAlone("", "its cluster tags say that others use it too")
	case len(self.named) == 0 && o.unread != nil:
		d.leaveUnread("its "+o.name+" could not be read: ", o.unread)
	case len(self.named) == 0:
		d.leaveAlone("", "nothing names a cluster")
	case r.Tags.Ignored():
		d.leaveAlone(resource.Ignored, "it has clustertag:ignore")
	case o.ignored && r.Kind != resource.Volume: // a persistent volume moves between nodes
		d.leaveAlone(resource.Ignored, "its %s has opted out", o.name)
	case len(own) > 1:
		d.leaveAlone(resource.ConflictingClusters, "tagged for %s", listNames(own))
	case len(own) == 1 && len(self.named) > 1:
		d.leaveAlone(resource.ConflictingClusters, "tagged for %s, but its %s is in %s", own[0], o.name, listNames(o.named))
	case len(own) == 1:
		d.Cluster, d.Reason = own[0], "named by its own "+strings.Join(evidence.Keys(), ", ")
	case o.cluster != "":
		d.Cluster, d.Reason = o.cluster, "belongs to "+o.name
	case o.unread != nil:
		d.leaveUnread("its "+o.name+" could not be read: ", o.unread)
	default:
		d.leaveAlone("", "its %s is no member", o.name)
	}
	self.cluster = d.Cluster
	p.noteNamespace(self.named, r.Tags.Namespace())
	if d.Cluster != "" && p.isSelected(d.Cluster) {
		d.Ownership = r.Tags.Ownership(d.Cluster)
		p.labelResource(&d, r, o, &self)
	}
	if !p.isOn(k) {
		markNotTagged(&d)
	}
	return d, self
}

func (p *planner) noteNamespace(clusters []string, name string) {
	for _, cluster := range clusters {
		if name != "" {
			p.out.Namespaces[Namespace{cluster, name}] = true
		}
	}
}

// isOn reports whether the setting "resources" has the kind.
func (p *planner) isOn(k *resource.Spec) bool { return slices.Contains(p.cfg.Resources, k.Option) }

// labelResource plans the labels of a member, and fills in what it passes on.
func (p *planner) labelResource(d *Decision, r *resource.Resource, o owner, self *owner) {
	k := r.Kind.Spec()
	l, unread := o.labels, cmp.Or(o.unread, o.labelsUnread)
	if l == nil || r.Kind == resource.Volume { // a persistent volume takes nothing from the node that it is on
		var problem *resource.Problem
		l, problem = p.linkedLabeler(subject{cluster: d.Cluster, namespace: r.Tags.Namespace(), tags: r.Tags, isVolume: r.Kind == resource.Volume})
		unread = cmp.Or(o.unread, problem)
	}
	l = l.forResource()
	planned := p.newTagPlan(d, r.Tags)
	planned.validText = k.TagText

	switch {
	case r.Managed || k.MayBeShared && r.Tags.Has(resource.AutoModeKey):
		tool, advice := "AWS", "AWS operates it"
		if r.Tags.Has(resource.AutoModeKey) {
			tool = "EKS Auto Mode"
			advice += "; EKS Auto Mode takes tags in its NodeClass, StorageClass and IngressClassParams, and in a Service's annotations"
		}
		d.addProblem(resource.AWSManaged, "%s", advice)
		planned.withholdAll(l.resolve(p.self(r)), tool, advice)
	case l.orHoldBack(unread, d) != nil:
		for _, t := range l.resolve(p.self(r)) {
			hint, stripper := p.controllerThatStrips(r, t.Key)
			switch {
			case r.Tags.Has(t.Key) && r.Tags[t.Key] == t.Value, t.Action == Skip, t.Action == Withhold:
				planned.wantLabels([]Tag{t})
			case resource.ControllerActsOn(t.Key):
				planned.skip(t, "a controller acts on this key, so it is written only on nodes and their groups")
			case stripper != "":
				t.Hint = hint
				planned.withhold(t, resource.ControllerManaged, stripper)
			default:
				planned.wantLabels([]Tag{t})
			}
		}
	}
	last := p.linkAsPlanned(r, d, planned.finish())
	if !p.isOn(k) {
		last = p.linkAsRead(r.Kind, self.name, r.Tags)
	}
	p.noteInheritable(last.tags)
	self.labels, self.labelsUnread = l.below(last), unread
}

// controllerThatStrips says which tool would remove the key from a resource, and what to do
// instead. hint names that tool or setting. Both are empty if there is none.
func (p *planner) controllerThatStrips(r *resource.Resource, key string) (hint, advice string) {
	c := resource.ControllerOf(r.Kind, r.Tags)
	if c == nil || c.Hint == resource.ExternalManagedTags && slices.Contains(p.cfg.ExternalManagedTags, key) {
		return "", ""
	}
	return c.Hint, c.Removes
}
