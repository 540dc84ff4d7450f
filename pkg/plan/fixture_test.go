package plan_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

func TestMain(m *testing.M) { awstest.SeededMain(m) }

// row tests a rule on one instance and its root volume. They have a group, a fleet
// or a node group if the row gives its tags. Each resource's id is its kind.
type row struct {
	name                                      string
	config                                    string
	instance, volume, group, fleet, nodegroup string
	edit                                      func(*testAccount)

	writes      writes // by resource
	propagating string // the written keys that get PropagateAtLaunch
	findings    string // "resource:code ..."
}

const unrelatedTag = "Unrelated=x"

type writes map[string]string

type testAccount struct {
	*plan.Inventory
	instance *plan.Instance
}

func (w *testAccount) editGroup(edit func(*plan.Group)) {
	g := w.Groups["group"]
	edit(&g)
	w.Groups["group"] = g
}

func problem(code resource.Code) *resource.Problem {
	return &resource.Problem{Code: code, Message: "test"}
}

func unreadGroup(code resource.Code) func(*testAccount) {
	return func(w *testAccount) { w.Groups["group"] = plan.Group{Unread: problem(code)} }
}

func unreadFleet(code resource.Code) func(*testAccount) {
	return func(w *testAccount) { w.Fleets["fleet"] = plan.Fleet{Unread: problem(code)} }
}

func keptAfterTermination(w *testAccount) { w.instance.Mappings[0].DeleteOnTermination = false }

func unrelatedTags(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, " filler%d=x", i)
	}
	return b.String()
}

func (r row) inventory() *plan.Inventory {
	inv := &plan.Inventory{
		Account: awstest.AccountID, Region: awstest.Region,
		Instances: []plan.Instance{{
			ID: "instance", State: "running", Tags: awstest.Tags(r.instance), RootDevice: "/dev/xvda",
			Mappings: []plan.Mapping{{Device: "/dev/xvda", Volume: "volume", DeleteOnTermination: true}},
		}},
		Volumes: map[string]plan.Volume{"volume": {Tags: awstest.Tags(r.volume)}},
		Groups:  map[string]plan.Group{}, Fleets: map[string]plan.Fleet{}, Nodegroups: map[plan.NodegroupID]plan.Nodegroup{},
	}
	i := &inv.Instances[0]
	if r.group != "" {
		i.Tags[resource.GroupKey], inv.Groups["group"] = "group", plan.Group{Tags: awstest.Tags(r.group), Metadata: &plan.Metadata{}}
	}
	if r.fleet != "" {
		i.Tags[resource.FleetKey], inv.Fleets["fleet"] = "fleet", plan.Fleet{Tags: awstest.Tags(r.fleet), Members: &plan.Witnesses{Instances: inv.Instances}}
	}
	if r.nodegroup != "" {
		inv.Nodegroups[plan.NodegroupID{Cluster: "a", Name: "pool"}] = plan.Nodegroup{Tags: awstest.Tags(r.nodegroup)}
	}
	if r.edit != nil {
		r.edit(&testAccount{inv, i})
	}
	return inv
}

func check(t *testing.T, rows []row) {
	t.Helper()
	for _, r := range rows {
		t.Run(r.name, func(t *testing.T) {
			cfg, inv := awstest.Config(t, r.config), r.inventory()
			p := plan.Make(inv, &cfg)
			want := map[string]resource.Tags{}
			for resource, pairs := range r.writes {
				want[resource] = awstest.Tags(pairs)
			}
			if diff := cmp.Diff(want, written(p)); diff != "" {
				t.Errorf("writes (-want +got):\n%s", diff)
			}
			if got := strings.Join(propagating(p), " "); got != r.propagating {
				t.Errorf("%q propagate, want %q", got, r.propagating)
			}
			var findings []string
			for _, d := range p.Decisions {
				for _, problem := range d.Problems {
					findings = append(findings, d.Resource+":"+string(problem.Code))
				}
			}
			if diff := cmp.Diff(strings.Fields(r.findings), findings, cmpopts.EquateEmpty(), cmpopts.SortSlices(strings.Compare)); diff != "" {
				t.Errorf("findings (-want +got):\n%s", diff)
			}
			if again := written(plan.Make(applied(inv, p), &cfg)); len(again) > 0 {
				t.Errorf("a second run writes %v", again)
			}
		})
	}
}

func propagating(p plan.Plan) (keys []string) {
	for _, d := range p.Decisions {
		for _, t := range d.Tags {
			if t.Written() && t.Propagate {
				keys = append(keys, t.Key)
			}
		}
	}
	return keys
}

func written(p plan.Plan) map[string]resource.Tags {
	out := map[string]resource.Tags{}
	for _, d := range p.Decisions {
		for _, t := range d.Tags {
			if !t.Written() {
				continue
			}
			if out[d.Resource] == nil {
				out[d.Resource] = resource.Tags{}
			}
			out[d.Resource][t.Key] = t.Value
		}
	}
	return out
}

func merged(sets ...resource.Tags) resource.Tags {
	out := resource.Tags{}
	for _, s := range sets {
		maps.Copy(out, s)
	}
	return out
}

// applied returns a copy of the inventory as it is after the plan.
func applied(before *plan.Inventory, p plan.Plan) *plan.Inventory {
	changes := written(p)
	after := func(id string, s resource.Tags) resource.Tags { return merged(s, changes[id]) }
	instances := func(list []plan.Instance) []plan.Instance {
		list = slices.Clone(list)
		for n := range list {
			list[n].Tags = after(list[n].ID, list[n].Tags)
		}
		return list
	}
	inv := *before
	inv.Instances, inv.Volumes, inv.Groups, inv.Fleets = instances(inv.Instances), maps.Clone(inv.Volumes), maps.Clone(inv.Groups), maps.Clone(inv.Fleets)
	for id, v := range inv.Volumes {
		v.Tags = after(id, v.Tags)
		inv.Volumes[id] = v
	}
	inv.Resources = slices.Clone(inv.Resources)
	for n, r := range inv.Resources {
		inv.Resources[n].Tags = after(r.ID, r.Tags)
	}
	for name, g := range inv.Groups {
		g.Tags = after(name, g.Tags)
		inv.Groups[name] = g
	}
	for _, d := range p.Decisions {
		if g, ok := inv.Groups[d.Resource]; ok {
			g.Propagating = slices.Concat(g.Propagating, propagating(plan.Plan{Decisions: []plan.Decision{d}}))
			inv.Groups[d.Resource] = g
		}
	}
	for id, f := range inv.Fleets {
		f.Tags = after(id, f.Tags)
		if f.Members != nil {
			f.Members = &plan.Witnesses{Instances: instances(f.Members.Instances), Unread: f.Members.Unread}
		}
		inv.Fleets[id] = f
	}
	return &inv
}
