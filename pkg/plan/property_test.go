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

func property(t *testing.T, holds func(t *rapid.T, w *testAccount, cfg *config.Config, p plan.Plan)) {
	t.Helper()
	withWrites := 0
	rapid.Check(t, func(t *rapid.T) {
		w, cfg := drawAccount(t), drawConfig(t)
		p := w.plan(cfg)
		withWrites += min(len(written(p)), 1)
		holds(t, w, cfg, p)
	})
	if withWrites < 50 {
		t.Errorf("only %d of the drawn accounts had anything to write", withWrites)
	}
}

func tagsOf(w *testAccount) map[string]resource.Tags {
	all := map[string]resource.Tags{}
	for ref, r := range w.resources {
		if ref.Kind.Spec() != nil {
			all[ref.ID] = r.Tags
		}
	}
	return all
}

func TestASecondRunWritesNothing(t *testing.T) {
	property(t, func(t *rapid.T, w *testAccount, cfg *config.Config, p plan.Plan) {
		if again := written(applied(w, p).plan(cfg)); len(again) > 0 {
			t.Fatalf("after %v, a second run writes %v", written(p), again)
		}
	})
}

func TestOnlyOverwrittenEmptyOrRenamedValuesAreReplacedAndReservedKeysNeverMove(t *testing.T) {
	property(t, func(t *rapid.T, w *testAccount, cfg *config.Config, p plan.Plan) {
		before := tagsOf(w)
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
			if tagsOf(applied(w, p))[id].Room() < min(before[id].Room(), 0) {
				t.Fatalf("%s is filled past the limit", id)
			}
		}
	})
}

func TestGroupTagsReachOnlyGroups(t *testing.T) {
	property(t, func(t *rapid.T, _ *testAccount, _ *config.Config, p plan.Plan) {
		for _, d := range p.Decisions {
			for _, tag := range d.Tags {
				if tag.Written() && tag.Value == groupOnly && (d.Kind != resource.Group || tag.Propagate && tag.Action == plan.Add) {
					t.Fatalf("%s gets %+v", d.ID, tag)
				}
			}
		}
	})
}

func TestOnlyMembersAndTheirVolumesAreTouched(t *testing.T) {
	property(t, func(t *rapid.T, w *testAccount, cfg *config.Config, _ plan.Plan) {
		cfg.Adopt, cfg.Resources = nil, nil
		changes, before := written(w.plan(cfg)), tagsOf(w)
		for _, i := range w.all(resource.Instance) {
			named, optedOut := i.Tags.Clusters(), i.Tags.Ignored()
			for _, parent := range w.parentsOf(i) {
				named, optedOut = append(named, before[parent].Clusters()...), optedOut || before[parent].Ignored()
			}
			for _, id := range []string{i.ID, i.Instance.Mappings[0].Volume, i.Instance.Mappings[1].Volume} {
				if len(changes[id]) == 0 {
					continue
				}
				if i.Ending || i.Managed || optedOut || len(named) == 0 || before[id].Ignored() || id != i.ID && before[id].Storage() {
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
	property(t, func(t *rapid.T, w *testAccount, cfg *config.Config, _ plan.Plan) {
		// As on AWS, an instance is in one group at most, and in that group's node group.
		for _, i := range w.all(resource.Instance) {
			if i.Tags.Has(resource.GroupKey) {
				delete(i.Tags, resource.EKSNodegroupKey)
			}
		}
		cfg.Propagate, cfg.Adopt = nil, nil
		outcome := func(tagGroups bool) map[string]resource.Tags {
			cfg.TagGroups = tagGroups
			later := launchInEachGroup(applied(w, w.plan(cfg)))
			all := tagsOf(applied(later, later.plan(cfg)))
			maps.DeleteFunc(all, func(id string, _ resource.Tags) bool { return w.resources[resource.Group.Ref(id)] != nil })
			for id, tags := range all {
				all[id] = tags.WithoutRecord() // a group with no room for its record is the origin of its labels
			}
			return all
		}
		for _, g := range w.all(resource.Group) {
			g.Group.Instances = nil
			g.Group.Propagating = nil // or "overwrite" would change the tags of a launch, as "propagate" does
			delete(w.templates[g.ID], resource.EKSNodegroupKey)
		}
		if diff := cmp.Diff(outcome(false), outcome(true)); diff != "" {
			t.Fatalf("(-without tagGroups +with it):\n%s", diff)
		}
	})
}

func TestTheSettingResourcesAddsOnlyLabelsAndOnlyOnItsKinds(t *testing.T) {
	labelled := map[resource.Kind]bool{}
	property(t, func(t *rapid.T, w *testAccount, cfg *config.Config, p plan.Plan) {
		options, before := cfg.Resources, tagsOf(w)
		cfg.Resources = nil
		with, without := written(p), written(w.plan(cfg))
		for _, d := range p.Decisions {
			k := d.Kind.Spec()
			if k.Option == "" || k == resource.Volume.Spec() && d.Instance != "" || !d.Changes() {
				continue
			}
			own := before[d.ID]
			if !slices.Contains(options, k.Option) || own.Ignored() || slices.ContainsFunc(with[d.ID].Keys(), resource.IsClusterTag) ||
				own.Has("Name") && with[d.ID].Has("Name") || slices.ContainsFunc(own.Clusters(), func(name string) bool { return name != d.Cluster }) {
				t.Fatalf("%s has %v, and gets %v", d.ID, own, with[d.ID])
			}
			labelled[d.Kind] = true
			delete(with, d.ID)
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
	property(t, func(t *rapid.T, w *testAccount, cfg *config.Config, _ plan.Plan) {
		w.Explain = true
		p := w.plan(cfg)
		w.Refs = rapid.Permutation(append(w.Refs, w.Refs[0])).Draw(t, "order")
		for _, i := range w.all(resource.Instance) {
			i.Instance.Mappings = rapid.Permutation(i.Instance.Mappings).Draw(t, "mappings")
		}
		if diff := cmp.Diff(p, w.plan(cfg)); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestKeepingToOneClusterChangesNoDecision(t *testing.T) {
	property(t, func(t *rapid.T, w *testAccount, cfg *config.Config, p plan.Plan) {
		if len(cfg.Propagate) > 0 { // whether an adopted group of another cluster would get its key then depends on a read that is not made
			cfg.Adopt = nil
			p = w.plan(cfg)
		}
		p.Decisions = slices.DeleteFunc(p.Decisions, func(d plan.Decision) bool { return d.Cluster != "a" })
		w.Clusters = []string{"a"}
		only := w.plan(cfg)
		if diff := cmp.Diff(written(p), written(only)) + cmp.Diff(propagating(p), propagating(only)); diff != "" {
			t.Fatal(diff)
		}
	})
}
