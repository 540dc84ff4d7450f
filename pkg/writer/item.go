package writer

import (
	"slices"
	"strconv"

	"github.com/clustertag/clustertag/pkg/resource"
)

// resource is a Write while Apply works on it.
type pending struct {
	*Write
	items []*item
}

// item is one tag for one resource.
type item struct {
	*pending
	key, value string
	class      *class
	part       part
	closed     bool // it is written, refused or no longer wanted
}

// updateItems opens and closes items so that they match the Write's Tags, and returns the new items. A key that
// is written or refused is not opened again.
func (r *pending) updateItems() (added []*item) {
	var kept []*item
	for _, it := range r.items {
		if it.closed || r.Tags.Has(it.key) && r.Tags[it.key] == it.value {
			kept = append(kept, it)
		} else {
			it.closed = true
		}
	}
	for _, key := range clusterTagsFirst(r.Tags) {
		if !slices.ContainsFunc(kept, func(it *item) bool { return it.key == key }) {
			added = append(added, &item{pending: r, key: key, value: r.Tags[key]})
		}
	}
	r.items = slices.Concat(kept, added)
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

func (it *item) refuse(why Refusal) {
	if it.Refusals == nil {
		it.Refusals = map[string]Refusal{}
	}
	it.Refusals[it.key] = why
	it.close()
}

func (it *item) isClusterTag() bool { return resource.IsClusterTag(it.key) }

func clusterTagsFirst(s resource.Tags) []string {
	keys := s.Keys()
	slices.SortStableFunc(keys, func(a, b string) int { return falseFirst(!resource.IsClusterTag(a), !resource.IsClusterTag(b)) })
	return keys
}

// entry is what one call writes to one resource. It has at least one item.
type entry []*item

func (e entry) resource() *pending { return e[0].pending }

// fingerprint is equal for entries with equal tags.
func (e entry) fingerprint() string {
	var text []byte
	for _, it := range e {
		text = appendTag(text, it.key, it.value)
	}
	return string(text)
}

// appendTag appends the tag in a form that cannot be confused with another tag, or with several tags.
func appendTag(text []byte, key, value string) []byte {
	return strconv.AppendQuote(strconv.AppendQuote(text, key), value)
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
