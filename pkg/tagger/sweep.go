package tagger

import (
	"context"
	"hash/maphash"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/clustertag/clustertag/internal/kind"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/tags"
)

// sweepMemory has the volumes and instances that a sweep has read, so that it need not read them
// again as the owners of other resources. It stays empty unless such a kind is on.
type sweepMemory struct {
	since      time.Time
	volumes    map[string]plan.Volume // nil if they were not listed
	allVolumes bool                   // the list is whole, and the nodes are done: any other volume is gone
	owners     map[string]plan.Owner
	tagSets    map[uint64]tags.Set // by hash
}

var tagSetSeed = maphash.MakeSeed()

// oneCopy returns an equal set that is kept already, or else s. The nodes of a group mostly have
// the same tags, as do their volumes, and nothing changes a set that was read.
func (m *sweepMemory) oneCopy(s tags.Set) tags.Set {
	hash := maphash.String(tagSetSeed, s.String())
	if kept, ok := m.tagSets[hash]; ok && maps.Equal(kept, s) {
		return kept
	}
	m.tagSets[hash] = s
	return s
}

// sweep works a page at a time. suffix is empty, or names one of the 16 parts of a split sweep.
func (j *job) sweep(ctx context.Context, suffix string) {
	parents := j.reader.allParents(ctx)
	// When a sweep is split, only the part "0" covers the parents that have no instances.
	if suffix != "" && suffix != "0" {
		parents.groups, parents.fleets = nil, nil
	}
	j.step(ctx, parents, j.regionProblems(parents.unread[plan.TypeGroup], parents.unread[plan.TypeFleet]))

	kinds := slices.DeleteFunc(slices.Clone(kind.All), func(k *kind.Kind) bool {
		return !slices.Contains(j.Config.Resources, k.Option) || suffix != "" && suffix != partOf(k)
	})
	memory := &sweepMemory{since: time.Now(), tagSets: map[uint64]tags.Set{}}
	if slices.ContainsFunc(kinds, hasOwner) {
		memory.owners = map[string]plan.Owner{}
	}
	var volumesProblem *plan.Problem
	if slices.Contains(kinds, kind.Volume) || slices.Contains(kinds, kind.Snapshot) {
		memory.volumes, volumesProblem = j.reader.region.AllVolumes(ctx)
	}
	for id, v := range memory.volumes {
		v.Tags = memory.oneCopy(v.Tags)
		memory.volumes[id] = v
	}
	volumes := slices.Sorted(maps.Keys(memory.volumes))
	j.reportUnread(ctx, kind.Volume, volumesProblem)
	j.reportUnread(ctx, kind.Instance, j.sweepInstances(ctx, suffix, memory))

	memory.allVolumes = memory.volumes != nil && volumesProblem == nil
	for _, k := range kinds {
		if k != kind.Volume {
			j.reportUnread(ctx, k, j.sweepResources(ctx, k, memory))
			continue
		}
		for page := range slices.Chunk(volumes, 5000) {
			j.step(ctx, selection{volumes: page, sweep: true, readAt: memory.since, memory: memory}, nil)
		}
	}
	if j.Survey {
		volumes, problem := j.reader.region.UnattachedVolumes(ctx)
		s := j.newStep(j.regionProblems(problem))
		s.Unattached = volumes
		j.emit(s)
	}
}

// partOf returns the one part of a split sweep that covers a kind in the setting "resources".
func partOf(k *kind.Kind) string {
	if k == kind.Volume {
		k = kind.Snapshot // both need the list of volumes
	}
	return strconv.FormatInt(int64(slices.Index(kind.Options(), k.Option)), 16)
}

func hasOwner(k *kind.Kind) bool { return k.OfInstance || k == kind.Volume || k == kind.Snapshot }

func (j *job) sweepInstances(ctx context.Context, suffix string, memory *sweepMemory) *plan.Problem {
	readAt := time.Now()
	return j.reader.region.AllInstances(ctx, suffix, func(page []plan.Instance) {
		if memory.volumes != nil {
			readAt = memory.since
		}
		j.step(ctx, selection{instances: page, sweep: true, readAt: readAt, memory: memory}, nil)
		if memory.owners == nil {
			j.reader.forgetFleets()
		} else {
			for _, i := range page {
				i.Billing, i.ClientToken = plan.Billing{}, "" // of no use in an owner
				i.Tags = memory.oneCopy(i.Tags)
				memory.owners[i.ID] = plan.Owner{Instance: i}
			}
		}
		readAt = time.Now()
	})
}

func (j *job) sweepResources(ctx context.Context, k *kind.Kind, memory *sweepMemory) *plan.Problem {
	readAt := time.Now()
	return j.reader.region.AllResources(ctx, plan.Type(k.Name), func(page []plan.Resource) {
		if hasOwner(k) {
			readAt = memory.since // so that a write reads the owner again too
		}
		j.step(ctx, selection{resources: page, sweep: true, readAt: readAt, memory: memory}, nil)
		readAt = time.Now()
	})
}

// reportUnread reports the problem, if there is one, of listing a kind.
func (j *job) reportUnread(ctx context.Context, k *kind.Kind, problem *plan.Problem) {
	if problem != nil {
		j.step(ctx, selection{sweep: true, unread: map[plan.Type]*plan.Problem{plan.Type(k.Name): problem}}, j.regionProblems(problem))
	}
}
