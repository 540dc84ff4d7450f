package state

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
)

// AutoScaling is an Account's side of the Auto Scaling API. Its methods are the SDK client's.
type AutoScaling struct{ *Account }

// DescribeAutoScalingGroups answers as Auto Scaling does: it skips unknown names.
func (c AutoScaling) DescribeAutoScalingGroups(_ context.Context, in *autoscaling.DescribeAutoScalingGroupsInput, _ ...func(*autoscaling.Options)) (*autoscaling.DescribeAutoScalingGroupsOutput, error) {
	return serve(c.Account, "autoscaling:DescribeAutoScalingGroups", nil, func() (*autoscaling.DescribeAutoScalingGroupsOutput, error) {
		size := cmp.Or(in.MaxRecords, aws.Int32(50))
		if *size > 100 || len(in.AutoScalingGroupNames) > int(*size) {
			return nil, apiError("ValidationError", "A request takes as many names as MaxRecords, which is 100 at most")
		}
		found, next, err := page(c.groups.pick(in.AutoScalingGroupNames), in.NextToken, size, func(g *types.AutoScalingGroup) bool {
			return !slices.ContainsFunc(in.Filters, func(f types.Filter) bool { return !hasTag(g, f) })
		})
		return &autoscaling.DescribeAutoScalingGroupsOutput{AutoScalingGroups: found, NextToken: next}, err
	})
}

func hasTag(g *types.AutoScalingGroup, f types.Filter) bool {
	return slices.ContainsFunc(g.Tags, func(t types.TagDescription) bool {
		return "tag:"+aws.ToString(t.Key) == aws.ToString(f.Name) && slices.Contains(f.Values, aws.ToString(t.Value))
	})
}

func groupTagKey(t types.TagDescription) *string { return t.Key }

// CreateOrUpdateTags answers as Auto Scaling does.
func (c AutoScaling) CreateOrUpdateTags(_ context.Context, in *autoscaling.CreateOrUpdateTagsInput, _ ...func(*autoscaling.Options)) (*autoscaling.CreateOrUpdateTagsOutput, error) {
	return serve(c.Account, "autoscaling:CreateOrUpdateTags", nil, func() (*autoscaling.CreateOrUpdateTagsOutput, error) {
		return &autoscaling.CreateOrUpdateTagsOutput{}, c.retag(in.Tags, func(have []types.TagDescription, t types.Tag) []types.TagDescription {
			return putTag(have, types.TagDescription(t), groupTagKey)
		})
	})
}

// DeleteTags answers as Auto Scaling does, which does not promise to check the value.
func (c AutoScaling) DeleteTags(_ context.Context, in *autoscaling.DeleteTagsInput, _ ...func(*autoscaling.Options)) (*autoscaling.DeleteTagsOutput, error) {
	return serve(c.Account, "autoscaling:DeleteTags", nil, func() (*autoscaling.DeleteTagsOutput, error) {
		return &autoscaling.DeleteTagsOutput{}, c.retag(in.Tags, func(have []types.TagDescription, t types.Tag) []types.TagDescription {
			return slices.DeleteFunc(have, func(h types.TagDescription) bool { return aws.ToString(h.Key) == *t.Key })
		})
	})
}

func (c AutoScaling) retag(list []types.Tag, edit func([]types.TagDescription, types.Tag) []types.TagDescription) error {
	if len(list) == 0 || len(list) > 25 {
		return apiError("ValidationError", "A request takes 1 to 25 tags")
	}
	edited := map[*types.AutoScalingGroup][]types.TagDescription{}
	for _, t := range list {
		g := c.groups.byID[aws.ToString(t.ResourceId)]
		if g == nil {
			return apiError("ValidationError", "AutoScalingGroup name not found - %s", aws.ToString(t.ResourceId))
		}
		if err := checkTag("ValidationError", t.Key, t.Value); err != nil {
			return err
		}
		if _, ok := edited[g]; !ok {
			edited[g] = slices.Clone(g.Tags)
		}
		edited[g] = edit(edited[g], t)
		if exceedsTagLimit(edited[g], groupTagKey) {
			return apiError("LimitExceeded", "A group takes 50 tags")
		}
	}
	for g, list := range edited {
		g.Tags = list
	}
	return nil
}
