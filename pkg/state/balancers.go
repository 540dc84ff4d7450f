package state

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/clustertag/clustertag/pkg/resource"
)

// answerLoadBalancing answers for both APIs. A state has the tags of both in the type of version 2.
func (a *Account) answerLoadBalancing(input any) (any, error) {
	switch in := input.(type) {
	case *elbv2.DescribeLoadBalancersInput:
		found, next, err := balancerPage[types.LoadBalancer](a.index, in.Marker, in.PageSize)
		return &elbv2.DescribeLoadBalancersOutput{LoadBalancers: found, NextMarker: next}, err
	case *elb.DescribeLoadBalancersInput:
		found, next, err := balancerPage[elbtypes.LoadBalancerDescription](a.index, in.Marker, in.PageSize)
		return &elb.DescribeLoadBalancersOutput{LoadBalancerDescriptions: found, NextMarker: next}, err
	case *elbv2.DescribeTargetGroupsInput:
		found, next, err := balancerPage[types.TargetGroup](a.index, in.Marker, in.PageSize)
		return &elbv2.DescribeTargetGroupsOutput{TargetGroups: found, NextMarker: next}, err
	case *elbv2.DescribeTargetHealthInput:
		saved := cmp.Or(find[ExportedTargets](a.index, aws.ToString(in.TargetGroupArn)), &ExportedTargets{})
		return &elbv2.DescribeTargetHealthOutput{TargetHealthDescriptions: saved.TargetHealthDescriptions}, nil

	case *elbv2.DescribeTagsInput:
		out := &elbv2.DescribeTagsOutput{}
		return out, a.eachBalancersTags(in.ResourceArns, func(arn string, list []types.Tag) {
			out.TagDescriptions = append(out.TagDescriptions, types.TagDescription{ResourceArn: &arn, Tags: list})
		})
	case *elb.DescribeTagsInput:
		out := &elb.DescribeTagsOutput{}
		return out, a.eachBalancersTags(in.LoadBalancerNames, func(name string, list []types.Tag) {
			tags := convert(list, func(t types.Tag) elbtypes.Tag { return elbtypes.Tag{Key: t.Key, Value: t.Value} })
			out.TagDescriptions = append(out.TagDescriptions, elbtypes.TagDescription{LoadBalancerName: &name, Tags: tags})
		})

	case *elbv2.AddTagsInput:
		return &elbv2.AddTagsOutput{}, a.retagBalancer(in.ResourceArns, in.Tags, nil)
	case *elb.AddTagsInput:
		return &elb.AddTagsOutput{}, a.retagBalancer(in.LoadBalancerNames, convert(in.Tags, fromClassicTag), nil)
	case *elbv2.RemoveTagsInput:
		return &elbv2.RemoveTagsOutput{}, a.retagBalancer(in.ResourceArns, nil, in.TagKeys)
	case *elb.RemoveTagsInput:
		keys := convert(in.Tags, func(t elbtypes.TagKeyOnly) string { return aws.ToString(t.Key) })
		return &elb.RemoveTagsOutput{}, a.retagBalancer(in.LoadBalancerNames, nil, keys)
	}
	return nil, unknownCall(input)
}

func convert[From, To any](list []From, one func(From) To) (converted []To) {
	for _, item := range list {
		converted = append(converted, one(item))
	}
	return converted
}

func fromClassicTag(t elbtypes.Tag) types.Tag { return types.Tag{Key: t.Key, Value: t.Value} }

func balancerPage[T any](x index, marker *string, size *int32) ([]T, *string, error) {
	size = cmp.Or(size, aws.Int32(400))
	if *size < 1 || *size > 400 {
		return nil, nil, apiError("ValidationError", "PageSize must be between 1 and 400")
	}
	return page[T](pick[T](x, nil), marker, size, nil)
}

// balancerTagsOf returns a copy of the tags of a load balancer or target group, or the service's error for the id.
func (a *Account) balancerTagsOf(id string) (ExportedBalancerTags, error) {
	var entry ExportedBalancerTags
	switch {
	case find[elbtypes.LoadBalancerDescription](a.index, id) != nil:
		entry.LoadBalancerName = id
	case find[types.LoadBalancer](a.index, id) != nil, find[types.TargetGroup](a.index, id) != nil:
		entry.ResourceArn = id
	case strings.Contains(id, ":targetgroup/"):
		return entry, apiError("TargetGroupNotFound", "One or more target groups not found")
	default:
		return entry, apiError("LoadBalancerNotFound", "One or more load balancers not found")
	}
	if saved := find[ExportedBalancerTags](a.index, id); saved != nil {
		entry.Tags = slices.Clone(saved.Tags)
	}
	return entry, nil
}

// eachBalancersTags fails the whole call if one id is missing.
func (a *Account) eachBalancersTags(ids []string, visit func(id string, list []types.Tag)) error {
	if len(ids) == 0 || len(ids) > 20 {
		return apiError("ValidationError", "A request takes 1 to 20 resources")
	}
	for _, id := range ids {
		entry, err := a.balancerTagsOf(id)
		if err != nil {
			return err
		}
		visit(id, entry.Tags)
	}
	return nil
}

func (a *Account) retagBalancer(ids []string, add []types.Tag, remove []string) error {
	if len(ids) != 1 {
		return apiError("ValidationError", "Only one resource can be tagged at a time")
	}
	entry, err := a.balancerTagsOf(ids[0])
	if err != nil {
		return err
	}
	keyOf := func(t types.Tag) *string { return t.Key }
	for _, t := range add {
		if !resource.LoadBalancer.Spec().TagText(aws.ToString(t.Key) + aws.ToString(t.Value)) {
			return apiError("ValidationError", "A tag has a character that is not allowed")
		}
		if err := checkTag("ValidationError", t.Key, t.Value); err != nil {
			return err
		}
		entry.Tags = putTag(entry.Tags, t, keyOf)
	}
	if exceedsTagLimit(entry.Tags, keyOf) {
		return apiError("TooManyTags", "A resource takes 50 tags")
	}
	entry.Tags = slices.DeleteFunc(entry.Tags, func(t types.Tag) bool { return slices.Contains(remove, aws.ToString(t.Key)) })
	if saved := find[ExportedBalancerTags](a.index, ids[0]); saved != nil {
		*saved = entry
		return nil
	}
	a.state.TagDescriptions = append(a.state.TagDescriptions, entry)
	return a.index.add(&a.state.TagDescriptions[len(a.state.TagDescriptions)-1])
}
