package main

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/resource"
)

// These benchmarks run the tagger and the worker as they are deployed, with examples/everything.yaml, against a server with latency.

const (
	latency      = 400 * time.Millisecond
	workerMemory = 1024 // MB, as in the template
)

var wholeSweep = awstest.Sweep(awstest.AccountID, awstest.Region)

func everything() []string {
	return []string{"CLUSTERTAG_CONFIG=" + must(filepath.Abs("examples/everything.yaml")), "CLUSTERTAG_ROLE_NAME=member"}
}

func (b *bench) asTagger(payloads ...string) result {
	b.timeout = taggerTimeout
	return b.invoke("tagger", append(everything(), "CLUSTERTAG_PARTS_QUEUE_URL="+b.endpoint+"/parts"), payloads...)
}

// asWorker gives each message an invocation of its own.
func (b *bench) asWorker(bodies ...string) result {
	b.timeout = 0
	var payloads []string
	for _, body := range bodies {
		payloads = append(payloads, awstest.Batch(body))
	}
	return b.invoke("tagger", everything(), payloads...)
}

// measureLabels runs a side on accounts. It counts the resources that end up without the account's cost centre or a cluster's team.
func (b *bench) measureLabels(accounts map[string]*awstest.Account, side func() result) result {
	b.server.Accounts = accounts
	r := side()
	for _, a := range accounts {
		byAction, total := a.Calls()
		r.calls += total
		r.writes += byAction["ec2:CreateTags"]
		for id, s := range a.Tags() {
			isGroup := s.Has(resource.EKSNodegroupKey)
			if !isGroup && (s["CostCenter"] != "0012" || !strings.HasPrefix(s["Team"], "team")) {
				r.untagged++
			} else if !isGroup && len(s.Clusters()) == 1 && s["Team"] != "team"+s.Clusters()[0][1:] {
				must(0, fmt.Errorf("%s ends up with %s", id, s))
			}
		}
	}
	return r
}

func withLatency(b *awstest.Builder) map[string]*awstest.Account {
	a := b.Build()
	a.Before = awstest.Latency(latency)
	return map[string]*awstest.Account{awstest.AccountID: a}
}

// untaggedRegion has 100 clusters, whose resources have no label yet. Each node has an interface. There are 10,000
// persistent volumes with 10 snapshots each, of which every page has some of every cluster.
func untaggedRegion(nodes int, disksHaveLabels bool) *awstest.Builder {
	const clusters, disks = 100, 10_000
	b := awstest.EKSClusters(clusters, nodes)
	for n := range nodes {
		b.Interface(n, nil)
	}
	for n := range disks {
		cluster := n % clusters
		own := resource.Tags{"kubernetes.io/created-for/pvc/namespace": "shop", resource.ClusterKey(fmt.Sprint("c", cluster)): resource.Owned}
		if disksHaveLabels {
			maps.Copy(own, resource.Tags{"CostCenter": "0012", "Team": fmt.Sprint("team", cluster), "Namespace": "shop"})
		}
		disk := b.Disk(n, awstest.InstanceID(cluster*nodes/clusters), own)
		for s := range 10 {
			b.Snapshot(10*n+s, disk, nil)
		}
	}
	return b
}

func (b *bench) largeRegion() {
	r := show("20,000 nodes and 100,000 snapshots, without labels", b.measureLabels(withLatency(untaggedRegion(20_000, false)), func() result { return b.asWorker(wholeSweep) }))
	checkLimit(b, "MB for a large region", r.peakMB, workerMemory/2)
	checkLimit(b, "untagged resources after one invocation", r.untagged+r.handedBack, 0)
}

func (b *bench) manySnapshots() {
	accounts := withLatency(untaggedRegion(100, true))
	var writes atomic.Int32
	accounts[awstest.AccountID].After = func(_ context.Context, c awstest.Call) error {
		if len(c.Resources) > 0 && strings.HasPrefix(c.Resources[0], "snap-") {
			writes.Add(1)
		}
		return nil
	}
	r := show("100,000 snapshots with 100 tag sets, and 100 nodes", b.measureLabels(accounts, func() result { return b.asWorker(wholeSweep) }))
	checkLimit(b, "writes to snapshots", int(writes.Load()), 300)
	checkLimit(b, "untagged snapshots after one invocation", r.untagged+r.handedBack, 0)
}

// firstWrite returns a function that gives the time from now to the account's first write.
func firstWrite(a *awstest.Account) func() float64 {
	var first atomic.Int64
	start := time.Now()
	a.Before = func(ctx context.Context, c awstest.Call) error {
		if len(c.Resources) > 0 {
			first.CompareAndSwap(0, int64(time.Since(start)))
		}
		return awstest.Latency(latency)(ctx, c)
	}
	return func() float64 { return time.Duration(first.Load()).Seconds() }
}

func (b *bench) changedClusters() {
	bodies := []string{launch(0, 1)}
	for n := range 50 {
		bodies = append(bodies, awstest.Now().TagCluster(fmt.Sprint("c", n)))
	}
	const nodes = 5000
	r := show("50 changes and a launch, in one batch", b.measureLabels(withLatency(awstest.EKSClusters(50, nodes)), func() result { return b.asTagger(awstest.Batch(bodies...)) }))
	checkLimit(b, "sweeps for 50 changed clusters", len(b.server.Sent()), 1)
	checkLimit(b, "untagged resources of the launch", r.untagged-2*(nodes-1), 0)
	checkLimit(b, "seconds for that batch", r.took.Seconds(), 8)
}

func (b *bench) launchesInManyClusters() {
	var bodies []string
	for n := range 50 {
		bodies = append(bodies, launch(n, 1))
	}
	accounts := withLatency(awstest.EKSClusters(50, 50))
	seconds := firstWrite(accounts[awstest.AccountID])
	r := show("a launch in each of 50 clusters", b.measureLabels(accounts, func() result { return b.asTagger(awstest.Batch(bodies...)) }))
	checkLimit(b, "seconds to the first write", seconds(), 8)
	checkLimit(b, "untagged resources in 50 clusters", r.untagged, 0)
}

// smallAccounts returns accounts of two nodes each, and a sweep of each of their regions. The first account is the hub.
func smallAccounts(count int, regions []string, latency time.Duration) (accounts map[string]*awstest.Account, sweeps []string) {
	accounts = map[string]*awstest.Account{}
	for n := range count {
		id := fmt.Sprintf("%012d", n)
		if n == 0 {
			id = awstest.AccountID
		}
		accounts[id] = awstest.EKSClusters(1, 2).Build()
		accounts[id].Before = awstest.Latency(latency)
		for _, region := range regions {
			sweeps = append(sweeps, awstest.Sweep(id, region))
		}
	}
	return accounts, sweeps
}

func (b *bench) manyRegions() {
	accounts, sweeps := smallAccounts(100, []string{awstest.Region}, latency/20) // scaled down, as the sweeps run one after another here
	var forwarded []string
	r := show("100 small regions in one batch, through both queues", b.measureLabels(accounts, func() result {
		first := b.asTagger(awstest.Batch(sweeps...))
		forwarded = b.server.Sent()
		second := b.asWorker(forwarded...)
		second.handedBack += first.handedBack
		return second
	}))
	checkLimit(b, "sweeps for 100 regions", len(forwarded)+len(b.server.Sent()), 100)
	checkLimit(b, "untagged resources and messages left in 100 regions", r.untagged+r.handedBack, 0)
}

func (b *bench) warmFunction() {
	var regions []string
	for n := range 17 {
		regions = append(regions, fmt.Sprint("us-east-", n+1))
	}
	sweep := func(count int) result {
		accounts, sweeps := smallAccounts(count, regions, 0)
		return show(fmt.Sprint(len(sweeps), " regions, one after another"), b.measureLabels(accounts, func() result { return b.asWorker(sweeps...) }))
	}
	few, many := sweep(20), sweep(200)
	checkLimit(b, "memory for ten times the regions", many.peakMB/few.peakMB, 1.2)
}
