package coverage

import (
	"context"
	"maps"
	"slices"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/resource"
)

func itemOf(at resource.Place, r *resource.Resource) Item {
	item := Item{Place: at, Type: r.Kind, ID: r.ID}
	if r.Billing != nil {
		item.Billing = *r.Billing
	}
	if r.Kind == resource.Instance {
		item.Stopped = r.Ending || r.Instance.State == "stopped" || r.Instance.State == "stopping"
	}
	return item
}

// LookUpAll looks up the price of all that was read of a region, members or not, so that
// a snapshot with those prices serves any configuration.
func (b *PriceBook) LookUpAll(ctx context.Context, inv *resource.Inventory) {
	var items []Item
	for _, k := range resource.Tagged {
		for _, r := range inv.All(k.Kind) {
			items = append(items, itemOf(inv.Place, r))
		}
	}
	b.OfEach(ctx, items)
}

// OfEach returns the cost of each item. It first looks up one item of each sort, a few at a time. That answers
// nearly all of the queries, which the other items share.
func (b *PriceBook) OfEach(ctx context.Context, items []Item) []Cost {
	type sort struct {
		resource.Place
		kind                       resource.Kind
		class, platform, lifecycle string
		stopped                    bool
	}
	examples := map[sort]Item{}
	for _, i := range items {
		examples[sort{i.Place, i.Type, i.Class, i.Platform, i.Lifecycle, i.Stopped}] = i
	}
	cloud.ReadEach(slices.Collect(maps.Values(examples)), func(i Item) Cost { return b.Of(ctx, i) })
	costs := make([]Cost, len(items))
	for n, i := range items {
		costs[n] = b.Of(ctx, i)
	}
	return costs
}
