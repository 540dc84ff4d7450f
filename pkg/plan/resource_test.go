package plan_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/resource"
)

const (
	claim   = "kubernetes.io/created-for/pvc/namespace=shop "
	service = ownedByA + "kubernetes.io/service-name=shop/web "
	byLBC   = "elbv2.k8s.aws/cluster=a "
)

// resourceRow tests the rule on one resource, whose id is "it". The instance and its root volume
// have the cluster key and K=node unless the row gives the instance other tags.
type resourceRow struct {
	name, config, instance string
	kind, tags, owner      string // the owner is "instance", "volume", "disk" or none
	disk                   string // the tags of the volume "disk", which is attached to the instance
	edit                   func(*testAccount)
	gets, finding          string
}

func checkResources(t *testing.T, list []resourceRow) {
	t.Helper()
	for _, r := range list {
		t.Run(r.name, func(t *testing.T) {
			config := "resources: [" + strings.Join(resource.Options(), ",") + "]\n" + r.config
			if !strings.Contains(config, "cloudLabels") {
				config += "\ncloudLabels: {K: v}"
			}
			cfg, w := awstest.Config(t, config), r.account()
			p := w.plan(&cfg)
			var findings []string
			for _, d := range p.Decisions {
				for _, problem := range d.Problems {
					if d.ID == "it" {
						findings = append(findings, string(problem.Code))
					}
				}
			}
			if got, want := written(p)["it"].String(), awstest.Tags(r.gets).String(); got != want || strings.Join(findings, " ") != r.finding {
				t.Errorf("it gets %q with the findings %v, want %q with [%s]", got, findings, want, r.finding)
			}
			if again := written(applied(w, p).plan(&cfg)); len(again) > 0 {
				t.Errorf("a second run writes %v", again)
			}
		})
	}
}

func (r resourceRow) account() *testAccount {
	if r.instance == "" {
		r.instance = ownedByA + "K=node"
	}
	return row{instance: r.instance, edit: func(w *testAccount) {
		disk, it := resource.Volume.Ref("disk"), resource.Kind(r.kind).Ref("it")
		w.add(disk, awstest.Tags(r.disk), theInstance)
		if it.Kind != resource.Volume {
			w.Refs = append(w.Refs, disk)
		}
		owners := map[string][]resource.Ref{"instance": {theInstance}, "volume": {theVolume}, "disk": {disk}}
		w.addTarget(it, awstest.Tags(r.tags), owners[r.owner]...)
		if r.edit != nil {
			r.edit(w)
		}
	}}.account()
}

// ownerIs gives the instance other tags or a problem, and takes it out of the request.
func ownerIs(pairs string, unread *resource.Problem) func(*testAccount) {
	return func(w *testAccount) {
		w.Refs = slices.DeleteFunc(w.Refs, func(ref resource.Ref) bool { return ref == theInstance })
		w.add(theInstance, awstest.Tags(pairs)).Unread = unread
	}
}

func TestWhichClusterAResourceIsIn(t *testing.T) {
	const ofB, ignored = "kubernetes.io/cluster/b=owned ", "clustertag:ignore=1 "
	const eni = "network-interface"
	alsoOn := func(pairs string) func(*testAccount) {
		return func(w *testAccount) {
			other := w.add(resource.Instance.Ref("other"), awstest.Tags(pairs))
			w.resources[resource.Volume.Ref("it")].Owners = []resource.Ref{other.Ref, theInstance}
		}
	}
	checkResources(t, []resourceRow{
		{name: "a claim on a member takes nothing from it", kind: "volume", tags: claim, owner: "instance", gets: "K=v"},
		{name: "a claim on no member", kind: "volume", tags: claim + "ebs.csi.aws.com/cluster=true", owner: "instance", instance: unrelatedTag},
		{name: "a claim that names its cluster, on no member", kind: "volume", tags: claim + "ebs.csi.aws.com/cluster-name=a", owner: "instance", instance: unrelatedTag, gets: "K=v"},
		{name: "or on one that has opted out", kind: "volume", tags: claim + ownedByA, owner: "instance", instance: ownedByA + ignored, gets: "K=v"},
		{name: "a claim on another cluster's node", kind: "volume", tags: claim + ofB, owner: "instance", finding: "conflicting-clusters"},
		{name: "a claim on two members", kind: "volume", tags: claim, edit: alsoOn(ownedByA), gets: "K=v"},
		{name: "a claim on a member and another instance", kind: "volume", tags: claim, edit: alsoOn("")},
		{name: "an unattached volume that names a cluster", kind: "volume", tags: "eks:eks-cluster-name=a", gets: "K=v"},
		{name: "an unattached claim that names none", kind: "volume", tags: claim},
		{name: "an attached volume that is no claim", kind: "volume", tags: ownedByA, owner: "instance"},

		{name: "an interface inherits from its instance", kind: eni, owner: "instance", gets: "K=node"},
		{name: "also from one that is not decided on", kind: eni, owner: "instance", edit: ownerIs(ownedByA+"K=owner", nil), gets: "K=owner"},
		{name: "a detached interface that names its cluster", kind: eni, tags: "cluster.k8s.amazonaws.com/name=a", gets: "K=v"},
		{name: "a shared one is still a member", kind: eni, tags: "kubernetes.io/cluster/a=shared", gets: "K=v"},
		{name: "one that names two clusters", kind: eni, tags: ownedByA + ofB, finding: "conflicting-clusters"},
		{name: "its instance has opted out", kind: eni, owner: "instance", instance: ownedByA + ignored, finding: "ignored"},
		{name: "its instance is no member", kind: eni, owner: "instance", instance: ignored},
		{name: "its instance is gone", kind: eni, tags: ownedByA, owner: "instance", edit: ownerIs("", problem(resource.NotFound)), gets: "K=v"},
		{name: "its instance could not be read", kind: eni, tags: ownedByA, owner: "instance", edit: ownerIs("", problem(resource.Denied)), finding: "denied"},
		{name: "so it is not known to be no member", kind: eni, owner: "instance", edit: ownerIs("", problem(resource.Failed)), finding: "failed"},
		{name: "AWS operates it", kind: eni, owner: "instance", edit: func(w *testAccount) { w.resources[resource.NetworkInterface.Ref("it")].Managed = true }, finding: "aws-managed"},
		{name: "AWS operates it, outside any cluster", kind: eni, edit: func(w *testAccount) { w.resources[resource.NetworkInterface.Ref("it")].Managed = true }},
		{name: "it has opted out", kind: "address", tags: ignored, owner: "instance", finding: "ignored"},
		{name: "a shared address is no member", kind: "address", tags: "kubernetes.io/cluster/a=shared " + ignored, owner: "instance"},

		{name: "a root volume's snapshot", kind: "snapshot", owner: "volume", gets: "K=node"},
		{name: "a claim's snapshot", kind: "snapshot", owner: "disk", disk: claim + "K=disk", gets: "K=disk"},
		{name: "the snapshot of a kept disk", kind: "snapshot", owner: "disk", disk: ownedByA},
		{name: "its volume has opted out", kind: "snapshot", owner: "disk", disk: claim + ignored, finding: "ignored"},
		{name: "its volume's instance has", kind: "snapshot", owner: "volume", instance: ownedByA + ignored, finding: "ignored"},
		{name: "its volume is another cluster's", kind: "snapshot", tags: ofB, owner: "volume", finding: "conflicting-clusters"},
		{name: "its volume is gone", kind: "snapshot", tags: "ebs.csi.aws.com/cluster-name=a", owner: "disk", gets: "K=v",
			edit: unread(resource.Volume.Ref("disk"), resource.NotFound)},

		{name: "a Service's balancer", kind: "load-balancer", tags: service, gets: "K=v"},
		{name: "a balancer of two clusters", kind: "load-balancer", tags: service + ofB},
		{name: "a key of another kind names no cluster", kind: "load-balancer", tags: "ebs.csi.aws.com/cluster-name=a"},
		{name: "Auto Mode's balancer", kind: "load-balancer", tags: "eks:eks-cluster-name=a", finding: "aws-managed"},
		{name: "clusters limits these too", config: "clusters: [b]", kind: "target-group", tags: service},
	})
}

func TestNoFightWithAController(t *testing.T) {
	const two = "cloudLabels: {K: v, L: v}\n"
	checkResources(t, []resourceRow{
		{name: "the Load Balancer Controller", kind: "load-balancer", tags: byLBC, finding: "controller-managed"},
		{name: "the keys that it leaves alone", config: two + "externalManagedTags: [K]", kind: "target-group", tags: byLBC, gets: "K=v", finding: "controller-managed"},
		{name: "nothing lacks", kind: "target-group", tags: byLBC + "K=theirs"},
		{name: "nor is a value overwritten there", config: "overwrite: [K]", kind: "target-group", tags: byLBC + "K=theirs", finding: "controller-managed"},
		{name: "an API server's balancer", config: "externalManagedTags: [K]", kind: "load-balancer", tags: ownedByA + "KubernetesCluster=a", finding: "controller-managed"},
		{name: "an etcd volume", kind: "volume", tags: ownedByA + "k8s.io/etcd/main=a", finding: "controller-managed"},
		{name: "its snapshot is labelled", kind: "snapshot", owner: "disk", disk: "k8s.io/etcd/main=a", gets: "K=v"},
		{name: "a key that a controller acts on", config: "cloudLabels: {node.k8s.amazonaws.com/instance_id: x}", kind: "network-interface", tags: ownedByA},
	})
}

func TestAResourcesLabels(t *testing.T) {
	const namespace, all = `cloudLabels: {N: "{namespace}"}`, `cloudLabels: {N: "{namespace}", R: "{role}", G: "{nodegroup}", "{region}": "{account}"}`
	const place, gpuNode = awstest.Region + "=" + awstest.AccountID, ownedByA + "karpenter.sh/nodepool=gpu X=y"
	const byInstance = "cloudLabels: {}\nrules: [{when: {role: node, nodegroup: gpu, tags: {X: y}}, cloudLabels: {K: gpu}}]"
	checkResources(t, []resourceRow{
		{name: "a claim has no role or node group", config: all, instance: gpuNode, kind: "volume", tags: claim, owner: "instance", gets: "N=shop " + place},
		{name: "an interface has its instance's", config: all, instance: gpuNode, kind: "network-interface", owner: "instance", gets: "R=node G=gpu " + place},
		{name: "an address matches as its instance", config: byInstance, instance: gpuNode, kind: "address", owner: "instance", gets: "K=gpu"},
		{name: "a claim does not", config: byInstance, instance: gpuNode, kind: "volume", tags: claim, owner: "instance"},
		{name: "a snapshot has its volume's namespace", config: namespace, kind: "snapshot", owner: "disk", disk: claim, gets: "N=shop"},
		{name: "a Service's namespace", config: namespace, kind: "load-balancer", tags: service, gets: "N=shop"},
		{name: "an Ingress's", config: namespace + "\nexternalManagedTags: [N]", kind: "load-balancer", tags: byLBC + "ingress.k8s.aws/stack=shop/web", gets: "N=shop"},
		{name: "an ingress group has none", config: namespace + "\nexternalManagedTags: [N]", kind: "load-balancer", tags: byLBC + "ingress.k8s.aws/stack=public"},
		{name: "a later rule fills the gap", config: namespace + "\nrules: [{cloudLabels: {N: none}}]", kind: "volume", tags: ownedByA, gets: "N=none"},
		{name: "when.namespace", config: "cloudLabels: {}\nrules: [{when: {namespace: db}, cloudLabels: {K: db}}, {when: {namespace: \"s*\"}, cloudLabels: {K: s}}]", kind: "volume", tags: claim + ownedByA, gets: "K=s"},
		{name: "a namespace stays text", config: namespace, kind: "volume", tags: ownedByA + "kubernetes.io/created-for/pvc/namespace={role}", gets: "N={role}"},
		{name: "no default name", config: "defaultName: true", kind: "network-interface", owner: "instance", gets: "K=node"},
		{name: "its Name is not overwritten", config: "cloudLabels: {Name: new, K: new}\noverwrite: [\"*\"]", kind: "load-balancer", tags: service + "Name=old K=old", gets: "K=new"},
		{name: "characters that a balancer refuses", config: `cloudLabels: {K: "R&D", L: "Größe:1"}`, kind: "load-balancer", tags: service, gets: "L=Größe:1", finding: "invalid-tag"},
		{name: "and that EC2 takes", config: `cloudLabels: {K: "R&D"}`, kind: "snapshot", tags: ownedByA, gets: "K=R&D"},
	})
}

func TestTheClusterAndTheAccountAreLinks(t *testing.T) {
	const both = "inheritFrom: [account, cluster]\ninherit: [A, B]\n"
	links := func(account, cluster *resource.Problem) func(*testAccount) {
		return func(w *testAccount) {
			w.add(theAccountTags, awstest.Tags("A=account B=account Other=x")).Unread = account
			w.add(resource.EKSCluster.Ref("a"), awstest.Tags("B=cluster")).Unread = cluster
		}
	}
	check(t, withClusterKey([]row{
		{name: "the cluster is nearer", config: both, edit: links(nil, nil), writes: onInstanceAndVolume("A=account B=cluster")},
		{name: "the node group is nearer still", config: both, group: inNodegroupOfA, nodegroup: "B=pool", edit: links(nil, nil), writes: onInstanceAndVolume("A=account B=pool")},
		{name: "under overwrite, the account wins", config: both + "overwrite: [B]", instance: "B=own", edit: links(nil, nil), writes: onInstanceAndVolume("A=account B=account")},
		{name: "only what inheritFrom names", config: "{inheritFrom: cluster, inherit: [A, B]}", edit: links(nil, nil), writes: onInstanceAndVolume("B=cluster")},
		{name: "they beat a configured value", config: "{inheritFrom: cluster, cloudLabels: {B: default}, tagFleets: true, tagGroups: true}", fleet: ownedByA, group: ownedByA, edit: links(nil, nil),
			writes: writes{"group": "B=cluster", "fleet": "B=cluster", "instance": "B=cluster", "volume": "B=cluster"}},
		{name: "a cluster that EKS does not know", config: both, edit: links(nil, problem(resource.NotFound)), writes: onInstanceAndVolume("A=account B=account")},
		{name: "an unread cluster holds labels back", config: both, edit: links(nil, problem(resource.Denied)), findings: "instance:denied"},
		{name: "so does an unread account", config: both, edit: links(problem(resource.Failed), nil), findings: "instance:failed"},
	}))
	checkResources(t, []resourceRow{
		{name: "a balancer", config: both, kind: "load-balancer", tags: service, edit: links(nil, nil), gets: "A=account B=cluster K=v"},
		{name: "a snapshot below an unread link", config: both, kind: "snapshot", owner: "volume", edit: links(nil, problem(resource.Denied)), finding: "denied"},
	})
}

func TestLabelsAreWithheldOnlyForAToolWhoseTagIsThere(t *testing.T) {
	const namespace = "externalManagedTags: [K]\ncloudLabels: {K: '{namespace}'}"
	checkResources(t, []resourceRow{
		{name: "no tool", kind: "load-balancer", tags: ownedByA, gets: "K=v"},
		{name: "Talos", kind: "load-balancer", tags: "KubernetesCluster=a", gets: "K=v"},
		{name: "Gardener's group", kind: "security-group", tags: "kubernetes.io/cluster/shoot--p--c=owned", finding: "controller-managed"},
		{name: "Gardener's address", kind: "address", tags: "kubernetes.io/cluster/shoot--p--c=owned", finding: "controller-managed"},
		{name: "a disk in Gardener's cluster", kind: "volume", tags: "kubernetes.io/cluster/shoot--p--c=owned", gets: "K=v"},
		{name: "Crossplane", config: "externalManagedTags: [K]", kind: "security-group", tags: ownedByA + "crossplane-kind=securitygroup.ec2.aws.upbound.io", finding: "controller-managed"},
		{name: "a copy of the key of Crossplane's cluster", kind: "volume", tags: ownedByA + "crossplane-kind=cluster.eks.aws.upbound.io", gets: "K=v"},
		{name: "a backup of Crossplane's disk", kind: "snapshot", tags: ownedByA + "crossplane-kind=ebsvolume.ec2.aws.upbound.io", gets: "K=v"},
		{name: "Crossplane's snapshot", kind: "snapshot", tags: ownedByA + "crossplane-kind=ebssnapshot.ec2.aws.upbound.io", finding: "controller-managed"},
		{name: "kops", kind: "load-balancer", tags: ownedByA + "KubernetesCluster=a", finding: "controller-managed"},
		{name: "kops's own key", kind: "target-group", tags: ownedByA + "kops.k8s.io/revision=1", finding: "controller-managed"},
		{name: "Cluster API", kind: "load-balancer", tags: ownedByA + "sigs.k8s.io/cluster-api-provider-aws/role=apiserver", finding: "controller-managed"},
		{name: "a Service in a kops cluster", kind: "load-balancer", tags: service + "KubernetesCluster=a", gets: "K=v"},
		{name: "the backend group", config: "externalManagedTags: [K]", kind: "security-group", tags: byLBC + "elbv2.k8s.aws/resource=backend-sg", finding: "controller-managed"},
		{name: "a Gateway's namespace", config: namespace, kind: "load-balancer", tags: byLBC + "gateway.k8s.aws.nlb/stack=shop/web", gets: "K=shop"},
		{name: "a snapshot of Auto Mode", kind: "snapshot", tags: "eks:eks-cluster-name=a", gets: "K=v"},
	})
}
