package cloud

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/clustertag/clustertag/pkg/resource"
)

// Elastic Load Balancing has two APIs with the same IAM actions: one for classic load balancers, which takes
// names, and one for the rest, which takes ARNs. Their lists have no tags and no filter.

const (
	describeBalancerTags = "elasticloadbalancing:DescribeTags"
	describeTargetHealth = "elasticloadbalancing:DescribeTargetHealth"
	balancerPageSize     = 400
	maxBalancersForTags  = 20
)

func isClassic(id string) bool { return !strings.HasPrefix(id, "arn:") }

// readBalancers is for load balancers and target groups.
func readBalancers(ctx context.Context, r *Region, q request, visit func([]*resource.Resource)) error {
	if len(q.values) > 0 {
		visit(r.balancersByID(ctx, q.kind, q.values))
		return nil
	}
	ids, billing, err := r.listBalancers(ctx, q.kind)
	for chunk := range slices.Chunk(ids, balancerPageSize) {
		var page []*resource.Resource
		var unread *resource.Problem
		for _, b := range r.balancersByID(ctx, q.kind, chunk) {
			if b.Unread != nil {
				unread = b.Unread
			} else {
				b.Billing = billing[b.ID]
				page = append(page, b)
			}
		}
		visit(page)
		if unread != nil {
			return unread
		}
	}
	return err
}

// listBalancers returns the ids of a kind, and what the list says of each.
func (r *Region) listBalancers(ctx context.Context, k resource.Kind) (ids []string, billing map[string]*resource.Billing, err error) {
	billing = map[string]*resource.Billing{}
	add := func(id *string, b resource.Billing) {
		if k.Spec().ValidID(aws.ToString(id)) { // that leaves out gateway load balancers, which no cluster creates
			ids, billing[*id] = append(ids, *id), &b
		}
	}
	size := aws.Int32(balancerPageSize)
	if k == resource.TargetGroup {
		pages := elbv2.NewDescribeTargetGroupsPaginator(r.balancers, &elbv2.DescribeTargetGroupsInput{PageSize: size})
		err = eachPage(ctx, pages, func(page *elbv2.DescribeTargetGroupsOutput) {
			for _, g := range page.TargetGroups {
				add(g.TargetGroupArn, resource.Billing{Balancers: g.LoadBalancerArns})
			}
		})
		return ids, billing, err
	}
	pages := elbv2.NewDescribeLoadBalancersPaginator(r.balancers, &elbv2.DescribeLoadBalancersInput{PageSize: size})
	err = eachPage(ctx, pages, func(page *elbv2.DescribeLoadBalancersOutput) {
		for _, b := range page.LoadBalancers {
			isNew := b.State != nil && b.State.Code == elbv2types.LoadBalancerStateEnumProvisioning
			add(b.LoadBalancerArn, resource.Billing{Created: seconds(b.CreatedTime), SecurityGroups: b.SecurityGroups, InTransition: isNew})
		}
	})
	classicPages := elb.NewDescribeLoadBalancersPaginator(r.classic, &elb.DescribeLoadBalancersInput{PageSize: size})
	classicErr := eachPage(ctx, classicPages, func(page *elb.DescribeLoadBalancersOutput) {
		for _, b := range page.LoadBalancerDescriptions {
			add(b.LoadBalancerName, resource.Billing{Created: seconds(b.CreatedTime), SecurityGroups: b.SecurityGroups, Attached: len(b.Instances) > 0})
		}
	})
	return ids, billing, cmp.Or(err, classicErr)
}

// balancersByID returns an entry for each id that exists, or that could not be looked up.
func (r *Region) balancersByID(ctx context.Context, k resource.Kind, ids []string) (found []*resource.Resource) {
	add := func(page []*resource.Resource) { found = append(found, page...) }
	search := newIDSearch(k, describeBalancerTags, func(ids []string) error { return r.balancerTags(ctx, k, ids, add) }, add)
	names, arns := partition(ids, isClassic)
	for _, ids := range [][]string{names, arns} {
		for chunk := range slices.Chunk(ids, maxBalancersForTags) {
			search.readAll(chunk)
		}
	}
	return found
}

// balancerTags takes only names, or only ARNs.
func (r *Region) balancerTags(ctx context.Context, k resource.Kind, ids []string, visit func([]*resource.Resource)) error {
	if isClassic(ids[0]) {
		out, err := r.classic.DescribeTags(ctx, &elb.DescribeTagsInput{LoadBalancerNames: ids})
		if err != nil {
			return err
		}
		visit(convertAll(out.TagDescriptions, func(d *elbtypes.TagDescription) *resource.Resource {
			b := &resource.Resource{Ref: k.Ref(aws.ToString(d.LoadBalancerName)), Tags: resource.Tags{}}
			for _, t := range d.Tags {
				b.Tags[shared(t.Key)] = shared(t.Value)
			}
			return b
		}))
		return nil
	}
	out, err := r.balancers.DescribeTags(ctx, &elbv2.DescribeTagsInput{ResourceArns: ids})
	if err != nil {
		return err
	}
	visit(convertAll(out.TagDescriptions, func(d *elbv2types.TagDescription) *resource.Resource {
		b := &resource.Resource{Ref: k.Ref(aws.ToString(d.ResourceArn)), Tags: resource.Tags{}}
		for _, t := range d.Tags {
			b.Tags[shared(t.Key)] = shared(t.Value)
		}
		return b
	}))
	return nil
}

// writeBalancer removes keys whatever their values, as neither API can check those.
func writeBalancer(ctx context.Context, r *Region, c resource.Call) error {
	var tags []elbv2types.Tag
	var classicTags []elbtypes.Tag
	var classicKeys []elbtypes.TagKeyOnly
	for _, t := range ec2Tags(c.Tags) {
		tags = append(tags, elbv2types.Tag{Key: t.Key, Value: t.Value})
		classicTags = append(classicTags, elbtypes.Tag{Key: t.Key, Value: t.Value})
		classicKeys = append(classicKeys, elbtypes.TagKeyOnly{Key: t.Key})
	}
	switch classic := isClassic(c.IDs[0]); {
	case classic && c.Remove:
		return errorOf(r.classic.RemoveTags(ctx, &elb.RemoveTagsInput{LoadBalancerNames: c.IDs, Tags: classicKeys}))
	case classic:
		return errorOf(r.classic.AddTags(ctx, &elb.AddTagsInput{LoadBalancerNames: c.IDs, Tags: classicTags}))
	case c.Remove:
		return errorOf(r.balancers.RemoveTags(ctx, &elbv2.RemoveTagsInput{ResourceArns: c.IDs, TagKeys: c.Tags.Keys()}))
	}
	return errorOf(r.balancers.AddTags(ctx, &elbv2.AddTagsInput{ResourceArns: c.IDs, Tags: tags}))
}

// readTargets reads whether a target group has a target that is not known to be unhealthy.
func readTargets(ctx context.Context, r *Region, q request, visit func([]*resource.Resource)) error {
	out, err := r.balancers.DescribeTargetHealth(ctx, &elbv2.DescribeTargetHealthInput{TargetGroupArn: &q.values[0]})
	if err == nil {
		mayServe := slices.ContainsFunc(out.TargetHealthDescriptions, func(t elbv2types.TargetHealthDescription) bool {
			return t.TargetHealth == nil || !strings.HasPrefix(string(t.TargetHealth.State), "unhealthy") // or "unhealthy.draining"
		})
		visit([]*resource.Resource{{Ref: q.kind.Ref(q.values[0]), Billing: &resource.Billing{Attached: mayServe}}})
	}
	return unlessNotFound(err)
}
