package cloud

import (
	"cmp"
	"context"
	"time"

	"github.com/aws/smithy-go/middleware"
	"github.com/clustertag/clustertag/pkg/resource"
)

const callTimeout = 30 * time.Second

// Pace waits until the region's pace allows another write.
func (r *Region) Pace(ctx context.Context) error {
	if r.pace != nil && r.pace.Wait(ctx) != nil {
		return cmp.Or(ctx.Err(), context.DeadlineExceeded) // Wait does not begin a wait that would outlast the deadline
	}
	return ctx.Err()
}

// Send makes one call that changes tags.
func (r *Region) Send(ctx context.Context, c resource.Call) resource.Answer {
	callCtx, cancel := callContext(ctx)
	defer cancel()
	lost := new(bool)
	err := driverOf(c.Kind, resource.ByID).write(context.WithValue(callCtx, lostAnswerKey{}, lost), r, c)
	if err == nil {
		return resource.Answer{Result: resource.Accepted}
	}
	if isOutOfTime(err) && !hasEnded(ctx) {
		err = errNoAnswer
	}
	a := resource.Answer{
		Result: resource.Refused, Err: err, Cause: errorText(err), Problem: *writeProblem(c, err),
		Named: namedIn(err, c.IDs), Unconfirmed: *lost || !isRefusal(err),
	}
	switch {
	case isTransient(err):
		a.Result = resource.Transient
	case a.Problem.Code == resource.NotFound:
		a.Result = resource.Gone
	}
	return a
}

// writeProblem says why a call did not change a resource.
func writeProblem(c resource.Call, err error) *resource.Problem {
	k, code := c.Kind.Spec(), classify(err)
	action := k.Action(c.Remove)
	switch {
	case isTransient(err):
		return failed(action, err)
	case code == resource.Denied && c.Remove:
		return &resource.Problem{Code: code, Message: action + " is denied; undo needs credentials that may delete tags"}
	case code == resource.Denied && k.LabelsOnly:
		return &resource.Problem{Code: code, Message: action + " is denied on " + k.Kind.Plural() + "; check the template parameters " + k.Parameter() + " and ExtraTagKeys"}
	case code == resource.Denied:
		return denied(action)
	case k.MayRefuseTags:
		return &resource.Problem{Code: resource.Denied, Message: action + " was refused for the " + string(k.Kind) + ": " + errorText(err)}
	case code == resource.NotFound:
		return &resource.Problem{Code: code, Message: action + " did not find it: it is gone, or not visible yet"}
	case code == resource.Failed:
		return failed(action, err)
	}
	return &resource.Problem{Code: code, Message: action + " was refused: " + errorText(err)}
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
