package main

import (
	"fmt"
	"maps"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"pgregory.net/rapid"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/state"
)

// This file draws the accounts and configurations of coverage's property tests.

func one[T any](t *rapid.T, pool ...T) T { return rapid.SampledFrom(pool).Draw(t, "one") }

// drawnResource is what the test itself knows of a resource.
type drawnResource struct {
	monthly float64 // at the sample prices
	own     resource.Tags
	inUse   bool
}

type drawnAccount struct {
	awstest.Builder
	t         *rapid.T
	resources map[string]drawnResource
	count     int // numbers the resources
}

func (a *drawnAccount) next() int {
	a.count++
	return a.count
}

// drawTags draws from the usual tags, and from those that a kind adds.
func (a *drawnAccount) drawTags(ofKind ...string) resource.Tags {
	const live, dead = "kubernetes.io/cluster/live=owned ", "kubernetes.io/cluster/dead=owned "
	return awstest.Tags(strings.Join([]string{
		one(a.t, "", "", live, live, dead, dead, "kubernetes.io/cluster/dead=shared", live+dead, live+"KubernetesCluster=live"),
		one(a.t, "", "", "", "Team=web", "Team=Web", "Team=", "team=ml", "Team=wrong", "Team=ml CostCenter=1"),
		one(a.t, append(make([]string, 12), "clustertag:ignore=1")...), one(a.t, append(ofKind, "")...),
	}, " "))
}

func drawAccount(t *rapid.T) *drawnAccount {
	a := &drawnAccount{t: t, resources: map[string]drawnResource{}}
	a.Account, a.AccountTags = awstest.AccountID, awstest.EC2Tags(awstest.Tags(one(t, "", "CostCenter=2")))
	a.Clusters = []state.ExportedCluster{{Name: "live", Tags: awstest.Tags(one(t, "", "Team=ml"))}}
	group := withoutDeadCluster(a.drawTags())
	a.Group("nodes", group)
	a.resources["nodes"] = drawnResource{own: group, inUse: true}
	instances := []string{""}
	for range rapid.IntRange(0, 3).Draw(t, "instances") {
		instances = append(instances, a.drawNode())
	}
	for range 2 {
		a.drawDisk(one(t, instances...))
		a.drawNetwork(one(t, instances...))
	}
	a.drawBalancers()
	return a
}

// withoutDeadCluster keeps the cluster "dead" gone in most draws.
func withoutDeadCluster(s resource.Tags) resource.Tags {
	delete(s, "kubernetes.io/cluster/dead")
	return s
}

func (a *drawnAccount) drawNode() string {
	n := a.next()
	own, root := withoutDeadCluster(a.drawTags(resource.GroupKey+"=nodes", "karpenter.sh/nodepool=p", "eks:eks-cluster-name=live")), one(a.t, resource.Tags{}, a.drawTags())
	i := a.Node(n, own, root)
	i.InstanceType, i.Operator = "m7i.large", &types.OperatorResponse{Managed: aws.Bool(own.Has("eks:eks-cluster-name"))}
	monthly := 73.0
	if one(a.t, false, false, false, true) {
		i.State.Name, monthly = types.InstanceStateNameStopped, 0
	}
	v := &a.Volumes[len(a.Volumes)-1]
	v.VolumeType, v.Attachments = types.VolumeTypeGp3, []types.VolumeAttachment{{InstanceId: i.InstanceId}}
	a.resources[*i.InstanceId], a.resources[*v.VolumeId] = drawnResource{monthly, own, true}, drawnResource{80 * 0.08, root, true}
	return *i.InstanceId
}

func (a *drawnAccount) drawDisk(instance string) {
	own := a.drawTags("CSIVolumeName=x", "kubernetes.io/created-for/pvc/namespace=shop", "k8s.io/etcd/main=a")
	own = one(a.t, own, own, resource.Tags{})
	id := a.Disk(a.next(), instance, own)
	a.Volumes[len(a.Volumes)-1].VolumeType = types.VolumeTypeGp3
	a.resources[id] = drawnResource{100 * 0.08, own, instance != ""}
	for _, r := range a.Reservations {
		if i := &r.Instances[0]; *i.InstanceId == instance {
			i.BlockDeviceMappings = append(i.BlockDeviceMappings, types.InstanceBlockDeviceMapping{
				DeviceName: aws.String("/dev/" + id + "x"), Ebs: &types.EbsInstanceBlockDevice{VolumeId: &id, DeleteOnTermination: aws.Bool(one(a.t, true, false))},
			})
		}
	}
	ofSnapshot := one(a.t, resource.Tags{}, a.drawTags())
	a.resources[a.Snapshot(a.next(), id, ofSnapshot)] = drawnResource{own: ofSnapshot}
}

// drawNetwork adds an interface and an address, which are on the instance, on a NAT gateway or on nothing, and a security group.
func (a *drawnAccount) drawNetwork(instance string) {
	ofGroup, ofInterface, ofAddress := a.drawTags("elbv2.k8s.aws/cluster=live"), a.drawTags("node.k8s.amazonaws.com/instance_id=i"), a.drawTags()
	inUse, groupInUse := instance != "" || one(a.t, true, false), one(a.t, true, false)
	group := a.SecurityGroup(a.next(), ofGroup)
	a.resources[group] = drawnResource{own: ofGroup, inUse: groupInUse}
	a.resources[a.Interface(a.next(), ofInterface)] = drawnResource{own: ofInterface, inUse: inUse}
	address := drawnResource{own: ofAddress, inUse: inUse} // the sample prices have none for an idle one
	n, id := &a.NetworkInterfaces[len(a.NetworkInterfaces)-1], a.Address(a.next(), ofAddress)
	ip := &a.Addresses[len(a.Addresses)-1]
	n.Attachment, ip.InstanceId = nil, nil
	if inUse {
		n.Attachment, ip.AssociationId, address.monthly = &types.NetworkInterfaceAttachment{}, aws.String("eipassoc-1"), 730*0.005
	}
	if instance != "" {
		n.Attachment.InstanceId, ip.InstanceId = &instance, &instance
	}
	if groupInUse {
		n.Groups = []types.GroupIdentifier{{GroupId: &group}}
	}
	a.resources[id] = address
}

func (a *drawnAccount) drawBalancers() {
	classic := drawnResource{730 * 0.025, a.drawTags("kubernetes.io/service-name=shop/web"), one(a.t, true, false)}
	a.resources[a.ClassicBalancer(a.next(), classic.own)] = classic
	if classic.inUse {
		a.LoadBalancerDescriptions[0].Instances = []elbtypes.Instance{{InstanceId: aws.String("i-0000000f")}}
	}

	own, inUse := a.drawTags("elbv2.k8s.aws/cluster=live", "elbv2.k8s.aws/cluster=dead"), one(a.t, true, false)
	arn := strings.Replace(a.Balancer(a.next(), own), "/net/", "/app/", 1)
	a.LoadBalancers[0].LoadBalancerArn, a.TagDescriptions[1].ResourceArn = &arn, arn
	group := a.TargetGroup(a.next(), own)
	a.TargetGroups[0].LoadBalancerArns = []string{arn}
	if inUse {
		a.Targets = []state.ExportedTargets{{TargetGroupArn: group, TargetHealthDescriptions: []elbv2types.TargetHealthDescription{{HealthCheckPort: aws.String("80")}}}}
	}
	a.resources[arn], a.resources[group] = drawnResource{730 * 0.02, own, inUse}, drawnResource{own: maps.Clone(own), inUse: inUse}
}

func drawConfiguration(t *rapid.T) string {
	const team = "costTags: {Team: {aliases: [team], values: [web, ml], rename: {Web: web}}"
	lines := []string{
		one(t, "", "inherit: [Team]", team+"}", team+", CostCenter: }"),
		one(t, "", "cloudLabels: {Team: web}", "cloudLabels: {Team: web, CostCenter: 3}", "rules: [{when: {namespace: shop}, cloudLabels: {Team: ml}}]", "rules: [{when: {role: node}, cloudLabels: {Team: ml}}]"),
		one(t, "", "inheritFrom: [cluster, account]"), one(t, "", "", "overwrite: [Team]"), one(t, "", "volumes: launched"), one(t, "", "", "dryRun: true"),
		one(t, "", "", "adopt: [{when: {group: nodes}, cluster: live}]"), one(t, "", "", "tagGroups: true"), one(t, "", "", "externalManagedTags: [Team]"),
		fmt.Sprintf("resources: [%s]", one(t, "", "", "load-balancers", "persistent-volumes, addresses")),
	}
	return strings.Join(lines, "\n")
}
