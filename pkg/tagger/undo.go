package tagger

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/tags"
)

// Undo takes back written changes, which are given oldest first. A tag is
// removed, or set back to its previous value, only while it still has the value
// that was written.
func (t *Tagger) Undo(ctx context.Context, written []report.Change) report.Report {
	histories := map[Place]map[target][]report.Change{}
	for _, c := range written {
		if !t.Config.Covers(c.Cluster) {
			continue
		}
		at, resource := Place{c.Account, c.Region}, target{c.Type, c.Resource}
		if histories[at] == nil {
			histories[at] = map[target][]report.Change{}
		}
		histories[at][resource] = append(histories[at][resource], c)
	}
	r := report.New(t.Writes())
	for _, at := range slices.SortedFunc(maps.Keys(histories), comparePlaces) {
		if region, problem := t.open(ctx, at); problem != nil {
			at.addFindings(&r, at.Account, *problem)
		} else {
			t.undoIn(ctx, at, region, histories[at], &r)
		}
	}
	return r
}

func (t *Tagger) undoIn(ctx context.Context, at Place, region *cloud.Region, histories map[target][]report.Change, r *report.Report) {
	resources := slices.SortedFunc(maps.Keys(histories), func(a, b target) int { return cmp.Compare(a.id, b.id) })
	remover, writer := region.Remover(), region.Writer()
	// Read 1,000 at a time, so that little time passes between a read and its write.
	for chunk := range slices.Chunk(resources, 1000) {
		ids, current := map[plan.Type][]string{}, map[plan.Type]map[string]cloud.CurrentTags{}
		for _, resource := range chunk {
			ids[resource.kind] = append(ids[resource.kind], resource.id)
		}
		for resourceType := range ids {
			current[resourceType] = region.Tags(ctx, resourceType, ids[resourceType])
		}
		var changes []report.Change
		var removals, restorations []*cloud.Write
		for _, resource := range chunk {
			r.Summary.Examined++
			switch now := current[resource.kind][resource.id]; {
			case now.Unread.Has(plan.NotFound): // what is gone has no tags to take back
			case now.Unread != nil:
				at.addFindings(r, resource.id, *now.Unread)
			default:
				c, edited := reverse(histories[resource], now.Tags)
				at.addFindings(r, resource.id, edited...)
				remove := cloud.Write{Resource: c.Resource, Type: c.Type, Tags: maps.Clone(c.Tags), Propagate: now.Propagating, Refused: map[string]*plan.Problem{}}
				maps.DeleteFunc(remove.Tags, func(key, _ string) bool { return c.Previous.Has(key) })
				restore := cloud.Write{Resource: c.Resource, Type: c.Type, Tags: c.Previous, Propagate: now.Propagating}
				changes, removals, restorations = append(changes, c), append(removals, &remove), append(restorations, &restore)
			}
		}
		if t.Writes() {
			remover.Apply(ctx, removals)
			writer.Apply(ctx, restorations)
		}
		for i, c := range changes {
			maps.Copy(removals[i].Refused, restorations[i].Refused)
			at.addFindings(r, c.Resource, t.record(r, c, removals[i].Refused)...)
		}
	}
}

// reverse returns the change that undoes all changes to a resource, and a problem
// for each key that someone has edited since.
func reverse(history []report.Change, now tags.Set) (c report.Change, edited []plan.Problem) {
	c = history[len(history)-1]
	c.Tags, c.Previous, c.Propagate, c.Reason, c.Undo = tags.Set{}, nil, nil, "written by clustertag", true
	for _, key := range now.Keys() {
		writes := slices.DeleteFunc(slices.Clone(history), func(c report.Change) bool { return !c.Tags.Has(key) })
		value := now[key]
		switch original, existed, ours := originalValue(writes, key, value); {
		case !ours && len(writes) > 0:
			if previous, ok := writes[0].Previous[key]; !ok || previous != value {
				edited = append(edited, plan.Problem{Code: plan.Edited, Message: fmt.Sprintf("%s has changed since it was written, and is left as it is", key)})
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
