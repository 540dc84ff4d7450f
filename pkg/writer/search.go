package writer

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
)

// search is the state of one Apply, for one service.
type search struct {
	resources  []*pending // in the order of their ranks
	classes    *classifier
	exhaustive bool

	clusterTagsApart bool // cluster tags share no call with labels
	splits           int
}

// part marks items that were split off a refused call. Only items of the same part share a call.
// The zero value is for items that were never split off.
type part struct{ split, piece int }

func newSearch(resources []*pending, classes *classifier, exhaustive bool) *search {
	s := &search{resources: resources, classes: classes, exhaustive: exhaustive}
	s.update(s.resources)
	s.clusterTagsApart = labelsWouldDelayClusterTags(s.resources)
	return s
}

// update takes in the tags that the resources are to get now.
func (s *search) update(resources []*pending) {
	var added []*item
	for _, r := range resources {
		added = append(added, r.updateItems()...)
	}
	s.classes.classify(added)
}

// takeAnswer closes the items that an answer settles. The others are in a later round.
func (s *search) takeAnswer(c *call) {
	a := c.answer
	for i, e := range c.entries {
		e.resource().noteCall(c.changes[i], a)
	}
	blamed, others := c.byBlame()
	switch {
	case a.Result == resource.Accepted:
		for _, it := range slices.Concat(c.entries...) {
			s.noteAccepted(it)
			it.close()
			it.class.accept()
		}
	case a.Result == resource.Refused:
		s.takeRefusal(c, blamed, others)
	case len(blamed) > 0:
		refuse(blamed, a)
	case a.Result == resource.Gone:
		s.split(nil, others)
	default:
		refuse(others, a) // no resource is at fault, so smaller calls would fail too
	}
}

func (p *pending) noteCall(c report.Change, a *resource.Answer) {
	p.calls++
	if a.Result == resource.Refused {
		p.refusedCalls++
	}
	if a.Result == resource.Accepted {
		p.written, p.sentRecord = joined(p.written, c), cmp.Or(c.Tags[resource.RecordKey], p.sentRecord)
	} else if a.Unconfirmed {
		p.unconfirmed, p.mustRead = joined(p.unconfirmed, c), p.isRecorded()
	}
}

// takeRefusal narrows the next calls down. An item is refused only by a call that has no other
// item, so an error that names the wrong resource costs that resource nothing.
func (s *search) takeRefusal(c *call, blamed, others []entry) {
	unproven := c.unprovenClasses()
	for _, class := range unproven {
		class.lastRefusal = c.answer.Problem
		if c.hasOneItem() && c.entries[0][0] == class.nextSample() {
			class.samplesLeft = max(class.samplesLeft-1, 0)
		}
		class.step = stepAfter(c, len(blamed) > 0 && len(others) > 0)
	}
	switch {
	case c.hasOneItem():
		c.entries[0][0].refuseAlone(c)
	case len(unproven) > 0 && len(others) > 0:
		s.split(blamed, nil)
	case len(unproven) > 0: // at the classes' next step, each key gets a call of its own
	case len(others) > 0:
		s.split(blamed, others)
	default:
		s.split(slices.Collect(slices.Chunk(c.entries[0], 1)), nil) // one resource, key by key
	}
}

// stepAfter returns the step that follows a refused call. It skips the steps that would make the
// same call again, unless the call will now lack a resource that was blamed.
func stepAfter(c *call, someBlamed bool) step {
	next := min(c.step+1, bySample)
	switch {
	case someBlamed:
		return next
	case c.hasOneScope():
		return bySample
	case c.hasOneKey():
		return max(next, byKindAndCluster)
	}
	return next
}

// split gives each entry in alone a part of its own. It cuts halved in two, and gives each half a part.
func (s *search) split(alone, halved []entry) {
	s.splits++
	pieces := append([][]entry{halved[:len(halved)/2], halved[len(halved)/2:]}, slices.Collect(slices.Chunk(alone, 1))...)
	for n, piece := range pieces {
		for _, it := range slices.Concat(piece...) {
			it.part = part{s.splits, n}
		}
	}
}

func refuse(entries []entry, a *resource.Answer) {
	for _, it := range slices.Concat(entries...) {
		it.refuse(&a.Problem)
	}
}

// finish gives each item that is still open its refusal. stopped is why no more calls were made, or nil.
func (s *search) finish(stopped error) {
	isSetAside := map[*class]bool{}
	for _, c := range s.classes.classes {
		isSetAside[c] = !c.accepted && !s.exhaustive && (c.samplesRefused() || c.nextSample() == nil) && s.lastTry(c) == nil
	}
	for _, r := range s.resources {
		var waiting []*item
		for _, it := range r.items {
			switch {
			case it.closed:
			case len(it.blockers(nil)) > 0:
				waiting = append(waiting, it)
			case isSetAside[it.class] && it.parked != nil:
				it.refuse(it.parked)
			case isSetAside[it.class]:
				untried := it.class.lastRefusal
				untried.Untried = true
				it.refuse(&untried)
			default:
				it.refuse(notSent(it.kind.Action(it.remove), stopped))
			}
		}
		for _, it := range waiting {
			it.refuse(it.refusalOfBlocker())
		}
	}
	for _, c := range s.classes.classes {
		c.members, c.triedWithoutRecord = nil, c.triedWithoutRecord && c.samplesRefused()
	}
}

func notSent(action string, why error) *resource.Problem {
	message := action + " was not tried: " + resource.ErrorText(why)
	return &resource.Problem{Code: resource.Failed, Message: message, OutOfTime: errors.Is(why, context.DeadlineExceeded)}
}
