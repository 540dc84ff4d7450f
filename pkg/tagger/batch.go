package tagger

import (
	"cmp"
	"maps"
	"slices"

	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/report"
)

// Place is one region of one account.
type Place struct{ Account, Region string }

func (p Place) addFindings(r *report.Report, resource string, problems ...plan.Problem) {
	for _, problem := range problems {
		r.Findings = append(r.Findings, report.Finding{Account: p.Account, Region: p.Region, Resource: resource, Code: problem.Code, Message: problem.Message})
	}
}

func comparePlaces(a, b Place) int {
	return cmp.Or(cmp.Compare(a.Account, b.Account), cmp.Compare(a.Region, b.Region))
}

// Batch is targets merged by place, so that many events share their calls.
type Batch map[Place]*event.Targets

// Add merges targets into the batch.
func (b Batch) Add(at Place, targets event.Targets) {
	if b[at] == nil {
		b[at] = &event.Targets{}
	}
	b[at].Add(targets)
}

// places returns the batch's places in the order of work. Sweeps go last, as
// new nodes should not wait for them.
func (b Batch) places() []Place {
	sweeps := func(p Place) int { return min(len(b[p].Sweeps)+len(b[p].Clusters), 1) }
	return slices.SortedFunc(maps.Keys(b), func(x, y Place) int {
		return cmp.Or(cmp.Compare(sweeps(x), sweeps(y)), comparePlaces(x, y))
	})
}
