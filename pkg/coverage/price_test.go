package coverage

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/resource"
)

// rowText returns a row of eu-west-1. Each price is "RATE" or "RATE FROM TO".
func rowText(service, family, attributes, unit string, prices ...string) string {
	dimensions := map[string]dimension{}
	for _, price := range prices {
		f := append(strings.Fields(price), "0", "Inf")
		dimensions[price] = dimension{Unit: unit, BeginRange: f[1], EndRange: f[2], PricePerUnit: map[string]string{"USD": f[0]}}
	}
	a, _ := json.Marshal(awstest.Tags("regionCode=eu-west-1 " + attributes))
	d, _ := json.Marshal(dimensions)
	return fmt.Sprintf(`{"serviceCode": %q, "publicationDate": "2026-03-04T05:06:07Z", "product": {"productFamily": %q, "attributes": %s},
		"terms": {"OnDemand": {"term": {"priceDimensions": %s}}}}`, service, family, a, d)
}

func instanceRow(attributes, rate string) string {
	const usual = "instanceType=m5.large operatingSystem=Linux tenancy=Shared preInstalledSw=NA capacitystatus=Used marketoption=OnDemand "
	return rowText("AmazonEC2", "Compute Instance", usual+attributes, "Hrs", rate)
}

func storageRow(volumeType, rate string) string {
	return rowText("AmazonEC2", "Storage", "volumeApiName="+volumeType, "GB-Mo", rate)
}

func iopsRow(suffix string, prices ...string) string {
	return rowText("AmazonEC2", "System Operation", "usagetype=EU-EBS:VolumeP-IOPS."+suffix, "IOPS-Mo", prices...)
}

// ownRows are made up. Beside each row that is wanted, they have those that are most like it.
var ownRows = []string{
	instanceRow("", "0.1"), instanceRow("operatingSystem=Windows", "0.2"), instanceRow("tenancy=Dedicated", "0.3"),
	instanceRow("capacitystatus=UnusedCapacityReservation", "9"), instanceRow("preInstalledSw=SQL", "9"),
	instanceRow("marketoption=CapacityBlock", "9"), instanceRow("regionCode=eu-west-2", "9"),
	strings.Replace(instanceRow("regionCode=eu-west-1-abc-1 locationType=?", "0.4"), "?", "AWS Local Zone", 1),
	strings.Replace(instanceRow("operatingSystem=?", "0.11"), "?", "Ubuntu Pro", 1),
	rowText("AmazonEC2", "Storage Snapshot", "usagetype=EU-EBS:SnapshotArchiveStorage", "GB-Mo", "0.0125"),
	rowText("AmazonEC2", "Storage Snapshot", "usagetype=EU-EBS:SnapshotUsage", "GB-Mo", "9"),
	storageRow("gp3", "0.08"), storageRow("io1", "0.12"), storageRow("io2", "0.125"), storageRow("st1", "0.045"),
	iopsRow("gp3", "0.005"), iopsRow("piops", "0.06"), iopsRow("io2", "0.065"), iopsRow("io2.tier2", "0.046"), iopsRow("io2.tier3", "0.032"),
	rowText("AmazonEC2", "Provisioned Throughput", "usagetype=EU-EBS:VolumeP-Throughput.gp3", "GiBps-mo", "40.96"),
	rowText("AWSELB", "Load Balancer", "usagetype=EU-LoadBalancerUsage", "Hrs", "0.028"),
	rowText("AWSELB", "Load Balancer-Network", "usagetype=EU-LoadBalancerUsage", "Hrs", "0.024"),
	rowText("AWSELB", "Load Balancer-Application", "usagetype=EU-LoadBalancerUsage", "Hrs", "0.025"),
	rowText("AWSELB", "Load Balancer-Application", "usagetype=EU-TS-LoadBalancerUsage", "Hrs", "9"),
	rowText("AWSELB", "Load Balancer-Application", "usagetype=EU-LCUUsage", "LCU-Hrs", "9"),
	rowText("AWSELB", "Load Balancer-Application", "usagetype=EU-Outposts-LoadBalancerUsage locationType=Outposts", "Hrs", "9"),
	rowText("AmazonVPC", "", "usagetype=EU-PublicIPv4:InUseAddress", "Hrs", "0.005"),
	rowText("AmazonVPC", "", "usagetype=EU-PublicIPv4:IdleAddress", "Hrs", "0.006"),
}

func spotRow(zone, rate string, day int) cloud.SpotPrice {
	return cloud.SpotPrice{AvailabilityZone: &zone, InstanceType: "m5.large", ProductDescription: types.RIProductDescriptionLinuxUnix,
		SpotPrice: &rate, Timestamp: aws.Time(time.Date(2026, 5, day, 0, 0, 0, 0, time.UTC))}
}

func bookOf(rows []string, spot ...cloud.SpotPrice) *PriceBook {
	var b awstest.Builder
	b.PriceList, b.SpotPriceHistory = rows, spot
	account := b.Build()
	return NewPriceBook(account.Config(), account)
}

var ireland = resource.Place{Account: awstest.AccountID, Region: "eu-west-1"}

func instance(state string, b resource.Billing) Item {
	if b.Class == "" {
		b.Class = "m5.large"
	}
	return itemOf(ireland, &resource.Resource{Ref: resource.Instance.Ref(""), Ending: state == "terminated", Instance: &resource.InstanceDetails{State: state}, Billing: &b})
}

func volume(class string, size, iops, throughput int32) Item {
	return itemOf(ireland, &resource.Resource{Ref: resource.Volume.Ref("vol-1"), Billing: &resource.Billing{SizeGiB: size, Class: class, IOPS: iops, Throughput: throughput}})
}

func resourceItem(t resource.Kind, id, class string) Item {
	return itemOf(ireland, &resource.Resource{Ref: t.Ref(id), Billing: &resource.Billing{Class: class}})
}

var (
	onDemand = instance("running", resource.Billing{})
	spotInA  = instance("running", resource.Billing{Lifecycle: "spot", Zone: "eu-west-1a"})
)

func checkCost(t *testing.T, name string, b *PriceBook, item Item, want float64) {
	t.Helper()
	if got := b.Of(context.Background(), item); !got.known() || math.Abs(got.Monthly-want) > 1e-9 {
		t.Errorf("%s: got %+v, want %v", name, got, want)
	}
}

func TestAMonthAtListPrices(t *testing.T) {
	const balancer = "arn:aws:elasticloadbalancing:eu-west-1:111122223333:loadbalancer/"
	book := bookOf(ownRows, spotRow("eu-west-1a", "0.03", 2), spotRow("eu-west-1a", "0.09", 1), spotRow("eu-west-1b", "0.09", 3))
	for _, c := range []struct {
		name string
		item Item
		want float64
	}{
		{"on demand", onDemand, 730 * 0.1},
		{"Windows", instance("running", resource.Billing{Platform: "Windows"}), 730 * 0.2},
		{"Ubuntu Pro", instance("running", resource.Billing{Platform: "Ubuntu Pro Linux"}), 730 * 0.11},
		{"an archived snapshot", itemOf(ireland, &resource.Resource{Ref: resource.Snapshot.Ref(""), Billing: &resource.Billing{SizeGiB: 500, Class: resource.ArchivedSnapshot, Bytes: 200 << 30}}), 200 * 0.0125},
		{"dedicated", instance("running", resource.Billing{Tenancy: "dedicated"}), 730 * 0.3},
		{"in a Local Zone", instance("running", resource.Billing{Zone: "eu-west-1-abc-1a"}), 730 * 0.4},
		{"Spot, at the latest price in its zone", spotInA, 730 * 0.03},
		{"stopped", instance("stopped", resource.Billing{}), 0},
		{"stopped, of a type without a price", instance("stopped", resource.Billing{Class: "x9.huge"}), 0},
		{"gp3 with what is included", volume("gp3", 100, 3000, 125), 100 * 0.08},
		{"gp3 with more IOPS", volume("gp3", 100, 5000, 125), 100*0.08 + 2000*0.005},
		{"gp3 with more throughput", volume("gp3", 100, 3000, 500), 100*0.08 + 375.0/1024*40.96},
		{"st1", volume("st1", 500, 0, 0), 500 * 0.045},
		{"io1", volume("io1", 100, 4000, 0), 100*0.12 + 4000*0.06},
		{"io2 at the end of its first tier", volume("io2", 100, 32_000, 0), 100*0.125 + 32_000*0.065},
		{"io2 in its second", volume("io2", 100, 40_000, 0), 100*0.125 + 32_000*0.065 + 8000*0.046},
		{"io2 in its third", volume("io2", 100, 70_000, 0), 100*0.125 + 32_000*0.065 + 32_000*0.046 + 6000*0.032},
		{"classic balancer", resourceItem("load-balancer", "web", ""), 730 * 0.028},
		{"application balancer", resourceItem("load-balancer", balancer+"app/web/1", ""), 730 * 0.025},
		{"network balancer", resourceItem("load-balancer", balancer+"net/web/1", ""), 730 * 0.024},
		{"address in use", resourceItem("address", "eipalloc-1", ""), 730 * 0.005},
		{"idle address", resourceItem("address", "eipalloc-1", resource.IdleAddress), 730 * 0.006},
		{"address of your own", resourceItem("address", "eipalloc-1", resource.OwnAddress), 0},
		{"security group", resourceItem("security-group", "sg-1", ""), 0},
	} {
		checkCost(t, c.name, book, c.item, c.want)
	}
	if cost := book.Of(context.Background(), resourceItem("snapshot", "snap-1", "")); cost.known() || cost.Unpriced != nil {
		t.Errorf("a snapshot has %+v; want no price, and no fault", cost)
	}
	if days, sample := book.Dates(); days[0] != "2026-03-04" || days[len(days)-1] != "2026-05-03" || sample {
		t.Errorf("the dates are %v, and sample is %t", days, sample)
	}
}

func TestTiersMayBeRangesOfOneRow(t *testing.T) {
	book := bookOf([]string{storageRow("io2", "0.125"), iopsRow("io2", "0.032 64001 Inf", "0.065 0 32000", "0.046 32000 64000")})
	checkCost(t, "io2", book, volume("io2", 100, 70_000, 0), 100*0.125+32_000*0.065+32_000*0.046+6000*0.032)
}

func TestAPriceThatIsNotSureIsUnknown(t *testing.T) {
	io2 := storageRow("io2", "0.125")
	for _, c := range []struct {
		book *PriceBook
		item Item
		want string
	}{
		{bookOf(nil), onDemand, "no price for a m5.large instance with Linux in eu-west-1"},
		{bookOf([]string{instanceRow("", "0.1"), instanceRow("", "0.2")}), onDemand, "has 2 prices"},
		{bookOf([]string{instanceRow("", "0")}), onDemand, "no on-demand price"},
		{bookOf([]string{instanceRow("", "NaN")}), onDemand, "cannot be read"},
		{bookOf([]string{instanceRow("", "-1")}), onDemand, "cannot be read"},
		{bookOf([]string{instanceRow("", "0,1")}), onDemand, "cannot be read"},
		{bookOf([]string{strings.Replace(instanceRow("", "0.1"), "Hrs", "Seconds", 1)}), onDemand, "cannot be read"},
		{bookOf([]string{strings.Replace(instanceRow("", "0.1"), "USD", "CNY", 1)}), onDemand, "cannot be read"},
		{bookOf([]string{instanceRow("", "0.1")[:50]}), onDemand, "no price"},
		{bookOf(ownRows), instance("running", resource.Billing{Tenancy: "host"}), "no simple list price"},
		{bookOf(ownRows), instance("running", resource.Billing{Lifecycle: "capacity-block"}), "no simple list price"},
		{bookOf(ownRows), instance("running", resource.Billing{Platform: "Windows with SQL Server Web"}), "no simple list price"},
		{bookOf(ownRows), resourceItem("snapshot", "snap-1", resource.ArchivedSnapshot), "not known"},
		{bookOf(ownRows), resourceItem("nat-gateway", "nat-1", ""), "cannot work out"},
		{bookOf(ownRows), volume("", 100, 0, 0), "not known"},
		{bookOf(ownRows), volume("io2", 100, 0, 0), "not known"},
		{bookOf([]string{storageRow("gp3", "0.08")}), volume("gp3", 100, 5000, 125), "no price for IOPS"},
		{bookOf([]string{io2, iopsRow("io2", "0.065")}), volume("io2", 100, 40_000, 0), "no price for IOPS (io2.tier2)"},
		{bookOf([]string{io2, iopsRow("io2", "0.065 0 32000", "0.032 64000 Inf")}), volume("io2", 100, 40_000, 0), "have a gap"},
		{bookOf(ownRows, spotRow("eu-west-1b", "0.03", 1)), spotInA, "no Spot price"},
		{bookOf(ownRows, spotRow("eu-west-1a", "0.03", 1), spotRow("eu-west-1a", "0.04", 1)), spotInA, "several Spot prices"},
		{bookOf(ownRows, spotRow("eu-west-1a", "", 1)), spotInA, "cannot be read"},
	} {
		if got := c.book.Of(context.Background(), c.item); got.Monthly != 0 || got.known() || !strings.Contains(fmt.Sprint(got.Unpriced), c.want) {
			t.Errorf("got %+v, want it unpriced with %q", got, c.want)
		}
	}
}

func TestABadRowOrARepeatCostsNoOtherPrice(t *testing.T) {
	book := bookOf([]string{instanceRow("", "0.1"), "{", instanceRow("", "0.1")})
	checkCost(t, "on demand", book, onDemand, 730*0.1)
	if got := fmt.Sprint(book.Unreadable()); got != "[entry 2 of PriceList is passed over: it is not the JSON of a product]" {
		t.Errorf("unreadable: %s", got)
	}
}

func TestTheLaterEditionOfARowCounts(t *testing.T) {
	edition := func(rate, day string) string {
		return strings.NewReplacer(`"product": {`, `"product": {"sku": "A", `, "03-04", day).Replace(instanceRow("", rate))
	}
	checkCost(t, "on demand", bookOf([]string{edition("0.2", "01-01"), edition("0.1", "02-01"), edition("0.3", "01-15")}), onDemand, 730*0.1)
}

// known reports whether Monthly is the item's price.
func (c Cost) known() bool { return c.Unpriced == nil && !c.NoPrice }
