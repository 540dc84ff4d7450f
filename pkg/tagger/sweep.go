package tagger

import (
	"context"
	"maps"
	"slices"

	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/writer"
)

// Swept is how a sweep ended.
type Swept struct {
	Summary  report.Summary
	Unlisted Unlisted
	// TooLarge means that it ran out of time before its first write, although no read failed. Another try would end in the same way.
	TooLarge bool
}

// Unlisted has the problem of each kind that could not be listed whole.
type Unlisted map[resource.Kind]*resource.Problem

// sweep is a job's sweep, while it runs.
type sweep struct {
	*job
	Swept
	status  status
	awaited map[resource.Ref]string // the interfaces that new nodes name and no page has had, each with its instance
}

// runSweep tags the region, or the clusters that all of the events keep to, a page at a time.
func (j *job) runSweep(ctx context.Context, events []*reach) *Swept {
	var all event.Targets
	for _, e := range events {
		all.Add(e.targets)
	}
	if !all.Sweep {
		j.clusters = all.Clusters
	}
	s := &sweep{job: j, awaited: map[resource.Ref]string{}}
	s.Unlisted = j.list(ctx, func(page []resource.Ref) { s.page(ctx, page) }, func() { s.finishStep(j.newStep(), j.writer.Flush(ctx)) })
	unlisted := j.newStep()
	for _, problem := range s.Unlisted {
		unlisted.addFindings(j.Account, *problem)
		s.status = s.status.merge(statusOf(*problem))
	}
	for _, instance := range s.awaited {
		if s.Unlisted[resource.NetworkInterface] == nil {
			unlisted.addFindings(instance, lateInterface)
			s.status = s.status.merge(statusOf(lateInterface))
		}
	}
	s.finishStep(unlisted, nil)
	for _, e := range events {
		e.status = e.status.merge(s.status)
	}
	s.TooLarge = s.status.outOfTime && !s.status.otherCall && !s.status.refusedCall && s.status.problems != Failed
	return &s.Swept
}

// page decides on a page, hands its changes to the writer, and forgets what no later page needs.
func (s *sweep) page(ctx context.Context, refs []resource.Ref) {
	p := s.decideOnce(ctx, refs)
	step := s.newStep()
	step.Notes = p.Notes
	writes, results := s.writesOf(p.Decisions, &step)
	maps.Copy(s.awaited, s.awaitedInterfaces(p.Decisions))
	for _, ref := range refs {
		delete(s.awaited, ref)
	}
	done := slices.Clone(refs)
	for _, d := range p.Decisions {
		done = append(done, d.Ref)
		if d.Kind.Spec().Parent || d.Kind == resource.Volume && s.listsVolumes() { // no other can turn up on another page
			s.decided[d.Ref] = true
		}
	}
	s.inventory.Forget(slices.DeleteFunc(done, s.isNeededLater)...)
	if s.Writes() {
		s.finishStep(step, append(results, s.writer.Enqueue(ctx, writes)...))
	} else {
		s.finishStep(step, append(results, writer.Preview(writes)...))
	}
}

// isNeededLater reports whether a resource is a parent, or may be the owner of one that is listed after it.
func (j *job) isNeededLater(ref resource.Ref) bool {
	switch ref.Kind {
	case resource.Instance:
		return slices.ContainsFunc(j.furtherKinds(), (*resource.Spec).HasOwner)
	case resource.Volume:
		return j.listsVolumes()
	}
	return ref.Kind.Spec().Parent
}

func (s *sweep) finishStep(step Step, results []writer.Result) {
	for _, r := range results {
		s.status = s.status.merge(step.addResult(r))
	}
	s.Summary = s.Summary.Plus(step.Report.Summary)
	s.emit(step)
}

// furtherKinds returns the kinds that the setting "resources" has.
func (j *job) furtherKinds() []*resource.Spec {
	return slices.DeleteFunc(slices.Clone(resource.Tagged), func(k *resource.Spec) bool { return !slices.Contains(j.Config.Resources, k.Option) })
}

func (j *job) listsVolumes() bool {
	return slices.Contains(j.Config.Resources, resource.Volume.Spec().Option) || j.Config.WritesTo(resource.Snapshot)
}

// volumesOnAPage is how many of the listed volumes are decided on in one step.
const volumesOnAPage = 5000

// list reads into the inventory all that the configuration covers, from the top of the chain down. It calls visit with each
// page, and endOfKind after the nodes and after each further kind.
func (j *job) list(ctx context.Context, visit func([]resource.Ref), endOfKind func()) Unlisted {
	unlisted := Unlisted{}
	listBy := func(k resource.Kind, by resource.Selector, visit func([]resource.Ref)) {
		problem := j.region.ListBy(ctx, k, by, func(page []*resource.Resource) {
			j.inventory.Add(page...)
			visit(resource.RefsOf(page))
		})
		if problem != nil {
			unlisted[k] = problem
		}
	}
	list := func(k resource.Kind, visit func([]resource.Ref)) { listBy(k, resource.ByID, visit) }
	var parents, volumes []resource.Ref
	list(resource.Group, func(page []resource.Ref) { parents = append(parents, page...) })
	if j.Config.TagFleets {
		list(resource.Fleet, func(page []resource.Ref) { parents = append(parents, page...) })
	}
	visit(parents)
	// Volumes come before the instances, whose disks then take no calls by id.
	keep := func(page []resource.Ref) { volumes = append(volumes, page...) }
	if j.listsVolumes() {
		list(resource.Volume, keep)
	} else if !j.Config.NoRecord {
		listBy(resource.Volume, resource.RecordedByID, keep)
	}
	list(resource.Instance, visit)
	if !slices.Contains(j.Config.Resources, resource.Volume.Spec().Option) {
		claimed := slices.DeleteFunc(volumes, func(ref resource.Ref) bool { return j.decided[ref] || !j.hasClaim(ref) })
		for page := range slices.Chunk(claimed, volumesOnAPage) {
			visit(page)
		}
	}
	endOfKind()
	if j.listsVolumes() && unlisted[resource.Volume] == nil {
		j.inventory.MarkListed(resource.Volume) // not earlier, as a node may have been launched after the list
	}
	for _, k := range j.furtherKinds() {
		if k.Kind == resource.Volume {
			for page := range slices.Chunk(volumes, volumesOnAPage) {
				visit(page)
			}
		} else {
			list(k.Kind, visit)
		}
		endOfKind()
	}
	return unlisted
}
