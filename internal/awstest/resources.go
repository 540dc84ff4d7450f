package awstest

import (
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/state"
)

// This file adds the kinds in the setting "resources" to an account. Each method takes a
// number for the resource, and returns its id.

// FirstDisk is added to the number of a persistent volume, so that its id is not a root volume's.
const FirstDisk = 1 << 24

// Disk adds a persistent volume, attached to the instance unless that is "".
func (b *Builder) Disk(n int, instance string, s resource.Tags) string {
	v := types.Volume{VolumeId: aws.String(VolumeID(FirstDisk + n)), Size: aws.Int32(100), Tags: EC2Tags(s)}
	if instance != "" {
		v.Attachments = []types.VolumeAttachment{{InstanceId: &instance, State: types.VolumeAttachmentStateAttached}}
	}
	b.Volumes = append(b.Volumes, v)
	return *v.VolumeId
}

// Snapshot adds a snapshot of the volume.
func (b *Builder) Snapshot(n int, volume string, s resource.Tags) string {
	id := fmt.Sprintf("snap-%017x", n)
	b.Snapshots = append(b.Snapshots, types.Snapshot{SnapshotId: &id, VolumeId: &volume, VolumeSize: aws.Int32(100), Tags: EC2Tags(s)})
	return id
}

// Interface adds a network interface of the nth instance.
func (b *Builder) Interface(n int, s resource.Tags) string {
	id := fmt.Sprintf("eni-%017x", n)
	b.NetworkInterfaces = append(b.NetworkInterfaces, types.NetworkInterface{
		NetworkInterfaceId: &id, TagSet: EC2Tags(s), Attachment: &types.NetworkInterfaceAttachment{InstanceId: aws.String(InstanceID(n))},
	})
	if n < len(b.Reservations) && *b.Reservations[n].Instances[0].InstanceId == InstanceID(n) {
		i := &b.Reservations[n].Instances[0]
		i.NetworkInterfaces = append(i.NetworkInterfaces, types.InstanceNetworkInterface{NetworkInterfaceId: &id})
	}
	return id
}

// Address adds an Elastic IP address of the nth instance.
func (b *Builder) Address(n int, s resource.Tags) string {
	id := fmt.Sprintf("eipalloc-%017x", n)
	b.Addresses = append(b.Addresses, types.Address{AllocationId: &id, InstanceId: aws.String(InstanceID(n)), Tags: EC2Tags(s)})
	return id
}

// SecurityGroup adds a security group.
func (b *Builder) SecurityGroup(n int, s resource.Tags) string {
	id := fmt.Sprintf("sg-%017x", n)
	b.SecurityGroups = append(b.SecurityGroups, types.SecurityGroup{GroupId: &id, Tags: EC2Tags(s)})
	return id
}

// Balancer adds a network load balancer.
func (b *Builder) Balancer(n int, s resource.Tags) string {
	id := ARN(resource.LoadBalancer.Spec(), fmt.Sprintf("net/web/%016x", n))
	b.LoadBalancers = append(b.LoadBalancers, elbv2types.LoadBalancer{LoadBalancerArn: &id})
	b.TagDescriptions = append(b.TagDescriptions, state.ExportedBalancerTags{ResourceArn: id, Tags: balancerTags(s)})
	return id
}

// ClassicBalancer adds a classic load balancer.
func (b *Builder) ClassicBalancer(n int, s resource.Tags) string {
	name := fmt.Sprint("classic", n)
	b.LoadBalancerDescriptions = append(b.LoadBalancerDescriptions, elbtypes.LoadBalancerDescription{LoadBalancerName: &name})
	b.TagDescriptions = append(b.TagDescriptions, state.ExportedBalancerTags{LoadBalancerName: name, Tags: balancerTags(s)})
	return name
}

// TargetGroup adds a target group.
func (b *Builder) TargetGroup(n int, s resource.Tags) string {
	id := ARN(resource.TargetGroup.Spec(), fmt.Sprintf("web/%016x", n))
	b.TargetGroups = append(b.TargetGroups, elbv2types.TargetGroup{TargetGroupArn: &id})
	b.TagDescriptions = append(b.TagDescriptions, state.ExportedBalancerTags{ResourceArn: id, Tags: balancerTags(s)})
	return id
}

func balancerTags(s resource.Tags) (list []elbv2types.Tag) {
	for _, t := range EC2Tags(s) {
		list = append(list, elbv2types.Tag{Key: t.Key, Value: t.Value})
	}
	return list
}

// OneOfEachResource adds one of each of those, for the nth instance and its cluster.
func (b *Builder) OneOfEachResource(n int, cluster string) []resource.Ref {
	service := resource.Tags{resource.ClusterKey(cluster): resource.Owned, "kubernetes.io/service-name": "shop/web"}
	disk := b.Disk(n, InstanceID(n), Tags("kubernetes.io/created-for/pvc/namespace=shop"))
	return []resource.Ref{
		{Kind: resource.Volume, ID: disk},
		{Kind: resource.Snapshot, ID: b.Snapshot(n, disk, nil)},
		{Kind: resource.NetworkInterface, ID: b.Interface(n, nil)},
		{Kind: resource.Address, ID: b.Address(n, nil)},
		{Kind: resource.LoadBalancer, ID: b.Balancer(n, service)},
		{Kind: resource.LoadBalancer, ID: b.ClassicBalancer(n, service)},
		{Kind: resource.TargetGroup, ID: b.TargetGroup(n, service)},
		{Kind: resource.SecurityGroup, ID: b.SecurityGroup(n, resource.Tags{resource.ClusterKey(cluster): resource.Owned})},
	}
}
