package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"maps"
	"strings"
	"time"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/resource"
)

// These benchmarks run the command.

// trailLog replays one CloudTrail log file, in which a tenth of the records are
// launches of the same 1,000 nodes over and over.
func trailLog(b *bench) {
	var records strings.Builder
	for n := range 10_000 {
		name, response := "DescribeInstances", "null"
		if n%10 == 0 {
			name, response = "RunInstances", fmt.Sprintf(`{"instancesSet":{"items":[{"instanceId":%q}]}}`, awstest.InstanceID(n/10))
		}
		fmt.Fprintf(&records, `{"eventSource":"ec2.amazonaws.com","eventName":%q,"awsRegion":%q,"recipientAccountId":%q,"responseElements":%s,"requestParameters":{"filterSet":{"items":[%s{}]}}},`,
			name, awstest.Region, awstest.AccountID, response, strings.Repeat(`{"name":"tag:Name","valueSet":{"items":[{"value":"node"}]}},`, 14))
	}
	replay := func(megabytes int) func() result {
		return func() result {
			return b.measure(groupOf1000(), func() result { return b.replayLog(records.String(), megabytes) })
		}
	}
	small, large := smallAndLarge(replay(100), replay(1024))
	b.show("replay of a 100 MB log", small).limitCalls(13)
	b.show("of 1 GB", large).limitCalls(13).limit(large.cpuRatio(small), "times", 12).limit(large.peakMB/small.peakMB, "times the memory", 1.2)
	b.require("untagged resources", small.untagged+large.untagged, 0)
}

// replayLog pipes in a log file that repeats the records until it has the size.
func (b *bench) replayLog(records string, megabytes int) result {
	cmd := b.command("replay", "-", "--yes")
	stdin, start := must(cmd.StdinPipe()), time.Now()
	must(0, cmd.Start())
	written := must(io.WriteString(stdin, `{"Records":[`))
	for written < megabytes<<20 {
		written += must(io.WriteString(stdin, records))
	}
	must(io.WriteString(stdin, `{"eventSource":"s3.amazonaws.com","eventName":"GetObject"}]}`))
	peak := peakMB(cmd) // of reading the log
	must(0, stdin.Close())
	must(0, cmd.Wait())
	return result{took: time.Since(start), cpu: cpuTime(cmd), peakMB: peak}
}

// goneFleets replays launches of one node each, by fleets that are gone. It uses the
// embedded account, because the server does not answer a missing fleet with EC2's error.
func goneFleets(b *bench) {
	yesterday := awstest.Now() // a fleet of a recent event would be late, not gone
	yesterday.Time = yesterday.Time.AddDate(0, 0, -1)
	replay := func(fleets int) func() result {
		var account awstest.Builder
		var events []string
		for n := range fleets {
			account.Node(n, resource.Tags{resource.FleetKey: awstest.FleetID(n), resource.ClusterKey("prod"): resource.Owned}, nil)
			events = append(events, yesterday.CreateFleet(awstest.FleetID(n), awstest.InstanceID(n)))
		}
		stateFile := b.writeState(fmt.Sprint(fleets, ".json"), &account)
		eventFile := b.writeFile(fmt.Sprint(fleets, ".jsonl"), strings.Join(events, "\n"))
		return func() result {
			r, report := b.runCommand("replay", eventFile, "--state", stateFile, "--yes", "--output", "json")
			r.untagged = fleets - strings.Count(report, `"status": "written"`) // only the volumes lack a tag
			return r
		}
	}
	few, many := inTurns(runs, replay(1000), replay(4000))
	b.show("replay of 1,000 `CreateFleet` events, fleets gone", few)
	b.show("of 4,000", many).limit(many.cpuRatio(few), "times", 4.8)
	b.require("untagged resources", few.untagged+many.untagged, 0)
}

// mixedClusters returns nodes of clusters with one group each. As on AWS, every page has nodes of every cluster.
func mixedClusters(clusters, nodes int, groupTags, nodeTags func(cluster string) resource.Tags) *awstest.Builder {
	var account awstest.Builder
	members := make([][]string, clusters)
	for n := range nodes {
		c := n % clusters
		cluster := fmt.Sprint("c", c)
		account.Node(n, nodeTags(cluster).With(resource.GroupKey, fmt.Sprint("g", c)), nodeTags(cluster))
		members[c] = append(members[c], awstest.InstanceID(n))
	}
	for c := range clusters {
		account.Group(fmt.Sprint("g", c), groupTags(fmt.Sprint("c", c)), members[c]...)
	}
	return &account
}

func owned(cluster string) resource.Tags {
	return resource.Tags{resource.ClusterKey(cluster): resource.Owned}
}

func undo(b *bench) {
	a := mixedClusters(20, 5000, owned, func(string) resource.Tags { return nil }).Build()
	before := a.Tags()
	command := func(args ...string) func() result {
		return func() result {
			r, _ := b.runCommand(args...)
			return r
		}
	}
	swept := b.measure(a, command("sweep", "--yes", "--journal", "sweep.jsonl"))
	undone := b.count(a, command("undo", "sweep.jsonl", "--yes"))
	if !maps.EqualFunc(a.Tags(), before, maps.Equal) {
		log.Fatal("undo: the tags are not as they were before the sweep")
	}
	b.show("sweep of 5,000 nodes in 20 clusters", swept).limit(float64(swept.writes), "writes", 20)
	b.show("its undo", undone).limit(float64(undone.writes), "writes", 25)
	b.require("untagged resources after the sweep", swept.untagged, 0)
}

// propagate previews a sweep whose groups are to get a cluster key that propagates. For that, each group's instances must be
// read and examined, once. The CPU times are compared on the embedded account, as parsing the server's answers would hide the rest.
func propagate(b *bench) {
	const groups, pageSize = 20, 1000
	account := func(nodes int) *awstest.Builder {
		return mixedClusters(groups, nodes, func(cluster string) resource.Tags { return resource.Tags{"KubernetesCluster": cluster} }, owned)
	}
	preview := func(wantPropagating int, flags ...string) func() result {
		return func() result {
			r, report := b.runCommand(append([]string{"sweep", "--tag-groups", "--output", "json"}, flags...)...)
			b.require("groups whose key would propagate", strings.Count(report, `"propagate": [`), wantPropagating)
			return r
		}
	}
	clusterKey := "--propagate=" + resource.ClusterKey("*")
	served := b.count(account(10_000).Build(), preview(groups, clusterKey))
	b.show("preview of 10,000 nodes in 20 groups, with `propagate`", served).
		limit(float64(served.byAction["ec2:DescribeInstances"]), "reads of instances", 10_000/pageSize+groups)

	stateFile := "--state=" + b.writeState("account.json", account(50_000))
	without, with := inTurns(runs, preview(0, stateFile), preview(groups, stateFile, clusterKey))
	b.show("preview of 50,000 nodes in a state file", without)
	b.show("with `propagate`", with).limit(with.cpuRatio(without), "times", 1.5)
}

func (b *bench) writeState(name string, account *awstest.Builder) string {
	return b.writeFile(name, string(must(json.Marshal(account.State))))
}
