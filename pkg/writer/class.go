package writer

import (
	"maps"
	"slices"

	"github.com/clustertag/clustertag/pkg/resource"
)

const (
	// samples is how many single resources of a class must be refused before it is set aside.
	samples = 5

	// fewValues is how many values a tag can have and still tell classes apart, even if each is on one resource.
	fewValues = 10
)

// step says how narrow a class's calls are. Each refusal takes the class a step further, until a
// call is accepted. So a class that is denied whole costs at most three calls, its samples, and a try without the record.
type step int

const (
	together         step = iota // with the resources' other keys
	byKey                        // one key
	byKindAndCluster             // one key, on the resources of one kind and cluster
	bySample                     // one key, on one resource
)

// class is the items with one key that a policy nearly always treats alike: their resources are of one
// kind and cluster and already have the same tags, and they get the same value.
type class struct {
	members     []*item // the class's items in the present Apply, in order
	accepted    bool    // a call with one of its items was accepted
	step        step
	samplesLeft int
	lastRefusal resource.Problem

	triedWithoutRecord bool // and refused
	withoutRecord      bool // only a call without the record was accepted, so the others go without it too
}

func (c *class) accept() { c.accepted, c.step = true, together }

// samplesRefused reports whether all of the class's samples were refused, and none of its calls was accepted.
func (c *class) samplesRefused() bool { return !c.accepted && c.samplesLeft == 0 }

// nextSample returns the first member, then three that are evenly spaced, and then the last. Where
// that member is not ready, it returns the next that is. It returns nil if there is none.
func (c *class) nextSample() *item {
	position := (samples - c.samplesLeft) * (len(c.members) - 1) / (samples - 1)
	for i := range c.members {
		if it := c.members[(position+i)%len(c.members)]; it.isReady() {
			return it
		}
	}
	return nil
}

// scope is a key on the resources of one kind and cluster.
type scope struct {
	key     string
	kind    *resource.Spec
	cluster string
	remove  bool
}

func scopeOf(it *item) scope { return scope{it.key, it.kind, it.Cluster, it.remove} }

// peers is the items of a scope whose resources already have the same tags.
type peers struct {
	scope
	current    string
	isRecorded bool
}

type classID struct {
	peers
	value    string
	anyValue bool
}

// classifier puts items into classes. It lasts for a run, so a class reaches over a sweep's pages.
type classifier struct {
	classes map[classID]*class

	recordIsRefused bool // some class goes without the record
}

func newClassifier() *classifier {
	return &classifier{classes: map[classID]*class{}}
}

// classify gives each item its class. A class that was set aside gets one more sample for its new members.
func (c *classifier) classify(items []*item) {
	for p, list := range groupByPeers(items) {
		counts := map[string]int{}
		for _, it := range list {
			counts[it.value]++
		}
		anyValue := namesSingleResources(counts, len(list))
		for _, it := range list {
			id := classID{peers: p, anyValue: anyValue}
			if !anyValue {
				id.value = it.value
			}
			if c.classes[id] == nil {
				c.classes[id] = &class{samplesLeft: samples}
			}
			it.class = c.classes[id]
			it.class.members = append(it.class.members, it)
			it.class.samplesLeft = max(it.class.samplesLeft, 1)
		}
	}
}

func groupByPeers(items []*item) map[peers][]*item {
	byScope, byPeers := map[scope][]*item{}, map[peers][]*item{}
	for _, it := range items {
		byScope[scopeOf(it)] = append(byScope[scopeOf(it)], it)
	}
	for s, list := range byScope {
		keys := keysThatTellApart(list)
		for _, it := range list {
			var current []byte
			for _, key := range keys {
				if value, has := it.Current[key]; has {
					current = resource.AppendTag(current, key, value)
				}
			}
			p := peers{s, string(current), it.isRecorded()}
			byPeers[p] = append(byPeers[p], it)
		}
	}
	return byPeers
}

// keysThatTellApart returns the keys of the tags that the items' resources already have, and that a policy may depend on.
func keysThatTellApart(items []*item) (keys []string) {
	counts := map[string]map[string]int{}
	for _, it := range items {
		for key, value := range it.Current {
			if counts[key] == nil {
				counts[key] = map[string]int{}
			}
			counts[key][value]++
		}
	}
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		if key != resource.RecordKey && !namesSingleResources(counts[key], len(items)) {
			keys = append(keys, key)
		}
	}
	return keys
}

// namesSingleResources reports whether a tag is like Name: it has more than a few values, and most of the
// resources have one that no other has. Such a tag splits no class. counts says how many resources have each value.
func namesSingleResources(counts map[string]int, resources int) bool {
	unique := 0
	for _, count := range counts {
		unique += oneIf(count == 1)
	}
	return len(counts) > fewValues && 2*unique > resources
}
