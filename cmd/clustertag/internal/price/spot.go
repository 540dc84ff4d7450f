package price

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// spotQuery has the account too, because a zone's name stands for another zone in each.
type spotQuery struct {
	tagger.Place
	instanceType, platform string
}

type spotAnswer struct {
	prices []cloud.SpotPrice
	err    error
}

// spotPrice returns the latest hourly price in the instance's zone.
func (b *Book) spotPrice(ctx context.Context, i Item, platform string) (float64, error) {
	q := spotQuery{i.Place, i.Class, platform}
	answer, known := b.spot[q]
	if !known {
		var region *cloud.Region
		if region, answer.err = b.accounts.Open(ctx, i.Account, i.Region); answer.err == nil {
			answer.prices, answer.err = region.SpotPrices(ctx, i.Class, platform)
		}
		b.spot[q], b.usedSpot = answer, append(b.usedSpot, answer.prices...)
	}
	if answer.err != nil {
		return 0, answer.err
	}
	what := fmt.Sprintf("a %s instance in the zone %q", i.Class, i.Zone)
	inZone := slices.DeleteFunc(slices.Clone(answer.prices), func(p cloud.SpotPrice) bool {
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
