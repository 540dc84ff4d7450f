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
