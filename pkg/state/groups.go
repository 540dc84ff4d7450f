package state

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
)

func (a *Account) answerAutoScaling(input any) (any, error) {
	switch in := input.(type) {
	case *autoscaling.DescribeAutoScalingGroupsInput: // skips unknown names
		size := cmp.Or(in.MaxRecords, aws.Int32(50))
		if *size > 100 || len(in.AutoScalingGroupNames) > int(*size) {
			return nil, apiError("ValidationError", "A request takes as many names as MaxRecords, which is 100 at most")
		}
		found, next, err := page(pick[types.AutoScalingGroup](a.index, in.AutoScalingGroupNames), in.NextToken, size, func(g *types.AutoScalingGroup) bool {
			return !slices.ContainsFunc(in.Filters, func(f types.Filter) bool { return !hasTag(g, f) })
		})
		return &autoscaling.DescribeAutoScalingGroupsOutput{AutoScalingGroups: found, NextToken: next}, err

	case *autoscaling.CreateOrUpdateTagsInput:
		return &autoscaling.CreateOrUpdateTagsOutput{}, a.retagGroups(in.Tags, func(have []types.TagDescription, t types.Tag) []types.TagDescription {
			return putTag(have, types.TagDescription(t), groupTagKey)
		})

	case *autoscaling.DeleteTagsInput: // Auto Scaling does not promise to check the value
		return &autoscaling.DeleteTagsOutput{}, a.retagGroups(in.Tags, func(have []types.TagDescription, t types.Tag) []types.TagDescription {
			return slices.DeleteFunc(have, func(h types.TagDescription) bool { return aws.ToString(h.Key) == *t.Key })
		})
	}
	return nil, unknownCall(input)
}

func hasTag(g *types.AutoScalingGroup, f types.Filter) bool {
	return slices.ContainsFunc(g.Tags, func(t types.TagDescription) bool {
		return "tag:"+aws.ToString(t.Key) == aws.ToString(f.Name) && slices.Contains(f.Values, aws.ToString(t.Value))
	})
}

func groupTagKey(t types.TagDescription) *string { return t.Key }

func (a *Account) retagGroups(list []types.Tag, edit func([]types.TagDescription, types.Tag) []types.TagDescription) error {
	if len(list) == 0 || len(list) > 25 {
		return apiError("ValidationError", "A request takes 1 to 25 tags")
	}
	edited := map[*types.AutoScalingGroup][]types.TagDescription{}
	for _, t := range list {
		g := find[types.AutoScalingGroup](a.index, aws.ToString(t.ResourceId))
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
