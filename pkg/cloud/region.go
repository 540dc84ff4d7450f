// Package cloud is the only package that calls the services whose resources are tagged.
// It does the paging, batching and pacing, and classifies errors. It makes as few
// calls as it can, because the clusters' own controllers share EC2's rate limits.
package cloud

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/organizations"
	"golang.org/x/time/rate"
)

// Callers implement these interfaces, so adding a method would break them.

type ec2API interface {
	ec2.DescribeInstancesAPIClient
	ec2.DescribeVolumesAPIClient
	ec2.DescribeFleetsAPIClient
	ec2.DescribeTagsAPIClient
	ec2.DescribeLaunchTemplateVersionsAPIClient
	GetInstanceMetadataDefaults(context.Context, *ec2.GetInstanceMetadataDefaultsInput, ...func(*ec2.Options)) (*ec2.GetInstanceMetadataDefaultsOutput, error)
	DescribeRegions(context.Context, *ec2.DescribeRegionsInput, ...func(*ec2.Options)) (*ec2.DescribeRegionsOutput, error)
	CreateTags(context.Context, *ec2.CreateTagsInput, ...func(*ec2.Options)) (*ec2.CreateTagsOutput, error)
	DeleteTags(context.Context, *ec2.DeleteTagsInput, ...func(*ec2.Options)) (*ec2.DeleteTagsOutput, error)
}

type autoScalingAPI interface {
	autoscaling.DescribeAutoScalingGroupsAPIClient
	CreateOrUpdateTags(context.Context, *autoscaling.CreateOrUpdateTagsInput, ...func(*autoscaling.Options)) (*autoscaling.CreateOrUpdateTagsOutput, error)
	DeleteTags(context.Context, *autoscaling.DeleteTagsInput, ...func(*autoscaling.Options)) (*autoscaling.DeleteTagsOutput, error)
}

type eksAPI interface{ eks.DescribeNodegroupAPIClient }

// Region is one region of one account.
type Region struct {
	ec2    ec2API
	groups autoScalingAPI
	eks    eksAPI
	more   Clients
	pace   *rate.Limiter // nil for no pacing

	exhaustive bool
}

// NewRegion returns a Region that makes its calls through the given clients,
// which are the SDK's or stand in for them.
func NewRegion(ec2 ec2API, groups autoScalingAPI, eks eksAPI) *Region {
	return &Region{ec2: ec2, groups: groups, eks: eks}
}

// Clients are those that NewRegion does not take. A read that needs one which is nil gives a finding.
type Clients struct {
	Balancers        balancerAPI        // Elastic Load Balancing, version 2
	ClassicBalancers classicBalancerAPI // and version 1
	Organizations    organizations.ListTagsForResourceAPIClient
}

// With gives the Region further clients, and returns it.
func (r *Region) With(more Clients) *Region {
	r.more = more
	return r
}

// The pace of writes is 30% of EC2's bucket for CreateTags, which takes 100 at once and 10 a second.
const writeBurst, writesPerSecond = 30, 3

func newPace() *rate.Limiter { return rate.NewLimiter(writesPerSecond, writeBurst) }

// Paced limits the Region's writes to 30% of what EC2 allows, and returns it. Reads need no
// pacing: there are few at a time, and each is for hundreds of resources.
func (r *Region) Paced() *Region {
	r.pace = newPace()
	return r
}

// Exhaustive returns a copy of the Region that tries every resource, where the Region itself sets
// the rest aside once several similar ones were refused. Both keep one pace.
func (r *Region) Exhaustive() *Region {
	exhaustive := *r
	exhaustive.exhaustive = true
	return &exhaustive
}

// waitForWrite waits until the pace allows another write.
func (r *Region) waitForWrite(ctx context.Context) error {
	if r.pace == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	reservation := r.pace.Reserve()
	select {
	case <-time.After(reservation.Delay()):
		return nil
	case <-ctx.Done():
		reservation.Cancel()
		return ctx.Err()
	}
}
