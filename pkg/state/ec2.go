package state

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// EC2 is an Account's side of the EC2 API. Its methods are the SDK client's.
type EC2 struct{ *Account }

type ec2Option = func(*ec2.Options)

func visible(operator *types.OperatorResponse, includeManaged *bool) bool {
	return operator == nil || !aws.ToBool(operator.Managed) || aws.ToBool(includeManaged)
}

// DescribeInstances answers as EC2 does.
func (c EC2) DescribeInstances(_ context.Context, in *ec2.DescribeInstancesInput, _ ...ec2Option) (*ec2.DescribeInstancesOutput, error) {
	return serve(c.Account, "ec2:DescribeInstances", in.DryRun, func() (*ec2.DescribeInstancesOutput, error) {
		found, next, err := describe(&c.instances, query{in.InstanceIds, in.Filters, in.NextToken, in.MaxResults}, schema[types.Instance]{
			notFound: "InvalidInstanceID.NotFound", idFilter: "instance-id",
			fields: map[string]func(*types.Instance) string{
				"instance-id":      func(i *types.Instance) string { return aws.ToString(i.InstanceId) },
				"private-dns-name": func(i *types.Instance) string { return aws.ToString(i.PrivateDnsName) },
				"client-token":     func(i *types.Instance) string { return aws.ToString(i.ClientToken) },
			},
			tags:    func(i *types.Instance) []types.Tag { return i.Tags },
			visible: func(i *types.Instance) bool { return visible(i.Operator, in.IncludeManagedResources) },
		})
		out := &ec2.DescribeInstancesOutput{NextToken: next}
		if len(found) > 0 {
			out.Reservations = []types.Reservation{{Instances: found}}
		}
		return out, err
	})
}

// DescribeVolumes answers as EC2 does.
func (c EC2) DescribeVolumes(_ context.Context, in *ec2.DescribeVolumesInput, _ ...ec2Option) (*ec2.DescribeVolumesOutput, error) {
	return serve(c.Account, "ec2:DescribeVolumes", in.DryRun, func() (*ec2.DescribeVolumesOutput, error) {
		found, next, err := describe(&c.volumes.index, query{in.VolumeIds, in.Filters, in.NextToken, in.MaxResults}, schema[types.Volume]{
			notFound: c.volumes.notFound, idFilter: "volume-id",
			fields: map[string]func(*types.Volume) string{
				"volume-id": func(v *types.Volume) string { return aws.ToString(v.VolumeId) },
				"status":    func(v *types.Volume) string { return string(c.withAttachments(*v).State) },
			},
			tags:    func(v *types.Volume) []types.Tag { return v.Tags },
			visible: func(v *types.Volume) bool { return visible(v.Operator, in.IncludeManagedResources) },
		})
		for i := range found {
			found[i] = c.withAttachments(found[i])
		}
		return &ec2.DescribeVolumesOutput{Volumes: found, NextToken: next}, err
	})
}

// withAttachments fills in, from the instances' mappings, what a state file left out.
func (c EC2) withAttachments(v types.Volume) types.Volume {
	if v.Attachments == nil {
		for _, id := range c.mappedBy[aws.ToString(v.VolumeId)] {
			v.Attachments = append(v.Attachments, types.VolumeAttachment{InstanceId: &id, State: types.VolumeAttachmentStateAttached})
		}
	}
	if len(v.Attachments) > 0 {
		v.State = cmp.Or(v.State, types.VolumeStateInUse)
	}
	v.State = cmp.Or(v.State, types.VolumeStateAvailable)
	return v
}

// DescribeFleets answers as EC2 does: with an instant fleet only when asked by id.
func (c EC2) DescribeFleets(_ context.Context, in *ec2.DescribeFleetsInput, _ ...ec2Option) (*ec2.DescribeFleetsOutput, error) {
	return serve(c.Account, "ec2:DescribeFleets", in.DryRun, func() (*ec2.DescribeFleetsOutput, error) {
		found, next, err := describe(&c.fleets.index, query{in.FleetIds, in.Filters, in.NextToken, in.MaxResults}, schema[types.FleetData]{
			notFound: c.fleets.notFound,
			tags:     func(f *types.FleetData) []types.Tag { return f.Tags },
			visible:  func(f *types.FleetData) bool { return len(in.FleetIds) > 0 || f.Type != types.FleetTypeInstant },
		})
		return &ec2.DescribeFleetsOutput{Fleets: found, NextToken: next}, err
	})
}

// DescribeLaunchTemplateVersions answers as EC2 does, for one version.
func (c EC2) DescribeLaunchTemplateVersions(_ context.Context, in *ec2.DescribeLaunchTemplateVersionsInput, _ ...ec2Option) (*ec2.DescribeLaunchTemplateVersionsOutput, error) {
	return serve(c.Account, "ec2:DescribeLaunchTemplateVersions", in.DryRun, func() (*ec2.DescribeLaunchTemplateVersionsOutput, error) {
		versions := slices.DeleteFunc(slices.Clone(c.state.LaunchTemplateVersions), func(v types.LaunchTemplateVersion) bool {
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
	})
}

// GetInstanceMetadataDefaults answers as EC2 does.
func (c EC2) GetInstanceMetadataDefaults(_ context.Context, in *ec2.GetInstanceMetadataDefaultsInput, _ ...ec2Option) (*ec2.GetInstanceMetadataDefaultsOutput, error) {
	return serve(c.Account, "ec2:GetInstanceMetadataDefaults", in.DryRun, func() (*ec2.GetInstanceMetadataDefaultsOutput, error) {
		return &ec2.GetInstanceMetadataDefaultsOutput{AccountLevel: c.state.AccountLevel}, nil
	})
}

// DescribeRegions returns no region, because the account serves whichever one is asked for.
func (c EC2) DescribeRegions(_ context.Context, in *ec2.DescribeRegionsInput, _ ...ec2Option) (*ec2.DescribeRegionsOutput, error) {
	return serve(c.Account, "ec2:DescribeRegions", in.DryRun, func() (*ec2.DescribeRegionsOutput, error) { return &ec2.DescribeRegionsOutput{}, nil })
}
