package plan_test

import (
	"strings"
	"testing"

	"github.com/clustertag/clustertag/pkg/plan"
)

var (
	bothOwned  = writes{"i": "@a=owned", "v": "@a=owned"}
	bothShared = writes{"i": "@a=shared", "v": "@a=shared"}
	rootOwned  = writes{"v": "@a=owned"}
	rootShared = writes{"v": "@a=shared"}
)

func TestWhichClusterTagsName(t *testing.T) {
	check(t, []row{
		{name: "the cluster key", instance: "@a=owned", writes: rootOwned},
		{name: "the legacy key", config: "legacyTag: never", instance: "KubernetesCluster=a", writes: bothOwned},
		{name: "AWS's key for EKS", instance: "aws:eks:cluster-name=a", writes: bothOwned},
		{name: "EKS's key with a node group", instance: "eks:cluster-name=a eks:nodegroup-name=n", writes: bothOwned},
		{name: "EKS's key alone is none", instance: "eks:cluster-name=a"},
		{name: "eksctl's key with a node group", instance: "alpha.eksctl.io/cluster-name=a alpha.eksctl.io/nodegroup-name=n", writes: bothOwned},
		{name: "eksctl's older key", instance: "eksctl.cluster.k8s.io/v1alpha1/cluster-name=a alpha.eksctl.io/nodegroup-name=n", writes: bothOwned},
		{name: "eksctl's key alone is none", instance: "alpha.eksctl.io/cluster-name=a"},
		{name: "Cluster API's bastion is none", instance: "sigs.k8s.io/cluster-api-provider-aws/cluster/a=owned sigs.k8s.io/cluster-api-provider-aws/role=bastion"},
		{name: "autoscaler and discovery keys are none", instance: "k8s.io/cluster-autoscaler/a=owned karpenter.sh/discovery=a"},
		{name: "an empty name is none", instance: "kubernetes.io/cluster/=owned KubernetesCluster="},
		{name: "keys are case-sensitive", instance: "Kubernetes.io/cluster/a=owned kubernetescluster=a"},
		{name: "names are case-sensitive", instance: "@a=owned @A=owned", findings: "i:conflicting-clusters"},
	})
}

func TestInstanceMembership(t *testing.T) {
	const adopt = `adopt: [{when: {group: "g*"}, cluster: a}, {when: {group: g}, cluster: b}]`
	check(t, []row{
		{name: "terminated", group: "@a=owned", edit: func(w *world) { w.i.State = "terminated" }},
		{name: "shutting down", group: "@a=owned", edit: func(w *world) { w.i.State = "shutting-down" }},
		{name: "stopped is still a member", group: "@a=owned", edit: func(w *world) { w.i.State = "stopped" }, writes: bothOwned},
		{name: "operated by AWS", instance: "@a=owned clustertag:ignore", edit: func(w *world) { w.i.Managed = true }, findings: "i:aws-managed"},
		{name: "opted out", instance: "@a=owned @b=owned clustertag:ignore=", findings: "i:ignored"},
		{name: "opted out by its group", instance: "@a=owned", group: "clustertag:ignore=False", findings: "i:ignored"},
		{name: "opted out by its fleet", instance: "@a=owned", fleet: "clustertag:ignore=true", findings: "i:ignored"},
		{name: "false is no opt-out", instance: "@a=owned clustertag:ignore=false", writes: rootOwned},
		{name: "own tags name two clusters", instance: "@a=owned KubernetesCluster=b", findings: "i:conflicting-clusters"},
		{name: "its own key decides", instance: "@a=shared", group: "@a=owned", writes: rootShared},
		{name: "an odd value is kept and counts as shared", instance: "@a=1", writes: rootShared},
		{name: "a parent of another cluster passes nothing down", config: "inherit: [Team]", instance: "@a=owned", group: "@b=owned KubernetesCluster=b Team=x", writes: rootOwned},
		{name: "a denied parent costs the labels only", config: "cloudLabels: {K: v}", instance: "@a=owned", group: "x", edit: unreadGroup(plan.Denied), writes: rootOwned, findings: "g:denied i:denied"},
		{name: "a denied group hides the evidence", instance: "KubernetesCluster=a", group: "x", edit: unreadGroup(plan.Denied), findings: "g:denied i:denied"},
		{name: "a denied fleet hides the evidence", group: "@a=owned", fleet: "x", edit: unreadFleet(plan.Denied), findings: "f:denied i:denied"},
		{name: "a failed parent makes it wait", instance: "@a=owned", group: "x", edit: unreadGroup(plan.Failed), findings: "g:failed i:failed"},
		{name: "a parent that is gone is none", instance: "aws:eks:cluster-name=a", group: "x", edit: unreadGroup(plan.NotFound), writes: bothOwned},
		{name: "a deleted fleet is no evidence", fleet: "x", edit: func(w *world) {
			w.Fleets["f"] = plan.Fleet{Tags: map[string]string{"KubernetesCluster": "a"}, Deleted: true}
		}},
		{name: "it and its group disagree", instance: "KubernetesCluster=b", group: "@a=owned", findings: "i:conflicting-clusters"},
		{name: "its parents disagree", group: "@a=owned", fleet: "@b=owned", findings: "i:conflicting-clusters"},
		{name: "its group names the cluster", group: "@a=owned", writes: bothOwned},
		{name: "its fleet names the cluster", fleet: "@a=owned", writes: bothOwned},
		{name: "a parent without a cluster key gives owned", group: "eks:cluster-name=a eks:nodegroup-name=n", writes: bothOwned},
		{name: "one shared parent makes it shared", group: "@a=owned", fleet: "@a=shared", writes: bothShared},
		{name: "an odd parent makes it shared", group: "@a=1", writes: bothShared},
		{name: "a group that lists it is its parent", group: "@a=owned", edit: func(w *world) { w.i.Tags, w.i.ListedBy = nil, []string{"g"} }, writes: bothOwned},
		{name: "a fleet's event makes it a parent", fleet: "@a=owned", edit: func(w *world) { w.i.Tags, w.i.LaunchedBy = nil, "f" }, writes: bothOwned},
		{name: "the first adopt rule counts, as shared", config: adopt, group: "x", writes: bothShared},
		{name: "adopted as owned, by tags", config: `adopt: [{when: {tags: {Pool: "k8s-*"}}, cluster: a, ownership: owned}]`, instance: "Pool=k8s-1", writes: bothOwned},
		{name: "evidence beats adoption", config: adopt, group: "@c=owned", writes: writes{"i": "@c=owned", "v": "@c=owned"}},
		{name: "no group matches no group pattern", config: `adopt: [{when: {group: "*"}, cluster: a}]`},
		{name: "a group that is gone adopts nothing", config: adopt, group: "x", edit: unreadGroup(plan.NotFound)},
		{name: "anything else is no node", config: "cloudLabels: {K: v}", instance: "Name=database", group: "x"},
		{name: "clusters admits a match", config: `clusters: ["a*"]`, group: "@a=owned", writes: bothOwned},
		{name: "clusters limits every write", config: "{clusters: [b], tagGroups: true, tagFleets: true, cloudLabels: {K: v}}", group: "@a=owned", fleet: "@a=owned"},
		{name: "Karpenter's node gets no cluster key", instance: "karpenter.sh/nodepool=p", fleet: "@a=owned", writes: rootOwned, findings: "i:provisioner-managed"},
		{name: "Karpenter's node may have one", instance: "karpenter.sh/nodepool=p @a=owned", writes: rootOwned},
		{
			name: "metadata tags admit only plain keys", config: "cloudLabels: {a/b: x, Cost-Center: y}", group: "@a=owned", edit: func(w *world) { w.i.MetadataTags = true },
			writes: writes{"i": "Cost-Center=y", "v": "@a=owned a/b=x Cost-Center=y"}, findings: "i:metadata-tags",
		},
	})
}

func TestVolumes(t *testing.T) {
	const owned = "@a=owned"
	second := func(device string, dies bool) func(*world) {
		return func(w *world) {
			w.i.Mappings = append(w.i.Mappings, plan.Mapping{Device: device, Volume: "data", DeleteOnTermination: dies})
			w.Volumes["data"] = plan.Volume{}
		}
	}
	unread := func(code plan.Code) func(*world) {
		return func(w *world) { w.Volumes["v"] = plan.Volume{Unread: problem(code)} }
	}
	rows := []row{
		{name: "the root device without its partition", instance: owned, edit: func(w *world) { w.i.RootDevice = "/dev/xvda1" }, writes: rootOwned},
		{name: "an exact device name wins", instance: owned, edit: second("/dev/xvda1", true), writes: rootOwned},
		{name: "two inexact devices are no root", instance: owned, edit: func(w *world) { second("/dev/xvda2", true)(w); w.i.RootDevice = "/dev/xvda1" }},
		{name: "an instance-store root has no volume", instance: owned, edit: func(w *world) { w.i.EphemeralOS, w.i.State = true, "pending" }},
		{name: "pending without a mapping", group: owned, edit: func(w *world) { w.i.State, w.i.Mappings = "pending", nil }, writes: writes{"i": owned}, findings: "i:not-ready"},
		{name: "root covers no other volume", instance: owned, edit: second("/dev/sdb", true), writes: rootOwned},
		{name: "launched covers those that die", config: "volumes: launched", instance: owned, edit: second("/dev/sdb", true), writes: writes{"v": owned, "data": owned}},
		{name: "launched does not cover a kept one", config: "volumes: launched", instance: owned, edit: second("/dev/sdb", false), writes: rootOwned},
		{name: "its read was denied", instance: owned, edit: unread(plan.Denied), findings: "v:denied"},
		{name: "its read failed", instance: owned, edit: unread(plan.Failed), findings: "v:failed"},
		{name: "it was not found", instance: owned, edit: unread(plan.NotFound), findings: "v:not-found"},
		{name: "it was never read", instance: owned, edit: func(w *world) { clear(w.Volumes) }, findings: "v:not-found"},
		{name: "AWS operates it", instance: owned, edit: func(w *world) { w.Volumes["v"] = plan.Volume{Managed: true} }, findings: "v:aws-managed"},
		{name: "two instances use it", instance: owned, edit: func(w *world) { w.Volumes["v"] = plan.Volume{AttachedTo: []string{"i", "other"}} }},
		{name: "opted out", instance: owned, volume: "clustertag:ignore=1", findings: "v:ignored"},
		{name: "another cluster's", group: owned, volume: "@b=owned", writes: writes{"i": owned}, findings: "v:conflicting-clusters"},
		{name: "keeps its value", instance: owned, volume: "@a=shared"},
		{name: "kept but owned", instance: owned, volume: owned, edit: kept, findings: "v:kept-but-owned"},
		{name: "kept gets shared", instance: owned, edit: kept, writes: rootShared},
		{name: "kept with the legacy key gets the instance's value", instance: owned, volume: "KubernetesCluster=a", edit: kept, writes: rootOwned},
	}
	for _, key := range []string{"ebs.csi.aws.com/cluster", "CSIVolumeName", "kubernetes.io/created-for/pv/name", "k8s.io/etcd/main"} {
		rows = append(rows, row{name: "storage with " + key, config: "cloudLabels: {K: v}", instance: owned + " K=v", volume: key + "=x"})
	}
	check(t, rows)
}

func TestLegacyKey(t *testing.T) {
	const both, always = "@a=owned KubernetesCluster=a", "legacyTag: always"
	check(t, []row{
		{name: "inherit from a group", group: both, writes: writes{"i": both, "v": both}},
		{name: "inherit from a fleet", instance: "@a=owned", fleet: both, writes: writes{"i": "KubernetesCluster=a", "v": both}},
		{name: "inherit from the instance", instance: both, writes: writes{"v": both}},
		{name: "always", config: always, group: "@a=owned", writes: writes{"i": both, "v": both}},
		{name: "always, on a group too", config: "{legacyTag: always, tagGroups: true}", instance: both, volume: both, group: "@a=owned", writes: writes{"g": "KubernetesCluster=a"}},
		{name: "never", config: "legacyTag: never", group: both, writes: bothOwned},
		{name: "not on a shared instance or group", config: "{legacyTag: always, tagGroups: true}", group: "@a=shared", writes: bothShared},
		{name: "not on an odd instance", config: always, instance: "@a=1", group: both, writes: rootShared},
		{name: "not on a kept volume", config: always, instance: both, edit: kept, writes: rootShared},
		{name: "not on a kept volume that is owned", config: always, instance: both, volume: "@a=owned", edit: kept, findings: "v:kept-but-owned"},
		{name: "not on a shared volume", config: always, instance: both, volume: "@a=shared"},
	})
}

func TestLimits(t *testing.T) {
	const config = "{legacyTag: always, cloudLabels: {B: b, A: a}}"
	const all = "@a=owned KubernetesCluster=a A=a B=b"
	long := strings.Repeat("n", 110)
	check(t, []row{
		{name: "aws: keys take no room", config: config, group: "@a=owned", instance: "aws:x=1" + filler(46), volume: all, writes: writes{"i": all}},
		{name: "labels go by key", config: config, group: "@a=owned", instance: filler(47), volume: all, writes: writes{"i": "@a=owned KubernetesCluster=a A=a"}, findings: "i:tag-limit"},
		{name: "the cluster key goes first", config: config, group: "@a=owned", instance: filler(49), volume: all, writes: writes{"i": "@a=owned"}, findings: "i:tag-limit"},
		{name: "a full instance's volume is tagged", group: "@a=owned", instance: filler(50), writes: rootOwned, findings: "i:tag-limit"},
		{name: "overwriting takes no room", config: "{cloudLabels: {A: a}, overwrite: [A]}", instance: "@a=owned A=x" + filler(48), volume: all, writes: writes{"i": "A=a"}},
		{name: "a cluster key that is too long", instance: "aws:eks:cluster-name=" + long, findings: "i:invalid-tag v:invalid-tag"},
		{
			name: "a value that is too long once filled in", config: `cloudLabels: {K: "{cluster}{cluster}{cluster}"}`,
			instance: "@" + long[:100] + "=owned", writes: writes{"v": "@" + long[:100] + "=owned"}, findings: "i:invalid-tag v:invalid-tag",
		},
		{name: "a key that is reserved once filled in", config: `cloudLabels: {"{cluster}:x": v}`, instance: "@eks=owned", volume: "@eks=owned", findings: "i:invalid-tag v:invalid-tag"},
	})
}
