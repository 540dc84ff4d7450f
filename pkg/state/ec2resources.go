package state

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// schema returns how EC2 filters the table by id. The caller adds further fields.
func (t *table[T]) schema(idFilter string) schema[T] {
	return schema[T]{
		notFound: t.notFound, idFilter: idFilter,
		fields:  map[string]func(*T) string{idFilter: func(item *T) string { return aws.ToString(t.id(item)) }},
		tags:    func(item *T) []types.Tag { return *t.tags(item) },
		visible: func(*T) bool { return true },
	}
}

// DescribeSnapshots answers as EC2 does. The owner "self" is the account that the state says it is from, if it says.
func (c EC2) DescribeSnapshots(_ context.Context, in *ec2.DescribeSnapshotsInput, _ ...ec2Option) (*ec2.DescribeSnapshotsOutput, error) {
	return serve(c.Account, "ec2:DescribeSnapshots", in.DryRun, func() (*ec2.DescribeSnapshotsOutput, error) {
		s, self := c.snapshots.schema("snapshot-id"), c.accountID()
		s.visible = func(s *types.Snapshot) bool {
			return len(in.OwnerIds) == 0 || s.OwnerAlias == nil && (self == "" || s.OwnerId == nil || *s.OwnerId == self)
		}
		found, next, err := describe(&c.snapshots.index, query{in.SnapshotIds, in.Filters, in.NextToken, in.MaxResults}, s)
		return &ec2.DescribeSnapshotsOutput{Snapshots: found, NextToken: next}, err
	})
}

// DescribeNetworkInterfaces answers as EC2 does.
func (c EC2) DescribeNetworkInterfaces(_ context.Context, in *ec2.DescribeNetworkInterfacesInput, _ ...ec2Option) (*ec2.DescribeNetworkInterfacesOutput, error) {
	return serve(c.Account, "ec2:DescribeNetworkInterfaces", in.DryRun, func() (*ec2.DescribeNetworkInterfacesOutput, error) {
		s := c.interfaces.schema("network-interface-id")
		s.visible = func(n *types.NetworkInterface) bool { return visible(n.Operator, in.IncludeManagedResources) }
		s.fields["attachment.instance-id"] = func(n *types.NetworkInterface) string {
			if n.Attachment == nil {
				return ""
			}
			return aws.ToString(n.Attachment.InstanceId)
		}
		found, next, err := describe(&c.interfaces.index, query{in.NetworkInterfaceIds, in.Filters, in.NextToken, in.MaxResults}, s)
		return &ec2.DescribeNetworkInterfacesOutput{NetworkInterfaces: found, NextToken: next}, err
	})
}

// DescribeAddresses answers as EC2 does, without paging.
func (c EC2) DescribeAddresses(_ context.Context, in *ec2.DescribeAddressesInput, _ ...ec2Option) (*ec2.DescribeAddressesOutput, error) {
	return serve(c.Account, "ec2:DescribeAddresses", in.DryRun, func() (*ec2.DescribeAddressesOutput, error) {
		s := c.addresses.schema("allocation-id")
		s.fields["instance-id"] = func(a *types.Address) string { return aws.ToString(a.InstanceId) }
		found, _, err := describe(&c.addresses.index, query{ids: in.AllocationIds, filters: in.Filters}, s)
		return &ec2.DescribeAddressesOutput{Addresses: found}, err
	})
}

// DescribeSecurityGroups answers as EC2 does.
func (c EC2) DescribeSecurityGroups(_ context.Context, in *ec2.DescribeSecurityGroupsInput, _ ...ec2Option) (*ec2.DescribeSecurityGroupsOutput, error) {
	return serve(c.Account, "ec2:DescribeSecurityGroups", in.DryRun, func() (*ec2.DescribeSecurityGroupsOutput, error) {
		found, next, err := describe(&c.securityGroups.index, query{in.GroupIds, in.Filters, in.NextToken, in.MaxResults}, c.securityGroups.schema("group-id"))
		return &ec2.DescribeSecurityGroupsOutput{SecurityGroups: found, NextToken: next}, err
	})
}
