package cloud

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"

	"github.com/aws/smithy-go"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/tags"
)

// One resource or one tag fails a whole call. The search narrows a refused call down
// until each refusal is of one key on one resource, so that the rest is written.

// handle takes in the answer to a call.
func (q *writeQueue) handle(a answer) {
	q.answered, q.inFlight = true, slices.DeleteFunc(q.inFlight, func(b *batch) bool { return b == a.batch })
	blamed, others, again := narrow(a.writes, func(p *pending) string { return p.Resource }, a.err, a.depth)
	transient := a.err != nil && isTransient(a.err)
	if transient && len(others) == len(a.writes) {
		blamed, others = a.writes, nil // no resource is at fault, so smaller calls would fail too
	}
	if transient && len(others) == 0 {
		q.failuresInARow, q.lastFailure = q.failuresInARow+1, a.err
	} else {
		q.failuresInARow = 0
	}
	// A resource that is gone says nothing about the others, so that is never a reason to give up.
	gone := classify(a.err) == plan.NotFound && !q.kind.MayRefuseTags
	if !transient && !gone && q.history.add(a.batch, a.err) {
		defer q.reviewHeld()
	}
	if a.err == nil {
		for _, p := range a.writes {
			p.settle(a.tags)
		}
		return
	}
	q.everRefused = true
	for _, p := range blamed {
		if p.triedAlone = true; transient || gone || len(a.tags) == 1 {
			p.refuse(a.tags, refusal{err: a.err})
			continue
		}
		for key, value := range a.tags {
			q.push(a.part([]*pending{p}, tags.Set{key: value}, partOfRefused))
		}
	}
	if again {
		q.push(a.part(others, a.tags, partOfRefused))
	} else {
		q.push(a.part(others, a.tags, toSplit))
	}
}

// part returns the next step of the search in a refused batch.
func (b *batch) part(writes []*pending, s tags.Set, at stage) *batch {
	part := b.with(writes, s)
	part.stage, part.depth, part.lot = at, b.depth+1, rand.Uint64()
	return part
}

// split parts a refused batch in two: by cluster, else by kind, else by halves.
func (q *writeQueue) split(b *batch) {
	var clusters []string
	for _, p := range b.writes {
		if !slices.Contains(clusters, p.Cluster) {
			clusters = append(clusters, p.Cluster)
		}
	}
	left, right := partition(b.writes, func(p *pending) bool { return slices.Index(clusters, p.Cluster) < len(clusters)/2 })
	if len(left) == 0 {
		left, right = partition(b.writes, func(p *pending) bool { return p.kind != b.writes[0].kind })
	}
	if len(left) == 0 {
		left, right = halves(b.writes)
	}
	q.push(b.part(left, b.tags, partOfRefused))
	q.push(b.part(right, b.tags, partOfRefused))
}

func halves[T any](list []T) (left, right []T) { return list[:len(list)/2], list[len(list)/2:] }

// narrow parts the items of a failed call into those that are to blame and the others.
// again says to send the others together. If not, split them: an error may name only
// the first of hundreds, and dropping them one by one would write nothing for minutes.
func narrow[T any](items []T, id func(T) string, err error, earlierFailures int) (blamed, others []T, again bool) {
	if len(items) == 1 {
		return items, nil, false
	}
	words := map[string]bool{}
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		for word := range strings.FieldsFuncSeq(api.ErrorMessage(), func(r rune) bool { return r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			words[word] = true
		}
	}
	blamed, others = partition(items, func(item T) bool { return words[id(item)] })
	if len(others) == 0 && classify(err) != plan.NotFound {
		return nil, items, false // the error only repeats the request
	}
	return blamed, others, len(blamed) > 0 && earlierFailures < 2
}
