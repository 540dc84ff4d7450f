package tagger_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// editDuringRun makes edits ten seconds into a run, and returns a function that gives the resources
// which the run wrote to in the five seconds after them. Those edits may be lost.
func editDuringRun(a *awstest.Account, edits map[string]resource.Tags) (inWindow func(id string) bool) {
	const delay = 10 * time.Second
	var mu sync.Mutex
	var written []string
	start := time.Now()
	a.After = func(_ context.Context, c awstest.Call) error {
		mu.Lock()
		defer mu.Unlock()
		sawTheEdit := c.Tags["Name"] == "theirs" || c.Tags.Has("Team") && !c.Tags.Has("Name")
		if time.Since(start) <= delay+5*time.Second && !sawTheEdit {
			written = append(written, c.Resources...)
		}
		return nil
	}
	time.AfterFunc(delay, func() {
		for id, s := range edits {
			a.SetTags(id, s)
		}
	})
	return func(id string) bool { return slices.Contains(written, id) }
}

func TestAnEditDuringAPacedRunIsRespectedFromFiveSecondsOn(t *testing.T) {
	const count = 150
	for name, c := range map[string]struct {
		resource   func(int) string
		edit       string
		wantVolume string
	}{
		"a volume's name":    {volume, "Name=theirs", "Name=theirs Team=web " + clusterKey + "=owned"},
		"a volume's opt-out": {volume, "clustertag:ignore=true", "clustertag:ignore=true " + clusterKey + "=owned"},
		"a node's opt-out":   {instance, "clustertag:ignore=true", clusterKey + "=owned"},
		"a node's name":      {instance, "Name=theirs", "Name=theirs Team=web " + clusterKey + "=owned"},
	} {
		t.Run(name, onFakeClock(func(t *testing.T) {
			b := nodes(count).OwnNames()
			for n := range count { // so that only labels are left to write, and those one node at a time
				i := &b.Reservations[n].Instances[0]
				i.Tags = append(i.Tags, awstest.EC2Tags(set(clusterKey+"=owned Team=web"))...)
				b.Volumes[n].Tags = awstest.EC2Tags(set(clusterKey + "=owned"))
			}
			a, edits := b.Build(), map[string]resource.Tags{}
			for n := range count {
				edits[c.resource(n)] = set(c.edit)
			}
			a.Paced, a.Before = true, awstest.Latency(100*time.Millisecond)
			inWindow := editDuringRun(a, edits)
			r := run(t, a, ownValues, everything)
			after, checked := a.Tags(), 0
			for n := range count {
				if !inWindow(volume(n)) {
					checked++
					equal(t, volume(n), set(c.wantVolume), after[volume(n)])
				}
			}
			equal(t, "enough were written late", true, checked > 20)
			equal(t, "failure", false, r.HasFailure())
			for _, c := range r.Changes {
				if c.Tags.Has("Name") && !inWindow(c.Resource) {
					equal(t, "the reported name of "+c.Resource, after[c.Resource]["Name"], c.Tags["Name"])
				}
			}
		}))
	}
}

func TestAVolumeThatIsSetToSharedDuringARunStaysShared(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, edits := awstest.Clusters(150, 150).Build(), map[string]resource.Tags{} // one call for each cluster
		for n := range 150 {
			edits[volume(n)] = set(fmt.Sprintf("kubernetes.io/cluster/c%d=shared", n))
		}
		a.Paced = true
		inWindow := editDuringRun(a, edits)
		run(t, a, "", everything)
		after, checked := a.Tags(), 0
		for id, want := range edits {
			if !inWindow(id) {
				checked++
				equal(t, id, want, after[id])
			}
		}
		equal(t, "enough were written late", true, checked > 50)
	})
}

func TestAGroupIsReadAgainBeforeALateWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, edits := awstest.Clusters(150, 0).Build(), map[string]resource.Tags{}
		for n := range 150 {
			edits[fmt.Sprint("g", n)] = set("K=theirs")
		}
		a.Paced = true
		editDuringRun(a, edits)
		run(t, a, "{tagGroups: true, cloudLabels: {K: v, Other: v}}", everything)
		lost := 0
		for _, s := range a.Tags() {
			equal(t, "the other label", "v", s["Other"])
			if s["K"] != "theirs" {
				lost++
			}
		}
		equal(t, "more edits are lost than calls fit in five seconds", false, lost > 15)
	})
}

func TestUndoRespectsAnEditDuringItsRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, edits := nodes(150).OwnNames().Build(), map[string]resource.Tags{}
		written := run(t, a, "{cloudLabels: {Name: ours}, overwrite: [Name]}", everything).Changes
		for n := range 150 {
			edits[instance(n)] = set("Name=theirs clustertag:ignore=true")
		}
		a.Paced = true
		inWindow := editDuringRun(a, edits)
		removed := a.After
		a.After = func(ctx context.Context, c awstest.Call) error {
			if c.Action == "ec2:DeleteTags" {
				return nil // only a restored value can replace an edit
			}
			return removed(ctx, c)
		}
		r := newTagger(t, a, "").Undo(t.Context(), written)
		after, checked := a.Tags(), 0
		for id := range edits {
			if !inWindow(id) {
				checked++
				equal(t, id, "theirs", after[id]["Name"])
				equal(t, id+" has a finding", true, slices.Contains(codes(r), id+":edited"))
			}
		}
		equal(t, "enough were undone late", true, checked > 50)
		equal(t, "untagged", 300, len(without(a, clusterKey)))
	})
}

func TestNothingIsWrittenOnAStaleReadIfTheNewReadFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, start := nodes(150).OwnNames().Build(), time.Now()
		a.Paced, a.Before = true, func(_ context.Context, c awstest.Call) error {
			if len(c.Resources) > 0 && time.Since(start) > 5*time.Second {
				t.Errorf("a write after %s", time.Since(start))
			}
			if c.Action == "ec2:DescribeVolumes" && time.Since(start) > 0 {
				return awstest.Error("RequestLimitExceeded", "")
			}
			return nil
		}
		r := run(t, a, "inherit: [Name]", everything)
		equal(t, "failed", len(without(a, "Name")), r.Summary.Failed)
		equal(t, "some failed", true, slices.ContainsFunc(r.Changes, func(c report.Change) bool { return c.Status == report.Failed }))
	})
}

func TestAnAPISoSlowThatEveryReadIsStaleStillGetsItsWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := nodes(300).Build()
		a.Paced, a.Before = true, awstest.Latency(6*time.Second)
		run(t, a, withLabel, everything)
		equal(t, "unlabelled", nil, without(a, "K"))
		atMost(t, a, 10)
	})
}

func TestARootVolumeThatShowsOnlyInTheSecondReadHasItsEventTriedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, start := nodes(1), time.Now()
		b.Reservations[0].Instances[0].LaunchTime = &start
		a := b.Build()
		a.Hidden = func(name string) bool {
			return name == instance(0)+awstest.ItsMappings && time.Since(start) < 8*time.Second
		}
		a.Before = awstest.Latency(6 * time.Second) // so that the first read is too old to write on
		_, retry := runWith(t.Context(), newTagger(t, a, ""), launch(1))
		equal(t, "the instance", resource.Owned, a.Tags()[instance(0)][clusterKey])
		equal(t, "the retry", tagger.Late, retry)
		runWith(t.Context(), newTagger(t, a, ""), launch(1))
		equal(t, "the volume after the retry", resource.Owned, a.Tags()[volume(0)][clusterKey])
	})
}
