package main

import (
	"fmt"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/resource"
)

// These benchmarks give the worker sweeps, against a server without latency.

var wholeSweep = awstest.Sweep(awstest.AccountID, awstest.Region)

// sweep returns a run of the worker that sweeps a new account.
func (b *bench) sweep(account func() *awstest.Account) func() result {
	return b.side(worker, account, awstest.Batch(wholeSweep))
}

func groupOf10000() *awstest.Account { return group(10_000).Build() }

func sweepNodes(b *bench) {
	tagged := func(nodes int) func() *awstest.Account {
		return func() *awstest.Account {
			var builder awstest.Builder
			for c := range 20 {
				builder.Nodes(fmt.Sprint("nodes", c), fmt.Sprint("c", c), c*nodes/20, nodes/20, fmt.Sprintf("kubernetes.io/cluster/c%d=owned", c))
			}
			return builder.Build()
		}
	}
	small, large := smallAndLarge(b.sweep(tagged(10_000)), b.sweep(tagged(100_000)))
	lacking := median(b.sweep(groupOf10000))
	b.show("first sweep of 10,000 nodes", lacking).limitCalls(82).limitMB(96)
	b.show("quiet sweep of 10,000 nodes", small).limitCalls(65).limitMB(96)
	b.show("of 100,000", large).limitCalls(602).limit(large.cpuRatio(small), "times", 12)
	b.require("writes where nothing lacks", small.writes+large.writes, 0)
	b.require("untagged resources", lacking.untagged, 0)
}

// changedValue sweeps with one value of a label, and measures the sweep with another.
func changedValue(b *bench) {
	a := groupOf10000()
	sweep := func(team string) result {
		b.labelAll(resource.Tags{"Team": team})
		return b.sweep(func() *awstest.Account { return a })()
	}
	first, changed, again := sweep("data"), sweep("ml"), sweep("ml")
	b.show("a label's new value on 10,000 nodes", changed).limitCalls(151).limit(float64(changed.writes), "writes", 20) // 100 of the calls repeat reads, if those have become too old
	b.show("the sweep after it", again).limitCalls(65)
	b.require("untagged resources after the first sweep", first.untagged, 0)
	b.require("resources without the new value", changed.untagged, 0)
	b.require("writes of the sweep after it", again.writes, 0)
}

// manyLabels is a first sweep in which no cluster has enough changes to fill a call, so that all changes could wait for more.
func manyLabels(b *bench) {
	b.labelAll(numberedLabels(16, "a-value-of-usual-length"))
	r := b.sweep(awstest.Clusters(100, 25_200).Build)()
	b.show("first sweep of 25,200 nodes, 16 labels", r).limitMB(worker.mostMB())
	b.require("untagged resources and messages left", r.untagged+r.handedBack, 0)
}
