package cloud

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/clustertag/clustertag/pkg/tags"
)

// The tags in a doubted scope are held back, and tried on single resources. One such
// probe that succeeds shows that the denial is not of everything, and releases them.

// refusalsToProbeKeys is from when on every other probe has only one key, because a refusal
// of several does not say which is allowed. Until then a success releases them together.
const refusalsToProbeKeys = 8

type probeState struct {
	byKey       map[string]int // by probeKey
	hadLastTurn bool
}

// probeKey counts all cluster tags as one key, or many clusters would leave no probe for the labels.
func probeKey(key string) string {
	if tags.IsClusterTag(key) {
		return ""
	}
	return key
}

// admit returns those of the tags that can be sent. It holds back or gives up the others.
func (q *writeQueue) admit(p *pending, s tags.Set) tags.Set {
	s = p.stillLacks(s)
	if !q.everRefused {
		return s // spares the usual run the lookups
	}
	for key, value := range s {
		switch worst, _ := q.history.against(p, key, value); {
		case worst.refusals >= refusalsToGiveUp:
			p.refuse(tags.Set{key: value}, refusal{err: worst.last, givenUp: true})
		case worst.refusals >= refusalsToDoubt:
			q.hold(p, key, value)
		default:
			continue
		}
		delete(s, key)
	}
	return s
}

func (q *writeQueue) hold(p *pending, key, value string) {
	if p.held == nil {
		p.held, q.held = tags.Set{}, append(q.held, p)
	}
	p.held[key] = value
}

// reviewHeld queues or gives up the held tags whose doubt has ended.
func (q *writeQueue) reviewHeld() {
	held := q.held
	q.held = nil
	for _, p := range held {
		s := p.held
		p.held = nil
		q.add(p, q.admit(p, s))
	}
}

// probeHasItsTurn lets probes and labels take turns, so that neither waits for all of the other.
func (q *writeQueue) probeHasItsTurn() bool { return len(q.held) > 0 && !q.probes.hadLastTurn }

// probe takes a call to one resource out of the held tags. It returns nil until all
// calls are answered, because an answer may end the doubt.
func (q *writeQueue) probe() *batch {
	if len(q.held) == 0 || len(q.inFlight) > 0 {
		return nil
	}
	best := slices.MinFunc(q.candidates(), compareCandidates)
	var drawn *pending
	if best.worst >= refusalsToProbeKeys && best.worst%4 == 3 {
		// Every fourth goes by chance alone. A resource that is like the refused ones would else hardly get a turn in any run.
		drawn = q.drawHeld()
	}
	p := cmp.Or(drawn, best.pending)
	s := chunkTags(p.held, q.kind.MaxTags)[0]
	if p.triedAlone || best.worst >= refusalsToProbeKeys && best.worst%2 == 0 { // neither holds for a drawn one
		s = tags.Set{best.key: p.held[best.key]}
		q.probes.byKey[probeKey(best.key)]++
	}
	q.probes.hadLastTurn = true
	if p.held = filterTags(p.held, func(key, _ string) bool { return !s.Has(key) }); len(p.held) == 0 {
		p.held, q.held = nil, slices.DeleteFunc(q.held, func(other *pending) bool { return other == p })
	}
	b := &batch{queue: q, writes: []*pending{p}, tags: s}
	b.keepOnly((*pending).stillLacks)
	return b
}

// drawHeld returns a random held resource that is not yet tried and needs no new read, or nil.
func (q *writeQueue) drawHeld() *pending {
	list := slices.DeleteFunc(slices.Clone(q.held), func(p *pending) bool { return p.triedAlone || p.isStale() })
	if len(list) == 0 {
		return nil
	}
	return list[rand.IntN(len(list))]
}

// candidate is a held tag, with what says how much it is like those that were refused.
type candidate struct {
	*pending
	key   string
	stale bool
	likeness
}

type likeness struct {
	clusterRefusals, keyProbes int
	sum, worst                 int // the refusals of all of its scopes together, and of the most refused
}

// compareCandidates puts first what is least like the refused. A small difference is not worth a new read.
func compareCandidates(a, b candidate) int {
	return cmp.Or(cmp.Compare(a.clusterRefusals, b.clusterRefusals), cmp.Compare(a.keyProbes, b.keyProbes),
		trueFirst(!a.triedAlone, !b.triedAlone), trueFirst(!a.stale, !b.stale), cmp.Compare(a.sum, b.sum))
}

// candidates returns the held tags in random order.
func (q *writeQueue) candidates() (list []candidate) {
	known := map[scope]likeness{} // most resources share their tags
	for _, p := range q.held {
		for key, value := range p.held {
			tag := scope{cluster: p.Cluster, kind: p.kind, key: key, value: value}
			l, ok := known[tag]
			if !ok {
				worst, sum := q.history.against(p, key, value)
				l = likeness{q.history[scope{cluster: p.Cluster}].refusals, q.probes.byKey[probeKey(key)], sum, worst.refusals}
				known[tag] = l
			}
			list = append(list, candidate{p, key, p.isStale(), l})
		}
	}
	rand.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	return list
}

// likelyProbes returns up to count held resources, the likeliest to be probed first.
func (q *writeQueue) likelyProbes(count int) (list []*pending) {
	for _, c := range slices.SortedStableFunc(slices.Values(q.candidates()), compareCandidates) {
		if len(list) < count && !slices.Contains(list, c.pending) {
			list = append(list, c.pending)
		}
	}
	return list
}
