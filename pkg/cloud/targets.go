package cloud

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/clustertag/clustertag/pkg/resource"
)

const describeTargetHealth = "elasticloadbalancing:DescribeTargetHealth"

type targetHealthAPI interface {
	DescribeTargetHealth(context.Context, *elbv2.DescribeTargetHealthInput, ...func(*elbv2.Options)) (*elbv2.DescribeTargetHealthOutput, error)
}

// ExportedTargets is what is registered with one target group.
type ExportedTargets struct {
	TargetGroupArn           string
	TargetHealthDescriptions []elbv2types.TargetHealthDescription
}

// HasTargets reports whether anything is registered with a target group, healthy or not.
func (r *Region) HasTargets(ctx context.Context, targetGroup string) (bool, *resource.Problem) {
	targets, problem := r.targets(ctx, targetGroup)
	return len(targets) > 0, problem
}

func (r *Region) targets(ctx context.Context, targetGroup string) ([]elbv2types.TargetHealthDescription, *resource.Problem) {
	client, ok := r.more.Balancers.(targetHealthAPI)
	if !ok {
		return nil, readProblem(describeTargetHealth, errNoClient)
	}
	out, err := client.DescribeTargetHealth(ctx, &elbv2.DescribeTargetHealthInput{TargetGroupArn: &targetGroup})
	switch {
	case classify(err) == resource.NotFound: // it was deleted after it was listed
		return nil, nil
	case err != nil:
		return nil, readProblem(describeTargetHealth, err)
	}
	return out.TargetHealthDescriptions, nil
}

// exportTargets adds the targets of the exported target groups.
func (r *Region) exportTargets(ctx context.Context, e *Export) (gaps []string) {
	type answer struct {
		ExportedTargets
		problem *resource.Problem
	}
	answers := ReadEach(e.TargetGroups, func(g elbv2types.TargetGroup) (a answer) {
		a.TargetGroupArn = aws.ToString(g.TargetGroupArn)
		a.TargetHealthDescriptions, a.problem = r.targets(ctx, a.TargetGroupArn)
		return a
	})
	for _, a := range answers {
		if a.problem != nil {
			gaps = []string{e.noteUnread(describeTargetHealth, a.problem)}
		} else if len(a.TargetHealthDescriptions) > 0 {
			e.Targets = append(e.Targets, a.ExportedTargets)
		}
	}
	return gaps
}
