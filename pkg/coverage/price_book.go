package coverage

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// PriceBook looks prices up, and asks for each distinct thing once. It is safe for concurrent use.
type PriceBook struct {
	sdk      aws.Config      // for the Price List
	accounts tagger.Accounts // for Spot prices

	answers cloud.Memo[string, []*priceRow] // by query and region
	parsed  cloud.Memo[string, *priceRow]   // by text
	spot    cloud.Memo[spotQuery, []cloud.SpotPrice]

	givenUp atomic.Pointer[resource.Problem]

	mu          sync.Mutex
	failure     error // the last of the Price List
	spotFailure error
	used        map[*priceRow]bool
	usedSpot    []cloud.SpotPrice
	unreadable  []error
}

// NewPriceBook returns a PriceBook for one run.
func NewPriceBook(sdk aws.Config, accounts tagger.Accounts) *PriceBook {
	return &PriceBook{sdk: sdk, accounts: accounts, used: map[*priceRow]bool{}}
}

// Currency returns the currency of a region's prices.
func Currency(region string) string {
	if resource.Partition(region) == "aws-cn" {
		return "CNY"
	}
	return "USD"
}

func (b *PriceBook) cost(ctx context.Context, region string, p product, quantity float64) (float64, error) {
	r, err := b.find(ctx, region, p)
	if err != nil {
		return 0, err
	}
	cost, err := r.cost(quantity, p.units, Currency(region))
	if err != nil {
		return 0, fmt.Errorf("the Price List's row for %s in %s is of no use: %w", p.name, region, err)
	}
	return cost, nil
}

// find returns the one row of a product.
func (b *PriceBook) find(ctx context.Context, region string, p product) (*priceRow, error) {
	rows, err := b.answers.Get(fmt.Sprint(region, p.query), func() ([]*priceRow, error) { return b.ask(ctx, region, p.query) })
	if err != nil {
		return nil, err
	}
	found := withoutOutdated(slices.DeleteFunc(slices.Clone(rows), func(r *priceRow) bool { return !strings.HasSuffix(r.usageType(), p.usageSuffix) }))
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, r := range found {
		b.used[r] = true
	}
	switch len(found) {
	case 0:
		return nil, fmt.Errorf("the Price List has no price for %s in %s", p.name, region)
	case 1:
		return found[0], nil
	}
	return nil, fmt.Errorf("the Price List has %d prices for %s in %s", len(found), p.name, region)
}

// withoutOutdated keeps only the latest edition of each row. Snapshots of different days can hold several editions.
func withoutOutdated(rows []*priceRow) []*priceRow {
	return slices.DeleteFunc(slices.Clone(rows), func(r *priceRow) bool {
		return slices.ContainsFunc(rows, func(other *priceRow) bool {
			return r.Product.SKU != "" && other.Product.SKU == r.Product.SKU && other.PublicationDate > r.PublicationDate
		})
	})
}

// ask returns the distinct rows that match a query.
func (b *PriceBook) ask(ctx context.Context, region string, q priceQuery) ([]*priceRow, error) {
	texts, err := b.getProducts(ctx, region, q)
	b.mu.Lock()
	defer b.mu.Unlock()
	if err != nil {
		b.failure = err
		return nil, err
	}
	var rows []*priceRow
	for i, text := range texts {
		r, err := b.parsed.Get(text, func() (*priceRow, error) {
			r, err := parseRow(text)
			if err != nil {
				b.unreadable = append(b.unreadable, fmt.Errorf("entry %d of PriceList is passed over: %w", i+1, err))
			}
			return &r, err
		})
		if err == nil && q.matches(r, region) && !slices.Contains(rows, r) {
			rows = append(rows, r)
		}
	}
	return rows, nil
}

// The methods below are for when all prices are looked up.

// Unreadable returns an error for each row that was passed over.
func (b *PriceBook) Unreadable() []error { return b.unreadable }

// Failures returns the reasons why prices could not be asked for.
func (b *PriceBook) Failures() []error {
	return slices.DeleteFunc([]error{b.failure, b.spotFailure}, func(err error) bool { return err == nil })
}

// Dates returns the days on which the prices so far were published, sorted, and whether any is a sample.
func (b *PriceBook) Dates() (days []string, sample bool) {
	const day = len("2006-01-02")
	for r := range b.used {
		sample = sample || r.isSample()
		if len(r.PublicationDate) >= day {
			days = append(days, r.PublicationDate[:day])
		}
	}
	for _, s := range b.usedSpot {
		sample = sample || aws.ToString(s.AvailabilityZoneId) == sampleMark
		if s.Timestamp != nil {
			days = append(days, s.Timestamp.UTC().Format("2006-01-02"))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(days))), sample
}

// Rows returns the rows of the Price List that were used so far, sorted.
func (b *PriceBook) Rows() (texts []string) {
	for r := range b.used {
		texts = append(texts, r.text)
	}
	slices.Sort(texts)
	return texts
}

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
