package writer

import (
	"slices"

	"github.com/clustertag/clustertag/pkg/resource"
)

// call is one request that writes the same tags to several resources.
type call struct {
	entries []entry // in the order of their ranks
	step    step
	part    part
	answer  *Answer // nil until it is answered
}

func (c *call) tags() resource.Tags {
	s := resource.Tags{}
	for _, it := range c.entries[0] {
		s[it.key] = it.value
	}
	return s
}

func (c *call) writes() (writes []*Write) {
	for _, e := range c.entries {
		writes = append(writes, e.resource().Write)
	}
	return writes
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
func (c *call) byBlame(a Answer) (blamed, others []entry) {
	if len(c.entries) == 1 {
		return c.entries, nil
	}
	for _, e := range c.entries {
		if slices.Contains(a.Named, e.resource().Resource) {
			blamed = append(blamed, e)
		} else {
			others = append(others, e)
		}
	}
	if len(others) == 0 && a.Result != Gone {
		return nil, c.entries
	}
	return blamed, others
}
