package plan_test

import (
	"testing"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/plan"
)

func TestGroups(t *testing.T) {
	const on, labels = "tagGroups: true\n", "tagGroups: true\ncloudLabels: {K: v}\n"
	const adopt = on + "adopt: [{when: {tags: {Pool: old}}, cluster: a}]"
	check(t, []row{
		{name: "adopted, and its instances with it", config: adopt, group: "Pool=old", writes: writes{"g": "@a=shared", "i": "@a=shared", "v": "@a=shared"}},
		{name: "no member", config: labels, group: "x"},
	})
	check(t, labelRows([]row{
		{name: "off by default", config: "cloudLabels: {K: v}", group: a, writes: onBoth("K=v")},
		{name: "gets its labels", config: labels, group: a, writes: writes{"g": "K=v", "i": "K=v", "v": "K=v"}},
		{name: "gets the cluster key", config: on, group: "eks:cluster-name=a eks:nodegroup-name=n", writes: writes{"g": a}},
		{name: "inherits from its node group", config: on + "inherit: [K]", group: managed, nodegroup: "K=top", writes: writes{"g": "K=top", "i": "K=top", "v": "K=top"}},
		{name: "named without instances", config: labels, group: a, edit: func(w *world) { w.Instances, w.GroupsToo = nil, []string{"g"} }, writes: writes{"g": "K=v"}},
		{name: "two clusters", config: on + "groupTags: {G: v}", group: a + "@b=owned", findings: "g:conflicting-clusters"},
		{name: "opted out", config: labels, group: a + "clustertag:ignore=1", findings: "g:ignored i:ignored"},
		{name: "operated by AWS", config: on + "groupTags: {G: v}", group: a, edit: func(w *world) { w.editGroup(func(g *plan.Group) { g.Managed = true }) }, findings: "g:aws-managed"},
		{name: "being deleted", config: on + "groupTags: {G: v}", group: a, edit: func(w *world) { w.editGroup(func(g *plan.Group) { g.Deleting = true }) }},
		{name: "groupTags stay on it", config: on + "groupTags: {G: v}\ninherit: [G]", group: a, writes: writes{"g": "G=v"}},
		{name: "groupTags keep its own value", config: on + "groupTags: {G: v}", group: a + "G=own"},
		{name: "groupTags can overwrite", config: on + "groupTags: {G: v}\noverwrite: [G]", group: a + "G=own", writes: writes{"g": "G=v"}},
		{name: "global groupTags beat a rule's", config: on + "groupTags: {G: global}\nrules: [{groupTags: {G: rule, H: rule}}]", group: a, writes: writes{"g": "G=global H=rule"}},
		{name: "groupTags beat labels", config: labels + "rules: [{groupTags: {K: group}}]", group: a, writes: writes{"g": "K=group", "i": "K=v", "v": "K=v"}},
		{name: "a rule matches on the group's own tags", config: on + "rules: [{when: {tags: {X: y}}, groupTags: {G: v}}]", instance: "X=y", group: a},
	}))
}

func TestPropagation(t *testing.T) {
	const config = "tagGroups: true\ncloudLabels: {K: v, a/b: v}\n"
	const all = config + `propagate: ["*"]` + "\n"
	metadata := func(m *plan.Metadata) func(*world) {
		return func(w *world) { w.editGroup(func(g *plan.Group) { g.Metadata = m }) }
	}
	rows := []row{
		{name: "only keys that match", config: config + "propagate: [K]", writes: writes{"g": "^K=v a/b=v"}},
		{name: "never groupTags", config: all + "groupTags: {G: v}", writes: writes{"g": "^K=v ^a/b=v G=v"}},
		{name: "a key that is there keeps its flag off", config: all + "overwrite: [K]", group: "K=old", writes: writes{"g": "K=v ^a/b=v"}},
		{name: "a key that is there keeps its flag on", config: config + "overwrite: [K]", group: "K=old", writes: writes{"g": "^K=v a/b=v"}, edit: func(w *world) {
			w.editGroup(func(g *plan.Group) { g.Propagating = []string{"K"} })
		}},
		{name: "not what metadata tags forbid", config: all, edit: metadata(&plan.Metadata{TagsOn: true}), writes: writes{"g": "^K=v a/b=v"}, findings: "g:metadata-tags"},
		{name: "it waits for a failed read", config: all, edit: metadata(&plan.Metadata{Unread: problem(plan.Failed)}), writes: writes{"g": "^K=v"}, findings: "g:failed"},
		{name: "it waits for a read that was not made", config: all, edit: metadata(nil), writes: writes{"g": "^K=v"}, findings: "g:failed"},
	}
	for i := range rows {
		rows[i].group, rows[i].instance, rows[i].volume = a+rows[i].group, "K=v a/b=v", "K=v a/b=v"
	}
	check(t, labelRows(rows))
}

func TestFleets(t *testing.T) {
	const config = "tagFleets: true\ncloudLabels: {K: v}\n"
	all := writes{"f": "K=v", "i": "K=v", "v": "K=v"}
	sibling := func(pairs, state string) func(*world) {
		return func(w *world) {
			m := w.Fleets["f"].Members
			m.Instances = append(m.Instances, plan.Instance{ID: "sibling", State: state, Tags: awstest.Tags(pairs)})
		}
	}
	check(t, labelRows([]row{
		{name: "off by default", config: "cloudLabels: {K: v}", fleet: a, writes: onBoth("K=v")},
		{name: "gets labels, and no cluster key", config: config, fleet: "aws:eks:cluster-name=a", writes: all},
		{name: "gets no legacy key", config: "{tagFleets: true, legacyTag: always}", fleet: a, writes: onBoth("KubernetesCluster=a")},
		{name: "two clusters", config: config, fleet: a + "@b=owned", writes: onBoth("K=v"), findings: "f:conflicting-clusters"},
		{name: "adopted", config: config + "adopt: [{when: {tags: {Pool: old}}, cluster: a}]", fleet: "Pool=old", edit: sibling("", "running"), writes: all},
		{name: "takes the cluster of its instances", config: config, fleet: "x", edit: sibling("@b=owned", "terminated"), writes: all},
		{name: "not if they disagree", config: config, fleet: "x", edit: sibling("@b=owned", "running"), writes: onBoth("K=v"), findings: "f:conflicting-clusters"},
		{name: "not if one is no member", config: config, fleet: "x", edit: sibling("", "running"), writes: onBoth("K=v")},
		{name: "not if they are unread", config: config, fleet: "x", edit: func(w *world) { w.Fleets["f"].Members.Unread = problem(plan.Failed) }, writes: onBoth("K=v"), findings: "f:failed"},
		{name: "its labels are not passed down", config: "{tagFleets: true, rules: [{when: {tags: {X: y}}, cloudLabels: {K: fleet}}, {cloudLabels: {K: v}}]}", fleet: a + "X=y", writes: writes{"f": "K=fleet", "i": "K=v", "v": "K=v"}},
		{name: "inherit keys are not written on it", config: config + "inherit: [K]", fleet: a, writes: onBoth("K=v")},
	}))
}
