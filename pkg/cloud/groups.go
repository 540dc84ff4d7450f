package cloud

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/tags"
)

// Groups returns an entry for each name, with Unread set if it was not read.
func (r *Region) Groups(ctx context.Context, names []string) map[string]plan.Group {
	groups := map[string]plan.Group{}
	unread := inChunks(names, groupPage, func(chunk []string) *plan.Problem {
		return r.readGroups(ctx, autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: chunk}, groups)
	})
	for _, name := range names {
		if _, ok := groups[name]; !ok {
			groups[name] = plan.Group{Unread: orMissing(unread[name], "group")}
		}
	}
	return groups
}

// AllGroups returns every group of the region.
func (r *Region) AllGroups(ctx context.Context) (map[string]plan.Group, *plan.Problem) {
	groups := map[string]plan.Group{}
	return groups, r.readGroups(ctx, autoscaling.DescribeAutoScalingGroupsInput{}, groups)
}

// GroupsOf returns the groups behind a managed node group. It finds them by
// their tags, which takes no EKS permission.
func (r *Region) GroupsOf(ctx context.Context, id plan.NodegroupID) (map[string]plan.Group, *plan.Problem) {
	groups := map[string]plan.Group{}
	problem := r.readGroups(ctx, autoscaling.DescribeAutoScalingGroupsInput{Filters: []types.Filter{
		{Name: aws.String("tag:" + tags.EKSClusterKey), Values: []string{id.Cluster}},
		{Name: aws.String("tag:" + tags.EKSNodegroupKey), Values: []string{id.Name}},
	}}, groups)
	maps.DeleteFunc(groups, func(_ string, g plan.Group) bool {
		named, _ := plan.NodegroupOf(g.Tags)
		return named != id
	})
	return groups, problem
}

func (r *Region) readGroups(ctx context.Context, in autoscaling.DescribeAutoScalingGroupsInput, groups map[string]plan.Group) *plan.Problem {
	return r.describeGroups(ctx, in, func(page *autoscaling.DescribeAutoScalingGroupsOutput) {
		for i := range page.AutoScalingGroups {
			groups[aws.ToString(page.AutoScalingGroups[i].AutoScalingGroupName)] = groupOf(&page.AutoScalingGroups[i])
		}
	})
}

func (r *Region) describeGroups(ctx context.Context, in autoscaling.DescribeAutoScalingGroupsInput, visit func(*autoscaling.DescribeAutoScalingGroupsOutput)) *plan.Problem {
	in.MaxRecords = aws.Int32(groupPage)
	return eachPage(ctx, "autoscaling:DescribeAutoScalingGroups", autoscaling.NewDescribeAutoScalingGroupsPaginator(r.groups, &in), visit)
}

func groupOf(in *types.AutoScalingGroup) plan.Group {
	g := plan.Group{
		Tags:     make(tags.Set, len(in.Tags)),
		Managed:  in.Operator != nil && aws.ToString(in.Operator.Principal) != "",
		Deleting: aws.ToString(in.Status) != "", // set only while it is being deleted
	}
	for _, t := range in.Tags {
		g.Tags[aws.ToString(t.Key)] = aws.ToString(t.Value)
		if aws.ToBool(t.PropagateAtLaunch) {
			g.Propagating = append(g.Propagating, aws.ToString(t.Key))
		}
	}
	for _, i := range in.Instances {
		g.Instances = append(g.Instances, aws.ToString(i.InstanceId))
	}
	specs := []*types.LaunchTemplateSpecification{in.LaunchTemplate}
	if mixed := in.MixedInstancesPolicy; mixed != nil && mixed.LaunchTemplate != nil {
		specs = append(specs, mixed.LaunchTemplate.LaunchTemplateSpecification)
		for _, override := range mixed.LaunchTemplate.Overrides {
			specs = append(specs, override.LaunchTemplateSpecification)
		}
	}
	for _, spec := range specs {
		if spec == nil {
			continue
		}
		t := plan.LaunchTemplate{ID: aws.ToString(spec.LaunchTemplateId), Version: cmp.Or(aws.ToString(spec.Version), "$Default")}
		if t.ID == "" { // EC2 refuses a request with both
			t.Name = aws.ToString(spec.LaunchTemplateName)
		}
		if !slices.Contains(g.Templates, t) {
			g.Templates = append(g.Templates, t)
		}
	}
	return g
}

// Nodegroup reads an EKS managed node group.
func (r *Region) Nodegroup(ctx context.Context, id plan.NodegroupID) plan.Nodegroup {
	out, err := r.eks.DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: &id.Cluster, NodegroupName: &id.Name})
	// The names come from tags, which can hold what EKS refuses as a name.
	if classify(err) == plan.NotFound || errorCode(err) == "InvalidParameterException" || err == nil && out.Nodegroup == nil {
		return plan.Nodegroup{Unread: plan.Missing("node group")}
	}
	if err != nil {
		return plan.Nodegroup{Unread: readProblem("eks:DescribeNodegroup", err)}
	}
	return plan.Nodegroup{Tags: out.Nodegroup.Tags}
}
