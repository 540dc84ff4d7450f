// Package tagger is the pipeline: resolve, decide, write, report. Events,
// sweeps and dry runs all take this one path.
package tagger

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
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

// Accounts opens a region of an account.
type Accounts interface {
	Open(ctx context.Context, account, region string) (*cloud.Region, error)
}

// Tagger runs the pipeline. A job is its work in one account and region.
type Tagger struct {
	Config   config.Config
	Accounts Accounts
	Apply    bool // write, unless Config.DryRun is set
	// Exhaustive tries every resource. Otherwise the rest is set aside once several similar ones were refused.
	Exhaustive bool
	// Journal, if set, gets the lines that undo reads: an intent before each call that
	// writes, and its outcome after it. A call whose intent it cannot take is not made.
	Journal slog.Handler
}

// Writes reports whether the Tagger changes anything.
func (t *Tagger) Writes() bool { return t.Apply && !t.Config.DryRun }

// Step is a finished piece of a job: its events, or one page of its sweep. A sweep that writes
// gathers changes across pages, and has each in the Report of the step that writes it.
type Step struct {
	resource.Place
	Report report.Report
	Notes  plan.Notes
	Result *Result // set in a job's last step
}

// Result is what a job looked at.
type Result struct {
	Seen  []Seen // for its events, but for their sweeps
	Sweep *Swept // nil if there was none
}

// SkipReason returns why an event is skipped: its own reason, or that the configuration
// has no use for it. It returns "" for an event that calls for work.
func (t *Tagger) SkipReason(e event.Event) string {
	for _, q := range e.Targets.Queries {
		switch option := q.Kind.Spec().Option; {
		case q.By.IsRecorded() && t.Config.NoRecord:
			return `the setting "record" is off`
		case !q.By.IsRecorded() && option != "" && !slices.Contains(t.Config.Resources, option):
			return `the setting "resources" does not have ` + option
		}
	}
	if names := e.Targets.Clusters; len(names) > 0 && (!slices.Contains(t.Config.InheritFrom, config.FromCluster) || !slices.ContainsFunc(names, t.Config.Covers)) {
		return `the setting "inheritFrom" does not have cluster, or "clusters" leaves this one out`
	}
	return e.Skipped
}

// Run does the events that are not skipped, and says for each event whether to try it again. The events of one place are one job,
// and share their calls. emit gets each step, never concurrently. A job that fails does not stop the others.
func (t *Tagger) Run(ctx context.Context, events []event.Event, emit func(Step)) []Retry {
	byPlace, sweeps := map[resource.Place][]*reach{}, map[resource.Place]int{}
	all := make([]reach, len(events))
	for i, e := range events {
		if e.Skipped != "" {
			continue
		}
		all[i] = reach{index: i, targets: e.Targets, shown: e.Shown, time: e.Time, isRecent: e.IsRecent()}
		byPlace[e.Place] = append(byPlace[e.Place], &all[i])
		if e.Targets.ListsRegion() {
			sweeps[e.Place] = 1
		}
	}
	places := slices.SortedFunc(maps.Keys(byPlace), func(a, b resource.Place) int {
		return cmp.Or(cmp.Compare(sweeps[a], sweeps[b]), a.Compare(b)) // new nodes should not wait for a sweep
	})
	t.inEach(places, emit, func(j *job) { j.run(ctx, byPlace[j.Place]) })
	retries := make([]Retry, len(events))
	for i := range all {
		retries[i] = all[i].status.retry()
	}
	return retries
}

const (
	// workers is how many regions are worked on at once. Each has rate limits of its own.
	workers = 8
	// A job that has finished no step for quietTime is mostly waiting, so it gives up its worker and goes on beside
	// the others. That way, a slow account holds up no other. maxJobs limits all jobs together.
	quietTime = 10 * time.Second
	maxJobs   = 64
)

// inEach does a job in each place, and begins them in order.
func (t *Tagger) inEach(places []resource.Place, emit func(Step), do func(*job)) {
	var emitting sync.Mutex
	var jobs errgroup.Group
	jobs.SetLimit(maxJobs)
	busy := make(chan struct{}, workers)
	for _, at := range places {
		busy <- struct{}{}
		jobs.Go(func() error {
			freeWorker := sync.OnceFunc(func() { <-busy })
			defer freeWorker()
			quiet := time.AfterFunc(quietTime, freeWorker)
			defer quiet.Stop()
			do(t.newJob(at, func(s Step) {
				quiet.Reset(quietTime)
				emitting.Lock()
				defer emitting.Unlock()
				emit(s)
			}))
			return nil
		})
	}
	_ = jobs.Wait() // a job reports its errors as findings
}
