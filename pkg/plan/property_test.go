package plan_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

func property(t *testing.T, holds func(t *rapid.T, inv *plan.Inventory, cfg *config.Config, p plan.Plan)) {
	t.Helper()
	withWrites := 0
	rapid.Check(t, func(t *rapid.T) {
		inv, cfg := drawInventory(t), drawConfig(t)
		p := plan.Make(inv, cfg)
		withWrites += min(len(written(p)), 1)
		holds(t, inv, cfg, p)
	})
	if withWrites < 50 {
		t.Errorf("only %d of the drawn accounts had anything to write", withWrites)
	}
}

func tagsOf(inv *plan.Inventory) map[string]resource.Tags {
	all := map[string]resource.Tags{}
	for _, i := range inv.Instances {
		all[i.ID] = i.Tags
	}
	for id, v := range inv.Volumes {
		all[id] = v.Tags
	}
	for name, g := range inv.Groups {
		all[name] = g.Tags
	}
	for _, r := range inv.Resources {
		all[r.ID] = r.Tags
	}
	for id, f := range inv.Fleets {
		all[id] = f.Tags
	}
	return all
}

func TestASecondRunWritesNothing(t *testing.T) {
	property(t, func(t *rapid.T, inv *plan.Inventory, cfg *config.Config, p plan.Plan) {
		if again := written(plan.Make(applied(inv, p), cfg)); len(again) > 0 {
			t.Fatalf("after %v, a second run writes %v", written(p), again)
		}
	})
}

func TestOnlyOverwrittenEmptyOrRenamedValuesAreReplacedAndReservedKeysNeverMove(t *testing.T) {
	property(t, func(t *rapid.T, inv *plan.Inventory, cfg *config.Config, p plan.Plan) {
		before := tagsOf(inv)
		for id, set := range written(p) {
			for key := range set {
				mayBeReplaced := cfg.Overwrite.Match(key) || isEmptyOrRenamed(cfg, key, before[id][key])
				if before[id].Has(key) && (!mayBeReplaced || resource.IsReserved(key)) {
					t.Fatalf("%s of %s is replaced", key, id)
				}
				if resource.IsReserved(key) && !resource.IsClusterTag(key) {
					t.Fatalf("%s is written on %s", key, id)
				}
				if !config.Patterns(cfg.Keys()).Match(key) {
					t.Fatalf("%s is written, but is not among the keys %v", key, cfg.Keys())
				}
			}
			if tagsOf(applied(inv, p))[id].Room() < min(before[id].Room(), 0) {
				t.Fatalf("%s is filled past the limit", id)
			}
		}
	})
}

func TestGroupTagsReachOnlyGroups(t *testing.T) {
	property(t, func(t *rapid.T, _ *plan.Inventory, _ *config.Config, p plan.Plan) {
		for _, d := range p.Decisions {
			for _, tag := range d.Tags {
				if tag.Written() && tag.Value == groupOnly && (d.Type != resource.Group || tag.Propagate && tag.Action == plan.Add) {
					t.Fatalf("%s gets %+v", d.Resource, tag)
				}
			}
		}
	})
}

func TestOnlyMembersAndTheirVolumesAreTouched(t *testing.T) {
	property(t, func(t *rapid.T, inv *plan.Inventory, cfg *config.Config, _ plan.Plan) {
		cfg.Adopt, cfg.Resources = nil, nil
		changes, before := written(plan.Make(inv, cfg)), tagsOf(inv)
		for _, i := range inv.Instances {
			named, optedOut := i.Tags.Clusters(), i.Tags.Ignored()
			for _, parent := range append(i.Groups(), i.Fleets()...) {
				named, optedOut = append(named, before[parent].Clusters()...), optedOut || before[parent].Ignored()
			}
			for _, id := range []string{i.ID, i.Mappings[0].Volume, i.Mappings[1].Volume} {
				if len(changes[id]) == 0 {
					continue
				}
				if i.Dying() || i.Managed || optedOut || len(named) == 0 || before[id].Ignored() || id != i.ID && before[id].Storage() {
					t.Fatalf("%s gets %v", id, changes[id])
				}
				after := maps.Clone(before[id])
				maps.Copy(after, changes[id])
				if clusters := after.Clusters(); len(clusters) > 1 || len(clusters) == 1 && (!slices.Contains(named, clusters[0]) || !cfg.Covers(clusters[0])) {
					t.Fatalf("%s ends up in %v, but the evidence names %v", id, clusters, named)
				}
			}
		}
	})
}

func TestTaggingGroupsChangesNothingOnInstancesAndVolumes(t *testing.T) {
	property(t, func(t *rapid.T, inv *plan.Inventory, cfg *config.Config, _ plan.Plan) {
		// As on AWS, an instance is in one group at most, and in that group's node group.
		for n, i := range inv.Instances {
			inv.Instances[n].ListedBy = nil
			if i.Tags.Has(resource.GroupKey) {
				delete(i.Tags, resource.EKSNodegroupKey)
			}
		}
		cfg.Propagate, cfg.Adopt = nil, nil
		outcome := func(tagGroups bool) map[string]resource.Tags {
			cfg.TagGroups = tagGroups
			later := launchInEachGroup(applied(inv, plan.Make(inv, cfg)))
			all := tagsOf(applied(later, plan.Make(later, cfg)))
			maps.DeleteFunc(all, func(id string, _ resource.Tags) bool { return slices.Contains(inv.GroupsToo, id) })
			return all
		}
		for name, g := range inv.Groups {
			g.Propagating = nil // or "overwrite" would change the tags of a launch, as "propagate" does
			inv.Groups[name] = g
			if g.Metadata != nil {
				delete(g.Metadata.Launches.Tags[0], resource.EKSNodegroupKey)
			}
		}
		if diff := cmp.Diff(outcome(false), outcome(true)); diff != "" {
			t.Fatalf("(-without tagGroups +with it):\n%s", diff)
		}
	})
}

func TestTheSettingResourcesAddsOnlyLabelsAndOnlyOnItsKinds(t *testing.T) {
	labelled := map[resource.Kind]bool{}
	property(t, func(t *rapid.T, inv *plan.Inventory, cfg *config.Config, p plan.Plan) {
		options, before := cfg.Resources, tagsOf(inv)
		cfg.Resources = nil
		with, without := written(p), written(plan.Make(inv, cfg))
		for _, d := range p.Decisions {
			k := d.Type.Spec()
			if k.Option == "" || k == resource.Volume.Spec() && d.Instance != "" || !d.Changes() {
				continue
			}
			own := before[d.Resource]
			if !slices.Contains(options, k.Option) || own.Ignored() || slices.ContainsFunc(with[d.Resource].Keys(), resource.IsClusterTag) ||
				own.Has("Name") && with[d.Resource].Has("Name") || slices.ContainsFunc(own.Clusters(), func(name string) bool { return name != d.Cluster }) {
				t.Fatalf("%s has %v, and gets %v", d.Resource, own, with[d.Resource])
			}
			labelled[d.Type] = true
			delete(with, d.Resource)
		}
		if diff := cmp.Diff(without, with); diff != "" {
			t.Fatalf("the nodes' tags (-without resources +with it):\n%s", diff)
		}
	})
	for _, k := range resource.Tagged {
		if k.Option != "" && !labelled[k.Kind] {
			t.Errorf("no draw labels a %s", string(k.Kind))
		}
	}
}

func TestTheOrderOfTheInputDoesNotMatter(t *testing.T) {
	property(t, func(t *rapid.T, inv *plan.Inventory, cfg *config.Config, _ plan.Plan) {
		inv.Explain = true
		p := plan.Make(inv, cfg)
		inv.Instances = rapid.Permutation(append(inv.Instances, inv.Instances[0])).Draw(t, "order")
		for n := range inv.Instances {
			inv.Instances[n].Mappings = rapid.Permutation(inv.Instances[n].Mappings).Draw(t, "mappings")
		}
		slices.Reverse(inv.GroupsToo)
		slices.Reverse(inv.VolumesToo)
		slices.Reverse(inv.Resources)
		if diff := cmp.Diff(p, plan.Make(inv, cfg)); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestKeepingToOneClusterChangesNoDecision(t *testing.T) {
	property(t, func(t *rapid.T, inv *plan.Inventory, cfg *config.Config, p plan.Plan) {
		p.Decisions = slices.DeleteFunc(p.Decisions, func(d plan.Decision) bool { return d.Cluster != "a" })
		inv.Only = "a"
		only := plan.Make(inv, cfg)
		if diff := cmp.Diff(written(p), written(only)) + cmp.Diff(propagating(p), propagating(only)); diff != "" {
			t.Fatal(diff)
		}
	})
}
