package tagger

import (
	"slices"

	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

// Retry says whether another try could get more done.
type Retry int

// In rising order of urgency.
const (
	Done    Retry = iota
	Waiting       // something is not visible or not ready; it may also be gone for good
	Failed        // throttling, a server error or a timeout
)

// status is what decides whether an event is retried.
type status struct {
	retry       Retry // what its problems call for, lack of time aside
	outOfTime   bool
	refusedCall bool // one of its writes was sent and refused
	otherCall   bool // one of its writes was sent, and ended in any other way
}

func statusFor(p *resource.Problem) status {
	switch {
	case p.Lasting, p.Untried:
		return status{}
	case p.OutOfTime:
		return status{outOfTime: true}
	case p.Code == resource.Failed:
		return status{retry: Failed}
	case p.Code == resource.NotFound, p.Code == resource.NotReady:
		return status{retry: Waiting}
	}
	return status{}
}

func (s status) merge(other status) status {
	return status{max(s.retry, other.retry), s.outOfTime || other.outOfTime, s.refusedCall || other.refusedCall, s.otherCall || other.otherCall}
}

// ranOutOnRefusals reports whether the time ended with nothing but refusals. Another try would
// send the same calls, and end in the same way until the event is a dead letter.
func (s status) ranOutOnRefusals() bool { return s.outOfTime && s.refusedCall && !s.otherCall }

// target is a resource, or another thing that an event can ask for.
type target struct {
	kind resource.Kind
	id   string
}

// The kinds of target that are not tagged themselves.
const (
	clientTokenTarget resource.Kind = "client token"
	nodegroupTarget   resource.Kind = "node group"
	sweepTarget       resource.Kind = "sweep"
)

func targetsOf(kind resource.Kind, ids ...string) (targets []target) {
	for _, id := range ids {
		targets = append(targets, target{kind, id})
	}
	return targets
}

func targetOfNodegroup(ng event.Nodegroup) target {
	return target{nodegroupTarget, ng.Cluster + "/" + ng.Name}
}

// Outcome records which targets a job left unfinished, so that only their
// events are retried.
type Outcome struct {
	TimedOut bool // a sweep ran out of time
	TooLarge bool // and it wrote nothing, although no call failed, so another try would end in the same way

	allTargets status // set if the region could not be opened
	sweep      target // stands for all that a sweep reads
	statuses   map[target]status
	groupsOf   map[event.Nodegroup][]string
}

func newOutcome(at resource.Place) *Outcome {
	return &Outcome{sweep: target{sweepTarget, at.Account}, statuses: map[target]status{}}
}

// finish sets the exported fields.
func (o *Outcome) finish() {
	sweep := o.statuses[o.sweep]
	o.TimedOut = sweep.outOfTime
	o.TooLarge = sweep.outOfTime && !sweep.otherCall && sweep.retry != Failed
}

// Retry says whether to retry the event that has these targets.
func (o *Outcome) Retry(t event.Targets) Retry {
	s := o.statusOf(t)
	if s.outOfTime && !s.ranOutOnRefusals() {
		return Failed
	}
	return s.retry
}

func (o *Outcome) statusOf(t event.Targets) status {
	s := o.allTargets
	for _, target := range o.targetsIn(t) {
		s = s.merge(o.statuses[target])
	}
	return s
}

// targetsIn lists an event's targets, with the groups behind its node groups.
func (o *Outcome) targetsIn(t event.Targets) []target {
	targets := slices.Concat(targetsOf(resource.Instance, t.Instances...), targetsOf(resource.Group, t.Groups...),
		targetsOf(resource.Fleet, t.Fleets...), targetsOf(clientTokenTarget, t.ClientTokens...))
	for _, ng := range t.Nodegroups {
		targets = append(append(targets, targetOfNodegroup(ng)), targetsOf(resource.Group, o.groupsOf[ng]...)...)
	}
	for _, r := range t.Resources {
		targets = append(targets, target{resource.Kind(r.Type), r.ID})
	}
	if len(t.Sweeps)+len(t.Clusters) > 0 {
		targets = append(targets, o.sweep)
	}
	return targets
}

// targetsReaching returns the targets through which an event reaches the instance.
func targetsReaching(i *plan.Instance) []target {
	return slices.Concat(targetsOf(resource.Instance, i.ID), targetsOf(resource.Group, i.Groups()...),
		targetsOf(resource.Fleet, i.Fleets()...), targetsOf(clientTokenTarget, i.ClientToken))
}

func (o *Outcome) mark(s status, targets ...target) {
	for _, t := range targets {
		o.statuses[t] = o.statuses[t].merge(s)
	}
}

// finishedDecision is a decision that nothing more is done about, and how its calls ended.
type finishedDecision struct {
	*plan.Decision
	calls status
}

// record notes how a step went. listedBy has the groups that list each instance.
func (o *Outcome) record(s selection, unresolved []unresolvedTarget, decisions []finishedDecision, listedBy map[string][]string) {
	for _, u := range unresolved {
		o.mark(statusFor(u.problem), u.target)
		if u.kind == resource.Instance {
			o.mark(statusFor(u.problem), targetsOf(resource.Group, listedBy[u.id]...)...)
		}
	}
	own := map[target]status{} // without what a parent or an instance passes on below
	for _, d := range decisions {
		decided := d.calls
		for _, problem := range d.Problems {
			decided = decided.merge(statusFor(&problem))
		}
		if s.sweep {
			o.mark(decided, o.sweep)
			continue
		}
		t := target{d.Type, d.Resource}
		o.mark(decided, t) // an instance's address has an event of its own too
		if d.Instance != "" {
			t = target{resource.Instance, d.Instance}
			o.mark(decided, t)
		}
		own[t] = own[t].merge(decided)
	}
	if s.sweep {
		return
	}
	// Retry a parent's event if any of its instances failed, and an instance's if its
	// parent did. One instance's failure does not retry the events of the others.
	for _, i := range s.instances {
		related := targetsReaching(&i)
		var shared status
		for _, t := range related {
			shared = shared.merge(own[t])
		}
		o.mark(shared, related...)
	}
}
