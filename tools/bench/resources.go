package main

import (
	"fmt"
	"strings"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/resource"
)

func (b *bench) labelEveryKind() {
	b.env = []string{"CLUSTERTAG_CLOUD_LABELS=Team=web", "CLUSTERTAG_RESOURCES=" + strings.Join(resource.Options(), ",")}
	b.labels = func(int) resource.Tags { return resource.Tags{"Team": "web"} }
}

// custodianLabel takes a resource type of Cloud Custodian, its filters and its tags.
const custodianLabel = `
  - name: %[1]s
    resource: %[1]s
    filters: [%[2]s{"tag:Team": absent}]
    actions: [{type: tag, tags: {%[3]sTeam: web}}]`

func (b *bench) showCustodian(account func() *awstest.Account, policies string) {
	if b.custodian != "" {
		show("Cloud Custodian, tag", median(func() result { return b.measure(account(), func() result { return b.runCustodian(policies) }) }))
	}
}

func (b *bench) launchWithInterfaces() {
	b.labelEveryKind()
	account := func() *awstest.Account {
		nodes := oneCluster()
		for n := range 1000 {
			nodes.Interface(n, nil)
		}
		return nodes.Build()
	}
	r := show("clustertag", b.function(account, "tagger", awstest.Batch(launch(0, 1000))))
	const key = "kubernetes.io/cluster/prod: owned, "
	b.showCustodian(account, "policies:"+fmt.Sprintf(custodianLabel, "ec2", `{"tag:aws:autoscaling:groupName": nodes}, `, key)+
		fmt.Sprintf(custodianLabel, "ebs", `{type: instance, key: "tag:aws:autoscaling:groupName", value: nodes}, `, key)+fmt.Sprintf(custodianLabel, "eni", "", ""))
	checkLimit(b, "calls for a launch with interfaces", r.mostCalls, 20)
	checkLimit(b, "untagged resources after it", r.untagged, 0)
}

// labelledAccount has nodes in 20 clusters, each with an interface; a disk for each 5 nodes, with
// 10 snapshots; and a load balancer for each 50. None lacks a tag.
func labelledAccount(nodes int) *awstest.Account {
	var b awstest.Builder
	team := resource.Tags{"Team": "web"}
	for c := range 20 {
		owned := fmt.Sprintf("kubernetes.io/cluster/c%d=owned Team=web", c)
		b.Nodes(fmt.Sprint("nodes", c), fmt.Sprint("c", c), c*nodes/20, nodes/20, owned)
		for n := c * nodes / 20; n < (c+1)*nodes/20; n++ {
			b.Interface(n, team)
			if n%5 == 0 {
				disk := b.Disk(n, awstest.InstanceID(n), awstest.Tags("Team=web kubernetes.io/created-for/pvc/namespace=shop"))
				for s := range 10 {
					b.Snapshot(10*n+s, disk, team)
				}
			}
			if n%50 == 0 {
				b.Balancer(n, awstest.Tags(owned+" kubernetes.io/service-name=shop/web"))
			}
		}
	}
	return b.Build()
}

// fewestCalls is what the largest pages allow for labelledAccount: instances, volumes, interfaces,
// snapshots, load balancers and their tags, and one call for each of five lists that are short or empty.
func fewestCalls(nodes int) int {
	pages := func(count, size int) int { return (count + size - 1) / size }
	return pages(nodes, 1000) + pages(nodes+nodes/5, 500) + pages(nodes, 1000) + pages(2*nodes, 1000) + pages(nodes/50, 400) + pages(nodes/50, 20) + 5
}

func (b *bench) sweepEveryKind() {
	b.labelEveryKind()
	sweep := func(nodes int) result {
		r := show(fmt.Sprint(nodes, " nodes and what goes with them"), b.function(func() *awstest.Account { return labelledAccount(nodes) },
			"tagger", awstest.Batch(awstest.Sweep(awstest.AccountID, awstest.Region))))
		fmt.Printf("  the page sizes allow %d calls\n", fewestCalls(nodes))
		return r
	}
	small := sweep(10_000)
	policies := "policies:"
	for _, resource := range []string{"ec2", "ebs", "eni", "ebs-snapshot", "app-elb"} {
		policies += fmt.Sprintf(custodianLabel, resource, "", "")
	}
	b.showCustodian(func() *awstest.Account { return labelledAccount(10_000) }, policies)
	large := sweep(100_000)
	checkLimit(b, "calls for a sweep of every kind", small.mostCalls, 150)
	checkLimit(b, "MB for it", small.peakMB, 128)
	checkLimit(b, "writes and warnings where nothing lacks", small.writes+large.writes+small.warns+large.warns, 0)
	checkLimit(b, "time for ten times as much", large.took.Seconds()/small.took.Seconds(), 12)
}
