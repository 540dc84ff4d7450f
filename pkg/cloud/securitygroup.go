package cloud

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

var securityGroupDriver = ec2Resource[types.SecurityGroup]{
	kind: resource.SecurityGroup.Spec(), idFilter: "group-id",
	describe: func(ctx context.Context, client *ec2.Client, q ec2Query, visit func([]types.SecurityGroup)) error {
		in := &ec2.DescribeSecurityGroupsInput{Filters: q.filters, MaxResults: q.pageSize, DryRun: q.dryRun}
		return eachPage(ctx, ec2.NewDescribeSecurityGroupsPaginator(client, in), func(page *ec2.DescribeSecurityGroupsOutput) { visit(page.SecurityGroups) })
	},
	resource: func(g *types.SecurityGroup) plan.Resource {
		return plan.Resource{ID: aws.ToString(g.GroupId), Tags: tagsOf(g.Tags)}
	},
}

func groupIDs(groups []types.GroupIdentifier) (ids []string) {
	for _, g := range groups {
		ids = append(ids, aws.ToString(g.GroupId))
	}
	return ids
}
