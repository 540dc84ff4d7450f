package price

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/clustertag/clustertag/internal/awsid"
	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// Source returns the rows of the Price List for a query in a region. It may return further rows.
type Source func(ctx context.Context, region string, q Query) ([]string, error)

// Book looks prices up, and asks for each distinct thing once. It is safe for concurrent use.
type Book struct {
	source   Source
	accounts tagger.Accounts // for Spot prices

	answers memo[string, []*row] // by query
	parsed  memo[string, *row]   // by text
	matches memo[string, []*row] // by product and region
	spot    memo[spotQuery, []cloud.SpotPrice]

	mu          sync.Mutex
	failure     error // the last of the source
	spotFailure error
	used        []*row
	usedSpot    []cloud.SpotPrice
	unreadable  []error
}

// NewBook returns a Book for one run.
func NewBook(source Source, accounts tagger.Accounts) *Book {
	return &Book{source: source, accounts: accounts}
}

// Currency returns the currency of a region's prices.
func Currency(region string) string {
	if awsid.Partition(region) == "aws-cn" {
		return "CNY"
	}
	return "USD"
}

func (b *Book) cost(ctx context.Context, region string, p product, quantity float64) (float64, error) {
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
func (b *Book) find(ctx context.Context, region string, p product) (*row, error) {
	found, err := b.matches.get(fmt.Sprint(region, p.query, p.usageSuffix), func() ([]*row, error) {
		rows, err := b.answers.get(fmt.Sprint(region, p.query), func() ([]*row, error) { return b.ask(ctx, region, p.query) })
		found := slices.DeleteFunc(slices.Clone(rows), func(r *row) bool { return !p.matches(r, region) })
		found = withoutOutdated(found)
		b.mu.Lock()
		defer b.mu.Unlock()
		b.used = append(b.used, found...)
		return found, err
	})
	if err != nil {
		return nil, err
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
func withoutOutdated(rows []*row) []*row {
	return slices.DeleteFunc(slices.Clone(rows), func(r *row) bool {
		return slices.ContainsFunc(rows, func(other *row) bool {
			return r.Product.SKU != "" && other.Product.SKU == r.Product.SKU && other.PublicationDate > r.PublicationDate
		})
	})
}

// ask returns the distinct rows that can be read of the answer to a query.
func (b *Book) ask(ctx context.Context, region string, q Query) ([]*row, error) {
	texts, err := b.source(ctx, region, q)
	b.mu.Lock()
	defer b.mu.Unlock()
	if err != nil {
		b.failure = err
		return nil, err
	}
	var rows []*row
	seen := map[string]bool{}
	for i, text := range texts {
		r, err := b.parsed.get(text, func() (*row, error) {
			r, err := parseRow(text)
			if err != nil {
				b.unreadable = append(b.unreadable, fmt.Errorf("entry %d of PriceList is passed over: %w", i+1, err))
			}
			return &r, err
		})
		if err == nil && !seen[text] {
			seen[text] = true
			rows = append(rows, r)
		}
	}
	return rows, nil
}

// The methods below are for when all prices are looked up.

// Unreadable returns an error for each row that was passed over.
func (b *Book) Unreadable() []error { return b.unreadable }

// Failures returns the reasons why prices could not be asked for.
func (b *Book) Failures() []error {
	return slices.DeleteFunc([]error{b.failure, b.spotFailure}, func(err error) bool { return err == nil })
}

// Dates returns the days on which the prices so far were published, sorted, and whether any is a sample.
func (b *Book) Dates() (days []string, sample bool) {
	const day = len("2006-01-02")
	for _, r := range b.used {
		sample = sample || r.isSample()
		if len(r.PublicationDate) >= day {
			days = append(days, r.PublicationDate[:day])
		}
	}
	for _, s := range b.usedSpot {
		if s.Timestamp != nil {
			days = append(days, s.Timestamp.UTC().Format("2006-01-02"))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(days))), sample
}

// Save adds the prices so far to an export.
func (b *Book) Save(e *cloud.Export) {
	for _, r := range b.used {
		e.PriceList = append(e.PriceList, r.text)
	}
	slices.Sort(e.PriceList)
	e.SpotPriceHistory = slices.SortedStableFunc(slices.Values(b.usedSpot), func(x, y cloud.SpotPrice) int {
		return cmp.Or(cmp.Compare(x.InstanceType, y.InstanceType), cmp.Compare(x.ProductDescription, y.ProductDescription))
	})
}
