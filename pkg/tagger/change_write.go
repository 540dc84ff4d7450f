package tagger

import (
	"context"
	"fmt"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
)

// write makes the changes, and journals each call. decideAgain gets the changes whose read
// has become too old, and must call decide or cancel on each.
func (t *Tagger) write(ctx context.Context, w *cloud.Writer, changes []*pendingChange, decideAgain func(context.Context, []*pendingChange)) {
	if !t.Writes() {
		return
	}
	writes, changeOf := make([]*cloud.Write, len(changes)), make(map[*cloud.Write]*pendingChange, len(changes))
	for i, p := range changes {
		writes[i], changeOf[&p.Write] = &p.Write, p
	}
	lookUp := func(writes []*cloud.Write) (list []*pendingChange) {
		for _, write := range writes {
			list = append(list, changeOf[write])
		}
		return list
	}
	w.Refresh = func(ctx context.Context, next []*cloud.Write) { decideAgain(ctx, lookUp(next)) }
	w.Record = func(writes []*cloud.Write, s resource.Tags) (func(error, bool), error) {
		return t.recordCall(ctx, lookUp(writes), s)
	}
	w.Apply(ctx, writes)
}

// recordCall journals the intent of a call, and returns the function that records how the call ended.
func (t *Tagger) recordCall(ctx context.Context, changes []*pendingChange, s resource.Tags) (func(error, bool), error) {
	parts := make([]report.Change, len(changes))
	for i, p := range changes {
		parts[i] = withKeys(report.Change{}, p.decided, s.Keys()...)
		parts[i].Status = report.Written
	}
	var call *report.JournalCall
	if t.Journal != nil {
		var err error
		call, err = report.BeginCall(ctx, t.Journal, parts)
		if err != nil {
			return nil, fmt.Errorf("its intent could not be recorded: %w", err)
		}
	}
	return func(err error, unconfirmed bool) {
		if call != nil {
			call.End(ctx, err, unconfirmed)
		}
		for i, p := range changes {
			p.mu.Lock()
			if err == nil {
				p.written = withKeys(p.written, parts[i], s.Keys()...)
			} else if unconfirmed {
				p.unconfirmed = withKeys(p.unconfirmed, parts[i], s.Keys()...)
			}
			p.mu.Unlock()
		}
	}, nil
}
