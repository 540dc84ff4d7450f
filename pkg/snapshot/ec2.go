package snapshot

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

// ec2Call runs one call with the lock held, if the account admits it.
func ec2Call[Out any](c EC2, action string, dryRun *bool, call func() (*Out, error)) (*Out, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.admit("ec2:"+action, "UnauthorizedOperation", dryRun); err != nil {
		return nil, err
	}
	return call()
}

func visible(operator *types.OperatorResponse, includeManaged *bool) bool {
	return operator == nil || !aws.ToBool(operator.Managed) || aws.ToBool(includeManaged)
}

func checkPage(size *int32, ids []string) error {
	switch {
	case size != nil && len(ids) > 0:
		return refusal("InvalidParameterCombination", "Ids cannot be used with the parameter maxResults")
	case size != nil && (*size < 5 || *size > 1000):
		return refusal("InvalidParameterValue", "maxResults must be between 5 and 1000")
	}
	return nil
}

// DescribeInstances answers as EC2 does.
func (c EC2) DescribeInstances(_ context.Context, in *ec2.DescribeInstancesInput, _ ...ec2Option) (*ec2.DescribeInstancesOutput, error) {
	return ec2Call(c, "DescribeInstances", in.DryRun, func() (*ec2.DescribeInstancesOutput, error) {
		list, test, err := selection(&c.instances, in.InstanceIds, "InvalidInstanceID.NotFound", in.Filters, "instance-id", fields[types.Instance]{
			"instance-id":  func(i *types.Instance) string { return aws.ToString(i.InstanceId) },
			"client-token": func(i *types.Instance) string { return aws.ToString(i.ClientToken) },
		}, func(i *types.Instance) []types.Tag { return i.Tags })
		if err = cmp.Or(checkPage(in.MaxResults, in.InstanceIds), err); err != nil {
			return nil, err
		}
		found, next, err := page(list, in.NextToken, in.MaxResults, func(i *types.Instance) bool {
			return visible(i.Operator, in.IncludeManagedResources) && test(i)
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
	return ec2Call(c, "DescribeVolumes", in.DryRun, func() (*ec2.DescribeVolumesOutput, error) {
		list, test, err := selection(&c.volumes, in.VolumeIds, "InvalidVolume.NotFound", in.Filters, "volume-id", fields[types.Volume]{
			"volume-id": func(v *types.Volume) string { return aws.ToString(v.VolumeId) },
			"status":    func(v *types.Volume) string { return string(c.completed(*v).State) },
		}, func(v *types.Volume) []types.Tag { return v.Tags })
		if err = cmp.Or(checkPage(in.MaxResults, in.VolumeIds), err); err != nil {
			return nil, err
		}
		found, next, err := page(list, in.NextToken, in.MaxResults, func(v *types.Volume) bool {
			return visible(v.Operator, in.IncludeManagedResources) && test(v)
		})
		for i := range found {
			found[i] = c.completed(found[i])
		}
		return &ec2.DescribeVolumesOutput{Volumes: found, NextToken: next}, err
	})
}

// completed fills in, from the instances' mappings, what a state file left out.
func (c EC2) completed(v types.Volume) types.Volume {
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
	return ec2Call(c, "DescribeFleets", in.DryRun, func() (*ec2.DescribeFleetsOutput, error) {
		list, test, err := selection(&c.fleets, in.FleetIds, "InvalidFleetId.NotFound", in.Filters, "", nil, func(f *types.FleetData) []types.Tag { return f.Tags })
		if err != nil {
			return nil, err
		}
		found, next, err := page(list, in.NextToken, in.MaxResults, func(f *types.FleetData) bool {
			return (len(in.FleetIds) > 0 || f.Type != types.FleetTypeInstant) && test(f)
		})
		return &ec2.DescribeFleetsOutput{Fleets: found, NextToken: next}, err
	})
}

// DescribeLaunchTemplateVersions answers as EC2 does, for one version.
func (c EC2) DescribeLaunchTemplateVersions(_ context.Context, in *ec2.DescribeLaunchTemplateVersionsInput, _ ...ec2Option) (*ec2.DescribeLaunchTemplateVersionsOutput, error) {
	return ec2Call(c, "DescribeLaunchTemplateVersions", in.DryRun, func() (*ec2.DescribeLaunchTemplateVersionsOutput, error) {
		versions := slices.DeleteFunc(slices.Clone(c.state.LaunchTemplateVersions), func(v types.LaunchTemplateVersion) bool {
			if in.LaunchTemplateId != nil {
				return aws.ToString(v.LaunchTemplateId) != *in.LaunchTemplateId
			}
			return aws.ToString(v.LaunchTemplateName) != aws.ToString(in.LaunchTemplateName)
		})
		if len(versions) == 0 {
			return nil, refusal("InvalidLaunchTemplateId.NotFound", "The launch template does not exist")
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
		return nil, refusal("InvalidLaunchTemplateId.VersionNotFound", "The launch template version does not exist")
	})
}

// GetInstanceMetadataDefaults answers as EC2 does.
func (c EC2) GetInstanceMetadataDefaults(_ context.Context, in *ec2.GetInstanceMetadataDefaultsInput, _ ...ec2Option) (*ec2.GetInstanceMetadataDefaultsOutput, error) {
	return ec2Call(c, "GetInstanceMetadataDefaults", in.DryRun, func() (*ec2.GetInstanceMetadataDefaultsOutput, error) {
		return &ec2.GetInstanceMetadataDefaultsOutput{AccountLevel: c.state.AccountLevel}, nil
	})
}

// DescribeRegions names no region, as the account stands for any one.
func (c EC2) DescribeRegions(_ context.Context, in *ec2.DescribeRegionsInput, _ ...ec2Option) (*ec2.DescribeRegionsOutput, error) {
	return ec2Call(c, "DescribeRegions", in.DryRun, func() (*ec2.DescribeRegionsOutput, error) { return &ec2.DescribeRegionsOutput{}, nil })
}
