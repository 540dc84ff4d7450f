package tagger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/clustertag/clustertag/internal/journal"
	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/tags"
)

// pendingChange follows one resource from its decision, through its calls, into the report.
type pendingChange struct {
	cloud.Write
	decision *plan.Decision // nil in an undo
	decided  report.Change  // by the latest read
	unread   *plan.Problem  // set if it could not be read again

	mu          sync.Mutex
	written     report.Change // each key as it was decided at the time of its call
	unconfirmed report.Change // likewise, for calls whose answer was lost
}

// decide sets the change that a read calls for.
func (p *pendingChange) decide(c report.Change, readAt time.Time) {
	p.decided, p.unread = c, nil
	p.Resource, p.Type, p.Cluster, p.Tags, p.Propagate, p.ReadAt = c.Resource, c.Type, c.Cluster, c.Tags, c.Propagate, readAt
}

// cancel writes no more to a resource that could not be read again.
func (p *pendingChange) cancel(problem *plan.Problem, readAt time.Time) {
	p.unread, p.Tags, p.ReadAt = problem, nil, readAt
}

// write makes the changes, and journals each call. decideAgain gets those whose read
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
	w.Record = func(writes []*cloud.Write, s tags.Set) (func(error, bool), error) {
		return t.recordCall(ctx, lookUp(writes), s)
	}
	w.Apply(ctx, writes)
}

// recordCall journals the intent of a call, and returns what takes its outcome.
func (t *Tagger) recordCall(ctx context.Context, changes []*pendingChange, s tags.Set) (func(error, bool), error) {
	parts := make([]report.Change, len(changes))
	for i, p := range changes {
		parts[i] = withKeys(report.Change{}, p.decided, s.Keys()...)
		parts[i].Status = report.Written
	}
	var call *journal.Call
	if t.Journal != nil {
		var err error
		if call, err = journal.Begin(ctx, t.Journal, parts); err != nil {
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

// report adds the change to a report, split by the status of each key, and returns
// the distinct problems.
func (p *pendingChange) report(r *report.Report) (problems []plan.Problem) {
	type outcome struct {
		status      report.Status
		unconfirmed bool
	}
	parts := map[outcome]report.Change{{status: report.Written}: p.written}
	for _, key := range distinct(append(p.decided.Tags.Keys(), p.unconfirmed.Tags.Keys()...)) {
		problem, from, o := cmp.Or(p.Refused[key], p.unread), p.decided, outcome{status: report.Planned}
		switch {
		case p.written.Tags.Has(key):
			continue
		case p.unconfirmed.Tags.Has(key):
			from, o = p.unconfirmed, outcome{report.Failed, true}
		case problem != nil:
			o.status = changeStatus(problem)
		case r.Applied:
			continue // only undo gets here: the key came up after its calls were over
		}
		part := withKeys(parts[o], from, key)
		if problem != nil {
			part.Untried = part.Untried || problem.Untried
			if !slices.ContainsFunc(problems, func(have plan.Problem) bool { return have.Message == problem.Message }) {
				problems = append(problems, *problem)
			}
		}
		parts[o] = part
	}
	for _, o := range []outcome{{report.Planned, false}, {report.Written, false}, {report.Denied, false}, {report.Failed, false}, {report.Failed, true}} {
		if part := parts[o]; part.Tags != nil {
			part.Status, part.Unconfirmed = o.status, o.unconfirmed
			r.AddChange(part)
		}
	}
	return problems
}

func changeStatus(refused *plan.Problem) report.Status {
	if refused.Untried || refused.Code == plan.Denied || refused.Code == plan.TagPolicy {
		return report.Denied
	}
	return report.Failed
}

// withKeys returns c with some keys of another change to the same resource. If c
// has no tags yet, its other fields come from that change too.
func withKeys(c, from report.Change, keys ...string) report.Change {
	if c.Tags == nil {
		c = from
		c.Tags, c.Previous, c.Propagate = nil, nil, nil
	}
	for _, key := range keys {
		c.Tags = withTag(c.Tags, key, from.Tags[key])
		if previous, ok := from.Previous[key]; ok {
			c.Previous = withTag(c.Previous, key, previous)
		}
		if slices.Contains(from.Propagate, key) {
			c.Propagate = distinct(append(c.Propagate, key))
		}
	}
	return c
}

func withTag(s tags.Set, key, value string) tags.Set {
	if s == nil {
		s = tags.Set{}
	}
	s[key] = value
	return s
}
