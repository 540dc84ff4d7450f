package main

import (
	"fmt"
	"strings"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/resource"
)

// In these benchmarks, a denial of some groups must not cost the other groups their tags.

func (b *bench) denyingAccount(nodes *awstest.Builder) func() *awstest.Account {
	return denial{nodes: func() *awstest.Builder { return nodes }, denies: b.denies}.account
}

// deniedPools delivers a batch with the launches of nine small pools that are denied, and one of 50 nodes that is allowed.
// All are of one cluster, so they share calls.
func deniedPools(b *bench) {
	const pools, poolSize, allowed = 9, 5, 50
	var nodes awstest.Builder
	var launches []string
	add := func(name string, first, count int) {
		nodes.Nodes(name, "prod", first, count, "Pool="+name)
		launches = append(launches, launch(first, count))
	}
	for p := range pools {
		add(fmt.Sprint("pool", p), p*poolSize, poolSize)
	}
	add("allowed", pools*poolSize, allowed)
	b.labelAll(numberedLabels(4, "x"))
	b.denies = ofNodes(func(n int) bool { return n < pools*poolSize })
	account := b.denyingAccount(&nodes)

	r := b.side(tagger, account, awstest.Batch(launches...))()
	b.show("nine pools, beside an allowed launch", r).limit(float64(r.writes), "writes", writesInOneTry)
	b.require("untagged resources of the allowed launch", r.untagged, 0)
}

// deniedGroup sweeps a cluster in which a policy denies the instances of one large group by its name. The 20 instances
// of ten other groups are allowed. Their ids are among the others', where no evenly spaced sample finds them.
func deniedGroup(b *bench) {
	const firstAllowed, allowedGroups, groupSize, all = 10, 10, 2, 220
	const endOfAllowed = firstAllowed + allowedGroups*groupSize
	isDenied := func(n int) bool { return n < firstAllowed || n >= endOfAllowed }
	var nodes awstest.Builder
	for g := range allowedGroups {
		nodes.Nodes(fmt.Sprint("g", g), "prod", firstAllowed+g*groupSize, groupSize, "")
	}
	var locked []string
	for n := range all {
		if isDenied(n) {
			nodes.Node(n, resource.Tags{resource.GroupKey: "locked"}, nil)
			locked = append(locked, awstest.InstanceID(n))
		}
	}
	nodes.Group("locked", owned("prod"), locked...)
	b.denies = func(id, _, _ string) bool { return strings.HasPrefix(id, "i-") && isDenied(awstest.NodeNumber(id)) }

	r := b.sweep(b.denyingAccount(&nodes))()
	b.show("one of 11 groups, in a sweep", r).limitCalls(25)
	b.require("untagged resources and messages left", r.untagged+r.handedBack, 0)
}
