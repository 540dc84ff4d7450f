package cloud

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/clustertag/clustertag/pkg/resource"
)

const describeGroups = "autoscaling:DescribeAutoScalingGroups"

func readGroups(ctx context.Context, r *Region, q request, visit func([]*resource.Resource)) error {
	in := &autoscaling.DescribeAutoScalingGroupsInput{MaxRecords: aws.Int32(maxGroupNames)}
	if q.by == resource.ByNodegroup { // by their tags, which takes no EKS permission
		cluster, name, _ := strings.Cut(q.values[0], "/")
		in.Filters = []types.Filter{
			{Name: aws.String("tag:" + resource.EKSClusterKey), Values: []string{cluster}},
			{Name: aws.String("tag:" + resource.EKSNodegroupKey), Values: []string{name}},
		}
	} else {
		in.AutoScalingGroupNames = q.values
	}
	return eachPage(ctx, autoscaling.NewDescribeAutoScalingGroupsPaginator(r.groups, in), func(page *autoscaling.DescribeAutoScalingGroupsOutput) {
		visit(convertAll(page.AutoScalingGroups, groupOf))
	})
}

func groupOf(in *types.AutoScalingGroup) *resource.Resource {
	g := &resource.Resource{
		Ref:     resource.Group.Ref(aws.ToString(in.AutoScalingGroupName)),
		Tags:    make(resource.Tags, len(in.Tags)),
		Managed: in.Operator != nil && aws.ToString(in.Operator.Principal) != "",
		Ending:  aws.ToString(in.Status) != "", // set only while it is being deleted
		Group:   &resource.GroupDetails{Templates: templatesOf(in)},
	}
	for _, t := range in.Tags {
		g.Tags[shared(t.Key)] = shared(t.Value)
		if aws.ToBool(t.PropagateAtLaunch) {
			g.Group.Propagating = append(g.Group.Propagating, shared(t.Key))
		}
	}
	for _, i := range in.Instances {
		g.Group.Instances = append(g.Group.Instances, aws.ToString(i.InstanceId))
	}
	return g
}

func templatesOf(in *types.AutoScalingGroup) (templates []resource.LaunchTemplate) {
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
		t := resource.LaunchTemplate{ID: aws.ToString(spec.LaunchTemplateId), Version: cmp.Or(aws.ToString(spec.Version), "$Default")}
		if t.ID == "" { // EC2 refuses a request with both
			t.Name = aws.ToString(spec.LaunchTemplateName)
		}
		if !slices.Contains(templates, t) {
			templates = append(templates, t)
		}
	}
	return templates
}

func writeGroup(ctx context.Context, r *Region, c resource.Call) error {
	var list []types.Tag
	for _, key := range c.Tags.Keys() {
		list = append(list, types.Tag{
			ResourceId: &c.IDs[0], ResourceType: aws.String("auto-scaling-group"),
			Key: aws.String(key), Value: aws.String(c.Tags[key]), PropagateAtLaunch: aws.Bool(slices.Contains(c.Propagate, key)),
		})
	}
	if c.Remove {
		return errorOf(r.groups.DeleteTags(ctx, &autoscaling.DeleteTagsInput{Tags: list}))
	}
	return errorOf(r.groups.CreateOrUpdateTags(ctx, &autoscaling.CreateOrUpdateTagsInput{Tags: list}))
}
