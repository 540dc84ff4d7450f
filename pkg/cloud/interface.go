package cloud

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

var interfaceDriver = ec2Resource[types.NetworkInterface]{
	kind: resource.NetworkInterface.Spec(), idFilter: "network-interface-id", instanceFilter: "attachment.instance-id",
	describe: func(ctx context.Context, client *ec2.Client, q ec2Query, visit func([]types.NetworkInterface)) error {
		in := &ec2.DescribeNetworkInterfacesInput{Filters: q.filters, MaxResults: q.pageSize, DryRun: q.dryRun, IncludeManagedResources: aws.Bool(true)}
		return eachPage(ctx, ec2.NewDescribeNetworkInterfacesPaginator(client, in), func(page *ec2.DescribeNetworkInterfacesOutput) { visit(page.NetworkInterfaces) })
	},
	resource: func(n *types.NetworkInterface) plan.Resource {
		r := plan.Resource{ID: aws.ToString(n.NetworkInterfaceId), Tags: tagsOf(n.TagSet), Managed: managed(n.Operator) || aws.ToBool(n.RequesterManaged)}
		// A pod's branch interface is in use, and has no attachment.
		r.Use = plan.Use{Attached: n.Status != "" && n.Status != types.NetworkInterfaceStatusAvailable, SecurityGroups: groupIDs(n.Groups)}
		if n.Attachment != nil && n.Attachment.Status != types.AttachmentStatusDetached {
			r.Instances, r.Use.Attached = attachedTo(n.Attachment.InstanceId), true
		}
		return r
	},
}
