package snapshot

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
)

// AutoScaling is an Account's side of the Auto Scaling API. Its methods are the SDK client's.
type AutoScaling struct{ *Account }

type groupOption = func(*autoscaling.Options)

// DescribeAutoScalingGroups answers as Auto Scaling does: it skips unknown names.
func (c AutoScaling) DescribeAutoScalingGroups(_ context.Context, in *autoscaling.DescribeAutoScalingGroupsInput, _ ...groupOption) (*autoscaling.DescribeAutoScalingGroupsOutput, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.admit("autoscaling:DescribeAutoScalingGroups", "AccessDenied", nil); err != nil {
		return nil, err
	}
	size := cmp.Or(in.MaxRecords, aws.Int32(50))
	if *size > 100 || len(in.AutoScalingGroupNames) > int(*size) {
		return nil, refusal("ValidationError", "A request takes as many names as MaxRecords, which is 100 at most")
	}
	list := c.groups.list
	if len(in.AutoScalingGroupNames) > 0 {
		list = c.groups.pick(in.AutoScalingGroupNames)
	}
	found, next, err := page(list, in.NextToken, size, func(g *types.AutoScalingGroup) bool {
		for _, f := range in.Filters {
			key := strings.TrimPrefix(aws.ToString(f.Name), "tag:")
			if !slices.ContainsFunc(g.Tags, func(t types.TagDescription) bool {
				return aws.ToString(t.Key) == key && slices.Contains(f.Values, aws.ToString(t.Value))
			}) {
				return false
			}
		}
		return true
	})
	return &autoscaling.DescribeAutoScalingGroupsOutput{AutoScalingGroups: found, NextToken: next}, err
}

func groupTagKey(t types.TagDescription) *string { return t.Key }

// CreateOrUpdateTags answers as Auto Scaling does.
func (c AutoScaling) CreateOrUpdateTags(_ context.Context, in *autoscaling.CreateOrUpdateTagsInput, _ ...groupOption) (*autoscaling.CreateOrUpdateTagsOutput, error) {
	return &autoscaling.CreateOrUpdateTagsOutput{}, c.retag("CreateOrUpdateTags", in.Tags, func(have []types.TagDescription, t types.Tag) []types.TagDescription {
		return put(have, types.TagDescription{
			ResourceId: t.ResourceId, ResourceType: t.ResourceType, Key: t.Key, Value: t.Value, PropagateAtLaunch: t.PropagateAtLaunch,
		}, groupTagKey)
	})
}

// DeleteTags answers as Auto Scaling does, which promises no check of the value.
func (c AutoScaling) DeleteTags(_ context.Context, in *autoscaling.DeleteTagsInput, _ ...groupOption) (*autoscaling.DeleteTagsOutput, error) {
	return &autoscaling.DeleteTagsOutput{}, c.retag("DeleteTags", in.Tags, func(have []types.TagDescription, t types.Tag) []types.TagDescription {
		return slices.DeleteFunc(have, func(h types.TagDescription) bool { return aws.ToString(h.Key) == *t.Key })
	})
}

func (c AutoScaling) retag(action string, list []types.Tag, edit func([]types.TagDescription, types.Tag) []types.TagDescription) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.admit("autoscaling:"+action, "AccessDenied", nil); err != nil {
		return err
	}
	if len(list) == 0 || len(list) > 25 {
		return refusal("ValidationError", "A request takes 1 to 25 tags")
	}
	edited := map[*types.AutoScalingGroup][]types.TagDescription{}
	for _, t := range list {
		g := c.groups.byID[aws.ToString(t.ResourceId)]
		if g == nil {
			return refusal("ValidationError", "AutoScalingGroup name not found - %s", aws.ToString(t.ResourceId))
		}
		if err := checkTag("ValidationError", t.Key, t.Value); err != nil {
			return err
		}
		if _, ok := edited[g]; !ok {
			edited[g] = slices.Clone(g.Tags)
		}
		if edited[g] = edit(edited[g], t); overfull(edited[g], groupTagKey) {
			return refusal("LimitExceeded", "A group takes 50 tags")
		}
	}
	for g, list := range edited {
		g.Tags = list
	}
	return nil
}

// EKS is an Account's side of the EKS API. Its methods are the SDK client's.
type EKS struct{ *Account }

// DescribeNodegroup answers as EKS does.
func (c EKS) DescribeNodegroup(_ context.Context, in *eks.DescribeNodegroupInput, _ ...func(*eks.Options)) (*eks.DescribeNodegroupOutput, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.admit("eks:DescribeNodegroup", "AccessDeniedException", nil); err != nil {
		return nil, err
	}
	for _, ng := range c.state.Nodegroups {
		if ng.Cluster == aws.ToString(in.ClusterName) && ng.Name == aws.ToString(in.NodegroupName) {
			return &eks.DescribeNodegroupOutput{Nodegroup: &ekstypes.Nodegroup{ClusterName: &ng.Cluster, NodegroupName: &ng.Name, Tags: maps.Clone(ng.Tags)}}, nil
		}
	}
	return nil, refusal("ResourceNotFoundException", "No node group found for name: %s.", aws.ToString(in.NodegroupName))
}
