package plan_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

const (
	roleKey        = "kubernetes.io/role/node=1 "
	scalerEnabled  = autoscalerKeys + "enabled=true "
	namedByEKS     = "eks:cluster-name=a eks:nodegroup-name=pool "
	roleKeyAsLabel = "cloudLabels: {kubernetes.io/role/node: 1}\n"
)

var unreadNodegroup = unread(theNodegroup, resource.Denied)

func TestAnInstanceThatACollectorWouldTakeGetsNoClusterKey(t *testing.T) {
	const withheld = "instance:provisioner-managed"
	rows := []row{
		{name: "a role key", instance: roleKey, group: ownedByA, writes: volumeOwned, findings: withheld},
		{name: "not even as shared", instance: roleKey, group: "kubernetes.io/cluster/a=shared", writes: volumeShared, findings: withheld},
		{name: "a role key that is a label", config: roleKeyAsLabel, group: ownedByA, writes: writes{"instance": roleKey, "volume": ownedByA + roleKey}, findings: withheld},
		{name: "or one that is held back", config: roleKeyAsLabel + "inherit: [K]", group: namedByEKS, edit: unreadNodegroup, writes: volumeOwned, findings: withheld + " instance:denied"},
		{name: "one that has the key is no finding", instance: ownedByA + roleKey + "karpenter.sh/nodepool=p", writes: volumeOwned},
		{name: "kops's role key is harmless", instance: "k8s.io/role/node=1", group: ownedByA, writes: instanceAndVolumeOwned},
		{name: "so is Karpenter's discovery key", config: "defaultName: true", instance: "karpenter.sh/discovery=a", group: ownedByA, writes: onInstanceAndVolume(ownedByA + "Name=a-worker")},
	}
	for _, key := range []string{"nodepool", "nodeclaim", "provisioner-name", "managed-by"} {
		rows = append(rows, row{name: key, config: "defaultName: true", instance: "karpenter.sh/" + key + "=p", fleet: ownedByA, writes: volumeOwned, findings: withheld})
	}
	check(t, rows)
}

func TestAGroupIsNotHandedToClusterAutoscalerUnasked(t *testing.T) {
	const on = "tagGroups: true\n"
	check(t, withClusterKey([]row{
		{name: "it is enabled", config: on, group: namedByEKS + scalerEnabled, findings: "group:provisioner-managed"},
		{name: "it has the key already", config: on, group: inNodegroupOfA + scalerEnabled},
		{name: "the configuration enables it", config: on + "groupTags: {" + autoscalerKeys + "enabled: true}", group: namedByEKS + scalerEnabled, writes: writes{"group": ownedByA}},
		{name: "or names the cluster", config: on + `groupTags: {"` + autoscalerKeys + `{cluster}": owned}`, group: namedByEKS + scalerEnabled, writes: writes{"group": ownedByA + autoscalerKeys + "a=owned"}},
		{name: "or inherits the key", config: on + `inherit: ["k8s.io/*"]`, group: namedByEKS + scalerEnabled, nodegroup: scalerEnabled, writes: writes{"group": ownedByA}},
		{name: "not if there is nothing to inherit", config: on + `inherit: ["k8s.io/*"]`, group: namedByEKS + scalerEnabled, nodegroup: unrelatedTag, findings: "group:provisioner-managed"},
		{name: "not by a rule for another group", config: on + "rules: [{when: {group: other}, groupTags: {" + autoscalerKeys + "enabled: true}}]", group: namedByEKS + scalerEnabled, findings: "group:provisioner-managed"},
		{name: "not by another cluster's name", config: on + "groupTags: {" + autoscalerKeys + "b: owned}", group: namedByEKS + scalerEnabled, writes: writes{"group": autoscalerKeys + "b=owned"}, findings: "group:provisioner-managed"},
	}))
}

func TestTheClusterKeyDoesNotPropagateToANodeThatItWouldEndanger(t *testing.T) {
	const all = "tagGroups: true\npropagate: [\"*\"]\n"
	launches := func(pairs string) func(*testAccount) {
		return func(w *testAccount) { w.templates["group"] = awstest.Tags(pairs) }
	}
	rows := []row{
		{name: "it does where nothing is at risk", config: all, edit: launches("karpenter.sh/discovery=a"), propagating: "kubernetes.io/cluster/a"},
		{name: "the group has a role key", config: all, group: roleKey},
		{name: "the group has Karpenter's key", config: all, group: "karpenter.sh/nodepool=p"},
		{name: "its launches have a role key", config: all, edit: launches(roleKey)},
		{name: "its launches are shared", config: all, edit: launches("kubernetes.io/cluster/a=shared")},
		{name: "a rule gives some instances a role key", config: all + "rules: [{when: {role: bastion}, " + strings.TrimSpace(roleKeyAsLabel) + "}]"},
	}
	for i, r := range rows {
		rows[i].group, rows[i].writes = namedByEKS+r.group, writes{"group": ownedByA}
		if r.propagating == "" {
			rows[i].findings = "group:provisioner-managed"
		}
	}
	check(t, withClusterKey(rows))
}

func TestKeysThatControllersActOnAreNeverInherited(t *testing.T) {
	const actedOn = "openshiftClusterID=x CSIVolumeSnapshotName=x kubernetes.io/master-ip=x kubernetes.io/role/node=x ebs.csi.aws.com/cluster-name=x velero.io/backup=x " +
		"elbv2.k8s.aws/cluster=x gateway.k8s.aws.alb/stack=x node.k8s.amazonaws.com/instance_id=x eks.amazonaws.com/x=x service.eks.amazonaws.com/stack=x "
	const harmless = "app.kubernetes.io/name=x team/kubernetes.io/x=x k8s.aws.example/x=x"
	check(t, withClusterKey([]row{
		{name: "from a group", config: `inherit: ["*"]`, group: actedOn + harmless, writes: onInstanceAndVolume(harmless)},
		{name: "from an instance", config: `inherit: ["*", openshiftClusterID]`, instance: actedOn},
		{name: "from a node group", config: `{tagGroups: true, inherit: ["*"]}`, group: inNodegroupOfA, nodegroup: actedOn},
		{name: "a label is written, with the configured value", config: "cloudLabels: {openshiftClusterID: mine}", group: "openshiftClusterID=theirs", writes: onInstanceAndVolume("openshiftClusterID=mine")},
	}))
}

func TestAGroupsConfiguredValueDoesNotBeatItsInstancesRule(t *testing.T) {
	const role, on, master = "cloudLabels: {Role: \"{role}\"}\n", "tagGroups: true\n", "k8s.io/role/master=1"
	const own = "Role=control-plane"
	check(t, withClusterKey([]row{
		{name: "in the run that tags the group", config: on + role, instance: master, group: ownedByA, writes: writes{"group": "Role=node", "instance": own, "volume": own}},
		{name: "after it", config: on + role, instance: master, group: ownedByA + "Role=node", writes: onInstanceAndVolume(own)},
		{name: "after tagGroups was turned off", config: role, instance: master, group: ownedByA + "Role=node", writes: onInstanceAndVolume(own)},
		{name: "while the group is being deleted", config: role, instance: master, group: ownedByA + "Role=node", writes: onInstanceAndVolume(own), edit: func(w *testAccount) { w.group().Ending = true }},
		{name: "nor does the default name", config: "defaultName: true", instance: master, group: ownedByA + "Name=a-worker", writes: onInstanceAndVolume("Name=a-control-plane")},
		{name: "nor a value that is to be overwritten", config: "{defaultName: true, overwrite: [Name], rules: [{when: {tags: {X: y}}, cloudLabels: {Name: new}}]}", group: ownedByA + "X=y Name=old", writes: onInstanceAndVolume("Name=a-worker")},
		{name: "another value does", config: on + role, instance: master, group: ownedByA + "Role=gpu", writes: onInstanceAndVolume("Role=gpu")},
		{name: "so does that of a group outside the cluster", config: on + role, instance: master, group: "Role=node", writes: onInstanceAndVolume("Role=node")},
		{name: "and one under inherit", config: role + "inherit: [Role]", instance: master, group: ownedByA + "Role=node", writes: onInstanceAndVolume("Role=node")},
		{name: "so such a value is not written", config: on + role + "inherit: [Role]", instance: master, group: ownedByA, writes: onInstanceAndVolume(own)},
		{name: "unless it is the same for all", config: on + "inherit: [K]\nrules: [{when: {cluster: b}, cloudLabels: {K: \"{role}\"}}, {when: {group: group}, cloudLabels: {K: v}}]", group: ownedByA, writes: writes{"group": "K=v", "instance": "K=v", "volume": "K=v"}},
		{name: "or is to propagate", config: on + role + "inherit: [Role]\npropagate: [Role]", instance: master, group: ownedByA, propagating: "Role", writes: writes{"group": "Role=node", "instance": "Role=node", "volume": "Role=node"}},
	}))
}

func TestADecisionSaysWhyAKeyIsNotWritten(t *testing.T) {
	const key = "kubernetes.io/cluster/a"
	for _, c := range []struct {
		row
		resource, key, why string
	}{
		{row{instance: roleKey, group: ownedByA}, "instance", key, "Gardener may terminate"},
		{row{instance: "karpenter.sh/nodepool=p", group: ownedByA}, "instance", key, "Karpenter may terminate"},
		{row{config: "defaultName: true", instance: ownedByA + "karpenter.sh/nodepool=p"}, "instance", "Name", "Karpenter names"},
		{row{config: "defaultName: true", instance: ownedByA + "karpenter.sh/nodepool=p"}, "volume", "Name", "Karpenter names"},
		{row{config: "{defaultName: true, tagFleets: true}", fleet: ownedByA}, "fleet", "Name", "no default name"},
		{row{config: "tagFleets: true", fleet: namedByEKS}, "fleet", key, "OpenShift"},
		{row{config: "{tagFleets: true, inherit: [K], cloudLabels: {K: v}}", fleet: ownedByA}, "fleet", "K", "under inherit"},
		{row{config: "{tagGroups: true, legacyTag: always}", group: ownedByA}, "group", resource.LegacyKey, "every instance in it"},
		{row{config: "tagGroups: true", group: namedByEKS + scalerEnabled}, "group", key, "Cluster Autoscaler may shrink"},
		{row{config: "{tagGroups: true, defaultName: true, inherit: [Name]}", group: ownedByA}, "group", "Name", "under inherit"},
		{row{fleet: "KubernetesCluster=a"}, "instance", resource.LegacyKey, "in no group that has the key"},
		{row{instance: ownedByA, volume: "KubernetesCluster=a", edit: keptAfterTermination}, "volume", key, "OpenShift would delete"},
		{row{config: `inherit: ["*"]`, group: ownedByA + "velero.io/x=1"}, "instance", "velero.io/x", "not inherited from group group"},
	} {
		cfg := awstest.Config(t, c.config)
		decisions := c.account().plan(&cfg).Decisions
		d := decisions[slices.IndexFunc(decisions, func(d plan.Decision) bool { return d.ID == c.resource })]
		if !slices.ContainsFunc(d.Tags, func(t plan.Tag) bool { return t.Key == c.key && !t.Written() && strings.Contains(t.Why, c.why) }) {
			t.Errorf("%s does not say %q of %s: %+v", c.resource, c.why, c.key, d.Tags)
		}
	}
}

func TestANodeThatCrossplaneManagesGetsNoLabel(t *testing.T) {
	const label, kind = "cloudLabels: {K: v}\n", "crossplane-kind=instance.ec2.aws.upbound.io"
	check(t, withClusterKey([]row{
		{name: "its disk does", config: label, instance: kind, writes: writes{"volume": "K=v"}, findings: "instance:controller-managed"},
		{name: "and does not inherit the key", config: label + `inherit: ["*"]`, instance: kind, writes: writes{"volume": "K=v"}, findings: "instance:controller-managed"},
		{name: "a label that it has is no finding", config: label, instance: kind + " K=v", writes: writes{"volume": "K=v"}},
	}))
}
