// Package tagger is the pipeline: targets, read, plan, apply, report. Events,
// sweeps and dry runs all take this one path.
package tagger

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
)

// Accounts opens a region of an account: a real one or an embedded one.
type Accounts interface {
	Open(ctx context.Context, account, region string) (*cloud.Region, error)
}

// Tagger runs the pipeline. A job is its work in one Place.
type Tagger struct {
	Config   config.Config
	Accounts Accounts
	Apply    bool   // write, unless Config.DryRun is set
	Only     string // if set, the only cluster to work on
	Survey   bool   // in a sweep, also read what is not tagged: all fleets, and unattached volumes

	// Exhaustive tries every resource. Otherwise the rest is set aside once several similar ones were refused.
	Exhaustive bool

	// Journal, if set, gets the lines that undo reads: an intent before each call that
	// writes, and its outcome after it. A call whose intent it cannot take is not made.
	Journal slog.Handler
}

// Writes reports whether the Tagger changes anything.
func (t *Tagger) Writes() bool { return t.Apply && !t.Config.DryRun }

// Step is a finished piece of a job: its targets, or one page of its sweep. A sweep that writes
// gathers changes across pages, and has each in the Report of the step that writes it.
type Step struct {
	resource.Place
	Report     report.Report
	Plan       plan.Plan
	Instances  []plan.Instance
	Inventory  *plan.Inventory                     // what Plan was made on, or nil; it is valid only until emit returns
	Unread     map[resource.Kind]*resource.Problem // the kinds that a sweep could not list whole
	Unattached map[string]plan.Volume              // set only with Tagger.Survey
	Sweep      bool                                // it is a part of a sweep
	Last       bool                                // the job is over; this step is empty
}

const (
	// workers is how many regions are worked on at once. Each has rate limits of its own.
	workers = 8

	// A job that has finished no step for quietTime is mostly waiting, so it gives up its worker and goes on beside
	// the others. That way, a slow account holds up no other. maxJobs limits all jobs together.
	quietTime = 10 * time.Second
	maxJobs   = 64
)

// Run does one job for each place in the batch, and calls emit with each step, never
// concurrently. A job that fails does not stop the others.
func (t *Tagger) Run(ctx context.Context, batch Batch, emit func(Step)) map[resource.Place]*Outcome {
	return t.run(ctx, batch, nil, emit)
}

// RunEvents is Run on the merged targets of events. Where writes have to wait, those of
// the events that reach the fewest instances go first.
func (t *Tagger) RunEvents(ctx context.Context, events []event.Event, emit func(Step)) map[resource.Place]*Outcome {
	batch, byPlace := Batch{}, map[resource.Place][]event.Targets{}
	for _, e := range events {
		if at := (resource.Place{Account: e.Account, Region: e.Region}); t.SkipReason(e) == "" {
			batch.Add(at, e.Targets)
			byPlace[at] = append(byPlace[at], e.Targets)
		}
	}
	return t.run(ctx, batch, byPlace, emit)
}

func (t *Tagger) run(ctx context.Context, batch Batch, events map[resource.Place][]event.Targets, emit func(Step)) map[resource.Place]*Outcome {
	places := batch.places()
	outcomes := make(map[resource.Place]*Outcome, len(places))
	var mu sync.Mutex
	var jobs errgroup.Group
	jobs.SetLimit(maxJobs)
	busy := make(chan struct{}, workers)
	for _, place := range places {
		j := &job{Tagger: t, place: place, events: events[place], outcome: newOutcome(place)}
		outcomes[place] = j.outcome
		busy <- struct{}{}
		jobs.Go(func() error {
			freeWorker := sync.OnceFunc(func() { <-busy })
			defer freeWorker()
			quiet := time.AfterFunc(quietTime, freeWorker)
			defer quiet.Stop()
			j.emit = func(s Step) {
				quiet.Reset(quietTime)
				mu.Lock()
				defer mu.Unlock()
				emit(s)
			}
			j.run(ctx, *batch[place])
			j.emit(Step{Place: place, Last: true})
			return nil
		})
	}
	_ = jobs.Wait() // a job reports its errors as findings
	return outcomes
}

// open returns the region, or why nothing is done there.
func (t *Tagger) open(ctx context.Context, at resource.Place) (*cloud.Region, *resource.Problem) {
	if slices.Contains(t.Config.ExcludeAccounts, at.Account) {
		return nil, &resource.Problem{Code: resource.Ignored, Message: "the account is in excludeAccounts"}
	}
	region, err := t.Accounts.Open(ctx, at.Account, at.Region)
	problem, isProblem := errors.AsType[*resource.Problem](err)
	if err != nil && !isProblem {
		problem = &resource.Problem{Code: resource.Failed, Message: err.Error()}
	}
	if problem == nil && t.Exhaustive {
		region = region.Exhaustive()
	}
	return region, problem
}
