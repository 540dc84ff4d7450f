package resource

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

const clusterPrefix = "kubernetes.io/cluster/"

// Keys that say where an instance belongs.
const (
	LegacyKey       = "KubernetesCluster"
	GroupKey        = "aws:autoscaling:groupName"
	FleetKey        = "aws:ec2:fleet-id"
	EKSClusterKey   = "eks:cluster-name"
	EKSNodegroupKey = "eks:nodegroup-name"

	// ByEKSKey is a key that only EKS can write.
	ByEKSKey = "aws:eks:cluster-name"

	eksctlNodegroupKey = "alpha.eksctl.io/nodegroup-name"
	clusterAPIPrefix   = "sigs.k8s.io/cluster-api-provider-aws/cluster/"
)

// The values of a cluster key. Tools delete what is Owned with its cluster.
const (
	Owned  = "owned"
	Shared = "shared"
)

// The roles of a member.
const (
	RoleControlPlane = "control-plane"
	RoleBastion      = "bastion"
	RoleNode         = "node"
)

// ClusterKey returns kubernetes.io/cluster/<name>.
func ClusterKey(name string) string { return clusterPrefix + name }

// IsClusterTag reports whether the key is a cluster key or the legacy key.
func IsClusterTag(key string) bool {
	return key == LegacyKey || strings.HasPrefix(key, clusterPrefix)
}

// ClusterTagsFirst moves the cluster keys and the legacy key to the front of some keys, and returns them.
func ClusterTagsFirst(keys []string) []string {
	slices.SortStableFunc(keys, func(a, b string) int {
		switch {
		case IsClusterTag(a) == IsClusterTag(b):
			return 0
		case IsClusterTag(a):
			return -1
		}
		return 1
	})
	return keys
}

// Evidence returns the tags that name a cluster.
func (s Tags) Evidence() Tags {
	evidence := Tags{}
	maps.Copy(evidence, s)
	maps.DeleteFunc(evidence, func(key, _ string) bool { return s.clusterNamedBy(key) == "" })
	return evidence
}

// Clusters returns the sorted names of the clusters that the tags name.
func (s Tags) Clusters() []string {
	var names []string
	for key := range s {
		if name := s.clusterNamedBy(key); name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ClustersOf returns the sorted names of the clusters that the tags of a resource of the kind name, and those tags.
func (s *Spec) ClustersOf(own Tags) (names []string, evidence Tags) {
	names, evidence = own.Clusters(), own.Evidence()
	for _, key := range s.ClusterNameKeys {
		if own[key] != "" {
			names, evidence[key] = append(names, own[key]), own[key]
		}
	}
	slices.Sort(names)
	return slices.Compact(names), evidence
}

func (s Tags) clusterNamedBy(key string) string {
	// EKS and eksctl also put the cluster's name on resources that are not nodes,
	// so it counts only together with the name of a node group.
	withNodegroup := key == EKSClusterKey && s[EKSNodegroupKey] != "" || isEksctlClusterKey(key) && s[eksctlNodegroupKey] != ""
	if key == LegacyKey || key == ByEKSKey || withNodegroup {
		return s[key]
	}
	if name, ok := strings.CutPrefix(key, clusterPrefix); ok {
		return name
	}
	return ""
}

func isEksctlClusterKey(key string) bool {
	return key == "alpha.eksctl.io/cluster-name" || key == "eksctl.cluster.k8s.io/v1alpha1/cluster-name"
}

// MentionedClusters returns the names in the tags that are enough to count a resource under a cluster, but not to write to it.
func (s Tags) MentionedClusters() (names []string) {
	for key, value := range s {
		name, mentions := strings.CutPrefix(key, clusterAPIPrefix)
		if isEksctlClusterKey(key) || key == "io.cilium/cluster-name" {
			name, mentions = value, true
		}
		if mentions && name != "" {
			names = append(names, name)
		}
	}
	return names
}

// MarkedShared reports whether a cluster key, or Cluster API's key for a cluster, has exactly the value Shared.
func (s Tags) MarkedShared() bool {
	for key, value := range s {
		if value == Shared && (strings.HasPrefix(key, clusterPrefix) || strings.HasPrefix(key, clusterAPIPrefix)) {
			return true
		}
	}
	return false
}

// Ownership returns Owned or Shared by the cluster's key, or "" without it.
// Any other value (Gardener writes "1") counts as Shared.
func (s Tags) Ownership(cluster string) string {
	value, ok := s[ClusterKey(cluster)]
	switch {
	case !ok:
		return ""
	case value == Owned:
		return Owned
	}
	return Shared
}

// Nodegroup returns the node group that the tags name, or "".
func (s Tags) Nodegroup() string {
	return cmp.Or(s[EKSNodegroupKey], s[eksctlNodegroupKey], s["kops.k8s.io/instancegroup"], s["karpenter.sh/nodepool"])
}

// ManagedNodegroup returns the EKS managed node group that the tags name.
func (s Tags) ManagedNodegroup() (ref Ref, named bool) {
	return Nodegroup.Ref(s[EKSClusterKey] + "/" + s[EKSNodegroupKey]), s[EKSClusterKey] != "" && s[EKSNodegroupKey] != ""
}

// Role returns the role that the tags name, or "".
func (s Tags) Role() string {
	capa := s["sigs.k8s.io/cluster-api-provider-aws/role"]
	switch {
	case s.Has("k8s.io/role/control-plane"), s.Has("k8s.io/role/master"), s.Has("k8s.io/role/apiserver"):
		return RoleControlPlane
	case s.Has("k8s.io/role/bastion"):
		return RoleBastion
	case capa == RoleControlPlane, capa == RoleBastion:
		return capa
	case capa == RoleNode, s.Has("k8s.io/role/node"):
		return RoleNode
	}
	return ""
}

// namespacedNameKeys have "namespace/name" as their value.
var namespacedNameKeys = []string{
	serviceNameKey,
	// the AWS Load Balancer Controller
	"service.k8s.aws/stack", "ingress.k8s.aws/stack", "gateway.k8s.aws.alb/stack", "gateway.k8s.aws.nlb/stack",
	// EKS Auto Mode
	"service.eks.amazonaws.com/stack", "ingress.eks.amazonaws.com/stack", "gateway.eks.amazonaws.com.alb/stack", "gateway.eks.amazonaws.com.nlb/stack",
}

// Namespace returns the Kubernetes namespace that the tags name, or "".
func (s Tags) Namespace() string {
	if namespace := s["kubernetes.io/created-for/pvc/namespace"]; namespace != "" {
		return namespace
	}
	for _, key := range namespacedNameKeys {
		if namespace, _, ok := strings.Cut(s[key], "/"); ok { // an ingress group has no slash, and no namespace
			return namespace
		}
	}
	return ""
}
