package cloud

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/clustertag/clustertag/internal/kind"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/tags"
)

// Write is a set of tags for one resource.
type Write struct {
	Resource  string
	Type      plan.Type
	Tags      tags.Set
	Propagate []string // on a group, the keys that get PropagateAtLaunch

	// Refused is filled in with the problem of each key that was not written.
	Refused map[string]*plan.Problem
}

func (w *Write) kind() *kind.Kind { return kind.Named(w.Type) }

// Writer writes to one Region. It remembers what was refused, so that a denial
// of everything costs few calls. Use a new one for each run.
type Writer struct {
	region           *Region
	remove           bool
	history          map[string]*writeHistory
	singleRefusals   int // refused calls that had one resource
	anyAccepted      bool
	transientInARow  int // consecutive calls that failed with a transient error
	lastTransientErr error
}

// Writer returns a Writer that creates tags.
func (r *Region) Writer() *Writer { return &Writer{region: r, history: map[string]*writeHistory{}} }

// Remover returns a Writer that deletes tags, each only if it has the given value.
func (r *Region) Remover() *Writer {
	return &Writer{region: r, remove: true, history: map[string]*writeHistory{}}
}

// Apply makes the writes. Resources that get equal tags share their calls. Every
// key that is not in a Write's Refused afterwards was written.
func (w *Writer) Apply(ctx context.Context, writes []*Write) {
	var order []string
	batches := map[string][]*Write{}
	for _, write := range writes {
		switch k := write.kind(); {
		case k == nil:
			write.refuse(write.Tags, unsupported(write.Type))
		case len(write.Tags) > 0: // given no tags, DeleteTags would delete all of them
			// Each setting has its own permission, which may be missing, so its kind gets its own calls.
			key := k.Setting + " " + k.TagAction + " " + fingerprint(write.Tags)
			if batches[key] == nil {
				order = append(order, key)
			}
			batches[key] = append(batches[key], write)
		}
	}
	for _, key := range order {
		first := batches[key][0]
		for batch := range slices.Chunk(batches[key], first.kind().MaxBatch) {
			for _, part := range chunkTags(first.Tags, first.kind().MaxTags) {
				w.writeBatch(ctx, batch, part)
			}
		}
	}
	if !w.anyAccepted {
		mergeDenials(writes)
	}
}

// call waits for the rate limit, and makes one call.
func (w *Writer) call(ctx context.Context, batch []*Write, s tags.Set) error {
	if w.transientInARow >= 3 {
		return w.lastTransientErr // the account is throttled or down, so more calls would not help
	}
	if err := w.region.waitForWrite(ctx); err != nil {
		return err
	}
	// Ctrl-C does not cancel a call that has begun, so that the report has its result.
	deadline := time.Now().Add(30 * time.Second)
	if d, ok := ctx.Deadline(); ok && d.Before(deadline) {
		deadline = d
	}
	ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline)
	defer cancel()

	send := driver.tag
	if w.remove {
		send = driver.untag
	}
	err := send(drivers[batch[0].kind()], ctx, w.region, batch, s)
	if err == nil || isLasting(err) {
		w.transientInARow = 0
	} else {
		w.transientInARow, w.lastTransientErr = w.transientInARow+1, err
	}
	return err
}

func resourceIDs(batch []*Write) (ids []string) {
	for _, write := range batch {
		ids = append(ids, write.Resource)
	}
	return ids
}

// fingerprint is equal for equal tags, and differs for others. fmt sorts a map's keys.
func fingerprint(s tags.Set) string { return fmt.Sprintf("%q", map[string]string(s)) }

// chunkTags splits tags into sets of the given size, with the cluster tags first.
func chunkTags(s tags.Set, size int) (parts []tags.Set) {
	cluster, labels := splitClusterTags(s)
	for keys := range slices.Chunk(append(cluster.Keys(), labels.Keys()...), size) {
		part := tags.Set{}
		for _, key := range keys {
			part[key] = s[key]
		}
		parts = append(parts, part)
	}
	return parts
}

func splitClusterTags(s tags.Set) (cluster, labels tags.Set) {
	cluster, labels = maps.Clone(s), maps.Clone(s)
	maps.DeleteFunc(cluster, func(key, _ string) bool { return !tags.IsClusterTag(key) })
	maps.DeleteFunc(labels, func(key, _ string) bool { return tags.IsClusterTag(key) })
	return cluster, labels
}
