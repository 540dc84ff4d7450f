package handler

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// These tests keep the function within Lambda's and CloudWatch's limits on time and size.

// namedNodes is a function for a paced group whose volumes each lack a name of their own.
func namedNodes(t *testing.T, count int, latency time.Duration) fixture {
	f := newFixture(0)
	f.account = new(awstest.Builder).Nodes("g", "a", 0, count, "").OwnNames().Build()
	f.account.Paced, f.account.Before = true, awstest.Latency(latency)
	f.Tagger, f.Output = &tagger.Tagger{Config: awstest.Config(t, "inherit: [Name]"), Accounts: f.account, Apply: true}, io.Discard
	return f
}

// invokeAsDeployed gives the function the template's timeout, and checks that it keeps to it.
func invokeAsDeployed(t *testing.T, h *Handler, batch string) []string {
	ctx, cancel := context.WithTimeout(t.Context(), time.Duration(deployed(t, "Timeout"))*time.Second)
	defer cancel()
	defer func() { equal(t, "the deadline", nil, ctx.Err()) }()
	return failures(ctx, t, h, batch)
}

func TestALaunchDoesNotWaitForAChangeToAThousandNodes(t *testing.T) {
	for name, large := range map[string]string{
		"a group":  awstest.Now().TagGroup("g"),
		"a launch": awstest.Now().RunInstances(awstest.InstanceIDs(0, 1000)...),
	} {
		synctest.Test(t, func(t *testing.T) {
			f := namedNodes(t, 1001, 100*time.Millisecond)
			equal(t, name+": handed back", []string{"0"}, invokeAsDeployed(t, f.Handler, awstest.Batch(large, launch(1000))))
			equal(t, name+": the launch's volume", awstest.Tags(clusterKey+"=owned Name=node-"+awstest.InstanceID(1000)), f.account.Tags()[awstest.VolumeID(1000)])
			equal(t, name+": resources with the cluster key", 2002, tagged(f.account))
		})
	}
}

func TestFiveThousandNamesAreWrittenBeforeTheirMessageIsADeadLetter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, tries := namedNodes(t, 5000, 400*time.Millisecond), 1
		for ; len(invokeAsDeployed(t, f.Handler, awstest.Batch(awstest.Now().TagGroup("g")))) > 0; tries++ {
			if tries == deployed(t, "maxReceiveCount") {
				t.Fatal("the message is a dead letter")
			}
		}
		t.Logf("%d tries", tries)
		after := f.account.Tags()
		for n := range 5000 {
			equal(t, "the name", "node-"+awstest.InstanceID(n), after[awstest.VolumeID(n)]["Name"])
		}
	})
}

func TestADenialNeverBecomesADeadLetter(t *testing.T) {
	var launches []string
	for cluster := range 40 {
		launches = append(launches, awstest.Now().RunInstances(awstest.InstanceIDs(10*cluster, 10)...))
	}
	for name, bodies := range map[string][]string{
		"one message":          {awstest.Now().RunInstances(awstest.InstanceIDs(0, 400)...)},
		"one for each cluster": launches,
		"a sweep":              {awstest.Sweep(awstest.AccountID, awstest.Region)},
	} {
		synctest.Test(t, func(t *testing.T) {
			f, a := newFixture(0), awstest.Clusters(40, 400).Build()
			policy := awstest.Policy{Code: "UnauthorizedOperation", Denies: func(_, key, _ string) bool { return resource.IsClusterTag(key) }}
			a.Paced, a.Before = true, func(ctx context.Context, c awstest.Call) error {
				return cmp.Or(awstest.Latency(400*time.Millisecond)(ctx, c), policy.Check(ctx, c))
			}
			f.Tagger = &tagger.Tagger{Config: awstest.Config(t, "cloudLabels: {Team: web}"), Accounts: a, Apply: true}
			equal(t, name+": the first try comes again", true, len(invokeAsDeployed(t, f.Handler, awstest.Batch(bodies...))) > 0)
			labelled := 0
			for _, s := range a.Tags() {
				if s.Has("Team") {
					labelled++
				}
			}
			equal(t, name+": labelled by the first try", 800, labelled)

			f.log.Reset()
			lastTry := strings.ReplaceAll(awstest.Batch(bodies...), `"ApproximateReceiveCount":"1"`, fmt.Sprintf(`"ApproximateReceiveCount":"%d"`, maxReceives))
			equal(t, name+": handed back by the last try", nil, invokeAsDeployed(t, f.Handler, lastTry))
			equal(t, name+": it warns", true, strings.Contains(f.log.String(), "every write so far was refused"))
		})
	}
}

func TestALaunchDoesNotAnswerForTheDenialOfOthersInItsBatch(t *testing.T) {
	const pools, poolSize, allowed = 9, 3, 50
	for _, named := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			var b awstest.Builder
			var bodies []string
			for pool := range pools + 1 {
				size := map[bool]int{false: poolSize, true: allowed}[pool == pools]
				b.Nodes(fmt.Sprint("g", pool), "a", pool*poolSize, size, fmt.Sprint("Pool=p", pool))
				bodies = append(bodies, awstest.Now().RunInstances(awstest.InstanceIDs(pool*poolSize, size)...))
			}
			f, a := newFixture(0), b.Build()
			policy := awstest.Policy{Code: "UnauthorizedOperation", NamesResource: named, Denies: func(id, _, _ string) bool { return awstest.NodeNumber(id) < pools*poolSize }}
			a.Paced, a.Before = true, func(ctx context.Context, c awstest.Call) error {
				return cmp.Or(awstest.Latency(100*time.Millisecond)(ctx, c), policy.Check(ctx, c))
			}
			f.Tagger = &tagger.Tagger{Config: awstest.Config(t, "cloudLabels: {A: x, B: x, C: x, D: x}"), Accounts: a, Apply: true}
			again := invokeAsDeployed(t, f.Handler, awstest.Batch(bodies...))
			equal(t, "the allowed launch comes again", false, slices.Contains(again, fmt.Sprint(pools)))
			for id, s := range a.Tags() {
				if awstest.NodeNumber(id) >= pools*poolSize {
					equal(t, "the labels of "+id, "xxxx owned", s["A"]+s["B"]+s["C"]+s["D"]+" "+s[clusterKey])
				}
			}
		})
	}
}

func TestAMessageComesAgainIfTimeEndsDuringAWriteThatWasNotDenied(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(1)
		f.Tagger.Config = awstest.Config(t, "{tagGroups: true, cloudLabels: {Team: web}}")
		equal(t, "deny", nil, f.account.Deny("autoscaling:CreateOrUpdateTags"))
		f.account.Before = func(ctx context.Context, c awstest.Call) error {
			if c.Action == "ec2:CreateTags" {
				return awstest.Latency(time.Hour)(ctx, c)
			}
			return nil
		}
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		defer cancel()
		equal(t, "handed back", []string{"0"}, failures(ctx, t, f.Handler, awstest.Batch(launch(0))))
	})
}

func TestLargeResultsFitTheAnswerAndTheLog(t *testing.T) {
	config, old := "overwrite: ['Key*']\ncloudLabels:\n", resource.Tags{}
	for n := range 10 {
		config += fmt.Sprintf("  Key%d: %s\n", n, strings.Repeat("n", 200))
		old[fmt.Sprint("Key", n)] = strings.Repeat("ö", 200)
	}
	f := newFixture(0)
	f.account = new(awstest.Builder).Nodes("g", "a", 0, 600, strings.ReplaceAll(old.String(), ",", "")).Build()
	f.Tagger = &tagger.Tagger{Config: awstest.Config(t, config), Accounts: f.account, Apply: true}
	before := f.account.Tags()

	answer, err := f.Invoke(t.Context(), []byte(awstest.Now().TagGroup("g")))
	var r report.Report
	if err != nil || json.Unmarshal(answer, &r) != nil || len(answer) > 5_000_000 || len(answer) < 4_900_000 {
		t.Fatalf("got %d bytes and %v", len(answer), err)
	}
	equal(t, "truncated", true, r.Truncated)
	equal(t, "written", 1200, r.Summary.Written)

	var intents bytes.Buffer
	for line := range bytes.Lines(f.log.Bytes()) {
		if len(line) > 256_000 {
			t.Fatalf("a line has %d bytes", len(line))
		}
		if bytes.Contains(line, []byte(`"message":"intent"`)) {
			intents.Write(line)
		}
	}
	f.Tagger.Undo(t.Context(), writesIn(t, intents.Bytes()))
	equal(t, "after an undo of the intents alone", before, f.account.Tags())
}

func TestAWarningAboutManyLongNamesFitsTheLog(t *testing.T) {
	var b awstest.Builder
	for n := range 1500 {
		b.Group(fmt.Sprintf("%0255d", n), awstest.Tags(clusterKey+"=owned clustertag:ignore=true"))
	}
	f := newFixture(0)
	f.Tagger = &tagger.Tagger{Config: awstest.Config(t, "tagGroups: true"), Accounts: b.Build(), Apply: true}
	failures(t.Context(), t, f.Handler, awstest.Batch(awstest.Sweep(awstest.AccountID, awstest.Region)))
	if !strings.Contains(f.log.String(), `"count":1500`) || f.log.Len() > 256_000 {
		t.Errorf("got %d bytes: %.300s", f.log.Len(), f.log)
	}
}

func TestTheSweeperFinishesAThousandAccountsInSeventeenRegions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, start := &recorder{latency: 100 * time.Millisecond}, time.Now()
		s := Sweeper{Regions: strings.Split("abcdefghijklmnopq", ""), Queue: q, Output: io.Discard}
		s.Accounts = func(context.Context) (ids []string, _ error) {
			for n := range 1000 {
				ids = append(ids, fmt.Sprintf("%012d", n))
			}
			time.Sleep(50 * q.latency) // Organizations lists 20 in a call
			return ids, nil
		}
		_, err := s.Invoke(t.Context(), nil)
		equal(t, "error", nil, err)
		slices.Sort(q.sent)
		equal(t, "distinct sweeps", 17_000, len(slices.Compact(q.sent)))
		if took := time.Since(start); took > time.Duration(deployed(t, "Timeout"))*time.Second/2 {
			t.Errorf("it takes %s on the fake clock", took)
		}
	})
}
