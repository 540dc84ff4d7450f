package tagger

import "github.com/clustertag/clustertag/pkg/resource"

// Retry says whether another try could get more done.
type Retry int

// In rising order of urgency.
const (
	Done    Retry = iota
	Waiting       // something is not visible or not ready; it may also be gone for good
	Late          // likewise, and it is too early to take it for gone
	Refused       // the time ended with changes left, and every call that the event was in was refused
	Failed        // throttling, a server error or a timeout
)

// status is what decides whether an event is retried. docs/operations.md has the rules as a table.
type status struct {
	problems    Retry // what its problems call for, lack of time aside
	outOfTime   bool
	refusedCall bool // one of its writes was sent and refused
	otherCall   bool // one of its writes was sent, and ended in any other way
}

func statusOf(problems ...resource.Problem) (s status) {
	for _, p := range problems {
		switch {
		case p.Lasting, p.Untried:
		case p.OutOfTime:
			s.outOfTime = true
		case p.Code == resource.Failed:
			s.problems = Failed
		case p.Late:
			s.problems = max(s.problems, Late)
		case p.Code == resource.NotFound, p.Code == resource.NotReady:
			s.problems = max(s.problems, Waiting)
		}
	}
	return s
}

func (s status) merge(other status) status {
	return status{max(s.problems, other.problems), s.outOfTime || other.outOfTime, s.refusedCall || other.refusedCall, s.otherCall || other.otherCall}
}

// retry takes no refusal for evidence against an event's other changes, as the refused call may have been shared with another event.
func (s status) retry() Retry {
	switch {
	case !s.outOfTime:
		return s.problems
	case s.refusedCall && !s.otherCall:
		return max(s.problems, Refused)
	}
	return Failed
}
