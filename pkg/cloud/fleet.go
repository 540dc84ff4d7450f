package cloud

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/clustertag/clustertag/pkg/resource"
)

// An instant fleet is in no list. It can be read only by its id, and one missing id fails a whole call. That is
// common, because the fleets that a group launches with may never be visible.

const (
	describeFleets = "ec2:DescribeFleets"
	// fewFleets is the most fleets that are searched at once. For more, one call first asks which of them have tags.
	fewFleets = 8
	// fleetSamples is how many fleets without tags must be missing before the others are not tried.
	fleetSamples = 5
)

func readFleets(ctx context.Context, r *Region, q request, visit func([]*resource.Resource)) error {
	var found int
	describe := func(ids []string) error {
		in := &ec2.DescribeFleetsInput{FleetIds: ids, DryRun: q.dryRun()}
		return eachPage(ctx, ec2.NewDescribeFleetsPaginator(r.ec2, in), func(page *ec2.DescribeFleetsOutput) {
			found += len(page.Fleets)
			visit(convertAll(page.Fleets, fleetOf))
		})
	}
	if len(q.values) == 0 {
		return describe(nil)
	}
	search := newIDSearch(q.kind, describeFleets, describe, visit)
	var untagged []string
	for ids := range slices.Chunk(q.values, maxFilterValues) {
		left := search.try(search.try(ids)) // the second try is without those that the first error names
		if len(left) > fewFleets {
			var without []string
			left, without = r.partitionByTags(ctx, left)
			untagged = append(untagged, without...)
		}
		search.readAll(left)
	}
	if q.by == resource.ByIDIfTagged {
		return nil
	}
	if !r.Exhaustive && len(untagged) > fleetSamples {
		var samples []string
		samples, untagged = takeSamples(untagged)
		found = 0
		for _, id := range samples {
			search.try([]string{id})
		}
		if found == 0 && search.failed == nil {
			search.giveUp(untagged, &resource.Problem{Code: resource.NotFound, Untried: true, Message: fmt.Sprintf(
				"%s was not tried, because the fleet has no tags and %d others without tags were not found; --exhaustive tries each", describeFleets, fleetSamples)})
			return nil
		}
	}
	for ids := range slices.Chunk(untagged, maxFilterValues) {
		search.readAll(ids)
	}
	return nil
}

func fleetOf(in *types.FleetData) *resource.Resource {
	f := ec2Resource(resource.Fleet, in.FleetId, in.Tags)
	f.Ending = strings.HasPrefix(string(in.FleetState), "deleted")
	return f
}

// takeSamples splits off the first id, three that are evenly spaced, and the last.
func takeSamples(ids []string) (samples, rest []string) {
	for n := range fleetSamples {
		samples = append(samples, ids[n*(len(ids)-1)/(fleetSamples-1)])
	}
	return partition(ids, func(id string) bool { return slices.Contains(samples, id) })
}

// partitionByTags tells which resources have a tag, and so exist. If it cannot, all count as tagged.
func (r *Region) partitionByTags(ctx context.Context, ids []string) (tagged, untagged []string) {
	has := map[string]bool{}
	in := &ec2.DescribeTagsInput{Filters: request{values: ids}.filters("resource-id"), MaxResults: aws.Int32(ec2PageSize)}
	err := eachPage(ctx, ec2.NewDescribeTagsPaginator(r.ec2, in), func(page *ec2.DescribeTagsOutput) {
		for _, t := range page.Tags {
			has[aws.ToString(t.ResourceId)] = true
		}
	})
	return partition(ids, func(id string) bool { return err != nil || has[id] })
}

func partition(ids []string, test func(string) bool) (yes, no []string) {
	for _, id := range ids {
		if test(id) {
			yes = append(yes, id)
		} else {
			no = append(no, id)
		}
	}
	return yes, no
}
