package tagger

import (
	"maps"
	"slices"
	"time"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

// This file gives the planner what it needs to tell what is late from what is gone, and waits for the interfaces of new nodes and for detachments.

// noteRecent notes the resources that recent events reach, and what those events say of them. Of two events, the later counts.
func (j *job) noteRecent(events []*reach) {
	for _, e := range slices.SortedStableFunc(slices.Values(events), func(a, b *reach) int { return a.time.Compare(b.time) }) {
		if !e.isRecent {
			continue
		}
		for _, ref := range e.refs {
			j.expect(ref, resource.Shown{})
		}
		for ref, shown := range e.shown {
			j.expect(ref, shown)
			i := j.inventory.Get(ref)
			if i == nil || i.Instance == nil {
				continue
			}
			if root := i.Instance.RootVolume(); root != "" && len(shown.RootVolume) > 0 {
				j.expect(resource.Volume.Ref(root), resource.Shown{Tags: shown.RootVolume})
			}
			if len(i.Instance.Interfaces) > 0 && len(shown.Interface) > 0 {
				j.expect(resource.NetworkInterface.Ref(i.Instance.Interfaces[0]), resource.Shown{Tags: shown.Interface})
			}
		}
	}
}

func (j *job) expect(ref resource.Ref, more resource.Shown) {
	shown := j.recent[ref]
	shown.Tags, shown.Changed = union(shown.Tags, more.Tags), union(shown.Changed, more.Changed)
	if more.Instance != "" {
		shown.Instance = more.Instance
	}
	j.recent[ref] = shown
}

func union(first, second resource.Tags) resource.Tags {
	if len(first) == 0 {
		return second
	}
	all := maps.Clone(first)
	maps.Copy(all, second)
	return all
}

// awaitedInterfaces returns the interfaces that recent members name, each with its instance, if interfaces are labelled.
func (j *job) awaitedInterfaces(decisions []plan.Decision) map[resource.Ref]string {
	awaited := map[resource.Ref]string{}
	for _, d := range decisions {
		if d.Kind != resource.Instance || d.Cluster == "" || !j.Config.WritesTo(resource.NetworkInterface) {
			continue
		}
		i := j.inventory.Get(d.Ref)
		if _, isReached := j.recent[d.Ref]; isReached || i.LaunchedNear(time.Now().Unix()) {
			for _, id := range i.Instance.Interfaces {
				awaited[resource.NetworkInterface.Ref(id)] = d.ID
				j.expect(resource.NetworkInterface.Ref(id), resource.Shown{Instance: d.ID})
			}
		}
	}
	return awaited
}

// awaitDetachments has a recent DetachVolume tried again while its disk, on which clustertag has a claim, still shows as a node's own.
func (j *job) awaitDetachments(events []*reach, s *Step) {
	for _, e := range events {
		for _, id := range e.targets.Values(resource.Volume, resource.RecordedByID) {
			v := j.inventory.Get(resource.Volume.Ref(id))
			if e.isRecent && j.hasClaim(resource.Volume.Ref(id)) && len(v.Owners) == 1 && !v.Detaching && !v.Kept {
				problem := resource.Late(resource.NotReady, "the volume does not show the detachment of its event yet")
				e.status = e.status.merge(statusOf(*problem))
				s.addFindings(id, *problem)
			}
		}
	}
}

var lateInterface = *resource.Late(resource.NotFound, "a network interface that it names was not found: it is gone, or not visible yet")
