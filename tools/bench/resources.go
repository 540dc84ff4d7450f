package main

import (
	"fmt"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/resource"
)

// These benchmarks have every kind in the setting "resources" on.

func (b *bench) labelEveryKind() {
	b.labelAll(resource.Tags{"Team": "web"})
	b.env = append(b.env, "CLUSTERTAG_RESOURCES=persistent-volumes,snapshots,load-balancers,network-interfaces,addresses,security-groups")
}

func launchWithInterfaces(b *bench) {
	b.labelEveryKind()
	account := func() *awstest.Account {
		nodes := group(1000)
		for n := range 1000 {
			nodes.Interface(n, nil)
		}
		return nodes.Build()
	}
	r := median(b.side(tagger, account, awstest.Batch(launch(0, 1000))))
	b.show("with interfaces", r).limitCalls(20)
	b.require("untagged resources", r.untagged, 0)
	const key = "kubernetes.io/cluster/prod: owned, "
	b.showCustodian("with interfaces", "tag", account, "policies:"+fmt.Sprintf(custodianLabel, "ec2", `{"tag:aws:autoscaling:groupName": nodes}, `, key)+
		fmt.Sprintf(custodianLabel, "ebs", `{type: instance, key: "tag:aws:autoscaling:groupName", value: nodes}, `, key)+fmt.Sprintf(custodianLabel, "eni", "", ""))
}

// labelledAccount has nodes in 20 clusters, each with an interface; a disk for each 5 nodes, with
// 10 snapshots; and a load balancer for each 50. None lacks a tag.
func labelledAccount(nodes int) *awstest.Account {
	var b awstest.Builder
	team := resource.Tags{"Team": "web"}
	for c := range 20 {
		own := fmt.Sprintf("kubernetes.io/cluster/c%d=owned Team=web", c)
		b.Nodes(fmt.Sprint("nodes", c), fmt.Sprint("c", c), c*nodes/20, nodes/20, own)
		for n := c * nodes / 20; n < (c+1)*nodes/20; n++ {
			b.Interface(n, team)
			if n%5 == 0 {
				disk := b.Disk(n, awstest.InstanceID(n), awstest.Tags("Team=web kubernetes.io/created-for/pvc/namespace=shop"))
				for s := range 10 {
					b.Snapshot(10*n+s, disk, team)
				}
			}
			if n%50 == 0 {
				b.Balancer(n, awstest.Tags(own+" kubernetes.io/service-name=shop/web"))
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

func sweepEveryKind(b *bench) {
	b.labelEveryKind()
	account := func(nodes int) func() *awstest.Account {
		return func() *awstest.Account { return labelledAccount(nodes) }
	}
	small, large := smallAndLarge(b.sweep(account(10_000)), b.sweep(account(100_000)))
	b.show("quiet sweep of every kind, 52,200 resources", small).limitCalls(fewestCalls(10_000)).limitMB(128)
	b.show("of ten times as many", large).limitCalls(fewestCalls(100_000)).limitMB(400).limit(large.cpuRatio(small), "times", 12)
	b.require("writes and warnings where nothing lacks", small.writes+large.writes+small.warns+large.warns, 0)
	policies := "policies:"
	for _, kind := range []string{"ec2", "ebs", "eni", "ebs-snapshot", "app-elb"} {
		policies += fmt.Sprintf(custodianLabel, kind, "", "")
	}
	b.showCustodian("every kind, 52,200 resources", "tag", account(10_000), policies)
}
