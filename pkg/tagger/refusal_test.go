package tagger_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
)

const withLabel = "cloudLabels: {K: v}"

// refuse has a policy refuse every tag of the resources for which the test holds.
func refuse(a *awstest.Account, code string, named bool, test func(id string) bool) {
	a.Before = awstest.Policy{Code: code, NamesResource: named, Denies: func(id, _, _ string) bool { return test(id) }}.Check
}

func only(ids ...string) func(string) bool {
	return func(id string) bool { return slices.Contains(ids, id) }
}

func TestOneResourceDoesNotCostTheOthersTheirTags(t *testing.T) {
	for _, c := range []struct {
		code         string
		errorNamesID bool
		finding      resource.Code
		extraCalls   int
	}{
		{code: "InvalidInstanceID.NotFound", errorNamesID: true, finding: resource.NotFound, extraCalls: 1},
		{code: "InvalidID", errorNamesID: false, finding: resource.NotFound, extraCalls: 25},
		{code: "UnauthorizedOperation", errorNamesID: true, finding: resource.Denied, extraCalls: 7},
		{code: "UnauthorizedOperation", errorNamesID: false, finding: resource.Denied, extraCalls: 31},
		{code: "TagLimitExceeded", errorNamesID: false, finding: resource.TagLimit, extraCalls: 31},
		{code: "NotInAnyList", errorNamesID: true, finding: resource.Failed, extraCalls: 7},
		{code: "NotInAnyList", errorNamesID: false, finding: resource.Failed, extraCalls: 31},
		{code: "ConcurrentTagAccess", errorNamesID: true, finding: resource.Failed, extraCalls: 3},
	} {
		for _, config := range []string{"", withLabel} {
			for _, n := range []int{0, 617} {
				t.Run(fmt.Sprint(c.code, c.errorNamesID, config, n), onFakeClock(func(t *testing.T) {
					a := nodes(1000).Build()
					refuse(a, c.code, c.errorNamesID, only(instance(n)))
					r := run(t, a, config, launch(1000))
					equal(t, "untagged", []string{instance(n)}, without(a, clusterKey))
					equal(t, "findings", []string{instance(n) + ":" + string(c.finding)}, codes(r))
					equal(t, "written", 1999, r.Summary.Written)
					atMost(t, a, 13+c.extraCalls)
				}))
			}
		}
	}
}

func TestTheCallersSessionIsNotBlamed(t *testing.T) {
	for _, code := range []string{"UnauthorizedOperation", "InvalidInstanceID.NotFound"} {
		a := nodes(10).Build()
		a.Before = func(_ context.Context, c awstest.Call) error {
			if !slices.Contains(c.Resources, instance(7)) {
				return nil
			}
			return awstest.Error(code, "User: arn:aws:sts::111122223333:assumed-role/ops/"+instance(4)+
				" is not authorized to perform: ec2:CreateTags on resource: arn:aws:ec2:us-east-1:111122223333:instance/"+instance(7))
		}
		run(t, a, "", launch(10))
		equal(t, "untagged after "+code, []string{instance(7)}, without(a, clusterKey))
	}
}

func TestADenialThatNamesTheWrongResourceCostsItNothing(t *testing.T) {
	a := nodes(10).Build()
	a.Before = func(_ context.Context, c awstest.Call) error {
		if !slices.Contains(c.Resources, instance(7)) {
			return nil
		}
		return awstest.Error("TagPolicyViolation", "the value "+instance(4)+" is not allowed")
	}
	run(t, a, "", launch(10))
	equal(t, "untagged", []string{instance(7)}, without(a, clusterKey))
}

func TestADenialOfVolumesLeavesInstancesTagged(t *testing.T) {
	a := nodes(500).Build()
	refuse(a, "UnauthorizedOperation", true, func(id string) bool { return strings.HasPrefix(id, "vol-") })
	run(t, a, withLabel, launch(500))
	for _, key := range []string{clusterKey, "K"} {
		if left := without(a, key); len(left) != 500 || left[0] != volume(0) {
			t.Errorf("%d lack %s, want the 500 volumes", len(left), key)
		}
	}
	atMost(t, a, 45)
}

func TestRefusedLabelsDoNotCostTheClusterTags(t *testing.T) {
	for code, want := range map[string]string{"UnauthorizedOperation": "ExtraTagKeys", "TagPolicyViolation": "TagPolicyViolation"} {
		a := nodes(1000).Build()
		a.Before = awstest.Policy{Code: code, Denies: func(_, key, _ string) bool { return key == "K" }}.Check
		r := run(t, a, withLabel, launch(1000))
		equal(t, "untagged", nil, without(a, clusterKey))
		equal(t, "summary", report.Summary{Examined: 2000, Written: 2000, Denied: 2000}, r.Summary)
		equal(t, "the denied part", set("K=v"), r.Changes[0].Tags)
		if !strings.Contains(r.Findings[0].Message, want) {
			t.Errorf("the warning %q does not name %s", r.Findings[0].Message, want)
		}
		atMost(t, a, 45)
	}
}

func TestARefusedGroupOrFleetWarnsAndTheRestGoesOn(t *testing.T) {
	b := nodes(1)
	b.Fleet(1, set("kubernetes.io/cluster/a=owned"))
	a := b.Build()
	equal(t, "deny", nil, a.Deny("autoscaling:CreateOrUpdateTags"))
	refuse(a, "InvalidID", true, only(awstest.FleetID(1)))
	targets := merged(group("g"), awstest.Naming(resource.Fleet, awstest.FleetID(1)))
	r, retry := runWith(t.Context(), newTagger(t, a, "{tagGroups: true, tagFleets: true, cloudLabels: {K: v}}"), targets)
	equal(t, "findings", []string{awstest.FleetID(1) + ":denied", "g:denied"}, codes(r))
	equal(t, "unlabelled", nil, without(a, "K"))
	equal(t, "retry", tagger.Done, retry)
}

func TestFleetsThatAllRefuseTagsAreSetAside(t *testing.T) {
	var b awstest.Builder
	var targets event.Targets
	for n := range 100 {
		b.Fleet(n, set("kubernetes.io/cluster/a=owned"))
		targets.AddQueries(resource.Fleet, resource.ByID, awstest.FleetID(n))
	}
	a := b.Build()
	refuse(a, "InvalidID", true, func(string) bool { return true })
	equal(t, "denied", 100, run(t, a, "{tagFleets: true, cloudLabels: {K: v}}", targets).Summary.Denied)
	atMost(t, a, 30)
}

func TestAGroupTakesMoreTagsThanOneCallDoes(t *testing.T) {
	config := "tagGroups: true\ngroupTags:\n"
	for n := range 49 {
		config += fmt.Sprintf("  key%d: v\n", n)
	}
	a := nodes(1).Build()
	run(t, a, config, launch(1))
	equal(t, "the group's tags", 50, len(a.Tags()["g"]))
}

func TestEachDeniedReadIsNamedAndNothingIsWrittenBlind(t *testing.T) {
	for action, untagged := range map[string][]string{
		"ec2:DescribeInstances":                 {instance(0), volume(0)},
		"autoscaling:DescribeAutoScalingGroups": {instance(0), volume(0)},
		"ec2:DescribeVolumes":                   {volume(0)},
	} {
		a := nodes(1).Build()
		equal(t, "deny", nil, a.Deny(action))
		r := run(t, a, "", launch(1))
		equal(t, action, untagged, without(a, clusterKey))
		if r.HasFailure() || len(r.Findings) == 0 || !strings.Contains(r.Findings[0].Message, action) {
			t.Errorf("%s: got %+v", action, r.Findings)
		}
	}
}

func TestTheReportIsTrueWhateverIsRefused(t *testing.T) {
	cfg := awstest.Config(t, withLabel)
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(8, 30).Draw(t, "nodes")
		faults := map[string]string{}
		for range rapid.IntRange(0, 3).Draw(t, "faults") {
			id := rapid.SampledFrom([]func(int) string{instance, volume}).Draw(t, "type")(rapid.IntRange(0, count-1).Draw(t, "n"))
			faults[id] = rapid.SampledFrom([]string{
				"InvalidID", "UnauthorizedOperation", "TagLimitExceeded", "TagPolicyViolation", "InvalidParameterValue", "RequestLimitExceeded",
			}).Draw(t, "code")
		}
		named := rapid.Bool().Draw(t, "named")
		var wasThrottled atomic.Bool
		a := nodes(count).Build()
		a.Before = func(_ context.Context, c awstest.Call) error {
			for _, id := range c.Resources {
				if code, ok := faults[id]; ok {
					wasThrottled.CompareAndSwap(false, code == "RequestLimitExceeded")
					return awstest.Error(code, map[bool]string{true: id}[named])
				}
			}
			return nil
		}
		r, retry := runWith(t.Context(), &tagger.Tagger{Config: cfg, Accounts: a, Apply: true}, launch(count))
		after, keys, throttled := a.Tags(), 0, wasThrottled.Load()
		for _, c := range r.Changes {
			for key := range c.Tags.WithoutRecord() {
				keys++
				if after[c.Resource].Has(key) != (c.Status == report.Written) {
					t.Fatalf("%s of %s is reported as %s", key, c.Resource, c.Status)
				}
			}
			if _, faulty := faults[c.Resource]; !faulty && (named || !throttled) && c.Status != report.Written {
				t.Fatalf("%s is %s for another's fault", c.Resource, c.Status)
			}
		}
		if keys != 4*count || throttled && retry != tagger.Failed {
			t.Fatalf("%d of %d tags are reported; throttled %t, retry %d", keys, 4*count, throttled, retry)
		}
	})
}
