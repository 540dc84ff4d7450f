package plan_test

import (
	"testing"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/resource"
)

func TestGroups(t *testing.T) {
	const on, labels = "tagGroups: true\n", "tagGroups: true\ncloudLabels: {K: v}\n"
	const adopt = on + "adopt: [{when: {tags: {Pool: old}}, cluster: a}]"
	check(t, []row{
		{name: "adopted, and its instances with it", config: adopt, group: "Pool=old", writes: writes{"group": "kubernetes.io/cluster/a=shared", "instance": "kubernetes.io/cluster/a=shared", "volume": "kubernetes.io/cluster/a=shared"}},
		{name: "adopted without its cluster key, it passes nothing to a node of another cluster", config: adopt + "\ninherit: [K]\nrules: [{when: {cluster: a}, cloudLabels: {K: of-a}}]",
			group: "Pool=old k8s.io/cluster-autoscaler/enabled=true", instance: "kubernetes.io/cluster/b=owned",
			writes: writes{"group": "K=of-a", "volume": "kubernetes.io/cluster/b=owned"}, findings: "group:provisioner-managed"},
		{name: "no member", config: labels, group: unrelatedTag},
	})
	check(t, withClusterKey([]row{
		{name: "off by default", config: "cloudLabels: {K: v}", group: ownedByA, writes: onInstanceAndVolume("K=v")},
		{name: "gets its labels", config: labels, group: ownedByA, writes: writes{"group": "K=v", "instance": "K=v", "volume": "K=v"}},
		{name: "gets the cluster key", config: on, group: "eks:cluster-name=a eks:nodegroup-name=n", writes: writes{"group": ownedByA}},
		{name: "inherits from its node group", config: on + "inherit: [K]", group: inNodegroupOfA, nodegroup: "K=top", writes: writes{"group": "K=top", "instance": "K=top", "volume": "K=top"}},
		{name: "named without instances", config: labels, group: ownedByA, edit: func(w *testAccount) { w.Refs = []resource.Ref{theGroup} }, writes: writes{"group": "K=v"}},
		{name: "two clusters", config: on + "groupTags: {G: v}", group: ownedByA + "kubernetes.io/cluster/b=owned", findings: "group:conflicting-clusters"},
		{name: "opted out", config: labels, group: ownedByA + "clustertag:ignore=1", findings: "group:ignored instance:ignored"},
		{name: "operated by AWS", config: on + "groupTags: {G: v}", group: ownedByA, edit: func(w *testAccount) { w.group().Managed = true }, findings: "group:aws-managed"},
		{name: "being deleted", config: on + "groupTags: {G: v}", group: ownedByA, edit: func(w *testAccount) { w.group().Ending = true }},
		{name: "groupTags stay on it", config: on + "groupTags: {G: v}\ninherit: [G]", group: ownedByA, writes: writes{"group": "G=v"}},
		{name: "groupTags keep its own value", config: on + "groupTags: {G: v}", group: ownedByA + "G=own"},
		{name: "groupTags can overwrite", config: on + "groupTags: {G: v}\noverwrite: [G]", group: ownedByA + "G=own", writes: writes{"group": "G=v"}},
		{name: "global groupTags beat a rule's", config: on + "groupTags: {G: global}\nrules: [{groupTags: {G: rule, H: rule}}]", group: ownedByA, writes: writes{"group": "G=global H=rule"}},
		{name: "groupTags beat labels", config: labels + "rules: [{groupTags: {K: group}}]", group: ownedByA, writes: writes{"group": "K=group", "instance": "K=v", "volume": "K=v"}},
		{name: "a rule matches on the group's own tags", config: on + "rules: [{when: {tags: {X: y}}, groupTags: {G: v}}]", instance: "X=y", group: ownedByA},
	}))
}

func TestPropagation(t *testing.T) {
	const config = "tagGroups: true\ncloudLabels: {K: v, a/b: v}\n"
	const all = config + `propagate: ["*"]` + "\n"
	launches := func(l resource.LaunchDetails) func(*testAccount) {
		return func(w *testAccount) { w.resources[theLaunches].Launches = &l }
	}
	rows := []row{
		{name: "only keys that match", config: config + "propagate: [K]", writes: writes{"group": "K=v a/b=v"}, propagating: "K"},
		{name: "never groupTags", config: all + "groupTags: {G: v}", writes: writes{"group": "K=v a/b=v G=v"}, propagating: "K a/b"},
		{name: "a key that is there keeps its flag off", config: all + "overwrite: [K]", group: "K=old", writes: writes{"group": "K=v a/b=v"}, propagating: "a/b"},
		{name: "a key that is there keeps its flag on", config: config + "overwrite: [K]", group: "K=old", writes: writes{"group": "K=v a/b=v"}, propagating: "K", edit: func(w *testAccount) {
			w.group().Group.Propagating = []string{"K"}
		}},
		{name: "not what metadata tags forbid", config: all, edit: launches(resource.LaunchDetails{MetadataTags: true}), writes: writes{"group": "K=v a/b=v"}, propagating: "K", findings: "group:metadata-tags"},
		{name: "it waits for a failed read", config: all, edit: launches(resource.LaunchDetails{Incomplete: problem(resource.Failed)}), writes: writes{"group": "K=v"}, propagating: "K", findings: "group:failed"},
		{name: "it waits for a read that was not made", config: all, edit: func(w *testAccount) { w.unanswered = resource.Launches }, writes: writes{"group": "K=v"}, propagating: "K", findings: "group:failed"},
	}
	for i := range rows {
		rows[i].group, rows[i].instance, rows[i].volume = ownedByA+rows[i].group, "K=v a/b=v", "K=v a/b=v"
	}
	check(t, withClusterKey(rows))
}

func TestFleets(t *testing.T) {
	const config = "tagFleets: true\ncloudLabels: {K: v}\n"
	all := writes{"fleet": "K=v", "instance": "K=v", "volume": "K=v"}
	sibling := func(pairs, state string) func(*testAccount) {
		return func(w *testAccount) {
			setState(w.add(resource.Instance.Ref("sibling"), awstest.Tags(pairs).With(resource.FleetKey, "fleet")), state)
		}
	}
	check(t, withClusterKey([]row{
		{name: "off by default", config: "cloudLabels: {K: v}", fleet: ownedByA, writes: onInstanceAndVolume("K=v")},
		{name: "gets labels, and no cluster key", config: config, fleet: "aws:eks:cluster-name=a", writes: all},
		{name: "gets no legacy key", config: "{tagFleets: true, legacyTag: always}", fleet: ownedByA, writes: onInstanceAndVolume("KubernetesCluster=a")},
		{name: "two clusters", config: config, fleet: ownedByA + "kubernetes.io/cluster/b=owned", writes: onInstanceAndVolume("K=v"), findings: "fleet:conflicting-clusters"},
		{name: "adopted", config: config + "adopt: [{when: {tags: {Pool: old}}, cluster: a}]", fleet: "Pool=old", edit: sibling("", "running"), writes: all},
		{name: "takes the cluster of its instances", config: config, fleet: unrelatedTag, edit: sibling("kubernetes.io/cluster/b=owned", "terminated"), writes: all},
		{name: "not if they disagree", config: config, fleet: unrelatedTag, edit: sibling("kubernetes.io/cluster/b=owned", "running"), writes: onInstanceAndVolume("K=v"), findings: "fleet:conflicting-clusters"},
		{name: "not if one is no member", config: config, fleet: unrelatedTag, edit: sibling("", "running"), writes: onInstanceAndVolume("K=v")},
		{name: "not if they are unread", config: config, fleet: unrelatedTag, edit: func(w *testAccount) { w.fleetInstancesUnread = problem(resource.Failed) }, writes: onInstanceAndVolume("K=v"), findings: "fleet:failed"},
		{name: "its labels are not passed down", config: "{tagFleets: true, rules: [{when: {tags: {X: y}}, cloudLabels: {K: fleet}}, {cloudLabels: {K: v}}]}", fleet: ownedByA + "X=y", writes: writes{"fleet": "K=fleet", "instance": "K=v", "volume": "K=v"}},
		{name: "inherit keys are not written on it", config: config + "inherit: [K]", fleet: ownedByA, writes: onInstanceAndVolume("K=v")},
	}))
}
