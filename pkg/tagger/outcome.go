package tagger

import (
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

func retryFor(code plan.Code) Retry {
	switch code {
	case plan.Failed:
		return Failed
	case plan.NotFound, plan.NotReady:
		return Waiting
	}
	return Done
}

type target struct {
	kind targetKind
	id   string
}

type targetKind string

const (
	instanceTarget = targetKind(plan.TypeInstance)
	groupTarget    = targetKind(plan.TypeGroup)
	fleetTarget    = targetKind(plan.TypeFleet)
	tokenTarget    = targetKind("client token")
	sweepTarget    = targetKind("sweep")
)

func nodegroupTarget(ng event.Nodegroup) target {
	return target{"node group", ng.Cluster + "/" + ng.Name}
}

// Outcome traces what a job left unfinished back to the targets that asked for
// it, so that only their events are tried again.
type Outcome struct {
	TimedOut bool // a sweep ran out of time

	everything Retry
	sweep      Retry
	unfinished map[target]Retry
	groupsOf   map[event.Nodegroup][]string
}

func newOutcome() *Outcome { return &Outcome{unfinished: map[target]Retry{}} }

// Retry returns what is left of the targets of one event of the job.
func (o *Outcome) Retry(t event.Targets) Retry {
	retry := o.everything
	check := func(kind targetKind, ids []string) {
		for _, id := range ids {
			retry = max(retry, o.unfinished[target{kind, id}])
		}
	}
	check(instanceTarget, t.Instances)
	check(groupTarget, t.Groups)
	check(fleetTarget, t.Fleets)
	check(tokenTarget, t.ClientTokens)
	for _, ng := range t.Nodegroups {
		retry = max(retry, o.unfinished[nodegroupTarget(ng)])
		check(groupTarget, o.groupsOf[ng])
	}
	if len(t.Sweeps) > 0 {
		retry = max(retry, o.sweep)
	}
	return retry
}

func (o *Outcome) mark(t target, code plan.Code) { o.raise(t, retryFor(code)) }

func (o *Outcome) raise(t target, retry Retry) {
	switch {
	case t.kind == sweepTarget:
		o.sweep = max(o.sweep, retry)
	case retry != Done:
		o.unfinished[t] = max(o.unfinished[t], retry)
	}
}

// record notes a step's problems. listedBy has the groups that list an instance.
func (o *Outcome) record(w work, misses []miss, decisions []plan.Decision, listedBy map[string][]string) {
	own := map[target]Retry{}
	for _, m := range misses {
		o.mark(m.target, m.problem.Code)
		if m.kind == instanceTarget {
			for _, name := range listedBy[m.id] {
				o.mark(target{groupTarget, name}, m.problem.Code)
			}
		}
	}
	for _, d := range decisions {
		t := target{targetKind(d.Type), d.Resource}
		if w.sweep {
			t = target{kind: sweepTarget}
		} else if d.Type == plan.TypeVolume {
			t = target{instanceTarget, d.Instance}
		}
		for _, problem := range d.Problems {
			own[t] = max(own[t], retryFor(problem.Code))
			o.mark(t, problem.Code)
		}
	}
	if w.sweep {
		return
	}
	for _, i := range w.instances {
		self := target{instanceTarget, i.ID}
		var parents []target
		for _, name := range i.Groups() {
			parents = append(parents, target{groupTarget, name})
		}
		for _, id := range i.Fleets() {
			parents = append(parents, target{fleetTarget, id})
		}
		// An instance's event also stands for its parents, and theirs for it; but
		// one instance's trouble is not its siblings'.
		retry := own[self]
		for _, parent := range parents {
			retry = max(retry, own[parent])
		}
		for _, t := range append(parents, self, target{tokenTarget, i.ClientToken}) {
			o.raise(t, retry)
		}
	}
}
