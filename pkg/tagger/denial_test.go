package tagger_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
)

const (
	unauthorized = "UnauthorizedOperation"
	ownValues    = `{inherit: [Name], cloudLabels: {Team: web}}` // with OwnNames, no two volumes get equal tags
)

type denial = func(id, key, value string) bool

func ofNodes(test func(n int) bool) denial {
	return func(id, _, _ string) bool { return test(awstest.NodeNumber(id)) }
}

func ofEverything(_, _, _ string) bool { return true }
func ofLabels(_, key, _ string) bool   { return !resource.IsReserved(key) }

func twentyLabels() string {
	config := "cloudLabels:\n"
	for n := range 20 {
		config += fmt.Sprintf("  Key%d: x\n", n)
	}
	return config
}

// stillLacking returns the tags that the account lacks although the policy allows them.
func stillLacking(t *testing.T, a *awstest.Account, config string, denies denial) (lacking []string) {
	tg := newTagger(t, a, config)
	tg.Apply = false
	r, _ := runWith(t.Context(), tg, everything)
	for _, c := range r.Changes {
		for key, value := range c.Tags.WithoutRecord() {
			if !denies(c.Resource, key, value) {
				lacking = append(lacking, c.Resource+" "+key)
			}
		}
	}
	return lacking
}

func TestAllThatAPartialDenialAllowsIsWrittenInOneRun(t *testing.T) {
	twoTeams := func() *awstest.Builder {
		b := nodes(200)
		for n := range 200 {
			i := &b.Reservations[n].Instances[0]
			i.Tags = append(i.Tags, awstest.EC2Tags(set("Team="+map[bool]string{true: "web", false: "secret"}[n%50 == 7]))...)
		}
		return b
	}
	secretTeam := func(_, key, value string) bool { return key == "Team" && value == "secret" }
	for name, c := range map[string]struct {
		account func() *awstest.Builder
		config  string
		denies  denial
	}{
		"a cluster of 4 beside one of 996": {
			func() *awstest.Builder { return nodes(4).Nodes("h", "b", 4, 996, "") }, withLabel, ofNodes(func(n int) bool { return n < 4 })},
		"a cluster of 996 beside one of 4": {
			func() *awstest.Builder { return nodes(996).Nodes("h", "b", 996, 4, "").OwnNames() }, ownValues, ofNodes(func(n int) bool { return n < 996 })},
		"a node in each of 40 clusters": {
			func() *awstest.Builder { return awstest.Clusters(40, 400) }, withLabel, ofNodes(func(n int) bool { return n%10 == 0 })},
		"the first 5%, each node with its own name": {
			func() *awstest.Builder { return nodes(400).OwnNames() }, ownValues, ofNodes(func(n int) bool { return n < 20 })},
		"every third node": {
			func() *awstest.Builder { return nodes(150) }, withLabel, ofNodes(func(n int) bool { return n%3 == 0 })},
		"every third node, each with its own name": {
			func() *awstest.Builder { return nodes(150).OwnNames() }, ownValues, ofNodes(func(n int) bool { return n%3 == 0 })},
		"the usual value of Team": {twoTeams, "inherit: [Team]", secretTeam},
		"the usual value of Team, each node with its own name": {
			func() *awstest.Builder { return twoTeams().OwnNames() }, "inherit: [Team, Name]", secretTeam},
		"one of three keys": {
			func() *awstest.Builder { return nodes(200) }, "cloudLabels: {A: x, B: x, C: x}", func(_, key, _ string) bool { return key == "B" }},
		"19 labels of 20": {
			func() *awstest.Builder { return nodes(200) }, twentyLabels(), func(_, key, _ string) bool { return key != "Key13" }},
		"all but one label on one cluster's volumes": {
			func() *awstest.Builder { return awstest.Clusters(5, 200) }, "cloudLabels: {A: x, B: x, C: x}",
			func(id, key, _ string) bool {
				return key != "B" || !strings.HasPrefix(id, "vol-") || awstest.NodeNumber(id)/40 != 3
			}},
		"90% of the nodes, by a tag": {
			func() *awstest.Builder {
				return nodes(400).OwnTag("Locked", func(n int) string { return fmt.Sprint(n%10 != 3) })
			},
			withLabel, ofNodes(func(n int) bool { return n%10 != 3 })},
		"one of 11 node groups, by its name": {
			func() *awstest.Builder {
				return nodes(420).OwnTag("Pool", func(n int) string { return fmt.Sprint(map[bool]int{true: 1 + n/21%10}[n%21 == 3]) })
			},
			withLabel, ofNodes(func(n int) bool { return n%21 != 3 })},
		"the cluster keys of 40 clusters": {
			func() *awstest.Builder { return awstest.Clusters(40, 80) }, withLabel, func(_, key, _ string) bool { return resource.IsClusterTag(key) }},
		"the whole first page": {
			func() *awstest.Builder { return nodes(1010) }, "", ofNodes(func(n int) bool { return n < 1000 })},
	} {
		for _, named := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", named ", named), onFakeClock(func(t *testing.T) {
				a := c.account().Build()
				a.Paced, a.Before = true, awstest.Policy{Code: unauthorized, NamesResource: named, Denies: c.denies}.Check
				r := run(t, a, c.config, everything)
				equal(t, "allowed but lacking", nil, stillLacking(t, a, c.config, c.denies))
				equal(t, "some are denied", true, r.Summary.Denied > 0)
				equal(t, "failure", false, r.HasFailure())
			}))
		}
	}
}

func TestAWideDenialKeepsTheBoundAndHasOneCause(t *testing.T) {
	for name, denies := range map[string]denial{"everything": ofEverything, "labels": ofLabels} {
		for _, clusters := range []int{1, 5} {
			for _, config := range []string{"cloudLabels: {A: x, B: x, C: '{cluster}'}", ownValues} {
				for _, named := range []bool{false, true} {
					t.Run(fmt.Sprint(name, clusters, config, named), onFakeClock(func(t *testing.T) {
						a := awstest.Clusters(clusters, 1000).OwnNames().Build()
						a.Paced, a.Before = true, awstest.Policy{Code: unauthorized, NamesResource: named, Denies: denies}.Check
						r, retry := runWith(t.Context(), newTagger(t, a, config), launch(1000))
						calls, _ := a.Calls()
						const keys, kinds = 4, 2
						equal(t, "the writes keep the bound", true, calls["ec2:CreateTags"] <= callsForADeniedClass*keys*kinds*clusters)
						equal(t, "denied", 2000, r.Summary.Denied)
						equal(t, "written", map[string]int{"labels": 2000}[name], r.Summary.Written)
						equal(t, "retry", tagger.Done, retry)
						if name == "everything" {
							equal(t, "causes", 1, len(slices.CompactFunc(r.Findings, func(a, b report.Finding) bool { return a.Message == b.Message })))
						}
					}))
				}
			}
		}
	}
}

func TestOneDeniedClusterOfThreeCostsFewCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const config = "cloudLabels: {A: x, B: x, C: x}"
		a, denies := awstest.Clusters(3, 1000).Build(), ofNodes(func(n int) bool { return n < 333 })
		a.Paced, a.Before = true, awstest.Policy{Code: unauthorized, Denies: denies}.Check
		run(t, a, config, launch(1000))
		atMost(t, a, 100)
		equal(t, "allowed but lacking", nil, stillLacking(t, a, config, denies))
	})
}

func TestWhatIsSetAsideSaysSoAndAnExhaustiveRunReachesIt(t *testing.T) {
	a := nodes(41).Build()
	var mu sync.Mutex
	var triedAlone []string
	policy := awstest.Policy{Code: unauthorized, Denies: func(id, _, _ string) bool { return id != volume(31) }}
	a.Before = func(ctx context.Context, c awstest.Call) error {
		mu.Lock()
		defer mu.Unlock()
		if len(c.Resources) == 1 {
			triedAlone = append(triedAlone, c.Resources[0])
		}
		return policy.Check(ctx, c)
	}
	tg := newTagger(t, a, "")
	r, _ := runWith(t.Context(), tg, launch(41))
	slices.Sort(triedAlone)
	equal(t, "the samples, of which the middle one is also tried without the record", []string{
		instance(0), instance(10), instance(20), instance(20), instance(30), instance(40), volume(0), volume(10), volume(20), volume(20), volume(30), volume(40),
	}, triedAlone)
	equal(t, "denied", 82, r.Summary.Denied)
	for i, c := range r.Changes {
		equal(t, c.Resource+" is untried", !slices.Contains(triedAlone, c.Resource), c.Untried)
		equal(t, "the warning names the flag", true, strings.Contains(r.Findings[i].Message, "were not tried; --exhaustive"))
	}

	tg.Exhaustive = true
	r, _ = runWith(t.Context(), tg, launch(41))
	equal(t, "the allowed volume", true, a.Tags()[volume(31)].Has(clusterKey))
	equal(t, "some are untried", false, slices.ContainsFunc(r.Changes, func(c report.Change) bool { return c.Untried }))
}

func TestADeniedClassCostsOneMoreCallForEachFurtherPageOrThousand(t *testing.T) {
	for name, targets := range map[string]event.Targets{"a sweep": everything, "a launch": launch(2500)} {
		t.Run(name, onFakeClock(func(t *testing.T) {
			a := nodes(2500).OwnNames().Build()
			policy := &countingPolicy{Policy: awstest.Policy{Code: unauthorized, NamesResource: true, Denies: ofEverything}}
			a.Paced, a.Before = true, policy.check
			run(t, a, ownValues, targets)
			calls := policy.callsByClass(func(id, key, _ string) string { return key + " on " + id[:1] })
			equal(t, "classes", 5, len(calls))
			for class, count := range calls {
				equal(t, fmt.Sprint(count, " calls for ", class, " keep the bound"), true, count <= callsForADeniedClass+2)
			}
		}))
	}
}

func TestResourcesThatAreGoneAreNoReasonToGiveUp(t *testing.T) {
	a := nodes(100).Build()
	refuse(a, "InvalidInstanceID.NotFound", false, func(id string) bool { return id != volume(31) })
	_, retries := runBatch(t.Context(), newTagger(t, a, ""), launch(100), launch(1))
	equal(t, "untagged", 199, len(without(a, clusterKey)))
	equal(t, "retry", tagger.Waiting, retries[1])
}

func TestClusterTagsGoOutInBulkBeforeSlowLabels(t *testing.T) {
	for name, denies := range map[string]denial{"nothing": func(_, _, _ string) bool { return false }, "labels": ofLabels} {
		t.Run(name+" denied", onFakeClock(func(t *testing.T) {
			a := nodes(1000).OwnNames().Build()
			a.Paced, a.Before = true, awstest.Policy{Code: unauthorized, Denies: denies}.Check
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			runWith(ctx, newTagger(t, a, ownValues), launch(1000))
			equal(t, "untagged after a second", nil, without(a, clusterKey))
		}))
	}
}

func TestTroubleWithAutoScalingDoesNotStopEC2(t *testing.T) {
	for name, trouble := range map[string]func(context.Context, awstest.Call) error{
		"throttled": func(context.Context, awstest.Call) error { return awstest.Error("Throttling", "") },
		"hanging":   awstest.Latency(time.Hour),
	} {
		t.Run(name, onFakeClock(func(t *testing.T) {
			a := awstest.Clusters(6, 30).OwnNames().Build()
			a.Paced, a.Before = true, func(ctx context.Context, c awstest.Call) error {
				if c.Action == "autoscaling:CreateOrUpdateTags" {
					return trouble(ctx, c)
				}
				return nil
			}
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
			defer cancel()
			r, _ := runWith(ctx, newTagger(t, a, "{tagGroups: true, inherit: [Name], cloudLabels: {K: v}}"), launch(30))
			equal(t, "unlabelled", nil, without(a, "K"))
			equal(t, "findings", 6, len(r.Findings))
			for _, f := range r.Findings {
				equal(t, "the action in "+f.Message, true, strings.HasPrefix(f.Message, "autoscaling:CreateOrUpdateTags"))
			}
		}))
	}
}

// throttleWrites fails the first writes, and returns a function that gives the time of each write.
func throttleWrites(a *awstest.Account, count int) func() []time.Duration {
	var mu sync.Mutex
	var times []time.Duration
	start := time.Now()
	a.Before = func(_ context.Context, c awstest.Call) error {
		if len(c.Resources) == 0 {
			return nil
		}
		mu.Lock()
		defer mu.Unlock()
		times = append(times, time.Since(start))
		if len(times) <= count {
			return awstest.Error("RequestLimitExceeded", "")
		}
		return nil
	}
	return func() []time.Duration { return times }
}

func TestASweepGoesOnAfterAShortOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := nodes(3000).Build()
		throttleWrites(a, 4)
		r, retry := runWith(t.Context(), newTagger(t, a, ""), everything)
		equal(t, "summary", report.Summary{Examined: 6000, Written: 2000, Failed: 4000}, r.Summary)
		equal(t, "untagged", 4000, len(without(a, clusterKey)))
		equal(t, "retry", tagger.Failed, retry)
	})
}

func TestALongOutageIsLeftForTheNextTryAfterThreeWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := nodes(20).OwnNames().Build()
		for n := range 20 { // so that there is only a name to write, one volume at a time
			a.SetTags(instance(n), set(clusterKey+"=owned"))
			a.SetTags(volume(n), set(clusterKey+"=owned"))
		}
		times := throttleWrites(a, 1000)
		r, retry := runWith(t.Context(), newTagger(t, a, "inherit: [Name]"), launch(20))
		equal(t, "the writes' times", []time.Duration{0, 0, 0, 5 * time.Second, 10 * time.Second, 15 * time.Second}, times())
		equal(t, "failed", 20, r.Summary.Failed)
		equal(t, "the last finding", "ec2:CreateTags was not tried: 6 calls in a row failed, the last with RequestLimitExceeded: ", r.Findings[19].Message)
		equal(t, "retry", tagger.Failed, retry)
	})
}

// fleetsOfOneNode has fleets without tags, each with a node of the cluster.
func fleetsOfOneNode(count int, exists func(n int) bool) *awstest.Account {
	var b awstest.Builder
	for n := range count {
		b.Node(n, set(clusterKey+"=owned "+resource.FleetKey+"="+awstest.FleetID(n)), nil)
		if exists(n) {
			b.Fleet(n, nil)
		}
	}
	return b.Build()
}

// fleetErrors fails a read of a fleet that does not exist, naming at most the first such fleet.
func fleetErrors(exists func(n int) bool, named bool) func(context.Context, awstest.Call) error {
	return func(_ context.Context, c awstest.Call) error {
		for n := range 200 {
			if id := awstest.FleetID(n); !exists(n) && slices.Contains(c.Fleets, id) {
				return awstest.Error("InvalidFleetId.NotFound", map[bool]string{true: id}[named])
			}
		}
		return nil
	}
}

const labelFleets = "{tagFleets: true, cloudLabels: {K: v}}"

func TestFleetsThatAreGoneDoNotCostTheOthersTheirLabels(t *testing.T) {
	exists := func(n int) bool { return n != 3 && n != 12 }
	for name, before := range map[string]func(context.Context, awstest.Call) error{
		"the error names both": nil,
		"the error names one":  fleetErrors(exists, true),
		"the error names none": fleetErrors(exists, false),
	} {
		a := fleetsOfOneNode(20, exists)
		a.Before = before
		run(t, a, labelFleets, launch(20))
		for n := range 20 {
			equal(t, fmt.Sprint(name, ": fleet ", n, " is labelled"), exists(n), a.Tags()[awstest.FleetID(n)].Has("K"))
		}
	}

	a := fleetsOfOneNode(20, func(int) bool { return true })
	refuse(a, "InvalidFleetId.NotFound", false, only(awstest.FleetID(3), awstest.FleetID(12)))
	equal(t, "written when they go after the read", 40+18, run(t, a, labelFleets, launch(20)).Summary.Written)
}

func TestSettingMissingFleetsAsideIsAdmitted(t *testing.T) {
	none := func(int) bool { return false }
	a := fleetsOfOneNode(200, none)
	a.Before = fleetErrors(none, true)
	r, retry := runWith(t.Context(), newTagger(t, a, labelFleets), launch(200))
	atMost(t, a, 20)
	equal(t, "unlabelled", nil, without(a, "K"))
	equal(t, "retry", tagger.Done, retry)
	if len(r.Findings) < 170 || !strings.Contains(r.Findings[0].Message, "was not tried") {
		t.Errorf("got %.300v", r.Findings)
	}
}

func TestAnExhaustiveRunFindsTheOneFleetThatExists(t *testing.T) {
	exists := func(n int) bool { return n == 31 }
	a := fleetsOfOneNode(50, exists)
	a.Before = fleetErrors(exists, false)
	tg := newTagger(t, a, labelFleets)
	tg.Exhaustive = true
	runWith(t.Context(), tg, launch(50))
	equal(t, "the fleet", set("K=v"), a.Tags()[awstest.FleetID(31)])
}

func TestAnErrorThatWillNotPassIsAFailureButIsNotRetried(t *testing.T) {
	for _, action := range []string{"ec2:CreateTags", "ec2:DescribeInstances", "ec2:DescribeVolumes", "autoscaling:DescribeAutoScalingGroups"} {
		for code, want := range map[string]tagger.Retry{
			"NotInAnyList": tagger.Done, "ResourceContention": tagger.Failed, "EC2ThrottledException": tagger.Failed, "ExpiredToken": tagger.Failed,
		} {
			a := nodes(1).Build()
			a.Before = func(_ context.Context, c awstest.Call) error {
				if c.Action == action {
					return awstest.Error(code, "")
				}
				return nil
			}
			r, retry := runWith(t.Context(), newTagger(t, a, ""), launch(1))
			equal(t, code+" of "+action+" is a failure", true, r.HasFailure())
			equal(t, "retry after "+code+" of "+action, want, retry)
		}
	}
}
