// Package handler is the Lambda side of clustertag: payloads, partial batch
// failures, retry timing and metrics.
package handler

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambdacontext"

	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// Handler is the tagger function, and also the worker that takes sweeps from their own queue.
type Handler struct {
	Tagger   *tagger.Tagger
	Queue    queueAPI
	PartsURL string    // the sweeps' queue, which a batch's sweeps are forwarded to; if empty, they are done here
	Output   io.Writer // for log lines and metrics
}

// Invoke takes one EventBridge event, and answers with the report; or an SQS
// batch of them, and answers with the messages to retry.
func (h *Handler) Invoke(ctx context.Context, payload []byte) ([]byte, error) {
	var batch struct{ Records *[]events.SQSMessage }
	if json.Unmarshal(payload, &batch) != nil || batch.Records == nil {
		return h.newInvocation(ctx).handleSingleEvent(ctx, payload)
	}
	for _, m := range *batch.Records {
		if m.MessageId == "" {
			return nil, errors.New("the payload has Records, but is not an SQS batch")
		}
	}
	return json.Marshal(h.newInvocation(ctx).handleBatch(ctx, *batch.Records))
}

func (inv *invocation) handleSingleEvent(ctx context.Context, payload []byte) ([]byte, error) {
	e, err := inv.decode(payload)
	if err != nil {
		inv.log.ErrorContext(ctx, "unreadable event", "error", err.Error())
		return nil, fmt.Errorf("unreadable event: %w", err)
	}
	r := report.New(inv.Tagger.Writes())
	if unfinished := inv.run(ctx, []delivery{{Event: e}}, r.Merge); len(unfinished) > 0 {
		return nil, fmt.Errorf("%s in %s, %s is not finished; the log says why", e.Name, e.Account, e.Region)
	}
	r.Sort()
	return marshalAnswer(r)
}

func (h *Handler) decode(data []byte) (event.Event, error) {
	e, err := event.Decode(data)
	e.Skipped = h.Tagger.SkipReason(e)
	switch {
	case err != nil:
		return e, err
	case e.Bare:
		return e, errors.New("a CloudTrail record needs its EventBridge envelope, because only the envelope's account can be trusted")
	case e.Skipped == "" && (e.Account == "" || e.Region == ""):
		return e, errors.New("the envelope lacks its account or region")
	}
	return e, nil
}

// newLogger always logs JSON at the level INFO, whatever Lambda's log settings
// are: "undo" depends on these lines.
func newLogger(ctx context.Context, w io.Writer) *slog.Logger {
	log := slog.New(report.NewLogHandler(w))
	if lc, ok := lambdacontext.FromContext(ctx); ok {
		log = log.With("requestId", lc.AwsRequestID)
	}
	return log
}
