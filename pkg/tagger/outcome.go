package tagger

import (
	"slices"

	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/plan"
)

// Retry says whether another try could get more done.
type Retry int

// In rising order of urgency.
const (
	Done    Retry = iota
	Waiting       // something is not visible or not ready; it may also be gone for good
	Failed        // throttling, a server error or a timeout
)

func retryFor(p *plan.Problem) Retry {
	switch {
	case p.Lasting, p.Untried:
		return Done
	case p.Code == plan.Failed:
		return Failed
	case p.Code == plan.NotFound, p.Code == plan.NotReady:
		return Waiting
	}
	return Done
}

// target is a resource, or another thing that an event can ask for.
type target struct {
	kind plan.Type
	id   string
}

// The kinds of target that are not tagged themselves.
const (
	clientTokenTarget plan.Type = "client token"
	nodegroupTarget   plan.Type = "node group"
	sweepTarget       plan.Type = "sweep"
)

func targetsOf(kind plan.Type, ids ...string) (targets []target) {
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

	allTargets Retry  // set if the region could not be opened
	sweep      target // stands for all that a sweep reads
	unfinished map[target]Retry
	groupsOf   map[event.Nodegroup][]string
}

// Retry says whether to retry the event that has these targets.
func (o *Outcome) Retry(t event.Targets) Retry {
	retry := o.allTargets
	for _, target := range o.targetsIn(t) {
		retry = max(retry, o.unfinished[target])
	}
	return retry
}

// targetsIn lists an event's targets, with the groups behind its node groups.
func (o *Outcome) targetsIn(t event.Targets) []target {
	targets := slices.Concat(targetsOf(plan.TypeInstance, t.Instances...), targetsOf(plan.TypeGroup, t.Groups...),
		targetsOf(plan.TypeFleet, t.Fleets...), targetsOf(clientTokenTarget, t.ClientTokens...))
	for _, ng := range t.Nodegroups {
		targets = append(append(targets, targetOfNodegroup(ng)), targetsOf(plan.TypeGroup, o.groupsOf[ng]...)...)
	}
	for _, r := range t.Resources {
		targets = append(targets, target{plan.Type(r.Type), r.ID})
	}
	if len(t.Sweeps)+len(t.Clusters) > 0 {
		targets = append(targets, o.sweep)
	}
	return targets
}

// targetsReaching returns the targets through which an event reaches the instance.
func targetsReaching(i *plan.Instance) []target {
	return slices.Concat(targetsOf(plan.TypeInstance, i.ID), targetsOf(plan.TypeGroup, i.Groups()...),
		targetsOf(plan.TypeFleet, i.Fleets()...), targetsOf(clientTokenTarget, i.ClientToken))
}

func (o *Outcome) mark(retry Retry, targets ...target) {
	for _, t := range targets {
		o.unfinished[t] = max(o.unfinished[t], retry)
	}
}

// record notes a step's problems. listedBy has the groups that list each instance.
func (o *Outcome) record(s selection, unresolved []unresolvedTarget, decisions []plan.Decision, listedBy map[string][]string) {
	for _, u := range unresolved {
		o.mark(retryFor(u.problem), u.target)
		if u.kind == plan.TypeInstance {
			o.mark(retryFor(u.problem), targetsOf(plan.TypeGroup, listedBy[u.id]...)...)
		}
	}
	own := map[target]Retry{} // without what a parent or an instance passes on below
	for _, d := range decisions {
		t := target{d.Type, d.Resource}
		if s.sweep {
			t = o.sweep
		} else if d.Instance != "" {
			t = target{plan.TypeInstance, d.Instance}
		}
		for _, problem := range d.Problems {
			own[t] = max(own[t], retryFor(&problem))
			o.mark(own[t], t)
			if !s.sweep && d.Instance != "" { // an address has an event of its own too
				o.mark(retryFor(&problem), target{d.Type, d.Resource})
			}
		}
	}
	if s.sweep {
		return
	}
	// Retry a parent's event if any of its instances failed, and an instance's if its
	// parent did. One instance's failure does not retry the events of the others.
	for _, i := range s.instances {
		related := targetsReaching(&i)
		retry := Done
		for _, t := range related {
			retry = max(retry, own[t])
		}
		o.mark(retry, related...)
	}
}
