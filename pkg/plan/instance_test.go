package plan_test

import (
	"strings"
	"testing"

	"github.com/clustertag/clustertag/pkg/resource"
)

var (
	instanceAndVolumeOwned  = writes{"instance": "kubernetes.io/cluster/a=owned", "volume": "kubernetes.io/cluster/a=owned"}
	instanceAndVolumeShared = writes{"instance": "kubernetes.io/cluster/a=shared", "volume": "kubernetes.io/cluster/a=shared"}
	volumeOwned             = writes{"volume": "kubernetes.io/cluster/a=owned"}
	volumeShared            = writes{"volume": "kubernetes.io/cluster/a=shared"}
)

func TestWhichClusterTagsName(t *testing.T) {
	check(t, []row{
		{name: "the cluster key", instance: "kubernetes.io/cluster/a=owned", writes: volumeOwned},
		{name: "the legacy key", config: "legacyTag: never", instance: "KubernetesCluster=a", writes: instanceAndVolumeOwned},
		{name: "AWS's key for EKS", instance: "aws:eks:cluster-name=a", writes: instanceAndVolumeOwned},
		{name: "EKS's key with a node group", instance: "eks:cluster-name=a eks:nodegroup-name=n", writes: instanceAndVolumeOwned},
		{name: "EKS's key alone names no cluster", instance: "eks:cluster-name=a"},
		{name: "eksctl's key with a node group", instance: "alpha.eksctl.io/cluster-name=a alpha.eksctl.io/nodegroup-name=n", writes: instanceAndVolumeOwned},
		{name: "eksctl's older key", instance: "eksctl.cluster.k8s.io/v1alpha1/cluster-name=a alpha.eksctl.io/nodegroup-name=n", writes: instanceAndVolumeOwned},
		{name: "eksctl's key alone names no cluster", instance: "alpha.eksctl.io/cluster-name=a"},
		{name: "Cluster API's bastion names no cluster", instance: "sigs.k8s.io/cluster-api-provider-aws/cluster/a=owned sigs.k8s.io/cluster-api-provider-aws/role=bastion"},
		{name: "autoscaler and discovery keys name no cluster", instance: "k8s.io/cluster-autoscaler/a=owned karpenter.sh/discovery=a"},
		{name: "an empty name names no cluster", instance: "kubernetes.io/cluster/=owned KubernetesCluster="},
		{name: "keys are case-sensitive", instance: "Kubernetes.io/cluster/a=owned kubernetescluster=a"},
		{name: "names are case-sensitive", instance: "kubernetes.io/cluster/a=owned kubernetes.io/cluster/A=owned", findings: "instance:conflicting-clusters"},
	})
}

func TestInstanceMembership(t *testing.T) {
	const adopt = `adopt: [{when: {group: "g*"}, cluster: a}, {when: {group: group}, cluster: b}]`
	onlyListedByTheGroup := func(w *testAccount) {
		w.instance().Tags, w.group().Group.Instances = nil, []string{"instance"}
		w.Refs = append(w.Refs, theGroup)
	}
	check(t, []row{
		{name: "terminated", group: "kubernetes.io/cluster/a=owned", edit: func(w *testAccount) { setState(w.instance(), "terminated") }},
		{name: "shutting down", group: "kubernetes.io/cluster/a=owned", edit: func(w *testAccount) { setState(w.instance(), "shutting-down") }},
		{name: "stopped is still a member", group: "kubernetes.io/cluster/a=owned", edit: func(w *testAccount) { setState(w.instance(), "stopped") }, writes: instanceAndVolumeOwned},
		{name: "operated by AWS", instance: "kubernetes.io/cluster/a=owned clustertag:ignore", edit: func(w *testAccount) { w.instance().Managed = true }, findings: "instance:aws-managed"},
		{name: "opted out", instance: "kubernetes.io/cluster/a=owned kubernetes.io/cluster/b=owned clustertag:ignore=", findings: "instance:ignored"},
		{name: "opted out by its group", instance: "kubernetes.io/cluster/a=owned", group: "clustertag:ignore=False", findings: "instance:ignored"},
		{name: "opted out by its fleet", instance: "kubernetes.io/cluster/a=owned", fleet: "clustertag:ignore=true", findings: "instance:ignored"},
		{name: "false does not opt out", instance: "kubernetes.io/cluster/a=owned clustertag:ignore=false", writes: volumeOwned},
		{name: "own tags name two clusters", instance: "kubernetes.io/cluster/a=owned KubernetesCluster=b", findings: "instance:conflicting-clusters"},
		{name: "its own key decides", instance: "kubernetes.io/cluster/a=shared", group: "kubernetes.io/cluster/a=owned", writes: volumeShared},
		{name: "a value other than owned or shared is kept and counts as shared", instance: "kubernetes.io/cluster/a=1", writes: volumeShared},
		{name: "a parent of another cluster passes nothing down", config: "inherit: [Team]", instance: "kubernetes.io/cluster/a=owned", group: "kubernetes.io/cluster/b=owned KubernetesCluster=b Team=x", writes: volumeOwned},
		{name: "a denied parent holds back only the labels", config: "cloudLabels: {K: v}", instance: "kubernetes.io/cluster/a=owned", group: unrelatedTag, edit: unread(theGroup, resource.Denied), writes: volumeOwned, findings: "group:denied instance:denied"},
		{name: "a denied group hides the evidence", instance: "KubernetesCluster=a", group: unrelatedTag, edit: unread(theGroup, resource.Denied), findings: "group:denied instance:denied"},
		{name: "a denied fleet hides the evidence", group: "kubernetes.io/cluster/a=owned", fleet: unrelatedTag, edit: unread(theFleet, resource.Denied), findings: "fleet:denied instance:denied"},
		{name: "a failed parent makes it wait", instance: "kubernetes.io/cluster/a=owned", group: unrelatedTag, edit: unread(theGroup, resource.Failed), findings: "group:failed instance:failed"},
		{name: "a parent that is gone does not count", instance: "aws:eks:cluster-name=a", group: unrelatedTag, edit: unread(theGroup, resource.NotFound), writes: instanceAndVolumeOwned},
		{name: "a deleted fleet does not count as evidence", fleet: unrelatedTag, edit: func(w *testAccount) {
			w.add(theFleet, resource.Tags{"KubernetesCluster": "a"}).Ending = true
		}},
		{name: "it and its group disagree", instance: "KubernetesCluster=b", group: "kubernetes.io/cluster/a=owned", findings: "instance:conflicting-clusters"},
		{name: "its parents disagree", group: "kubernetes.io/cluster/a=owned", fleet: "kubernetes.io/cluster/b=owned", findings: "instance:conflicting-clusters"},
		{name: "its group names the cluster", group: "kubernetes.io/cluster/a=owned", writes: instanceAndVolumeOwned},
		{name: "its fleet names the cluster", fleet: "kubernetes.io/cluster/a=owned", writes: instanceAndVolumeOwned},
		{name: "a parent without a cluster key gives owned", group: "eks:cluster-name=a eks:nodegroup-name=n", writes: instanceAndVolumeOwned},
		{name: "one shared parent makes it shared", group: "kubernetes.io/cluster/a=owned", fleet: "kubernetes.io/cluster/a=shared", writes: instanceAndVolumeShared},
		{name: "a parent with another value makes it shared", group: "kubernetes.io/cluster/a=1", writes: instanceAndVolumeShared},
		{name: "a group that lists it is its parent", group: "kubernetes.io/cluster/a=owned", edit: onlyListedByTheGroup, writes: instanceAndVolumeOwned},
		{name: "a fleet's event makes it a parent", fleet: "kubernetes.io/cluster/a=owned", edit: func(w *testAccount) { w.instance().Tags, w.launchedBy["instance"] = nil, "fleet" }, writes: instanceAndVolumeOwned},
		{name: "the first adopt rule counts, as shared", config: adopt, group: unrelatedTag, writes: instanceAndVolumeShared},
		{name: "adopted as owned, by tags", config: `adopt: [{when: {tags: {Pool: "k8s-*"}}, cluster: a, ownership: owned}]`, instance: "Pool=k8s-1", writes: instanceAndVolumeOwned},
		{name: "evidence beats adoption", config: adopt, group: "kubernetes.io/cluster/c=owned", writes: writes{"instance": "kubernetes.io/cluster/c=owned", "volume": "kubernetes.io/cluster/c=owned"}},
		{name: "no group matches no group pattern", config: `adopt: [{when: {group: "*"}, cluster: a}]`},
		{name: "a group that is gone adopts nothing", config: adopt, group: unrelatedTag, edit: unread(theGroup, resource.NotFound)},
		{name: "anything else is not a node", config: "cloudLabels: {K: v}", instance: "Name=database", group: unrelatedTag},
		{name: "clusters admits a match", config: `clusters: ["a*"]`, group: "kubernetes.io/cluster/a=owned", writes: instanceAndVolumeOwned},
		{name: "clusters limits every write", config: "{clusters: [b], tagGroups: true, tagFleets: true, cloudLabels: {K: v}}", group: "kubernetes.io/cluster/a=owned", fleet: "kubernetes.io/cluster/a=owned"},
		{
			name: "metadata tags admit only plain keys", config: "cloudLabels: {a/b: x, Cost-Center: y}", group: "kubernetes.io/cluster/a=owned", edit: func(w *testAccount) { w.instance().Instance.MetadataTags = true },
			writes: writes{"instance": "Cost-Center=y", "volume": "kubernetes.io/cluster/a=owned a/b=x Cost-Center=y"}, findings: "instance:metadata-tags",
		},
	})
}

func TestVolumes(t *testing.T) {
	const owned = "kubernetes.io/cluster/a=owned"
	second := func(device string, deleted bool) func(*testAccount) {
		return func(w *testAccount) {
			w.attach(w.instance(), resource.Mapping{Device: device, Volume: "data", DeleteOnTermination: deleted}, nil)
		}
	}
	rows := []row{
		{name: "the root device without its partition", instance: owned, edit: func(w *testAccount) { w.instance().Instance.RootDevice = "/dev/xvda1" }, writes: volumeOwned},
		{name: "an exact device name wins", instance: owned, edit: second("/dev/xvda1", true), writes: volumeOwned},
		{name: "two inexact devices give no root volume", instance: owned, edit: func(w *testAccount) { second("/dev/xvda2", true)(w); w.instance().Instance.RootDevice = "/dev/xvda1" }},
		{name: "an instance-store root has no volume", instance: owned, edit: func(w *testAccount) { w.instance().Instance.EphemeralOS, w.instance().Instance.State = true, "pending" }},
		{name: "pending without a mapping", group: owned, edit: func(w *testAccount) { w.instance().Instance.State, w.instance().Instance.Mappings = "pending", nil }, writes: writes{"instance": owned}, findings: "instance:not-ready"},
		{name: "root covers no other volume", instance: owned, edit: second("/dev/sdb", true), writes: volumeOwned},
		{name: "launched covers those that are deleted on termination", config: "volumes: launched", instance: owned, edit: second("/dev/sdb", true), writes: writes{"volume": owned, "data": owned}},
		{name: "launched does not cover a kept one", config: "volumes: launched", instance: owned, edit: second("/dev/sdb", false), writes: volumeOwned},
		{name: "its read was denied", instance: owned, edit: unread(theVolume, resource.Denied), findings: "volume:denied"},
		{name: "its read failed", instance: owned, edit: unread(theVolume, resource.Failed), findings: "volume:failed"},
		{name: "it was not found", instance: owned, edit: unread(theVolume, resource.NotFound), findings: "volume:not-found"},
		{name: "it does not exist", instance: owned, edit: func(w *testAccount) { delete(w.resources, theVolume) }, findings: "volume:not-found"},
		{name: "AWS operates it", instance: owned, edit: func(w *testAccount) { w.resources[theVolume].Managed = true }, findings: "volume:aws-managed"},
		{name: "two instances use it", instance: owned, edit: func(w *testAccount) { w.add(theVolume, nil, theInstance, resource.Instance.Ref("other")) }},
		{name: "opted out", instance: owned, volume: "clustertag:ignore=1", findings: "volume:ignored"},
		{name: "another cluster's", group: owned, volume: "kubernetes.io/cluster/b=owned", writes: writes{"instance": owned}, findings: "volume:conflicting-clusters"},
		{name: "keeps its value", instance: owned, volume: "kubernetes.io/cluster/a=shared"},
		{name: "kept but owned", instance: owned, volume: owned, edit: keptAfterTermination, findings: "volume:kept-but-owned"},
		{name: "kept gets shared", instance: owned, edit: keptAfterTermination, writes: volumeShared},
		{name: "kept with the legacy key gets labels only", config: "cloudLabels: {K: v}", instance: owned + " K=v", volume: "KubernetesCluster=a", edit: keptAfterTermination, writes: writes{"volume": "K=v"}, findings: "volume:kept-but-owned"},
		{name: "also if its instance is shared", instance: "kubernetes.io/cluster/a=shared", volume: "KubernetesCluster=a", edit: keptAfterTermination, findings: "volume:kept-but-owned"},
	}
	for _, key := range []string{"ebs.csi.aws.com/cluster", "CSIVolumeName", "kubernetes.io/created-for/pv/name", "k8s.io/etcd/main"} {
		rows = append(rows, row{name: "storage with " + key, config: "cloudLabels: {K: v}", instance: owned + " K=v", volume: key + "=x"})
	}
	check(t, rows)
}

func TestLegacyKey(t *testing.T) {
	const bothKeys, always = "kubernetes.io/cluster/a=owned KubernetesCluster=a", "legacyTag: always"
	check(t, []row{
		{name: "inherit from a group", group: bothKeys, writes: writes{"instance": bothKeys, "volume": bothKeys}},
		{name: "not from a fleet", instance: "kubernetes.io/cluster/a=owned", fleet: bothKeys, writes: volumeOwned},
		{name: "inherit from the instance", instance: bothKeys, writes: writes{"volume": bothKeys}},
		{name: "always", config: always, group: "kubernetes.io/cluster/a=owned", writes: writes{"instance": bothKeys, "volume": bothKeys}},
		{name: "never on a group", config: "{legacyTag: always, tagGroups: true}", instance: bothKeys, volume: bothKeys, group: "kubernetes.io/cluster/a=owned"},
		{name: "never", config: "legacyTag: never", group: bothKeys, writes: instanceAndVolumeOwned},
		{name: "not on a shared instance or group", config: "{legacyTag: always, tagGroups: true}", group: "kubernetes.io/cluster/a=shared", writes: instanceAndVolumeShared},
		{name: "not on an instance with another value", config: always, instance: "kubernetes.io/cluster/a=1", group: bothKeys, writes: volumeShared},
		{name: "not on a kept volume", config: always, instance: bothKeys, edit: keptAfterTermination, writes: volumeShared},
		{name: "not on a kept volume that is owned", config: always, instance: bothKeys, volume: "kubernetes.io/cluster/a=owned", edit: keptAfterTermination, findings: "volume:kept-but-owned"},
		{name: "not on a shared volume", config: always, instance: bothKeys, volume: "kubernetes.io/cluster/a=shared"},
	})
}

func TestLimits(t *testing.T) {
	const config = "{legacyTag: always, cloudLabels: {B: b, A: a}}"
	const all = "kubernetes.io/cluster/a=owned KubernetesCluster=a A=a B=b"
	long := strings.Repeat("n", 110)
	check(t, []row{
		{name: "aws: keys take no room", config: config, group: "kubernetes.io/cluster/a=owned", instance: "aws:x=1" + unrelatedTags(46), volume: all, writes: writes{"instance": all}},
		{name: "labels go by key", config: config, group: "kubernetes.io/cluster/a=owned", instance: unrelatedTags(47), volume: all, writes: writes{"instance": "kubernetes.io/cluster/a=owned KubernetesCluster=a A=a"}, findings: "instance:tag-limit"},
		{name: "the cluster key goes first", config: config, group: "kubernetes.io/cluster/a=owned", instance: unrelatedTags(49), volume: all, writes: writes{"instance": "kubernetes.io/cluster/a=owned"}, findings: "instance:tag-limit"},
		{name: "a full instance's volume is tagged", group: "kubernetes.io/cluster/a=owned", instance: unrelatedTags(50), writes: volumeOwned, findings: "instance:tag-limit"},
		{name: "overwriting takes no room", config: "{cloudLabels: {A: a}, overwrite: [A]}", instance: "kubernetes.io/cluster/a=owned A=x" + unrelatedTags(48), volume: all, writes: writes{"instance": "A=a"}},
		{name: "a cluster key that is too long", instance: "aws:eks:cluster-name=" + long, findings: "instance:invalid-tag volume:invalid-tag"},
		{
			name: "a value that is too long once filled in", config: `cloudLabels: {K: "{cluster}{cluster}{cluster}"}`,
			instance: "kubernetes.io/cluster/" + long[:100] + "=owned", writes: writes{"volume": "kubernetes.io/cluster/" + long[:100] + "=owned"}, findings: "instance:invalid-tag volume:invalid-tag",
		},
		{name: "a key that is reserved once filled in", config: `cloudLabels: {"{cluster}:x": v}`, instance: "kubernetes.io/cluster/eks=owned", volume: "kubernetes.io/cluster/eks=owned", findings: "instance:invalid-tag volume:invalid-tag"},
	})
}
