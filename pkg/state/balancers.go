package state

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/resource"
)

// Balancers is an Account's side of version 2 of the Elastic Load Balancing API. Its methods are the SDK client's.
type Balancers struct{ *Account }

// ClassicBalancers is its side of version 1.
type ClassicBalancers struct{ *Account }

type (
	balancerOption = func(*elbv2.Options)
	classicOption  = func(*elb.Options)
)

// DescribeLoadBalancers lists all of them.
func (c Balancers) DescribeLoadBalancers(_ context.Context, in *elbv2.DescribeLoadBalancersInput, _ ...balancerOption) (*elbv2.DescribeLoadBalancersOutput, error) {
	return serve(c.Account, "elasticloadbalancing:DescribeLoadBalancers", nil, func() (*elbv2.DescribeLoadBalancersOutput, error) {
		found, next, err := balancerPage(c.balancers.list, in.Marker, in.PageSize)
		return &elbv2.DescribeLoadBalancersOutput{LoadBalancers: found, NextMarker: next}, err
	})
}

// DescribeTargetGroups lists all of them.
func (c Balancers) DescribeTargetGroups(_ context.Context, in *elbv2.DescribeTargetGroupsInput, _ ...balancerOption) (*elbv2.DescribeTargetGroupsOutput, error) {
	return serve(c.Account, "elasticloadbalancing:DescribeTargetGroups", nil, func() (*elbv2.DescribeTargetGroupsOutput, error) {
		found, next, err := balancerPage(c.targetGroups.list, in.Marker, in.PageSize)
		return &elbv2.DescribeTargetGroupsOutput{TargetGroups: found, NextMarker: next}, err
	})
}

// DescribeTargetHealth returns the saved targets of a target group.
func (c Balancers) DescribeTargetHealth(_ context.Context, in *elbv2.DescribeTargetHealthInput, _ ...balancerOption) (*elbv2.DescribeTargetHealthOutput, error) {
	return serve(c.Account, "elasticloadbalancing:DescribeTargetHealth", nil, func() (*elbv2.DescribeTargetHealthOutput, error) {
		saved := cmp.Or(c.targets.byID[aws.ToString(in.TargetGroupArn)], &cloud.ExportedTargets{})
		return &elbv2.DescribeTargetHealthOutput{TargetHealthDescriptions: saved.TargetHealthDescriptions}, nil
	})
}

// DescribeLoadBalancers lists all of them.
func (c ClassicBalancers) DescribeLoadBalancers(_ context.Context, in *elb.DescribeLoadBalancersInput, _ ...classicOption) (*elb.DescribeLoadBalancersOutput, error) {
	return serve(c.Account, "elasticloadbalancing:DescribeLoadBalancers", nil, func() (*elb.DescribeLoadBalancersOutput, error) {
		found, next, err := balancerPage(c.classic.list, in.Marker, in.PageSize)
		return &elb.DescribeLoadBalancersOutput{LoadBalancerDescriptions: found, NextMarker: next}, err
	})
}

func balancerPage[T any](list []*T, marker *string, size *int32) ([]T, *string, error) {
	size = cmp.Or(size, aws.Int32(400))
	if *size < 1 || *size > 400 {
		return nil, nil, apiError("ValidationError", "PageSize must be between 1 and 400")
	}
	return page(list, marker, size, func(*T) bool { return true })
}

// DescribeTags answers as the service does: one missing ARN fails the whole call.
func (c Balancers) DescribeTags(_ context.Context, in *elbv2.DescribeTagsInput, _ ...balancerOption) (*elbv2.DescribeTagsOutput, error) {
	out := &elbv2.DescribeTagsOutput{}
	return out, c.describeBalancerTags(in.ResourceArns, func(arn string, list []types.Tag) {
		out.TagDescriptions = append(out.TagDescriptions, types.TagDescription{ResourceArn: &arn, Tags: list})
	})
}

// DescribeTags answers as the service does: one missing name fails the whole call.
func (c ClassicBalancers) DescribeTags(_ context.Context, in *elb.DescribeTagsInput, _ ...classicOption) (*elb.DescribeTagsOutput, error) {
	out := &elb.DescribeTagsOutput{}
	return out, c.describeBalancerTags(in.LoadBalancerNames, func(name string, list []types.Tag) {
		d := elbtypes.TagDescription{LoadBalancerName: &name}
		for _, t := range list {
			d.Tags = append(d.Tags, elbtypes.Tag{Key: t.Key, Value: t.Value})
		}
		out.TagDescriptions = append(out.TagDescriptions, d)
	})
}

// AddTags answers as the service does.
func (c Balancers) AddTags(_ context.Context, in *elbv2.AddTagsInput, _ ...balancerOption) (*elbv2.AddTagsOutput, error) {
	return &elbv2.AddTagsOutput{}, c.retagBalancer("AddTags", in.ResourceArns, in.Tags, nil)
}

// AddTags answers as the service does.
func (c ClassicBalancers) AddTags(_ context.Context, in *elb.AddTagsInput, _ ...classicOption) (*elb.AddTagsOutput, error) {
	var list []types.Tag
	for _, t := range in.Tags {
		list = append(list, types.Tag{Key: t.Key, Value: t.Value})
	}
	return &elb.AddTagsOutput{}, c.retagBalancer("AddTags", in.LoadBalancerNames, list, nil)
}

// RemoveTags answers as the service does.
func (c Balancers) RemoveTags(_ context.Context, in *elbv2.RemoveTagsInput, _ ...balancerOption) (*elbv2.RemoveTagsOutput, error) {
	return &elbv2.RemoveTagsOutput{}, c.retagBalancer("RemoveTags", in.ResourceArns, nil, in.TagKeys)
}

// RemoveTags answers as the service does.
func (c ClassicBalancers) RemoveTags(_ context.Context, in *elb.RemoveTagsInput, _ ...classicOption) (*elb.RemoveTagsOutput, error) {
	var keys []string
	for _, t := range in.Tags {
		keys = append(keys, aws.ToString(t.Key))
	}
	return &elb.RemoveTagsOutput{}, c.retagBalancer("RemoveTags", in.LoadBalancerNames, nil, keys)
}

// tagsOfBalancer returns a copy of the tags of a load balancer or target group, or the service's error for the id.
func (a *Account) tagsOfBalancer(id string) ([]types.Tag, error) {
	exists := a.balancers.byID[id] != nil || a.classic.byID[id] != nil || a.targetGroups.byID[id] != nil
	switch {
	case !exists && strings.Contains(id, ":targetgroup/"):
		return nil, apiError("TargetGroupNotFound", "One or more target groups not found")
	case !exists:
		return nil, apiError("LoadBalancerNotFound", "One or more load balancers not found")
	case a.balancerTags.byID[id] == nil:
		return nil, nil
	}
	return slices.Clone(a.balancerTags.byID[id].Tags), nil
}

func (a *Account) describeBalancerTags(ids []string, visit func(id string, list []types.Tag)) error {
	_, err := serve(a, "elasticloadbalancing:DescribeTags", nil, func() (*struct{}, error) {
		if len(ids) == 0 || len(ids) > 20 {
			return nil, apiError("ValidationError", "A request takes 1 to 20 resources")
		}
		for _, id := range ids {
			list, err := a.tagsOfBalancer(id)
			if err != nil {
				return nil, err
			}
			visit(id, list)
		}
		return nil, nil
	})
	return err
}

func (a *Account) retagBalancer(call string, ids []string, add []types.Tag, remove []string) error {
	keyOf := func(t types.Tag) *string { return t.Key }
	_, err := serve(a, "elasticloadbalancing:"+call, nil, func() (*struct{}, error) {
		if len(ids) != 1 {
			return nil, apiError("ValidationError", "Only one resource can be tagged at a time")
		}
		id := ids[0]
		have, err := a.tagsOfBalancer(id)
		for _, t := range add {
			if !resource.LoadBalancer.Spec().TagText.MatchString(aws.ToString(t.Key) + aws.ToString(t.Value)) {
				err = cmp.Or(err, apiError("ValidationError", "A tag has a character that is not allowed"))
			}
			err = cmp.Or(err, checkTag("ValidationError", t.Key, t.Value))
			if err == nil {
				have = putTag(have, t, keyOf)
			}
		}
		if exceedsTagLimit(have, keyOf) {
			err = cmp.Or(err, apiError("TooManyTags", "A resource takes 50 tags"))
		}
		if err != nil {
			return nil, err
		}
		entry := cloud.ExportedBalancerTags{ResourceArn: id}
		if a.classic.byID[id] != nil {
			entry = cloud.ExportedBalancerTags{LoadBalancerName: id}
		}
		entry.Tags = slices.DeleteFunc(have, func(t types.Tag) bool { return slices.Contains(remove, aws.ToString(t.Key)) })
		if old := a.balancerTags.byID[id]; old != nil {
			*old = entry
			return nil, nil
		}
		return nil, a.balancerTags.insert(&entry)
	})
	return err
}
