package cloud

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/clustertag/clustertag/pkg/resource"
)

// nothing is the name of no resource. Asking for it keeps an answer small, also where DryRun is not honoured.
const nothing = "clustertag-probe"

// Probe tries an action without changing anything. It returns nil if the
// action is allowed, Denied if it is not, and another code if it cannot tell.
func (r *Region) Probe(ctx context.Context, action, cluster string) *resource.Problem {
	read := func(k resource.Kind, values ...string) error {
		return driverOf(k, resource.ByID).read(ctx, r, request{kind: k, values: values, probe: true}, func([]*resource.Resource) {})
	}
	var err error
	switch action {
	case describeFleets:
		err = read(resource.Fleet)
	case "ec2:DescribeTags":
		_, err = r.ec2.DescribeTags(ctx, &ec2.DescribeTagsInput{DryRun: aws.Bool(true), MaxResults: aws.Int32(5)})
	case "elasticloadbalancing:DescribeLoadBalancers":
		_, err = r.balancers.DescribeLoadBalancers(ctx, &elbv2.DescribeLoadBalancersInput{PageSize: aws.Int32(1)})
	case "elasticloadbalancing:DescribeTargetGroups":
		_, err = r.balancers.DescribeTargetGroups(ctx, &elbv2.DescribeTargetGroupsInput{PageSize: aws.Int32(1)})
	case describeBalancerTags:
		err = unlessNotFound(r.balancerTags(ctx, resource.LoadBalancer, []string{nothing}, func([]*resource.Resource) {}))
	case describeTemplates:
		_, err = r.ec2.DescribeLaunchTemplateVersions(ctx, &ec2.DescribeLaunchTemplateVersionsInput{DryRun: aws.Bool(true), Versions: []string{"$Default"}})
	case getMetadataDefaults:
		_, err = r.ec2.GetInstanceMetadataDefaults(ctx, &ec2.GetInstanceMetadataDefaultsInput{DryRun: aws.Bool(true)})
	case describeNodegroup:
		err = read(resource.Nodegroup, nothing+"/"+nothing)
	case describeCluster:
		err = read(resource.EKSCluster, nothing)
	case "ec2:CreateTags":
		// No instance has this id, so nothing is tagged even where DryRun is not honoured.
		_, err = r.ec2.CreateTags(ctx, &ec2.CreateTagsInput{
			DryRun: aws.Bool(true), Resources: []string{"i-00000000"}, Tags: ec2Tags(resource.Tags{resource.ClusterKey(cluster): resource.Shared}),
		})
	default:
		i := slices.IndexFunc(resource.Tagged, func(k *resource.Spec) bool { return k.ReadActions[0] == action })
		if i < 0 {
			return &resource.Problem{Code: resource.NotReady, Message: action + " has no dry run"}
		}
		err = read(resource.Tagged[i].Kind, nothing)
	}
	if errorCode(err) == "DryRunOperation" {
		return nil
	}
	return readProblem(action, err)
}
