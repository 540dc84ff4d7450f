package writer

import (
	"slices"
)

// nextRound returns the calls to make now, or none if the search is over. A class of which nothing has
// been accepted is in only one call of a round, so that a denial is known before it has cost many calls.
// So is a resource, because each call's record depends on how the one before has ended.
func (s *search) nextRound() (round []*call) {
	calls := append(s.sharedCalls(), s.sampleCalls()...)
	if len(calls) == 0 {
		return nil
	}
	turns := make([]turn, len(calls))
	for i, c := range calls {
		turns[i] = turnOf(c)
	}
	first := slices.MinFunc(turns, func(a, b turn) int { return slices.Compare(a[:], b[:]) })
	inRound, hasCall := map[*class]bool{}, map[*pending]bool{}
	for i, c := range calls {
		if turns[i] != first || slices.ContainsFunc(c.entries, func(e entry) bool { return hasCall[e.resource()] }) {
			continue
		}
		unproven := c.unprovenClasses()
		if c.step != bySample && slices.ContainsFunc(unproven, func(class *class) bool { return inRound[class] }) {
			continue
		}
		for _, class := range unproven {
			inRound[class] = true
		}
		for _, e := range c.entries {
			hasCall[e.resource()] = true
		}
		round = append(round, c)
	}
	return round
}

// bundle is what items must have in common to be in one call.
type bundle struct {
	setting string // each setting has a permission of its own, which may be missing
	part    part
	step    step
	scope   scope // only the fields that the class's step separates calls by
	labels  bool
	remove  bool
	record  bool
}

func (s *search) bundleOf(it *item) bundle {
	b := bundle{setting: it.kind.SwitchedOnBy(), part: it.part, step: it.class.step, remove: it.remove, record: it.carriesRecord()}
	switch b.step {
	case together:
		b.labels = s.clusterTagsApart && !it.isClusterTag()
	case byKey:
		b.scope.key = it.key
	default:
		b.scope = scopeOf(it)
	}
	return b
}

// entriesOf groups a resource's open items by their bundles, with at most as many tags in a group as one call takes.
// It leaves out the items that are sent alone, and those that wait for another key.
func (s *search) entriesOf(r *pending) (entries []entry) {
	filling := map[bundle]int{} // an index in entries
	for _, it := range r.items {
		if it.closed || it.isSentAlone() {
			continue
		}
		b := s.bundleOf(it)
		i, hasRoom := filling[b]
		hasRoom = hasRoom && len(entries[i])+oneIf(b.record) < r.kind.MaxTags
		switch {
		case hasRoom && len(it.blockers(entries[i])) == 0:
			entries[i] = append(entries[i], it)
		case len(it.blockers(nil)) == 0:
			filling[b], entries = len(entries), append(entries, entry{it})
		}
	}
	return entries
}

func (it *item) isSentAlone() bool {
	return it.class.step == bySample || it.parked != nil && !it.class.withoutRecord
}

// sharedCalls puts the resources that get equal tags into the same calls, as far as their bundles allow.
func (s *search) sharedCalls() (calls []*call) {
	type callID struct {
		bundle
		tags, record string
	}
	filling := map[callID]*call{}
	for _, r := range s.resources {
		for _, e := range s.entriesOf(r) {
			id := callID{s.bundleOf(e[0]), e.fingerprint(), e.record()}
			c := filling[id]
			if c == nil || len(c.entries) == r.kind.MaxBatch {
				c = &call{step: id.step, part: id.part}
				filling[id] = c
				calls = append(calls, c)
			}
			c.entries = append(c.entries, e)
		}
	}
	return calls
}

// sampleCalls returns the calls with one item. For a class that has not been accepted, that is its next sample, and after the
// samples its last try. In an exhaustive search, each member gets a call after the samples.
func (s *search) sampleCalls() (calls []*call) {
	samples, lastTries := map[*class]*item{}, map[*class]*item{}
	for _, r := range s.resources {
		for _, it := range r.items {
			if it.closed || !it.isSentAlone() || len(it.blockers(nil)) > 0 {
				continue
			}
			c := it.class
			if _, isKnown := samples[c]; !isKnown && !c.accepted {
				samples[c] = c.nextSample()
				if c.samplesRefused() || samples[c] == nil {
					samples[c], lastTries[c] = nil, s.lastTry(c)
				}
			}
			if c.accepted || it == samples[c] || it == lastTries[c] || s.exhaustive && samples[c] == nil {
				calls = append(calls, &call{entries: []entry{{it}}, step: bySample})
			}
		}
	}
	return calls
}

// labelsWouldDelayClusterTags reports whether the resources' labels differ so much that the cluster
// tags would take many more calls with them than without them.
func labelsWouldDelayClusterTags(resources []*pending) bool {
	with, without := map[string]bool{}, map[string]bool{}
	for _, r := range resources {
		clusterTags := slices.DeleteFunc(slices.Clone(r.items), func(it *item) bool { return !it.isClusterTag() })
		if len(clusterTags) > 0 && r.kind.MaxBatch > 1 {
			with[entry(r.items).fingerprint()] = true
			without[entry(clusterTags).fingerprint()] = true
		}
	}
	return len(with) > len(without)+maxInFlight
}
