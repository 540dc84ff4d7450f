// Package cloud is the only package that calls the services whose resources are tagged.
// It does the paging, batching and pacing, and classifies errors. It makes as few
// calls as it can, because the clusters' own controllers share EC2's rate limits.
package cloud

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"golang.org/x/time/rate"

	"github.com/clustertag/clustertag/pkg/resource"
)

// Region is one region of one account.
type Region struct {
	ec2         *ec2.Client
	groups      *autoscaling.Client
	eks         *eks.Client
	balancers   *elbv2.Client // Elastic Load Balancing, version 2
	classic     *elb.Client   // and version 1
	accountTags func(ctx context.Context, account string) (resource.Tags, error)
	pace        *rate.Limiter // nil for no pacing

	// Exhaustive reads every fleet. Otherwise those without tags are set aside once several were not found.
	Exhaustive bool
	// Billing keeps the billing details of what is read.
	Billing bool
}

// NewRegion returns a Region that makes its calls with a configuration, and does not pace them.
func NewRegion(cfg aws.Config) *Region {
	return &Region{
		ec2:       ec2.NewFromConfig(cfg, func(o *ec2.Options) { o.Retryer = retry.AddWithErrorCodes(o.Retryer, "ConcurrentTagAccess") }),
		groups:    autoscaling.NewFromConfig(cfg),
		eks:       eks.NewFromConfig(cfg),
		balancers: elbv2.NewFromConfig(cfg),
		classic:   elb.NewFromConfig(cfg),
		accountTags: func(ctx context.Context, account string) (resource.Tags, error) {
			return tagsOfAccount(ctx, cfg, account)
		},
	}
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
