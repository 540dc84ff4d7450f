package main

import (
	"fmt"
	"log"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/resource"
)

// These benchmarks give the functions a configuration with tables.

// deploy has "init" put a configuration into the layer, and gives the functions that file.
func (b *bench) deploy(config string) {
	b.runCommand("init", "--new-stack", "--config", b.writeFile("tags.yaml", config))
	files := must(filepath.Glob(filepath.Join(b.dir, "layer", "*.pack")))
	if len(files) != 1 {
		log.Fatalf("%s: init left %d files in the layer, want 1", b.name, len(files))
	}
	b.env = []string{"CLUSTERTAG_CONFIG=" + files[0]}
}

// withTable returns a copy of the benchmark whose configuration has a table of that many rows. The last gives the cluster prod its cost centre.
func (b *bench) withTable(rows int) *bench {
	var table strings.Builder
	table.WriteString("Account,Cluster,Namespace,Cost centre\n")
	for n := range rows - 1 {
		fmt.Fprintf(&table, "%012d,cluster-%d,namespace-%d,%04d\n", n%40, n%500, n, n%300)
	}
	table.WriteString(awstest.AccountID + ",prod,,0012\n")
	b = b.withoutConfiguration()
	b.writeFile("f.csv", table.String())
	b.deploy("costTags: [CostCenter]\ntables: [{file: f.csv, match: {account: Account, cluster: Cluster, namespace: Namespace}, labels: {CostCenter: Cost centre}}]")
	b.labels = func(int) resource.Tags { return resource.Tags{"CostCenter": "0012"} }
	return b
}

func coldStartWithTable(b *bench) {
	b.compareColdStarts("cold start with 1,000 rows", b.withTable(1000), 1.5)
}

func largeTable(b *bench) {
	small, large := inTurns(runs, b.withTable(50).sweep(groupOf10000), b.withTable(50_000).sweep(groupOf10000))
	b.show("sweep of 10,000 nodes, 50 rows in a table", small).limitCalls(82)
	b.show("with 50,000 rows", large).limitCalls(82).limit(large.cpuRatio(small), "times", 1.5)
	b.require("untagged resources", small.untagged+large.untagged, 0)
}

// largestTables starts the functions on tables that are at the limits for rows and cells, and within 5% of the limit for all bytes.
func largestTables(b *bench) {
	const tables, rows = 4, 250_000
	const heading, rowOfProd = "Cluster,A,B,C,D,E\n", "prod,x,x,x,x,x\n"
	config := "tables:\n"
	for t := range tables {
		var table strings.Builder
		for n := range rows - 1 {
			cluster := strconv.FormatInt(int64(t*rows+n), 36) // four characters, and none is as high as "prod"
			fmt.Fprintf(&table, "%04s,%[2]x,%[2]x,%[2]x,%[2]x,%[2]x\n", cluster, n%16)
		}
		file := fmt.Sprint(t, ".csv")
		b.writeFile(file, heading+table.String()+rowOfProd)
		config += "- {file: " + file + ", match: {cluster: Cluster}, labels: {Key0: A, Key1: B, Key2: C, Key3: D, Key4: E}}\n"
	}
	b.deploy(config)
	b.labels = func(int) resource.Tags { return numberedLabels(5, "x") }

	tagged := b.side(tagger, oneNode, awstest.Batch(launch(0, 1)))()
	queued := b.count(oneNode(), func() result { return b.invoke(sweeper, "{}") })
	b.show("the tagger's start on the largest tables", tagged).limitMB(tagger.mostMB())
	b.show("the sweeper's", queued).limitMB(sweeper.mostMB())
	b.require("untagged resources", tagged.untagged, 0)
	b.require("sweeps that were queued", len(b.server.Sent()), 1)

	// If a limit is raised, the tables above are no longer the largest.
	b.writeFile("more.csv", heading+rowOfProd)
	larger := b.writeFile("larger.yaml", config+"- {file: more.csv, match: {cluster: Cluster}, labels: {Key0: A}}\n")
	answer, err := b.withoutConfiguration().command("init", "--new-stack", "--config", larger).CombinedOutput()
	if err == nil || !strings.Contains(string(answer), "the tables have more than") {
		b.miss("init does not refuse one more row as too many: %.200q", answer)
	}
}
