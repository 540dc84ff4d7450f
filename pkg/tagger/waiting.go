package tagger

import (
	"context"
	"time"
)

// maxWaiting is how many changes a sweep holds back at most. Each takes about 2 KB.
const maxWaiting = 50_000

// waitingChanges gathers a sweep's changes across its pages, so that those with equal tags share their calls.
// By the time that they are written, their read is old, so the writer has them read again.
type waitingChanges struct {
	byTags map[sameCall][]*pendingChange
	count  int
	dueAt  time.Time // zero if the sweep has no deadline, or nothing waits
}

// sameCall is equal for changes that can share a call.
type sameCall struct{ setting, tags string }

// exchange takes a page's changes, and returns those to write now. Changes with equal tags are due once they
// fill a call. All changes are due when too many are waiting, or when they have waited for half of the time that was left.
func (w *waitingChanges) exchange(ctx context.Context, page []*pendingChange) (due []*pendingChange) {
	if deadline, ok := ctx.Deadline(); ok && w.count == 0 {
		w.dueAt = time.Now().Add(time.Until(deadline) / 2)
	}
	if w.byTags == nil {
		w.byTags = map[sameCall][]*pendingChange{}
	}
	full := map[sameCall]bool{}
	for _, p := range page {
		k := p.Type.Spec()
		key := sameCall{k.SwitchedOnBy(), p.Tags.String()}
		p.decision = new(*p.decision) // or its whole page would stay in memory
		w.byTags[key] = append(w.byTags[key], p)
		if len(w.byTags[key]) >= k.MaxBatch {
			full[key] = true
		}
	}
	w.count += len(page)
	if w.count >= maxWaiting || !w.dueAt.IsZero() && time.Now().After(w.dueAt) {
		return w.takeAll()
	}
	for key := range full {
		due = append(due, w.byTags[key]...)
		delete(w.byTags, key)
	}
	w.count -= len(due)
	return due
}

func (w *waitingChanges) takeAll() (all []*pendingChange) {
	for _, changes := range w.byTags {
		all = append(all, changes...)
	}
	*w = waitingChanges{}
	return all
}
