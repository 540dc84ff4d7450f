package cloud

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/clustertag/clustertag/pkg/tags"
)

// stage is how far the search has got with a batch. Earlier stages go first, so
// every batch is sent once before any is searched.
type stage int

const (
	firstTry stage = iota
	partOfRefused
	toSplit // it was refused, and is split when its turn comes
)

// batch is one call: equal tags for some resources of one queue.
type batch struct {
	queue  *writeQueue
	writes []*pending // by rank
	tags   tags.Set

	stage stage
	depth int    // how many refusals led to it
	lot   uint64 // random, so that the order differs from run to run
}

// with returns a copy of the batch that has other resources and tags.
func (b *batch) with(writes []*pending, s tags.Set) *batch {
	part := *b
	part.writes, part.tags = writes, s
	return &part
}

func (b *batch) hasClusterTag() bool {
	for key := range b.tags {
		if tags.IsClusterTag(key) {
			return true
		}
	}
	return false
}

// keepOnly keeps the resources for which wanted returns all of the batch's tags.
// What it returns for the others is queued anew.
func (b *batch) keepOnly(wanted func(*pending, tags.Set) tags.Set) {
	var kept []*pending
	for _, p := range b.writes {
		if s := wanted(p, b.tags); len(s) == len(b.tags) {
			kept = append(kept, p)
		} else {
			b.queue.add(p, s)
		}
	}
	if len(kept) < len(b.writes) && b.stage == toSplit {
		b.stage = partOfRefused // the cause of its refusal may have left
	}
	b.writes = kept
}

// compareBatches gives the order of calls. The search goes depth first, so that a
// run which is cut short has still written something.
func compareBatches(a, b *batch) int {
	return cmp.Or(trueFirst(a.hasClusterTag(), b.hasClusterTag()), cmp.Compare(a.writes[0].Rank, b.writes[0].Rank),
		cmp.Compare(a.stage, b.stage), cmp.Compare(b.depth, a.depth),
		trueFirst(len(a.writes) >= bulkSize, len(b.writes) >= bulkSize), cmp.Compare(a.lot, b.lot))
}

// bulkSize is the size from which a batch goes before those for single nodes.
const bulkSize = 10

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// fingerprint is equal for equal tags, and differs for others. fmt sorts a map's keys.
func fingerprint(s tags.Set) string { return fmt.Sprintf("%q", map[string]string(s)) }

// chunkTags splits tags into sets of the given size, with the cluster tags first.
// It returns none for no tags: given none, DeleteTags would delete all.
func chunkTags(s tags.Set, size int) (parts []tags.Set) {
	cluster, labels := splitClusterTags(s)
	for keys := range slices.Chunk(append(cluster.Keys(), labels.Keys()...), size) {
		parts = append(parts, filterTags(s, func(key, _ string) bool { return slices.Contains(keys, key) }))
	}
	return parts
}

func splitClusterTags(s tags.Set) (cluster, labels tags.Set) {
	return filterTags(s, func(key, _ string) bool { return tags.IsClusterTag(key) }),
		filterTags(s, func(key, _ string) bool { return !tags.IsClusterTag(key) })
}

func filterTags(s tags.Set, keep func(key, value string) bool) tags.Set {
	kept := tags.Set{}
	for key, value := range s {
		if keep(key, value) {
			kept[key] = value
		}
	}
	return kept
}

func partition[T any](list []T, test func(T) bool) (yes, no []T) {
	for _, item := range list {
		if test(item) {
			yes = append(yes, item)
		} else {
			no = append(no, item)
		}
	}
	return yes, no
}
