package tagger

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
)

// Reading is all that the configuration covers in one region, with what the rules need to decide on it.
type Reading struct {
	resource.Place
	Problem   *resource.Problem // if set, the region could not be opened, and the rest is empty
	Inventory *resource.Inventory
	Refs      []resource.Ref // what the lists had
	Unlisted  Unlisted
	Plan      plan.Plan
	Finished  int64 // seconds since 1970; another plan on this reading needs it to tell what is late
}

// ReadAll reads each place whole, with billing details, and writes nothing. clusters is empty, or the only clusters to
// plan for. visit gets each reading, never concurrently.
func (t *Tagger) ReadAll(ctx context.Context, places []resource.Place, clusters []string, visit func(Reading)) {
	var visiting sync.Mutex
	t.inEach(places, func(Step) {}, func(j *job) {
		j.clusters = clusters
		r := j.readAll(ctx)
		visiting.Lock()
		defer visiting.Unlock()
		visit(r)
	})
}

func (j *job) readAll(ctx context.Context) Reading {
	r := Reading{Place: j.Place, Problem: j.open(ctx), Inventory: j.inventory}
	if r.Problem != nil {
		return r
	}
	j.region.Billing = true
	var planned int
	decideOnNew := func() { // for the reads that it causes
		j.decideOnce(ctx, r.Refs[planned:])
		planned = len(r.Refs)
	}
	r.Unlisted = j.list(ctx, func(page []resource.Ref) {
		r.Refs = append(r.Refs, page...)
		j.emit(j.newStep()) // it keeps its worker while pages come
	}, decideOnNew)
	r.Finished = time.Now().Unix()
	r.Plan = j.decideOnce(ctx, r.Refs)
	return r
}

// Findings returns the problems of opening the region, of its lists and of its decisions.
func (r *Reading) Findings() []report.Finding {
	s := Step{Place: r.Place}
	for _, problem := range append(slices.Collect(maps.Values(r.Unlisted)), r.Problem) {
		if problem != nil {
			s.addFindings(r.Account, *problem)
		}
	}
	for _, d := range r.Plan.Decisions {
		s.addFindings(d.ID, d.Problems...)
	}
	return s.Report.Findings
}
