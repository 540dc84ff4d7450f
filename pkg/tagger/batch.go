package tagger

import (
	"cmp"
	"maps"
	"slices"

	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
)

func addFindings(p resource.Place, r *report.Report, res string, problems ...resource.Problem) {
	for _, problem := range problems {
		r.Findings = append(r.Findings, report.Finding{Account: p.Account, Region: p.Region, Resource: res, Code: problem.Code, Message: problem.Message})
	}
}

func comparePlaces(a, b resource.Place) int {
	return cmp.Or(cmp.Compare(a.Account, b.Account), cmp.Compare(a.Region, b.Region))
}

// Batch is targets merged by place, so that many events share their calls.
type Batch map[resource.Place]*event.Targets

// Add merges targets into the batch.
func (b Batch) Add(at resource.Place, targets event.Targets) {
	if b[at] == nil {
		b[at] = &event.Targets{}
	}
	b[at].Add(targets)
}

// places returns the batch's places in the order of work. Sweeps go last, as
// new nodes should not wait for them.
func (b Batch) places() []resource.Place {
	sweeps := func(p resource.Place) int { return min(len(b[p].Sweeps)+len(b[p].Clusters), 1) }
	return slices.SortedFunc(maps.Keys(b), func(x, y resource.Place) int {
		return cmp.Or(cmp.Compare(sweeps(x), sweeps(y)), comparePlaces(x, y))
	})
}
