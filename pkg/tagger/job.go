package tagger

import (
	"context"
	"slices"
	"time"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
)

// job is the work in one account and region.
type job struct {
	*Tagger
	place   resource.Place
	events  []event.Targets // what its targets were merged from, if that is known
	emit    func(Step)
	outcome *Outcome

	started time.Time
	reader  *reader
	writer  *cloud.Writer
	decided map[target]bool // resources that a later step must not decide on again
	waiting waitingChanges
}

func (j *job) run(ctx context.Context, targets event.Targets) {
	targets = j.wanted(targets)
	targets.Compact()
	region, problem := j.open(ctx, j.place)
	if problem != nil {
		j.outcome.allTargets = statusFor(problem)
		j.emit(j.newStep(j.regionProblems(problem)))
		return
	}
	j.started = time.Now()
	j.reader, j.writer, j.decided = newReader(j.Tagger, j.place, region), region.Writer(), map[target]bool{}

	selected, unresolved := j.reader.resolve(ctx, targets)
	j.outcome.groupsOf = selected.groupsOf
	if len(selected.instances)+len(selected.groups)+len(selected.fleets)+len(selected.volumes)+len(selected.resources)+len(unresolved) > 0 {
		j.step(ctx, selected, unresolved)
	}
	for _, suffix := range targets.Sweeps {
		j.sweep(ctx, suffix)
	}
	if len(targets.Clusters) > 0 && !slices.Contains(targets.Sweeps, "") {
		j.reader.inv.Among = targets.Clusters // no call finds all that belongs to a cluster
		j.sweep(ctx, "")
	}
	j.outcome.finish()
	j.warnIfTimeRanOutOnRefusals(targets)
}

// warnIfTimeRanOutOnRefusals says that work is left which no retry will do.
func (j *job) warnIfTimeRanOutOnRefusals(all event.Targets) {
	ranOut := func(t event.Targets) bool { return j.outcome.statusOf(t).ranOutOnRefusals() }
	if ranOut(all) || slices.ContainsFunc(j.events, ranOut) {
		j.emit(j.newStep(j.regionProblems(&resource.Problem{Code: resource.Denied, Message: "time ran out for an event of which every write " +
			`so far was refused, so its other writes are not tried again; lift the denial, then run "clustertag sweep"`})))
	}
}

// regionProblems attributes the problems that are not nil to the whole region.
func (j *job) regionProblems(problems ...*resource.Problem) (unresolved []unresolvedTarget) {
	for _, problem := range problems {
		if problem != nil {
			unresolved = append(unresolved, unresolvedTarget{j.outcome.sweep, problem})
		}
	}
	return unresolved
}

func (j *job) newStep(unresolved []unresolvedTarget) Step {
	s := Step{Place: j.place, Report: report.New(j.Writes())}
	for _, u := range unresolved {
		addFindings(j.place, &s.Report, u.id, *u.problem)
	}
	return s
}

// step reads what the selection needs, plans, applies and reports.
func (j *job) step(ctx context.Context, selected selection, unresolved []unresolvedTarget) {
	inv := j.reader.inventory(ctx, selected)
	planned := j.reader.plan(ctx, &inv, selected.volumesToRead())
	if !selected.sweep {
		attached, unread := j.reader.readAttached(ctx, planned)
		unresolved = append(unresolved, unread...)
		if len(attached) > 0 {
			inv.Resources = append(inv.Resources, attached...)
			planned = j.reader.plan(ctx, &inv, selected.volumesToRead())
		}
	}
	s := j.newStep(unresolved)
	s.Plan, s.Instances, s.Inventory, s.Unread = planned, selected.instances, &inv, selected.unread
	s.Plan.Decisions = slices.DeleteFunc(s.Plan.Decisions, func(d plan.Decision) bool {
		t := target{d.Type, d.Resource}
		again := j.decided[t]
		// Of a sweep's page, only the parents can appear on another page.
		if !selected.sweep || d.Type.Spec().Parent {
			j.decided[t] = true
		}
		return again
	})
	var finished []finishedDecision
	for i, d := range s.Plan.Decisions {
		if j.Config.WritesTo(d.Type) {
			s.Report.Summary.Examined++
		}
		if !d.Changes() {
			finished = append(finished, finishedDecision{Decision: &s.Plan.Decisions[i]})
		}
	}
	changes := j.changesOf(selected, &inv, s.Plan.Decisions)
	if selected.sweep && j.Writes() {
		changes = j.waiting.exchange(ctx, changes)
	}
	finished = append(finished, j.apply(ctx, changes, selected.instances, &s.Report)...)
	j.finishStep(s, selected, unresolved, finished)
}

// writeWaiting writes all changes that a sweep has held back, as a step of their own.
func (j *job) writeWaiting(ctx context.Context) {
	changes := j.waiting.takeAll()
	if len(changes) == 0 {
		return
	}
	s := j.newStep(nil)
	finished := j.apply(ctx, changes, nil, &s.Report)
	j.finishStep(s, selection{sweep: true}, nil, finished)
}

func (j *job) finishStep(s Step, selected selection, unresolved []unresolvedTarget, finished []finishedDecision) {
	for _, d := range finished {
		addFindings(j.place, &s.Report, d.Resource, d.Problems...)
	}
	j.outcome.record(selected, unresolved, finished, j.reader.listedBy)
	s.Sweep = selected.sweep
	j.emit(s)
}
