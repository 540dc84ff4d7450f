package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-lambda-go/events"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/resource"
)

// In these benchmarks, a denial of some groups must not cost the other groups their tags.

func (b *bench) denyingAccount(nodes *awstest.Builder) func() *awstest.Account {
	a := nodes.Build()
	a.Before = awstest.Policy{Code: "UnauthorizedOperation", Denies: b.denies}.Check
	return func() *awstest.Account { return a }
}

// deniedPools delivers a batch with the launches of nine small pools that are denied, and one of 50 nodes that is allowed.
// All are of one cluster, so they share calls. As SQS would, it delivers the messages again that are handed back.
func deniedPools(b *bench) {
	const pools, poolSize, allowed, mostTries = 9, 5, 50, 2
	var nodes awstest.Builder
	var batch events.SQSEvent
	add := func(name string, first, count int) {
		nodes.Nodes(name, "prod", first, count, "Pool="+name)
		batch.Records = append(batch.Records, awstest.Message(name, launch(first, count), 1))
	}
	for p := range pools {
		add(fmt.Sprint("pool", p), p*poolSize, poolSize)
	}
	add("allowed", pools*poolSize, allowed)
	b.labelAll(numberedLabels(4, "x"))
	b.denies = ofNodes(func(n int) bool { return n < pools*poolSize })
	account := b.denyingAccount(&nodes)

	var r result
	for try := 1; try <= mostTries; try++ {
		for _, m := range batch.Records {
			m.Attributes["ApproximateReceiveCount"] = strconv.Itoa(try)
		}
		r = b.side(tagger, account, string(must(json.Marshal(batch))))()
		b.show(fmt.Sprint("nine pools, beside an allowed launch, try ", try), r).withUntagged()
		batch.Records = slices.DeleteFunc(batch.Records, func(m events.SQSMessage) bool {
			return !strings.Contains(r.lastAnswer, strconv.Quote(m.MessageId))
		})
		if r.untagged == 0 || len(batch.Records) == 0 {
			break
		}
	}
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
	b.show("one of 11 groups, in a sweep", r).withUntagged()
	b.require("untagged resources and messages left", r.untagged+r.handedBack, 0)
}
