package cloud

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

var addressDriver = ec2Resource[types.Address]{
	kind: resource.Address.Spec(), idFilter: "allocation-id", instanceFilter: "instance-id", unpaged: true,
	describe: func(ctx context.Context, client *ec2.Client, q ec2Query, visit func([]types.Address)) error {
		out, err := client.DescribeAddresses(ctx, &ec2.DescribeAddressesInput{Filters: q.filters, DryRun: q.dryRun})
		if err == nil {
			visit(out.Addresses)
		}
		return err
	},
	resource: func(a *types.Address) plan.Resource {
		r := plan.Resource{ID: aws.ToString(a.AllocationId), Tags: tagsOf(a.Tags), Managed: a.ServiceManaged != "", Instances: attachedTo(a.InstanceId)}
		r.Use.Attached = aws.ToString(a.AssociationId)+aws.ToString(a.NetworkInterfaceId)+aws.ToString(a.InstanceId) != ""
		pool := aws.ToString(a.PublicIpv4Pool)
		switch {
		case pool != "" && pool != "amazon" || a.CustomerOwnedIp != nil:
			r.Billing.Class = plan.OwnAddress
		case !r.Use.Attached:
			r.Billing.Class = plan.IdleAddress
		}
		return r
	},
}
