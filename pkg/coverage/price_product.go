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

	"github.com/clustertag/clustertag/pkg/resource"
)

// priceQuery asks the Price List for the rows of a service that have these attributes.
type priceQuery struct {
	Service    string
	Attributes map[string]string
	families   []string // a row is in one of these, unless there are none
}

// product is a thing that has one price in a region.
type product struct {
	name  string     // for messages
	query priceQuery // without the region

	usageSuffix string
	units       map[string]float64 // see row.cost
}

var (
	hours     = map[string]float64{"hrs": 1, "hours": 1}
	gibMonths = map[string]float64{"gb-mo": 1, "gb-month": 1}
)

// optionalAttributes are missing from some rows, such as older ones. A row that has one must have this value.
var optionalAttributes = map[string]string{
	"marketoption": "OnDemand",            // not a capacity block
	"licenseModel": "No License required", // not a licence of your own
}

func (q priceQuery) matches(r *priceRow, region string) bool {
	a := r.Product.Attributes
	for name, want := range q.Attributes {
		if name != "productFamily" && a[name] != want {
			return false
		}
	}
	for name, want := range optionalAttributes {
		if cmp.Or(a[name], want) != want {
			return false
		}
	}
	location := "AWS Region" // an Outpost's rows have the region's code too
	if !resource.IsRegion(region) {
		location = "AWS Local Zone"
	}
	if cmp.Or(a["locationType"], location) != location {
		return false
	}
	isTrustStore := strings.HasSuffix(r.usageType(), "TS-LoadBalancerUsage")
	isInFamily := len(q.families) == 0 || slices.Contains(q.families, r.Product.ProductFamily)
	return r.region() == region && cmp.Or(r.ServiceCode, q.Service) == q.Service && isInFamily && !isTrustStore
}

func inFamily(name, service, family, usageSuffix string, units map[string]float64) product {
	return product{name, priceQuery{service, map[string]string{"productFamily": family}, []string{family}}, usageSuffix, units}
}

func instanceHours(instanceType, system, tenancy string) product {
	return product{
		name: fmt.Sprintf("a %s instance with %s", instanceType, system), units: hours,
		query: priceQuery{"AmazonEC2", map[string]string{
			"instanceType": instanceType, "operatingSystem": system, "tenancy": tenancy, "preInstalledSw": "NA",
			"capacitystatus": "Used", // the others are for capacity reservations
		}, []string{"Compute Instance", "Compute Instance (bare metal)"}},
	}
}

func volumeStorage(volumeType string) product {
	p := inFamily(volumeType+" storage", "AmazonEC2", "Storage", "", gibMonths)
	p.query.Attributes["volumeApiName"] = volumeType
	return p
}

var snapshotArchive = inFamily("archived snapshots", "AmazonEC2", "Storage Snapshot", "EBS:SnapshotArchiveStorage", gibMonths)

func volumeIOPS(suffix string) product {
	return inFamily("IOPS ("+suffix+")", "AmazonEC2", "System Operation", "VolumeP-IOPS."+suffix, map[string]float64{"iops-mo": 1})
}

// gp3Throughput is counted in MiB/s, and priced by GiB/s.
var gp3Throughput = inFamily("gp3 throughput", "AmazonEC2", "Provisioned Throughput", "VolumeP-Throughput.gp3", map[string]float64{"gibps-mo": 1024, "mibps-mo": 1})

func balancerHours(id string) product {
	name, family := "a classic load balancer", "Load Balancer"
	if strings.Contains(id, ":loadbalancer/app/") {
		name, family = "an application load balancer", "Load Balancer-Application"
	} else if strings.Contains(id, ":loadbalancer/net/") {
		name, family = "a network load balancer", "Load Balancer-Network"
	}
	return inFamily(name, "AWSELB", family, "LoadBalancerUsage", hours)
}

func addressHours(inUse bool) product {
	p := product{name: "an idle address", query: priceQuery{Service: "AmazonVPC"}, usageSuffix: "PublicIPv4:IdleAddress", units: hours}
	if inUse {
		p.name, p.usageSuffix = "an address in use", "PublicIPv4:InUseAddress"
	}
	return p
}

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

// sampleMark starts the SKU of each of the sample account's rows, and is the zone id of its Spot prices.
const sampleMark = "SAMPLE"

// isSample reports whether the row is one of the sample account's, whose prices are made up.
func (r *priceRow) isSample() bool { return strings.HasPrefix(r.Product.SKU, sampleMark) }

func (r *priceRow) usageType() string { return r.Product.Attributes["usagetype"] }

// region returns "" if the row does not say. Rows from before 2022 have no regionCode, but those
// of us-east-1 show by a usage type that has no region in front.
func (r *priceRow) region() string {
	a := r.Product.Attributes
	if prefix, _, _ := strings.Cut(r.usageType(), ":"); a["regionCode"] == "" && prefix != "" && !strings.Contains(prefix, "-") {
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
