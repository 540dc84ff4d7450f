package cloud

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

var snapshotDriver = ec2Resource[types.Snapshot]{
	kind: resource.Snapshot.Spec(), idFilter: "snapshot-id",
	describe: func(ctx context.Context, client *ec2.Client, q ec2Query, visit func([]types.Snapshot)) error {
		// Without an owner, EC2 lists every public snapshot.
		in := &ec2.DescribeSnapshotsInput{OwnerIds: []string{"self"}, Filters: q.filters, MaxResults: q.pageSize, DryRun: q.dryRun}
		return eachPage(ctx, ec2.NewDescribeSnapshotsPaginator(client, in), func(page *ec2.DescribeSnapshotsOutput) { visit(page.Snapshots) })
	},
	resource: func(s *types.Snapshot) plan.Resource {
		r := plan.Resource{ID: aws.ToString(s.SnapshotId), Tags: tagsOf(s.Tags), Volume: aws.ToString(s.VolumeId)}
		r.SizeGiB, r.Billing.Created = aws.ToInt32(s.VolumeSize), seconds(s.StartTime)
		if s.StorageTier == types.StorageTierArchive {
			r.Billing.Class, r.Billing.Bytes = plan.ArchivedSnapshot, aws.ToInt64(s.FullSnapshotSizeInBytes)
		}
		// The volume id of a copy is arbitrary. These are the usual id and the default description of one.
		if r.Volume == "vol-ffffffff" || strings.HasPrefix(aws.ToString(s.Description), "[Copied ") {
			r.Volume = ""
		}
		return r
	},
}
