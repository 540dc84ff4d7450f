package handler

import (
	"context"
	"log/slog"
	"time"

	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// invocation is one run of the function.
type invocation struct {
	*Handler
	log     *slog.Logger
	started time.Time
	metrics *metrics
	seen    map[resource.Place][]tagger.Seen
	// tooLarge means that the invocation had only one region, and its whole time was too short for that region's sweep.
	tooLarge bool
}

func (h *Handler) newInvocation(ctx context.Context) *invocation {
	return &invocation{Handler: h, log: newLogger(ctx, h.Output), started: time.Now().UTC(), metrics: newMetrics(), seen: map[resource.Place][]tagger.Seen{}}
}

// run does the events as one batch, and returns those to try again. collect gets the report of each step.
func (inv *invocation) run(ctx context.Context, deliveries []delivery, collect func(report.Report)) (unfinished []delivery) {
	list := make([]event.Event, len(deliveries))
	for i, d := range deliveries {
		list[i] = d.Event
		if d.Skipped != "" {
			inv.log.InfoContext(ctx, "skipped", "event", d.Name, "reason", d.Skipped)
		}
	}
	work, cancel := workContext(ctx)
	defer cancel()
	t := *inv.Tagger
	t.Journal = inv.log.Handler()
	retries := t.Run(work, list, func(s tagger.Step) {
		inv.takeStep(ctx, s, list)
		collect(s.Report)
	})

	triggers := make([]report.Trigger, len(deliveries))
	for i, d := range deliveries {
		triggers[i] = report.Trigger{Event: d.Name, EventTime: d.Time.UTC(), Try: d.receives()}
		switch {
		case inv.tooLarge && listsRegion(d.Event) && d.message != nil:
			inv.metrics.TooLarge = 1
			inv.log.WarnContext(ctx, `the region is too large for the function: its sweep ran out of time before it wrote anything, `+
				`and is not tried again; run "clustertag sweep" there`, "account", d.Account, "region", d.Region)
		case retries[i] == tagger.Refused && d.isLastTry():
			inv.log.WarnContext(ctx, `time ran out on the last try of an event of which every write so far was refused, so its other writes are not made; `+
				`lift the denial, then run "clustertag sweep"`, "account", d.Account, "region", d.Region, "event", d.Name)
		case d.needsRetry(retries[i]):
			unfinished, triggers[i].Retry = append(unfinished, d), true
			if d.message != nil {
				triggers[i].RetryInSeconds = int(backoff(d.receives()).Seconds())
			}
		}
	}
	inv.logExamined(ctx, triggers)
	inv.metrics.write(inv.Output)
	return unfinished
}

// workContext ends early enough to report which messages are unfinished. If Lambda ended
// the invocation, the whole batch would be retried.
func workContext(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, ok := ctx.Deadline()
	if !ok {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, deadline.Add(-min(10*time.Second, time.Until(deadline)/4)))
}

// takeStep logs a step as soon as it is done. Its writes have been logged with their calls.
func (inv *invocation) takeStep(ctx context.Context, s tagger.Step, list []event.Event) {
	unlogged := s.Report
	if unlogged.Applied {
		unlogged.Changes = nil
	}
	unlogged.Log(ctx, inv.log)
	inv.metrics.count(s.Report)
	if s.Result == nil {
		return
	}
	inv.seen[s.Place] = s.Result.Seen
	inv.metrics.noteLaunches(s.Result, list)
	swept := s.Result.Sweep
	inv.tooLarge = len(inv.seen) == 1 && swept != nil && swept.TooLarge
	if swept != nil {
		report.LogSwept(ctx, inv.log, s.Place, swept.Summary)
	}
}
