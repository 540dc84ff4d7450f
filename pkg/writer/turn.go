package writer

import "slices"

// This file says in which order calls are made. The function's time may end before the search does, so what is likely to be accepted goes first.

// The stages, which are the first thing that calls are ordered by.
const (
	clusterTags = iota // a resource without them outlives its cluster
	// firstTries are the shared calls of classes that have not been accepted yet. They come before the bulk of every rank, so that
	// each rank gets an accepted call early, if its tags can be written at all.
	firstTries
	// promising are the calls of accepted classes, and the first sample of each other class. So an event
	// whose shared calls were refused for another event's sake does not wait for that event's search.
	promising
	doubtful // further samples, and the parts of refused calls
)

// bulkSize orders the first tries: a call with at least this many resources goes before the smaller calls.
const bulkSize = 10

// turn says when a call is made: the lowest first, compared from left to right. The calls of a round have the same turn.
type turn [5]int

func turnOf(c *call) turn {
	var (
		first  = c.entries[0][0]
		rank   = first.Rank                                                      // a launch goes before a change to a whole group
		few    = oneIf(len(c.entries) < bulkSize)                                // a large call writes more, if it is accepted
		step   = int(c.step)                                                     // a wide call may spare the narrow ones
		labels = oneIf(!slices.ContainsFunc(c.entries[0], (*item).isClusterTag)) // cluster tags matter more
		split  = -c.part.split                                                   // the latest first, so that a search which is cut short has written something
	)
	switch {
	case c.step == bySample && first.parked == nil && first.class.samplesLeft == samples:
		return turn{promising, first.doubt(), rank, step, 0}
	case c.step == bySample:
		return turn{doubtful, rank, step, 0, 0}
	case c.part.split > 0:
		return turn{doubtful, rank, 0, labels, split}
	case labels == 0 && c.step <= byKey:
		return turn{clusterTags, step, 0, 0, 0}
	case len(c.unprovenClasses()) == 0:
		return turn{promising, 0, rank, 0, 0}
	}
	return turn{firstTries, rank, few, step, labels}
}

// doubt counts the keys that were refused alone on a resource, unless it has taken another key. So each group of
// like resources has one key tried before any group has a second.
func (p *pending) doubt() (keys int) {
	if len(p.written.Tags) > 0 {
		return 0
	}
	for _, it := range p.items {
		keys += oneIf(it.parked != nil || p.refusals[it.key] != nil)
	}
	return keys
}
