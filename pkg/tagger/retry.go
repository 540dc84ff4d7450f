package tagger

import "github.com/clustertag/clustertag/pkg/resource"

// Retry says whether another try could get more done.
type Retry int

// In rising order of urgency.
const (
	Done    Retry = iota
	Waiting       // something is not visible or not ready; it may also be gone for good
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
		case p.Code == resource.NotFound, p.Code == resource.NotReady:
			s.problems = max(s.problems, Waiting)
		}
	}
	return s
}

func (s status) merge(other status) status {
	return status{max(s.problems, other.problems), s.outOfTime || other.outOfTime, s.refusedCall || other.refusedCall, s.otherCall || other.otherCall}
}

// ranOutOnRefusals reports whether the time ended with nothing but refusals. Another try would
// send the same calls, and end in the same way until the event is a dead letter.
func (s status) ranOutOnRefusals() bool { return s.outOfTime && s.refusedCall && !s.otherCall }

func (s status) retry() Retry {
	if s.outOfTime && !s.ranOutOnRefusals() {
		return Failed
	}
	return s.problems
}
