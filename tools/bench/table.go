package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/resource"
)

// useTable deploys a configuration whose table has that many rows. The last gives the cluster prod its cost centre.
func (b *bench) useTable(rows int) {
	var table strings.Builder
	table.WriteString("Account,Cluster,Namespace,Cost centre\n")
	for n := range rows - 1 {
		fmt.Fprintf(&table, "%012d,cluster-%d,namespace-%d,%04d\n", n%40, n%500, n, n%300)
	}
	table.WriteString(awstest.AccountID + ",prod,,0012\n")
	content := config.Layer{
		Config: []byte("costTags: [CostCenter]\ntables: [{file: f.csv, match: {account: Account, cluster: Cluster, namespace: Namespace}, labels: {CostCenter: Cost centre}}]"),
		Files:  map[string][]byte{"f.csv": []byte(table.String())},
	}
	path := b.path(content.Digest() + config.LayerExtension)
	must(0, os.WriteFile(path, content.Encode(), 0o600))
	b.env = []string{"CLUSTERTAG_CONFIG=" + path}
	b.labels = func(int) resource.Tags { return resource.Tags{"CostCenter": "0012"} }
}

func (b *bench) largeTable() {
	sweep := func(rows int) result {
		b.useTable(rows)
		nodes := func() *awstest.Account { return group(10_000) }
		return show(fmt.Sprintf("a sweep of 10,000 nodes, with %d rows", rows), b.function(nodes, "tagger", awstest.Batch(awstest.Sweep(awstest.AccountID, awstest.Region))))
	}
	small, large := sweep(50), sweep(50_000)
	checkLimit(b, "untagged resources with a table", small.untagged+large.untagged, 0)
	checkLimit(b, "time for a thousand times the rows", large.took.Seconds()/small.took.Seconds(), 1.5)
}

func (b *bench) coldStartWithTable() {
	b.useTable(1000)
	b.compareColdStarts()
}
