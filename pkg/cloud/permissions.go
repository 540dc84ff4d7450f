package cloud

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

// Probe tries one of Actions without changing anything. It returns nil if the
// action is allowed, Denied if it is not, and another code if it cannot tell.
func (r *Region) Probe(ctx context.Context, action, cluster string) *resource.Problem {
	var err error
	reader := slices.IndexFunc(resource.Tagged, func(k *resource.Spec) bool { return slices.Contains(k.ReadActions, action) })
	switch {
	case reader >= 0:
		err = drivers[resource.Tagged[reader]].probe(ctx, r, action)
	case action == "ec2:DescribeLaunchTemplateVersions":
		_, err = r.ec2.DescribeLaunchTemplateVersions(ctx, &ec2.DescribeLaunchTemplateVersionsInput{DryRun: aws.Bool(true), Versions: []string{"$Default"}})
	case action == "ec2:GetInstanceMetadataDefaults":
		_, err = r.ec2.GetInstanceMetadataDefaults(ctx, &ec2.GetInstanceMetadataDefaultsInput{DryRun: aws.Bool(true)})
	case action == "eks:DescribeNodegroup":
		problem := r.Nodegroup(ctx, plan.NodegroupID{Cluster: "clustertag-probe", Name: "clustertag-probe"}).Unread
		if !problem.Has(resource.NotFound) {
			return problem
		}
	case action == "eks:DescribeCluster":
		problem := r.EKSCluster(ctx, "clustertag-probe").Unread
		if !problem.Has(resource.NotFound) {
			return problem
		}
	case action == "ec2:CreateTags":
		// No instance has this id, so nothing is tagged even where DryRun is not honoured.
		_, err = r.ec2.CreateTags(ctx, &ec2.CreateTagsInput{
			DryRun: aws.Bool(true), Resources: []string{"i-00000000"}, Tags: ec2Tags(resource.Tags{resource.ClusterKey(cluster): resource.Shared}),
		})
	default:
		return &resource.Problem{Code: resource.NotReady, Message: action + " has no dry run"}
	}
	if errorCode(err) == "DryRunOperation" {
		return nil
	}
	return readProblem(action, err)
}
