package cloud

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

type groupDriver struct{}

func (groupDriver) tags(ctx context.Context, r *Region, names []string) map[string]CurrentTags {
	groups := r.Groups(ctx, names)
	return fillIn(map[string]CurrentTags{}, names, func(name string) CurrentTags {
		return CurrentTags{Tags: groups[name].Tags, Propagating: groups[name].Propagating, Unread: groups[name].Unread}
	})
}

func (groupDriver) tag(ctx context.Context, r *Region, batch []*Write, s resource.Tags) error {
	return errorOf(r.groups.CreateOrUpdateTags(ctx, &autoscaling.CreateOrUpdateTagsInput{Tags: groupTags(batch[0], s)}))
}

func (groupDriver) untag(ctx context.Context, r *Region, batch []*Write, s resource.Tags) error {
	return errorOf(r.groups.DeleteTags(ctx, &autoscaling.DeleteTagsInput{Tags: groupTags(batch[0], s)}))
}

func (groupDriver) probe(ctx context.Context, r *Region, _ string) error {
	return errorOf(r.groups.DescribeAutoScalingGroups(ctx, &autoscaling.DescribeAutoScalingGroupsInput{MaxRecords: aws.Int32(1)}))
}

func groupTags(group *Write, s resource.Tags) (list []types.Tag) {
	for _, key := range s.Keys() {
		list = append(list, types.Tag{
			ResourceId: aws.String(group.Resource), ResourceType: aws.String("auto-scaling-group"),
			Key: aws.String(key), Value: aws.String(s[key]), PropagateAtLaunch: aws.Bool(slices.Contains(group.Propagate, key)),
		})
	}
	return list
}

// Groups returns an entry for each name, with Unread set if it was not read.
func (r *Region) Groups(ctx context.Context, names []string) map[string]plan.Group {
	groups := map[string]plan.Group{}
	unread := readInChunks(names, groupPageSize, func(chunk []string) *resource.Problem {
		return r.readGroups(ctx, autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: chunk}, groups)
	})
	return fillIn(groups, names, func(name string) plan.Group { return plan.Group{Unread: problemOrMissing(unread[name], "group")} })
}

// AllGroups returns every group of the region.
func (r *Region) AllGroups(ctx context.Context) (map[string]plan.Group, *resource.Problem) {
	groups := map[string]plan.Group{}
	return groups, r.readGroups(ctx, autoscaling.DescribeAutoScalingGroupsInput{}, groups)
}

// GroupsOf returns the groups behind a managed node group. It finds them by
// their tags, which takes no EKS permission.
func (r *Region) GroupsOf(ctx context.Context, id plan.NodegroupID) (map[string]plan.Group, *resource.Problem) {
	groups := map[string]plan.Group{}
	problem := r.readGroups(ctx, autoscaling.DescribeAutoScalingGroupsInput{Filters: []types.Filter{
		{Name: aws.String("tag:" + resource.EKSClusterKey), Values: []string{id.Cluster}},
		{Name: aws.String("tag:" + resource.EKSNodegroupKey), Values: []string{id.Name}},
	}}, groups)
	maps.DeleteFunc(groups, func(_ string, g plan.Group) bool {
		named, _ := plan.NodegroupOf(g.Tags)
		return named != id
	})
	return groups, problem
}

func (r *Region) describeGroups(ctx context.Context, in autoscaling.DescribeAutoScalingGroupsInput, visit func(*types.AutoScalingGroup)) *resource.Problem {
	in.MaxRecords = aws.Int32(groupPageSize)
	pages := autoscaling.NewDescribeAutoScalingGroupsPaginator(r.groups, &in)
	return readProblem("autoscaling:DescribeAutoScalingGroups", eachPage(ctx, pages, func(page *autoscaling.DescribeAutoScalingGroupsOutput) {
		for i := range page.AutoScalingGroups {
			visit(&page.AutoScalingGroups[i])
		}
	}))
}

func (r *Region) readGroups(ctx context.Context, in autoscaling.DescribeAutoScalingGroupsInput, groups map[string]plan.Group) *resource.Problem {
	return r.describeGroups(ctx, in, func(g *types.AutoScalingGroup) { groups[aws.ToString(g.AutoScalingGroupName)] = groupOf(g) })
}

func groupOf(in *types.AutoScalingGroup) plan.Group {
	g := plan.Group{
		Tags:     make(resource.Tags, len(in.Tags)),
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
