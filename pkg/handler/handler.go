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
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambdacontext"

	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// notFoundRetryWindow is how long after an event a resource that is not visible yet
// is retried. AWS advises about five minutes.
const notFoundRetryWindow = 15 * time.Minute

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
		return h.handleSingleEvent(ctx, payload)
	}
	for _, m := range *batch.Records {
		if m.MessageId == "" {
			return nil, errors.New("the payload has Records, but is not an SQS batch")
		}
	}
	return json.Marshal(h.handleBatch(ctx, *batch.Records))
}

func (h *Handler) handleSingleEvent(ctx context.Context, payload []byte) ([]byte, error) {
	log := newLogger(ctx, h.Output)
	e, err := h.decode(payload)
	if err != nil {
		log.ErrorContext(ctx, "unreadable event", "error", err.Error())
		return nil, fmt.Errorf("unreadable event: %w", err)
	}
	r, m := report.New(h.Tagger.Writes()), newMetrics()
	examined := newExamination(log, h.Tagger)
	outcomes := h.run(ctx, log, m, []event.Event{e}, func(s tagger.Step) {
		r.Merge(s.Report)
		examined.addStep(ctx, s)
	})
	unfinished := needsRetry(outcomes, e)
	examined.addEvent(e, report.Trigger{Retry: unfinished})
	examined.write(ctx)
	m.write(h.Output)
	if unfinished {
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

func placeOf(e event.Event) resource.Place {
	return resource.Place{Account: e.Account, Region: e.Region}
}

// run does the events as one batch. Each write is logged with its call, and the rest of
// a step as soon as that is done.
func (h *Handler) run(ctx context.Context, log *slog.Logger, m *metrics, list []event.Event, collect func(tagger.Step)) map[resource.Place]*tagger.Outcome {
	for _, e := range list {
		if e.Skipped != "" {
			log.InfoContext(ctx, "skipped", "event", e.Name, "reason", e.Skipped)
			continue
		}
		m.noteEvent(e)
	}
	// Stop early enough to report which messages are unfinished. If Lambda ended
	// the invocation, the whole batch would be retried.
	work := ctx
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		work, cancel = context.WithDeadline(ctx, deadline.Add(-min(10*time.Second, time.Until(deadline)/4)))
		defer cancel()
	}
	logging := *h.Tagger
	logging.Journal = log.Handler()
	return logging.RunEvents(work, list, func(s tagger.Step) {
		unlogged := s.Report
		if unlogged.Applied {
			unlogged.Changes = nil
		}
		unlogged.Log(ctx, log)
		m.count(s)
		collect(s)
	})
}

func needsRetry(outcomes map[resource.Place]*tagger.Outcome, e event.Event) bool {
	if e.Skipped != "" {
		return false
	}
	switch outcomes[placeOf(e)].Retry(e.Targets) {
	case tagger.Failed:
		return true
	case tagger.Waiting:
		// A scheduled sweep has no time, and so is not retried for this: a node that is launching has its own event.
		age := time.Since(e.Time)
		return age < notFoundRetryWindow && age > -notFoundRetryWindow
	}
	return false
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
