package cloud

import (
	"context"
	"slices"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/tags"
)

// One resource or one label can fail a whole call. This file finds it, so that
// the rest is written.

// writeBatch writes equal tags to a batch.
func (w *Writer) writeBatch(ctx context.Context, batch []*Write, s tags.Set) {
	cluster, labels := splitClusterTags(s)
	if len(cluster) == 0 || len(labels) == 0 {
		w.write(ctx, batch, s)
		return
	}
	if w.blanketRefusal(batch, cluster) == nil && w.blanketRefusal(batch, labels) == nil {
		// Usually this one call writes everything.
		var err error
		if batch, err = w.writePresent(ctx, batch, s); err == nil {
			return
		}
		if !isLasting(err) {
			w.refuse(batch, s, err)
			return
		}
	}
	// The cluster tags matter most, so a refused label must not block them.
	w.write(ctx, batch, cluster)
	var mayTakeLabels []*Write
	for _, write := range batch {
		problem := write.Refused[cluster.Keys()[0]]
		if problem == nil || problem.Code == plan.TagPolicy || problem.Code == plan.InvalidTag {
			mayTakeLabels = append(mayTakeLabels, write)
		} else {
			write.refuse(labels, problem)
		}
	}
	w.write(ctx, mayTakeLabels, labels)
}

// writePresent writes to those of the batch that exist. On any other error it
// stops, and returns what is still unwritten.
func (w *Writer) writePresent(ctx context.Context, batch []*Write, s tags.Set) ([]*Write, error) {
	err := w.try(ctx, batch, s)
	if classify(err) != plan.NotFound {
		return batch, err
	}
	var unwritten []*Write
	var last error
	w.search(ctx, batch, s, err, func(part []*Write, err error) bool {
		if classify(err) == plan.NotFound {
			return false
		}
		unwritten, last = append(unwritten, part...), err
		return true
	})
	return unwritten, last
}

// write writes the tags to every resource that takes them.
func (w *Writer) write(ctx context.Context, batch []*Write, s tags.Set) {
	if batch = w.dropBlanketRefused(batch, s); len(batch) == 0 {
		return
	}
	err := w.try(ctx, batch, s)
	if err == nil {
		return
	}
	if mayBeBlanket(batch[0].kind(), err) && len(batch) > 1 {
		// If nothing is allowed, halving the batch would cost two calls for each
		// resource. Trying a few resources of each kind singly shows that sooner.
		tried := map[*Write]bool{}
		noSingleRefused := true
		for _, k := range kindsOf(batch) {
			noSingleRefused = !w.trySingles(ctx, batch, k, s, tried) && noSingleRefused
		}
		if batch = w.dropBlanketRefused(slices.DeleteFunc(slices.Clone(batch), func(write *Write) bool { return tried[write] }), s); len(batch) == 0 {
			return
		}
		if !noSingleRefused || len(idsNamedIn(err, resourceIDs(batch))) == 0 {
			err = w.try(ctx, batch, s)
		}
	}
	w.search(ctx, batch, s, err, func([]*Write, error) bool { return false })
}

// search retries a batch that failed with err: without the ids that the error names,
// or else in halves. It leaves alone a failed part for which handled returns true.
func (w *Writer) search(ctx context.Context, batch []*Write, s tags.Set, err error, handled func([]*Write, error) bool) {
	for err != nil && !handled(batch, err) {
		if len(batch) == 1 || classify(err) == plan.Failed {
			w.refuse(batch, s, err)
			return
		}
		if named := idsNamedIn(err, resourceIDs(batch)); len(named) > 0 {
			var refused []*Write
			refused, batch = partition(batch, func(write *Write) bool { return slices.Contains(named, write.Resource) })
			if w.refuse(refused, s, err); len(batch) == 0 {
				return
			}
			err = w.try(ctx, batch, s)
			continue
		}
		left, right := batch[:len(batch)/2], batch[len(batch)/2:]
		leftErr := w.try(ctx, left, s)
		w.search(ctx, left, s, leftErr, handled)
		// If the left half was accepted, the right half would fail, so it is split
		// without a call. A single resource is always tried before it counts as refused.
		if batch = right; leftErr != nil || len(right) == 1 {
			err = w.try(ctx, right, s)
		}
	}
}

func partition(batch []*Write, test func(*Write) bool) (yes, no []*Write) {
	for _, write := range batch {
		if test(write) {
			yes = append(yes, write)
		} else {
			no = append(no, write)
		}
	}
	return yes, no
}
