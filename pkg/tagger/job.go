package tagger

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/writer"
)

// job is the work in one account and region.
type job struct {
	*Tagger
	resource.Place
	emit      func(Step)
	inventory *resource.Inventory
	clusters  []string              // if not empty, the only clusters to work on
	decided   map[resource.Ref]bool // resources that a later step must not decide on again
	recent    map[resource.Ref]resource.Shown

	// open sets these.
	region *cloud.Region
	writer *writer.Writer
}

func (t *Tagger) newJob(at resource.Place, emit func(Step)) *job {
	return &job{Tagger: t, Place: at, emit: emit, inventory: resource.NewInventory(at), decided: map[resource.Ref]bool{}, recent: map[resource.Ref]resource.Shown{}}
}

// open opens the region, or returns why nothing is done there.
func (j *job) open(ctx context.Context) *resource.Problem {
	if slices.Contains(j.Config.ExcludeAccounts, j.Account) {
		return &resource.Problem{Code: resource.Ignored, Message: "the account is in excludeAccounts"}
	}
	region, err := j.Accounts.Open(ctx, j.Account, j.Region)
	if problem, isProblem := errors.AsType[*resource.Problem](err); isProblem {
		return problem
	} else if err != nil {
		return &resource.Problem{Code: resource.Failed, Message: err.Error()}
	}
	j.region = new(*region) // a copy, as the job sets its options
	j.region.Exhaustive = j.Exhaustive
	j.writer = &writer.Writer{Send: region.Send, Pace: region.Pace, DecideAgain: j.decideAgain, Journal: j.Journal, Exhaustive: j.Exhaustive}
	return nil
}

// run does the events, and gives each its status.
func (j *job) run(ctx context.Context, events []*reach) {
	last := j.newStep()
	last.Result = &Result{}
	defer func() { j.emit(last) }()
	if problem := j.open(ctx); problem != nil {
		last.addFindings(j.Account, *problem)
		for _, e := range events {
			e.status = statusOf(*problem)
		}
		return
	}
	last.Result.Seen = j.runEvents(ctx, events)
	if sweeps := slices.DeleteFunc(slices.Clone(events), func(e *reach) bool { return !e.targets.ListsRegion() }); len(sweeps) > 0 {
		last.Result.Sweep = j.runSweep(ctx, sweeps)
	}
}

// decide is the only read loop. It plans, reads what the plan asks for, and plans again, so only what concerns members is
// read. It ends, because load leaves an entry for each need, even if its read fails.
func (j *job) decide(ctx context.Context, inv *resource.Inventory, req plan.Request, load loadFunc) plan.Plan {
	req.Clusters, req.Recent, req.Now = j.clusters, j.recent, time.Now().Unix()
	for {
		p := plan.Make(inv, req, &j.Config)
		if len(p.Needs) == 0 {
			return p
		}
		load(ctx, inv, p.Needs)
	}
}

type loadFunc func(context.Context, *resource.Inventory, []resource.Query)

// decideOnce decides on the resources, and on their parents and disks, but for those that an earlier step has decided on.
func (j *job) decideOnce(ctx context.Context, refs []resource.Ref) plan.Plan {
	return j.decide(ctx, j.inventory, plan.Request{Refs: refs, Wanted: func(ref resource.Ref) bool { return !j.decided[ref] }}, j.region.Load)
}

func (j *job) newStep() Step { return Step{Place: j.Place, Report: report.New(j.Writes())} }

func (s *Step) addFindings(name string, problems ...resource.Problem) {
	s.Report.AddFindings(s.Place, name, problems...)
}

// addResult reports how a write ended, and returns its status.
func (s *Step) addResult(r writer.Result) status {
	for _, c := range r.Changes {
		s.Report.AddChange(c)
	}
	if r.Warning != nil {
		s.addFindings(s.Account, *r.Warning)
	}
	problems := slices.Concat(r.Problems, r.Refusals)
	for i := len(r.Problems); i < len(problems); i++ { // what a read shows, a write may still not find
		problems[i].Late = problems[i].Late || r.IsNew && problems[i].Code == resource.NotFound
	}
	s.addFindings(r.Resource, problems...)
	return statusOf(problems...).merge(status{refusedCall: r.RefusedCalls > 0, otherCall: r.Calls > r.RefusedCalls})
}
