package coverage

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/resource"
)

// spotQuery has the account too, because a zone's name stands for another zone in each.
type spotQuery struct {
	resource.Place
	instanceType, platform string
}

func (b *PriceBook) askForSpotPrices(ctx context.Context, q spotQuery) (prices []cloud.SpotPrice, err error) {
	region, err := b.accounts.Open(ctx, q.Account, q.Region)
	if err == nil {
		prices, err = region.SpotPrices(ctx, q.instanceType, q.platform)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.usedSpot = append(b.usedSpot, prices...)
	if err != nil {
		b.spotFailure = err
	}
	return prices, err
}

// spotPrice returns the latest hourly price in the instance's zone.
func (b *PriceBook) spotPrice(ctx context.Context, i Item, platform string) (float64, error) {
	q := spotQuery{i.Place, i.Class, platform}
	prices, err := b.spot.Get(q, func() ([]cloud.SpotPrice, error) { return b.askForSpotPrices(ctx, q) })
	if err != nil {
		return 0, err
	}
	what := fmt.Sprintf("a %s instance in the zone %q", i.Class, i.Zone)
	inZone := slices.DeleteFunc(slices.Clone(prices), func(p cloud.SpotPrice) bool {
		return aws.ToString(p.AvailabilityZone) != i.Zone || string(p.InstanceType) != i.Class ||
			strings.TrimSuffix(string(p.ProductDescription), " (Amazon VPC)") != platform
	})
	if len(inZone) == 0 {
		return 0, fmt.Errorf("there is no Spot price for %s", what)
	}
	byTime := func(a, b cloud.SpotPrice) int { return aws.ToTime(a.Timestamp).Compare(aws.ToTime(b.Timestamp)) }
	latest := slices.MaxFunc(inZone, byTime)
	if slices.ContainsFunc(inZone, func(p cloud.SpotPrice) bool {
		return byTime(p, latest) == 0 && aws.ToString(p.SpotPrice) != aws.ToString(latest.SpotPrice)
	}) {
		return 0, fmt.Errorf("there are several Spot prices for %s", what)
	}
	rate, err := parseRate(aws.ToString(latest.SpotPrice))
	if err != nil || rate == 0 {
		return 0, fmt.Errorf("the Spot price of %s cannot be read", what)
	}
	return rate, nil
}
