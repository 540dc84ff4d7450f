package coverage

import (
	"cmp"
	"encoding/json"
	"math"

	"github.com/clustertag/clustertag/pkg/resource"
)

// Amount is a sum of monthly prices, some of which may be unknown.
type Amount struct {
	Sum              float64
	Priced, Unpriced int  // how many billed resources have a price, and how many have none
	Snapshots        int  // how many of the unpriced ones are snapshots, whose price no one can know
	AtLeast          bool // something could not be read
}

func (a *Amount) add(c Cost) {
	switch {
	case c.NoPrice:
		a.Unpriced++
		a.Snapshots++
	case c.Unpriced != nil:
		a.Unpriced++
	case c.Monthly > 0:
		a.Sum += c.Monthly
		a.Priced++
	}
}

func costOf(rows []*Row, atLeast bool) Amount {
	sum := Amount{AtLeast: atLeast}
	for _, row := range rows {
		sum.add(row.cost)
	}
	return sum
}

func (a Amount) plus(b Amount) Amount {
	return Amount{a.Sum + b.Sum, a.Priced + b.Priced, a.Unpriced + b.Unpriced, a.Snapshots + b.Snapshots, a.AtLeast || b.AtLeast}
}

// IsUnknown reports whether the sum has billed resources, and none of them has a price.
func (a Amount) IsUnknown() bool { return a.Priced == 0 && a.Unpriced > 0 }

// IsEmpty reports whether it has no billed resource.
func (a Amount) IsEmpty() bool { return a.Priced+a.Unpriced == 0 }

// MarshalJSON gives the sum of the known prices, or null.
func (a Amount) MarshalJSON() ([]byte, error) {
	if a.IsUnknown() {
		return []byte("null"), nil
	}
	return json.Marshal(math.Round(a.Sum*1e6) / 1e6)
}

func largestFirst(a, b Amount) int {
	return cmp.Or(cmp.Compare(b.Sum, a.Sum), cmp.Compare(b.Unpriced, a.Unpriced))
}

// Totals sums up some rows. Each row's price is in exactly one of Allocated, Unallocated and Unknown.
type Totals struct {
	Resources   int    `json:"resources"`
	Complete    int    `json:"complete"`
	Unpriced    int    `json:"unpriced"`
	Monthly     Amount `json:"monthly"`
	Allocated   Amount `json:"-"`
	Unallocated Amount `json:"unallocated"`
	Unknown     Amount `json:"unknown"`
	Leftover    Amount `json:"leftover"`

	// AllocatedShare is Allocated as a part of Monthly, from 0 to 1. It is null if nothing has a price.
	AllocatedShare *float64 `json:"allocatedShare"`
	// Partial says that a read was refused or failed.
	Partial bool `json:"partial,omitempty"`
}

// totalsOf sums up rows. gaps has the reads that failed in their regions.
func totalsOf(rows []*Row, gaps []Gap) Totals {
	t := Totals{Resources: len(rows), Monthly: costOf(rows, false)}
	for _, row := range rows {
		if row.State == Complete {
			t.Complete++
		}
		switch {
		case row.allocationUnknown:
			t.Unknown.add(row.cost)
		case len(row.lacking) > 0:
			t.Unallocated.add(row.cost)
		default:
			t.Allocated.add(row.cost)
		}
		if row.leftover != "" {
			t.Leftover.add(row.cost)
		}
	}
	t.Unpriced = t.Monthly.Unpriced
	if t.Monthly.Sum > 0 {
		t.AllocatedShare = new(math.Round(t.Allocated.Sum/t.Monthly.Sum*1e6) / 1e6)
	}
	for _, g := range gaps {
		t.mark(g)
	}
	return t
}

// mark marks the figures that could be others if the read had worked.
func (t *Totals) mark(g Gap) {
	t.Partial = true
	if g.Type == "" || g.Type.Spec() != nil {
		t.Monthly.AtLeast, t.Allocated.AtLeast, t.Unallocated.AtLeast, t.Leftover.AtLeast = true, true, true, true
	}
	if !t.Unknown.IsEmpty() {
		t.Allocated.AtLeast, t.Unallocated.AtLeast = true, true
	}
	if g.Type == resource.EKSCluster || g.Type == resource.Targets {
		t.Leftover.AtLeast = true
	}
}

// IsBelow reports whether less than a percentage is allocated, or whether that cannot be ruled out for lack of any price.
func (t Totals) IsBelow(percent float64) bool {
	const rounding = 1e-9
	return t.Monthly.IsUnknown() || 100*t.Allocated.Sum < percent*t.Monthly.Sum*(1-rounding)
}
