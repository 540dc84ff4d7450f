package plan

import (
	"cmp"
	"slices"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/resource"
)

// owner is an instance or a volume, as seen by a resource that belongs to it. The zero value is no owner.
type owner struct {
	name     string
	cluster  string   // empty unless it is a member
	named    []string // the owner's cluster or, if it is no member, the clusters that it or its parents name
	ignored  bool     // it is left alone because of clustertag:ignore
	unread   *resource.Problem
	evidence []string

	labels       *labeler          // with the owner at the end of the chain; nil unless it is a member
	labelsUnread *resource.Problem // of a link further up
}

func (p *planner) ownerOf(r *resource.Resource) (o owner) {
	for n, ref := range r.Owners {
		next := p.asOwner(lateIfMissing(p.need(ref), p.isRecent(r)))
		if n > 0 { // a volume on several instances is a member only if all of them are
			next.named, next.unread = distinct(slices.Concat(o.named, next.named)), cmp.Or(o.unread, next.unread)
			if next.cluster != o.cluster {
				next.cluster = ""
			}
		}
		o = next
	}
	return o
}

func (p *planner) asOwner(r *resource.Resource) owner {
	switch {
	case r.IsGone(), r.Ending:
		return owner{name: r.String()}
	case r.Unread != nil:
		return owner{name: r.String(), unread: r.Unread}
	case r.Kind == resource.Instance:
		return p.instanceAsOwner(r)
	}
	var o owner
	if r.IsPersistentVolume() {
		_, o = p.decideResource(r)
	} else {
		o = p.nodeVolumeAsOwner(r)
	}
	if p.Explain && o.cluster != "" {
		o.evidence = []string{"its " + r.String() + " is a member of " + o.cluster}
	}
	return o
}

func (p *planner) instanceAsOwner(i *resource.Resource) owner {
	n := p.planInstance(i)
	o := owner{name: i.String(), cluster: n.Cluster, named: n.named, labels: n.labels, labelsUnread: n.labelsUnread}
	if n.Cluster != "" {
		o.named = []string{n.Cluster}
	} else if len(n.Problems) > 0 {
		o.ignored = n.Problems[0].Code == resource.Ignored
		if n.Problems[0].IsUnread() {
			o.unread = &n.Problems[0]
		}
	}
	if p.Explain {
		o.evidence = []string{"its " + i.String() + describeMembership(&n.Decision)}
	}
	return o
}

// nodeVolumeAsOwner is for an attached volume that is not Kubernetes storage. It passes on its
// instance's labels if it was launched with that instance, even if the setting "volumes" leaves it out.
func (p *planner) nodeVolumeAsOwner(v *resource.Resource) owner {
	instance := p.ownerOf(v)
	o := owner{name: v.String(), named: v.Tags.Clusters(), ignored: v.Tags.Ignored(), unread: instance.unread}
	i := p.need(v.Owners[0])
	if !i.IsLive() || len(v.Owners) > 1 {
		return o
	}
	mapping, _ := i.Instance.MappingOf(v.ID)
	root := i.Instance.RootVolume() == v.ID
	if !root && !mapping.DeleteOnTermination {
		return o
	}
	o.named, o.ignored = distinct(slices.Concat(o.named, instance.named)), o.ignored || instance.ignored
	if instance.labels == nil || o.ignored || len(o.named) > 1 {
		return o
	}
	last := p.linkAsRead(v.Kind, o.name, v.Tags)
	if isTagged := !v.Managed && (root || p.cfg.Volumes == config.LaunchedVolumes); isTagged {
		var d Decision
		last = p.linkAsPlanned(v, &d, p.tagVolume(&d, p.planInstance(i), coveredVolume{Mapping: mapping}, v))
	}
	o.cluster, o.labelsUnread = instance.cluster, instance.labelsUnread
	o.labels = instance.labels.below(last)
	return o
}

func describeMembership(d *Decision) string {
	if d.Cluster == "" {
		return " is left alone: " + d.Reason
	}
	return " is a member of " + d.Cluster
}

func describeEvidence(evidence resource.Tags) string {
	if len(evidence) == 0 {
		return "names no cluster"
	}
	return "has " + evidence.String()
}
