//go:build e2e && peers

package e2e

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/internal/deleters"
	"github.com/clustertag/clustertag/pkg/resource"
)

// This file is "make peers". It compares our model of kops's teardown with kops's own code.

const (
	legacy = " KubernetesCluster=prod"
	shared = "kubernetes.io/cluster/prod=shared"
)

// kopsAccount has a cluster, and what stands near it.
type kopsAccount struct {
	*account
	names map[string]string // of each id, for messages
}

func (a *kopsAccount) tag(id, pairs string) {
	if pairs != "" {
		must(a.ec2.CreateTags(ctx, &ec2.CreateTagsInput{Resources: []string{id}, Tags: awstest.EC2Tags(awstest.Tags(pairs))}))
	}
}

func (a *kopsAccount) node(name, id string) string {
	a.names[id], a.names[a.root(id)] = name, name+"-root"
	return id
}

// disk adds a volume, which is attached to the instance unless that is "".
func (a *kopsAccount) disk(name, instance, pairs string, diesWithIt bool) {
	id := must(a.ec2.CreateVolume(ctx, &ec2.CreateVolumeInput{AvailabilityZone: aws.String(a.Region + "a"), Size: aws.Int32(10)})).VolumeId
	a.names[*id] = name
	a.tag(*id, pairs)
	if instance != "" {
		device := fmt.Sprintf("/dev/xvd%c", 'a'+len(a.names)%26)
		must(a.ec2.AttachVolume(ctx, &ec2.AttachVolumeInput{VolumeId: id, InstanceId: &instance, Device: &device}))
		a.setDeleteOnTermination(instance, device, diesWithIt)
	}
}

func (a *kopsAccount) setDeleteOnTermination(instance, device string, value bool) {
	must(a.ec2.ModifyInstanceAttribute(ctx, &ec2.ModifyInstanceAttributeInput{InstanceId: &instance, BlockDeviceMappings: []types.InstanceBlockDeviceMappingSpecification{
		{DeviceName: &device, Ebs: &types.EbsInstanceBlockDeviceSpecification{DeleteOnTermination: &value}},
	}}))
}

func newKopsAccount() *kopsAccount {
	a := &kopsAccount{home(), map[string]string{}}
	subnets := must(a.ec2.DescribeSubnets(ctx, nil)).Subnets
	a.tag(*subnets[0].VpcId, shared+legacy) // kops looks for instances in the cluster's VPC

	a.names["nodes"], a.names["borrowed"], a.names["old"] = "group", "shared-group", "old-group"
	inGroup := a.node("in-group", a.createGroup("nodes", owned+legacy))
	a.tag(a.node("owned-in-shared-group", a.createGroup("borrowed", shared)), owned)
	a.node("in-old-group", a.createGroup("old", "Pool=old"))
	a.node("alone", a.runInstance(owned+legacy))
	a.node("without-legacy", a.runInstance(owned))
	a.node("shared", a.runInstance(shared))
	a.node("ignored", a.runInstance(owned+" clustertag:ignore=true"))
	a.node("database", a.runInstance("Name=database"))
	a.setDeleteOnTermination(a.node("keeps-its-root", a.runInstance(owned+legacy)), "/dev/sda1", false)

	a.disk("launched-disk", inGroup, "", true)
	a.disk("kept-disk", inGroup, "", false)
	a.disk("kept-legacy-disk", inGroup, legacy, false)
	a.disk("claim", inGroup, "CSIVolumeName=pvc-1", false)
	a.disk("owned-claim", "", "CSIVolumeName=pvc-2 "+owned+legacy, false)
	a.disk("shared-claim", "", "CSIVolumeName=pvc-3 "+shared+legacy, false)
	a.disk("etcd", "", "k8s.io/etcd/main=a "+owned+legacy, false)

	for name, pairs := range map[string]string{"owned": owned, "legacy": legacy, "shared": shared + legacy} {
		group := *must(a.ec2.CreateSecurityGroup(ctx, &ec2.CreateSecurityGroupInput{GroupName: &name, Description: &name, VpcId: subnets[0].VpcId})).GroupId
		network := *must(a.ec2.CreateNetworkInterface(ctx, &ec2.CreateNetworkInterfaceInput{SubnetId: subnets[0].SubnetId})).NetworkInterface.NetworkInterfaceId
		a.tag(group, pairs)
		a.tag(network, pairs)
		a.names[group], a.names[network] = name+"-security-group", name+"-interface"

		var list []elbv2types.Tag
		for _, t := range awstest.EC2Tags(awstest.Tags(pairs + " kubernetes.io/service-name=shop/web")) {
			list = append(list, elbv2types.Tag{Key: t.Key, Value: t.Value})
		}
		client := elbv2.NewFromConfig(a.sdk)
		a.names[*must(client.CreateLoadBalancer(ctx, &elbv2.CreateLoadBalancerInput{
			Name: &name, Type: elbv2types.LoadBalancerTypeEnumNetwork, Subnets: []string{*subnets[0].SubnetId}, Tags: list,
		})).LoadBalancers[0].LoadBalancerArn] = name + "-balancer"
		a.names[*must(client.CreateTargetGroup(ctx, &elbv2.CreateTargetGroupInput{
			Name: &name, Protocol: elbv2types.ProtocolEnumTcp, Port: aws.Int32(80), VpcId: subnets[0].VpcId, Tags: list,
		})).TargetGroups[0].TargetGroupArn] = name + "-target-group"
	}
	return a
}

// forModel returns the named resources as the models see them.
func (a *kopsAccount) forModel() deleters.Account {
	all, current := deleters.Account{}, a.tags()
	for id := range a.names {
		ref, _, err := resource.ParseName(id)
		if err != nil {
			panic(err)
		}
		all[id] = deleters.Resource{Kind: string(ref.Kind), Tags: current[id]}
	}
	diesWith := func(id, owner string) {
		r := all[id]
		r.DiesWith = append(r.DiesWith, owner)
		all[id] = r
	}
	for _, g := range must(a.groups.DescribeAutoScalingGroups(ctx, nil)).AutoScalingGroups {
		diesWith(*g.Instances[0].InstanceId, *g.AutoScalingGroupName)
	}
	for _, r := range must(a.ec2.DescribeInstances(ctx, nil)).Reservations {
		for _, m := range r.Instances[0].BlockDeviceMappings {
			if *m.Ebs.DeleteOnTermination {
				diesWith(*m.Ebs.VolumeId, *r.Instances[0].InstanceId)
			}
		}
	}
	return all
}

var attachment = regexp.MustCompile(`(?s)<volumeId>(vol-\w+)</volumeId>\s*<instanceId>.*?<deleteOnTermination>false`)

// askKops returns the ids of what kops lists for deletion, and of what dies with that.
func (a *kopsAccount) askKops(t *testing.T, all deleters.Account) (ids []string) {
	// kops reads DeleteOnTermination from the volume, where moto always has false.
	endpoint := rewriting(t, func(answer string) string {
		return attachment.ReplaceAllStringFunc(answer, func(text string) string {
			if len(all[attachment.FindStringSubmatch(text)[1]].DiesWith) > 0 {
				return strings.TrimSuffix(text, "false") + "true"
			}
			return text
		})
	})
	var errs strings.Builder
	cmd := exec.Command(os.Getenv("CLUSTERTAG_KOPS"), a.Region, "prod")
	cmd.Env, cmd.Stderr = awstest.Environment(endpoint), &errs
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &errs)
	}
	listed := strings.Fields(string(out))
	var isTaken func(id string) bool
	isTaken = func(id string) bool {
		return slices.Contains(listed, id) || slices.ContainsFunc(all[id].DiesWith, isTaken)
	}
	for _, id := range listed {
		if a.names[id] == "" {
			t.Errorf("kops would delete %s, which the test does not know", id)
		}
	}
	return slices.DeleteFunc(slices.Collect(maps.Keys(all)), func(id string) bool { return !isTaken(id) })
}

// teardown returns the names of what kops would delete now. The model must agree.
func (a *kopsAccount) teardown(t *testing.T, when string) []string {
	named := func(ids []string) (names []string) {
		for _, id := range ids {
			names = append(names, a.names[id])
		}
		return slices.Sorted(slices.Values(names))
	}
	all := a.forModel()
	model := deleters.Tools[slices.IndexFunc(deleters.Tools, func(tool deleters.Tool) bool { return tool.Name == "kops" })]
	taken := named(a.askKops(t, all))
	equal(t, when+", what kops takes and what the model takes", taken, named(model.Takes(all, "prod")))
	return taken
}

func TestKopsDeletesWhatOurModelSays(t *testing.T) {
	const adopt = "adopt: [{when: {group: old}, cluster: prod, ownership: owned}]\n"
	everyKind := "volumes: launched\ntagGroups: true\ntagFleets: true\ncloudLabels: {Team: web}\nresources: [" + strings.Join(resource.Options(), ",") + "]\n"
	for _, c := range []struct {
		name, config string
		takenToo     string
	}{
		{name: "the default settings"},
		{name: "every kind", config: everyKind},
		{name: "adopted as owned", config: adopt},
		{name: "legacyTag always", config: "legacyTag: always", takenToo: "owned-in-shared-group owned-in-shared-group-root without-legacy without-legacy-root"},
		{name: "adopted, and legacyTag always", config: adopt + everyKind + "legacyTag: always",
			takenToo: "in-old-group in-old-group-root owned-in-shared-group owned-in-shared-group-root without-legacy without-legacy-root"},
		{name: "Cluster Autoscaler's keys", config: "tagGroups: true\ngroupTags: {k8s.io/cluster-autoscaler/enabled: 'true'}"},
		{name: "a label that a controller acts on", config: "cloudLabels: {kubernetes.io/role/node: '1'}"},
	} {
		t.Run(c.name, func(t *testing.T) {
			scenario(t, func() {
				a := newKopsAccount()
				before := a.teardown(t, "before the sweep")
				tagsBefore := a.tags()
				clustertag(t, 0, "sweep", "--yes", "--config", awstest.File(t, "tags.yaml", c.config))
				equal(t, "the sweep writes", true, fmt.Sprint(tagsBefore) != fmt.Sprint(a.tags()))
				after := a.teardown(t, "after the sweep")
				equal(t, "what is taken", slices.Sorted(slices.Values(slices.Concat(before, strings.Fields(c.takenToo)))), after)
				t.Logf("of %d resources, kops takes %d before and %d after", len(a.names), len(before), len(after))
			})
		})
	}
}

func TestKopsDeletesNoRootDiskThatIsKeptLater(t *testing.T) {
	for flag, isTaken := range map[string]bool{"--record=true": false, "--record=false": true} {
		scenario(t, func() {
			a := newKopsAccount()
			instance := *a.group("nodes").Instances[0].InstanceId
			clustertag(t, 0, "sweep", "--yes", flag)
			a.setDeleteOnTermination(instance, "/dev/sda1", false)
			equal(t, flag+": the disk is taken before its event", true, slices.Contains(a.teardown(t, "once the disk is kept"), "in-group-root"))

			at := awstest.Origin{Account: a.Account, Region: a.Region}
			event := at.Call("ec2", "ModifyInstanceAttribute", fmt.Sprintf(`{"instanceId":%q}`, instance), "null")
			clustertag(t, 0, "replay", awstest.File(t, "event.json", event), "--yes", flag)
			equal(t, flag+": the disk is taken after its event", isTaken, slices.Contains(a.teardown(t, "after the event"), "in-group-root"))
		})
	}
}
