package cloud

import (
	"context"
	"time"

	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/writer"
)

// Write is a set of tags for one resource.
type Write struct {
	Resource  string
	Type      resource.Kind
	Tags      resource.Tags
	Propagate []string      // on a group, the keys that get PropagateAtLaunch
	Cluster   string        // a policy may treat the resources of each cluster differently
	Own       resource.Tags // the tags that the resource has; a policy may depend on them
	Rank      int           // lower ranks are written first
	ReadAt    time.Time     // when the read began that Tags were decided on

	// Refused is filled in with the problem of each key that was not written.
	Refused map[string]*resource.Problem
	// Calls counts the calls that the resource was in. RefusedCalls counts the calls that would be refused again.
	Calls, RefusedCalls int
}

// Writer writes to one Region. It remembers what was refused, so that a denial
// of everything costs few calls. Use a new one for each run.
type Writer struct {
	// Refresh, if set, is called before a write whose read is too old, with the writes
	// that come next. It reads the first of them again, and as many more as is cheap.
	// It sets their ReadAt, and their Tags to what they lack now.
	Refresh func(ctx context.Context, next []*Write)

	// Record, if set, is called before each call, which is not made if it fails. done
	// gets the call's error on another goroutine, and whether the tags may be there
	// despite it.
	Record func(writes []*Write, s resource.Tags) (done func(err error, unconfirmed bool), err error)

	region *Region
	remove bool
	inner  writer.Writer
}

// Writer returns a Writer that creates tags.
func (r *Region) Writer() *Writer { return &Writer{region: r} }

// Remover returns a Writer that deletes tags, each only if it has the given value.
func (r *Region) Remover() *Writer { return &Writer{region: r, remove: true} }

// Apply makes the writes. Resources that get equal tags share their calls. Every
// key that is not in a Write's Refused afterwards was written.
func (w *Writer) Apply(ctx context.Context, writes []*Write) {
	inner, callers := innerWrites(writes)
	w.inner.Pace = w.region.waitForWrite
	w.inner.Exhaustive = w.region.exhaustive
	w.inner.Prepare = func(ctx context.Context, next []*writer.Write, s resource.Tags) (writer.Send, error) {
		return w.prepare(ctx, next[0].Kind, callers.of(next), s)
	}
	w.inner.Refresh = nil
	if w.Refresh != nil {
		w.inner.Refresh = func(ctx context.Context, next []*writer.Write) {
			w.Refresh(ctx, callers.of(next))
			for _, write := range next {
				write.Tags, write.ReadAt = callers[write].Tags, callers[write].ReadAt
			}
		}
	}
	w.inner.Apply(ctx, inner)
	for _, write := range inner {
		callers[write].Calls += write.Calls
		callers[write].RefusedCalls += write.RefusedCalls
	}
	w.explainRefusals(inner, callers)
}

// callerWrites has the caller's Write for each of package writer's.
type callerWrites map[*writer.Write]*Write

func (c callerWrites) of(inner []*writer.Write) (writes []*Write) {
	for _, write := range inner {
		writes = append(writes, c[write])
	}
	return writes
}

// innerWrites converts the writes for package writer. It refuses those of an unknown kind.
func innerWrites(writes []*Write) (inner []*writer.Write, callers callerWrites) {
	callers = make(callerWrites, len(writes))
	for _, w := range writes {
		k := w.Type.Spec()
		if k == nil {
			for key := range w.Tags {
				w.setRefused(key, unsupported(w.Type))
			}
			continue
		}
		converted := &writer.Write{Resource: w.Resource, Kind: k, Cluster: w.Cluster, Own: w.Own, Rank: w.Rank, Tags: w.Tags, ReadAt: w.ReadAt}
		inner = append(inner, converted)
		callers[converted] = w
	}
	return inner, callers
}

func resourceIDs(writes []*Write) (ids []string) {
	for _, write := range writes {
		ids = append(ids, write.Resource)
	}
	return ids
}
