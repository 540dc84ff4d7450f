package tagger

import (
	"context"
	"errors"
	"slices"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/report"
)

// job is the work in one place.
type job struct {
	*Tagger
	place   Place
	emit    func(Step)
	outcome *Outcome

	reader  *reader
	writer  *cloud.Writer
	decided map[target]bool // what a later step of this job could meet again
}

func (j *job) run(ctx context.Context, targets event.Targets) {
	targets.Compact()
	region, problem := j.open(ctx, j.place)
	if problem != nil {
		j.outcome.everything = retryFor(problem.Code)
		j.emit(j.newStep(miss{target{sweepTarget, j.place.Account}, problem}))
		return
	}
	j.reader, j.writer, j.decided = newReader(j.Tagger, j.place, region), region.Writer(), map[target]bool{}

	work, misses := j.reader.resolve(ctx, targets)
	j.outcome.groupsOf = work.groupsOf
	if len(work.instances)+len(work.groups)+len(work.fleets)+len(misses) > 0 {
		j.step(ctx, work, misses)
	}
	for _, suffix := range targets.Sweeps {
		j.sweep(ctx, suffix)
	}
}

// sweep works a page at a time. That keeps memory flat, and keeps short the
// time between reading a resource and writing to it, which matters because
// CreateTags overwrites whatever came in between.
func (j *job) sweep(ctx context.Context, suffix string) {
	whole := target{sweepTarget, j.place.Account}
	parents, problems := j.reader.allParents(ctx)
	var misses []miss
	for _, problem := range problems {
		misses = append(misses, miss{whole, problem})
	}
	// Of a split sweep, one part is enough to look after parents without instances.
	if suffix != "" && suffix != "0" {
		parents.groups, parents.fleets = nil, nil
	}
	j.step(ctx, parents, misses)
	problem := j.reader.region.AllInstances(ctx, suffix, func(page []plan.Instance) {
		j.step(ctx, work{instances: page, sweep: true}, nil)
		j.reader.forgetFleets()
	})
	if problem != nil {
		j.outcome.mark(whole, problem.Code)
		j.emit(j.newStep(miss{whole, problem}))
	}
	if j.Survey {
		volumes, problem := j.reader.region.UnattachedVolumes(ctx)
		s := j.newStep()
		if problem != nil {
			s = j.newStep(miss{whole, problem})
		}
		s.Unattached = volumes
		j.emit(s)
	}
	j.outcome.TimedOut = errors.Is(ctx.Err(), context.DeadlineExceeded)
}

func (j *job) newStep(misses ...miss) Step {
	s := Step{Place: j.place, Report: report.New(j.Writes())}
	for _, m := range misses {
		s.Report.Findings = append(s.Report.Findings, j.place.finding(m.id, *m.problem))
	}
	return s
}

// step reads what the work needs, plans, applies and reports.
func (j *job) step(ctx context.Context, w work, misses []miss) {
	s := j.newStep(misses...)
	s.Plan, s.Instances = j.reader.plan(ctx, w), w.instances
	s.Plan.Decisions = slices.DeleteFunc(s.Plan.Decisions, func(d plan.Decision) bool {
		t := target{targetKind(d.Type), d.Resource}
		if j.decided[t] {
			return true
		}
		if !w.sweep || d.Type == plan.TypeGroup || d.Type == plan.TypeFleet {
			j.decided[t] = true
		}
		return false
	})
	j.apply(ctx, s.Plan.Decisions, &s.Report)

	for i := range s.Plan.Decisions {
		d := &s.Plan.Decisions[i]
		if (d.Type != plan.TypeGroup || j.Config.TagGroups) && (d.Type != plan.TypeFleet || j.Config.TagFleets) {
			s.Report.Summary.Examined++
		}
		for _, problem := range d.Problems {
			s.Report.Findings = append(s.Report.Findings, j.place.finding(d.Resource, problem))
		}
	}
	j.outcome.record(w, misses, s.Plan.Decisions, j.reader.listedBy)
	j.emit(s)
}
