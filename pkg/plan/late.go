package plan

import (
	"slices"

	"github.com/clustertag/clustertag/pkg/resource"
)

// This file tells what is late from what is gone. What is late counts as unread, so nothing that depends on it is written.

// noteRecent notes the resources that a recent event reaches, and their owners. An owner that is known to have been launched long ago is left out.
func (p *planner) noteRecent(refs []resource.Ref) {
	var note func(resource.Ref)
	note = func(ref resource.Ref) {
		p.recent[ref] = true
		r := p.inv.Get(ref)
		if r == nil {
			return
		}
		for _, owner := range r.Owners {
			o := p.inv.Get(owner)
			isOld := o != nil && o.Instance != nil && o.Instance.Launched > 0
			if !isOld && !p.recent[owner] {
				note(owner)
			}
		}
	}
	for _, ref := range refs {
		if _, isRecent := p.Recent[ref]; isRecent {
			note(ref)
		}
	}
}

func (p *planner) isRecent(r *resource.Resource) bool {
	_, isReached := p.Recent[r.Ref]
	return isReached || p.recent[r.Ref] || r.LaunchedNear(p.Now)
}

// lateIfMissing takes a resource that something names. If it was not found and what names it is recent, it is late.
func lateIfMissing(r *resource.Resource, isRecent bool) *resource.Resource {
	if r.IsGone() && isRecent {
		return &resource.Resource{Ref: r.Ref, Unread: resource.Late(resource.NotFound, r.Missing().Unread.Message)}
	}
	return r
}

// lateIfIncomplete takes a resource as it was read. If it lacks what a recent event says of it, it is late.
func (p *planner) lateIfIncomplete(r *resource.Resource) *resource.Resource {
	shown, isReached := p.Recent[r.Ref]
	if !isReached || !r.IsLive() {
		return r
	}
	var lacking string
	switch {
	case r.Kind == resource.Instance && !mayBeANode(r.Tags) && !mayBeANode(shown.Tags) && len(p.inv.ParentsOf(r)) == 0:
		return r
	case shown.Instance != "" && !slices.Contains(r.Owners, resource.Instance.Ref(shown.Instance)):
		lacking = "attachment"
	case !p.hasTags(r, shown):
		lacking = "tags"
	default:
		return r
	}
	return &resource.Resource{Ref: r.Ref, Unread: resource.Late(resource.NotReady, "the "+string(r.Kind)+" does not show the "+lacking+" of its event yet")}
}

func mayBeANode(s resource.Tags) bool {
	return len(s.Clusters()) > 0 || s.Has(resource.GroupKey) || s.Has(resource.FleetKey)
}

func (p *planner) hasTags(r *resource.Resource, shown resource.Shown) bool {
	for key := range shown.Tags {
		if !r.Tags.Has(key) {
			return false
		}
	}
	for key, value := range shown.Changed {
		// An earlier try may have replaced the event's value.
		mayBeReplaced := p.cfg.WritesTo(r.Kind) && (overwrites(p.cfg, key) || p.cfg.CostTags.Has(key) && (value == "" || p.cfg.CostTags[key].Renamed(value) != value))
		if !r.Tags.Has(key) || r.Tags[key] != value && !mayBeReplaced {
			return false
		}
	}
	return true
}
