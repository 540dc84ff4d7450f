package tagger

import (
	"context"
	"maps"
	"slices"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/tags"
)

// reader fills an inventory with what the rules need, and no more. Parents are
// read once in a job.
type reader struct {
	*Tagger
	region   *cloud.Region
	inv      plan.Inventory
	listedBy map[string][]string // the groups that list each instance
}

func newReader(t *Tagger, at Place, region *cloud.Region) *reader {
	return &reader{Tagger: t, region: region, listedBy: map[string][]string{}, inv: plan.Inventory{
		Account: at.Account, Region: at.Region, Only: t.Only,
		Groups: map[string]plan.Group{}, Fleets: map[string]plan.Fleet{}, Nodegroups: map[plan.NodegroupID]plan.Nodegroup{},
	}}
}

// plan lets the planner ask for what it lacks, so that only members' volumes are read.
func (r *reader) plan(ctx context.Context, w work) plan.Plan {
	r.readParents(ctx, w)
	inv := r.inv
	inv.Instances, inv.GroupsToo, inv.FleetsToo, inv.Volumes = w.instances, w.groups, w.fleets, map[string]plan.Volume{}
	for {
		switch p := plan.Make(&inv, &r.Config); {
		case len(p.MetadataToRead) > 0:
			for _, name := range p.MetadataToRead {
				g := inv.Groups[name]
				g.Metadata = r.region.Metadata(ctx, name, g)
				inv.Groups[name] = g
			}
		case len(p.VolumesToRead) > 0:
			maps.Copy(inv.Volumes, r.region.Volumes(ctx, p.VolumesToRead))
		default:
			return p
		}
	}
}

// allParents starts a sweep with the region's groups and, if they matter by
// themselves, its fleets.
func (r *reader) allParents(ctx context.Context) (work, []*plan.Problem) {
	groups, problem := r.region.AllGroups(ctx)
	r.addGroups(groups)
	w, problems := work{groups: slices.Collect(maps.Keys(groups)), sweep: true}, []*plan.Problem{problem}
	if r.judgesFleets() {
		fleets, problem := r.region.AllFleets(ctx)
		maps.Copy(r.inv.Fleets, fleets)
		w.fleets, problems = slices.Collect(maps.Keys(fleets)), append(problems, problem)
	}
	return w, slices.DeleteFunc(problems, func(p *plan.Problem) bool { return p == nil })
}

func (r *reader) judgesFleets() bool { return r.Config.TagFleets || r.Survey }

// forgetFleets bounds memory where each node has a fleet of its own, as Karpenter's do.
func (r *reader) forgetFleets() {
	if len(r.inv.Fleets) > 500 {
		clear(r.inv.Fleets)
	}
}

// readParents reads whatever above the work's resources is still unread.
func (r *reader) readParents(ctx context.Context, w work) {
	live := slices.DeleteFunc(slices.Clone(w.instances), func(i plan.Instance) bool { return i.Dying() })
	fleets, groups := slices.Clone(w.fleets), slices.Clone(w.groups)
	for _, i := range live {
		fleets = append(fleets, i.Fleets()...)
	}
	fleets = distinct(fleets)
	maps.Copy(r.inv.Fleets, r.region.Fleets(ctx, absent(r.inv.Fleets, fleets)))
	witnesses := r.readWitnesses(ctx, fleets, live)

	for _, instances := range append(witnesses, live) {
		for _, i := range instances {
			groups = append(groups, i.Groups()...)
		}
	}
	r.readGroups(ctx, distinct(groups))
	for _, instances := range append(witnesses, w.instances) {
		for n := range instances {
			instances[n].ListedBy = r.listedBy[instances[n].ID]
		}
	}

	if len(r.Config.Inherit) == 0 {
		return
	}
	for _, i := range live {
		r.readNodegroup(ctx, i.Tags)
		groups = append(groups, r.listedBy[i.ID]...)
	}
	for _, name := range distinct(groups) {
		r.readNodegroup(ctx, r.inv.Groups[name].Tags)
	}
}

func (r *reader) readGroups(ctx context.Context, names []string) {
	r.addGroups(r.region.Groups(ctx, absent(r.inv.Groups, names)))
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

// readWitnesses reads all the instances of the fleets that name no cluster. One
// that a fleet's event names counts too, though it may not have the tag yet.
func (r *reader) readWitnesses(ctx context.Context, fleets []string, known []plan.Instance) [][]plan.Instance {
	if !r.judgesFleets() {
		return nil
	}
	nameless := slices.DeleteFunc(slices.Clone(fleets), func(id string) bool {
		f := r.inv.Fleets[id]
		return f.Unread != nil || f.Deleted || f.Members != nil || len(f.Tags.Clusters()) > 0
	})
	instances, unread := r.region.Instances(ctx, cloud.ByFleet, nameless)
	members := map[string][]plan.Instance{}
	for _, i := range instances {
		members[cloud.ByFleet.Of(&i)] = append(members[cloud.ByFleet.Of(&i)], i)
	}
	for _, i := range known {
		if i.LaunchedBy != "" && i.LaunchedBy != cloud.ByFleet.Of(&i) {
			members[i.LaunchedBy] = append(members[i.LaunchedBy], i)
		}
	}
	for _, id := range nameless {
		f := r.inv.Fleets[id]
		f.Members = &plan.Witnesses{Instances: members[id], Unread: unread[id]}
		r.inv.Fleets[id] = f
	}
	return slices.Collect(maps.Values(members))
}

func (r *reader) readNodegroup(ctx context.Context, s tags.Set) {
	id, named := plan.NodegroupOf(s)
	if _, read := r.inv.Nodegroups[id]; named && !read && r.Config.Covers(id.Cluster) {
		r.inv.Nodegroups[id] = r.region.Nodegroup(ctx, id)
	}
}

func absent[V any](have map[string]V, keys []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		_, ok := have[key]
		return ok
	})
}
