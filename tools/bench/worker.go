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

const latency = 400 * time.Millisecond

// asDeployed invokes a function with that configuration, once for each batch.
func (b *bench) asDeployed(f function, batches ...string) result {
	b.env = []string{"CLUSTERTAG_CONFIG=" + must(filepath.Abs("examples/everything.yaml")), "CLUSTERTAG_ROLE_NAME=member"}
	return b.invoke(f, batches...)
}

// asWorker gives each message an invocation of its own.
func (b *bench) asWorker(bodies ...string) result {
	var batches []string
	for _, body := range bodies {
		batches = append(batches, awstest.Batch(body))
	}
	return b.asDeployed(worker, batches...)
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

func largeRegion(b *bench) {
	r := b.measureLabels(withLatency(untaggedRegion(20_000, false)), func() result { return b.asWorker(wholeSweep) })
	b.show("20,000 nodes and 100,000 snapshots", r).limitCalls(2407).limitMB(512)
	b.require("untagged resources after one invocation", r.untagged+r.handedBack, 0)
}

func manySnapshots(b *bench) {
	accounts := withLatency(untaggedRegion(100, true))
	var writes atomic.Int32
	accounts[awstest.AccountID].After = func(_ context.Context, c awstest.Call) error {
		if len(c.Resources) > 0 && strings.HasPrefix(c.Resources[0], "snap-") {
			writes.Add(1)
		}
		return nil
	}
	r := b.measureLabels(accounts, func() result { return b.asWorker(wholeSweep) })
	b.show("100,000 snapshots with 100 sets of tags", r).limit(float64(writes.Load()), "writes to them", 200)
	b.require("untagged snapshots after one invocation", r.untagged+r.handedBack, 0)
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

func changedClusters(b *bench) {
	bodies := []string{launch(0, 1)}
	for n := range 50 {
		bodies = append(bodies, awstest.Now().TagCluster(fmt.Sprint("c", n)))
	}
	const nodes = 5000
	r := b.measureLabels(withLatency(awstest.EKSClusters(50, nodes)), func() result { return b.asDeployed(tagger, awstest.Batch(bodies...)) })
	b.show("a launch and 50 changed clusters", r).limit(r.took.Seconds(), "seconds", 8).limitCalls(9)
	b.require("sweeps for 50 changed clusters", len(b.server.Sent()), 1)
	b.require("untagged resources of the launch", r.untagged-2*(nodes-1), 0)
}

func launchesInManyClusters(b *bench) {
	var bodies []string
	for n := range 50 {
		bodies = append(bodies, launch(n, 1))
	}
	accounts := withLatency(awstest.EKSClusters(50, 50))
	seconds := firstWrite(accounts[awstest.AccountID])
	r := b.measureLabels(accounts, func() result { return b.asDeployed(tagger, awstest.Batch(bodies...)) })
	b.show("a launch in each of 50 clusters", r).limit(seconds(), "seconds to a write", 8).limitCalls(162)
	b.require("untagged resources in 50 clusters", r.untagged, 0)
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

func manyRegions(b *bench) {
	accounts, sweeps := smallAccounts(100, []string{awstest.Region}, latency/20) // scaled down, as the sweeps run one after another here
	var forwarded []string
	r := b.measureLabels(accounts, func() result {
		first := b.asDeployed(tagger, awstest.Batch(sweeps...))
		forwarded = b.server.Sent()
		second := b.asWorker(forwarded...)
		second.handedBack += first.handedBack
		return second
	})
	b.show("100 small regions, at 20 ms", r).limitCalls(1400)
	b.require("sweeps for 100 regions", len(forwarded)+len(b.server.Sent()), 100)
	b.require("untagged resources and messages left in 100 regions", r.untagged+r.handedBack, 0)
}

func warmFunction(b *bench) {
	var regions []string
	for n := range 17 {
		regions = append(regions, fmt.Sprint("us-east-", n+1))
	}
	sweep := func(count int) result {
		accounts, sweeps := smallAccounts(count, regions, 0)
		return b.measureLabels(accounts, func() result { return b.asWorker(sweeps...) })
	}
	few, many := sweep(20), sweep(200)
	b.show("340 regions in one process, at 0 ms", few)
	b.show("3,400 regions", many).limit(many.peakMB/few.peakMB, "times the memory", 1.2)
	b.require("untagged resources and messages left", few.untagged+many.untagged+few.handedBack+many.handedBack, 0)
}
