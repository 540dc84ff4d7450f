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
	return key == "openshiftClusterID" || key == "CSIVolumeSnapshotName" || MatchAny(controllerDomains, domain)
}

// provisionerKeys are written by the tools that make clusters and nodes.
var provisionerKeys = []string{
	"CSIVolumeName", "KubernetesCluster", "aws:eks:*", "eks:*", "k8s.io/*", "*.k8s.io/*", "karpenter.sh/*", "alpha.eksctl.io/*",
}

// IsOfKubernetes reports whether a key shows that a resource has to do with Kubernetes.
func IsOfKubernetes(key string) bool { return ControllerActsOn(key) || MatchAny(provisionerKeys, key) }

// Controller is a tool that removes the tags of others from what it manages.
type Controller struct {
	Hint    string // the tool or setting that stands in the way of a label
	Removes string // for a finding: what it removes, and what to do instead
	Place   string // where a user can give it a label
	manages func(Kind, Tags) bool
}

// ExternalManagedTags is the setting that lists the keys which the AWS Load Balancer Controller leaves alone.
const ExternalManagedTags = "externalManagedTags"

const kopsEtcdKeys = "k8s.io/etcd/*"

// Controllers has the known ones. The first that manages a resource counts.
var Controllers = []Controller{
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
			return isClusterBalancer(k, s) && (s.Has(LegacyKey) || s.HasMatch("kops.k8s.io/*", kopsEtcdKeys))
		},
	},
	{
		Hint: "Cluster API", Place: "Cluster API's additionalTags",
		Removes: "Cluster API removes other tags here; set the label in Cluster API's additionalTags",
		manages: func(k Kind, s Tags) bool {
			return isClusterBalancer(k, s) && s.HasMatch("sigs.k8s.io/cluster-api-provider-aws/*")
		},
	},
}

// isClusterBalancer reports whether it is a load balancer or target group that is not a Service's.
func isClusterBalancer(k Kind, s Tags) bool {
	return (k == LoadBalancer || k == TargetGroup) && !s.Has("kubernetes.io/service-name")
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
