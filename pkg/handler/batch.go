package handler

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// retry is a message to deliver again, and the delay before that.
type retry struct {
	events.SQSMessage
	after time.Duration
}

// backoff is the wait after a message's nth receive. Each wait uses up a
// receive, so the queue's maxReceiveCount must be high enough to outlast notFoundRetryWindow.
func backoff(receives int) time.Duration {
	return min(15*time.Second<<min(max(receives-1, 0), 5), 5*time.Minute)
}

// unreadableRetryDelay is short, so that an unreadable message soon becomes a dead letter.
const unreadableRetryDelay = 5 * time.Second

// delivery is a message with the event that it holds.
type delivery struct {
	message events.SQSMessage
	event   event.Event
}

// receives returns how often the message has been delivered, or 0 if it does not say.
func (d delivery) receives() int {
	n, _ := strconv.Atoi(d.message.Attributes["ApproximateReceiveCount"])
	return n
}

func (d delivery) retry() retry { return retry{d.message, backoff(d.receives())} }

func (h *Handler) handleBatch(ctx context.Context, messages []events.SQSMessage) events.SQSEventResponse {
	log := newLogger(ctx, h.Output)
	deliveries, retries := h.decodeMessages(ctx, log, messages)
	deliveries, unsent := h.forwardSweeps(ctx, log, deliveries)
	for _, d := range unsent {
		retries = append(retries, d.retry())
	}

	list := make([]event.Event, len(deliveries))
	for i, d := range deliveries {
		list[i] = d.event
	}
	m, examined := newMetrics(), newExamination(log, h.Tagger)
	outcomes := h.run(ctx, log, m, list, func(s tagger.Step) { examined.addStep(ctx, s) })
	tooLarge := isTooLarge(outcomes)
	for _, d := range deliveries {
		outcome := report.Trigger{Try: d.receives()}
		if tooLarge && listsRegion(d.event) {
			m.TooLarge = 1
			log.WarnContext(ctx, `the region is too large for the function: its sweep ran out of time before it wrote anything, `+
				`and is not tried again; run "clustertag sweep" there`, "account", d.event.Account, "region", d.event.Region)
		} else if needsRetry(outcomes, d.event) {
			retries = append(retries, d.retry())
			outcome.Retry, outcome.RetryInSeconds = true, int(d.retry().after.Seconds())
		}
		examined.addEvent(d.event, outcome)
	}
	examined.write(ctx)
	m.write(h.Output)

	h.postpone(ctx, log, retries)
	response := events.SQSEventResponse{BatchItemFailures: []events.SQSBatchItemFailure{}}
	for _, r := range retries {
		response.BatchItemFailures = append(response.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: r.MessageId})
	}
	return response
}

func (h *Handler) decodeMessages(ctx context.Context, log *slog.Logger, messages []events.SQSMessage) (readable []delivery, unreadable []retry) {
	for _, m := range messages {
		e, err := h.decode([]byte(m.Body))
		if err != nil {
			log.ErrorContext(ctx, "unreadable message", "messageId", m.MessageId, "error", err.Error())
			unreadable = append(unreadable, retry{m, unreadableRetryDelay})
			continue
		}
		// If an event of AWS has no time, or a time after its message was sent, use the time of the message.
		ms, err := strconv.ParseInt(m.Attributes["SentTimestamp"], 10, 64)
		if sent := time.UnixMilli(ms); err == nil && !e.IsSweep() && (e.Time.IsZero() || e.Time.After(sent)) {
			e.Time = sent
		}
		readable = append(readable, delivery{m, e})
	}
	return readable, unreadable
}

// isTooLarge reports whether the invocation had only one region, and its whole time was too short for that region's sweep.
func isTooLarge(outcomes map[resource.Place]*tagger.Outcome) bool {
	all := slices.Collect(maps.Values(outcomes))
	return len(all) == 1 && all[0].TooLarge
}
