package main

import (
	"fmt"
	"strings"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/tags"
)

// denying returns a maker of accounts that refuse what b.denies says.
func (b *bench) denying(nodes func() *awstest.Builder, namesResource bool) func() *awstest.Account {
	return func() *awstest.Account {
		a := nodes().Build()
		a.Before = awstest.Policy{Code: "UnauthorizedOperation", NamesResource: namesResource, Denies: b.denies}.Check
		return a
	}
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
		{name: "all three", clusters: 20, ownNames: true, namesResource: true},
	} {
		b.env = []string{"CLUSTERTAG_CLOUD_LABELS=Team=web", fmt.Sprint("CLUSTERTAG_DEFAULT_NAME=", c.ownNames)}
		b.labels = func(n int) tags.Set {
			if c.ownNames {
				return tags.Set{"Team": "web", "Name": "node-" + awstest.InstanceID(n)}
			}
			return tags.Set{"Team": "web"}
		}
		account := b.denying(func() *awstest.Builder {
			if c.ownNames {
				return awstest.Clusters(c.clusters, 1000).OwnNames()
			}
			return awstest.Clusters(c.clusters, 1000)
		}, c.namesResource)
		r := show("clustertag, "+c.name, b.function(account, "tagger", awstest.Batch(launch(0, 1000))))
		checkLimit(b, "calls with "+what+" denied, "+c.name, r.mostCalls, 60)
		checkLimit(b, "untagged resources with "+what+" denied, "+c.name, r.untagged, 0)
		checkLimit(b, "warnings with "+what+" denied, "+c.name, r.warns, 2)
	}
}

func (b *bench) allDenied() {
	b.denies = func(_, _, _ string) bool { return true }
	show("one instance at a time", b.function(b.denying(oneCluster, false), "bare", launch(0, 1000)))
	b.deniedEverywhere("everything")
}

func (b *bench) labelsDenied() {
	b.denies = func(_, key, _ string) bool { return !tags.IsClusterTag(key) }
	b.deniedEverywhere("the labels")
}

func (b *bench) partlyDenied() {
	nodes := func(denied func(n int) bool) func(id, _, _ string) bool {
		return func(id, _, _ string) bool { return denied(awstest.NodeNumber(id)) }
	}
	for _, c := range []struct {
		name      string
		nodes     func() *awstest.Builder
		denies    func(id, key, value string) bool
		mostCalls int // 0 for no limit
	}{
		{"one of three clusters", func() *awstest.Builder { return awstest.Clusters(3, 1000) }, func(_, key, _ string) bool { return strings.HasSuffix(key, "/c1") }, 100},
		{"four nodes of a second cluster", func() *awstest.Builder {
			return new(awstest.Builder).Nodes("locked", "other", 0, 4, "").Nodes("nodes", "prod", 4, 996, "")
		}, nodes(func(n int) bool { return n < 4 }), 0},
		{"every 50th node", oneCluster, nodes(func(n int) bool { return n%50 == 0 }), 0},
	} {
		fmt.Printf(" %s\n", c.name)
		b.denies = c.denies
		account := b.denying(c.nodes, true)
		r := show("clustertag", b.function(account, "tagger", awstest.Batch(launch(0, 1000))))
		b.measureAlternatives(account)
		checkLimit(b, "untagged resources beside "+c.name, r.untagged, 0)
		if c.mostCalls > 0 {
			checkLimit(b, "calls with "+c.name+" denied", r.mostCalls, c.mostCalls)
		}
	}
}
