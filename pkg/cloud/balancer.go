package cloud

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

const balancerPageSize = 400

// balancerDriver is for load balancers and target groups. Their lists have no tags and no filter.
type balancerDriver struct{ kind *resource.Spec }

// listedBalancers has what the lists of both APIs return.
type listedBalancers struct {
	LoadBalancers            []elbv2types.LoadBalancer
	LoadBalancerDescriptions []elbtypes.LoadBalancerDescription
	TargetGroups             []elbv2types.TargetGroup
}

// ids adds every resource of the kind to e, without its tags, and returns their ids.
func (d balancerDriver) ids(ctx context.Context, r *Region, e *listedBalancers) (ids []string, problem *resource.Problem) {
	size, v2, classic := aws.Int32(balancerPageSize), r.balancers, r.classic
	var err error
	switch d.kind {
	case resource.TargetGroup.Spec():
		err = eachPage(ctx, elbv2.NewDescribeTargetGroupsPaginator(v2, &elbv2.DescribeTargetGroupsInput{PageSize: size}), func(page *elbv2.DescribeTargetGroupsOutput) {
			for _, g := range page.TargetGroups {
				ids, e.TargetGroups = append(ids, aws.ToString(g.TargetGroupArn)), append(e.TargetGroups, g)
			}
		})
	default:
		err = eachPage(ctx, elbv2.NewDescribeLoadBalancersPaginator(v2, &elbv2.DescribeLoadBalancersInput{PageSize: size}), func(page *elbv2.DescribeLoadBalancersOutput) {
			for _, b := range page.LoadBalancers {
				ids, e.LoadBalancers = append(ids, aws.ToString(b.LoadBalancerArn)), append(e.LoadBalancers, b)
			}
		})
		err = cmp.Or(err, eachPage(ctx, elb.NewDescribeLoadBalancersPaginator(classic, &elb.DescribeLoadBalancersInput{PageSize: size}), func(page *elb.DescribeLoadBalancersOutput) {
			for _, b := range page.LoadBalancerDescriptions {
				ids, e.LoadBalancerDescriptions = append(ids, aws.ToString(b.LoadBalancerName)), append(e.LoadBalancerDescriptions, b)
			}
		}))
	}
	// That leaves out gateway load balancers, which no cluster creates.
	return slices.DeleteFunc(ids, func(id string) bool { return !d.kind.ValidID(id) }), readProblem(d.kind.ReadActions[0], err)
}

// all lists the resources, and then reads their tags a page at a time.
func (d balancerDriver) all(ctx context.Context, r *Region, visit func([]plan.Resource)) *resource.Problem {
	e := &listedBalancers{}
	ids, problem := d.ids(ctx, r, e)
	created, use := map[string]int64{}, map[string]plan.Use{}
	for _, b := range e.LoadBalancers {
		id := aws.ToString(b.LoadBalancerArn)
		created[id], use[id] = seconds(b.CreatedTime), plan.Use{SecurityGroups: b.SecurityGroups}
	}
	for _, b := range e.LoadBalancerDescriptions {
		id := aws.ToString(b.LoadBalancerName)
		created[id], use[id] = seconds(b.CreatedTime), plan.Use{SecurityGroups: b.SecurityGroups, Attached: len(b.Instances) > 0}
	}
	for _, g := range e.TargetGroups {
		use[aws.ToString(g.TargetGroupArn)] = plan.Use{Balancers: g.LoadBalancerArns}
	}
	for chunk := range slices.Chunk(ids, balancerPageSize) {
		var page []plan.Resource
		unread := d.byID(ctx, r, chunk, func(found []plan.Resource) { page = append(page, found...) })
		for i := range page {
			page[i].Billing.Created, page[i].Use = created[page[i].ID], use[page[i].ID]
		}
		visit(page)
		for _, unreadTags := range unread {
			return unreadTags
		}
	}
	return problem
}

func (d balancerDriver) byID(ctx context.Context, r *Region, ids []string, visit func([]plan.Resource)) map[string]*resource.Problem {
	names, arns := partition(ids, isClassic)
	unread := map[string]*resource.Problem{}
	for _, ids := range [][]string{names, arns} {
		for id, problem := range readInChunks(ids, maxBalancersForTags, func(chunk []string) *resource.Problem {
			return readProblem(d.kind.ReadActions[1], d.readExisting(ctx, r, chunk, visit))
		}) {
			unread[id] = problem
		}
	}
	return unread
}

// readExisting reads the tags of those ids that exist. An id that does not exist would fail the whole call.
func (d balancerDriver) readExisting(ctx context.Context, r *Region, ids []string, visit func([]plan.Resource)) error {
	found, err := r.describeBalancerTags(ctx, ids)
	switch {
	case err == nil:
		for id, s := range found {
			visit([]plan.Resource{{Type: resource.Kind(d.kind.Kind), ID: id, Tags: s}})
		}
	case classify(err) != resource.NotFound:
		return err
	case len(ids) > 1:
		return cmp.Or(d.readExisting(ctx, r, ids[:len(ids)/2], visit), d.readExisting(ctx, r, ids[len(ids)/2:], visit))
	}
	return nil
}

func (d balancerDriver) tags(ctx context.Context, r *Region, ids []string) map[string]CurrentTags {
	return currentTagsOf(ctx, r, d.kind, ids)
}

func (balancerDriver) tag(ctx context.Context, r *Region, batch []*Write, s resource.Tags) error {
	return r.addBalancerTags(ctx, batch[0].Resource, s)
}

func (balancerDriver) untag(ctx context.Context, r *Region, batch []*Write, s resource.Tags) error {
	return r.removeBalancerTags(ctx, batch[0].Resource, s.Keys())
}

func (d balancerDriver) probe(ctx context.Context, r *Region, action string) error {
	one := aws.Int32(1)
	switch {
	case action == d.kind.ReadActions[1]:
		return d.readExisting(ctx, r, []string{"clustertag-probe"}, func([]plan.Resource) {})
	case d.kind == resource.TargetGroup.Spec():
		return errorOf(r.balancers.DescribeTargetGroups(ctx, &elbv2.DescribeTargetGroupsInput{PageSize: one}))
	default:
		return errorOf(r.balancers.DescribeLoadBalancers(ctx, &elbv2.DescribeLoadBalancersInput{PageSize: one}))
	}
}
