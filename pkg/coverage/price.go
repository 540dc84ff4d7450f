package coverage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/resource"
)

// This file works out what a resource costs in a month at AWS's list prices. It has no
// prices of its own, and gives none where a price is missing, ambiguous or unreadable.

// HoursInMonth is the month that AWS's own calculator uses.
const HoursInMonth = 730

// Item is a resource, with what its price depends on.
type Item struct {
	resource.Place
	resource.Billing
	Type    resource.Kind
	ID      string
	Stopped bool // an instance
}

// Cost is what an item costs in a month. The zero value is an item that is free.
type Cost struct {
	Monthly  float64
	Unpriced error // it is billed, but its price is unknown
	NoPrice  bool  // a snapshot that is not archived: only its changes are billed, and no call gives their size
}

// Of returns the cost of an item.
func (b *PriceBook) Of(ctx context.Context, item Item) Cost {
	var monthly float64
	var err error
	k := item.Type.Spec()
	switch k {
	case resource.Instance.Spec():
		monthly, err = b.instance(ctx, item)
	case resource.Volume.Spec():
		monthly, err = b.volume(ctx, item)
	case resource.LoadBalancer.Spec():
		monthly, err = b.cost(ctx, item.Region, balancerHours(item.ID), HoursInMonth)
	case resource.Address.Spec():
		if item.Class != resource.OwnAddress {
			monthly, err = b.cost(ctx, item.Region, addressHours(item.Class != resource.IdleAddress), HoursInMonth)
		}
	case resource.Snapshot.Spec():
		if item.Class != resource.ArchivedSnapshot {
			return Cost{NoPrice: true}
		}
		monthly, err = b.archivedSnapshot(ctx, item)
	default:
		if k == nil || !k.Free {
			err = fmt.Errorf("clustertag cannot work out the price of a %s", item.Type)
		}
	}
	if err != nil {
		return Cost{Unpriced: err}
	}
	return Cost{Monthly: monthly}
}

// systems has the Price List's name for each of EC2's platforms.
var systems = map[string]string{
	"Linux/UNIX": "Linux", "Windows": "Windows", "Red Hat Enterprise Linux": "RHEL", "SUSE Linux": "SUSE", "Ubuntu Pro Linux": "Ubuntu Pro",
}

var tenancies = map[string]string{"default": "Shared", "dedicated": "Dedicated"}

func (b *PriceBook) instance(ctx context.Context, i Item) (float64, error) {
	platform, tenancy := cmp.Or(i.Platform, "Linux/UNIX"), cmp.Or(i.Tenancy, "default")
	switch {
	case i.Stopped:
		return 0, nil
	case i.Class == "":
		return 0, errors.New("its instance type is not known")
	case i.Lifecycle == "spot":
		hourly, err := b.spotPrice(ctx, i, platform)
		return hourly * HoursInMonth, err
	case i.Lifecycle != "" || systems[platform] == "" || tenancies[tenancy] == "":
		return 0, fmt.Errorf("there is no simple list price for %s", strings.Join(strings.Fields(i.Lifecycle+" "+platform+" with "+tenancy+" tenancy"), " "))
	}
	hourly := instanceHours(i.Class, systems[platform], tenancies[tenancy])
	return b.cost(ctx, priceRegion(i), hourly, HoursInMonth)
}

func (b *PriceBook) archivedSnapshot(ctx context.Context, s Item) (float64, error) {
	if s.Bytes <= 0 {
		return 0, errors.New("its size in the archive is not known")
	}
	return b.cost(ctx, s.Region, snapshotArchive, float64(s.Bytes)/(1<<30))
}

// priceRegion returns the item's region or, in a Local Zone, that zone's group, such as
// us-west-2-lax-1. It has prices of its own.
func priceRegion(i Item) string {
	if strings.HasPrefix(i.Zone, i.Region+"-") {
		return strings.TrimRight(i.Zone, "abcdefghijklmnopqrstuvwxyz")
	}
	return i.Region
}

// What gp3 includes in its storage price, and where io2's second and third price for IOPS start.
const (
	gp3FreeIOPS, gp3FreeThroughput = 3000, 125
	io2Tier2, io2Tier3             = 32_000, 64_000
)

func (b *PriceBook) volume(ctx context.Context, v Item) (sum float64, err error) {
	if v.Class == "" || v.SizeGiB <= 0 || strings.HasPrefix(v.Class, "io") && v.IOPS <= 0 {
		return 0, errors.New("its volume type, size or IOPS is not known")
	}
	region := priceRegion(v)
	add := func(p product, quantity int32) {
		if quantity > 0 && err == nil {
			var cost float64
			cost, err = b.cost(ctx, region, p, float64(quantity))
			sum += cost
		}
	}
	add(volumeStorage(v.Class), v.SizeGiB)
	switch v.Class {
	case "gp3":
		add(volumeIOPS("gp3"), v.IOPS-gp3FreeIOPS)
		add(gp3Throughput, v.Throughput-gp3FreeThroughput)
	case "io1":
		add(volumeIOPS("piops"), v.IOPS)
	case "io2":
		// Each tier is a product of its own, unless the first has ranges for all.
		first, _ := b.find(ctx, region, volumeIOPS("io2"))
		if first != nil && len(first.dimensions()) > 1 {
			add(volumeIOPS("io2"), v.IOPS)
			break
		}
		add(volumeIOPS("io2"), min(v.IOPS, io2Tier2))
		add(volumeIOPS("io2.tier2"), min(v.IOPS, io2Tier3)-io2Tier2)
		add(volumeIOPS("io2.tier3"), v.IOPS-io2Tier3)
	}
	return sum, err
}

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
