package cloud

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/clustertag/clustertag/internal/kind"
	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/tags"
)

// Actions returns the IAM actions that tagging needs under a configuration.
func Actions(cfg *config.Config) (actions []string) {
	for _, k := range kind.All {
		needed := k.ReadActions
		if cfg.WritesTo(k.Name) {
			needed = append(slices.Clip(needed), k.TagAction)
		} else if !k.Parent {
			continue
		}
		for _, action := range needed {
			if !slices.Contains(actions, action) {
				actions = append(actions, action)
			}
		}
	}
	if len(cfg.Propagate) > 0 {
		actions = append(actions, "ec2:DescribeLaunchTemplateVersions", "ec2:GetInstanceMetadataDefaults")
	}
	if len(cfg.Inherit) > 0 {
		actions = append(actions, "eks:DescribeNodegroup")
	}
	if slices.Contains(cfg.InheritFrom, config.FromCluster) {
		actions = append(actions, "eks:DescribeCluster")
	}
	if slices.Contains(cfg.InheritFrom, config.FromAccount) {
		actions = append(actions, listAccountTags)
	}
	return actions
}

// Probe tries one of Actions without changing anything. It returns nil if the
// action is allowed, Denied if it is not, and another code if it cannot tell.
func (r *Region) Probe(ctx context.Context, action, cluster string) *plan.Problem {
	var err error
	reader := slices.IndexFunc(kind.All, func(k *kind.Kind) bool { return slices.Contains(k.ReadActions, action) })
	switch {
	case reader >= 0:
		err = drivers[kind.All[reader]].probe(ctx, r, action)
	case action == "ec2:DescribeLaunchTemplateVersions":
		_, err = r.ec2.DescribeLaunchTemplateVersions(ctx, &ec2.DescribeLaunchTemplateVersionsInput{DryRun: aws.Bool(true), Versions: []string{"$Default"}})
	case action == "ec2:GetInstanceMetadataDefaults":
		_, err = r.ec2.GetInstanceMetadataDefaults(ctx, &ec2.GetInstanceMetadataDefaultsInput{DryRun: aws.Bool(true)})
	case action == "eks:DescribeNodegroup":
		problem := r.Nodegroup(ctx, plan.NodegroupID{Cluster: "clustertag-probe", Name: "clustertag-probe"}).Unread
		if !problem.Has(plan.NotFound) {
			return problem
		}
	case action == "eks:DescribeCluster":
		problem := r.EKSCluster(ctx, "clustertag-probe").Unread
		if !problem.Has(plan.NotFound) {
			return problem
		}
	case action == "ec2:CreateTags":
		// No instance has this id, so nothing is tagged even where DryRun is not honoured.
		_, err = r.ec2.CreateTags(ctx, &ec2.CreateTagsInput{
			DryRun: aws.Bool(true), Resources: []string{"i-00000000"}, Tags: ec2Tags(tags.Set{tags.ClusterKey(cluster): tags.Shared}),
		})
	default:
		return &plan.Problem{Code: plan.NotReady, Message: action + " has no dry run"}
	}
	if errorCode(err) == "DryRunOperation" {
		return nil
	}
	return readProblem(action, err)
}
