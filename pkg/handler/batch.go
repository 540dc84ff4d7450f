package handler

import (
	"context"
	"strconv"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/clustertag/clustertag/pkg/report"
)

// retry is a message to deliver again, and the delay before that.
type retry struct {
	*events.SQSMessage
	after time.Duration
}

// unreadableRetryDelay is short, so that an unreadable message soon becomes a dead letter.
const unreadableRetryDelay = 5 * time.Second

// handleBatch answers with the messages to try again.
func (inv *invocation) handleBatch(ctx context.Context, messages []events.SQSMessage) events.SQSEventResponse {
	deliveries, retries := inv.decodeMessages(ctx, messages)
	deliveries, unsent := inv.forwardSweeps(ctx, deliveries)
	for _, d := range append(unsent, inv.run(ctx, deliveries, func(report.Report) {})...) {
		retries = append(retries, retry{d.message, backoff(d.receives())})
	}
	inv.postpone(ctx, retries)
	response := events.SQSEventResponse{BatchItemFailures: []events.SQSBatchItemFailure{}}
	for _, r := range retries {
		response.BatchItemFailures = append(response.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: r.MessageId})
	}
	return response
}

func (inv *invocation) decodeMessages(ctx context.Context, messages []events.SQSMessage) (readable []delivery, unreadable []retry) {
	for _, m := range messages {
		e, err := inv.decode([]byte(m.Body))
		if err != nil {
			inv.log.ErrorContext(ctx, "unreadable message", "messageId", m.MessageId, "error", err.Error())
			unreadable = append(unreadable, retry{&m, unreadableRetryDelay})
			continue
		}
		// If an event of AWS has no time, or a time after its message was sent, use the time of the message.
		ms, err := strconv.ParseInt(m.Attributes["SentTimestamp"], 10, 64)
		if sent := time.UnixMilli(ms); err == nil && !e.IsSweep() && (e.Time.IsZero() || e.Time.After(sent)) {
			e.Time = sent
		}
		readable = append(readable, delivery{e, &m})
	}
	return readable, unreadable
}
