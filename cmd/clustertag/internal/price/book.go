package price

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/clustertag/clustertag/internal/awsid"
	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// Source returns the rows of the Price List for a query in a region. It may return further rows.
type Source func(ctx context.Context, region string, q Query) ([]string, error)

// Book looks prices up, and asks for each distinct thing once.
type Book struct {
	source   Source
	accounts tagger.Accounts // for Spot prices

	answers map[string][]*row // by query
	parsed  map[string]*row   // by text; nil for one that cannot be read
	matches map[string][]*row // by product and region
	failure error             // once the source has failed, it is not asked again
	spot    map[spotQuery]spotAnswer

	used       []*row
	usedSpot   []cloud.SpotPrice
	unreadable []error
}

// NewBook returns a Book for one run.
func NewBook(source Source, accounts tagger.Accounts) *Book {
	return &Book{
		source: source, accounts: accounts,
		answers: map[string][]*row{}, parsed: map[string]*row{}, matches: map[string][]*row{}, spot: map[spotQuery]spotAnswer{},
	}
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
	key := fmt.Sprint(region, p.query, p.usageSuffix)
	found, known := b.matches[key]
	if !known {
		rows, err := b.ask(ctx, region, p.query)
		if err != nil {
			return nil, err
		}
		found = slices.DeleteFunc(slices.Clone(rows), func(r *row) bool { return !p.matches(r, region) })
		b.matches[key], b.used = found, append(b.used, found...)
	}
	switch len(found) {
	case 0:
		return nil, fmt.Errorf("the Price List has no price for %s in %s", p.name, region)
	case 1:
		return found[0], nil
	}
	return nil, fmt.Errorf("the Price List has %d prices for %s in %s", len(found), p.name, region)
}

// ask returns the distinct rows that can be read of the answer to a query.
func (b *Book) ask(ctx context.Context, region string, q Query) ([]*row, error) {
	key := fmt.Sprint(region, q)
	if rows, known := b.answers[key]; known {
		return rows, nil
	}
	var texts []string
	if b.failure == nil {
		texts, b.failure = b.source(ctx, region, q)
	}
	if b.failure != nil {
		return nil, b.failure
	}
	rows := map[string]*row{}
	for i, text := range texts {
		if _, seen := b.parsed[text]; !seen {
			r, err := parseRow(text)
			if b.parsed[text] = &r; err != nil {
				b.parsed[text], b.unreadable = nil, append(b.unreadable, fmt.Errorf("entry %d of PriceList is passed over: %w", i+1, err))
			}
		}
		if r := b.parsed[text]; r != nil {
			rows[text] = r
		}
	}
	for _, text := range slices.Sorted(maps.Keys(rows)) {
		b.answers[key] = append(b.answers[key], rows[text])
	}
	b.answers[key] = slices.Clip(b.answers[key]) // so that an empty answer is known too
	return b.answers[key], nil
}

// Unreadable returns an error for each row that was passed over.
func (b *Book) Unreadable() []error { return b.unreadable }

// Failures returns why prices could not be asked for, if so.
func (b *Book) Failures() []error {
	var failures []error
	if b.failure != nil {
		failures = append(failures, b.failure)
	}
	for _, answer := range b.spot {
		if answer.err != nil {
			return append(failures, answer.err)
		}
	}
	return failures
}

// Dates returns the days on which the prices so far were published, sorted, and whether any is a sample.
func (b *Book) Dates() (days []string, sample bool) {
	const day = len("2006-01-02")
	for _, r := range b.used {
		if sample = sample || r.isSample(); len(r.PublicationDate) >= day {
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
	e.SpotPriceHistory = b.usedSpot
}
