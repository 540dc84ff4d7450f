package price

import (
	"context"
	"maps"
	"slices"

	"github.com/clustertag/clustertag/internal/kind"
	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// InstanceItem returns an instance as an Item.
func InstanceItem(at tagger.Place, i *plan.Instance) Item {
	return Item{Place: at, Billing: i.Billing, Type: plan.TypeInstance, ID: i.ID, Stopped: i.Dying() || i.State == "stopped" || i.State == "stopping"}
}

// VolumeItem returns a volume as an Item.
func VolumeItem(at tagger.Place, id string, v plan.Volume) Item {
	return Item{Place: at, Billing: v.Billing, Type: plan.TypeVolume, ID: id, SizeGiB: v.SizeGiB}
}

// ResourceItem returns any other resource as an Item.
func ResourceItem(at tagger.Place, r *plan.Resource) Item {
	return Item{Place: at, Billing: r.Billing, Type: r.Type, ID: r.ID, SizeGiB: r.SizeGiB}
}

// LookUpAll looks up the price of all that can be read of a region, members or not, so that
// what Save then gives serves any configuration.
func (b *Book) LookUpAll(ctx context.Context, at tagger.Place, region *cloud.Region) {
	_ = region.AllInstances(ctx, "", func(page []plan.Instance) {
		for i := range page {
			b.Of(ctx, InstanceItem(at, &page[i]))
		}
	})
	volumes, _ := region.AllVolumes(ctx)
	for _, id := range slices.Sorted(maps.Keys(volumes)) {
		b.Of(ctx, VolumeItem(at, id, volumes[id]))
	}
	for _, k := range []*kind.Kind{kind.LoadBalancer, kind.Address} {
		_ = region.AllResources(ctx, plan.Type(k.Name), func(page []plan.Resource) {
			for i := range page {
				b.Of(ctx, ResourceItem(at, &page[i]))
			}
		})
	}
}
