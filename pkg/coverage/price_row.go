package coverage

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// priceRow is one entry of the Price List.
type priceRow struct {
	text string // as it was received

	ServiceCode     string
	PublicationDate string
	Product         struct {
		SKU           string
		ProductFamily string
		Attributes    map[string]string
	}
	Terms struct {
		OnDemand map[string]struct{ PriceDimensions map[string]dimension }
	}
}

// dimension is the price of a range of quantities.
type dimension struct {
	Unit                 string
	BeginRange, EndRange string
	PricePerUnit         map[string]string // by currency
}

func parseRow(text string) (priceRow, error) {
	r := priceRow{text: text}
	if err := json.Unmarshal([]byte(text), &r); err != nil {
		return r, errors.New("it is not the JSON of a product")
	}
	if len(r.Product.Attributes) == 0 {
		return r, errors.New("it has no product.attributes")
	}
	return r, nil
}

// isSample reports whether the row is one of the sample account's, whose prices are made up.
func (r *priceRow) isSample() bool { return strings.HasPrefix(r.Product.SKU, "SAMPLE") }

// region returns "" if the row does not say. Rows from before 2022 have no regionCode, but those
// of us-east-1 show by a usage type that has no region in front.
func (r *priceRow) region() string {
	a := r.Product.Attributes
	if prefix, _, _ := strings.Cut(a["usagetype"], ":"); a["regionCode"] == "" && prefix != "" && !strings.Contains(prefix, "-") {
		return "us-east-1"
	}
	return a["regionCode"]
}

func (r *priceRow) dimensions() (all []dimension) {
	for _, term := range r.Terms.OnDemand {
		for _, d := range term.PriceDimensions {
			all = append(all, d)
		}
	}
	return all
}

// cost returns the price of a quantity. units has, for each unit that the row may use, how many
// of the quantity's go into one.
func (r *priceRow) cost(quantity float64, units map[string]float64, currency string) (float64, error) {
	type tier struct{ from, to, rate float64 }
	var tiers []tier
	for _, d := range r.dimensions() {
		from, fromErr := strconv.ParseFloat(cmp.Or(d.BeginRange, "0"), 64)
		to, toErr := strconv.ParseFloat(cmp.Or(d.EndRange, "Inf"), 64)
		rate, rateErr := parseRate(d.PricePerUnit[currency])
		size := units[strings.ToLower(d.Unit)]
		if cmp.Or(fromErr, toErr, rateErr) != nil || size == 0 || !(from < to) {
			return 0, fmt.Errorf("its price of %.20q %s for each %.20q cannot be read", d.PricePerUnit[currency], currency, d.Unit)
		}
		tiers = append(tiers, tier{from * size, to * size, rate / size})
	}
	slices.SortFunc(tiers, func(a, b tier) int { return cmp.Compare(a.from, b.from) })
	var sum, covered float64
	for _, t := range tiers {
		if t.from != covered && t.from != covered+1 { // a range may start at 32,001
			return 0, errors.New("its prices overlap, or have a gap")
		}
		sum, covered = sum+max(min(quantity, t.to)-covered, 0)*t.rate, t.to
	}
	if covered < quantity || sum == 0 {
		return 0, errors.New("it has no on-demand price for that quantity")
	}
	return sum, nil
}

func parseRate(text string) (float64, error) {
	rate, err := strconv.ParseFloat(text, 64)
	if err != nil || !(rate >= 0) || math.IsInf(rate, 0) {
		return 0, fmt.Errorf("%.20q is not a price", text)
	}
	return rate, nil
}
