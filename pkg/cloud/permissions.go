package cloud

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/tags"
)

// Actions returns the IAM actions that tagging needs under a configuration.
func Actions(cfg *config.Config) []string {
	actions := []string{
		"ec2:DescribeInstances", "ec2:DescribeVolumes", describeFleets, "ec2:DescribeTags",
		"autoscaling:DescribeAutoScalingGroups", "ec2:CreateTags",
	}
	if cfg.TagGroups {
		actions = append(actions, "autoscaling:CreateOrUpdateTags")
	}
	if len(cfg.Propagate) > 0 {
		actions = append(actions, "ec2:DescribeLaunchTemplateVersions", "ec2:GetInstanceMetadataDefaults")
	}
	if len(cfg.Inherit) > 0 {
		actions = append(actions, "eks:DescribeNodegroup")
	}
	return actions
}

// Probe tries one of Actions without changing anything. It returns nil if the
// action is allowed, Denied if it is not, and another code if it cannot tell.
func (r *Region) Probe(ctx context.Context, action, cluster string) *plan.Problem {
	dry := aws.Bool(true)
	var err error
	switch action {
	case "ec2:DescribeInstances":
		_, err = r.ec2.DescribeInstances(ctx, &ec2.DescribeInstancesInput{DryRun: dry, MaxResults: aws.Int32(5)})
	case "ec2:DescribeVolumes":
		_, err = r.ec2.DescribeVolumes(ctx, &ec2.DescribeVolumesInput{DryRun: dry, MaxResults: aws.Int32(5)})
	case describeFleets:
		_, err = r.ec2.DescribeFleets(ctx, &ec2.DescribeFleetsInput{DryRun: dry})
	case "ec2:DescribeTags":
		_, err = r.ec2.DescribeTags(ctx, &ec2.DescribeTagsInput{DryRun: dry, MaxResults: aws.Int32(5)})
	case "ec2:DescribeLaunchTemplateVersions":
		_, err = r.ec2.DescribeLaunchTemplateVersions(ctx, &ec2.DescribeLaunchTemplateVersionsInput{DryRun: dry, Versions: []string{"$Default"}})
	case "ec2:GetInstanceMetadataDefaults":
		_, err = r.ec2.GetInstanceMetadataDefaults(ctx, &ec2.GetInstanceMetadataDefaultsInput{DryRun: dry})
	case "autoscaling:DescribeAutoScalingGroups":
		_, err = r.groups.DescribeAutoScalingGroups(ctx, &autoscaling.DescribeAutoScalingGroupsInput{MaxRecords: aws.Int32(1)})
	case "eks:DescribeNodegroup":
		name := aws.String("clustertag-probe")
		if _, err = r.eks.DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: name, NodegroupName: name}); classify(err) == plan.NotFound {
			err = nil
		}
	case "ec2:CreateTags":
		// No instance has this id, so nothing is tagged even where DryRun is not honoured.
		_, err = r.ec2.CreateTags(ctx, &ec2.CreateTagsInput{
			DryRun: dry, Resources: []string{"i-00000000"},
			Tags: []types.Tag{{Key: aws.String(tags.ClusterKey(cluster)), Value: aws.String(tags.Shared)}},
		})
	default:
		return &plan.Problem{Code: plan.NotReady, Message: action + " has no dry run"}
	}
	if errorCode(err) == "DryRunOperation" {
		return nil
	}
	return readProblem(action, err)
}
