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
	cluster, labels := split(s)
	if len(cluster) == 0 || len(labels) == 0 {
		w.write(ctx, batch, s)
		return
	}
	if w.closed(batch, cluster) == nil && w.closed(batch, labels) == nil {
		// Nearly always this one call is all it takes.
		var err error
		if batch, err = w.writePresent(ctx, batch, s); err == nil {
			return
		}
		if !refusedForGood(err) {
			w.refuse(batch, s, err)
			return
		}
	}
	// The cluster tags matter most, so they must not fail for a label.
	w.write(ctx, batch, cluster)
	var willing []*Write
	for _, write := range batch {
		problem := write.Refused[cluster.Keys()[0]]
		if problem == nil || problem.Code == plan.TagPolicy || problem.Code == plan.InvalidTag {
			willing = append(willing, write)
		} else {
			write.refuse(labels, problem)
		}
	}
	w.write(ctx, willing, labels)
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
	batch = w.open(batch, s)
	if len(batch) == 0 {
		return
	}
	err := w.try(ctx, batch, s)
	if err == nil {
		return
	}
	if blanket(batch[0].Type, err) && len(batch) > 1 {
		// Halving a batch of which nothing is allowed would cost two calls a
		// resource. A few single ones of each type tell whether anything is.
		tried := map[*Write]bool{}
		culpritLeft := true
		for _, t := range []plan.Type{plan.TypeInstance, plan.TypeVolume, plan.TypeFleet} {
			culpritLeft = !w.probe(ctx, batch, t, s, tried) && culpritLeft
		}
		if batch = w.open(slices.DeleteFunc(slices.Clone(batch), func(write *Write) bool { return tried[write] }), s); len(batch) == 0 {
			return
		}
		if !culpritLeft || len(namedIn(err, ids(batch))) == 0 {
			err = w.try(ctx, batch, s)
		}
	}
	w.search(ctx, batch, s, err, func([]*Write, error) bool { return false })
}

// search goes on from a call that ended in err: it drops the ids that the error
// names, or else halves the batch. handOver may take a failed part off its hands.
func (w *Writer) search(ctx context.Context, batch []*Write, s tags.Set, err error, handOver func([]*Write, error) bool) {
	for err != nil && !handOver(batch, err) {
		if len(batch) == 1 || classify(err) == plan.Failed {
			w.refuse(batch, s, err)
			return
		}
		if named := namedIn(err, ids(batch)); len(named) > 0 {
			var culprits []*Write
			culprits, batch = partition(batch, func(write *Write) bool { return named[write.Resource] })
			if w.refuse(culprits, s, err); len(batch) == 0 {
				return
			}
			err = w.try(ctx, batch, s)
			continue
		}
		left, right := batch[:len(batch)/2], batch[len(batch)/2:]
		leftErr := w.try(ctx, left, s)
		w.search(ctx, left, s, leftErr, handOver)
		// If the left half went through, the culprit is in the right one, and that
		// call can be saved. Nothing is given up on that guess alone.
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
