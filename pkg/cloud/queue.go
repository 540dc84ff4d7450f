package cloud

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/clustertag/clustertag/internal/kind"
	"github.com/clustertag/clustertag/pkg/tags"
)

// failuresForOutage is how many calls in a row must fail with a transient error,
// after the SDK's retries, before no more are made.
const failuresForOutage = 3

// writeQueue decides which call comes next, for the kinds that share a permission.
type writeQueue struct {
	kind *kind.Kind // one of those kinds

	batches  []*batch
	sorted   bool
	joinable map[string]*batch // the batches that are not sent yet, by their tags
	inFlight []*batch

	history history
	held    []*pending // those with tags in a doubted scope
	probes  probeState

	answered       bool
	everRefused    bool
	failuresInARow int
	lastFailure    error
}

func newWriteQueue(k *kind.Kind) *writeQueue {
	return &writeQueue{kind: k, joinable: map[string]*batch{}, history: history{}, probes: probeState{byKey: map[string]int{}}}
}

// start queues the writes of one Apply. If labels differ so much that they would
// delay the cluster tags, those get calls of their own.
func (q *writeQueue) start(list []*pending) {
	q.history.allowMoreProbes()
	together, apart := map[string]bool{}, map[string]bool{}
	for _, p := range list {
		if cluster, _ := splitClusterTags(p.open); len(cluster) > 0 {
			together[fingerprint(p.open)], apart[fingerprint(cluster)] = true, true
		}
	}
	separate := q.kind.MaxBatch > 1 && len(together) > len(apart)+maxInFlight
	for _, p := range list {
		if separate {
			cluster, labels := splitClusterTags(p.open)
			q.add(p, cluster)
			q.add(p, labels)
		} else {
			q.add(p, p.open)
		}
	}
}

// add queues tags for a resource, in a batch with others that get the same.
func (q *writeQueue) add(p *pending, s tags.Set) {
	for _, part := range chunkTags(s, q.kind.MaxTags) {
		key := fingerprint(part)
		b := q.joinable[key]
		if b == nil || len(b.writes) == q.kind.MaxBatch {
			b = &batch{queue: q, tags: part, lot: rand.Uint64()}
			q.joinable[key], q.batches = b, append(q.batches, b)
		}
		after := len(b.writes)
		for after > 0 && b.writes[after-1].Rank > p.Rank {
			after--
		}
		b.writes, q.sorted = slices.Insert(b.writes, after, p), false
	}
}

// push queues a batch as it is.
func (q *writeQueue) push(b *batch) {
	if len(b.writes) > 0 {
		q.batches, q.sorted = append(q.batches, b), false
	}
}

func (q *writeQueue) inOrder() []*batch {
	if !q.sorted {
		slices.SortFunc(q.batches, compareBatches)
		q.sorted = true
	}
	return q.batches
}

// pop takes the first batch out of the queue.
func (q *writeQueue) pop() *batch {
	b := q.inOrder()[0]
	q.batches = q.batches[1:]
	if key := fingerprint(b.tags); q.joinable[key] == b {
		delete(q.joinable, key)
	}
	return b
}

// next returns the batch to send now, or nil if the queue is empty or waits for an answer.
func (q *writeQueue) next() *batch {
	if !q.answered && len(q.inFlight) > 0 {
		return nil // a service that hangs must not hold up the calls to others
	}
	for len(q.batches) > 0 {
		if q.mustWait(q.inOrder()[0]) {
			return nil
		}
		b := q.pop()
		switch b.keepOnly(q.admit); {
		case len(b.writes) == 0:
		case b.stage == toSplit:
			q.split(b)
		case !b.hasClusterTag() && q.probeHasItsTurn():
			q.push(b)
			return q.probe()
		default:
			q.probes.hadLastTurn = false
			return b
		}
	}
	return q.probe()
}

// mustWait keeps labels behind the cluster tags, and lets the search see every answer before its next step.
func (q *writeQueue) mustWait(b *batch) bool {
	return b.stage == toSplit && len(q.inFlight) > 0 || !b.hasClusterTag() && slices.ContainsFunc(q.inFlight, (*batch).hasClusterTag)
}

// upcoming returns a batch's resources, and then those of the calls that are likely to follow.
func (q *writeQueue) upcoming(b *batch, calls int) (next []*pending) {
	seen := map[*pending]bool{}
	take := func(list []*pending) {
		for _, p := range list {
			if !seen[p] {
				next, seen[p] = append(next, p), true
			}
		}
	}
	take(b.writes)
	take(q.likelyProbes(calls))
	for _, later := range q.inOrder()[:min(len(q.batches), calls)] {
		take(later.writes)
	}
	return next
}

// outage returns an error if more calls would not help, because the service is throttled or down.
func (q *writeQueue) outage() error {
	if q.failuresInARow < failuresForOutage {
		return nil
	}
	return fmt.Errorf("%d calls in a row failed, the last with %s", failuresForOutage, errorText(q.lastFailure))
}

// abandon reports a batch, and all that is still queued or held, as not sent.
func (q *writeQueue) abandon(b *batch, err error) {
	for _, b := range append(q.batches, b) {
		for _, p := range b.writes {
			p.refuse(p.stillLacks(b.tags), refusal{err: err, notSent: true})
		}
	}
	for _, p := range q.held {
		p.refuse(p.stillLacks(p.held), refusal{err: err, notSent: true})
		p.held = nil
	}
	q.batches, q.held = nil, nil
	clear(q.joinable)
}
