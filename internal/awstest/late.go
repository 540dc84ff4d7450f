package awstest

import (
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
)

// This file keeps things out of an account's answers, as AWS does while they are new.

// Account.Hidden is also asked for an id followed by one of these parts.
const (
	ItsTags       = " tags"       // of an instance, a volume, an interface or a security group
	ItsMappings   = " mappings"   // of an instance
	ItsAttachment = " attachment" // of a volume or an address
)

// hide takes what is hidden out of an answer.
func (a *Account) hide(output any) error {
	switch out := output.(type) {
	case *ec2.DescribeInstancesOutput:
		for n, r := range out.Reservations {
			out.Reservations[n].Instances = visible(a, r.Instances, func(i *types.Instance) string {
				hidePart(a, *i.InstanceId+ItsTags, &i.Tags)
				hidePart(a, *i.InstanceId+ItsMappings, &i.BlockDeviceMappings)
				return *i.InstanceId
			})
		}
	case *ec2.DescribeVolumesOutput:
		out.Volumes = visible(a, out.Volumes, func(v *types.Volume) string {
			hidePart(a, *v.VolumeId+ItsTags, &v.Tags)
			hidePart(a, *v.VolumeId+ItsAttachment, &v.Attachments)
			return *v.VolumeId
		})
	case *ec2.DescribeNetworkInterfacesOutput:
		out.NetworkInterfaces = visible(a, out.NetworkInterfaces, func(n *types.NetworkInterface) string {
			hidePart(a, *n.NetworkInterfaceId+ItsTags, &n.TagSet)
			return *n.NetworkInterfaceId
		})
	case *ec2.DescribeAddressesOutput:
		out.Addresses = visible(a, out.Addresses, func(address *types.Address) string {
			hidePart(a, *address.AllocationId+ItsAttachment, &address.InstanceId)
			return *address.AllocationId
		})
	case *ec2.DescribeSecurityGroupsOutput:
		out.SecurityGroups = visible(a, out.SecurityGroups, func(g *types.SecurityGroup) string {
			hidePart(a, *g.GroupId+ItsTags, &g.Tags)
			return *g.GroupId
		})
	case *ec2.DescribeSnapshotsOutput:
		out.Snapshots = visible(a, out.Snapshots, func(s *types.Snapshot) string { return *s.SnapshotId })
	case *ec2.DescribeFleetsOutput:
		out.Fleets = visible(a, out.Fleets, func(f *types.FleetData) string { return *f.FleetId })
	case *autoscaling.DescribeAutoScalingGroupsOutput:
		out.AutoScalingGroups = visible(a, out.AutoScalingGroups, func(g *astypes.AutoScalingGroup) string { return *g.AutoScalingGroupName })
	case *elb.DescribeLoadBalancersOutput:
		out.LoadBalancerDescriptions = visible(a, out.LoadBalancerDescriptions, func(b *elbtypes.LoadBalancerDescription) string { return *b.LoadBalancerName })
	case *elbv2.DescribeLoadBalancersOutput:
		out.LoadBalancers = visible(a, out.LoadBalancers, func(b *elbv2types.LoadBalancer) string { return *b.LoadBalancerArn })
	case *elbv2.DescribeTargetGroupsOutput:
		out.TargetGroups = visible(a, out.TargetGroups, func(g *elbv2types.TargetGroup) string { return *g.TargetGroupArn })
	case *eks.DescribeNodegroupOutput:
		if a.Hidden(*out.Nodegroup.ClusterName + "/" + *out.Nodegroup.NodegroupName) {
			return Error("ResourceNotFoundException", "No node group found.")
		}
	}
	return nil
}

// visible returns copies of the items that are not hidden. prepare hides an item's parts, and returns its id.
func visible[T any](a *Account, items []T, prepare func(*T) string) (shown []T) {
	for _, item := range items {
		if id := prepare(&item); !a.Hidden(id) {
			shown = append(shown, item)
		}
	}
	return shown
}

func hidePart[T any](a *Account, name string, part *T) {
	if a.Hidden(name) {
		var none T
		*part = none
	}
}
