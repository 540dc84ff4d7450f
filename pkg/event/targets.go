package event

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/clustertag/clustertag/pkg/resource"
)

// Targets says what to look at. The zero value is nothing, never everything.
type Targets struct {
	// Queries finds the resources. A group or a fleet stands for its instances too.
	Queries  []resource.Query
	FleetOf  map[string]string // the fleet that an event says launched an instance
	Clusters []string          // all that belongs to each of these clusters
	Sweep    bool              // the whole region
}

// ListsRegion reports whether the targets take a sweep. No call finds all that belongs to a cluster.
func (t *Targets) ListsRegion() bool { return t.Sweep || len(t.Clusters) > 0 }

// Values returns the values of the queries that have the kind and the selector.
func (t *Targets) Values(k resource.Kind, by resource.Selector) []string {
	values := []string{}
	for _, q := range t.Queries {
		if q.Kind == k && q.By == by {
			values = append(values, q.Value)
		}
	}
	return values
}

// AddQueries adds a query for each value.
func (t *Targets) AddQueries(k resource.Kind, by resource.Selector, values ...string) {
	for _, value := range values {
		t.Queries = append(t.Queries, resource.Query{Kind: k, By: by, Value: value})
	}
}

// Add merges other into t. It drops repeats before it lets a list grow, so that
// memory follows the number of distinct targets and not the length of a log.
func (t *Targets) Add(other Targets) {
	if len(t.Queries)+len(other.Queries) > cap(t.Queries) {
		t.compact()
		t.Queries = slices.Grow(t.Queries, len(t.Queries)+len(other.Queries))
	}
	t.Queries, t.Sweep = append(t.Queries, other.Queries...), t.Sweep || other.Sweep
	for _, name := range other.Clusters {
		if i, has := slices.BinarySearch(t.Clusters, name); !has {
			t.Clusters = slices.Insert(t.Clusters, i, name)
		}
	}
	for instance, fleet := range other.FleetOf {
		if t.FleetOf == nil {
			t.FleetOf = map[string]string{}
		}
		t.FleetOf[instance] = max(t.FleetOf[instance], fleet) // max gives the same result in any order
	}
}

func (t *Targets) compact() {
	slices.SortFunc(t.Queries, resource.Query.Compare)
	t.Queries = slices.Compact(t.Queries)
}

func (t *Targets) check() error {
	t.compact()
	for _, q := range t.Queries {
		switch k := q.Kind.Spec(); {
		case q.By == resource.RecordedByInstance && !resource.Instance.Spec().ValidID(q.Value):
			return fmt.Errorf("%.60q is not %s", q.Value, resource.Instance.Spec().IDName)
		case (q.By == resource.ByID || q.By == resource.RecordedByID) && !k.ValidID(q.Value):
			return fmt.Errorf("%.60q is not %s", q.Value, k.IDName)
		case q.By == resource.ByClientToken && utf8.RuneCountInString(q.Value) > 255:
			return fmt.Errorf("%.60q is not a client token", q.Value)
		}
	}
	return nil
}
