// Package writer writes tags in few calls, and finds out what is refused. It knows no SDK: it
// is given a function that makes a call.
//
// One refused resource or key fails a whole call, so the writer searches. It works in rounds.
// round.go plans a round from what is known so far, send.go makes its calls, and search.go takes
// in the answers in the order of the calls. So the result depends neither on chance nor on timing.
package writer

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/clustertag/clustertag/pkg/resource"
)

// Write is a set of tags for one resource.
type Write struct {
	Resource string
	Kind     *resource.Spec
	Cluster  string
	Own      resource.Tags // the tags that the resource has
	Rank     int           // lower ranks are written first
	Tags     resource.Tags
	ReadAt   time.Time // when the read began that Tags were decided on

	// Apply fills these in.
	Refusals            map[string]Refusal // for each key that was not written
	Calls, RefusedCalls int                // how many calls the resource was in, and how many of them were Refused
}

// Refusal is why a key was not written.
type Refusal struct {
	Err     error
	Untried bool // its class was set aside, and Err is the refusal of the class's last sample
	NotSent bool // Err is why no more calls were made
}

// Result is how a call ended.
type Result int

// The results.
const (
	Accepted Result = iota
	Refused         // the same call would be refused again
	Gone            // one of its resources does not exist, which says nothing about the others
	Failed          // it may succeed later
)

// Answer is the answer to a call.
type Answer struct {
	Result Result
	Err    error
	Named  []string // the resources of the call that Err names, if any
}

// Send makes one call. Several run at once.
type Send func() Answer

// Writer writes to one account and region. It remembers what was refused from one Apply
// to the next, so use a new one for each run.
type Writer struct {
	// Prepare returns the function that writes the tags to the resources. If it fails, no more
	// calls are made to their service. It never runs together with itself or with Refresh.
	Prepare func(ctx context.Context, writes []*Write, s resource.Tags) (Send, error)

	// Refresh, if set, is called before a call whose read is too old, with the writes that come
	// next. It reads at least the first of them again, and sets Tags and ReadAt in each write that it has read.
	Refresh func(ctx context.Context, next []*Write)

	// Pace, if set, waits until another call may be made.
	Pace func(context.Context) error

	// Exhaustive tries every resource, also after the samples of its class were refused.
	Exhaustive bool

	services map[string]*service // by the action that tags
}

// service is what a Writer remembers of one AWS service.
type service struct {
	classes *classifier
	health  health
}

// Apply makes the writes. Every key that is not in a Write's Refusals afterwards was written.
// Each service has a goroutine of its own, so that one which is slow does not hold up the others.
func (w *Writer) Apply(ctx context.Context, writes []*Write) {
	byService := map[*service][]*Write{}
	for _, write := range slices.SortedFunc(slices.Values(writes), compareWrites) {
		s := w.serviceOf(write.Kind)
		byService[s] = append(byService[s], write)
	}
	hooks := make(chan struct{}, 1)
	var running sync.WaitGroup
	for s, list := range byService {
		running.Go(func() {
			found := newSearch(list, s.classes, w.Exhaustive)
			calls := &sender{Writer: w, health: &s.health, search: found, hooks: hooks}
			found.finish(calls.run(ctx))
		})
	}
	running.Wait()
}

// run sends round after round. It returns an error if it has to stop before the search is over.
func (s *sender) run(ctx context.Context) error {
	for {
		round := s.search.nextRound()
		if len(round) == 0 {
			return nil
		}
		err := s.sendRound(ctx, round)
		for _, c := range round {
			if c.answer != nil {
				s.search.takeAnswer(c)
			}
		}
		if err != nil {
			return err
		}
	}
}

func (w *Writer) serviceOf(k *resource.Spec) *service {
	if w.services == nil {
		w.services = map[string]*service{}
	}
	if w.services[k.TagAction] == nil {
		w.services[k.TagAction] = &service{classes: newClassifier()}
	}
	return w.services[k.TagAction]
}

func compareWrites(a, b *Write) int {
	return cmp.Or(cmp.Compare(a.Rank, b.Rank), cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Kind.Kind, b.Kind.Kind))
}
