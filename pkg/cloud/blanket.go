package cloud

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/internal/kind"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/tags"
)

// A refusal may apply to one resource, or be a blanket one that applies to all.
// This file tells the two apart in few calls.

func mayBeBlanket(k *kind.Kind, err error) bool {
	code := classify(err)
	return code == plan.Denied || code == plan.TagPolicy || code == plan.InvalidTag || k.MayRefuseTags && isLasting(err)
}

// writeHistory is how writes of some tags to one kind of resource have fared.
type writeHistory struct {
	accepted bool
	refusals int
	blanket  error // set once the refusal is taken to apply to every resource
}

// refusalsForBlanket is how many single resources must be refused, with none
// accepted, before the others are not tried.
const refusalsForBlanket = 4

// historyOf returns the history of these keys, by which IAM denies. With byValue
// it returns that of these keys and values, by which a tag policy refuses.
func (w *Writer) historyOf(k *kind.Kind, s tags.Set, byValue bool) *writeHistory {
	key := k.Name + " keys " + strings.Join(s.Keys(), "\x00")
	if byValue {
		key = k.Name + " values " + fingerprint(s)
	}
	if w.history[key] == nil {
		w.history[key] = &writeHistory{}
	}
	return w.history[key]
}

// try makes a call, and adds its result to the history.
func (w *Writer) try(ctx context.Context, batch []*Write, s tags.Set) error {
	err := w.call(ctx, batch, s)
	switch {
	case err == nil:
		w.anyAccepted = true
		for _, k := range kindsOf(batch) {
			w.historyOf(k, s, false).accepted, w.historyOf(k, s, true).accepted = true, true
		}
	case len(batch) == 1 && mayBeBlanket(batch[0].kind(), err):
		h := w.historyOf(batch[0].kind(), s, classify(err) != plan.Denied)
		h.refusals++
		// After many refusals and no success in the whole run, one refusal is enough.
		runIsRefused := !w.anyAccepted && w.singleRefusals >= 4*refusalsForBlanket
		if w.singleRefusals++; !h.accepted && (h.refusals >= refusalsForBlanket || runIsRefused) {
			h.blanket = err
		}
	}
	return err
}

// trySingles writes to single resources of a kind, spread over the batch, until one is
// accepted or the refusal counts as a blanket one. It reports whether any was refused.
func (w *Writer) trySingles(ctx context.Context, batch []*Write, k *kind.Kind, s tags.Set, tried map[*Write]bool) (refused bool) {
	ofKind, _ := partition(batch, func(write *Write) bool { return write.kind() == k })
	for i := range refusalsForBlanket {
		one := ofKind[i*(len(ofKind)-1)/(refusalsForBlanket-1):][:1]
		if w.historyOf(k, s, true).accepted || w.blanketRefusal(one, s) != nil {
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

// blanketRefusal returns the blanket refusal that applies to a part of the batch, or nil.
func (w *Writer) blanketRefusal(batch []*Write, s tags.Set) error {
	for _, k := range kindsOf(batch) {
		if err := cmp.Or(w.historyOf(k, s, false).blanket, w.historyOf(k, s, true).blanket); err != nil {
			return err
		}
	}
	return nil
}

// dropBlanketRefused marks the writes under a blanket refusal as refused, and returns the others.
func (w *Writer) dropBlanketRefused(batch []*Write, s tags.Set) []*Write {
	for _, k := range kindsOf(batch) {
		ofKind, others := partition(batch, func(write *Write) bool { return write.kind() == k })
		if err := w.blanketRefusal(ofKind, s); err != nil {
			w.refuse(ofKind, s, err)
			batch = others
		}
	}
	return batch
}

func kindsOf(batch []*Write) []*kind.Kind {
	return slices.DeleteFunc(slices.Clone(kind.All), func(k *kind.Kind) bool {
		return !slices.ContainsFunc(batch, func(write *Write) bool { return write.kind() == k })
	})
}
