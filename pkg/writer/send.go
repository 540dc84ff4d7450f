package writer

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
)

const (
	maxInFlight = 4
	// maxReadAge is how long after the start of its read a write may start. The
	// docs promise 5 seconds, which leaves one for calls of unequal speed. They also
	// say that a write follows its second read at once, however long that read took.
	maxReadAge = 4 * time.Second
	// When a call's read is too old, the resources of the next calls are read again with it, up to these limits.
	// The pace allows about that many calls before the new read is too old, and one read takes that many ids.
	callsAhead     = 20
	resourcesAhead = 200
)

// sender makes the calls of one search.
type sender struct {
	*Writer
	health    *health
	search    *search
	preparing chan struct{} // held while a call of any service is decided again or journalled
}

// run sends round after round. It returns an error if it has to stop before the search is over.
func (s *sender) run(ctx context.Context) error {
	for {
		round := s.search.nextRound()
		if len(round) == 0 {
			return nil
		}
		err := s.sendRound(ctx, round)
		for _, c := range round {
			if c.answer != nil {
				s.search.takeAnswer(c)
			}
		}
		if err != nil {
			return err
		}
	}
}

// sendRound makes the calls in order, and gives each its answer. It returns an error if it could
// not make them all. It leaves out a call that a new read has made needless.
func (s *sender) sendRound(ctx context.Context, round []*call) error {
	finished, inFlight := make(chan *call, maxInFlight), 0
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
		if err := s.prepare(ctx, c, round[i+1:]); err != nil {
			return err
		}
		if len(c.entries) == 0 {
			continue
		}
		inFlight++
		request := c.request()
		go func() {
			start := time.Now()
			answer := s.Send(ctx, request)
			c.answer, c.took = &answer, time.Since(start)
			if c.intent != nil {
				c.intent.End(ctx, answer.Err, answer.Unconfirmed)
			}
			finished <- c
		}()
	}
	return nil
}

// prepare waits until the call may be made, has it decided again if its read is too old by then, and records the
// intent of what is left of it.
func (s *sender) prepare(ctx context.Context, c *call, later []*call) error {
	if err := s.health.wait(ctx); err != nil {
		return err
	}
	if err := s.Pace(ctx); err != nil {
		return err
	}
	s.preparing <- struct{}{}
	defer func() { <-s.preparing }()
	if slices.ContainsFunc(c.entries, func(e entry) bool { return e.resource().mustRead || time.Since(e.resource().ReadAt) > maxReadAge }) {
		s.decideAgain(ctx, resourcesToRead(c, later))
		c.dropClosed() // what remains is sent however long that took, or a slow API would allow no write at all
	}
	if err := s.health.checkTime(ctx); err != nil || len(c.entries) == 0 {
		return err
	}
	c.keepEqualRecords()
	for _, e := range c.entries {
		change := e.change(c.record)
		change.Status = report.Written
		c.changes = append(c.changes, change)
	}
	if s.Journal == nil {
		return nil
	}
	var err error
	if c.intent, err = report.BeginCall(ctx, s.Journal, c.changes); err != nil {
		return fmt.Errorf("its intent could not be recorded: %w", err)
	}
	return nil
}

func (s *sender) decideAgain(ctx context.Context, resources []*pending) {
	stale := make([]*Write, len(resources))
	for i, p := range resources {
		stale[i] = p.Write
	}
	for i, fresh := range s.DecideAgain(ctx, stale) {
		p := resources[i]
		p.Write, p.mustRead = fresh, false
		if fresh.Unread == nil && fresh.Current.Has(resource.RecordKey) {
			p.sentRecord = ""
		}
	}
	s.search.update(resources)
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
			if p := e.resource(); !seen[p] {
				seen[p] = true
				resources = append(resources, p)
			}
		}
	}
	return resources
}
