package handler

import (
	"context"
	"errors"
	"log/slog"
	"path"
	"strings"
	"time"

	"github.com/aws/smithy-go"

	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/resource"
)

// listsRegion reports whether an event needs a sweep: the schedule, a change to a cluster's tags, or an omitted response.
func listsRegion(e event.Event) bool {
	return e.Skipped == "" && len(e.Targets.Sweeps)+len(e.Targets.Clusters) > 0
}

// mustForward never holds for a message from the sweeps' own queue. Sending it there again
// would be a loop, which Lambda ends by dropping the message.
func (h *Handler) mustForward(d delivery) bool {
	return h.PartsURL != "" && listsRegion(d.event) && !strings.HasSuffix(d.message.EventSourceARN, ":"+path.Base(h.PartsURL))
}

// forwardSweeps sends the work that lists a region to the sweeps' queue, so that no launch waits for it.
// It returns the deliveries to work on here, and those to try again because they could not be sent.
func (h *Handler) forwardSweeps(ctx context.Context, log *slog.Logger, all []delivery) (here, unsent []delivery) {
	var sweeps []delivery
	for _, d := range all {
		if h.mustForward(d) {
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
	err := send(ctx, h.Queue, h.PartsURL, bodies, sendOptions{senders: maxSenders})
	switch {
	case err == nil:
		log.InfoContext(ctx, "forwarded sweeps", "count", len(bodies), "events", len(sweeps))
		return here, nil
	case isDenial(err):
		log.WarnContext(ctx, "sqs:SendMessage is denied on the sweeps' queue, so this function sweeps, and launches may wait; grant it", "error", err.Error())
		return all, nil
	}
	log.WarnContext(ctx, "cannot forward sweeps; their messages come again", "error", err.Error())
	return here, sweeps
}

// sweepOfEachRegion returns one message for each region, however many of the events need it swept.
func sweepOfEachRegion(sweeps []delivery) (bodies []string) {
	var places []resource.Place
	latestLaunch := map[resource.Place]time.Time{}
	for _, d := range sweeps {
		at := placeOf(d.event)
		latest, seen := latestLaunch[at]
		if !seen {
			places = append(places, at)
		}
		isLaunch := len(d.event.Targets.Sweeps) > 0 && !d.event.IsSweep()
		if isLaunch && d.event.Time.After(latest) {
			latest = d.event.Time
		}
		latestLaunch[at] = latest
	}
	for _, at := range places {
		bodies = append(bodies, event.SweepAfterLaunch(at.Account, at.Region, latestLaunch[at]))
	}
	return bodies
}

func isDenial(err error) bool {
	api, ok := errors.AsType[smithy.APIError](err)
	return ok && strings.HasPrefix(api.ErrorCode(), "AccessDenied")
}
