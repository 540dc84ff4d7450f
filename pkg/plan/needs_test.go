package plan_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

func TestWhatAPlanAsksFor(t *testing.T) {
	const readsAll = "tagGroups: true\ntagFleets: true\ninheritFrom: [account, cluster]\ninherit: [K]\ncloudLabels: {a/b: v}\npropagate: [a/b]\n"
	parents := []resource.Ref{theFleet, theGroup}
	links := []resource.Ref{theAccountTags, resource.EKSCluster.Ref("a"), theNodegroup}
	launches := []resource.Ref{theLaunches} // needed only for a label, and labels wait for the links
	for _, c := range []struct {
		row
		rounds [][]resource.Ref
	}{
		{
			row{name: "the parents, and then what a member needs", config: readsAll, group: inNodegroupOfA, fleet: ownedByA},
			[][]resource.Ref{parents, append(links, theVolume), launches},
		},
		{
			row{name: "the parents first, even if the instance names its cluster", config: readsAll, instance: inNodegroupOfA, group: inNodegroupOfA, fleet: ownedByA},
			[][]resource.Ref{parents, append(links, theVolume), launches},
		},
		{row{name: "by default, only the volume", instance: inNodegroupOfA}, [][]resource.Ref{{theVolume}}},
		{row{name: "nothing for a non-member", config: readsAll, instance: unrelatedTag}, nil},
		{row{name: "nothing but the group of a non-member", config: readsAll, group: unrelatedTag}, [][]resource.Ref{{theGroup}}},
		{row{name: "nothing for an instance that has opted out", config: readsAll, instance: inNodegroupOfA + "clustertag:ignore=1"}, nil},
		{row{name: "nothing for a terminated instance", config: readsAll, group: inNodegroupOfA, edit: func(w *testAccount) { setState(w.instance(), "terminated") }}, nil},
		{
			row{name: "only the parents if the configuration leaves the cluster out", config: readsAll + "clusters: [b]", group: inNodegroupOfA, fleet: ownedByA},
			[][]resource.Ref{parents},
		},
		{
			row{name: "only the parents if the request leaves the cluster out", config: readsAll, group: inNodegroupOfA, fleet: ownedByA, edit: func(w *testAccount) { w.Clusters = []string{"b"} }},
			[][]resource.Ref{parents},
		},
		{
			row{name: "no volume that is not wanted", config: readsAll, group: inNodegroupOfA, fleet: ownedByA, edit: func(w *testAccount) {
				w.Wanted = func(ref resource.Ref) bool { return ref != theVolume }
			}},
			[][]resource.Ref{parents, links, launches},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			cfg := awstest.Config(t, c.config)
			_, got := c.account().planInRounds(&cfg)
			for n := range got {
				slices.SortFunc(got[n], resource.Query.Compare)
				got[n] = slices.Compact(got[n])
			}
			var want [][]resource.Query
			for _, refs := range c.rounds {
				want = append(want, resource.QueriesOf(refs))
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("the needs of each round (-want +got):\n%s", diff)
			}
		})
	}
}

func TestNothingIsDecidedBeforeTheParentsAreRead(t *testing.T) {
	cfg, w := awstest.Config(t, ""), row{instance: ownedByA, group: "clustertag:ignore=1"}.account()
	want := plan.Plan{Needs: []resource.Query{theGroup.Query()}}
	if diff := cmp.Diff(want, plan.Make(w.inventory(), w.Request, &cfg)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// drawRequest keeps some of the request's resources, so that the plan has to ask for their parents and owners.
func drawRequest(t *rapid.T, w *testAccount) {
	w.Refs = slices.DeleteFunc(w.Refs, func(resource.Ref) bool { return one(t, false, true) })
	w.Clusters, w.Explain = one(t, nil, nil, []string{"a"}), one(t, false, true)
}

func TestAPlanAsksOnlyForWhatTheInventoryLacks(t *testing.T) {
	property(t, func(t *rapid.T, w *testAccount, cfg *config.Config, _ plan.Plan) {
		drawRequest(t, w)
		inv := w.inventory()
		inv.Forget(one(t, nil, w.Refs)...)
		for range maxRounds {
			needs := plan.Make(inv, w.Request, cfg).Needs
			if len(needs) == 0 {
				return
			}
			if n := slices.IndexFunc(needs, inv.Has); n >= 0 {
				t.Fatalf("the plan asks for %+v, which the inventory has", needs[n])
			}
			// Reading a part of the needs gives inventories that whole rounds would skip.
			if one(t, false, true) {
				w.answer(inv, some(t, 2, needs...))
				needs = plan.Make(inv, w.Request, cfg).Needs
				if n := slices.IndexFunc(needs, inv.Has); n >= 0 {
					t.Fatalf("the plan asks again for %+v", needs[n])
				}
			}
			w.answer(inv, needs)
		}
		t.Fatalf("the plan still has needs after %d rounds", maxRounds)
	})
}

func TestWantedChangesNoDecisionThatItKeeps(t *testing.T) {
	property(t, func(t *rapid.T, w *testAccount, cfg *config.Config, _ plan.Plan) {
		wanted := map[resource.Ref]bool{}
		for _, ref := range w.Refs {
			wanted[ref] = one(t, true, false)
		}
		if one(t, false, true) {
			drawRequest(t, w)
			for _, g := range w.all(resource.Group) {
				g.Group.Instances = nil // a member without the group's tag is known only if something else has the group read
			}
		}
		decide := func() []plan.Decision {
			all := w.plan(cfg).Decisions
			for i, d := range all {
				if r := w.resources[d.Ref]; r != nil && r.Ending {
					all[i].Evidence = nil // it has only the parents that were read for another's sake
				}
			}
			return all
		}
		want := slices.DeleteFunc(decide(), func(d plan.Decision) bool { return !wanted[d.Ref] })
		w.Wanted = func(ref resource.Ref) bool { return wanted[ref] }
		if diff := cmp.Diff(want, decide(), cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("(-without Wanted +with it):\n%s", diff)
		}
	})
}
