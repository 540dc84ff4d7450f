package plan_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/tags"
)

// This file models the tools that delete by tags. Each model is written from the file that its
// comment cites, and shares no code with the rules. Where a tool also looks at something that tags
// cannot change, such as the VPC, the model takes the resource anyway.

// resource is what those tools can see of one resource.
type resource struct {
	kind     string
	tags     tags.Set
	attached bool     // a volume or an interface
	diesWith []string // the groups of an instance, or the instance of a volume that is deleted on termination
}

type account map[string]resource

// tool selects the resources that it would remove from a cluster. It is assumed to know none of them.
type tool struct {
	name      string
	collector bool // it runs in a live cluster; the others run when the cluster is deleted
	selects   func(r resource, cluster string) bool
}

const (
	clusterKeyOf   = "kubernetes.io/cluster/"
	autoscalerKeys = "k8s.io/cluster-autoscaler/"
)

func (r resource) is(kinds ...string) bool { return slices.Contains(kinds, r.kind) }

func (r resource) ownedBy(cluster string) bool { return r.tags[clusterKeyOf+cluster] == "owned" }

func (r resource) hasKeyUnder(prefix string) bool {
	return slices.ContainsFunc(r.tags.Keys(), func(key string) bool { return strings.HasPrefix(key, prefix) })
}

var tools = []tool{
	// gardener/machine-controller-manager-provider-aws, pkg/aws/core.go, ListMachines: both filters are on keys.
	{"Gardener's collector", true, func(r resource, cluster string) bool {
		return r.is("instance") && r.tags.Has(clusterKeyOf+cluster) && r.hasKeyUnder("kubernetes.io/role/")
	}},
	// aws/karpenter-provider-aws, pkg/providers/instance/instance.go, List, at v0.31, v0.32 and v1.0.
	{"Karpenter up to 1.0", true, func(r resource, cluster string) bool {
		return r.is("instance") && r.tags.Has(clusterKeyOf+cluster) && (r.tags.Has("karpenter.sh/nodepool") || r.tags.Has("karpenter.sh/provisioner-name"))
	}},
	// The same function in later versions.
	{"Karpenter after 1.0", true, func(r resource, cluster string) bool {
		return r.is("instance") && r.tags["eks:eks-cluster-name"] == cluster && r.tags.Has("karpenter.sh/nodepool")
	}},
	// kubernetes/autoscaler, cluster-autoscaler/cloudprovider/aws/auto_scaling_groups.go: a group must have every
	// key of --node-group-auto-discovery. These are the two usual lists.
	{"Cluster Autoscaler by its own keys", true, func(r resource, cluster string) bool {
		return r.is("group") && r.tags.Has(autoscalerKeys+"enabled") && r.tags.Has(autoscalerKeys+cluster)
	}},
	{"Cluster Autoscaler by the cluster key", true, func(r resource, cluster string) bool {
		return r.is("group") && r.tags.Has(autoscalerKeys+"enabled") && r.tags.Has(clusterKeyOf+cluster)
	}},
	// aws/amazon-vpc-cni-k8s, pkg/awsutils/awsutils.go, getLeakedENIs. Its filter on the cluster's name is optional.
	{"the VPC CNI", true, func(r resource, _ string) bool {
		return r.is("network-interface") && !r.attached && r.tags.Has("node.k8s.amazonaws.com/instance_id")
	}},
	// aws/amazon-vpc-resource-controller-k8s, pkg/aws/ec2/api/cleanup/eni_cleanup.go.
	{"the VPC resource controller", true, func(r resource, cluster string) bool {
		return r.is("network-interface") && !r.attached && r.tags.Has("eks:eni:owner") &&
			(r.ownedBy(cluster) || r.tags["cluster.k8s.amazonaws.com/name"] == cluster)
	}},

	// kubernetes/kops, pkg/resources/aws: aws.go (ListInstances, ListAutoScalingGroups, ListVolumes, HasSharedTag,
	// ListELBs, ListTargetGroups), eni.go, securitygroup.go, and HasOwnedTag in tags.go.
	{"kops", false, func(r resource, cluster string) bool {
		legacy := r.tags["KubernetesCluster"] == cluster
		switch r.kind {
		case "instance", "group", "load-balancer", "target-group":
			return legacy
		case "volume":
			return legacy && len(r.diesWith) == 0 && r.tags[clusterKeyOf+cluster] != "shared"
		case "network-interface", "security-group":
			return !r.attached && (r.ownedBy(cluster) || legacy && !r.tags.Has(clusterKeyOf+cluster))
		}
		return false
	}},
	// openshift/installer: pkg/asset/cluster/aws/aws.go has the three tags, and pkg/destroy/aws/ec2helpers.go the
	// kinds. It finds a fleet too, cannot delete it, and tries for ever; the model counts that as taking it.
	{"OpenShift", false, func(r resource, cluster string) bool {
		return !r.is("group") && (r.ownedBy(cluster) || r.tags["openshiftClusterID"] == "id-of-"+cluster ||
			r.tags["sigs.k8s.io/cluster-api-provider-aws/cluster/"+cluster] == "owned")
	}},
	// kubernetes-sigs/cluster-api-provider-aws, pkg/cloud/services/gc: cleanup.go, loadbalancer.go and ec2.go.
	{"Cluster API", false, func(r resource, cluster string) bool {
		return r.ownedBy(cluster) && (r.is("target-group") || r.is("load-balancer") && r.tags["kubernetes.io/service-name"] != "" ||
			r.is("security-group") && r.tags["aws:eks:cluster-name"] == "")
	}},
	// gardener/gardener-extension-provider-aws, pkg/aws/client/client.go, ListKubernetesELBs and
	// ListKubernetesSecurityGroups. The latter filters on the key, and apart from it on the value "owned".
	{"Gardener's teardown", false, func(r resource, cluster string) bool {
		anyValueIsOwned := slices.Contains(slices.Collect(maps.Values(r.tags)), "owned")
		return r.is("load-balancer", "target-group") && r.ownedBy(cluster) || r.is("security-group") && r.tags.Has(clusterKeyOf+cluster) && anyValueIsOwned
	}},
}

// takes returns the sorted ids of what the tool selects, and of all that dies with those.
func (t tool) takes(a account, cluster string) (ids []string) {
	var taken func(id string) bool
	taken = func(id string) bool {
		r, exists := a[id]
		return exists && (t.selects(r, cluster) || slices.ContainsFunc(r.diesWith, taken))
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(a)), func(id string) bool { return !taken(id) })
}

func TestEachModelTakesWhatItsToolDoes(t *testing.T) {
	const shared, legacy = "kubernetes.io/cluster/a=shared ", "KubernetesCluster=a "
	a := account{}
	for id, r := range map[string]struct{ kind, tags, diesWith string }{
		"gardener-node":  {"instance", shared + "kubernetes.io/role/node=1", ""},
		"old-karpenter":  {"instance", shared + "karpenter.sh/provisioner-name=p", ""},
		"new-karpenter":  {"instance", "eks:eks-cluster-name=a karpenter.sh/nodepool=p", ""},
		"discovery-only": {"instance", shared + "karpenter.sh/discovery=a", ""},
		"scaled":         {"group", autoscalerKeys + "enabled=false " + autoscalerKeys + "a=1", ""},
		"scaled-by-key":  {"group", ownedByA + autoscalerKeys + "enabled=true", ""},
		"kops-group":     {"group", shared + legacy, ""},
		"ignored-node":   {"instance", shared + "clustertag:ignore=1", "kops-group"},
		"its-root":       {"volume", shared, "ignored-node"},
		"kept-legacy":    {"volume", legacy, ""},
		"kept-shared":    {"volume", shared + legacy, ""},
		"fleet":          {"fleet", ownedByA + legacy, ""},
		"snapshot":       {"snapshot", "openshiftClusterID=id-of-a", ""},
		"cni":            {"network-interface", "node.k8s.amazonaws.com/instance_id=i", ""},
		"branch":         {"network-interface", ownedByA + "eks:eni:owner=eks-vpc-resource-controller", ""},
		"service":        {"load-balancer", ownedByA + "kubernetes.io/service-name=n/s", ""},
		"firewall":       {"security-group", shared + "Status=owned", ""},
		"other-cluster":  {"instance", "kubernetes.io/cluster/b=owned KubernetesCluster=b kubernetes.io/role/node=1", ""},
	} {
		a[id] = resource{kind: r.kind, tags: awstest.Tags(r.tags), diesWith: strings.Fields(r.diesWith)}
	}
	want := map[string]string{
		"Gardener's collector":                  "gardener-node",
		"Karpenter up to 1.0":                   "old-karpenter",
		"Karpenter after 1.0":                   "new-karpenter",
		"Cluster Autoscaler by its own keys":    "scaled",
		"Cluster Autoscaler by the cluster key": "scaled-by-key",
		"the VPC CNI":                           "cni",
		"the VPC resource controller":           "branch",
		"kops":                                  "branch ignored-node its-root kept-legacy kops-group",
		"OpenShift":                             "branch fleet service snapshot",
		"Cluster API":                           "service",
		"Gardener's teardown":                   "firewall service",
	}
	for _, tool := range tools {
		if got := strings.Join(tool.takes(a, "a"), " "); got != want[tool.name] {
			t.Errorf("%s takes %q, want %q", tool.name, got, want[tool.name])
		}
	}
}
