package plan_test

import (
	"fmt"
	"maps"
	"slices"

	"pgregory.net/rapid"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/resource"
)

// This file draws the accounts and configurations of the property tests.

func some[T any](t *rapid.T, most int, pool ...T) []T {
	return rapid.SliceOfN(rapid.SampledFrom(pool), 0, most).Draw(t, "some")
}

func one[T any](t *rapid.T, pool ...T) T { return rapid.SampledFrom(pool).Draw(t, "one") }

func rarely(t *rapid.T) bool { return rapid.IntRange(0, 19).Draw(t, "rarely") == 7 }

// toolKeys are the keys that the tools in internal/deleters act on, besides the cluster and legacy keys.
var toolKeys = []string{
	"kubernetes.io/role/node=1", "kubernetes.io/role/node=1",
	"karpenter.sh/provisioner-name=p", "karpenter.sh/discovery=a", "karpenter.sh/nodepool=p eks:eks-cluster-name=a",
	autoscalerKeys + "enabled=true", autoscalerKeys + "enabled=true", autoscalerKeys + "enabled=true " + autoscalerKeys + "a=owned",
	"openshiftClusterID=id-of-a", "sigs.k8s.io/cluster-api-provider-aws/cluster/a=owned",
}

func drawTags(t *rapid.T) resource.Tags {
	s := awstest.Tags(one(t, "", "", "", ownedByA, ownedByA, inNodegroupOfA, "kubernetes.io/cluster/a=shared", "kubernetes.io/cluster/a=1", "kubernetes.io/cluster/b=owned", "KubernetesCluster=a", ownedByA+"KubernetesCluster=a", "aws:eks:cluster-name=a"))
	for _, pair := range some(t, 3, "K=1", "K=2", "L=1", "a/b=1", "Name=x", "Name=a-worker", "K=node", "G=theirs", "kops.k8s.io/pool=old", "k8s.io/role/master=1",
		"k8s.io/cluster-autoscaler/x=1", "kops.k8s.io/instancegroup=gpu", "karpenter.sh/nodepool=p") {
		maps.Copy(s, awstest.Tags(pair))
	}
	maps.Copy(s, awstest.Tags(one(t, "", "", "", "", "K=", "K=old", "k=old", "k=wrong", "alias=1", "k=1 alias=2", "K= k=1")))
	maps.Copy(s, awstest.Tags(one(t, append(toolKeys, make([]string, len(toolKeys))...)...)))
	if rarely(t) {
		maps.Copy(s, awstest.Tags(one(t, "clustertag:ignore=1", "CSIVolumeName=x", "kubernetes.io/cluster/b=owned", unrelatedTags(47), unrelatedTags(49))))
	}
	return s
}

func drawUnread(t *rapid.T) *resource.Problem {
	if !rarely(t) {
		return nil
	}
	return problem(one(t, resource.Denied, resource.Failed, resource.NotFound))
}

func drawAccount(t *rapid.T) *testAccount {
	w := newAccount()
	w.add(theNodegroup, drawTags(t)).Unread = drawUnread(t)
	listed := map[string][]string{}
	for n := range rapid.IntRange(1, 5).Draw(t, "instances") {
		i := w.addTarget(resource.Instance.Ref(fmt.Sprint("i", n)), drawTags(t))
		setState(i, one(t, "running", "running", "running", "pending", "terminated"))
		i.Managed, i.Instance.MetadataTags, i.Instance.RootDevice = rarely(t), rarely(t), "/dev/sda1"
		for _, group := range some(t, 1, "g0", "g1") {
			listed[group] = append(listed[group], i.ID)
		}
		maps.Copy(i.Tags, awstest.Tags(one(t, "", resource.GroupKey+"=g0", resource.GroupKey+"=g1", resource.FleetKey+"=f0", resource.GroupKey+"=g0 "+resource.FleetKey+"=f1")))
		for _, device := range []string{"/dev/sda1", "/dev/sdb"} {
			mapping := resource.Mapping{Device: device, Volume: i.ID + device, DeleteOnTermination: one(t, true, true, false)}
			v := w.attach(i, mapping, one(t, resource.Tags{}, drawTags(t)))
			v.Unread, w.Refs = drawUnread(t), append(w.Refs, v.Ref)
		}
	}
	for _, name := range []string{"g0", "g1"} {
		w.templates[name] = one(t, resource.Tags{}, drawTags(t))
		w.add(resource.Launches.Ref(name), nil).Launches = &resource.LaunchDetails{MetadataTags: rarely(t), Incomplete: drawUnread(t)}
		g := w.addTarget(resource.Group.Ref(name), drawTags(t))
		g.Group.Instances = listed[name]
		g.Group.Propagating = slices.DeleteFunc(g.Tags.Keys(), func(string) bool { return one(t, false, true) })
		if unread := drawUnread(t); unread != nil {
			w.add(g.Ref, nil).Unread = unread
		}
	}
	for _, id := range []string{"f0", "f1"} {
		w.addTarget(resource.Fleet.Ref(id), drawTags(t)).Ending = rarely(t)
	}
	drawResources(t, w)
	return w
}

// drawResources adds persistent volumes, a few of the other kinds, and the links above a node group.
func drawResources(t *rapid.T, w *testAccount) {
	for _, link := range []resource.Ref{theAccountTags, resource.EKSCluster.Ref("a"), resource.EKSCluster.Ref("b")} {
		w.add(link, drawTags(t)).Unread = drawUnread(t)
	}
	ownTags := func() resource.Tags {
		return merged(one(t, nil, drawTags(t), drawTags(t)), awstest.Tags(one(t, "", service, claim, byLBC+"ingress.k8s.aws/stack=shop/web", "kubernetes.io/service-name=shop/web",
			"eks:eni:owner=x "+ownedByA, "node.k8s.amazonaws.com/instance_id=x", "cluster.k8s.amazonaws.com/name=a", "ebs.csi.aws.com/cluster-name=a", "k8s.io/etcd/main=a")))
	}
	oneOf := func(k resource.Kind) []resource.Ref { return []resource.Ref{one(t, resource.RefsOf(w.all(k))...)} }
	instances := func() []resource.Ref { return one(t, nil, oneOf(resource.Instance)) }
	disk := w.addTarget(resource.Volume.Ref("disk"), ownTags(), instances()...)
	for _, k := range resource.Tagged {
		if k.Setting != resource.ResourcesSetting {
			continue
		}
		r := w.addTarget(k.Kind.Ref(string(k.Kind)), ownTags())
		r.Managed = rarely(t)
		if k.OfInstance {
			r.Owners = instances()
		} else if k == resource.Snapshot.Spec() {
			r.Owners = one(t, []resource.Ref{disk.Ref}, nil, oneOf(resource.Volume))
		}
	}
}

const groupOnly = "only-for-groups"

func drawConfig(t *rapid.T) *config.Config {
	labels := func(value string) config.Labels {
		l := config.Labels{}
		for _, key := range some(t, 2, "K", "L", "a/b", "Name", "{cluster}/{role}", "G") {
			l[key] = value
		}
		if rarely(t) {
			l[one(t, "kubernetes.io/role/node", "openshiftClusterID", autoscalerKeys+"enabled", autoscalerKeys+"{cluster}")] = value
		}
		return l
	}
	when := func() config.When { // its tag is reserved, as a configuration may not test a key that it can write
		return one(t, config.When{Group: config.Patterns{"g0"}}, config.When{Tags: map[string]string{"kops.k8s.io/pool": "o*"}},
			config.When{Group: config.Patterns{"*"}, Role: config.Patterns{"node"}})
	}
	patterns := func() config.Patterns { return some(t, 2, "K", "L", "Name", "G", "a/*", "k*", "K*", "*") }
	cfg := &config.Config{
		Volumes: one(t, config.RootVolume, config.LaunchedVolumes), LegacyTag: one(t, config.LegacyInherit, config.LegacyAlways, config.LegacyNever),
		Clusters: one(t, nil, nil, config.Patterns{"a"}), DefaultName: one(t, false, true), TagGroups: one(t, false, true), TagFleets: one(t, false, true),
		CloudLabels: labels(one(t, "{role}", "1", "owned", "{nodegroup}", "{namespace}")), Inherit: patterns(), Overwrite: one(t, patterns(), config.Patterns{"*"}),
		Rules: []config.Rule{{When: when(), CloudLabels: labels("first")}, {When: config.When{Nodegroup: config.Patterns{"gpu"}}, CloudLabels: labels("second")}},
	}
	cfg.Resources, cfg.InheritFrom = one(t, resource.Options(), some(t, 3, resource.Options()...)), some(t, 2, config.FromCluster, config.FromAccount)
	cfg.ExternalManagedTags = some(t, 2, "K", "L")
	for _, cluster := range some(t, 2, "a", "b") {
		cfg.Adopt = append(cfg.Adopt, config.Adoption{When: when(), Cluster: cluster, Ownership: one(t, resource.Owned, resource.Shared)})
	}
	if cfg.TagGroups {
		cfg.GroupTags, cfg.Rules[0].GroupTags, cfg.Propagate = labels(groupOnly), labels(groupOnly), patterns()
	}
	drawCostTags(t, cfg)
	for range one(t, 0, 1, 2) {
		cfg.Tables = append(cfg.Tables, tableOf(t, drawRows(t)))
	}
	return cfg
}
