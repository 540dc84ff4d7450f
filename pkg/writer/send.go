package writer

import (
	"context"
	"slices"
	"time"
)

const (
	maxInFlight = 4

	// maxReadAge is how long after the start of its read a write may start. The
	// docs promise 5 seconds, which leaves one for calls of unequal speed.
	maxReadAge = 4 * time.Second

	// When a call's read is too old, the resources of the next calls are read again with it, up to these limits.
	// The pace allows about that many calls before the new read is too old, and one read takes that many ids.
	callsAhead     = 20
	resourcesAhead = 200
)

// sender makes the calls of one search.
type sender struct {
	*Writer
	health *health
	search *search
	hooks  chan struct{} // held while Refresh or Prepare runs, for any service
}

// finishedCall is a call that has just got its answer.
type finishedCall struct {
	*call
	took time.Duration
}

// sendRound makes the calls in order, and gives each its answer. It returns an error if it could
// not make them all. It leaves out a call that a new read has made needless.
func (s *sender) sendRound(ctx context.Context, round []*call) error {
	finished, inFlight := make(chan finishedCall, maxInFlight), 0
	waitForAnswer := func() {
		s.health.note(<-finished)
		inFlight--
	}
	defer func() {
		for inFlight > 0 {
			waitForAnswer()
		}
	}()
	for i, c := range round {
		c.dropClosed()
		if len(c.entries) == 0 {
			continue
		}
		for len(finished) > 0 || inFlight >= s.health.maxInFlight() {
			waitForAnswer()
		}
		send, err := s.prepare(ctx, c, round[i+1:])
		if err != nil {
			return err
		}
		if send == nil {
			continue
		}
		inFlight++
		go func() {
			start := time.Now()
			answer := send()
			c.answer = &answer
			finished <- finishedCall{c, time.Since(start)}
		}()
	}
	return nil
}

// prepare waits until the call may be made, and has it decided again if its read is too old by then.
// It returns nil if nothing is left of the call.
func (s *sender) prepare(ctx context.Context, c *call, later []*call) (Send, error) {
	err := s.health.wait(ctx)
	if err == nil && s.Pace != nil {
		err = s.Pace(ctx)
	}
	if err != nil {
		return nil, err
	}
	s.hooks <- struct{}{}
	defer func() { <-s.hooks }()
	if s.Refresh != nil && slices.ContainsFunc(c.writes(), isStale) {
		s.refresh(ctx, c, later)
	}
	err = s.health.checkTime(ctx)
	if err != nil || len(c.entries) == 0 {
		return nil, err
	}
	return s.Prepare(ctx, c.writes(), c.tags())
}

func isStale(w *Write) bool { return time.Since(w.ReadAt) > maxReadAge }

// refresh has a call's resources read again. What remains of the call is then sent however long
// that took, or a slow API would allow no write at all.
func (s *sender) refresh(ctx context.Context, c *call, later []*call) {
	resources := resourcesToRead(c, later)
	writes := make([]*Write, len(resources))
	for i, r := range resources {
		writes[i] = r.Write
	}
	start := time.Now()
	s.Refresh(ctx, writes)
	s.search.update(resources)
	c.entries = slices.DeleteFunc(c.entries, func(e entry) bool {
		wasRead := e.resource() == resources[0] || !e.resource().ReadAt.Before(start)
		return !wasRead
	})
	c.dropClosed()
}

// resourcesToRead returns the resources of a call, and then those of the later calls that fit the limits.
func resourcesToRead(c *call, later []*call) (resources []*pending) {
	seen := map[*pending]bool{}
	for _, next := range append([]*call{c}, later[:min(len(later), callsAhead)]...) {
		next.dropClosed()
		if next != c && len(resources)+len(next.entries) > resourcesAhead {
			break
		}
		for _, e := range next.entries {
			if r := e.resource(); !seen[r] {
				seen[r] = true
				resources = append(resources, r)
			}
		}
	}
	return resources
}
