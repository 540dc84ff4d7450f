// Package deleters models the tools that delete by tags, for the tests of the safety promise. Each model is written
// from the file that its comment cites, and shares no code with the rules. Where a tool also looks at something
// that tags cannot change, such as the VPC, the model takes the resource anyway.
package deleters

import (
	"maps"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/resource"
)

// Resource is what those tools can see of one resource.
type Resource struct {
	Kind     string
	Tags     resource.Tags
	Attached bool     // a volume or an interface
	DiesWith []string // the groups of an instance, or the instance of a volume that is deleted on termination
}

// Account has the resources by their ids.
type Account map[string]Resource

// Tool selects the resources that it would remove from a cluster. It is assumed to know none of them.
type Tool struct {
	Name      string
	Collector bool // it runs in a live cluster; the others run when the cluster is deleted
	selects   func(r Resource, cluster string) bool
}

const (
	clusterKeyOf   = "kubernetes.io/cluster/"
	autoscalerKeys = "k8s.io/cluster-autoscaler/"
)

// Is reports whether the resource is of one of the kinds.
func (r Resource) Is(kinds ...string) bool { return slices.Contains(kinds, r.Kind) }

// OwnedBy reports whether its cluster key says owned.
func (r Resource) OwnedBy(cluster string) bool { return r.Tags[clusterKeyOf+cluster] == "owned" }

func (r Resource) hasKeyUnder(prefix string) bool {
	return slices.ContainsFunc(r.Tags.Keys(), func(key string) bool { return strings.HasPrefix(key, prefix) })
}

// Tools has a model of each.
var Tools = []Tool{
	// gardener/machine-controller-manager-provider-aws, pkg/aws/core.go, ListMachines: both filters are on keys.
	{"Gardener's collector", true, func(r Resource, cluster string) bool {
		return r.Is("instance") && r.Tags.Has(clusterKeyOf+cluster) && r.hasKeyUnder("kubernetes.io/role/")
	}},
	// aws/karpenter-provider-aws, pkg/providers/instance/instance.go, List, at v0.31, v0.32 and v1.0.
	{"Karpenter up to 1.0", true, func(r Resource, cluster string) bool {
		return r.Is("instance") && r.Tags.Has(clusterKeyOf+cluster) && (r.Tags.Has("karpenter.sh/nodepool") || r.Tags.Has("karpenter.sh/provisioner-name"))
	}},
	// The same function in later versions.
	{"Karpenter after 1.0", true, func(r Resource, cluster string) bool {
		return r.Is("instance") && r.Tags["eks:eks-cluster-name"] == cluster && r.Tags.Has("karpenter.sh/nodepool")
	}},
	// kubernetes/autoscaler, cluster-autoscaler/cloudprovider/aws/auto_scaling_groups.go: a group must have every
	// key of --node-group-auto-discovery. These are the two usual lists.
	{"Cluster Autoscaler by its own keys", true, func(r Resource, cluster string) bool {
		return r.Is("group") && r.Tags.Has(autoscalerKeys+"enabled") && r.Tags.Has(autoscalerKeys+cluster)
	}},
	{"Cluster Autoscaler by the cluster key", true, func(r Resource, cluster string) bool {
		return r.Is("group") && r.Tags.Has(autoscalerKeys+"enabled") && r.Tags.Has(clusterKeyOf+cluster)
	}},
	// aws/amazon-vpc-cni-k8s, pkg/awsutils/awsutils.go, getLeakedENIs. Its filter on the cluster's name is optional.
	{"the VPC CNI", true, func(r Resource, _ string) bool {
		return r.Is("network-interface") && !r.Attached && r.Tags.Has("node.k8s.amazonaws.com/instance_id")
	}},
	// aws/amazon-vpc-resource-controller-k8s, pkg/aws/ec2/api/cleanup/eni_cleanup.go.
	{"the VPC resource controller", true, func(r Resource, cluster string) bool {
		return r.Is("network-interface") && !r.Attached && r.Tags.Has("eks:eni:owner") &&
			(r.OwnedBy(cluster) || r.Tags["cluster.k8s.amazonaws.com/name"] == cluster)
	}},

	// kubernetes/kops, pkg/resources/aws: aws.go (ListInstances, ListAutoScalingGroups, ListVolumes, HasSharedTag,
	// ListELBs, ListTargetGroups), eni.go, securitygroup.go, and HasOwnedTag in tags.go.
	{"kops", false, func(r Resource, cluster string) bool {
		legacy := r.Tags["KubernetesCluster"] == cluster
		switch r.Kind {
		case "instance", "group", "load-balancer", "target-group":
			return legacy
		case "volume":
			return legacy && len(r.DiesWith) == 0 && r.Tags[clusterKeyOf+cluster] != "shared"
		case "network-interface", "security-group":
			return !r.Attached && (r.OwnedBy(cluster) || legacy && !r.Tags.Has(clusterKeyOf+cluster))
		}
		return false
	}},
	// openshift/installer: pkg/asset/cluster/aws/aws.go has the three tags, and pkg/destroy/aws/ec2helpers.go the
	// kinds. It finds a fleet too, cannot delete it, and tries for ever; the model counts that as taking it.
	{"OpenShift", false, func(r Resource, cluster string) bool {
		return !r.Is("group") && (r.OwnedBy(cluster) || r.Tags["openshiftClusterID"] == "id-of-"+cluster ||
			r.Tags["sigs.k8s.io/cluster-api-provider-aws/cluster/"+cluster] == "owned")
	}},
	// kubernetes-sigs/cluster-api-provider-aws, pkg/cloud/services/gc: cleanup.go, loadbalancer.go and ec2.go.
	{"Cluster API", false, func(r Resource, cluster string) bool {
		return r.OwnedBy(cluster) && (r.Is("target-group") || r.Is("load-balancer") && r.Tags["kubernetes.io/service-name"] != "" ||
			r.Is("security-group") && r.Tags["aws:eks:cluster-name"] == "")
	}},
	// gardener/gardener-extension-provider-aws, pkg/aws/client/client.go, ListKubernetesELBs and
	// ListKubernetesSecurityGroups. The latter filters on the key, and apart from it on the value "owned".
	{"Gardener's teardown", false, func(r Resource, cluster string) bool {
		anyValueIsOwned := slices.Contains(slices.Collect(maps.Values(r.Tags)), "owned")
		return r.Is("load-balancer", "target-group") && r.OwnedBy(cluster) || r.Is("security-group") && r.Tags.Has(clusterKeyOf+cluster) && anyValueIsOwned
	}},
}

// Takes returns the sorted ids of what the tool selects, and of all that dies with those.
func (t Tool) Takes(a Account, cluster string) (ids []string) {
	var taken func(id string) bool
	taken = func(id string) bool {
		r, exists := a[id]
		return exists && (t.selects(r, cluster) || slices.ContainsFunc(r.DiesWith, taken))
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(a)), func(id string) bool { return !taken(id) })
}
