package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/resource"
)

// taggerTimeout is what the template gives the tagger.
const taggerTimeout = 2 * time.Minute

// denying returns a maker of accounts that refuse what b.denies says.
func (b *bench) denying(nodes func() *awstest.Builder, namesResource bool) func() *awstest.Account {
	return func() *awstest.Account {
		a := nodes().Build()
		a.Before = awstest.Policy{Code: "UnauthorizedOperation", NamesResource: namesResource, Denies: b.denies}.Check
		return a
	}
}

// deliver invokes the tagger with a launch of the account's nodes, and once more if the message is handed back.
// It returns the first try. A try is run only once, because its writes depend on nothing but the time that it has.
func (b *bench) deliver(name string, a *awstest.Account) result {
	b.timeout = taggerTimeout
	payload := awstest.Batch(launch(0, len(a.State().Reservations)))
	try := func(label string) result {
		return show(label, b.measure(a, func() result { return b.invoke("tagger", b.env, payload) }))
	}
	first := try("clustertag, " + name)
	last := first
	if first.handedBack > 0 {
		last = try("  its second try")
	}
	checkLimit(b, "untagged resources after the first try, "+name, first.untagged, 0)
	checkLimit(b, "messages left after two tries, "+name, last.handedBack, 0)
	return first
}

// labelAll has the function write the same labels on every node.
func (b *bench) labelAll(labels resource.Tags) {
	b.env = []string{"CLUSTERTAG_CLOUD_LABELS=" + labels.String()}
	b.labels = func(int) resource.Tags { return labels }
}

func oneCluster() *awstest.Builder { return new(awstest.Builder).Nodes("nodes", "prod", 0, 1000, "") }

// deniedEverywhere measures a denial that leaves nothing to find, on each shape of launch.
func (b *bench) deniedEverywhere(what string) {
	for _, c := range []struct {
		name                    string
		clusters                int
		ownNames, namesResource bool
	}{
		{name: "one cluster", clusters: 1},
		{name: "the errors name a resource", clusters: 1, namesResource: true},
		{name: "a Name for each node", clusters: 1, ownNames: true},
		{name: "20 clusters", clusters: 20},
	} {
		b.labelAll(resource.Tags{"Team": "web"})
		nodes, classes := awstest.Clusters(c.clusters, 1000), 4*c.clusters // two keys on two kinds
		if c.ownNames {
			nodes, classes = nodes.OwnNames(), classes+c.clusters
			b.env = append(b.env, "CLUSTERTAG_DEFAULT_NAME=true")
			b.labels = func(n int) resource.Tags {
				return resource.Tags{"Team": "web", "Name": "node-" + awstest.InstanceID(n)}
			}
		}
		r := b.deliver(c.name, b.denying(func() *awstest.Builder { return nodes }, c.namesResource)())
		checkLimit(b, "writes with "+what+" denied, "+c.name, r.writes, 8*classes)
	}
}

func (b *bench) allDenied() {
	b.denies = func(_, _, _ string) bool { return true }
	show("one instance at a time", b.function(b.denying(oneCluster, false), "bare", launch(0, 1000)))
	b.deniedEverywhere("everything")
}

func (b *bench) labelsDenied() {
	b.denies = func(_, key, _ string) bool { return !resource.IsClusterTag(key) }
	b.deniedEverywhere("the labels")
}

func ofNodes(denied func(n int) bool) func(id, _, _ string) bool {
	return func(id, _, _ string) bool { return denied(awstest.NodeNumber(id)) }
}

func (b *bench) partlyDenied() {
	for _, c := range []struct {
		name   string
		nodes  func() *awstest.Builder
		denies func(id, key, value string) bool
	}{
		{"one of three clusters", func() *awstest.Builder { return awstest.Clusters(3, 1000) }, func(_, key, _ string) bool { return strings.HasSuffix(key, "/c1") }},
		{"four nodes of a second cluster", func() *awstest.Builder {
			return new(awstest.Builder).Nodes("locked", "other", 0, 4, "").Nodes("nodes", "prod", 4, 996, "")
		}, ofNodes(func(n int) bool { return n < 4 })},
		{"every 50th node", oneCluster, ofNodes(func(n int) bool { return n%50 == 0 })},
	} {
		b.denies = c.denies
		account := b.denying(c.nodes, true)
		b.deliver(c.name, account())
		b.measureAlternatives(account)
	}
}

// littleAllowed measures policies that deny most tags, and whose errors name no resource.
func (b *bench) littleAllowed() {
	twenty := resource.Tags{}
	for n := range 20 {
		twenty[fmt.Sprint("Key", n)] = "x"
	}
	isLocked := func(n int) bool { return n%10 != 3 }
	for _, c := range []struct {
		name   string
		nodes  *awstest.Builder
		labels resource.Tags
		denies func(id, key, value string) bool
	}{
		{"1 label of 20", oneCluster(), twenty, func(_, key, _ string) bool { return key != "Key13" }},
		{"1 label of 3, on the volumes of 1 cluster of 5", awstest.Clusters(5, 1000), awstest.Tags("A=x B=x C=x"), func(id, key, _ string) bool {
			return key != "B" || !strings.HasPrefix(id, "vol-") || awstest.NodeNumber(id)/200 != 3
		}},
		{"10% of 400 nodes, by a tag", awstest.Clusters(1, 400).OwnTag("Locked", func(n int) string { return fmt.Sprint(isLocked(n)) }),
			awstest.Tags("Team=web"), ofNodes(isLocked)},
		{"a label, but no key of 40 clusters", awstest.Clusters(40, 400), awstest.Tags("Team=web"), func(_, key, _ string) bool { return resource.IsClusterTag(key) }},
	} {
		b.labelAll(c.labels)
		b.denies = c.denies
		b.deliver(c.name, b.denying(func() *awstest.Builder { return c.nodes }, false)())
	}
}
