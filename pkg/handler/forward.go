package handler

import (
	"context"
	"path"
	"strings"
	"time"

	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
)

// listsRegion reports whether an event needs a sweep: the schedule, a change to a cluster's tags, or an omitted response.
func listsRegion(e event.Event) bool {
	return e.Skipped == "" && e.Targets.ListsRegion()
}

// mustForward never holds for a message from the sweeps' own queue. Sending it there again
// would be a loop, which Lambda ends by dropping the message.
func (h *Handler) mustForward(d delivery) bool {
	return h.PartsURL != "" && listsRegion(d.Event) && !strings.HasSuffix(d.message.EventSourceARN, ":"+path.Base(h.PartsURL))
}

// forwardSweeps sends the work that lists a region to the sweeps' queue, so that no launch waits for it.
// It returns the deliveries to work on here, and those to try again because they could not be sent.
func (inv *invocation) forwardSweeps(ctx context.Context, all []delivery) (here, unsent []delivery) {
	var sweeps []delivery
	for _, d := range all {
		if inv.mustForward(d) {
			sweeps = append(sweeps, d)
		} else {
			here = append(here, d)
		}
	}
	if len(sweeps) == 0 {
		return here, nil
	}
	ctx, cancel := queueContext(ctx)
	defer cancel()
	bodies := sweepOfEachRegion(sweeps)
	if err := send(ctx, inv.Queue, inv.PartsURL, bodies, sendOptions{senders: maxSenders}); err != nil {
		inv.log.WarnContext(ctx, "cannot forward sweeps, which takes sqs:SendMessage on the sweeps' queue; their messages come again", "error", err.Error())
		return here, sweeps
	}
	inv.log.InfoContext(ctx, "forwarded sweeps", "count", len(bodies), "events", len(sweeps))
	return here, nil
}

// sweepOfEachRegion returns one message for each region, however many of the events need it swept.
// Unless one of them needs the whole region, the message names their clusters.
func sweepOfEachRegion(sweeps []delivery) (bodies []string) {
	for _, group := range report.GroupBy(sweeps, func(d delivery) resource.Place { return d.Place }) {
		var all event.Targets
		var latestLaunch time.Time
		for _, d := range group {
			all.Add(d.Targets)
			if isLaunch := d.Targets.Sweep && !d.IsSweep(); isLaunch && d.Time.After(latestLaunch) {
				latestLaunch = d.Time
			}
		}
		if all.Sweep {
			all.Clusters = nil
		}
		bodies = append(bodies, event.Sweep(group[0].Place, latestLaunch, all.Clusters...))
	}
	return bodies
}
