package cloud

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/pkg/plan"
)

const describeFleets = "ec2:DescribeFleets"

// Fleets returns an entry for each id, with Unread set if it was not read.
func (r *Region) Fleets(ctx context.Context, ids []string) map[string]plan.Fleet {
	fleets := map[string]plan.Fleet{}
	unread := r.describeFleets(ctx, ids, addFleets(fleets))
	for _, id := range ids {
		if _, ok := fleets[id]; !ok {
			fleets[id] = plan.Fleet{Unread: orMissing(unread[id], "fleet")}
		}
	}
	return fleets
}

// AllFleets returns the fleets that EC2 lists, which leaves out instant ones.
func (r *Region) AllFleets(ctx context.Context) (map[string]plan.Fleet, *plan.Problem) {
	fleets := map[string]plan.Fleet{}
	return fleets, readProblem(describeFleets, r.fleetPages(ctx, nil, addFleets(fleets)))
}

func addFleets(fleets map[string]plan.Fleet) func([]types.FleetData) {
	return func(page []types.FleetData) {
		for _, f := range page {
			fleets[aws.ToString(f.FleetId)] = plan.Fleet{Tags: tagsOf(f.Tags), Deleted: strings.HasPrefix(string(f.FleetState), "deleted")}
		}
	}
}

func (r *Region) fleetPages(ctx context.Context, ids []string, visit func([]types.FleetData)) error {
	return pages(ctx, ec2.NewDescribeFleetsPaginator(r.ec2, &ec2.DescribeFleetsInput{FleetIds: ids}),
		func(page *ec2.DescribeFleetsOutput) { visit(page.Fleets) })
}

// describeFleets reads by id, as there is no filter for it and an instant fleet
// answers to nothing else. One id that is gone fails such a call, and that is
// common: the fleets behind a group's launches need not be visible at all.
func (r *Region) describeFleets(ctx context.Context, ids []string, visit func([]types.FleetData)) map[string]*plan.Problem {
	var read func(ids []string, misses int) *plan.Problem
	read = func(ids []string, misses int) *plan.Problem {
		if len(ids) == 0 {
			return nil
		}
		err := r.fleetPages(ctx, ids, visit)
		switch named := namedIn(err, ids); {
		case classify(err) != plan.NotFound:
			return readProblem(describeFleets, err)
		case len(ids) == 1 || len(named) == len(ids):
			return nil
		case misses == 1 && len(ids) > 8:
			// Rather than find the missing one by one, keep to those that have tags.
			// The others have nothing to say about their instances.
			return read(r.tagged(ctx, ids), misses+1)
		case len(named) > 0:
			return read(slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return named[id] }), misses+1)
		}
		if problem := read(ids[:len(ids)/2], misses+1); problem != nil {
			return problem
		}
		return read(ids[len(ids)/2:], misses+1)
	}
	return inChunks(ids, filterValues, func(chunk []string) *plan.Problem { return read(chunk, 0) })
}

// tagged returns those of the resources that have a tag, or all if it cannot tell.
func (r *Region) tagged(ctx context.Context, ids []string) []string {
	has := map[string]bool{}
	in := &ec2.DescribeTagsInput{Filters: exactly("resource-id", ids), MaxResults: aws.Int32(1000)}
	err := pages(ctx, ec2.NewDescribeTagsPaginator(r.ec2, in), func(page *ec2.DescribeTagsOutput) {
		for _, t := range page.Tags {
			has[aws.ToString(t.ResourceId)] = true
		}
	})
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return err == nil && !has[id] })
}
