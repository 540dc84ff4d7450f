package coverage

import (
	"context"
	"maps"
	"slices"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

// InstanceItem returns an instance as an Item.
func InstanceItem(at resource.Place, i *plan.Instance) Item {
	return Item{Place: at, Billing: i.Billing, Type: resource.Instance, ID: i.ID, Stopped: i.Dying() || i.State == "stopped" || i.State == "stopping"}
}

// VolumeItem returns a volume as an Item.
func VolumeItem(at resource.Place, id string, v plan.Volume) Item {
	return Item{Place: at, Billing: v.Billing, Type: resource.Volume, ID: id, SizeGiB: v.SizeGiB}
}

// ResourceItem returns any other resource as an Item.
func ResourceItem(at resource.Place, r *plan.Resource) Item {
	return Item{Place: at, Billing: r.Billing, Type: r.Type, ID: r.ID, SizeGiB: r.SizeGiB}
}

// LookUpAll looks up the price of all that can be read of a region, members or not, so that
// a snapshot with those prices serves any configuration.
func (b *PriceBook) LookUpAll(ctx context.Context, at resource.Place, region *cloud.Region) {
	var items []Item
	_ = region.AllInstances(ctx, "", func(page []plan.Instance) {
		for i := range page {
			items = append(items, InstanceItem(at, &page[i]))
		}
	})
	volumes, _ := region.AllVolumes(ctx)
	for id, v := range volumes {
		items = append(items, VolumeItem(at, id, v))
	}
	for _, k := range []*resource.Spec{resource.LoadBalancer.Spec(), resource.Address.Spec(), resource.Snapshot.Spec()} {
		_ = region.AllResources(ctx, k.Kind, func(page []plan.Resource) {
			for i := range page {
				items = append(items, ResourceItem(at, &page[i]))
			}
		})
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
