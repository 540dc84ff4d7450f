package writer

import (
	"cmp"
	"slices"

	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
)

// pending is a resource while Apply works on it.
type pending struct {
	*Write // of the latest read
	kind   *resource.Spec
	items  []*item

	written             report.Change // each key as it was decided at the time of its call
	unconfirmed         report.Change // the keys of calls whose answer was lost
	refusals            map[string]*resource.Problem
	calls, refusedCalls int
	sentRecord          string // of the latest accepted call, unless a read has shown a record since
	unrecorded          bool   // a call was accepted without the record that was planned
	mustRead            bool   // a call's answer was lost, so the next record depends on a new read
}

// item is one tag for one resource.
type item struct {
	*pending
	key, value string
	class      *class
	part       part
	remove     bool
	closed     bool              // it is written, refused or no longer wanted
	parked     *resource.Problem // the refusal of a call that had only this item and the record
}

// wanted returns the value that a call must carry for a key, if the Write has the key.
func (w *Write) wanted(key string) (value string, isWanted bool) {
	value, isWanted = w.Tags[key]
	if w.Undo && w.Previous.Has(key) {
		value = w.Previous[key]
	}
	return value, isWanted && w.Unread == nil
}

// removes reports whether the Write takes a key off its resource.
func (w *Write) removes(key string) bool { return w.Undo && !w.Previous.Has(key) }

// updateItems opens and closes items so that they match the Write, and returns the new items. A key that
// is written or refused is not opened again.
func (p *pending) updateItems() (added []*item) {
	var kept []*item
	for _, it := range p.items {
		if value, isWanted := p.wanted(it.key); it.closed || isWanted && value == it.value && p.removes(it.key) == it.remove {
			kept = append(kept, it)
		} else {
			it.closed = true
		}
	}
	for _, key := range p.keys() {
		if value, isWanted := p.wanted(key); isWanted && !slices.ContainsFunc(kept, func(it *item) bool { return it.key == key }) {
			added = append(added, &item{pending: p, key: key, value: value, remove: p.removes(key)})
		}
	}
	p.items = slices.Concat(kept, added)
	return added
}

// close ends the work on the item's key, also if a new read has since given the key another value.
func (it *item) close() {
	for _, other := range it.items {
		if other.key == it.key {
			other.closed = true
		}
	}
}

func (it *item) refuse(why *resource.Problem) {
	if it.refusals == nil {
		it.refusals = map[string]*resource.Problem{}
	}
	it.refusals[it.key] = why
	it.close()
}

func (it *item) isClusterTag() bool { return resource.IsClusterTag(it.key) }

// blockers returns the keys that the item waits for, but for those in the entry that it would join.
func (it *item) blockers(with entry) []string {
	return slices.DeleteFunc(slices.Clone(it.After[it.key]), func(key string) bool {
		return it.written.Tags.Has(key) || slices.Contains(with.keys(), key)
	})
}

// refusalOfBlocker returns why an item is still waiting when the search is over.
func (it *item) refusalOfBlocker() (why *resource.Problem) {
	for _, key := range it.blockers(nil) {
		why = cmp.Or(why, it.refusals[key])
	}
	return why
}

// isReady reports whether the item can be sent by itself, as it is.
func (it *item) isReady() bool { return !it.closed && it.parked == nil && len(it.blockers(nil)) == 0 }

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

// entry is what one call writes to one resource. It has at least one item.
type entry []*item

func (e entry) resource() *pending { return e[0].pending }

func (e entry) keys() []string {
	keys := make([]string, len(e))
	for i, it := range e {
		keys[i] = it.key
	}
	return keys
}

// fingerprint is equal for entries with equal tags.
func (e entry) fingerprint() string {
	var text []byte
	for _, it := range e {
		text = resource.AppendTag(text, it.key, it.value)
	}
	return string(text)
}
