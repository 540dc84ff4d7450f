package cloud

import (
	"context"
	"time"

	"github.com/aws/smithy-go/middleware"

	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/writer"
)

const callTimeout = 30 * time.Second

// prepare records a call, and returns the function that makes it.
func (w *Writer) prepare(ctx context.Context, k *resource.Spec, writes []*Write, s resource.Tags) (writer.Send, error) {
	done := func(error, bool) {}
	if w.Record != nil {
		var err error
		done, err = w.Record(writes, s)
		if err != nil {
			return nil, err
		}
	}
	copies := make([]*Write, len(writes)) // Refresh may change a Write while the call is under way
	for i, write := range writes {
		copies[i] = &Write{Resource: write.Resource, Propagate: write.Propagate}
	}
	call, miss := drivers[k].tag, writer.Gone
	if w.remove {
		call = drivers[k].untag
	}
	if k.MayRefuseTags {
		miss = writer.Refused
	}
	return func() writer.Answer {
		callCtx, cancel := callContext(ctx)
		defer cancel()
		lost := new(bool)
		err := call(context.WithValue(callCtx, lostAnswerKey{}, lost), w.region, copies, s)
		if isOutOfTime(err) && !hasEnded(ctx) {
			err = errNoAnswer
		}
		done(err, err != nil && (*lost || !isRefusal(err)))
		return answerOf(err, resourceIDs(copies), miss)
	}, nil
}

// callContext keeps only the deadline. Ctrl-C does not cancel a call that has begun, so that the report has its result.
func callContext(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline := time.Now().Add(callTimeout)
	if d, ok := ctx.Deadline(); ok && d.Before(deadline) {
		deadline = d
	}
	return context.WithDeadline(context.WithoutCancel(ctx), deadline)
}

// lostAnswerKey is the key of a *bool in the context of a write.
type lostAnswerKey struct{}

// noteLostAnswers sets that bool if any attempt of a write may have taken effect. The
// SDK returns only the last attempt's error, which can be a refusal after a lost answer.
func noteLostAnswers(stack *middleware.Stack) error {
	note := func(ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler) (middleware.DeserializeOutput, middleware.Metadata, error) {
		out, metadata, err := next.HandleDeserialize(ctx, in)
		if lost, ok := ctx.Value(lostAnswerKey{}).(*bool); ok && err != nil && !isRefusal(err) {
			*lost = true
		}
		return out, metadata, err
	}
	return stack.Deserialize.Add(middleware.DeserializeMiddlewareFunc("NoteLostAnswers", note), middleware.Before)
}
