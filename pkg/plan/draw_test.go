package plan_test

import (
	"fmt"
	"maps"
	"slices"

	"pgregory.net/rapid"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

// This file draws the accounts and configurations of the property tests.

func some[T any](t *rapid.T, most int, pool ...T) []T {
	return rapid.SliceOfN(rapid.SampledFrom(pool), 0, most).Draw(t, "some")
}

func one[T any](t *rapid.T, pool ...T) T { return rapid.SampledFrom(pool).Draw(t, "one") }

func rarely(t *rapid.T) bool { return rapid.IntRange(0, 19).Draw(t, "rarely") == 7 }

// toolKeys are the keys that the tools in internal/deleters act on, besides the cluster and legacy keys.
var toolKeys = []string{
	"kubernetes.io/role/node=1", "kubernetes.io/role/node=1",
	"karpenter.sh/provisioner-name=p", "karpenter.sh/discovery=a", "karpenter.sh/nodepool=p eks:eks-cluster-name=a",
	autoscalerKeys + "enabled=true", autoscalerKeys + "enabled=true", autoscalerKeys + "enabled=true " + autoscalerKeys + "a=owned",
	"openshiftClusterID=id-of-a", "sigs.k8s.io/cluster-api-provider-aws/cluster/a=owned",
}

func drawTags(t *rapid.T) resource.Tags {
	s := awstest.Tags(one(t, "", "", "", ownedByA, ownedByA, inNodegroupOfA, "kubernetes.io/cluster/a=shared", "kubernetes.io/cluster/a=1", "kubernetes.io/cluster/b=owned", "KubernetesCluster=a", ownedByA+"KubernetesCluster=a", "aws:eks:cluster-name=a"))
	for _, pair := range some(t, 3, "K=1", "K=2", "L=1", "a/b=1", "Name=x", "Name=a-worker", "K=node", "G=theirs", "kops.k8s.io/pool=old", "k8s.io/role/master=1",
		"k8s.io/cluster-autoscaler/x=1", "kops.k8s.io/instancegroup=gpu", "karpenter.sh/nodepool=p") {
		maps.Copy(s, awstest.Tags(pair))
	}
	maps.Copy(s, awstest.Tags(one(t, "", "", "", "", "K=", "K=old", "k=old", "k=wrong", "alias=1", "k=1 alias=2", "K= k=1")))
	maps.Copy(s, awstest.Tags(one(t, append(toolKeys, make([]string, len(toolKeys))...)...)))
	if rarely(t) {
		maps.Copy(s, awstest.Tags(one(t, "clustertag:ignore=1", "CSIVolumeName=x", "kubernetes.io/cluster/b=owned", unrelatedTags(47), unrelatedTags(49))))
	}
	return s
}

func drawUnread(t *rapid.T) *resource.Problem {
	if !rarely(t) {
		return nil
	}
	return problem(one(t, resource.Denied, resource.Failed, resource.NotFound))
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
		maps.Copy(i.Tags, awstest.Tags(one(t, "", resource.GroupKey+"=g0", resource.GroupKey+"=g1", resource.FleetKey+"=f0", resource.GroupKey+"=g0 "+resource.FleetKey+"=f1")))
		for _, device := range []string{"/dev/sda1", "/dev/sdb"} {
			id := i.ID + device
			i.Mappings = append(i.Mappings, plan.Mapping{Device: device, Volume: id, DeleteOnTermination: one(t, true, true, false)})
			inv.Volumes[id] = plan.Volume{Tags: one(t, resource.Tags{}, drawTags(t)), AttachedTo: []string{i.ID}, Unread: drawUnread(t)}
			inv.VolumesToo = append(inv.VolumesToo, id)
		}
		inv.Instances = append(inv.Instances, i)
	}
	for _, name := range inv.GroupsToo {
		template := &plan.Launches{Tags: []resource.Tags{one(t, resource.Tags{}, drawTags(t))}}
		g := plan.Group{Tags: drawTags(t), Metadata: &plan.Metadata{TagsOn: rarely(t), Launches: template, Unread: drawUnread(t)}}
		g.Propagating = slices.DeleteFunc(g.Tags.Keys(), func(string) bool { return one(t, false, true) })
		inv.Groups[name] = g
		if unread := drawUnread(t); unread != nil {
			inv.Groups[name] = plan.Group{Unread: unread}
		}
	}
	for _, id := range inv.FleetsToo {
		members := slices.DeleteFunc(slices.Clone(inv.Instances), func(i plan.Instance) bool { return i.Tags[resource.FleetKey] != id })
		inv.Fleets[id] = plan.Fleet{Tags: drawTags(t), Deleted: rarely(t), Members: &plan.Witnesses{Instances: members}}
	}
	drawResources(t, inv)
	return inv
}

// drawResources adds persistent volumes, a few of the other kinds, and the links above a node group.
func drawResources(t *rapid.T, inv *plan.Inventory) {
	inv.AccountTags, inv.EKSClusters = &plan.Link{Tags: drawTags(t), Unread: drawUnread(t)}, map[string]plan.Link{}
	for _, cluster := range []string{"a", "b"} {
		inv.EKSClusters[cluster] = plan.Link{Tags: drawTags(t), Unread: drawUnread(t)}
	}
	ownTags := func() resource.Tags {
		return merged(one(t, nil, drawTags(t), drawTags(t)), awstest.Tags(one(t, "", service, claim, byLBC+"ingress.k8s.aws/stack=shop/web", "kubernetes.io/service-name=shop/web",
			"eks:eni:owner=x "+ownedByA, "node.k8s.amazonaws.com/instance_id=x", "cluster.k8s.amazonaws.com/name=a", "ebs.csi.aws.com/cluster-name=a", "k8s.io/etcd/main=a")))
	}
	instances := func() []string { return one(t, nil, []string{one(t, inv.Instances...).ID}) }
	inv.Volumes["disk"], inv.VolumesToo = plan.Volume{Tags: ownTags(), AttachedTo: instances()}, append(inv.VolumesToo, "disk")
	for _, k := range resource.Tagged {
		if k.Setting != resource.ResourcesSetting {
			continue
		}
		r := plan.Resource{Type: k.Kind, ID: string(k.Kind), Tags: ownTags(), Managed: rarely(t)}
		if k.OfInstance {
			r.Instances = instances()
		} else if k == resource.Snapshot.Spec() {
			r.Volume = one(t, "disk", "", one(t, inv.VolumesToo...))
		}
		inv.Resources = append(inv.Resources, r)
	}
}

const groupOnly = "only-for-groups"

func drawConfig(t *rapid.T) *config.Config {
	labels := func(value string) config.Labels {
		l := config.Labels{}
		for _, key := range some(t, 2, "K", "L", "a/b", "Name", "{cluster}/{role}", "G") {
			l[key] = value
		}
		if rarely(t) {
			l[one(t, "kubernetes.io/role/node", "openshiftClusterID", autoscalerKeys+"enabled", autoscalerKeys+"{cluster}")] = value
		}
		return l
	}
	when := func() config.When { // its tag is reserved, as a configuration may not test a key that it can write
		return one(t, config.When{Group: config.Patterns{"g0"}}, config.When{Tags: map[string]string{"kops.k8s.io/pool": "o*"}},
			config.When{Group: config.Patterns{"*"}, Role: config.Patterns{"node"}})
	}
	patterns := func() config.Patterns { return some(t, 2, "K", "L", "Name", "G", "a/*", "k*", "K*", "*") }
	cfg := &config.Config{
		Volumes: one(t, config.RootVolume, config.LaunchedVolumes), LegacyTag: one(t, config.LegacyInherit, config.LegacyAlways, config.LegacyNever),
		Clusters: one(t, nil, nil, config.Patterns{"a"}), DefaultName: one(t, false, true), TagGroups: one(t, false, true), TagFleets: one(t, false, true),
		CloudLabels: labels(one(t, "{role}", "1", "owned", "{nodegroup}", "{namespace}")), Inherit: patterns(), Overwrite: one(t, patterns(), config.Patterns{"*"}),
		Rules: []config.Rule{{When: when(), CloudLabels: labels("first")}, {When: config.When{Nodegroup: config.Patterns{"gpu"}}, CloudLabels: labels("second")}},
	}
	cfg.Resources, cfg.InheritFrom = one(t, resource.Options(), some(t, 3, resource.Options()...)), some(t, 2, config.FromCluster, config.FromAccount)
	cfg.ExternalManagedTags = some(t, 2, "K", "L")
	for _, cluster := range some(t, 2, "a", "b") {
		cfg.Adopt = append(cfg.Adopt, config.Adoption{When: when(), Cluster: cluster, Ownership: one(t, resource.Owned, resource.Shared)})
	}
	if cfg.TagGroups {
		cfg.GroupTags, cfg.Rules[0].GroupTags, cfg.Propagate = labels(groupOnly), labels(groupOnly), patterns()
	}
	drawCostTags(t, cfg)
	for range one(t, 0, 1, 2) {
		cfg.Tables = append(cfg.Tables, tableOf(t, drawRows(t)))
	}
	return cfg
}
