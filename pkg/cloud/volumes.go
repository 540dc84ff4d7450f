package cloud

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/pkg/plan"
)

// Volumes returns an entry for each id, with Unread set if it was not read.
func (r *Region) Volumes(ctx context.Context, ids []string) map[string]plan.Volume {
	volumes := make(map[string]plan.Volume, len(ids))
	unread := inChunks(ids, filterValues, func(chunk []string) *plan.Problem {
		return r.describeVolumes(ctx, exactly("volume-id", chunk), into(volumes))
	})
	for _, id := range ids {
		if _, ok := volumes[id]; !ok {
			volumes[id] = plan.Volume{Unread: orMissing(unread[id], "volume")}
		}
	}
	return volumes
}

// UnattachedVolumes returns the volumes that no instance uses.
func (r *Region) UnattachedVolumes(ctx context.Context) (map[string]plan.Volume, *plan.Problem) {
	volumes := map[string]plan.Volume{}
	return volumes, r.describeVolumes(ctx, exactly("status", []string{"available"}), into(volumes))
}

func (r *Region) describeVolumes(ctx context.Context, filters []types.Filter, visit func(*ec2.DescribeVolumesOutput)) *plan.Problem {
	return eachPage(ctx, "ec2:DescribeVolumes", ec2.NewDescribeVolumesPaginator(r.ec2, &ec2.DescribeVolumesInput{
		Filters: filters, MaxResults: aws.Int32(volumePage), IncludeManagedResources: aws.Bool(true),
	}), visit)
}

func into(volumes map[string]plan.Volume) func(*ec2.DescribeVolumesOutput) {
	return func(page *ec2.DescribeVolumesOutput) {
		for _, in := range page.Volumes {
			v := plan.Volume{Tags: tagsOf(in.Tags), Managed: managed(in.Operator), SizeGiB: aws.ToInt32(in.Size)}
			for _, a := range in.Attachments {
				if a.InstanceId != nil && a.State != types.VolumeAttachmentStateDetached {
					v.AttachedTo = append(v.AttachedTo, *a.InstanceId)
				}
			}
			volumes[aws.ToString(in.VolumeId)] = v
		}
	}
}
