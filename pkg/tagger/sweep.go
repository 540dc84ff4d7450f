package tagger

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

// sweepMemory has the volumes and instances that a sweep has read, so that it need not read them
// again as the owners of other resources. It stays empty unless such a kind is on.
type sweepMemory struct {
	since      time.Time
	volumes    map[string]plan.Volume // nil if they were not listed
	allVolumes bool                   // the list is whole, and the nodes are done: any other volume is gone
	owners     map[string]plan.Owner
}

// sweep reads a page at a time. suffix is empty, or limits the instances to those whose id ends in it.
func (j *job) sweep(ctx context.Context, suffix string) {
	parents := j.reader.allParents(ctx)
	j.step(ctx, parents, j.regionProblems(parents.unread[resource.Group], parents.unread[resource.Fleet]))

	kinds := slices.DeleteFunc(slices.Clone(resource.Tagged), func(k *resource.Spec) bool { return !slices.Contains(j.Config.Resources, k.Option) })
	memory := &sweepMemory{since: time.Now()}
	if slices.ContainsFunc(kinds, hasOwner) {
		memory.owners = map[string]plan.Owner{}
	}
	var volumesProblem *resource.Problem
	if slices.Contains(kinds, resource.Volume.Spec()) || slices.Contains(kinds, resource.Snapshot.Spec()) {
		memory.volumes, volumesProblem = j.reader.region.AllVolumes(ctx)
	}
	volumes := slices.Sorted(maps.Keys(memory.volumes))
	j.reportUnread(ctx, resource.Volume.Spec(), volumesProblem)
	j.reportUnread(ctx, resource.Instance.Spec(), j.sweepInstances(ctx, suffix, memory))
	j.writeWaiting(ctx)

	memory.allVolumes = memory.volumes != nil && volumesProblem == nil
	for _, k := range kinds {
		if k == resource.Volume.Spec() {
			for page := range slices.Chunk(volumes, 5000) {
				j.step(ctx, selection{volumes: page, sweep: true, readAt: memory.since, memory: memory}, nil)
			}
		} else {
			j.reportUnread(ctx, k, j.sweepResources(ctx, k, memory))
		}
		j.writeWaiting(ctx)
	}
	if j.Survey {
		volumes, problem := j.reader.region.UnattachedVolumes(ctx)
		s := j.newStep(j.regionProblems(problem))
		s.Unattached = volumes
		j.emit(s)
	}
}

func hasOwner(k *resource.Spec) bool {
	return k.OfInstance || k == resource.Volume.Spec() || k == resource.Snapshot.Spec()
}

func (j *job) sweepInstances(ctx context.Context, suffix string, memory *sweepMemory) *resource.Problem {
	readAt := time.Now()
	return j.reader.region.AllInstances(ctx, suffix, func(page []plan.Instance) {
		if memory.volumes != nil {
			readAt = memory.since
		}
		j.step(ctx, selection{instances: page, sweep: true, readAt: readAt, memory: memory}, nil)
		if memory.owners != nil {
			for _, i := range page {
				memory.owners[i.ID] = plan.Owner{Instance: i}
			}
		}
		readAt = time.Now()
	})
}

func (j *job) sweepResources(ctx context.Context, k *resource.Spec, memory *sweepMemory) *resource.Problem {
	readAt := time.Now()
	return j.reader.region.AllResources(ctx, k.Kind, func(page []plan.Resource) {
		if hasOwner(k) {
			readAt = memory.since // so that a write reads the owner again too
		}
		j.step(ctx, selection{resources: page, sweep: true, readAt: readAt, memory: memory}, nil)
		readAt = time.Now()
	})
}

// reportUnread reports the problem, if there is one, of listing a kind.
func (j *job) reportUnread(ctx context.Context, k *resource.Spec, problem *resource.Problem) {
	if problem != nil {
		j.step(ctx, selection{sweep: true, unread: map[resource.Kind]*resource.Problem{k.Kind: problem}}, j.regionProblems(problem))
	}
}
