package cloud

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/pkg/plan"
)

// fleetSearch reads fleets by id, which is the only way to read an instant fleet. One
// missing id fails a whole call. That is common, because the fleets that a group
// launches with may never be visible.
type fleetSearch struct {
	region       *Region
	visit        func([]types.FleetData)
	skipUntagged bool

	unread        map[string]*plan.Problem // has no entry for a fleet that is missing
	misses        int                      // of single fleets without tags
	foundUntagged bool
}

// describeFleets returns the problem of each fleet that may exist but was not read.
func (r *Region) describeFleets(ctx context.Context, ids []string, skipUntagged bool, visit func([]types.FleetData)) map[string]*plan.Problem {
	s := fleetSearch{region: r, visit: visit, skipUntagged: skipUntagged, unread: map[string]*plan.Problem{}}
	maps.Copy(s.unread, readInChunks(ids, maxFilterValues, func(chunk []string) *plan.Problem { return s.read(ctx, chunk, 0) }))
	return s.unread
}

// read searches as the writer does. It returns a problem that no single fleet is to blame for.
func (s *fleetSearch) read(ctx context.Context, ids []string, failures int) *plan.Problem {
	if len(ids) == 0 {
		return nil
	}
	err := s.region.fleetPages(ctx, ids, s.visit)
	blamed, others, again := narrow(ids, func(id string) string { return id }, err, failures)
	if code := classify(err); code != plan.NotFound {
		if err == nil || code == plan.Denied || len(blamed) == 0 || len(ids) == 1 && isTransient(err) {
			return readProblem(describeFleets, err)
		}
		fillIn(s.unread, blamed, func(string) *plan.Problem { return readProblem(describeFleets, err) })
	}
	switch left, right := halves(others); {
	case failures == 1 && len(others) > 8:
		tagged, untagged := s.region.partitionByTags(ctx, others)
		if problem := s.read(ctx, tagged, failures+1); problem != nil || s.skipUntagged {
			return problem
		}
		return s.readUntagged(ctx, untagged, failures+1)
	case again:
		return s.read(ctx, others, failures+1)
	default:
		if problem := s.read(ctx, left, failures+1); problem != nil {
			return problem
		}
		return s.read(ctx, right, failures+1)
	}
}

// readUntagged reads fleets that may all be missing: random ones singly, until one is found.
func (s *fleetSearch) readUntagged(ctx context.Context, ids []string, failures int) *plan.Problem {
	rand.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	for ; !s.foundUntagged && len(ids) > 0; ids = ids[1:] {
		if s.misses == refusalsToGiveUp {
			untried := &plan.Problem{Code: plan.NotFound, Untried: true, Message: fmt.Sprintf(
				"%s was not tried, because the fleet has no tags and %d others without tags were not found", describeFleets, refusalsToGiveUp)}
			fillIn(s.unread, ids, func(string) *plan.Problem { return untried })
			return nil
		}
		switch err := s.region.fleetPages(ctx, ids[:1], s.visit); {
		case err == nil:
			s.foundUntagged = true
		case classify(err) == plan.NotFound:
			s.misses++
		default:
			return s.read(ctx, ids, failures)
		}
	}
	return s.read(ctx, ids, failures)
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
