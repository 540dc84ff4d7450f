package handler

import (
	"context"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/report"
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

func (h *Handler) handleBatch(ctx context.Context, messages []events.SQSMessage) events.SQSEventResponse {
	log := newLogger(ctx, h.Output)
	var retries []retry
	var list []event.Event
	var readable []events.SQSMessage
	for _, m := range messages {
		e, err := h.decode([]byte(m.Body))
		if err != nil {
			log.ErrorContext(ctx, "unreadable message", "messageId", m.MessageId, "error", err.Error())
			retries = append(retries, retry{m, unreadableRetryDelay})
			continue
		}
		// If the event has no time, or a later one than its message, use the message's.
		if ms, err := strconv.ParseInt(m.Attributes["SentTimestamp"], 10, 64); err == nil && (e.Time.IsZero() || e.Time.After(time.UnixMilli(ms))) {
			e.Time = time.UnixMilli(ms)
		}
		list, readable = append(list, e), append(readable, m)
	}

	outcomes := h.run(ctx, log, list, func(report.Report) {})
	for i, e := range list {
		if e.Skipped == "" && outcomes[placeOf(e)].TimedOut && h.splitSweep(ctx, log, e) {
			continue
		}
		if !needsRetry(outcomes, e) {
			continue
		}
		receives, _ := strconv.Atoi(readable[i].Attributes["ApproximateReceiveCount"])
		retries = append(retries, retry{readable[i], backoff(receives)})
	}

	h.postpone(ctx, log, retries)
	response := events.SQSEventResponse{BatchItemFailures: []events.SQSBatchItemFailure{}}
	for _, r := range retries {
		response.BatchItemFailures = append(response.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: r.MessageId})
	}
	return response
}

// splitSweep sends a sweep of a whole region, or for a changed cluster, to the parts queue, as sixteen sweeps by
// the last digit of the instance id. Another try would start at the first page
// again, and might never reach the last. A part is never split, so no message
// returns to its own queue.
func (h *Handler) splitSweep(ctx context.Context, log *slog.Logger, e event.Event) bool {
	if h.PartsURL == "" || !slices.Contains(e.Targets.Sweeps, "") && len(e.Targets.Clusters) == 0 {
		return false
	}
	var parts []string
	for _, digit := range "0123456789abcdef" {
		parts = append(parts, event.Sweep(e.Account, e.Region, string(digit)))
	}
	if err := send(ctx, h.Queue, h.PartsURL, parts, 0); err != nil {
		log.WarnContext(ctx, "cannot split a sweep that ran out of time", "account", e.Account, "region", e.Region, "error", err.Error())
		return false
	}
	log.InfoContext(ctx, "split a sweep that ran out of time", "account", e.Account, "region", e.Region, "parts", len(parts))
	return true
}
