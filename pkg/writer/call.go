package writer

import (
	"slices"
	"time"

	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
)

// call is one request that writes the same tags to several resources.
type call struct {
	entries []entry // in the order of their ranks
	step    step
	part    part

	// These are set when the call is made.
	record  string
	changes []report.Change // of each entry
	intent  *report.JournalCall
	answer  *resource.Answer
	took    time.Duration
}

func (c *call) request() resource.Call {
	first := c.entries[0]
	p := first.resource()
	request := resource.Call{Kind: p.Type, Tags: resource.Tags{}, Propagate: slices.Concat(p.Propagate, p.Propagating), Remove: first[0].remove}
	for _, it := range first {
		request.Tags[it.key] = it.value
	}
	if c.record != "" {
		request.Tags[resource.RecordKey] = c.record
	}
	for _, e := range c.entries {
		request.IDs = append(request.IDs, e.resource().Resource)
	}
	return request
}

func (c *call) hasOneKey() bool { return len(c.entries[0]) == 1 }

func (c *call) hasOneItem() bool { return len(c.entries) == 1 && c.hasOneKey() }

func (c *call) hasOneScope() bool {
	first := scopeOf(c.entries[0][0])
	return c.hasOneKey() && !slices.ContainsFunc(c.entries, func(e entry) bool { return scopeOf(e[0]) != first })
}

// unprovenClasses returns the classes in the call of which nothing has been accepted.
func (c *call) unprovenClasses() (classes []*class) {
	seen := map[*class]bool{}
	for _, e := range c.entries {
		for _, it := range e {
			if !it.class.accepted && !seen[it.class] {
				seen[it.class] = true
				classes = append(classes, it.class)
			}
		}
	}
	return classes
}

// dropClosed removes from the call each resource for which a new read has closed an item.
// The resource's other items are sent in a later round.
func (c *call) dropClosed() {
	c.entries = slices.DeleteFunc(c.entries, func(e entry) bool {
		return slices.ContainsFunc(e, func(it *item) bool { return it.closed })
	})
}

// byBlame splits the entries into those that the error names, and the others. If the call has one resource, that resource is
// blamed. An error that names every resource of a larger call only repeats the request, so it blames none, unless it says that they are gone.
func (c *call) byBlame() (blamed, others []entry) {
	if len(c.entries) == 1 {
		return c.entries, nil
	}
	for _, e := range c.entries {
		if slices.Contains(c.answer.Named, e.resource().Resource) {
			blamed = append(blamed, e)
		} else {
			others = append(others, e)
		}
	}
	if len(others) == 0 && c.answer.Result != resource.Gone {
		return nil, c.entries
	}
	return blamed, others
}
