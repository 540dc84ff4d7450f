package deleters

import (
	"strings"
	"testing"

	"github.com/clustertag/clustertag/internal/awstest"
)

func TestEachModelTakesWhatItsToolDoes(t *testing.T) {
	const ownedByA, shared, legacy = "kubernetes.io/cluster/a=owned ", "kubernetes.io/cluster/a=shared ", "KubernetesCluster=a "
	a := Account{}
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
		a[id] = Resource{Kind: r.kind, Tags: awstest.Tags(r.tags), DiesWith: strings.Fields(r.diesWith)}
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
	for _, tool := range Tools {
		if got := strings.Join(tool.Takes(a, "a"), " "); got != want[tool.Name] {
			t.Errorf("%s takes %q, want %q", tool.Name, got, want[tool.Name])
		}
	}
}
