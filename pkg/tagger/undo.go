package tagger

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
)

// Undo takes back written changes, which are given oldest first. A tag is
// removed, or set back to its previous value, only while it still has the value
// that was written.
func (t *Tagger) Undo(ctx context.Context, written []report.Change) report.Report {
	histories := map[resource.Place]map[target][]report.Change{}
	for _, c := range written {
		if !t.Config.Covers(c.Cluster) {
			continue
		}
		at, res := resource.Place{Account: c.Account, Region: c.Region}, target{c.Type, c.Resource}
		if histories[at] == nil {
			histories[at] = map[target][]report.Change{}
		}
		histories[at][res] = append(histories[at][res], c)
	}
	r := report.New(t.Writes())
	for _, at := range slices.SortedFunc(maps.Keys(histories), comparePlaces) {
		region, problem := t.open(ctx, at)
		if problem != nil {
			addFindings(at, &r, at.Account, *problem)
		} else {
			t.undoIn(ctx, at, region, histories[at], &r)
		}
	}
	return r
}

func (t *Tagger) undoIn(ctx context.Context, at resource.Place, region *cloud.Region, histories map[target][]report.Change, r *report.Report) {
	resources := slices.SortedFunc(maps.Keys(histories), func(a, b target) int { return cmp.Compare(a.id, b.id) })
	u := undoer{region: region, histories: histories, edited: map[target][]resource.Problem{}}
	remover, restorer := region.Remover(), region.Writer()
	for chunk := range slices.Chunk(resources, 1000) { // the most that one call takes
		changes := make([]*pendingChange, len(chunk))
		for i, res := range chunk {
			changes[i] = &pendingChange{Write: cloud.Write{Resource: res.id, Type: res.kind}}
		}
		u.restoring = false
		u.decide(ctx, changes)
		t.write(ctx, remover, changes, u.decide)

		u.restoring = true
		for _, p := range changes {
			u.setTags(p)
		}
		t.write(ctx, restorer, changes, u.decide)

		for i, p := range changes {
			r.Summary.Examined++
			problems := append(p.report(r), u.edited[chunk[i]]...)
			if p.unread != nil && !slices.Contains(problems, *p.unread) {
				problems = append(problems, *p.unread)
			}
			addFindings(at, r, p.Resource, problems...)
		}
	}
}

// undoer decides on the resources of one region. It first removes the tags that were
// added, and then restores the values that were replaced.
type undoer struct {
	region    *cloud.Region
	histories map[target][]report.Change
	edited    map[target][]resource.Problem
	restoring bool
}

// decide reads the resources, and decides what to take back.
func (u *undoer) decide(ctx context.Context, changes []*pendingChange) {
	ids := idsByType{}
	for _, p := range changes {
		ids.add(target{p.Type, p.Resource})
	}
	readAt := time.Now()
	current := currentTags(ctx, u.region, ids)
	for _, p := range changes {
		res := target{p.Type, p.Resource}
		now := current[res]
		if now.Unread != nil && now.Unread.Code != resource.NotFound { // what is gone has no tags to take back
			p.cancel(now.Unread, readAt)
			continue
		}
		var c report.Change
		c, u.edited[res] = reverse(u.histories[res], now.Tags)
		p.decide(c, readAt)
		p.Own, p.Propagate = now.Tags, now.Propagating
		u.setTags(p)
	}
}

// setTags gives the write the tags to remove in the first pass, and the values to restore in the second.
func (u *undoer) setTags(p *pendingChange) {
	c := p.decided
	switch {
	case p.unread != nil:
	case u.restoring:
		p.Tags = c.Previous
	default:
		p.Tags = maps.Clone(c.Tags)
		maps.DeleteFunc(p.Tags, func(key, _ string) bool { return c.Previous.Has(key) })
	}
}

// reverse returns the change that undoes all changes to a resource, and a problem
// for each key that someone has edited since.
func reverse(history []report.Change, now resource.Tags) (c report.Change, edited []resource.Problem) {
	last := history[len(history)-1]
	c = report.Change{
		Account: last.Account, Region: last.Region, Resource: last.Resource, Type: last.Type, Cluster: last.Cluster,
		Tags: resource.Tags{}, Reason: "written by clustertag", Undo: true,
	}
	for _, key := range now.Keys() {
		writes := slices.DeleteFunc(slices.Clone(history), func(c report.Change) bool { return !c.Tags.Has(key) })
		value := now[key]
		original, existed, ours := originalValue(writes, key, value)
		switch {
		case !ours && len(writes) > 0:
			if previous, ok := writes[0].Previous[key]; !ok || previous != value {
				edited = append(edited, resource.Problem{Code: resource.Edited, Message: fmt.Sprintf("%s has changed since it was written, and is left as it is", key)})
			}
		case !ours, existed && original == value:
		case existed:
			c.Tags[key], c.Previous = value, withTag(c.Previous, key, original)
		default:
			c.Tags[key] = value
		}
	}
	return c, edited
}

// originalValue steps back from a key's present value through the writes that
// produced it, the newest first. existed is false if the key was absent before
// them, and ours is false if no write produced the present value.
func originalValue(writes []report.Change, key, value string) (original string, existed, ours bool) {
	writes = slices.Clone(writes)
	slices.Reverse(writes)
	for original, existed = value, true; existed; ours = true {
		i := slices.IndexFunc(writes, func(c report.Change) bool { return c.Tags[key] == original })
		if i < 0 {
			break
		}
		original, existed = writes[i].Previous[key]
		writes = slices.Delete(writes, i, i+1)
	}
	return original, existed, ours
}
