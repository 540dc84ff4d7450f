package cloud

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/clustertag/clustertag/internal/kind"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/tags"
)

const (
	maxInFlight = 4

	// maxReadAge is how long after the start of its read a write may start. The
	// docs promise 5 seconds, which leaves one for calls of unequal speed.
	maxReadAge = 4 * time.Second

	// callsAhead is for how many further calls the resources are read again with a
	// stale write's. The pace allows about that many before the new read is stale.
	callsAhead = 20
)

// Write is a set of tags for one resource.
type Write struct {
	Resource  string
	Type      plan.Type
	Tags      tags.Set
	Propagate []string  // on a group, the keys that get PropagateAtLaunch
	Cluster   string    // refusals are counted for each cluster
	Rank      int       // lower ranks are written first
	ReadAt    time.Time // when the read began that Tags were decided on

	// Refused is filled in with the problem of each key that was not written.
	Refused map[string]*plan.Problem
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
	Record func(writes []*Write, s tags.Set) (done func(err error, unconfirmed bool), err error)

	region *Region
	remove bool
	queues []*writeQueue
}

// Writer returns a Writer that creates tags.
func (r *Region) Writer() *Writer { return &Writer{region: r} }

// Remover returns a Writer that deletes tags, each only if it has the given value.
func (r *Region) Remover() *Writer { return &Writer{region: r, remove: true} }

// Apply makes the writes. Resources that get equal tags share their calls. Every
// key that is not in a Write's Refused afterwards was written.
func (w *Writer) Apply(ctx context.Context, writes []*Write) {
	byQueue := map[*writeQueue][]*pending{}
	for _, write := range slices.SortedStableFunc(slices.Values(writes), func(a, b *Write) int { return cmp.Compare(a.Rank, b.Rank) }) {
		if k := kind.Named(write.Type); k != nil {
			q := w.queueFor(k)
			byQueue[q] = append(byQueue[q], newPending(write, k, q))
			continue
		}
		for key := range write.Tags {
			write.setRefused(key, unsupported(write.Type))
		}
	}
	for q, list := range byQueue {
		q.start(list)
	}
	w.run(ctx)
	for q, list := range byQueue {
		w.explainRefusals(q, list)
	}
}

// queueFor returns a kind's queue. Each setting has its own permission, which may be
// missing, and each service its own outages, so they do not share a queue.
func (w *Writer) queueFor(k *kind.Kind) *writeQueue {
	for _, q := range w.queues {
		if q.kind.SwitchedOnBy() == k.SwitchedOnBy() && q.kind.TagAction == k.TagAction {
			return q
		}
	}
	w.queues = append(w.queues, newWriteQueue(k))
	return w.queues[len(w.queues)-1]
}

// run makes calls until every queue is empty. Only the calls are on other goroutines.
func (w *Writer) run(ctx context.Context) {
	answers := make(chan answer, maxInFlight)
	for inFlight := 0; ; {
		if inFlight < maxInFlight && len(answers) == 0 {
			if b := w.nextBatch(ctx); b != nil {
				inFlight++
				b.queue.inFlight = append(b.queue.inFlight, b)
				w.send(ctx, b, answers)
				continue
			}
		}
		if inFlight == 0 {
			return
		}
		a := <-answers
		a.queue.handle(a)
		inFlight--
	}
}

// nextBatch returns a batch that may be sent now, or nil if there is none until a call
// is answered. The queues take turns.
func (w *Writer) nextBatch(ctx context.Context) *batch {
	for range w.queues {
		q := w.queues[0]
		w.queues = append(w.queues[1:], q)
		for b := q.next(); b != nil; b = q.next() {
			err := cmp.Or(ended(ctx), q.outage())
			if err == nil {
				err = w.region.waitForWrite(ctx)
			}
			if err != nil {
				q.abandon(b, err)
			} else if w.refresh(ctx, b); len(b.writes) > 0 {
				return b
			}
		}
	}
	return nil
}

// ended is ctx.Err, but does not wait for the context's timer. A call has a timer of its own for
// the same deadline, and may report it first.
func ended(ctx context.Context) error {
	if deadline, ok := ctx.Deadline(); ok && !time.Now().Before(deadline) {
		return cmp.Or(ctx.Err(), context.DeadlineExceeded)
	}
	return ctx.Err()
}

// refresh has a batch decided again if its read is too old. What remains in the
// batch is then sent however long that took, or a slow API would allow no write.
func (w *Writer) refresh(ctx context.Context, b *batch) {
	if w.Refresh == nil || !slices.ContainsFunc(b.writes, (*pending).isStale) {
		return
	}
	next, start := b.queue.upcoming(b, callsAhead), time.Now()
	w.Refresh(ctx, writesOf(next))
	for _, p := range next {
		p.adoptDecision()
	}
	fresh, stale := partition(b.writes, func(p *pending) bool { return !p.ReadAt.Before(start) })
	b.queue.push(b.with(stale, b.tags))
	b.writes = fresh
	b.keepOnly((*pending).stillLacks)
}

// pending is a Write while Apply works on it.
type pending struct {
	*Write
	kind  *kind.Kind
	queue *writeQueue

	open     tags.Set // neither written nor refused yet
	settled  []string // the keys that are
	refusals map[string]refusal

	held       tags.Set // the open tags that wait for probes
	triedAlone bool     // it has had a call to itself
}

func newPending(w *Write, k *kind.Kind, q *writeQueue) *pending {
	return &pending{Write: w, kind: k, queue: q, open: maps.Clone(w.Tags)}
}

func (p *pending) isStale() bool { return time.Since(p.ReadAt) > maxReadAge }

// stillLacks returns those of the tags that are open.
func (p *pending) stillLacks(s tags.Set) tags.Set {
	return filterTags(s, func(key, value string) bool { return p.open.Has(key) && p.open[key] == value })
}

// adoptDecision makes the Write's present Tags the open ones, and queues the new among them.
func (p *pending) adoptDecision() {
	queued := p.stillLacks(p.Tags)
	p.open = filterTags(p.Tags, func(key, _ string) bool { return !slices.Contains(p.settled, key) })
	p.queue.add(p, filterTags(p.open, func(key, _ string) bool { return !queued.Has(key) }))
}

// settle ends the work on these keys.
func (p *pending) settle(s tags.Set) {
	for key := range s {
		delete(p.open, key)
		p.settled = append(p.settled, key)
	}
}

func writesOf(list []*pending) []*Write {
	writes := make([]*Write, len(list))
	for i, p := range list {
		writes[i] = p.Write
	}
	return writes
}

func resourceIDs(writes []*Write) (ids []string) {
	for _, write := range writes {
		ids = append(ids, write.Resource)
	}
	return ids
}
