package plan_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/tags"
)

func some[T any](t *rapid.T, most int, pool ...T) []T {
	return rapid.SliceOfN(rapid.SampledFrom(pool), 0, most).Draw(t, "some")
}

func one[T any](t *rapid.T, pool ...T) T { return rapid.SampledFrom(pool).Draw(t, "one") }

func rarely(t *rapid.T) bool { return rapid.IntRange(0, 19).Draw(t, "rarely") == 7 }

func drawTags(t *rapid.T) tags.Set {
	s := awstest.Tags(one(t, "", "", "", ownedByA, ownedByA, inNodegroupOfA, "kubernetes.io/cluster/a=shared", "kubernetes.io/cluster/a=1", "kubernetes.io/cluster/b=owned", "KubernetesCluster=a", ownedByA+"KubernetesCluster=a", "aws:eks:cluster-name=a"))
	for _, pair := range some(t, 3, "K=1", "K=2", "L=1", "a/b=1", "Name=x", "G=theirs", "Pool=old", "k8s.io/role/master=1",
		"k8s.io/cluster-autoscaler/x=1", "kops.k8s.io/instancegroup=gpu", "karpenter.sh/nodepool=p") {
		maps.Copy(s, awstest.Tags(pair))
	}
	if rarely(t) {
		maps.Copy(s, awstest.Tags(one(t, "clustertag:ignore=1", "CSIVolumeName=x", "kubernetes.io/cluster/b=owned", unrelatedTags(47), unrelatedTags(49))))
	}
	return s
}

func drawUnread(t *rapid.T) *plan.Problem {
	if !rarely(t) {
		return nil
	}
	return problem(one(t, plan.Denied, plan.Failed, plan.NotFound))
}

func drawInventory(t *rapid.T) *plan.Inventory {
	inv := &plan.Inventory{
		GroupsToo: []string{"g0", "g1"}, FleetsToo: []string{"f0", "f1"},
		Volumes: map[string]plan.Volume{}, Groups: map[string]plan.Group{}, Fleets: map[string]plan.Fleet{},
		Nodegroups: map[plan.NodegroupID]plan.Nodegroup{{Cluster: "a", Name: "pool"}: {Tags: drawTags(t), Unread: drawUnread(t)}},
	}
	for n := range rapid.IntRange(1, 5).Draw(t, "instances") {
		i := plan.Instance{
			ID: fmt.Sprint("i", n), State: one(t, "running", "running", "running", "pending", "terminated"), Tags: drawTags(t),
			RootDevice: "/dev/sda1", Managed: rarely(t), MetadataTags: rarely(t), ListedBy: some(t, 1, "g0", "g1"),
		}
		maps.Copy(i.Tags, awstest.Tags(one(t, "", tags.GroupKey+"=g0", tags.GroupKey+"=g1", tags.FleetKey+"=f0", tags.GroupKey+"=g0 "+tags.FleetKey+"=f1")))
		for _, device := range []string{"/dev/sda1", "/dev/sdb"} {
			id := i.ID + device
			i.Mappings = append(i.Mappings, plan.Mapping{Device: device, Volume: id, DeleteOnTermination: one(t, true, true, false)})
			inv.Volumes[id] = plan.Volume{Tags: one(t, tags.Set{}, drawTags(t)), Unread: drawUnread(t)}
		}
		inv.Instances = append(inv.Instances, i)
	}
	for _, name := range inv.GroupsToo {
		inv.Groups[name] = plan.Group{Tags: drawTags(t), Metadata: &plan.Metadata{TagsOn: rarely(t), Unread: drawUnread(t)}}
		if unread := drawUnread(t); unread != nil {
			inv.Groups[name] = plan.Group{Unread: unread}
		}
	}
	for _, id := range inv.FleetsToo {
		members := slices.DeleteFunc(slices.Clone(inv.Instances), func(i plan.Instance) bool { return i.Tags[tags.FleetKey] != id })
		inv.Fleets[id] = plan.Fleet{Tags: drawTags(t), Deleted: rarely(t), Members: &plan.Witnesses{Instances: members}}
	}
	return inv
}

const groupOnly = "only-for-groups"

func drawConfig(t *rapid.T) *config.Config {
	labels := func(value string) config.Labels {
		l := config.Labels{}
		for _, key := range some(t, 2, "K", "L", "a/b", "Name", "{cluster}/{role}", "G") {
			l[key] = value
		}
		return l
	}
	when := func() config.When {
		return one(t, config.When{Group: config.Patterns{"g0"}}, config.When{Tags: map[string]string{"Pool": "o*"}},
			config.When{Group: config.Patterns{"*"}, Role: config.Patterns{"node"}})
	}
	patterns := func() config.Patterns { return some(t, 2, "K", "L", "Name", "G", "a/*", "k*", "K*") }
	cfg := &config.Config{
		Volumes: one(t, config.RootVolume, config.LaunchedVolumes), LegacyTag: one(t, config.LegacyInherit, config.LegacyAlways, config.LegacyNever),
		Clusters: one(t, nil, nil, config.Patterns{"a"}), DefaultName: one(t, false, true), TagGroups: one(t, false, true), TagFleets: one(t, false, true),
		CloudLabels: labels("{role}"), Inherit: patterns(), Overwrite: one(t, patterns(), config.Patterns{"*"}),
		Rules: []config.Rule{{When: when(), CloudLabels: labels("first")}, {When: config.When{Nodegroup: config.Patterns{"gpu"}}, CloudLabels: labels("second")}},
	}
	for _, cluster := range some(t, 2, "a", "b") {
		cfg.Adopt = append(cfg.Adopt, config.Adoption{When: when(), Cluster: cluster, Ownership: one(t, tags.Owned, tags.Shared)})
	}
	if cfg.TagGroups {
		cfg.GroupTags, cfg.Rules[0].GroupTags, cfg.Propagate = labels(groupOnly), labels(groupOnly), patterns()
	}
	return cfg
}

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

func tagsOf(inv *plan.Inventory) map[string]tags.Set {
	all := map[string]tags.Set{}
	for _, i := range inv.Instances {
		all[i.ID] = i.Tags
	}
	for id, v := range inv.Volumes {
		all[id] = v.Tags
	}
	for name, g := range inv.Groups {
		all[name] = g.Tags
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

func TestOnlyOverwriteKeysAreReplacedAndReservedKeysNeverMove(t *testing.T) {
	property(t, func(t *rapid.T, inv *plan.Inventory, cfg *config.Config, p plan.Plan) {
		before := tagsOf(inv)
		for resource, set := range written(p) {
			for key := range set {
				if before[resource].Has(key) && (!cfg.Overwrite.Match(key) || tags.Reserved(key)) {
					t.Fatalf("%s of %s is replaced", key, resource)
				}
				if tags.Reserved(key) && !tags.IsClusterTag(key) {
					t.Fatalf("%s is written on %s", key, resource)
				}
				if !config.Patterns(cfg.Keys()).Match(key) {
					t.Fatalf("%s is written, but is not among the keys %v", key, cfg.Keys())
				}
			}
			if tagsOf(applied(inv, p))[resource].Room() < min(before[resource].Room(), 0) {
				t.Fatalf("%s is filled past the limit", resource)
			}
		}
	})
}

func TestGroupTagsReachOnlyGroups(t *testing.T) {
	property(t, func(t *rapid.T, _ *plan.Inventory, _ *config.Config, p plan.Plan) {
		for _, d := range p.Decisions {
			for _, tag := range d.Tags {
				if tag.Value == groupOnly && (d.Type != plan.TypeGroup || tag.Propagate) {
					t.Fatalf("%s gets %+v", d.Resource, tag)
				}
			}
		}
	})
}

func TestOnlyMembersAndTheirVolumesAreTouched(t *testing.T) {
	property(t, func(t *rapid.T, inv *plan.Inventory, cfg *config.Config, _ plan.Plan) {
		cfg.Adopt = nil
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

func TestNothingThatWouldSurviveIsMarkedForDeletion(t *testing.T) {
	property(t, func(t *rapid.T, inv *plan.Inventory, _ *config.Config, p plan.Plan) {
		changes, after := written(p), tagsOf(applied(inv, p))
		for id, set := range changes {
			if cluster, ok := set[tags.LegacyKey]; ok && after[id].Ownership(cluster) == tags.Shared {
				t.Fatalf("%s is shared, and gets the legacy key", id)
			}
		}
		for _, i := range inv.Instances {
			for _, m := range i.Mappings {
				for key, value := range changes[m.Volume] {
					deletes := key == tags.LegacyKey || tags.IsClusterTag(key) && value == tags.Owned
					if deletes && !m.DeleteOnTermination && !inv.Volumes[m.Volume].Tags.Has(tags.LegacyKey) {
						t.Fatalf("the kept volume %s gets %s=%s", m.Volume, key, value)
					}
				}
			}
		}
		for id := range inv.Fleets {
			if slices.ContainsFunc(changes[id].Keys(), tags.IsClusterTag) {
				t.Fatalf("the fleet %s gets %v", id, changes[id])
			}
		}
	})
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
