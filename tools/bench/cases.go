package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/resource"
)

const runs = 3

// measure runs a side on an account. Afterwards each instance and volume may have gained its
// group's cluster key and b.labels, each interface b.labels, and nothing else.
func (b *bench) measure(a *awstest.Account, side func() result) result {
	b.server.Accounts = map[string]*awstest.Account{awstest.AccountID: a}
	before := a.Tags()
	r := side()
	byAction, total := a.Calls()
	r.calls, r.writes = total, byAction["ec2:CreateTags"]
	for id, got := range a.Tags() {
		n := awstest.NodeNumber(id)
		want := maps.Clone(before[id])
		if n >= 0 {
			if !resource.NetworkInterface.Spec().ValidID(id) {
				maps.Copy(want, before[before[awstest.InstanceID(n)][resource.GroupKey]])
			}
			if b.labels != nil {
				maps.Copy(want, b.labels(n))
			}
		}
		lacking, allowed := false, false
		for key, value := range want {
			if !got.Has(key) {
				delete(want, key)
				lacking, allowed = true, allowed || b.denies == nil || !b.denies(id, key, value)
			}
		}
		if !maps.Equal(got, want) {
			log.Fatalf("%s ends up with %s, want %s", id, got, want)
		}
		if allowed {
			r.untagged++
		} else if lacking {
			r.denied++
		}
	}
	return r
}

func group(nodes int) *awstest.Account {
	return new(awstest.Builder).Nodes("nodes", "prod", 0, nodes, "").Build()
}

func launch(first, nodes int) string {
	return awstest.Now().RunInstances(awstest.InstanceIDs(first, nodes)...)
}

func (b *bench) function(account func() *awstest.Account, binary string, payloads ...string) result {
	return median(func() result {
		return b.measure(account(), func() result { return b.invoke(binary, b.env, payloads...) })
	})
}

// measureAlternatives shows the one-at-a-time handler and Cloud Custodian on a launch of 1,000, and returns Custodian's results.
func (b *bench) measureAlternatives(account func() *awstest.Account) (peer []result) {
	show("one instance at a time", b.function(account, "bare", launch(0, 1000)))
	for _, p := range custodianPolicies(account()) {
		if b.custodian != "" {
			peer = append(peer, show("Cloud Custodian, "+p[0], median(func() result { return b.measure(account(), func() result { return b.runCustodian(p[1]) }) })))
		}
	}
	return peer
}

func groupOf1000() *awstest.Account { return group(1000) }

func (b *bench) oneBatch() {
	r := show("clustertag", b.function(groupOf1000, "tagger", awstest.Batch(launch(0, 1000))))
	for _, peer := range b.measureAlternatives(groupOf1000) {
		checkLimit(b, "resources that Custodian left untagged", peer.untagged, 0)
		checkLimit(b, "time relative to Custodian's", r.took.Seconds()/peer.took.Seconds(), 1)
	}
	checkLimit(b, "calls for one batch", r.calls, 13)
	checkLimit(b, "untagged resources after one batch", r.untagged, 0)
	checkLimit(b, "MB for one batch", r.peakMB, 64)
}

func (b *bench) separateEvents() {
	var events, batches []string
	for n := range 1000 {
		events = append(events, launch(n, 1))
	}
	for chunk := range slices.Chunk(events, 100) {
		batches = append(batches, awstest.Batch(chunk...))
	}
	r := show("clustertag", b.function(groupOf1000, "tagger", batches...))
	show("one instance at a time", b.function(groupOf1000, "bare", events...))
	checkLimit(b, "calls for separate events", r.calls, 50)
	checkLimit(b, "untagged resources after separate events", r.untagged, 0)
}

// expiredLaunch is the launch of 1,000 as an event that is past its retries.
func expiredLaunch() string {
	return awstest.Origin{Account: awstest.AccountID, Region: awstest.Region}.RunInstances(awstest.InstanceIDs(0, 1000)...)
}

func (b *bench) deadID() {
	dead := awstest.InstanceID(617)
	account := func(message string) func() *awstest.Account {
		return func() *awstest.Account {
			a := groupOf1000()
			a.Before = func(_ context.Context, c awstest.Call) error {
				if slices.Contains(c.Resources, dead) {
					return awstest.Error("InvalidInstanceID.NotFound", message)
				}
				return nil
			}
			return a
		}
	}
	naming := account("The instance ID '" + dead + "' does not exist")
	named := show("clustertag, the error names the id", b.function(naming, "tagger", awstest.Batch(expiredLaunch())))
	unnamed := show("clustertag, it does not", b.function(account("An ID does not exist"), "tagger", awstest.Batch(expiredLaunch())))
	b.measureAlternatives(naming)
	checkLimit(b, "more calls for a named id", named.calls-13, 1)
	checkLimit(b, "more calls for an unnamed id", unnamed.calls-13, 25)
	checkLimit(b, "untagged resources beside a dead id", max(named.untagged, unnamed.untagged)-1, 0)
}

func (b *bench) coldStart() {
	b.compareColdStarts()
	size := func(name string) float64 { return float64(must(os.Stat(b.path(name))).Size()) / (1 << 20) }
	fmt.Printf("  zips for arm64: clustertag %.2f MB, the bare function %.2f MB\n", size("tagger.zip"), size("bare.zip"))
	checkLimit(b, "the zip relative to the bare function's", size("tagger.zip")/size("bare.zip"), 1.25)
}

func (b *bench) compareColdStarts() {
	var ours, theirs []result
	withoutLabels := *b
	withoutLabels.labels = nil
	for range 51 { // in turns, so that a drift in the machine's speed hits both
		ours = append(ours, b.measure(group(1), func() result { return b.invoke("tagger", b.env, launch(0, 1)) }))
		theirs = append(theirs, withoutLabels.measure(group(1), func() result { return b.invoke("bare", []string{"SAME_CALLS=1"}, launch(0, 1)) }))
	}
	tagger, bare := show("clustertag", medianOf(ours)), show("a bare function", medianOf(theirs))
	checkLimit(b, "untagged resources after a cold start", tagger.untagged+bare.untagged, 0)
	checkLimit(b, "cold start relative to the bare function's", tagger.took.Seconds()/bare.took.Seconds(), 1.25)
}

func (b *bench) sweep() {
	sweep := awstest.Batch(awstest.Sweep(awstest.AccountID, awstest.Region))
	clusters := func(nodes int) func() *awstest.Account {
		return func() *awstest.Account {
			var builder awstest.Builder
			for c := range 20 {
				builder.Nodes(fmt.Sprint("nodes", c), fmt.Sprint("c", c), c*nodes/20, nodes/20, fmt.Sprintf("kubernetes.io/cluster/c%d=owned", c))
			}
			return builder.Build()
		}
	}
	small := show("10,000 nodes that lack nothing", b.function(clusters(10_000), "tagger", sweep))
	lacking := show("10,000 nodes that lack their tag", b.function(func() *awstest.Account { return group(10_000) }, "tagger", sweep))
	large := show("100,000 nodes that lack nothing", b.function(clusters(100_000), "tagger", sweep))
	checkLimit(b, "calls for a sweep", small.calls, 65)
	checkLimit(b, "writes where nothing lacks", small.writes+large.writes, 0)
	checkLimit(b, "untagged resources after a sweep", lacking.untagged, 0)
	checkLimit(b, "MB for a sweep", max(small.peakMB, lacking.peakMB), 96)
	checkLimit(b, "time for ten times the nodes", large.took.Seconds()/small.took.Seconds(), 12)
}

// trailLog replays one CloudTrail log file, in which a tenth of the records are
// launches of the same 1,000 nodes over and over.
func (b *bench) trailLog() {
	var records strings.Builder
	for n := range 10_000 {
		name, response := "DescribeInstances", "null"
		if n%10 == 0 {
			name, response = "RunInstances", fmt.Sprintf(`{"instancesSet":{"items":[{"instanceId":%q}]}}`, awstest.InstanceID(n/10))
		}
		fmt.Fprintf(&records, `{"eventSource":"ec2.amazonaws.com","eventName":%q,"awsRegion":%q,"recipientAccountId":%q,"responseElements":%s,"requestParameters":{"filterSet":{"items":[%s{}]}}},`,
			name, awstest.Region, awstest.AccountID, response, strings.Repeat(`{"name":"tag:Name","valueSet":{"items":[{"value":"node"}]}},`, 14))
	}
	replay := func(megabytes int) result {
		return median(func() result {
			return b.measure(groupOf1000(), func() result {
				cmd := exec.Command(b.path("clustertag"), "replay", "-", "--yes")
				cmd.Env = awstest.Environment(b.endpoint)
				stdin, start := must(cmd.StdinPipe()), time.Now()
				must(0, cmd.Start())
				written := must(io.WriteString(stdin, `{"Records":[`))
				for written < megabytes<<20 {
					written += must(io.WriteString(stdin, records.String()))
				}
				must(io.WriteString(stdin, `{"eventSource":"s3.amazonaws.com","eventName":"GetObject"}]}`))
				peak := peakMB(cmd) // of reading the log
				must(0, stdin.Close())
				must(0, cmd.Wait())
				return result{took: time.Since(start), peakMB: peak}
			})
		})
	}
	small, large := show("100 MB", replay(100)), show("1 GB", replay(1024))
	checkLimit(b, "untagged resources after a log", small.untagged+large.untagged, 0)
	checkLimit(b, "time for ten times the log", large.took.Seconds()/small.took.Seconds(), 12)
	checkLimit(b, "memory for ten times the log", large.peakMB/small.peakMB, 1.2)
}
