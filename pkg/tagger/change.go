package tagger

import (
	"slices"
	"sync"
	"time"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
)

// pendingChange follows one resource from its decision, through its calls, into the report.
type pendingChange struct {
	cloud.Write
	decision *plan.Decision    // nil in an undo
	decided  report.Change     // what the latest read calls for
	unread   *resource.Problem // set if it could not be read again

	mu          sync.Mutex
	written     report.Change // each key as it was decided at the time of its call
	unconfirmed report.Change // the keys of calls whose answer was lost
}

// decide sets the change that a read calls for.
func (p *pendingChange) decide(c report.Change, readAt time.Time) {
	p.decided, p.unread = c, nil
	p.Resource, p.Type, p.Cluster, p.Tags, p.Propagate, p.ReadAt = c.Resource, c.Type, c.Cluster, c.Tags, c.Propagate, readAt
}

// cancel stops the writes to a resource that could not be read again.
func (p *pendingChange) cancel(problem *resource.Problem, readAt time.Time) {
	p.unread, p.Tags, p.ReadAt = problem, nil, readAt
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

func withTag(s resource.Tags, key, value string) resource.Tags {
	if s == nil {
		s = resource.Tags{}
	}
	s[key] = value
	return s
}
