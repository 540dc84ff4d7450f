package cloud

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/pkg/plan"
)

const describeFleets = "ec2:DescribeFleets"

type fleetDriver struct{ ec2Tagging }

// list also asks by id for the fleets that the exported instances name, because
// EC2 does not list instant fleets.
func (fleetDriver) list(ctx context.Context, r *Region, e *Export) *plan.Problem {
	unlisted := map[string]bool{}
	for _, i := range instancesOf(e.Reservations) {
		for _, id := range i.Fleets() {
			unlisted[id] = true
		}
	}
	add := func(page []types.FleetData) {
		e.Fleets = append(e.Fleets, page...)
		for _, f := range page {
			delete(unlisted, aws.ToString(f.FleetId))
		}
	}
	if err := r.fleetPages(ctx, nil, add); err != nil {
		return readProblem(describeFleets, err)
	}
	for _, problem := range r.describeFleets(ctx, slices.Sorted(maps.Keys(unlisted)), add) {
		return problem
	}
	return nil
}

func (fleetDriver) tags(ctx context.Context, r *Region, ids []string) map[string]CurrentTags {
	fleets := r.Fleets(ctx, ids)
	return fillIn(map[string]CurrentTags{}, ids, func(id string) CurrentTags { return CurrentTags{Tags: fleets[id].Tags, Unread: fleets[id].Unread} })
}

func (fleetDriver) probe(ctx context.Context, r *Region, action string) error {
	if action == describeFleets {
		return errorOf(r.ec2.DescribeFleets(ctx, &ec2.DescribeFleetsInput{DryRun: aws.Bool(true)}))
	}
	return errorOf(r.ec2.DescribeTags(ctx, &ec2.DescribeTagsInput{DryRun: aws.Bool(true), MaxResults: aws.Int32(5)}))
}

// Fleets returns an entry for each id, with Unread set if it was not read.
func (r *Region) Fleets(ctx context.Context, ids []string) map[string]plan.Fleet {
	fleets := map[string]plan.Fleet{}
	unread := r.describeFleets(ctx, ids, addFleets(fleets))
	return fillIn(fleets, ids, func(id string) plan.Fleet { return plan.Fleet{Unread: problemOrMissing(unread[id], "fleet")} })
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
	return eachPage(ctx, ec2.NewDescribeFleetsPaginator(r.ec2, &ec2.DescribeFleetsInput{FleetIds: ids}),
		func(page *ec2.DescribeFleetsOutput) { visit(page.Fleets) })
}

// describeFleets reads by id, which is the only way to read an instant fleet. One
// missing id fails the whole call, so the call is repeated without it. That is
// common, because the fleets that a group launches with may never be visible.
func (r *Region) describeFleets(ctx context.Context, ids []string, visit func([]types.FleetData)) map[string]*plan.Problem {
	var read func(ids []string, failedCalls int) *plan.Problem
	read = func(ids []string, failedCalls int) *plan.Problem {
		if len(ids) == 0 {
			return nil
		}
		err := r.fleetPages(ctx, ids, visit)
		switch named := idsNamedIn(err, ids); {
		case classify(err) != plan.NotFound:
			return readProblem(describeFleets, err)
		case len(ids) == 1 || len(named) == len(ids):
			return nil
		case failedCalls == 1 && len(ids) > 8:
			// Finding the missing fleets one by one is costly. Read only those that have
			// tags, because a fleet without tags changes no decision on its instances.
			return read(r.withAnyTag(ctx, ids), failedCalls+1)
		case len(named) > 0:
			return read(slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return slices.Contains(named, id) }), failedCalls+1)
		}
		if problem := read(ids[:len(ids)/2], failedCalls+1); problem != nil {
			return problem
		}
		return read(ids[len(ids)/2:], failedCalls+1)
	}
	return readInChunks(ids, maxFilterValues, func(chunk []string) *plan.Problem { return read(chunk, 0) })
}

// withAnyTag returns those of the resources that have a tag, or all if it cannot tell.
func (r *Region) withAnyTag(ctx context.Context, ids []string) []string {
	has := map[string]bool{}
	in := &ec2.DescribeTagsInput{Filters: exactFilter("resource-id", ids), MaxResults: aws.Int32(1000)}
	err := eachPage(ctx, ec2.NewDescribeTagsPaginator(r.ec2, in), func(page *ec2.DescribeTagsOutput) {
		for _, t := range page.Tags {
			has[aws.ToString(t.ResourceId)] = true
		}
	})
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return err == nil && !has[id] })
}
