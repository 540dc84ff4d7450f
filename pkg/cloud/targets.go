package cloud

import (
	"context"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/clustertag/clustertag/pkg/resource"
)

const describeTargetHealth = "elasticloadbalancing:DescribeTargetHealth"

// HasTargets reports whether anything is registered with a target group, healthy or not.
func (r *Region) HasTargets(ctx context.Context, targetGroup string) (bool, *resource.Problem) {
	targets, problem := r.targets(ctx, targetGroup)
	return len(targets) > 0, problem
}

func (r *Region) targets(ctx context.Context, targetGroup string) ([]elbv2types.TargetHealthDescription, *resource.Problem) {
	out, err := r.balancers.DescribeTargetHealth(ctx, &elbv2.DescribeTargetHealthInput{TargetGroupArn: &targetGroup})
	switch {
	case classify(err) == resource.NotFound: // it was deleted after it was listed
		return nil, nil
	case err != nil:
		return nil, readProblem(describeTargetHealth, err)
	}
	return out.TargetHealthDescriptions, nil
}
