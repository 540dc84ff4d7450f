package coverage

import (
	"encoding/json"
	"math"

	"github.com/clustertag/clustertag/cmd/clustertag/internal/price"
)

// Amount is a sum of monthly prices, some of which may be unknown.
type Amount struct {
	Sum              float64
	Priced, Unpriced int  // how many resources it has of each
	AtLeast          bool // something could not be read
}

func amountOf(c price.Cost) (a Amount) {
	if !c.Known() {
		return Amount{Unpriced: 1}
	}
	a.add(c)
	return a
}

func (a *Amount) add(c price.Cost) {
	if c.Unpriced != nil {
		a.Unpriced++
	} else if c.Monthly > 0 {
		a.Sum, a.Priced = a.Sum+c.Monthly, a.Priced+1
	}
}

// IsUnknown reports whether it has billed resources, and the price of none.
func (a Amount) IsUnknown() bool { return a.Priced == 0 && a.Unpriced > 0 }

// MarshalJSON gives the sum of the known prices, or null.
func (a Amount) MarshalJSON() ([]byte, error) {
	if a.IsUnknown() {
		return []byte("null"), nil
	}
	return json.Marshal(math.Round(a.Sum*1e6) / 1e6)
}

// Totals sums up some rows.
type Totals struct {
	Resources   int    `json:"resources"`
	Complete    int    `json:"complete"`
	Unpriced    int    `json:"unpriced"`
	Monthly     Amount `json:"monthly"`
	Unallocated Amount `json:"unallocated"`
	Unknown     Amount `json:"unknown"`
	Leftover    Amount `json:"leftover"`

	// AllocatedShare is the part of Monthly that is neither unallocated nor unknown, from 0 to 1.
	// It is null if nothing has a price.
	AllocatedShare *float64 `json:"allocatedShare"`
	// Partial says that something could not be read, so there may be more than is counted.
	Partial bool `json:"partial,omitempty"`
}

func (t *Totals) add(row *Row, cost price.Cost, leftover bool) {
	t.Resources++
	if row.State == Complete {
		t.Complete++
	}
	t.Monthly.add(cost)
	for amount, applies := range map[*Amount]bool{&t.Unallocated: row.unallocated, &t.Unknown: row.State == Unknown, &t.Leftover: leftover} {
		if applies {
			amount.add(cost)
		}
	}
	if t.Unpriced = t.Monthly.Unpriced; t.Monthly.Sum > 0 {
		t.AllocatedShare = new(math.Round(t.Allocated().Sum/t.Monthly.Sum*1e6) / 1e6)
	}
}

func (t *Totals) markPartial() {
	t.Partial, t.Monthly.AtLeast, t.Unallocated.AtLeast, t.Leftover.AtLeast = true, true, true, true
}

// Allocated is the part of Monthly that is neither unallocated nor unknown.
func (t Totals) Allocated() Amount {
	a := Amount{Priced: t.Monthly.Priced - t.Unallocated.Priced - t.Unknown.Priced, Unpriced: t.Monthly.Unpriced - t.Unallocated.Unpriced - t.Unknown.Unpriced}
	if a.Priced > 0 {
		a.Sum = t.Monthly.Sum - t.Unallocated.Sum - t.Unknown.Sum
	}
	return a
}
