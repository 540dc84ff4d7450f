package cloud

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/clustertag/clustertag/pkg/resource"
)

// Elastic Load Balancing has two APIs with the same IAM actions: one for classic load
// balancers, which takes names, and one for the rest, which takes ARNs.

const maxBalancersForTags = 20

func isClassic(id string) bool { return !strings.HasPrefix(id, "arn:") }

func balancerTags(s resource.Tags) (list []elbv2types.Tag) {
	for _, key := range s.Keys() {
		list = append(list, elbv2types.Tag{Key: aws.String(key), Value: aws.String(s[key])})
	}
	return list
}

// describeBalancerTags takes only names, or only ARNs.
func (r *Region) describeBalancerTags(ctx context.Context, ids []string) (map[string]resource.Tags, error) {
	found := map[string]resource.Tags{}
	switch {
	case isClassic(ids[0]):
		out, err := r.classic.DescribeTags(ctx, &elb.DescribeTagsInput{LoadBalancerNames: ids})
		if err != nil {
			return nil, err
		}
		for _, d := range out.TagDescriptions {
			s := resource.Tags{}
			for _, t := range d.Tags {
				s[aws.ToString(t.Key)] = aws.ToString(t.Value)
			}
			found[aws.ToString(d.LoadBalancerName)] = s
		}
	default:
		out, err := r.balancers.DescribeTags(ctx, &elbv2.DescribeTagsInput{ResourceArns: ids})
		if err != nil {
			return nil, err
		}
		for _, d := range out.TagDescriptions {
			s := resource.Tags{}
			for _, t := range d.Tags {
				s[aws.ToString(t.Key)] = aws.ToString(t.Value)
			}
			found[aws.ToString(d.ResourceArn)] = s
		}
	}
	return found, nil
}

func (r *Region) addBalancerTags(ctx context.Context, id string, s resource.Tags) error {
	if !isClassic(id) {
		return errorOf(r.balancers.AddTags(ctx, &elbv2.AddTagsInput{ResourceArns: []string{id}, Tags: balancerTags(s)}))
	}
	in := &elb.AddTagsInput{LoadBalancerNames: []string{id}}
	for _, t := range balancerTags(s) {
		in.Tags = append(in.Tags, elbtypes.Tag{Key: t.Key, Value: t.Value})
	}
	return errorOf(r.classic.AddTags(ctx, in))
}

// removeBalancerTags removes the keys whatever their values, as neither API can check those.
func (r *Region) removeBalancerTags(ctx context.Context, id string, keys []string) error {
	if !isClassic(id) {
		return errorOf(r.balancers.RemoveTags(ctx, &elbv2.RemoveTagsInput{ResourceArns: []string{id}, TagKeys: keys}))
	}
	in := &elb.RemoveTagsInput{LoadBalancerNames: []string{id}}
	for _, key := range keys {
		in.Tags = append(in.Tags, elbtypes.TagKeyOnly{Key: &key})
	}
	return errorOf(r.classic.RemoveTags(ctx, in))
}
