package tagger

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/writer"
)

// Undo takes back changes that have passed report.WasWritten. Those of each resource are given oldest first.
// A tag is removed, or set back to its previous value, only while it still has the value that was written last.
func (t *Tagger) Undo(ctx context.Context, written []report.Change) report.Report {
	byPlace := map[resource.Place]histories{}
	for _, c := range written {
		at := resource.Place{Account: c.Account, Region: c.Region}
		if !t.Config.Covers(c.Cluster) {
			continue
		}
		if byPlace[at] == nil {
			byPlace[at] = histories{}
		}
		byPlace[at][refOf(c)] = append(byPlace[at][refOf(c)], c)
	}
	r := report.New(t.Writes())
	t.inEach(slices.SortedFunc(maps.Keys(byPlace), resource.Place.Compare), func(s Step) { r.Merge(s.Report) }, func(j *job) { j.undo(ctx, byPlace[j.Place]) })
	return r
}

// histories has the changes to each resource of a region, the oldest first.
type histories map[resource.Ref][]report.Change

// undoPage is how many resources are read and written in one step, which is the most that one call takes.
const undoPage = 1000

func (j *job) undo(ctx context.Context, h histories) {
	if problem := j.open(ctx); problem != nil {
		s := j.newStep()
		s.addFindings(j.Account, *problem)
		j.emit(s)
		return
	}
	j.undoOpened(ctx, h)
}

func (j *job) undoOpened(ctx context.Context, h histories) {
	j.writer.DecideAgain = func(ctx context.Context, stale []*writer.Write) []*writer.Write {
		refs := make([]resource.Ref, len(stale))
		for i, w := range stale {
			refs[i] = refOf(w.Change)
		}
		fresh := j.reversals(ctx, h, refs)
		for i, w := range fresh {
			if w.Unread != nil {
				w.Change, w.After = stale[i].Change, stale[i].After // so that the report has what is left undone
			}
		}
		return fresh
	}
	for _, page := range h.pages() {
		s := j.newStep()
		for _, r := range j.write(ctx, j.reversals(ctx, h, page)) {
			s.Report.Summary.Examined++
			s.addResult(r)
			if r.Unread != nil && !slices.Contains(r.Refusals, *r.Unread) {
				s.addFindings(r.Resource, *r.Unread)
			}
		}
		j.emit(s)
	}
}

// pages splits the resources into steps. Those that were given equal tags are in one step if they fit, and so share their calls again.
func (h histories) pages() (pages [][]resource.Ref) {
	byChange := map[string][]resource.Ref{}
	for _, ref := range slices.SortedFunc(maps.Keys(h), resource.Ref.Compare) {
		given := resource.Tags{}
		for _, c := range h[ref] {
			maps.Copy(given, c.Tags)
		}
		byChange[given.Fingerprint()] = append(byChange[given.Fingerprint()], ref)
	}
	for _, change := range slices.Sorted(maps.Keys(byChange)) {
		for refs := range slices.Chunk(byChange[change], undoPage) {
			if len(pages) == 0 || len(pages[len(pages)-1])+len(refs) > undoPage {
				pages = append(pages, nil)
			}
			pages[len(pages)-1] = append(pages[len(pages)-1], refs...)
		}
	}
	return pages
}

// reversals reads the resources, and returns for each the write that takes its changes back.
func (j *job) reversals(ctx context.Context, h histories, refs []resource.Ref) []*writer.Write {
	inv, began := resource.NewInventory(j.Place), time.Now()
	queries := resource.QueriesOf(refs)
	for i, q := range queries {
		if q.Kind == resource.Fleet {
			queries[i].By = resource.ByIDIfTagged
		}
	}
	j.region.LoadAtOnce(ctx, inv, queries)
	writes := make([]*writer.Write, len(refs))
	for i, ref := range refs {
		r, w := inv.Get(ref), &writer.Write{ReadAt: began}
		switch {
		case r.IsGone(), r.Ending && r.Kind == resource.Instance: // it has no tags to take back
		case r.Unread != nil:
			w.Unread = r.Unread
		case r.Kind == resource.Group:
			w.Current, w.Propagating = r.Tags, r.Group.Propagating
		default:
			w.Current = r.Tags
		}
		w.Change, w.Problems = reverse(h[ref], w.Current)
		orderUndo(w)
		writes[i] = w
	}
	return writes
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
		case !ours && len(writes) > 0 && key != resource.RecordKey: // a later run changes the record
			if previous, ok := writes[0].Previous[key]; !ok || previous != value {
				edited = append(edited, resource.Problem{Code: resource.Edited, Message: fmt.Sprintf("%s has changed since it was written, and is left as it is", key)})
			}
		case !ours, existed && original == value:
		case existed:
			c.Tags[key], c.Previous = value, c.Previous.With(key, original)
		default:
			c.Tags[key] = value
		}
	}
	return c, edited
}

// originalValue steps back from a key's present value through the writes that produced it, the newest first. It stops
// where someone else has changed the value. existed is false if the key was absent before those writes. ours is false
// if the last write did not produce the present value: after we wrote a and then b, a value a is someone else's.
func originalValue(writes []report.Change, key, value string) (original string, existed, ours bool) {
	original, existed = value, true
	for _, w := range slices.Backward(writes) {
		switch {
		case existed && w.Tags[key] == original:
			original, existed = w.Previous[key]
			ours = true
		case !w.Unconfirmed: // one that is unconfirmed may never have been made
			return original, existed, ours
		}
	}
	return original, existed, ours
}
