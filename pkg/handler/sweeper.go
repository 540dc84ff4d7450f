package handler

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/clustertag/clustertag/pkg/event"
)

// Sweeper is the scheduled function. It queues a sweep for each account and
// region, which the tagger then does like any other event.
type Sweeper struct {
	Accounts func(context.Context) ([]string, error)
	Exclude  []string
	Regions  []string
	Queue    queueAPI
	QueueURL string
	Output   io.Writer
}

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
				sweeps = append(sweeps, event.Sweep(account, region, ""))
			}
		}
	}
	// Staggered, so that sweeps do not delay the events of new nodes.
	if err := send(ctx, s.Queue, s.QueueURL, sweeps, 10*time.Second); err != nil {
		return nil, fmt.Errorf("cannot queue every sweep: %w", err)
	}
	newLogger(ctx, s.Output).InfoContext(ctx, "queued sweeps", "count", len(sweeps))
	return fmt.Appendf(nil, `{"queued":%d}`, len(sweeps)), nil
}
