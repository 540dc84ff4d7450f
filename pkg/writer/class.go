package writer

import (
	"github.com/clustertag/clustertag/pkg/resource"
)

const (
	// samples is how many single resources of a class must be refused before it is set aside.
	samples = 5

	// maxOwnValues is how many values one of the resources' own keys may have and still tell classes
	// apart. A key with more values, such as Name, identifies single resources, and policies do not depend on such a key.
	maxOwnValues = 10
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
// kind and cluster and have the same tags of their own, and they have the same value.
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

// peers is the items of a scope whose resources have the same tags of their own.
type peers struct {
	scope
	own        string
	isRecorded bool
}

type classID struct {
	peers
	value    string
	anyValue bool
}

type ownKey struct {
	scope
	key string
}

// classifier puts items into classes. It lasts for a run, so a class reaches over a sweep's pages.
type classifier struct {
	ownValues map[ownKey]map[string]bool // the values seen for each key; counting stops at maxOwnValues+1
	classes   map[classID]*class

	recordIsRefused bool // some class goes without the record
}

func newClassifier() *classifier {
	return &classifier{ownValues: map[ownKey]map[string]bool{}, classes: map[classID]*class{}}
}

// classify gives each item its class. A class that was set aside gets one more sample for its new members.
func (c *classifier) classify(items []*item) {
	for _, it := range items {
		c.noteOwnValues(it)
	}
	byPeers := map[peers][]*item{}
	for _, it := range items {
		p := c.peersOf(it)
		byPeers[p] = append(byPeers[p], it)
	}
	for p, list := range byPeers {
		anyValue := mostValuesAreUnique(list)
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

func (c *classifier) noteOwnValues(it *item) {
	for key, value := range it.Current {
		id := ownKey{scopeOf(it), key}
		if c.ownValues[id] == nil {
			c.ownValues[id] = map[string]bool{}
		}
		if values := c.ownValues[id]; len(values) <= maxOwnValues {
			values[value] = true
		}
	}
}

func (c *classifier) peersOf(it *item) peers {
	var own []byte
	for _, key := range it.Current.Keys() {
		if key != resource.RecordKey && len(c.ownValues[ownKey{scopeOf(it), key}]) <= maxOwnValues {
			own = resource.AppendTag(own, key, it.Current[key])
		}
	}
	return peers{scopeOf(it), string(own), it.isRecorded()}
}

// mostValuesAreUnique reports whether more than half of the items have a value that no other has.
func mostValuesAreUnique(items []*item) bool {
	counts := map[string]int{}
	for _, it := range items {
		counts[it.value]++
	}
	unique := 0
	for _, count := range counts {
		if count == 1 {
			unique++
		}
	}
	return 2*unique > len(items)
}
