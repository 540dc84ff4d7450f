package plan_test

import "testing"

const (
	ownedByA       = "kubernetes.io/cluster/a=owned "
	inNodegroupOfA = ownedByA + "eks:cluster-name=a eks:nodegroup-name=pool "
)

func onInstanceAndVolume(pairs string) writes { return writes{"instance": pairs, "volume": pairs} }

// withClusterKey gives the instance and its volume their cluster key, so that only labels show.
func withClusterKey(rows []row) []row {
	for i := range rows {
		rows[i].instance, rows[i].volume = ownedByA+rows[i].instance, ownedByA+rows[i].volume
	}
	return rows
}

func TestWhichLabelsAndValues(t *testing.T) {
	const global, inherit = "cloudLabels: {K: global}", "inherit: [K]"
	check(t, withClusterKey([]row{
		{name: "cloudLabels", config: global, writes: onInstanceAndVolume("K=global")},
		{name: "placeholders", config: `cloudLabels: {"{cluster}/{role}": "{role}@{cluster}"}`, writes: onInstanceAndVolume("a/node=node@a")},
		{name: "an empty value", config: "cloudLabels: {K: }", writes: onInstanceAndVolume("K=")},
		{name: "its own value wins, and bills its volume", config: global, instance: "K=own", group: "K=group", writes: writes{"volume": "K=own"}},
		{name: "the volume's own value wins", config: global, volume: "K=", writes: writes{"instance": "K=global"}},
		{name: "the group beats cloudLabels", config: global, group: "K=group", writes: onInstanceAndVolume("K=group")},
		{name: "cloudLabels beat a rule", config: "{cloudLabels: {K: global}, rules: [{cloudLabels: {K: rule}}]}", writes: onInstanceAndVolume("K=global")},
		{name: "the first rule with the key", config: "rules: [{cloudLabels: {A: one}}, {cloudLabels: {A: two, B: two}}]", writes: onInstanceAndVolume("A=one B=two")},
		{name: "other keys stay where they are", config: inherit, group: "Other=x"},
		{name: "inherit from the node group", config: inherit, group: inNodegroupOfA, nodegroup: "K=top", writes: onInstanceAndVolume("K=top")},
		{name: "the instance can name the node group", config: inherit, instance: inNodegroupOfA, nodegroup: "K=top", writes: onInstanceAndVolume("K=top")},
		{name: "the group is nearer than the node group", config: inherit, group: inNodegroupOfA + "K=group", nodegroup: "K=top", writes: onInstanceAndVolume("K=group")},
		{name: "the fleet is nearer than the group", config: inherit, group: "K=group", fleet: "K=fleet", writes: onInstanceAndVolume("K=fleet")},
		{name: "a volume inherits from its instance", config: `inherit: ["team/*"]`, instance: "team/a/b=x", writes: writes{"volume": "team/a/b=x"}},
		{name: "of a fleet only inherit counts", config: global, fleet: "K=fleet", writes: onInstanceAndVolume("K=global")},
		{name: "reserved keys are not inherited", config: `inherit: ["*"]`, group: "aws:x=1 eks:x=1 clustertag:x=1 karpenter.sh/x=1 karpenter.k8s.aws/x=1 alpha.eksctl.io/x=1 " +
			"sigs.k8s.io/cluster-api-provider-aws/x=1 eksctl.cluster.k8s.io/x=1 kops.k8s.io/x=1 k8s.io/role/x=1 CSIVolumeName=1 k8s.io/etcd/x=1 K=x", writes: onInstanceAndVolume("K=x")},
		{name: "autoscaler keys stop at the group", config: `{tagGroups: true, inherit: ["k8s.io/*"]}`, group: inNodegroupOfA, nodegroup: "k8s.io/cluster-autoscaler/x=1", writes: writes{"group": "k8s.io/cluster-autoscaler/x=1"}},
		{name: "an unread node group holds labels back", config: inherit, group: inNodegroupOfA + "K=group", findings: "instance:denied", edit: unreadNodegroup},
	}))
}

func TestOverwrite(t *testing.T) {
	const inherit = "{inherit: [K], overwrite: [K]}"
	check(t, withClusterKey([]row{
		{name: "cloudLabels come first", config: "{overwrite: [K], cloudLabels: {K: global}, rules: [{cloudLabels: {K: rule}}]}", instance: "K=own", group: "K=group", writes: onInstanceAndVolume("K=global")},
		{name: "then a rule", config: "{overwrite: [K], rules: [{cloudLabels: {K: rule}}]}", volume: "K=own", group: "K=group", writes: onInstanceAndVolume("K=rule")},
		{name: "then the farthest", config: inherit, instance: "K=own", fleet: "K=fleet", group: inNodegroupOfA + "K=group", nodegroup: "K=top", writes: onInstanceAndVolume("K=top")},
		{name: "then its own", config: inherit, instance: "K=own", volume: "K=old", writes: writes{"volume": "K=own"}},
		{name: "its own beats the default name", config: "{defaultName: true, overwrite: [Name]}", instance: "Name=mine", writes: writes{"volume": "Name=mine"}},
		{name: "an equal value is not written", config: inherit, instance: "K=x", volume: "K=x", group: "K=x"},
		{name: "a key that is no label stays", config: `overwrite: ["*"]`, instance: "K=own", group: "K=group"},
		{name: "reserved keys stay", config: `{inherit: ["*"], overwrite: ["*"]}`, instance: "kops.k8s.io/x=own", group: "kubernetes.io/cluster/a=shared kops.k8s.io/x=group"},
	}))
}

func TestWhichResourcesARuleMatches(t *testing.T) {
	const capaRole = "sigs.k8s.io/cluster-api-provider-aws/role="
	var rows []row
	for _, c := range []struct {
		when, instance, group string
		matches               bool
	}{
		{when: `{cluster: [b, "a*"]}`, matches: true},
		{when: `{cluster: b}`, matches: false},
		{when: `{group: group}`, group: unrelatedTag, matches: true},
		{when: `{group: "*"}`, matches: false},
		{when: `{account: 111122223333, region: "us-*"}`, matches: true},
		{when: `{account: 111122223333, region: "eu-*"}`, matches: false},
		{when: `{account: 444455556666}`, matches: false},
		{when: `{tags: {Path: "a*z"}}`, instance: "Path=a/b/z", matches: true},
		{when: `{tags: {Path: "*"}}`, group: "Path=x", matches: false},
		{when: `{nodegroup: gpu}`, instance: "eks:nodegroup-name=gpu", matches: true},
		{when: `{nodegroup: gpu}`, instance: "alpha.eksctl.io/nodegroup-name=gpu", matches: true},
		{when: `{nodegroup: gpu}`, instance: "kops.k8s.io/instancegroup=gpu", matches: true},
		{when: `{nodegroup: gpu}`, instance: "karpenter.sh/nodepool=gpu", matches: true},
		{when: `{nodegroup: gpu}`, group: "kops.k8s.io/instancegroup=gpu", matches: true},
		{when: `{nodegroup: gpu}`, instance: "kops.k8s.io/instancegroup=cpu", group: "eks:nodegroup-name=gpu", matches: false},
		{when: `{nodegroup: gpu}`, instance: "eks:nodegroup-name=cpu kops.k8s.io/instancegroup=gpu", matches: false},
		{when: `{role: control-plane}`, instance: "k8s.io/role/control-plane=1", matches: true},
		{when: `{role: control-plane}`, instance: "k8s.io/role/master=1", matches: true},
		{when: `{role: control-plane}`, instance: "k8s.io/role/apiserver=1", matches: true},
		{when: `{role: master}`, group: "k8s.io/role/control-plane=1", matches: true},
		{when: `{role: bastion}`, instance: "k8s.io/role/bastion=1", group: "k8s.io/role/master=1", matches: true},
		{when: `{role: bastion}`, instance: capaRole + "bastion", matches: true},
		{when: `{role: control-plane}`, instance: capaRole + "control-plane", matches: true},
		{when: `{role: node}`, instance: capaRole + "common", matches: true},
		{when: `{role: node}`, instance: "k8s.io/role/master=1", matches: false},
	} {
		r := row{name: c.when + c.instance + c.group, config: "rules: [{when: " + c.when + ", cloudLabels: {K: v}}]", instance: c.instance, group: c.group}
		if c.matches {
			r.writes = onInstanceAndVolume("K=v")
		}
		rows = append(rows, r)
	}
	check(t, withClusterKey(rows))
}

func TestDefaultName(t *testing.T) {
	const config = "defaultName: true"
	check(t, withClusterKey([]row{
		{name: "worker", config: config, writes: onInstanceAndVolume("Name=a-worker")},
		{name: "control plane", config: config, instance: "k8s.io/role/master=1", writes: onInstanceAndVolume("Name=a-control-plane")},
		{name: "bastion", config: config, instance: "k8s.io/role/bastion=1", writes: onInstanceAndVolume("Name=a-bastion")},
		{name: "the user's wins", config: config, instance: "Name=mine", writes: writes{"volume": "Name=mine"}},
		{name: "the group's wins", config: config, group: "Name=pool", writes: onInstanceAndVolume("Name=pool")},
		{name: "a label wins", config: "{defaultName: true, cloudLabels: {Name: label}}", writes: onInstanceAndVolume("Name=label")},
		{name: "not for Karpenter", config: config, instance: "karpenter.sh/nodepool=p"},
		{name: "not for fleets", config: "{defaultName: true, tagFleets: true}", fleet: ownedByA, writes: onInstanceAndVolume("Name=a-worker")},
	}))
}
