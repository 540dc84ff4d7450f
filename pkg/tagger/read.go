package tagger

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

// reader fills an inventory with what the rules need, and no more. Parents are
// read once in a job.
type reader struct {
	*Tagger
	region   *cloud.Region
	inv      plan.Inventory
	listedBy map[string][]string // the groups that list each instance

	writeWaits bool // what is read now is read again for a write
}

func newReader(t *Tagger, at resource.Place, region *cloud.Region) *reader {
	return &reader{Tagger: t, region: region, listedBy: map[string][]string{}, inv: plan.Inventory{
		Account: at.Account, Region: at.Region, Only: t.Only,
		Groups: map[string]plan.Group{}, Fleets: map[string]plan.Fleet{}, Nodegroups: map[plan.NodegroupID]plan.Nodegroup{},
		EKSClusters: map[string]plan.Link{},
	}}
}

// inventory reads the parents of a selection, and returns what there is to plan on.
func (r *reader) inventory(ctx context.Context, selected selection) plan.Inventory {
	r.readParents(ctx, selected)
	inv := r.inv
	inv.Instances, inv.GroupsToo, inv.FleetsToo = selected.instances, selected.groups, selected.fleets
	inv.VolumesToo, inv.Resources = selected.volumes, selected.resources
	inv.Volumes, inv.Owners = map[string]plan.Volume{}, map[string]plan.Owner{}
	if m := selected.memory; m != nil && m.volumes != nil {
		inv.Volumes = m.volumes
	}
	if m := selected.memory; m != nil && m.owners != nil {
		inv.Owners = m.owners
	}
	return inv
}

// volumePolicy says what to do when a plan asks for volumes that the inventory lacks.
type volumePolicy int

const (
	readVolumes    volumePolicy = iota
	volumesAreGone              // the inventory has all that exist
	ignoreVolumes               // only the decisions on the selected resources are used
)

// plan runs the planner, reads what it asks for, and repeats. That way only what
// concerns members is read.
func (r *reader) plan(ctx context.Context, inv *plan.Inventory, volumes volumePolicy) plan.Plan {
	for {
		p := plan.Make(inv, &r.Config)
		if volumes == ignoreVolumes {
			p.VolumesToRead = nil
		}
		if len(p.MetadataToRead)+len(p.VolumesToRead)+len(p.OwnersToRead)+len(p.ClustersToRead) == 0 && !p.AccountToRead {
			return p
		}
		r.readFor(ctx, p, inv, volumes)
	}
}

// readFor adds to the inventory what a plan asks for.
func (r *reader) readFor(ctx context.Context, p plan.Plan, inv *plan.Inventory, volumes volumePolicy) {
	var reads sync.WaitGroup // each of these fills in another part of the inventory
	if p.AccountToRead {
		reads.Go(func() {
			link := r.region.AccountTags(ctx, inv.Account)
			inv.AccountTags, r.inv.AccountTags = &link, &link
		})
	}
	reads.Go(func() {
		maps.Copy(inv.EKSClusters, cloud.ReadByKey(p.ClustersToRead, func(name string) plan.Link { return r.region.EKSCluster(ctx, name) }))
	})
	reads.Go(func() {
		maps.Copy(inv.Groups, cloud.ReadByKey(p.MetadataToRead, func(name string) plan.Group {
			g := inv.Groups[name]
			g.Metadata = r.region.Metadata(ctx, name, g)
			return g
		}))
	})
	if volumes == readVolumes {
		maps.Copy(inv.Volumes, r.volumesByID(ctx, p.VolumesToRead))
	} else {
		gone := plan.Volume{Unread: resource.Missing("volume")}
		for _, id := range p.VolumesToRead {
			inv.Volumes[id] = gone
		}
	}
	reads.Wait()
	r.readOwners(ctx, p.OwnersToRead, inv.Owners)
}

// instancesByID returns an entry for each id, with Unread set if it was not read.
func (r *reader) instancesByID(ctx context.Context, ids []string) map[string]plan.Owner {
	return readByID(r, ids, func(ids []string) map[string]plan.Owner {
		instances, unread := r.region.Instances(ctx, cloud.ByID, ids)
		found := map[string]plan.Owner{}
		for _, id := range ids {
			found[id] = plan.Owner{Unread: cmp.Or(unread[id], resource.Missing("instance"))}
		}
		for _, i := range instances {
			found[i.ID] = plan.Owner{Instance: i}
		}
		return found
	})
}

func (r *reader) volumesByID(ctx context.Context, ids []string) map[string]plan.Volume {
	return readByID(r, ids, func(ids []string) map[string]plan.Volume { return r.region.Volumes(ctx, ids) })
}

// allParents reads the region's groups and, if they are decided on, its fleets.
func (r *reader) allParents(ctx context.Context) selection {
	groups, problem := r.region.AllGroups(ctx)
	r.addGroups(groups)
	selected := selection{groups: slices.Collect(maps.Keys(groups)), sweep: true, unread: map[resource.Kind]*resource.Problem{resource.Group: problem}}
	if r.decidesOnFleets() {
		fleets, problem := r.region.AllFleets(ctx)
		maps.Copy(r.inv.Fleets, fleets)
		selected.fleets, selected.unread[resource.Fleet] = slices.Collect(maps.Keys(fleets)), problem
	}
	maps.DeleteFunc(selected.unread, func(_ resource.Kind, problem *resource.Problem) bool { return problem == nil })
	return selected
}

func (r *reader) decidesOnFleets() bool { return r.Config.TagFleets || r.Survey }

// readParents reads the groups, fleets and node groups of the selection that are not read yet.
func (r *reader) readParents(ctx context.Context, selected selection) {
	live := slices.DeleteFunc(slices.Clone(selected.instances), func(i plan.Instance) bool { return i.Dying() })
	fleets, groups := slices.Clone(selected.fleets), slices.Clone(selected.groups)
	for _, i := range live {
		fleets = append(fleets, i.Fleets()...)
	}
	fleets = distinct(fleets)
	readFleets := r.region.TaggedFleets // a fleet without tags changes no decision on its instances
	if r.Config.TagFleets || len(selected.fleets) > 0 {
		readFleets = r.region.Fleets
	}
	maps.Copy(r.inv.Fleets, readFleets(ctx, keysNotIn(r.inv.Fleets, fleets)))
	fleetInstances := r.readFleetInstances(ctx, fleets, live)

	for _, i := range slices.Concat(append(fleetInstances, live)...) {
		groups = append(groups, i.Groups()...)
	}
	r.readGroups(ctx, distinct(groups))
	for _, instances := range append(fleetInstances, selected.instances) {
		for n := range instances {
			instances[n].ListedBy = r.listedBy[instances[n].ID]
		}
	}

	if len(r.Config.Inherit) == 0 {
		return
	}
	var sets []resource.Tags
	for _, i := range live {
		sets = append(sets, i.Tags)
		groups = append(groups, r.listedBy[i.ID]...)
	}
	for _, name := range distinct(groups) {
		sets = append(sets, r.inv.Groups[name].Tags)
	}
	r.readNodegroups(ctx, sets)
}

func (r *reader) readGroups(ctx context.Context, names []string) {
	r.addGroups(r.region.Groups(ctx, keysNotIn(r.inv.Groups, names)))
}

func (r *reader) addGroups(groups map[string]plan.Group) {
	for name, g := range groups {
		if have, ok := r.inv.Groups[name]; ok && have.Unread == nil {
			continue
		}
		r.inv.Groups[name] = g
		for _, id := range g.Instances {
			r.listedBy[id] = append(r.listedBy[id], name)
		}
	}
}

// readFleetInstances reads all the instances of the fleets that name no cluster. An
// instance that the fleet's event names counts too, as it may not have the fleet's tag yet.
func (r *reader) readFleetInstances(ctx context.Context, fleets []string, known []plan.Instance) [][]plan.Instance {
	if !r.decidesOnFleets() {
		return nil
	}
	withoutCluster := slices.DeleteFunc(slices.Clone(fleets), func(id string) bool {
		f := r.inv.Fleets[id]
		return f.Unread != nil || f.Deleted || f.Members != nil || len(f.Tags.Clusters()) > 0
	})
	instances, unread := r.region.Instances(ctx, cloud.ByFleet, withoutCluster)
	members := map[string][]plan.Instance{}
	for _, i := range instances {
		members[cloud.ByFleet.Of(&i)] = append(members[cloud.ByFleet.Of(&i)], i)
	}
	for _, i := range known {
		if i.LaunchedBy != "" && i.LaunchedBy != cloud.ByFleet.Of(&i) {
			members[i.LaunchedBy] = append(members[i.LaunchedBy], i)
		}
	}
	for _, id := range withoutCluster {
		f := r.inv.Fleets[id]
		f.Members = &plan.Witnesses{Instances: members[id], Unread: unread[id]}
		r.inv.Fleets[id] = f
	}
	return slices.Collect(maps.Values(members))
}

// readNodegroups reads the node groups that the sets name, and that are not read yet.
func (r *reader) readNodegroups(ctx context.Context, sets []resource.Tags) {
	var ids []plan.NodegroupID
	for _, s := range sets {
		id, named := plan.NodegroupOf(s)
		_, read := r.inv.Nodegroups[id]
		if named && !read && r.Config.Covers(id.Cluster) && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	maps.Copy(r.inv.Nodegroups, cloud.ReadByKey(ids, func(id plan.NodegroupID) plan.Nodegroup { return r.region.Nodegroup(ctx, id) }))
}

func keysNotIn[V any](have map[string]V, keys []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		_, ok := have[key]
		return ok
	})
}
