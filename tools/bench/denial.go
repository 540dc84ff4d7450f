package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-lambda-go/events"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/resource"
)

// denial is a launch in an account that refuses some writes.
type denial struct {
	name          string
	nodes         func() *awstest.Builder
	labels        resource.Tags
	ownNames      bool // each instance has a Name, which its volume is to get
	denies        func(id, key, value string) bool
	namesResource bool // an error names a resource that is denied

	// A launch that the pace holds up has a limit on its writes in place of one on its calls, because
	// the machine's load decides how many of its reads become too old and are repeated.
	mostCalls, mostWrites int
	comesAgain            bool // its search takes longer than the function has
}

// writesInOneTry is what the pace allows in the function's time.
const writesInOneTry = 30 + 3*110

func denials() (all []benchmark) {
	everything := func(_, _, _ string) bool { return true }
	labels := func(_, key, _ string) bool { return !isClusterKey(key) && key != resource.RecordKey }
	for _, d := range slices.Concat(
		partlyDenied, littleAllowed,
		deniedEverywhere("all labels", labels, 27, 32, 31, 300),
		deniedEverywhere("everything", everything, 41, 43, 46, writesInOneTry),
	) {
		c := benchmark{"denied: " + d.name, alone, d.run}
		if d.mostWrites > 0 {
			c.schedule = waiting
		}
		all = append(all, c)
	}
	return all
}

func isClusterKey(key string) bool { return strings.HasPrefix(key, resource.ClusterKey("")) }

func clusters(count, nodes int) func() *awstest.Builder {
	return func() *awstest.Builder { return awstest.Clusters(count, nodes) }
}

func ofNodes(denied func(n int) bool) func(id, _, _ string) bool {
	return func(id, _, _ string) bool { return denied(awstest.NodeNumber(id)) }
}

// partlyDenied has policies that allow most tags.
var partlyDenied = []denial{{
	name: "one of three clusters", mostCalls: 29, namesResource: true,
	nodes:  clusters(3, 1000),
	denies: func(_, key, _ string) bool { return strings.HasSuffix(key, "/c1") },
}, {
	name: "the 4 nodes of a second cluster", mostCalls: 27, namesResource: true,
	nodes: func() *awstest.Builder {
		return new(awstest.Builder).Nodes("locked", "other", 0, 4, "").Nodes("nodes", "prod", 4, 996, "")
	},
	denies: ofNodes(func(n int) bool { return n < 4 }),
}, {
	name: "every 50th node", mostWrites: 159, namesResource: true,
	nodes:  clusters(1, 1000),
	denies: ofNodes(func(n int) bool { return n%50 == 0 }),
}}

func isLocked(node int) bool { return node%10 != 3 }

// littleAllowed has policies that deny most tags.
var littleAllowed = []denial{{
	name: "90% of 400 nodes, by a tag", mostCalls: 42,
	nodes: func() *awstest.Builder {
		return awstest.Clusters(1, 400).OwnTag("Locked", func(n int) string { return fmt.Sprint(isLocked(n)) })
	},
	labels: awstest.Tags("Team=web"),
	denies: ofNodes(isLocked),
}, {
	name: "19 labels of 20", mostWrites: 244,
	nodes:  clusters(1, 1000),
	labels: numberedLabels(20, "x"),
	denies: func(_, key, _ string) bool { return key != "Key13" && key != resource.RecordKey },
}, {
	name: "all but one label on one cluster's volumes", mostWrites: 287,
	nodes:  clusters(5, 1000),
	labels: awstest.Tags("A=x B=x C=x"),
	denies: func(id, key, _ string) bool {
		return key != resource.RecordKey && (key != "B" || !strings.HasPrefix(id, "vol-") || awstest.NodeNumber(id)/200 != 3)
	},
}, {
	name: "all labels and the record", mostWrites: 40,
	nodes:  clusters(1, 1000),
	labels: awstest.Tags("Team=web"),
	denies: func(_, key, _ string) bool { return !isClusterKey(key) },
}, {
	name: "the keys of 40 clusters", mostWrites: writesInOneTry, comesAgain: true,
	nodes:  clusters(40, 400),
	labels: awstest.Tags("Team=web"),
	denies: func(_, key, _ string) bool { return isClusterKey(key) },
}}

// deniedEverywhere returns a denial that leaves nothing to find, on each shape of launch. It takes the limit of each.
func deniedEverywhere(what string, denies func(id, key, value string) bool, oneCluster, namesResource, ownNames, manyClusters int) []denial {
	shapes := []denial{
		{name: "one cluster", nodes: clusters(1, 1000), mostCalls: oneCluster},
		{name: "errors name a resource", nodes: clusters(1, 1000), namesResource: true, mostCalls: namesResource},
		{name: "own names", nodes: clusters(1, 1000), ownNames: true, mostCalls: ownNames},
		{name: "20 clusters", nodes: clusters(20, 1000), mostWrites: manyClusters, comesAgain: manyClusters == writesInOneTry},
	}
	for i := range shapes {
		d := &shapes[i]
		d.name, d.labels, d.denies = what+", "+d.name, awstest.Tags("Team=web"), denies
	}
	return shapes
}

func (d denial) account() *awstest.Account {
	nodes := d.nodes()
	if d.ownNames {
		nodes.OwnNames()
	}
	a := nodes.Build()
	a.Before = awstest.Policy{Code: "UnauthorizedOperation", NamesResource: d.namesResource, Denies: d.denies}.Check
	return a
}

// lastTry is the queue's maxReceiveCount.
const lastTry = 20

// run invokes the tagger with a launch of the account's nodes. If the message is to come again, it comes once more, as its last try.
// A try is run only once, because its writes depend on nothing but the time that it has.
func (d denial) run(b *bench) {
	b.denies = d.denies
	b.labelAll(d.labels)
	if d.ownNames {
		b.env = append(b.env, "CLUSTERTAG_DEFAULT_NAME=true")
		b.labels = func(n int) resource.Tags {
			return resource.Tags{"Team": "web", "Name": "node-" + awstest.InstanceID(n)}
		}
	}
	a := d.account()
	try := func(number int) result {
		message := awstest.Message("0", launch(0, len(a.State().Reservations)), number)
		return b.side(tagger, func() *awstest.Account { return a }, string(must(json.Marshal(events.SQSEvent{Records: []events.SQSMessage{message}}))))()
	}
	r := try(1)
	if d.mostWrites > 0 {
		b.show(d.name, r).limit(float64(r.writes), "writes", float64(d.mostWrites))
	} else {
		b.show(d.name, r).limitCalls(d.mostCalls)
	}
	b.require("untagged resources after the first try", r.untagged, 0)
	if r.handedBack > 0 && d.comesAgain {
		r = try(lastTry)
	}
	b.require("messages left", r.handedBack, 0)
}

func otherToolsWithDenials(b *bench) {
	for _, d := range partlyDenied {
		b.denies = d.denies
		b.showAlternatives(d.name, d.account)
	}
	all := denial{nodes: clusters(1, 1000), denies: func(_, _, _ string) bool { return true }}
	b.denies = all.denies
	b.show("everything: one at a time", median(b.side(bare, all.account, launch(0, 1000))))
}
