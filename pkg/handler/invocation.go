package handler

import (
	"context"
	"log/slog"
	"strconv"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// notFoundRetryWindow is how long after an event a resource that is not visible yet
// is retried. AWS advises about five minutes.
const notFoundRetryWindow = 15 * time.Minute

// delivery is an event, and the message that holds it. A single event has no message.
type delivery struct {
	event.Event
	message *events.SQSMessage
}

// receives returns how often the message has been delivered, or 0 if it does not say.
func (d delivery) receives() int {
	if d.message == nil {
		return 0
	}
	n, _ := strconv.Atoi(d.message.Attributes["ApproximateReceiveCount"])
	return n
}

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
		case needsRetry(retries[i], d.Event):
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

func needsRetry(retry tagger.Retry, e event.Event) bool {
	// A scheduled sweep has no time, and so does not wait: a node that is launching has its own event.
	return retry == tagger.Failed || retry == tagger.Waiting && time.Since(e.Time).Abs() < notFoundRetryWindow
}
