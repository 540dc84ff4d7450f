package cloud

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

type volumeDriver struct{ ec2Tagging }

func (volumeDriver) tags(ctx context.Context, r *Region, ids []string) map[string]CurrentTags {
	volumes := r.Volumes(ctx, ids)
	return fillIn(map[string]CurrentTags{}, ids, func(id string) CurrentTags { return CurrentTags{Tags: volumes[id].Tags, Unread: volumes[id].Unread} })
}

func (volumeDriver) probe(ctx context.Context, r *Region, _ string) error {
	return errorOf(r.ec2.DescribeVolumes(ctx, &ec2.DescribeVolumesInput{DryRun: aws.Bool(true), MaxResults: aws.Int32(5)}))
}

// Volumes returns an entry for each id, with Unread set if it was not read.
func (r *Region) Volumes(ctx context.Context, ids []string) map[string]plan.Volume {
	volumes := make(map[string]plan.Volume, len(ids))
	unread := readInChunks(ids, maxFilterValues, func(chunk []string) *resource.Problem {
		return r.describeVolumes(ctx, exactFilter("volume-id", chunk), addVolumes(volumes))
	})
	return fillIn(volumes, ids, func(id string) plan.Volume { return plan.Volume{Unread: problemOrMissing(unread[id], "volume")} })
}

// UnattachedVolumes returns the volumes that no instance uses.
func (r *Region) UnattachedVolumes(ctx context.Context) (map[string]plan.Volume, *resource.Problem) {
	volumes := map[string]plan.Volume{}
	return volumes, r.describeVolumes(ctx, exactFilter("status", []string{"available"}), addVolumes(volumes))
}

// AllVolumes returns the region's volumes, or with a problem some of them.
func (r *Region) AllVolumes(ctx context.Context) (map[string]plan.Volume, *resource.Problem) {
	volumes := map[string]plan.Volume{}
	return volumes, r.describeVolumes(ctx, nil, addVolumes(volumes))
}

func (r *Region) describeVolumes(ctx context.Context, filters []types.Filter, visit func(*ec2.DescribeVolumesOutput)) *resource.Problem {
	return readProblem("ec2:DescribeVolumes", eachPage(ctx, ec2.NewDescribeVolumesPaginator(r.ec2, &ec2.DescribeVolumesInput{
		Filters: filters, MaxResults: aws.Int32(volumePageSize), IncludeManagedResources: aws.Bool(true),
	}), visit))
}

func addVolumes(volumes map[string]plan.Volume) func(*ec2.DescribeVolumesOutput) {
	return func(page *ec2.DescribeVolumesOutput) {
		for _, in := range page.Volumes {
			v := plan.Volume{Tags: tagsOf(in.Tags), Managed: managed(in.Operator), SizeGiB: aws.ToInt32(in.Size), Billing: plan.Billing{
				Class: string(in.VolumeType), Zone: aws.ToString(in.AvailabilityZone),
				Created: seconds(in.CreateTime), IOPS: aws.ToInt32(in.Iops), Throughput: aws.ToInt32(in.Throughput),
			}}
			for _, a := range in.Attachments {
				if a.InstanceId != nil && a.State != types.VolumeAttachmentStateDetached {
					v.AttachedTo = append(v.AttachedTo, *a.InstanceId)
				}
			}
			volumes[aws.ToString(in.VolumeId)] = v
		}
	}
}
