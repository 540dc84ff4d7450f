package cloud

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

const describeFleets = "ec2:DescribeFleets"

type fleetDriver struct{ ec2Tagging }

func (fleetDriver) tags(ctx context.Context, r *Region, ids []string) map[string]CurrentTags {
	fleets := r.TaggedFleets(ctx, ids)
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
	return r.fleets(ctx, ids, false)
}

// TaggedFleets is Fleets for a caller to whom a fleet without tags is as good as none.
// It may report such a fleet as not found, which saves calls when many are missing.
func (r *Region) TaggedFleets(ctx context.Context, ids []string) map[string]plan.Fleet {
	return r.fleets(ctx, ids, true)
}

func (r *Region) fleets(ctx context.Context, ids []string, skipUntagged bool) map[string]plan.Fleet {
	fleets := map[string]plan.Fleet{}
	unread := r.describeFleets(ctx, ids, skipUntagged, addFleets(fleets))
	return fillIn(fleets, ids, func(id string) plan.Fleet { return plan.Fleet{Unread: problemOrMissing(unread[id], "fleet")} })
}

// AllFleets returns the fleets that EC2 lists, which leaves out instant ones.
func (r *Region) AllFleets(ctx context.Context) (map[string]plan.Fleet, *resource.Problem) {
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
