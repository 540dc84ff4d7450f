package cloud

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/writer"
)

// An instant fleet can be read only by its id, and one missing id fails a whole call. That is
// common, because the fleets that a group launches with may never be visible.

// fewFleets is the most fleets that are searched at once. For more, one call first asks which of them have tags.
const fewFleets = 8

// describeFleets returns the problem of each fleet that may exist but was not read. It has no entry for one that is missing.
func (r *Region) describeFleets(ctx context.Context, ids []string, skipUntagged bool, visit func([]types.FleetData)) map[string]*resource.Problem {
	var likely, untagged []string
	unread := readInChunks(ids, maxFilterValues, func(chunk []string) *resource.Problem {
		left, problem := r.tryFleets(ctx, chunk, visit)
		if len(left) > fewFleets {
			var without []string
			left, without = r.partitionByTags(ctx, left)
			untagged = append(untagged, without...)
		}
		likely = append(likely, left...)
		return problem
	})
	maps.Copy(unread, r.searchFleets(ctx, likely, writer.Gone, visit))
	if !skipUntagged {
		// All of these fleets may be missing. A miss counts as a refusal here, so the search stops after a few misses.
		maps.Copy(unread, r.searchFleets(ctx, untagged, writer.Refused, visit))
	}
	return unread
}

// tryFleets reads fleets in one call. If some are missing, it tries once more, without those that the error names.
// It returns those that are left for a search, or a problem that no single fleet is to blame for.
func (r *Region) tryFleets(ctx context.Context, ids []string, visit func([]types.FleetData)) (left []string, problem *resource.Problem) {
	for range 2 {
		err := r.fleetPages(ctx, ids, visit)
		named := namedIn(err, ids)
		code := classify(err)
		switch {
		case code == resource.NotFound && (len(ids) == 1 || len(named) == len(ids)):
			return nil, nil
		case code == resource.NotFound:
			ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return slices.Contains(named, id) })
		case code != resource.Denied && len(named) > 0 && len(named) < len(ids):
			return ids, nil
		default:
			return nil, readProblem(describeFleets, err)
		}
	}
	return ids, nil
}

// searchFleets reads the fleets with the writer's search. miss is the result to give if a fleet is not found.
func (r *Region) searchFleets(ctx context.Context, ids []string, miss writer.Result, visit func([]types.FleetData)) map[string]*resource.Problem {
	var visiting sync.Mutex
	read := writer.Read{MaxIDs: maxFilterValues, Exhaustive: r.exhaustive, Call: func(ids []string) writer.Answer {
		err := r.fleetPages(ctx, ids, func(page []types.FleetData) {
			visiting.Lock()
			defer visiting.Unlock()
			visit(page)
		})
		return answerOf(err, ids, miss)
	}}
	unread := map[string]*resource.Problem{}
	for id, refusal := range read.Run(ctx, ids) {
		switch {
		case classify(refusal.Err) != resource.NotFound:
			unread[id] = readProblem(describeFleets, refusal.Err)
		case refusal.Untried:
			unread[id] = &resource.Problem{Code: resource.NotFound, Untried: true, Message: fmt.Sprintf(
				"%s was not tried, because the fleet has no tags and %d others without tags were not found; --exhaustive tries each", describeFleets, writer.Samples)}
		}
	}
	return unread
}

// partitionByTags tells which resources have a tag, and so exist. If it cannot, all count as tagged.
func (r *Region) partitionByTags(ctx context.Context, ids []string) (tagged, untagged []string) {
	has := map[string]bool{}
	in := &ec2.DescribeTagsInput{Filters: exactFilter("resource-id", ids), MaxResults: aws.Int32(1000)}
	err := eachPage(ctx, ec2.NewDescribeTagsPaginator(r.ec2, in), func(page *ec2.DescribeTagsOutput) {
		for _, t := range page.Tags {
			has[aws.ToString(t.ResourceId)] = true
		}
	})
	return partition(ids, func(id string) bool { return err != nil || has[id] })
}
