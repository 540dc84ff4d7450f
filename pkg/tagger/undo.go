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
		at, resource := Place{c.Account, c.Region}, target{targetKind(c.Type), c.Resource}
		if histories[at] == nil {
			histories[at] = map[target][]report.Change{}
		}
		histories[at][resource] = append(histories[at][resource], c)
	}
	r := report.New(t.Writes())
	for _, at := range slices.SortedFunc(maps.Keys(histories), comparePlaces) {
		if region, problem := t.open(ctx, at); problem != nil {
			r.Findings = append(r.Findings, at.finding(at.Account, *problem))
		} else {
			t.undoIn(ctx, at, region, histories[at], &r)
		}
	}
	return r
}

// reversal is the undoing of one resource's history.
type reversal struct {
	change          report.Change
	remove, restore *cloud.Write
}

func (t *Tagger) undoIn(ctx context.Context, at Place, region *cloud.Region, histories map[target][]report.Change, r *report.Report) {
	resources := slices.SortedFunc(maps.Keys(histories), func(a, b target) int { return cmp.Compare(a.id, b.id) })
	remover, writer := region.Remover(), region.Writer()
	// A thousand at a time, so that what was read is still fresh when it is acted on.
	for chunk := range slices.Chunk(resources, 1000) {
		current := readCurrent(ctx, region, chunk)
		var reversals []reversal
		var removals, restorations []*cloud.Write
		for _, resource := range chunk {
			r.Summary.Examined++
			now := current[resource]
			if now.unread != nil {
				if !now.unread.Has(plan.NotFound) { // what is gone has no tags to take back
					r.Findings = append(r.Findings, at.finding(resource.id, *now.unread))
				}
				continue
			}
			rev, edited := reverse(histories[resource], now)
			for _, problem := range edited {
				r.Findings = append(r.Findings, at.finding(resource.id, problem))
			}
			reversals, removals, restorations = append(reversals, rev), append(removals, rev.remove), append(restorations, rev.restore)
		}
		if t.Writes() {
			remover.Apply(ctx, removals)
			writer.Apply(ctx, restorations)
		}
		for _, rev := range reversals {
			refused := map[string]*plan.Problem{}
			maps.Copy(refused, rev.remove.Refused)
			maps.Copy(refused, rev.restore.Refused)
			for _, problem := range t.record(r, rev.change, refused) {
				r.Findings = append(r.Findings, at.finding(rev.change.Resource, problem))
			}
		}
	}
}

// reverse works out what takes a resource back to before its history.
func reverse(history []report.Change, now currentTags) (reversal, []plan.Problem) {
	c := history[len(history)-1]
	c.Tags, c.Previous, c.Propagate, c.Reason, c.Undo = tags.Set{}, nil, nil, "written by clustertag", true
	rev := reversal{
		remove:  &cloud.Write{Resource: c.Resource, Type: c.Type, Tags: tags.Set{}, Propagate: now.propagating},
		restore: &cloud.Write{Resource: c.Resource, Type: c.Type, Tags: tags.Set{}, Propagate: now.propagating},
	}
	var edited []plan.Problem
	for _, key := range now.tags.Keys() {
		writes := slices.DeleteFunc(slices.Clone(history), func(c report.Change) bool { return !c.Tags.Has(key) })
		value := now.tags[key]
		switch original, had, ours := rewind(writes, key, value); {
		case !ours && len(writes) > 0:
			if previous, ok := writes[0].Previous[key]; !ok || previous != value {
				edited = append(edited, plan.Problem{Code: plan.Edited, Message: fmt.Sprintf("%s has changed since it was written, and is left as it is", key)})
			}
		case !ours, had && original == value:
		case had:
			c.Tags[key], c.Previous, rev.restore.Tags[key] = value, with(c.Previous, key, original), original
		default:
			c.Tags[key], rev.remove.Tags[key] = value, value
		}
	}
	rev.change = c
	return rev, edited
}

// rewind follows a key's writes back from its present value, the newest first,
// for as long as one of them wrote the value at hand. ours is false if none did.
func rewind(writes []report.Change, key, value string) (original string, had, ours bool) {
	writes = slices.Clone(writes)
	slices.Reverse(writes)
	for original, had = value, true; had; ours = true {
		i := slices.IndexFunc(writes, func(c report.Change) bool { return c.Tags[key] == original })
		if i < 0 {
			break
		}
		original, had = writes[i].Previous[key]
		writes = slices.Delete(writes, i, i+1)
	}
	return original, had, ours
}

type currentTags struct {
	tags        tags.Set
	propagating []string
	unread      *plan.Problem
}

func readCurrent(ctx context.Context, region *cloud.Region, resources []target) map[target]currentTags {
	ids := map[targetKind][]string{}
	for _, r := range resources {
		ids[r.kind] = append(ids[r.kind], r.id)
	}
	current := map[target]currentTags{}
	instances, unread := region.Instances(ctx, cloud.ByID, ids[instanceTarget])
	for _, id := range ids[instanceTarget] {
		current[target{instanceTarget, id}] = currentTags{unread: unread[id]}
	}
	for _, i := range instances {
		if !i.Dying() {
			current[target{instanceTarget, i.ID}] = currentTags{tags: i.Tags}
		}
	}
	const volumeTarget = targetKind(plan.TypeVolume)
	for id, v := range region.Volumes(ctx, ids[volumeTarget]) {
		current[target{volumeTarget, id}] = currentTags{tags: v.Tags, unread: v.Unread}
	}
	for id, f := range region.Fleets(ctx, ids[fleetTarget]) {
		current[target{fleetTarget, id}] = currentTags{tags: f.Tags, unread: f.Unread}
	}
	for name, g := range region.Groups(ctx, ids[groupTarget]) {
		current[target{groupTarget, name}] = currentTags{g.Tags, g.Propagating, g.Unread}
	}
	return current
}
