package coverage

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"

	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/text"
)

// Amount is a sum of monthly prices, some of which may be unknown.
type Amount struct {
	Sum              float64
	Priced, Unpriced int  // how many billed resources have a price, and how many have none
	Snapshots        int  // how many of the unpriced ones are snapshots, whose price no one can know
	AtLeast          bool // something could not be read
	Unread           bool // nothing could be read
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
	return Amount{a.Sum + b.Sum, a.Priced + b.Priced, a.Unpriced + b.Unpriced, a.Snapshots + b.Snapshots, a.AtLeast || b.AtLeast, a.Unread || b.Unread}
}

// IsUnknown reports whether nothing could be read, or the sum has billed resources and none of them has a price.
func (a Amount) IsUnknown() bool { return a.Unread || a.Priced == 0 && a.Unpriced > 0 }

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
	Unused      Amount `json:"unused"`

	// AllocatedShare is Allocated as a part of Monthly, from 0 to 1. Every format shows this one figure. It is
	// null if prices could not be read, or if nothing that has a price could be judged.
	AllocatedShare *float64 `json:"allocatedShare"`
	// UnpricedUnallocated counts the billed resources that are not in the share, and are not allocated.
	UnpricedUnallocated int `json:"unpricedUnallocated"`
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
		if row.isLeftover() {
			t.Leftover.add(row.cost)
		} else if row.isUnused() {
			t.Unused.add(row.cost)
		}
		t.Leftover.AtLeast = t.Leftover.AtLeast || row.statusUnknown
	}
	t.Unpriced, t.UnpricedUnallocated = t.Monthly.Unpriced, t.Monthly.Unpriced-t.Allocated.Unpriced
	if t.Monthly.Priced > t.Unknown.Priced {
		share := math.Round(t.Allocated.Sum/t.Monthly.Sum*1e6) / 1e6
		if t.Allocated.Priced < t.Monthly.Priced {
			share = min(share, 0.999999) // 1 means that everything is allocated
		}
		t.AllocatedShare = &share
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
		t.Monthly.AtLeast, t.Allocated.AtLeast, t.Unallocated.AtLeast, t.Leftover.AtLeast, t.Unused.AtLeast = true, true, true, true, true
	}
	if !t.Unknown.IsEmpty() {
		t.Allocated.AtLeast, t.Unallocated.AtLeast = true, true
	}
	if g.Type == resource.EKSCluster || g.Type == resource.Targets {
		t.Leftover.AtLeast, t.Unused.AtLeast = true, true
	}
	if g.Type == prices {
		t.AllocatedShare = nil
	}
}

// unreadTotals returns the totals of a place of which nothing could be read.
func unreadTotals() Totals {
	unread := Amount{Unread: true, AtLeast: true}
	return Totals{Monthly: unread, Allocated: unread, Unallocated: unread, Unknown: unread, Leftover: unread, Unused: unread, Partial: true}
}

// WhyBelow returns why the report does not show that a percentage is allocated, or "" if it does.
func (r *Report) WhyBelow(percent float64) string {
	const rounding = 1e-9
	isBelow := func(part, whole float64) bool { return 100*part < percent*whole*(1-rounding) }
	t := r.Total
	switch {
	case r.Partial:
		return "the report is partial"
	case t.Monthly.Priced == 0 && t.Unpriced > t.Monthly.Snapshots:
		return "no price is known, so there is no allocated share"
	case isBelow(t.Allocated.Sum, t.Monthly.Sum):
		return fmt.Sprintf("the allocated share is %s, and must be %v%%", t.Share(), percent)
	case isBelow(float64(t.Allocated.Unpriced), float64(t.Unpriced)):
		return text.Sprintf("%d of %s without a price are allocated, and %v%% must be", t.Allocated.Unpriced, text.Count(t.Unpriced, "billed resource"), percent)
	}
	return ""
}
