package coverage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/resource"
)

// priceQuery asks the Price List for the rows of a service that have these attributes.
type priceQuery struct {
	Service    string
	Attributes map[string]string
}

// product is a thing that has one price in a region.
type product struct {
	name  string     // for messages
	query priceQuery // without the region

	families    []string // it is in one of these, unless there are none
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

func (p product) matches(r *priceRow, region string) bool {
	a := r.Product.Attributes
	for name, want := range p.query.Attributes {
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
	isTrustStore := strings.HasSuffix(a["usagetype"], "TS-LoadBalancerUsage")
	return r.region() == region && cmp.Or(r.ServiceCode, p.query.Service) == p.query.Service && !isTrustStore &&
		strings.HasSuffix(a["usagetype"], p.usageSuffix) && (len(p.families) == 0 || slices.Contains(p.families, r.Product.ProductFamily))
}

func inFamily(name, service, family, usageSuffix string, units map[string]float64) product {
	return product{name, priceQuery{service, map[string]string{"productFamily": family}}, []string{family}, usageSuffix, units}
}

func instanceHours(instanceType, system, tenancy string) product {
	return product{
		name: fmt.Sprintf("a %s instance with %s", instanceType, system), units: hours,
		families: []string{"Compute Instance", "Compute Instance (bare metal)"},
		query: priceQuery{"AmazonEC2", map[string]string{
			"instanceType": instanceType, "operatingSystem": system, "tenancy": tenancy, "preInstalledSw": "NA",
			"capacitystatus": "Used", // the others are for capacity reservations
		}},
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
