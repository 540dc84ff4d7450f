package plan_test

import (
	"testing"

	"github.com/clustertag/clustertag/pkg/plan"
)

const (
	a       = "@a=owned "
	managed = a + "eks:cluster-name=a eks:nodegroup-name=pool "
)

func onBoth(pairs string) writes { return writes{"i": pairs, "v": pairs} }

// labelRows gives the instance and its volume their cluster key, so that only labels show.
func labelRows(rows []row) []row {
	for i := range rows {
		rows[i].instance, rows[i].volume = a+rows[i].instance, a+rows[i].volume
	}
	return rows
}

func TestWhichLabelsAndValues(t *testing.T) {
	const global, inherit = "cloudLabels: {K: global}", "inherit: [K]"
	check(t, labelRows([]row{
		{name: "cloudLabels", config: global, writes: onBoth("K=global")},
		{name: "placeholders", config: `cloudLabels: {"{cluster}/{role}": "{role}@{cluster}"}`, writes: onBoth("a/node=node@a")},
		{name: "an empty value", config: "cloudLabels: {K: }", writes: onBoth("K=")},
		{name: "its own value wins, and bills its volume", config: global, instance: "K=own", group: "K=group", writes: writes{"v": "K=own"}},
		{name: "the volume's own value wins", config: global, volume: "K=", writes: writes{"i": "K=global"}},
		{name: "the group beats cloudLabels", config: global, group: "K=group", writes: onBoth("K=group")},
		{name: "cloudLabels beat a rule", config: "{cloudLabels: {K: global}, rules: [{cloudLabels: {K: rule}}]}", writes: onBoth("K=global")},
		{name: "the first rule with the key", config: "rules: [{cloudLabels: {A: one}}, {cloudLabels: {A: two, B: two}}]", writes: onBoth("A=one B=two")},
		{name: "other keys stay where they are", config: inherit, group: "Other=x"},
		{name: "inherit from the node group", config: inherit, group: managed, nodegroup: "K=top", writes: onBoth("K=top")},
		{name: "the instance can name the node group", config: inherit, instance: managed, nodegroup: "K=top", writes: onBoth("K=top")},
		{name: "the group is nearer than the node group", config: inherit, group: managed + "K=group", nodegroup: "K=top", writes: onBoth("K=group")},
		{name: "the fleet is nearer than the group", config: inherit, group: "K=group", fleet: "K=fleet", writes: onBoth("K=fleet")},
		{name: "a volume inherits from its instance", config: `inherit: ["team/*"]`, instance: "team/a/b=x", writes: writes{"v": "team/a/b=x"}},
		{name: "of a fleet only inherit counts", config: global, fleet: "K=fleet", writes: onBoth("K=global")},
		{name: "reserved keys are not inherited", config: `inherit: ["*"]`, group: "aws:x=1 eks:x=1 clustertag:x=1 karpenter.sh/x=1 karpenter.k8s.aws/x=1 alpha.eksctl.io/x=1 " +
			"sigs.k8s.io/cluster-api-provider-aws/x=1 eksctl.cluster.k8s.io/x=1 kops.k8s.io/x=1 k8s.io/role/x=1 CSIVolumeName=1 k8s.io/etcd/x=1 K=x", writes: onBoth("K=x")},
		{name: "autoscaler keys stop at the group", config: `{tagGroups: true, inherit: ["k8s.io/*"]}`, group: managed, nodegroup: "k8s.io/cluster-autoscaler/x=1", writes: writes{"g": "k8s.io/cluster-autoscaler/x=1"}},
		{name: "an unread node group holds labels back", config: inherit, group: managed + "K=group", findings: "i:denied", edit: func(w *world) {
			w.Nodegroups[plan.NodegroupID{Cluster: "a", Name: "pool"}] = plan.Nodegroup{Unread: problem(plan.Denied)}
		}},
	}))
}

func TestOverwrite(t *testing.T) {
	const inherit = "{inherit: [K], overwrite: [K]}"
	check(t, labelRows([]row{
		{name: "cloudLabels come first", config: "{overwrite: [K], cloudLabels: {K: global}, rules: [{cloudLabels: {K: rule}}]}", instance: "K=own", group: "K=group", writes: onBoth("K=global")},
		{name: "then a rule", config: "{overwrite: [K], rules: [{cloudLabels: {K: rule}}]}", volume: "K=own", group: "K=group", writes: onBoth("K=rule")},
		{name: "then the farthest", config: inherit, instance: "K=own", fleet: "K=fleet", group: managed + "K=group", nodegroup: "K=top", writes: onBoth("K=top")},
		{name: "then its own", config: inherit, instance: "K=own", volume: "K=old", writes: writes{"v": "K=own"}},
		{name: "its own beats the default name", config: "{defaultName: true, overwrite: [Name]}", instance: "Name=mine", writes: writes{"v": "Name=mine"}},
		{name: "an equal value is not written", config: inherit, instance: "K=x", volume: "K=x", group: "K=x"},
		{name: "a key that is no label stays", config: `overwrite: ["*"]`, instance: "K=own", group: "K=group"},
		{name: "reserved keys stay", config: `{inherit: ["*"], overwrite: ["*"]}`, instance: "kops.k8s.io/x=own", group: "@a=shared kops.k8s.io/x=group"},
	}))
}

func TestWhen(t *testing.T) {
	var rows []row
	add := func(when, instance, group string, matches bool) {
		r := row{name: when + instance + group, config: "rules: [{when: " + when + ", cloudLabels: {K: v}}]", instance: instance, group: group}
		if matches {
			r.writes = onBoth("K=v")
		}
		rows = append(rows, r)
	}
	add(`{cluster: [b, "a*"]}`, "", "", true)
	add(`{cluster: b}`, "", "", false)
	add(`{group: g}`, "", "x", true)
	add(`{group: "*"}`, "", "", false)
	add(`{account: 111122223333, region: "us-*"}`, "", "", true)
	add(`{account: 111122223333, region: "eu-*"}`, "", "", false)
	add(`{account: 444455556666}`, "", "", false)
	add(`{tags: {Path: "a*z"}}`, "Path=a/b/z", "", true)
	add(`{tags: {Path: "*"}}`, "", "Path=x", false)
	for _, key := range []string{"eks:nodegroup-name", "alpha.eksctl.io/nodegroup-name", "kops.k8s.io/instancegroup", "karpenter.sh/nodepool"} {
		add(`{nodegroup: gpu}`, key+"=gpu", "", true)
	}
	add(`{nodegroup: gpu}`, "", "kops.k8s.io/instancegroup=gpu", true)
	add(`{nodegroup: gpu}`, "kops.k8s.io/instancegroup=cpu", "eks:nodegroup-name=gpu", false)
	add(`{nodegroup: gpu}`, "eks:nodegroup-name=cpu kops.k8s.io/instancegroup=gpu", "", false)
	for _, role := range []string{"control-plane", "master", "apiserver"} {
		add(`{role: control-plane}`, "k8s.io/role/"+role+"=1", "", true)
	}
	add(`{role: master}`, "", "k8s.io/role/control-plane=1", true)
	add(`{role: bastion}`, "k8s.io/role/bastion=1", "k8s.io/role/master=1", true)
	add(`{role: bastion}`, "sigs.k8s.io/cluster-api-provider-aws/role=bastion", "", true)
	add(`{role: control-plane}`, "sigs.k8s.io/cluster-api-provider-aws/role=control-plane", "", true)
	add(`{role: node}`, "sigs.k8s.io/cluster-api-provider-aws/role=common", "", true)
	add(`{role: node}`, "k8s.io/role/master=1", "", false)
	check(t, labelRows(rows))
}

func TestDefaultName(t *testing.T) {
	const config = "defaultName: true"
	check(t, labelRows([]row{
		{name: "worker", config: config, writes: onBoth("Name=a-worker")},
		{name: "control plane", config: config, instance: "k8s.io/role/master=1", writes: onBoth("Name=a-control-plane")},
		{name: "bastion", config: config, instance: "k8s.io/role/bastion=1", writes: onBoth("Name=a-bastion")},
		{name: "the user's wins", config: config, instance: "Name=mine", writes: writes{"v": "Name=mine"}},
		{name: "the group's wins", config: config, group: "Name=pool", writes: onBoth("Name=pool")},
		{name: "a label wins", config: "{defaultName: true, cloudLabels: {Name: label}}", writes: onBoth("Name=label")},
		{name: "not for Karpenter", config: config, instance: "karpenter.sh/nodepool=p"},
		{name: "not for fleets", config: "{defaultName: true, tagFleets: true}", fleet: a, writes: onBoth("Name=a-worker")},
	}))
}
