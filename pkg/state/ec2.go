package state

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

func (a *Account) answerEC2(input any) (any, error) {
	switch in := input.(type) {
	case *ec2.DescribeInstancesInput:
		return a.describeInstances(in)

	case *ec2.DescribeVolumesInput:
		found, next, err := describe(a.index, query{in.VolumeIds, in.Filters, in.NextToken, in.MaxResults},
			func(v *types.Volume) bool { return isVisible(v.Operator, in.IncludeManagedResources) },
			fields[types.Volume]{
				"status":                 func(v *types.Volume) *string { return new(string(a.withAttachments(*v).State)) },
				"attachment.instance-id": func(v *types.Volume) *string { return firstInstance(a.withAttachments(*v)) },
			})
		for i := range found {
			found[i] = a.withAttachments(found[i])
		}
		return &ec2.DescribeVolumesOutput{Volumes: found, NextToken: next}, err

	case *ec2.DescribeFleetsInput: // with an instant fleet only when asked by id
		found, next, err := describe(a.index, query{in.FleetIds, in.Filters, in.NextToken, in.MaxResults},
			func(f *types.FleetData) bool { return len(in.FleetIds) > 0 || f.Type != types.FleetTypeInstant }, nil)
		return &ec2.DescribeFleetsOutput{Fleets: found, NextToken: next}, err

	case *ec2.DescribeSnapshotsInput: // the owner "self" is the account that the state says it is from, if it says
		self := a.state.owner()
		found, next, err := describe(a.index, query{in.SnapshotIds, in.Filters, in.NextToken, in.MaxResults}, func(s *types.Snapshot) bool {
			return len(in.OwnerIds) == 0 || s.OwnerAlias == nil && (self == "" || s.OwnerId == nil || *s.OwnerId == self)
		}, nil)
		return &ec2.DescribeSnapshotsOutput{Snapshots: found, NextToken: next}, err

	case *ec2.DescribeNetworkInterfacesInput:
		found, next, err := describe(a.index, query{in.NetworkInterfaceIds, in.Filters, in.NextToken, in.MaxResults},
			func(n *types.NetworkInterface) bool { return isVisible(n.Operator, in.IncludeManagedResources) },
			fields[types.NetworkInterface]{"attachment.instance-id": attachedInstance})
		return &ec2.DescribeNetworkInterfacesOutput{NetworkInterfaces: found, NextToken: next}, err

	case *ec2.DescribeAddressesInput:
		found, _, err := describe(a.index, query{ids: in.AllocationIds, filters: in.Filters}, nil,
			fields[types.Address]{"instance-id": func(address *types.Address) *string { return address.InstanceId }})
		return &ec2.DescribeAddressesOutput{Addresses: found}, err

	case *ec2.DescribeSecurityGroupsInput:
		found, next, err := describe[types.SecurityGroup](a.index, query{in.GroupIds, in.Filters, in.NextToken, in.MaxResults}, nil, nil)
		return &ec2.DescribeSecurityGroupsOutput{SecurityGroups: found, NextToken: next}, err

	case *ec2.DescribeSpotPriceHistoryInput: // the saved prices, of whatever time
		return &ec2.DescribeSpotPriceHistoryOutput{SpotPriceHistory: slices.DeleteFunc(slices.Clone(a.state.SpotPriceHistory), func(p types.SpotPrice) bool {
			platform := strings.TrimSuffix(string(p.ProductDescription), " (Amazon VPC)")
			return !slices.Contains(in.InstanceTypes, p.InstanceType) || !slices.Contains(in.ProductDescriptions, platform)
		})}, nil

	case *ec2.DescribeLaunchTemplateVersionsInput:
		return a.describeTemplateVersion(in)
	case *ec2.GetInstanceMetadataDefaultsInput:
		return &ec2.GetInstanceMetadataDefaultsOutput{AccountLevel: a.state.AccountLevel}, nil
	case *ec2.DescribeRegionsInput: // no region, because the account serves whichever one is asked for
		return &ec2.DescribeRegionsOutput{}, nil
	case *ec2.DescribeTagsInput:
		return a.describeTags(in)
	case *ec2.CreateTagsInput:
		return &ec2.CreateTagsOutput{}, a.createTags(in)
	case *ec2.DeleteTagsInput:
		return &ec2.DeleteTagsOutput{}, a.deleteTags(in)
	}
	return nil, unknownCall(input)
}

func isVisible(operator *types.OperatorResponse, includeManaged *bool) bool {
	return operator == nil || !aws.ToBool(operator.Managed) || aws.ToBool(includeManaged)
}

func firstInstance(v types.Volume) *string {
	if len(v.Attachments) == 0 {
		return nil
	}
	return v.Attachments[0].InstanceId
}

func attachedInstance(n *types.NetworkInterface) *string {
	if n.Attachment == nil {
		return nil
	}
	return n.Attachment.InstanceId
}

func (a *Account) describeInstances(in *ec2.DescribeInstancesInput) (any, error) {
	found, next, err := describe(a.index, query{in.InstanceIds, in.Filters, in.NextToken, in.MaxResults},
		func(i *types.Instance) bool { return isVisible(i.Operator, in.IncludeManagedResources) },
		fields[types.Instance]{
			"private-dns-name": func(i *types.Instance) *string { return i.PrivateDnsName },
			"client-token":     func(i *types.Instance) *string { return i.ClientToken },
		})
	out := &ec2.DescribeInstancesOutput{NextToken: next}
	if len(found) > 0 {
		out.Reservations = []types.Reservation{{Instances: found}}
	}
	return out, err
}

// withAttachments fills in, from the instances' mappings, what a state file left out.
func (a *Account) withAttachments(v types.Volume) types.Volume {
	if v.Attachments == nil {
		for _, id := range a.mappedBy[aws.ToString(v.VolumeId)] {
			v.Attachments = append(v.Attachments, types.VolumeAttachment{InstanceId: &id, State: types.VolumeAttachmentStateAttached})
		}
	}
	if len(v.Attachments) > 0 {
		v.State = cmp.Or(v.State, types.VolumeStateInUse)
	}
	v.State = cmp.Or(v.State, types.VolumeStateAvailable)
	return v
}

// describeTemplateVersion answers a call for one version.
func (a *Account) describeTemplateVersion(in *ec2.DescribeLaunchTemplateVersionsInput) (any, error) {
	versions := slices.DeleteFunc(slices.Clone(a.state.LaunchTemplateVersions), func(v types.LaunchTemplateVersion) bool {
		if in.LaunchTemplateId != nil {
			return aws.ToString(v.LaunchTemplateId) != *in.LaunchTemplateId
		}
		return aws.ToString(v.LaunchTemplateName) != aws.ToString(in.LaunchTemplateName)
	})
	if len(versions) == 0 {
		return nil, apiError("InvalidLaunchTemplateId.NotFound", "The launch template does not exist")
	}
	number := func(v types.LaunchTemplateVersion) int64 { return aws.ToInt64(v.VersionNumber) }
	slices.SortFunc(versions, func(a, b types.LaunchTemplateVersion) int { return cmp.Compare(number(b), number(a)) })
	for _, v := range versions {
		isDefault := aws.ToBool(v.DefaultVersion) || v.DefaultVersion == nil && len(versions) == 1
		if slices.Contains(in.Versions, "$Latest") || slices.Contains(in.Versions, strconv.FormatInt(number(v), 10)) ||
			slices.Contains(in.Versions, "$Default") && isDefault {
			return &ec2.DescribeLaunchTemplateVersionsOutput{LaunchTemplateVersions: []types.LaunchTemplateVersion{v}}, nil
		}
	}
	return nil, apiError("InvalidLaunchTemplateId.VersionNotFound", "The launch template version does not exist")
}
