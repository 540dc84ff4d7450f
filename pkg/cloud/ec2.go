package cloud

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/clustertag/clustertag/pkg/resource"
)

// This file has what EC2's kinds have in common, and the kinds that one call describes.

const ec2PageSize = 1000

// filters returns a filter that matches only the request's values. Unlike a list of ids, a filter does not fail on an id that is gone.
func (q request) filters(name string) []types.Filter {
	if len(q.values) == 0 {
		return nil
	}
	quoted := make([]string, len(q.values))
	for i, value := range q.values {
		quoted[i] = resource.QuoteFilter(value)
	}
	return []types.Filter{{Name: &name, Values: quoted}}
}

func (q request) dryRun() *bool {
	if q.probe {
		return aws.Bool(true)
	}
	return nil
}

func writeEC2(ctx context.Context, r *Region, c resource.Call) error {
	if c.Remove {
		return errorOf(r.ec2.DeleteTags(ctx, &ec2.DeleteTagsInput{Resources: c.IDs, Tags: ec2Tags(c.Tags)}))
	}
	return errorOf(r.ec2.CreateTags(ctx, &ec2.CreateTagsInput{Resources: c.IDs, Tags: ec2Tags(c.Tags)}))
}

func ec2Tags(s resource.Tags) (list []types.Tag) {
	for _, key := range s.Keys() {
		list = append(list, types.Tag{Key: aws.String(key), Value: aws.String(s[key])})
	}
	return list
}

func tagsOf(list []types.Tag) resource.Tags {
	set := make(resource.Tags, len(list))
	for _, t := range list {
		set[shared(t.Key)] = shared(t.Value)
	}
	return set
}

// ec2Resource returns a resource with an empty Billing.
func ec2Resource(k resource.Kind, id *string, tags []types.Tag) *resource.Resource {
	return &resource.Resource{Ref: k.Ref(aws.ToString(id)), Tags: tagsOf(tags), Billing: &resource.Billing{}}
}

// addOwner adds an owner, unless its id is empty.
func addOwner(res *resource.Resource, k resource.Kind, id string) {
	if id != "" {
		res.Owners = append(res.Owners, k.Ref(id))
	}
}

func managed(operator *types.OperatorResponse) bool {
	return operator != nil && aws.ToBool(operator.Managed)
}

func securityGroupIDs(groups []types.GroupIdentifier) (ids []string) {
	for _, g := range groups {
		ids = append(ids, aws.ToString(g.GroupId))
	}
	return ids
}

var volumeFilters = map[resource.Selector]string{
	resource.ByID: "volume-id", resource.RecordedByID: "volume-id", resource.RecordedByInstance: "attachment.instance-id", resource.RecordedByState: "status",
}

func readVolumes(ctx context.Context, r *Region, q request, visit func([]*resource.Resource)) error {
	const mostOnAPage = 500
	in := &ec2.DescribeVolumesInput{Filters: q.filters(volumeFilters[q.by]), MaxResults: aws.Int32(mostOnAPage), DryRun: q.dryRun(), IncludeManagedResources: aws.Bool(true)}
	if q.by.IsRecorded() {
		in.Filters = append(in.Filters, types.Filter{Name: aws.String("tag-key"), Values: []string{resource.RecordKey}})
	}
	return eachPage(ctx, ec2.NewDescribeVolumesPaginator(r.ec2, in), func(page *ec2.DescribeVolumesOutput) { visit(convertAll(page.Volumes, volumeOf)) })
}

func volumeOf(in *types.Volume) *resource.Resource {
	v := ec2Resource(resource.Volume, in.VolumeId, in.Tags)
	v.Managed = managed(in.Operator)
	*v.Billing = resource.Billing{
		Class: string(in.VolumeType), Zone: aws.ToString(in.AvailabilityZone), Created: seconds(in.CreateTime),
		SizeGiB: aws.ToInt32(in.Size), IOPS: aws.ToInt32(in.Iops), Throughput: aws.ToInt32(in.Throughput),
		Attached:     in.State == types.VolumeStateInUse,
		InTransition: in.State == types.VolumeStateCreating || in.State == types.VolumeStateDeleting || in.State == types.VolumeStateDeleted,
	}
	for _, a := range in.Attachments {
		if a.State != types.VolumeAttachmentStateDetached {
			v.Billing.Attached = true // a disk of an ECS task has no instance
			addOwner(v, resource.Instance, aws.ToString(a.InstanceId))
			v.Kept, v.Detaching = a.DeleteOnTermination != nil && !*a.DeleteOnTermination, a.State == types.VolumeAttachmentStateDetaching
		}
	}
	return v
}

func readSnapshots(ctx context.Context, r *Region, q request, visit func([]*resource.Resource)) error {
	// Without an owner, EC2 lists every public snapshot.
	in := &ec2.DescribeSnapshotsInput{OwnerIds: []string{"self"}, Filters: q.filters("snapshot-id"), MaxResults: aws.Int32(ec2PageSize), DryRun: q.dryRun()}
	return eachPage(ctx, ec2.NewDescribeSnapshotsPaginator(r.ec2, in), func(page *ec2.DescribeSnapshotsOutput) { visit(convertAll(page.Snapshots, snapshotOf)) })
}

func snapshotOf(in *types.Snapshot) *resource.Resource {
	s := ec2Resource(resource.Snapshot, in.SnapshotId, in.Tags)
	s.Billing.SizeGiB, s.Billing.Created = aws.ToInt32(in.VolumeSize), seconds(in.StartTime)
	if in.StorageTier == types.StorageTierArchive {
		s.Billing.Class, s.Billing.Bytes = resource.ArchivedSnapshot, aws.ToInt64(in.FullSnapshotSizeInBytes)
	}
	s.Billing.InTransition = in.State == types.SnapshotStatePending || in.State == types.SnapshotStateRecovering
	// The volume id of a copy is arbitrary. These are the usual ids and the default description of one.
	volume, description := aws.ToString(in.VolumeId), aws.ToString(in.Description)
	isCopy := strings.TrimRight(volume, "f") == "vol-" || strings.HasPrefix(description, "[Copied ")
	if !isCopy {
		addOwner(s, resource.Volume, volume)
	}
	switch {
	case slices.ContainsFunc(backupKeys, s.Tags.Has):
		s.Billing.Purpose = resource.BackupSnapshot
	case strings.HasPrefix(description, "Created by CreateImage("), strings.HasPrefix(description, "Copied for DestinationAmi"):
		s.Billing.Purpose = resource.ImageSnapshot
	case isCopy:
		s.Billing.Purpose = resource.CopiedSnapshot
	}
	return s
}

// backupKeys mark the snapshots of AWS Backup, Data Lifecycle Manager and Velero.
var backupKeys = []string{"aws:backup:source-resource", "aws:dlm:lifecycle-policy-id", "velero.io/backup"}

func readInterfaces(ctx context.Context, r *Region, q request, visit func([]*resource.Resource)) error {
	filter := "network-interface-id"
	if q.by == resource.ByInstance {
		filter = "attachment.instance-id"
	}
	in := &ec2.DescribeNetworkInterfacesInput{Filters: q.filters(filter), MaxResults: aws.Int32(ec2PageSize), DryRun: q.dryRun(), IncludeManagedResources: aws.Bool(true)}
	return eachPage(ctx, ec2.NewDescribeNetworkInterfacesPaginator(r.ec2, in), func(page *ec2.DescribeNetworkInterfacesOutput) {
		visit(convertAll(page.NetworkInterfaces, interfaceOf))
	})
}

func interfaceOf(in *types.NetworkInterface) *resource.Resource {
	n := ec2Resource(resource.NetworkInterface, in.NetworkInterfaceId, in.TagSet)
	n.Managed = managed(in.Operator) || aws.ToBool(in.RequesterManaged)
	n.Billing.SecurityGroups = securityGroupIDs(in.Groups)
	if n.Managed && strings.HasPrefix(aws.ToString(in.Description), "ELB ") {
		n.Billing.Class = resource.BalancerInterface
	}
	// A pod's branch interface is in use, and has no attachment.
	n.Billing.Attached = in.Status != "" && in.Status != types.NetworkInterfaceStatusAvailable
	if in.Attachment != nil && in.Attachment.Status != types.AttachmentStatusDetached {
		n.Billing.Attached = true
		addOwner(n, resource.Instance, aws.ToString(in.Attachment.InstanceId))
	}
	return n
}

func readAddresses(ctx context.Context, r *Region, q request, visit func([]*resource.Resource)) error {
	filter := "allocation-id"
	if q.by == resource.ByInstance {
		filter = "instance-id"
	}
	in := &ec2.DescribeAddressesInput{DryRun: q.dryRun()}
	if len(q.values) <= maxFilterValues { // for more, one call returns all addresses, as it has no pages
		in.Filters = q.filters(filter)
	}
	out, err := r.ec2.DescribeAddresses(ctx, in)
	if err == nil {
		visit(convertAll(out.Addresses, addressOf))
	}
	return err
}

func addressOf(in *types.Address) *resource.Resource {
	a := ec2Resource(resource.Address, in.AllocationId, in.Tags)
	a.Managed = in.ServiceManaged != ""
	addOwner(a, resource.Instance, aws.ToString(in.InstanceId))
	a.Billing.Attached = aws.ToString(in.AssociationId)+aws.ToString(in.NetworkInterfaceId)+aws.ToString(in.InstanceId) != ""
	pool := aws.ToString(in.PublicIpv4Pool)
	switch {
	case pool != "" && pool != "amazon" || in.CustomerOwnedIp != nil:
		a.Billing.Class = resource.OwnAddress
	case !a.Billing.Attached:
		a.Billing.Class = resource.IdleAddress
	}
	return a
}

func readSecurityGroups(ctx context.Context, r *Region, q request, visit func([]*resource.Resource)) error {
	in := &ec2.DescribeSecurityGroupsInput{Filters: q.filters("group-id"), MaxResults: aws.Int32(ec2PageSize), DryRun: q.dryRun()}
	return eachPage(ctx, ec2.NewDescribeSecurityGroupsPaginator(r.ec2, in), func(page *ec2.DescribeSecurityGroupsOutput) {
		visit(convertAll(page.SecurityGroups, securityGroupOf))
	})
}

func securityGroupOf(in *types.SecurityGroup) *resource.Resource {
	g := ec2Resource(resource.SecurityGroup, in.GroupId, in.Tags)
	for _, rule := range slices.Concat(in.IpPermissions, in.IpPermissionsEgress) {
		for _, pair := range rule.UserIdGroupPairs {
			if named := aws.ToString(pair.GroupId); named != g.ID {
				g.Billing.GroupsInRules = append(g.Billing.GroupsInRules, named)
			}
		}
	}
	return g
}
