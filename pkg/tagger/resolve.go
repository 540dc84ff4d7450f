package tagger

import (
	"cmp"
	"context"
	"slices"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

// resolve finds the resources that the events' targets refer to, and returns the events that reach each.
// It reports what could not be looked up or was not found.
func (j *job) resolve(ctx context.Context, events []*reach, s *Step) map[resource.Ref][]*reach {
	for _, e := range events {
		for instance, fleet := range e.targets.FleetOf {
			j.inventory.AddLaunch(fleet, instance)
		}
	}
	// Each pass may add queries for the later ones. A call by tag finds 1,000 instances and a call by id only 200, so ids go last.
	passes := []func(resource.Query) bool{
		func(q resource.Query) bool { return q.By == resource.ByNodegroup },
		func(q resource.Query) bool {
			return q.Kind == resource.Group && q.By == resource.ByID || q.Kind == resource.Fleet
		},
		func(q resource.Query) bool {
			return q.Kind == resource.Instance && q.By != resource.ByID || q.By.IsRecorded()
		},
		func(q resource.Query) bool { return !q.Kind.Spec().Parent && q.By == resource.ByID },
	}
	queries := make([][]resource.Query, len(events))
	for i, e := range events {
		queries[i] = slices.Clone(e.targets.Queries)
	}
	reported := map[resource.Query]bool{}
	for _, isInPass := range passes {
		j.region.Load(ctx, j.inventory, slices.DeleteFunc(slices.Concat(queries...), func(q resource.Query) bool { return !isInPass(q) || isLeftToThePlan(q) }))
		for i, e := range events {
			for _, q := range queries[i] {
				if !isInPass(q) {
					continue
				}
				refs, next, problem := j.follow(q)
				e.refs, queries[i] = append(e.refs, refs...), append(queries[i], next...)
				if problem == nil {
					continue
				}
				e.status = e.status.merge(statusOf(*problem))
				if !reported[q] {
					reported[q] = true
					s.addFindings(q.Value, *problem)
				}
			}
		}
	}
	reachedBy := map[resource.Ref][]*reach{}
	for _, e := range events {
		slices.SortFunc(e.refs, resource.Ref.Compare)
		e.refs = slices.Compact(e.refs)
		for _, ref := range e.refs {
			reachedBy[ref] = append(reachedBy[ref], e)
			if ref.Kind == resource.Instance {
				e.instances++
			}
		}
	}
	return reachedBy
}

// isLeftToThePlan holds for fleets and volumes, which then share their calls with the instances' fleets and disks.
func isLeftToThePlan(q resource.Query) bool {
	return q.Kind == resource.Fleet || q.Kind == resource.Volume && q.By == resource.ByID
}

// follow returns the resources that a loaded query has found, the queries that they lead to, and the query's problem.
func (j *job) follow(q resource.Query) (refs []resource.Ref, next []resource.Query, problem *resource.Problem) {
	if q.By != resource.ByID {
		found := j.inventory.Found(q)
		refs = resource.RefsOf(found.Resources)
		switch {
		case q.By == resource.ByNodegroup:
			// A node group that is being created has no group yet, and that group's own
			// event will follow. So finding none is not a problem.
			return nil, resource.QueriesOf(refs), found.Unread
		case q.By == resource.ByClientToken && len(refs) == 0:
			return nil, nil, cmp.Or(found.Unread, resource.Missing("launch with this client token"))
		case q.By.IsRecorded(): // a CSI driver's disks have no claim, and cost no further read
			refs = slices.DeleteFunc(refs, func(ref resource.Ref) bool { return !j.hasClaim(ref) })
		}
		return refs, nil, found.Unread
	}
	refs = []resource.Ref{q.Ref()}
	r := j.inventory.Get(q.Ref())
	switch {
	case q.Kind == resource.Volume:
	case q.Kind == resource.Fleet:
		next = []resource.Query{{Kind: resource.Instance, By: resource.ByFleet, Value: q.Value}}
	case q.Kind == resource.Group:
		next = []resource.Query{{Kind: resource.Instance, By: resource.ByGroup, Value: q.Value}}
		if r.Unread == nil {
			next = append(next, resource.QueriesOf(r.Group.InstanceRefs())...)
		} else if r.IsGone() { // the plan reports any other problem
			problem = r.Unread
		}
	case r.Unread != nil:
		return nil, nil, r.Unread
	}
	return refs, next, problem
}

// hasClaim reports whether the inventory has a volume that a teardown would delete because of an own tag.
func (j *job) hasClaim(volume resource.Ref) bool {
	v := j.inventory.Get(volume)
	return v != nil && !j.Config.NoRecord && plan.ClaimedCluster(v.Tags) != ""
}

// reportMissingFleets reports the fleets that events name and that were not found, if it is worth waiting for them to become
// visible. Waiting is of no use if each of the fleet's instances names a cluster or has a group.
func (j *job) reportMissingFleets(events []*reach, s *Step) {
	reported := map[string]bool{}
	for _, e := range events {
		for _, id := range e.targets.Values(resource.Fleet, resource.ByID) {
			if !j.inventory.Get(resource.Fleet.Ref(id)).IsGone() || !j.dependsOnFleet(id) {
				continue
			}
			problem := resource.Missing("fleet")
			e.status = e.status.merge(statusOf(*problem))
			if !reported[id] {
				reported[id] = true
				s.addFindings(id, *problem)
			}
		}
	}
}

func (j *job) dependsOnFleet(id string) bool {
	launched := slices.Clone(j.inventory.Found(resource.Query{Kind: resource.Instance, By: resource.ByFleet, Value: id}).Resources)
	for _, ref := range j.inventory.LaunchedBy(id) {
		if i := j.inventory.Get(ref); i != nil && i.Unread == nil {
			launched = append(launched, i)
		}
	}
	namesNothing := func(i *resource.Resource) bool { return len(i.Tags.Clusters()) == 0 && !i.Tags.Has(resource.GroupKey) }
	return len(launched) == 0 || j.Config.TagFleets || slices.ContainsFunc(launched, namesNothing)
}
