package cloud

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/pkg/resource"
)

var instanceFilters = map[resource.Selector]string{
	resource.ByID: "instance-id", resource.ByGroup: "tag:" + resource.GroupKey, resource.ByFleet: "tag:" + resource.FleetKey,
	resource.ByClientToken: "client-token", resource.ByHost: "private-dns-name",
}

func readInstances(ctx context.Context, r *Region, q request, visit func([]*resource.Resource)) error {
	in := &ec2.DescribeInstancesInput{
		Filters: q.filters(instanceFilters[q.by]), MaxResults: aws.Int32(ec2PageSize), DryRun: q.dryRun(), IncludeManagedResources: aws.Bool(true),
	}
	if q.by == resource.ByHost {
		for i := range in.Filters[0].Values {
			in.Filters[0].Values[i] += ".*" // in any domain
		}
	}
	return eachPage(ctx, ec2.NewDescribeInstancesPaginator(r.ec2, in), func(page *ec2.DescribeInstancesOutput) {
		var instances []*resource.Resource
		for _, reservation := range page.Reservations {
			instances = append(instances, convertAll(reservation.Instances, instanceOf)...)
		}
		visit(instances)
	})
}

func instanceOf(in *types.Instance) *resource.Resource {
	i := ec2Resource(resource.Instance, in.InstanceId, in.Tags)
	addOwner(i, resource.Group, i.Tags[resource.GroupKey])
	addOwner(i, resource.Fleet, i.Tags[resource.FleetKey])
	i.Managed, i.Billing = managed(in.Operator), instanceBilling(in)
	i.Instance = &resource.InstanceDetails{
		MetadataTags:  in.MetadataOptions != nil && in.MetadataOptions.InstanceMetadataTags == types.InstanceMetadataTagsStateEnabled,
		RootDevice:    shared(in.RootDeviceName),
		EphemeralOS:   in.RootDeviceType == types.DeviceTypeInstanceStore,
		ClientToken:   aws.ToString(in.ClientToken),
		Launched:      aws.ToTime(in.LaunchTime).Unix(),
		FirstLaunched: firstLaunch(in),
	}
	i.Instance.Host, _, _ = strings.Cut(aws.ToString(in.PrivateDnsName), ".")
	if in.State != nil {
		i.Instance.State = string(in.State.Name)
		i.Ending = in.State.Name == types.InstanceStateNameShuttingDown || in.State.Name == types.InstanceStateNameTerminated
	}
	for _, n := range in.NetworkInterfaces {
		a, id := cmp.Or(n.Attachment, &types.InstanceNetworkInterfaceAttachment{}), aws.ToString(n.NetworkInterfaceId)
		switch {
		case id == "", a.Status == types.AttachmentStatusDetaching, a.Status == types.AttachmentStatusDetached:
		case a.DeviceIndex != nil && *a.DeviceIndex == 0 && aws.ToInt32(a.NetworkCardIndex) == 0:
			i.Instance.Interfaces = slices.Insert(i.Instance.Interfaces, 0, id)
		default:
			i.Instance.Interfaces = append(i.Instance.Interfaces, id)
		}
	}
	for _, m := range in.BlockDeviceMappings {
		if m.Ebs != nil && aws.ToString(m.Ebs.VolumeId) != "" {
			i.Instance.Mappings = append(i.Instance.Mappings, resource.Mapping{
				Device: shared(m.DeviceName), Volume: *m.Ebs.VolumeId, DeleteOnTermination: aws.ToBool(m.Ebs.DeleteOnTermination),
			})
		}
	}
	return i
}

func instanceBilling(in *types.Instance) *resource.Billing {
	b := &resource.Billing{
		Class: string(in.InstanceType), Platform: aws.ToString(in.PlatformDetails), Lifecycle: string(in.InstanceLifecycle),
		Created: seconds(in.LaunchTime), SecurityGroups: securityGroupIDs(in.SecurityGroups),
	}
	if b.Platform == "" && in.Platform != "" { // it has no other value
		b.Platform = "Windows"
	}
	if in.Placement != nil {
		b.Zone, b.Tenancy = aws.ToString(in.Placement.AvailabilityZone), string(in.Placement.Tenancy)
	}
	return b
}

// firstLaunch returns when an instance was created. A restart changes LaunchTime, but not when its first interface and its disks were attached.
func firstLaunch(in *types.Instance) int64 {
	times := []int64{seconds(in.LaunchTime)}
	for _, n := range in.NetworkInterfaces {
		if n.Attachment != nil && n.Attachment.AttachTime != nil {
			times = append(times, seconds(n.Attachment.AttachTime))
		}
	}
	for _, m := range in.BlockDeviceMappings {
		if m.Ebs != nil && m.Ebs.AttachTime != nil {
			times = append(times, seconds(m.Ebs.AttachTime))
		}
	}
	return slices.Min(times)
}
