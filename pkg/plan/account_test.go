package plan_test

import (
	"fmt"
	"maps"
	"slices"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

// testAccount is what exists in a region, and what a plan is to decide on. It answers a plan's needs as the tagger does.
type testAccount struct {
	plan.Request
	resources  map[resource.Ref]*resource.Resource // a read of one that has Unread gives only that problem
	templates  map[string]resource.Tags            // by group: the tags that its launch template gives to instances
	launchedBy map[string]string                   // by instance: the fleet that its event names

	fleetInstancesUnread *resource.Problem
	unanswered           resource.Kind // the needs of this kind are left open
}

func newAccount() *testAccount {
	return &testAccount{resources: map[resource.Ref]*resource.Resource{}, templates: map[string]resource.Tags{}, launchedBy: map[string]string{}}
}

// add adds a resource, in place of any with the same reference.
func (w *testAccount) add(ref resource.Ref, tags resource.Tags, owners ...resource.Ref) *resource.Resource {
	r := &resource.Resource{Ref: ref, Tags: tags, Owners: owners}
	switch ref.Kind {
	case resource.Instance:
		r.Instance = &resource.InstanceDetails{State: "running"}
	case resource.Group:
		r.Group = &resource.GroupDetails{}
	case resource.Launches:
		r.Launches = &resource.LaunchDetails{}
	}
	w.resources[ref] = r
	return r
}

// addTarget adds a resource that the plan is to decide on.
func (w *testAccount) addTarget(ref resource.Ref, tags resource.Tags, owners ...resource.Ref) *resource.Resource {
	w.Refs = append(w.Refs, ref)
	return w.add(ref, tags, owners...)
}

// attach adds a volume, and maps it on an instance.
func (w *testAccount) attach(i *resource.Resource, m resource.Mapping, tags resource.Tags) *resource.Resource {
	i.Instance.Mappings = append(i.Instance.Mappings, m)
	return w.add(resource.Volume.Ref(m.Volume), tags, i.Ref)
}

func setState(i *resource.Resource, state string) {
	i.Instance.State, i.Ending = state, state == "shutting-down" || state == "terminated"
}

// all returns the resources of a kind, in the order of their ids.
func (w *testAccount) all(k resource.Kind) (all []*resource.Resource) {
	for ref, r := range w.resources {
		if ref.Kind == k {
			all = append(all, r)
		}
	}
	slices.SortFunc(all, func(a, b *resource.Resource) int { return a.Compare(b.Ref) })
	return all
}

// groupsOf returns the names of the groups that an instance's tag names, or that list it.
func (w *testAccount) groupsOf(i *resource.Resource) (names []string) {
	for _, g := range w.all(resource.Group) {
		if i.Tags[resource.GroupKey] == g.ID || slices.Contains(g.Group.Instances, i.ID) {
			names = append(names, g.ID)
		}
	}
	return names
}

// parentsOf returns the ids of a drawn instance's groups and fleet.
func (w *testAccount) parentsOf(i *resource.Resource) []string {
	if fleet, has := i.Tags[resource.FleetKey]; has {
		return append(w.groupsOf(i), fleet)
	}
	return w.groupsOf(i)
}

// read returns what AWS shows of a resource.
func (w *testAccount) read(ref resource.Ref) *resource.Resource {
	stored := w.resources[ref]
	switch {
	case stored == nil:
		return ref.Missing()
	case stored.Unread != nil:
		return &resource.Resource{Ref: ref, Unread: stored.Unread}
	}
	r := *stored
	switch ref.Kind {
	case resource.Instance:
		if group := r.Tags[resource.GroupKey]; group != "" {
			r.Owners = append(r.Owners, resource.Group.Ref(group))
		}
		if fleet := r.Tags[resource.FleetKey]; fleet != "" {
			r.Owners = append(r.Owners, resource.Fleet.Ref(fleet))
		}
	case resource.Launches:
		launches := *r.Launches
		launches.Claims = []resource.Tags{w.templates[ref.ID].Claims()}
		r.Launches = &launches
	}
	return &r
}

// answer reads the results of the queries into an inventory.
func (w *testAccount) answer(inv *resource.Inventory, queries []resource.Query) {
	for _, q := range queries {
		switch {
		case q.By.IsID():
			inv.Add(w.read(q.Ref()))
		case q.By == resource.ByFleet:
			found := resource.Found{Unread: w.fleetInstancesUnread}
			for _, i := range w.all(resource.Instance) {
				if i.Tags[resource.FleetKey] == q.Value {
					found.Resources = append(found.Resources, w.read(i.Ref))
				}
			}
			inv.AddFound(q, found)
		default:
			panic(fmt.Sprintf("the test account cannot answer %+v", q))
		}
	}
}

// inventory returns what is known before the first plan: the resources of the request, and the fleets' events.
func (w *testAccount) inventory() *resource.Inventory {
	inv := resource.NewInventory(resource.Place{Account: awstest.AccountID, Region: awstest.Region})
	for instance, fleet := range w.launchedBy {
		inv.AddLaunch(fleet, instance)
	}
	w.answer(inv, resource.QueriesOf(w.Refs))
	return inv
}

// maxRounds is more than the longest chain of needs, which leads from a snapshot up to a node group.
const maxRounds = 10

// planInRounds plans and reads in turn, until nothing is needed. It returns the last plan, and the needs of each earlier one.
func (w *testAccount) planInRounds(cfg *config.Config) (p plan.Plan, rounds [][]resource.Query) {
	inv := w.inventory()
	for range maxRounds {
		p = plan.Make(inv, w.Request, cfg)
		needs := slices.DeleteFunc(slices.Clone(p.Needs), func(q resource.Query) bool { return q.Kind == w.unanswered })
		if len(needs) == 0 {
			return p, rounds
		}
		rounds = append(rounds, needs)
		w.answer(inv, needs)
	}
	panic(fmt.Sprintf("the needs do not end: %v", rounds))
}

func (w *testAccount) plan(cfg *config.Config) plan.Plan {
	p, _ := w.planInRounds(cfg)
	return p
}

// applied returns a copy of the account as it is after the plan.
func applied(before *testAccount, p plan.Plan) *testAccount {
	w, changes, decisions := *before, written(p), p.ByRef()
	w.Refs, w.resources = slices.Clone(w.Refs), maps.Clone(w.resources)
	for ref, r := range before.resources {
		if ref.Kind.Spec() != nil {
			after := *r
			after.Tags = merged(r.Tags, changes[ref.ID])
			if record := decisions[ref].Record; record != "" && len(changes[ref.ID]) > 0 {
				after.Tags[resource.RecordKey] = r.Tags.RecordAfter(changes[ref.ID], record)
			}
			w.resources[ref] = &after
		}
	}
	for _, d := range p.Decisions {
		if d.Kind == resource.Group {
			details := *w.resources[d.Ref].Group
			details.Propagating = slices.Concat(details.Propagating, propagating(plan.Plan{Decisions: []plan.Decision{d}}))
			w.resources[d.Ref].Group = &details
		}
	}
	return &w
}
