package writer

import (
	"context"
	"fmt"
	"time"

	"github.com/clustertag/clustertag/pkg/resource"
)

const (
	failuresToPause = 3 // in a row
	pause           = 5 * time.Second
	pausesToGiveUp  = 3

	maxTimeToAnswer = 3 * time.Second
)

// health is how the latest calls to a service have fared.
type health struct {
	works     bool // the latest call did not fail
	failures  int  // in a row
	pauses    int  // how often the writer has paused since the last success
	lastCause string

	timeToAnswer time.Duration // what the next call is expected to take at most
}

func (h *health) note(c *call) {
	_, others := c.byBlame()
	blamedSome := len(others) > 0 && len(others) < len(c.entries)
	if c.answer.Result == resource.Transient && !blamedSome {
		h.works = false
		h.failures++
		h.lastCause = c.answer.Cause
		return
	}
	*h = health{works: true, timeToAnswer: min(2*c.took, maxTimeToAnswer)}
}

// maxInFlight returns how many calls may be under way: only one until the service is known to work.
func (h *health) maxInFlight() int {
	if h.works {
		return maxInFlight
	}
	return 1
}

// wait pauses if the service is failing. It returns an error if no more calls should be made.
func (h *health) wait(ctx context.Context) error {
	err := h.checkTime(ctx)
	if err != nil || h.failures < failuresToPause {
		return err
	}
	if h.pauses == pausesToGiveUp {
		return fmt.Errorf("%d calls in a row failed, the last with %s", h.failures, h.lastCause)
	}
	h.pauses++
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// checkTime returns an error if the context has ended, or is likely to end during a call. If a call
// is cut off, nobody knows whether it wrote.
func (h *health) checkTime(ctx context.Context) error {
	deadline, ok := ctx.Deadline()
	if ok && ctx.Err() == nil && time.Until(deadline) <= h.timeToAnswer {
		return context.DeadlineExceeded
	}
	return ctx.Err()
}
