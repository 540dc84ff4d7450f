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

func (p *planner) ownerOf(r Resource) (o owner) {
	if r.Volume != "" {
		return p.volumeAsOwner(r.Volume)
	}
	for n, id := range r.Instances {
		next := p.instanceAsOwner(id)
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

func (p *planner) instanceAsOwner(id string) owner {
	n, unread := p.ownerInstance(id)
	if n == nil {
		return owner{name: "instance " + id, unread: unread}
	}
	o := owner{name: "instance " + id, cluster: n.Cluster, named: n.named, labels: n.labels, labelsUnread: n.labelsUnread}
	if n.Cluster != "" {
		o.named = []string{n.Cluster}
	} else if len(n.Problems) > 0 {
		o.ignored = n.Problems[0].Code == resource.Ignored
		if n.Problems[0].Code == resource.Denied || n.Problems[0].Code == resource.Failed {
			o.unread = &n.Problems[0]
		}
	}
	if p.inv.Explain {
		o.evidence = []string{"its instance " + id + describeMembership(&n.Decision)}
	}
	return o
}

// ownerInstance returns the plan of a live instance. For an instance that is gone it returns nil.
// For an instance that could not be read it returns nil and the problem.
func (p *planner) ownerInstance(id string) (*instancePlan, *resource.Problem) {
	n, planned := p.instances[id]
	if !planned {
		o, read := p.inv.Owners[id]
		switch {
		case !read:
			p.out.OwnersToRead = append(p.out.OwnersToRead, id)
			return nil, notRead("instance")
		case o.Unread.Has(resource.NotFound):
			return nil, nil
		case o.Unread != nil:
			return nil, o.Unread
		default:
			n = p.planInstance(&o.Instance)
		}
	}
	if n.instance.Dying() {
		return nil, nil
	}
	return n, nil
}

func (p *planner) volumeAsOwner(id string) owner {
	v, read := p.inv.Volumes[id]
	o := owner{name: "volume " + id}
	switch {
	case !read:
		p.out.VolumesToRead, o.unread = append(p.out.VolumesToRead, id), notRead("volume")
	case v.Unread.Has(resource.NotFound):
	case v.Unread != nil:
		o.unread = v.Unread
	case v.isPersistent():
		o = p.decideResource(v.resource(id)).asOwner
	default:
		o = p.nodeVolumeAsOwner(id, v)
	}
	if p.inv.Explain && o.cluster != "" {
		o.evidence = []string{"its volume " + id + " is a member of " + o.cluster}
	}
	return o
}

// nodeVolumeAsOwner is for an attached volume that is not Kubernetes storage. It passes on its
// instance's labels if it was launched with that instance, even if the setting "volumes" leaves it out.
func (p *planner) nodeVolumeAsOwner(id string, v Volume) owner {
	instance := p.ownerOf(v.resource(id))
	o := owner{name: "volume " + id, named: v.Tags.Clusters(), ignored: v.Tags.Ignored(), unread: instance.unread}
	n, _ := p.ownerInstance(v.AttachedTo[0])
	if n == nil || len(v.AttachedTo) > 1 {
		return o
	}
	root := rootVolume(n.instance) == id
	if !root && !slices.ContainsFunc(n.instance.Mappings, func(m Mapping) bool { return m.Volume == id && m.DeleteOnTermination }) {
		return o
	}
	o.named, o.ignored = distinct(slices.Concat(o.named, instance.named)), o.ignored || instance.ignored
	if instance.labels == nil || o.ignored || len(o.named) > 1 {
		return o
	}
	after := v.Tags
	if isTagged := !v.Managed && (root || p.cfg.Volumes == config.LaunchedVolumes); isTagged {
		var d Decision
		after = p.tagVolume(&d, n, coveredVolume{Mapping: mappingOf(n.instance, id)}, v.Tags)
	}
	o.cluster, o.labels, o.labelsUnread = instance.cluster, instance.labels.below(ancestor{name: o.name, tags: after}), instance.labelsUnread
	return o
}

func mappingOf(i *Instance, volume string) Mapping {
	return i.Mappings[slices.IndexFunc(i.Mappings, func(m Mapping) bool { return m.Volume == volume })]
}

// notRead is the problem of a resource that the plan has asked for, and that the caller has not read yet.
func notRead(what string) *resource.Problem {
	return &resource.Problem{Code: resource.Failed, Message: "the " + what + " was not read"}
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
