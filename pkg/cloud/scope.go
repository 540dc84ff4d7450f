package cloud

import (
	"context"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/tags"
)

// A refusal may hold for one resource or for all. This file tells which, in few calls.

// blanket reports whether the error may well hold for every resource alike.
// Whether instant fleets take tags at all, and how they would refuse, is unknown.
func blanket(t plan.Type, err error) bool {
	code := classify(err)
	return code == plan.Denied || code == plan.TagPolicy || code == plan.InvalidTag || t == plan.TypeFleet && refusedForGood(err)
}

// scope is what is known about writing some keys to one type of resource.
type scope struct {
	accepted bool
	refusals int
	closed   error // set once single resources were refused and none accepted
}

// probes is how many single resources must be refused, and none accepted, before
// the rest of their scope is taken to be refused too.
const probes = 4

// scope returns the scope of an IAM denial, which goes by keys, or else that of
// a refusal for the values.
func (w *Writer) scope(t plan.Type, s tags.Set, byValue bool) *scope {
	key := string(t) + " keys " + strings.Join(s.Keys(), "\x00")
	if byValue {
		key = string(t) + " values " + fingerprint(s)
	}
	if w.scopes[key] == nil {
		w.scopes[key] = &scope{}
	}
	return w.scopes[key]
}

// try makes a call, and notes what it shows about its scopes.
func (w *Writer) try(ctx context.Context, batch []*Write, s tags.Set) error {
	err := w.call(ctx, batch, s)
	switch {
	case err == nil:
		w.accepted = true
		for _, t := range typesOf(batch) {
			w.scope(t, s, false).accepted, w.scope(t, s, true).accepted = true, true
		}
	case len(batch) == 1 && blanket(batch[0].Type, err):
		sc := w.scope(batch[0].Type, s, classify(err) != plan.Denied)
		sc.refusals++
		// Once a run has seen only refusals, one more settles a new scope.
		hopeless := !w.accepted && w.refusals >= 4*probes
		if w.refusals++; !sc.accepted && (sc.refusals >= probes || hopeless) {
			sc.closed = err
		}
	}
	return err
}

// probe writes to single resources of a type, spread over the batch, until one
// is accepted or the scope closes. It reports whether any was refused.
func (w *Writer) probe(ctx context.Context, batch []*Write, t plan.Type, s tags.Set, tried map[*Write]bool) (refused bool) {
	same, _ := partition(batch, func(write *Write) bool { return write.Type == t })
	for i := 0; i < probes && len(same) > 0; i++ {
		one := same[i*(len(same)-1)/(probes-1):][:1]
		if w.scope(t, s, true).accepted || w.closed(one, s) != nil {
			break
		}
		if !tried[one[0]] {
			tried[one[0]] = true
			if err := w.try(ctx, one, s); err != nil {
				w.refuse(one, s, err)
				refused = true
			}
		}
	}
	return refused
}

// closed returns the error that closed a scope of the batch, or nil.
func (w *Writer) closed(batch []*Write, s tags.Set) error {
	for _, t := range typesOf(batch) {
		for _, byValue := range []bool{false, true} {
			if err := w.scope(t, s, byValue).closed; err != nil {
				return err
			}
		}
	}
	return nil
}

// open refuses the writes whose scope is closed, and returns the others.
func (w *Writer) open(batch []*Write, s tags.Set) []*Write {
	for _, t := range typesOf(batch) {
		same, others := partition(batch, func(write *Write) bool { return write.Type == t })
		if err := w.closed(same, s); err != nil {
			w.refuse(same, s, err)
			batch = others
		}
	}
	return batch
}

func typesOf(batch []*Write) []plan.Type {
	var types []plan.Type
	for _, write := range batch {
		if !slices.Contains(types, write.Type) {
			types = append(types, write.Type)
		}
	}
	return types
}
