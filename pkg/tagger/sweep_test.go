package tagger_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
)

const labelSnapshots = `{resources: [snapshots], cloudLabels: {Owner: "{cluster}"}}`

// snapshotsInTurn has snapshots of which each page has some of every cluster.
func snapshotsInTurn(count, clusters int) (a *awstest.Account, ids []string) {
	var b awstest.Builder
	for n := range count {
		ids = append(ids, b.Snapshot(n, "vol-ffffffff", resource.Tags{resource.ClusterKey(fmt.Sprint("c", n%clusters)): resource.Owned}))
	}
	return b.Build(), ids
}

func TestASweepsWritesFollowTheTagSetsAndAreReadAgainFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, ids := snapshotsInTurn(8000, 20)
		a.Paced, a.Before = true, awstest.Latency(time.Second)
		time.AfterFunc(4500*time.Millisecond, func() { a.SetTags(ids[0], set("Owner=theirs")) }) // its page has been read by then
		r := run(t, a, labelSnapshots, everything)
		calls, _ := a.Calls()
		equal(t, "writes", 20, calls["ec2:CreateTags"])
		equal(t, "examined and written", []int{8000, 7999}, []int{r.Summary.Examined, r.Summary.Written})
		after := a.Tags()
		equal(t, "the edited one", "theirs", after[ids[0]]["Owner"])
		for n := 1; n < len(ids); n++ {
			equal(t, ids[n], fmt.Sprint("c", n%20), after[ids[n]]["Owner"])
		}
	})
}

func TestASweepThatCannotReadEverythingStillWritesWhatItHasGathered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, ids := snapshotsInTurn(8000, 20)
		var pages atomic.Int32
		a.Before = func(ctx context.Context, c awstest.Call) error {
			if c.Action == "ec2:DescribeSnapshots" && pages.Add(1) <= 3 {
				time.Sleep(20 * time.Second)
			}
			return awstest.Latency(2*time.Second)(ctx, c)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
		defer cancel()
		r, tooLarge := report.New(true), true
		retries := newTagger(t, a, labelSnapshots).Run(ctx, []event.Event{{Place: here, Targets: everything}}, func(s tagger.Step) {
			r.Merge(s.Report)
			if s.Result != nil {
				tooLarge = s.Result.Sweep.TooLarge
			}
		})
		equal(t, "the first snapshot", "c0", a.Tags()[ids[0]]["Owner"])
		equal(t, "every change is reported", r.Summary.Examined, r.Summary.Written+r.Summary.Failed)
		equal(t, "timed out, and too large", []bool{true, false}, []bool{retries[0] == tagger.Failed, tooLarge})
	})
}

func TestTheReadsOfFiftyClustersOverlap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, start := awstest.EKSClusters(50, 50).Build(), time.Now()
		var firstWrite atomic.Int64
		a.Before = func(ctx context.Context, c awstest.Call) error {
			if len(c.Resources) > 0 {
				firstWrite.CompareAndSwap(0, int64(time.Since(start)))
			}
			return awstest.Latency(time.Second)(ctx, c)
		}
		run(t, a, "{inherit: [Team, CostCenter], inheritFrom: [cluster, account]}", launch(50))
		equal(t, "the last volume", set("kubernetes.io/cluster/c49=owned Team=team49 CostCenter=0012"), a.Tags()[volume(49)])
		equal(t, "round trips before the first write", 13*time.Second, time.Duration(firstWrite.Load()))
	})
}

// accountsByID opens each account by its id.
type accountsByID map[string]*awstest.Account

func (a accountsByID) Open(ctx context.Context, account, region string) (*cloud.Region, error) {
	return a[account].Open(ctx, account, region)
}

func TestAnAccountThatHangsKeepsNoWorkerFromTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		accounts, batch := accountsByID{"1": nodes(1).Build(), "2": nodes(1).Build()}, []event.Event{}
		accounts["1"].Before = awstest.Latency(time.Hour)
		for region := range 17 {
			batch = append(batch, event.Event{Place: resource.Place{Account: "1", Region: fmt.Sprint(region)}, Targets: everything})
		}
		batch = append(batch, event.Event{Place: resource.Place{Account: "2"}, Targets: everything})
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		(&tagger.Tagger{Accounts: accounts, Apply: true}).Run(ctx, batch, func(tagger.Step) {})
		equal(t, "untagged in the second account", nil, without(accounts["2"], clusterKey))
	})
}

func TestASweepScansAGroupsInstancesOnceForPropagation(t *testing.T) {
	a := new(awstest.Builder).Nodes("g", "a", 0, 3000, "").Build()
	run(t, a, "{dryRun: true, tagGroups: true, cloudLabels: {a/b: v}, propagate: [a/b]}", everything)
	calls, _ := a.Calls()
	equal(t, "three pages for the sweep, and three for the group", 6, calls["ec2:DescribeInstances"])
	equal(t, "reads of the default", 1, calls["ec2:GetInstanceMetadataDefaults"])
}
