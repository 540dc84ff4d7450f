package cloud

import (
	"context"
	"time"

	"github.com/aws/smithy-go/middleware"
)

const callTimeout = 30 * time.Second

// answer is how a call ended.
type answer struct {
	*batch
	err error
}

// send records a batch and starts its call. The answer arrives on the channel.
func (w *Writer) send(ctx context.Context, b *batch, answers chan<- answer) {
	writes := writesOf(b.writes)
	done := func(error, bool) {}
	if w.Record != nil {
		var err error
		if done, err = w.Record(writes, b.tags); err != nil {
			answers <- answer{b, err}
			return
		}
	}
	for i, write := range writes { // the call gets copies, because Refresh may change a Write meanwhile
		writes[i] = &Write{Resource: write.Resource, Propagate: write.Propagate}
	}
	call := driver.tag
	if w.remove {
		call = driver.untag
	}
	// Ctrl-C does not cancel a call that has begun, so that the report has its result.
	deadline := time.Now().Add(callTimeout)
	if d, ok := ctx.Deadline(); ok && d.Before(deadline) {
		deadline = d
	}
	go func() {
		ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline)
		defer cancel()
		lost := new(bool)
		err := call(drivers[b.writes[0].kind], context.WithValue(ctx, lostAnswerKey{}, lost), w.region, writes, b.tags)
		done(err, err != nil && (*lost || !isRefusal(err)))
		answers <- answer{b, err}
	}()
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
