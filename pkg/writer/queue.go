package writer

import (
	"context"
	"iter"
	"maps"
	"time"
)

// maxQueuedTags bounds the memory of the writes that wait. It counts the tags that their resources have and are to get.
// A write whose tags are shared with others takes about 650 bytes while it waits. While it is made and decided again, it
// takes about 1,700 bytes, and 110 more for each tag that it writes. So the bound is about 170 MB.
const maxQueuedTags = 500_000

// queue gathers a sweep's writes across its pages, so that those with equal tags share their calls.
// By the time that they are made, their read is old, so they are decided again.
type queue struct {
	byTags map[sameCall][]*Write
	tags   int
	dueAt  time.Time // zero if the sweep has no deadline, or nothing waits
}

// sameCall is equal for writes that can share a call.
type sameCall struct{ setting, tags string }

// Enqueue takes a page's writes, and makes those that are due. Writes with equal tags are due once they fill a call.
// All are due when they take too much memory, or when they have waited for half of the time that was left.
func (w *Writer) Enqueue(ctx context.Context, page []*Write) []Result {
	q := &w.queue
	if len(q.byTags) == 0 {
		*q = queue{byTags: map[sameCall][]*Write{}}
		if deadline, ok := ctx.Deadline(); ok {
			q.dueAt = time.Now().Add(time.Until(deadline) / 2)
		}
	}
	full := map[sameCall]bool{}
	for _, write := range page {
		k := write.Type.Spec()
		key := sameCall{k.SwitchedOnBy(), write.Tags.Fingerprint()}
		q.byTags[key] = append(q.byTags[key], write)
		q.tags += write.tagCount()
		if len(q.byTags[key]) >= k.MaxBatch {
			full[key] = true
		}
	}
	if q.tags >= maxQueuedTags || !q.dueAt.IsZero() && time.Now().After(q.dueAt) {
		return w.Flush(ctx)
	}
	return w.Apply(ctx, q.take(maps.Keys(full)))
}

// Flush makes all writes that wait.
func (w *Writer) Flush(ctx context.Context) []Result {
	return w.Apply(ctx, w.queue.take(maps.Keys(w.queue.byTags)))
}

func (q *queue) take(keys iter.Seq[sameCall]) (writes []*Write) {
	for key := range keys {
		writes = append(writes, q.byTags[key]...)
		delete(q.byTags, key)
	}
	for _, write := range writes {
		q.tags -= write.tagCount()
	}
	return writes
}

// tagCount also counts the write's other fields, as a few tags.
func (w *Write) tagCount() int { return 4 + len(w.Current) + len(w.Tags) }
