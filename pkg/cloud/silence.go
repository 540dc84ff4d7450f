package cloud

import (
	"context"
	"errors"
	"net"
	"sync/atomic"

	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"
)

var (
	// errNoAnswer replaces a call's own timeout, which would pass for the end of the run's time.
	errNoAnswer error = &smithy.GenericAPIError{Code: "NoAnswer", Message: "AWS did not answer in time", Fault: smithy.FaultServer}

	errGivenUp error = &smithy.GenericAPIError{Code: givenUpCode, Message: "an earlier call in this region got no answer", Fault: smithy.FaultClient}
)

const givenUpCode = "NotTried"

// aroundRetries returns an option that puts a function around a call and all of its retries.
func aroundRetries(name string, wrap func(ctx context.Context, call func() error) error) func(*middleware.Stack) error {
	handle := func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (out middleware.InitializeOutput, metadata middleware.Metadata, err error) {
		err = wrap(ctx, func() (err error) {
			out, metadata, err = next.HandleInitialize(ctx, in)
			return err
		})
		return out, metadata, err
	}
	return func(stack *middleware.Stack) error {
		return stack.Initialize.Add(middleware.InitializeMiddlewareFunc(name, handle), middleware.Before)
	}
}

// nameTimeouts gives errNoAnswer for a call whose last retry timed out.
var nameTimeouts = aroundRetries("NameTimeouts", func(ctx context.Context, call func() error) error {
	err := call()
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() && !hasEnded(ctx) {
		return errNoAnswer
	}
	return err
})

// giveUpAfterSilence returns an option for the clients of one Region. Once a call has got no answer, the later ones
// fail at once. Each would otherwise wait for minutes. It must be added after nameTimeouts.
func giveUpAfterSilence() func(*middleware.Stack) error {
	var silent atomic.Bool
	return aroundRetries("GiveUpAfterSilence", func(_ context.Context, call func() error) error {
		if silent.Load() {
			return errGivenUp
		}
		err := call()
		if errors.Is(err, errNoAnswer) {
			silent.Store(true)
		}
		return err
	})
}
