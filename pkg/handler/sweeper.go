package handler

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/resource"
)

// Sweeper is the scheduled function. It queues a sweep for each account and
// region. The tagger forwards those to the sweeps' queue.
type Sweeper struct {
	Accounts func(context.Context) ([]string, error)
	Exclude  []string
	Regions  []string
	Queue    queueAPI
	QueueURL string
	Output   io.Writer
}

// sweepsPerSender is how many sweeps one goroutine queues: ten seconds' worth at 100 ms a call.
const sweepsPerSender = 1000

// Invoke queues the sweeps. The payload is not read.
func (s *Sweeper) Invoke(ctx context.Context, _ []byte) ([]byte, error) {
	accounts, err := s.Accounts(ctx)
	if err != nil {
		return nil, err
	}
	var sweeps []string
	for _, account := range accounts {
		for _, region := range s.Regions {
			if !slices.Contains(s.Exclude, account) {
				sweeps = append(sweeps, event.Sweep(resource.Place{Account: account, Region: region}, time.Time{}))
			}
		}
	}
	// Staggered, so that thousands of messages do not queue up before the events of new nodes.
	options := sendOptions{senders: min(1+len(sweeps)/sweepsPerSender, maxSenders), stagger: 10 * time.Second}
	if err := send(ctx, s.Queue, s.QueueURL, sweeps, options); err != nil {
		return nil, fmt.Errorf("cannot queue every sweep: %w", err)
	}
	newLogger(ctx, s.Output).InfoContext(ctx, "queued sweeps", "count", len(sweeps))
	return fmt.Appendf(nil, `{"queued":%d}`, len(sweeps)), nil
}
