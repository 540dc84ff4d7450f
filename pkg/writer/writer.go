// Package writer writes tags in few calls, journals each call, and finds out what is refused.
// It knows no SDK: it is given a function that makes a call.
//
// One refused resource or key fails a whole call, so the writer searches. For each key, it puts the resources into classes
// (class.go). Until AWS has accepted a call of a class, only one call at a time has resources of that class.
//
//  1. Resources that get equal tags share a call.
//  2. If that call is refused, the class's key is sent without the other keys.
//  3. If that is refused, the key is sent to the resources of one kind and cluster.
//  4. If that is refused, it is sent to five single resources of the class: the first, the last, and three between.
//  5. If all five are refused, one is tried without the record. If that is refused too, the rest of the class is set aside.
//  6. Once a call is accepted, the rest of the class is sent. A call that is refused then is halved, down to single tags.
//
// If a denial names a resource, that resource gets a call of its own. If AWS says that a resource does not exist, the call is sent again without it.
//
// The search works in rounds, in the order that turn.go gives.
// round.go plans a round from what is known so far, send.go makes its calls, and search.go takes
// in the answers in the order of the calls. So the result depends neither on chance nor on timing.
package writer

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
)

// Write is the change that one read of a resource calls for. The writer never alters it.
type Write struct {
	report.Change
	Current  resource.Tags      // the tags that the resource has; a policy may depend on them
	Instance string             // the instance that the decision depends on, or ""
	Problems []resource.Problem // the decision's findings
	ReadAt   time.Time          // when the oldest of the reads began that it was decided on
	IsNew    bool               // its instance was launched recently
	Rank     int                // lower ranks are written first

	// Unread is set if the resource could not be read again. Nothing more is then written to it.
	Unread *resource.Problem
	// Propagating has, in the undo of a group's change, the keys that keep PropagateAtLaunch.
	Propagating []string
	// After has, in an undo, the keys that must be accepted before a key is sent, or in the same call.
	After map[string][]string
}

// Writer writes to one account and region. It remembers what was refused from one Apply
// to the next, so that a denial of everything costs few calls. Use a new one for each run.
type Writer struct {
	// Send makes one call. Several run at once.
	Send func(context.Context, resource.Call) resource.Answer
	// Pace waits until another call may be made.
	Pace func(context.Context) error
	// DecideAgain is called before a call whose read is too old. It reads the resources
	// again, and returns a new Write for each. It never runs twice at once.
	DecideAgain func(ctx context.Context, stale []*Write) []*Write
	// Journal, if set, gets an intent before each call, and its outcome after it. A call whose intent it cannot take is not made.
	Journal slog.Handler
	// Exhaustive tries every resource, also after the samples of its class were refused.
	Exhaustive bool

	services          map[string]*service // by the action that tags
	queue             queue
	hasWarnedOfRecord bool
}

// service is what a Writer remembers of one AWS service.
type service struct {
	classes *classifier
	health  health
}

// Apply makes the writes, and returns the result of each, in the same order. Resources that get equal tags share their
// calls. Each service has a goroutine of its own, so that one which is slow does not hold up the others.
func (w *Writer) Apply(ctx context.Context, writes []*Write) []Result {
	all := make([]*pending, len(writes))
	for i, write := range writes {
		all[i] = &pending{Write: write, kind: write.Type.Spec()}
	}
	byService := map[*service][]*pending{}
	for _, p := range slices.SortedFunc(slices.Values(all), compareRanks) {
		s := w.serviceOf(p.kind)
		byService[s] = append(byService[s], p)
	}
	preparing := make(chan struct{}, 1)
	var running sync.WaitGroup
	for s, list := range byService {
		running.Go(func() {
			found := newSearch(list, s.classes, w.Exhaustive)
			calls := &sender{Writer: w, health: &s.health, search: found, preparing: preparing}
			found.finish(calls.run(ctx))
		})
	}
	running.Wait()
	results := resultsOf(all)
	if i := slices.IndexFunc(all, func(p *pending) bool { return p.unrecorded }); i >= 0 && !w.hasWarnedOfRecord {
		results[i].Warning, w.hasWarnedOfRecord = &recordRefused, true
	}
	return results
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

func compareRanks(a, b *pending) int {
	return cmp.Or(cmp.Compare(a.Rank, b.Rank), cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Type, b.Type))
}
