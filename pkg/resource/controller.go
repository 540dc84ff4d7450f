package resource

import (
	"strings"
)

// This file knows the tag keys that Kubernetes controllers and installers act on.

// AutoscalerPrefix starts the keys that Cluster Autoscaler reads on groups.
const AutoscalerPrefix = "k8s.io/cluster-autoscaler/"

// controllerDomains are matched against the part of a key before its first slash.
var controllerDomains = []string{
	"kubernetes.io", "ebs.csi.aws.com", "velero.io",
	"*.k8s.aws", "gateway.k8s.aws.*", "*.k8s.amazonaws.com", "*eks.amazonaws.com",
}

// ControllerActsOn reports whether a tool may delete or take over a resource because of the key.
// Such a key is never inherited. It is not reserved, so a configuration can have it as a label.
func ControllerActsOn(key string) bool {
	domain, _, _ := strings.Cut(key, "/")
	return key == "openshiftClusterID" || key == "CSIVolumeSnapshotName" || key == crossplaneKey || MatchAny(controllerDomains, domain)
}

// provisionerKeys are written by the tools that make clusters and nodes, and by clustertag.
var provisionerKeys = []string{
	"CSIVolumeName", "KubernetesCluster", "aws:eks:*", "eks:*", "k8s.io/*", "*.k8s.io/*", "karpenter.sh/*", "alpha.eksctl.io/*",
	"io.cilium/*", RecordKey,
}

// IsOfKubernetes reports whether a key shows that a resource has to do with Kubernetes.
// Crossplane's key does not, as Crossplane also makes databases and networks.
func IsOfKubernetes(key string) bool {
	return ControllerActsOn(key) && key != crossplaneKey || MatchAny(provisionerKeys, key)
}

// Controller is a tool that removes the tags of others from what it manages.
type Controller struct {
	Hint    string // the tool or setting that stands in the way of a label
	Removes string // for a finding: what it removes, and what to do instead
	Place   string // where a user can give it a label
	OnNodes bool   // it also manages instances, their disks, groups and fleets
	manages func(Kind, Tags) bool
}

// ExternalManagedTags is the setting that lists the keys which the AWS Load Balancer Controller leaves alone.
const ExternalManagedTags = "externalManagedTags"

const (
	kopsEtcdKeys   = "k8s.io/etcd/*"
	crossplaneKey  = "crossplane-kind"
	serviceNameKey = "kubernetes.io/service-name"
)

// Controllers has the known ones. The first that manages a resource counts.
var Controllers = []Controller{
	{
		Hint: "Crossplane", Place: "Crossplane's spec.forProvider.tags", OnNodes: true,
		Removes: "Crossplane removes other tags from what it manages; set the label in its spec.forProvider.tags",
		manages: func(k Kind, s Tags) bool {
			if k == Snapshot { // AWS Backup and Velero copy the key from the disk
				return strings.Contains(s[crossplaneKey], "snapshot")
			}
			// The key of an EKS cluster, a node group or a launch template is a copy.
			return s.Has(crossplaneKey) && !MatchAny([]string{"*.eks.*", "launchtemplate.*"}, s[crossplaneKey])
		},
	},
	{
		Hint: "defaultTags", Place: "the defaultTags of the AWS Load Balancer Controller",
		Removes: "the AWS Load Balancer Controller removes other tags from its backend security group, even those under externalManagedTags; set the label in its defaultTags",
		manages: func(_ Kind, s Tags) bool {
			return s.Has(BalancerControllerKey) && s["elbv2.k8s.aws/resource"] == "backend-sg"
		},
	},
	{
		Hint: ExternalManagedTags, Place: "the defaultTags of the AWS Load Balancer Controller",
		Removes: "the AWS Load Balancer Controller removes other tags; list the key under externalManagedTags, both in its Helm values and in this configuration",
		manages: func(_ Kind, s Tags) bool { return s.Has(BalancerControllerKey) },
	},
	{
		Hint: "kops", Place: "kops's cloudLabels",
		Removes: "kops removes other tags from an etcd volume; set the label in kops's cloudLabels",
		manages: func(k Kind, s Tags) bool { return k == Volume && s.HasMatch(kopsEtcdKeys) },
	},
	{
		Hint: "kops", Place: "kops's cloudLabels",
		Removes: "kops removes other tags here; set the label in kops's cloudLabels",
		manages: func(k Kind, s Tags) bool {
			hasBothKeys := s.Has(LegacyKey) && s.Has(ClusterKey(s[LegacyKey])) // Talos writes the legacy key alone
			return isClusterBalancer(k, s) && (hasBothKeys || s.HasMatch("kops.k8s.io/*", kopsEtcdKeys))
		},
	},
	{
		Hint: "Cluster API", Place: "Cluster API's additionalTags",
		Removes: "Cluster API removes other tags here; set the label in Cluster API's additionalTags",
		manages: func(k Kind, s Tags) bool {
			return isClusterBalancer(k, s) && s.HasMatch("sigs.k8s.io/cluster-api-provider-aws/*")
		},
	},
	{
		Hint: "Gardener", Place: "the ignoreTags of Gardener's InfrastructureConfig, and then by hand on its security groups and addresses,",
		Removes: "Gardener removes other tags here; list the key under ignoreTags in its InfrastructureConfig, and then set the label by hand",
		manages: func(k Kind, s Tags) bool {
			return (k == SecurityGroup || k == Address) && s.HasMatch(ClusterKey("shoot--*")) && !s.Has(serviceNameKey)
		},
	},
}

// isClusterBalancer reports whether it is a load balancer or target group that is not a Service's.
func isClusterBalancer(k Kind, s Tags) bool {
	return (k == LoadBalancer || k == TargetGroup) && !s.Has(serviceNameKey)
}

// ControllerOf returns the controller that removes others' tags from a resource, or nil.
func ControllerOf(k Kind, s Tags) *Controller {
	for i, c := range Controllers {
		if c.manages(k, s) {
			return &Controllers[i]
		}
	}
	return nil
}
