package tagger_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/aws/aws-sdk-go-v2/aws"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/google/go-cmp/cmp"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/state"
	"github.com/clustertag/clustertag/pkg/tagger"
)

func TestMain(m *testing.M) { awstest.SeededMain(m) }

var (
	here       = resource.Place{Account: awstest.AccountID, Region: awstest.Region}
	everything = event.Targets{Sweep: true}
	instance   = awstest.InstanceID
	volume     = awstest.VolumeID
	set        = awstest.Tags
)

const clusterKey = "kubernetes.io/cluster/a"

func nodes(count int) *awstest.Builder { return new(awstest.Builder).Nodes("g", "a", 0, count, "") }

func launch(count int) event.Targets {
	return awstest.Naming(resource.Instance, awstest.InstanceIDs(0, count)...)
}

func group(name string) event.Targets { return awstest.Naming(resource.Group, name) }

// merged returns the targets of one event that has all of these.
func merged(each ...event.Targets) (all event.Targets) {
	for _, targets := range each {
		all.Add(targets)
	}
	return all
}

func newTagger(t *testing.T, a *awstest.Account, config string) *tagger.Tagger {
	return &tagger.Tagger{Config: awstest.Config(t, config), Accounts: a, Apply: true}
}

// runBatch does an event for each of the targets.
func runBatch(ctx context.Context, tg *tagger.Tagger, each ...event.Targets) (report.Report, []tagger.Retry) {
	r, events := report.New(tg.Writes()), make([]event.Event, len(each))
	for i, targets := range each {
		events[i] = event.Event{Place: here, Targets: targets}
		events[i].Skipped = tg.SkipReason(events[i])
	}
	retries := tg.Run(ctx, events, func(s tagger.Step) { r.Merge(s.Report) })
	r.Sort()
	return r, retries
}

func runWith(ctx context.Context, tg *tagger.Tagger, targets event.Targets) (report.Report, tagger.Retry) {
	r, retries := runBatch(ctx, tg, targets)
	return r, retries[0]
}

func run(t *testing.T, a *awstest.Account, config string, targets event.Targets) report.Report {
	r, _ := runWith(t.Context(), newTagger(t, a, config), targets)
	return r
}

// onFakeClock runs a test in which no time passes but for sleeps, so that a slow
// machine cannot make a read stale.
func onFakeClock(test func(*testing.T)) func(*testing.T) {
	return func(t *testing.T) { synctest.Test(t, test) }
}

// without returns the instances and volumes that lack the key.
func without(a *awstest.Account, key string) []string {
	var ids []string
	for id, s := range a.Tags() {
		if (strings.HasPrefix(id, "i-") || strings.HasPrefix(id, "vol-")) && !s.Has(key) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%.2000s", what, diff)
	}
}

func atMost(t *testing.T, a *awstest.Account, limit int) {
	t.Helper()
	if calls, total := a.Calls(); total > limit {
		t.Errorf("%d calls, want at most %d: %v", total, limit, calls)
	}
}

func codes(r report.Report) []string {
	var out []string
	for _, f := range r.Findings {
		out = append(out, f.Resource+":"+string(f.Code))
	}
	return out
}

func TestCallCounts(t *testing.T) {
	fleet := func(count int) *awstest.Builder {
		var b awstest.Builder
		b.Fleet(1, set("kubernetes.io/cluster/a=owned"))
		for n := range count {
			b.Node(n, set(resource.FleetKey+"="+awstest.FleetID(1)), nil)
		}
		return &b
	}
	ofFleet := func(count int) event.Targets {
		return merged(launch(count), awstest.Naming(resource.Fleet, awstest.FleetID(1)))
	}
	const labels = `{defaultName: true, cloudLabels: {A: "{cluster}", B: "{role}"}}`
	for name, c := range map[string]struct {
		account  *awstest.Builder
		config   string
		targets  event.Targets
		maxCalls int
	}{
		"one node":                {account: nodes(1), targets: launch(1), maxCalls: 4},
		"a group of one":          {account: nodes(1), targets: group("g"), maxCalls: 4},
		"a fleet of one":          {account: fleet(1), targets: ofFleet(1), maxCalls: 4},
		"1,000 nodes":             {account: nodes(1000), targets: launch(1000), maxCalls: 13},
		"1,000 nodes with labels": {account: nodes(1000), config: labels, targets: launch(1000), maxCalls: 13},
		"a group of 1,000":        {account: nodes(1000), targets: group("g"), maxCalls: 9},
		"a fleet of 1,000":        {account: fleet(1000), targets: ofFleet(1000), maxCalls: 9},
	} {
		t.Run(name, onFakeClock(func(t *testing.T) {
			a := c.account.Build()
			run(t, a, c.config, c.targets)
			atMost(t, a, c.maxCalls)
			equal(t, "untagged", nil, without(a, clusterKey))

			run(t, a, c.config, c.targets)
			calls, _ := a.Calls()
			equal(t, "writes where nothing is missing", 0, calls["ec2:CreateTags"])
		}))
	}
}

func TestNoTargetsMeansNoCalls(t *testing.T) {
	a := nodes(3).Build()
	run(t, a, "", event.Targets{})
	atMost(t, a, 0)
}

func TestASweepOfTenThousandTaggedNodesOnlyReads(t *testing.T) {
	var b awstest.Builder
	for c := range 20 {
		name := string(rune('a' + c))
		b.Nodes("g"+name, name, c*500, 500, "kubernetes.io/cluster/"+name+"=owned")
	}
	a := b.Build()
	equal(t, "summary", report.Summary{Examined: 20000}, run(t, a, "", everything).Summary)
	atMost(t, a, 65)
}

func TestNothingIsWrittenInADryRunOrAnExcludedAccount(t *testing.T) {
	a := nodes(1).Build()
	equal(t, "dry run", report.Summary{Examined: 2, Planned: 2}, run(t, a, "dryRun: true", launch(1)).Summary)
	a.Calls()
	equal(t, "excluded", []string{awstest.AccountID + ":ignored"}, codes(run(t, a, "excludeAccounts: "+awstest.AccountID, launch(1))))
	atMost(t, a, 0)
	equal(t, "untagged", 2, len(without(a, clusterKey)))
}

func TestWildcardsInNamesAreText(t *testing.T) {
	b := new(awstest.Builder).Nodes(`g\*`, "a", 0, 1, "").Nodes("g*", "a", 1, 1, "")
	b.AutoScalingGroups[0].Instances = nil // as for a warm pool, only the tag finds it
	b.Node(2, set("kubernetes.io/cluster/a=owned"), nil).ClientToken = aws.String("token")
	a := b.Build()
	r := run(t, a, "", merged(group(`g\*`), awstest.Finding(resource.Instance, resource.ByClientToken, "t????")))
	equal(t, "untagged", []string{instance(1), volume(1), volume(2)}, without(a, clusterKey))
	equal(t, "findings", []string{"t????:not-found"}, codes(r))

	run(t, a, "", awstest.Finding(resource.Instance, resource.ByClientToken, "token"))
	equal(t, "untagged", []string{instance(1), volume(1)}, without(a, clusterKey))
}

func TestWhatAWSOperatesIsSeenAndLeftAlone(t *testing.T) {
	var b awstest.Builder
	b.Node(0, set("kubernetes.io/cluster/a=owned"), nil).Operator = &types.OperatorResponse{Managed: aws.Bool(true)}
	equal(t, "findings", []string{instance(0) + ":aws-managed"}, codes(run(t, b.Build(), "", launch(1))))
}

func TestFleetsThatAreNotVisibleCostFewCalls(t *testing.T) {
	var b awstest.Builder
	b.Group("g", set("kubernetes.io/cluster/a=owned"))
	for n := range 200 {
		b.Node(n, set(resource.GroupKey+"=g "+resource.FleetKey+"="+awstest.FleetID(n)), nil)
	}
	b.Fleet(150, set("clustertag:ignore=true"))
	a := b.Build()
	vague := 2 // the first errors do not say which fleets they mean
	a.Before = func(_ context.Context, c awstest.Call) error {
		if c.Action == "ec2:DescribeFleets" && vague > 0 {
			vague--
			return awstest.Error("InvalidFleetId.NotFound", "a fleet does not exist")
		}
		return nil
	}
	run(t, a, "", launch(200))
	equal(t, "untagged", []string{instance(150), volume(150)}, without(a, clusterKey))
	atMost(t, a, 10)
}

func TestAFleetTakesItsClusterFromAllOfItsInstances(t *testing.T) {
	for sibling, want := range map[string]resource.Tags{"kubernetes.io/cluster/a=owned": set("K=v"), "kubernetes.io/cluster/b=owned": {}} {
		var b awstest.Builder
		b.Fleet(1, nil)
		b.Node(0, set("kubernetes.io/cluster/a=owned "+resource.FleetKey+"="+awstest.FleetID(1)), nil)
		b.Node(1, set(sibling+" "+resource.FleetKey+"="+awstest.FleetID(1)), nil)
		a := b.Build()
		run(t, a, "{tagFleets: true, cloudLabels: {K: v}}", launch(1))
		equal(t, "the fleet", want, a.Tags()[awstest.FleetID(1)])
		equal(t, "unlabelled", []string{instance(1), volume(1)}, without(a, "K"))
	}
}

func TestAnInstanceThatOnlyTheEventNamesCountsForItsFleet(t *testing.T) {
	for named, want := range map[string]resource.Tags{"kubernetes.io/cluster/a=owned": set("K=v"), "kubernetes.io/cluster/b=owned": {}} {
		var b awstest.Builder
		b.Fleet(1, nil)
		b.Node(0, set(named), nil)
		b.Node(1, set("kubernetes.io/cluster/a=owned "+resource.FleetKey+"="+awstest.FleetID(1)), nil)
		a := b.Build()
		targets := merged(launch(1), awstest.Naming(resource.Fleet, awstest.FleetID(1)))
		targets.FleetOf = map[string]string{instance(0): awstest.FleetID(1)}
		run(t, a, "{tagFleets: true, cloudLabels: {K: v}}", targets)
		equal(t, "the fleet", want, a.Tags()[awstest.FleetID(1)])
	}
}

func TestAChangedNodeGroupTagReachesRunningNodes(t *testing.T) {
	b := new(awstest.Builder).Nodes("other", "a", 1, 1, "Team=old")
	b.Group("g", set("eks:cluster-name=a eks:nodegroup-name=pool Team=old"), instance(0))
	b.Node(0, set("Team=old"), set("Team=old"))
	b.Nodegroups = []state.ExportedNodegroup{{Cluster: "a", Name: "pool", Tags: set("Team=new")}}
	a := b.Build()
	const config = "{tagGroups: true, inherit: [Team], overwrite: [Team]}"
	r := run(t, a, config, awstest.Finding(resource.Group, resource.ByNodegroup, "a/pool"))
	for id, want := range map[string]string{"g": "new", instance(0): "new", volume(0): "new", instance(1): "old"} {
		equal(t, id, want, a.Tags()[id]["Team"])
	}
	equal(t, "previous", set("Team=old"), r.Changes[0].Previous)
	// Even if the event of that write were not known as clustertag's, it would end the chain.
	equal(t, "further changes", 0, len(run(t, a, config, group("g")).Changes))
}

func TestAKeyThatWouldBreakLaunchesDoesNotPropagate(t *testing.T) {
	template := func(b *awstest.Builder, state types.LaunchTemplateInstanceMetadataTagsState) *astypes.LaunchTemplateSpecification {
		b.LaunchTemplateVersions = []types.LaunchTemplateVersion{{
			LaunchTemplateName: aws.String("lt"), VersionNumber: aws.Int64(2), DefaultVersion: aws.Bool(true),
			LaunchTemplateData: &types.ResponseLaunchTemplateData{MetadataOptions: &types.LaunchTemplateInstanceMetadataOptions{InstanceMetadataTags: state}},
		}}
		return &astypes.LaunchTemplateSpecification{LaunchTemplateName: aws.String("lt")}
	}
	for name, c := range map[string]struct {
		edit       func(*awstest.Builder)
		deny, want string
	}{
		"nowhere":      {func(b *awstest.Builder) { b.AutoScalingGroups[0].LaunchTemplate = template(b, "disabled") }, "", "propagates"},
		"the template": {func(b *awstest.Builder) { b.AutoScalingGroups[0].LaunchTemplate = template(b, "enabled") }, "", "does not propagate"},
		"an override's template": {func(b *awstest.Builder) {
			b.AutoScalingGroups[0].MixedInstancesPolicy = &astypes.MixedInstancesPolicy{LaunchTemplate: &astypes.LaunchTemplate{
				Overrides: []astypes.LaunchTemplateOverrides{{LaunchTemplateSpecification: template(b, "enabled")}},
			}}
		}, "", "does not propagate"},
		"another instance": {func(b *awstest.Builder) {
			b.Reservations[1].Instances[0].MetadataOptions = &types.InstanceMetadataOptionsResponse{InstanceMetadataTags: "enabled"}
		}, "", "does not propagate"},
		"the account": {func(b *awstest.Builder) {
			b.AccountLevel = &types.InstanceMetadataDefaultsResponse{InstanceMetadataTags: "enabled"}
		}, "", "does not propagate"},
		"unknown": {func(*awstest.Builder) {}, "ec2:GetInstanceMetadataDefaults", "is not written"},
	} {
		b := nodes(2)
		c.edit(b)
		a := b.Build()
		if c.deny != "" {
			equal(t, "deny", nil, a.Deny(c.deny))
		}
		run(t, a, "{tagGroups: true, cloudLabels: {a/b: v}, propagate: [a/b]}", launch(1))
		got := "is not written"
		for _, tag := range a.State().AutoScalingGroups[0].Tags {
			if *tag.Key == "a/b" {
				got = map[bool]string{true: "propagates", false: "does not propagate"}[*tag.PropagateAtLaunch]
			}
		}
		equal(t, "with metadata tags on in "+name, c.want, got)
	}
}

func TestALaunchAndASweepInOneBatchCoverTheWholeOnce(t *testing.T) {
	whole := run(t, nodes(40).Build(), "{dryRun: true, tagGroups: true, cloudLabels: {K: v}}", everything)
	both := merged(everything, awstest.Naming(resource.Instance, instance(3)))
	equal(t, "changes", whole, run(t, nodes(40).Build(), "{dryRun: true, tagGroups: true, cloudLabels: {K: v}}", both))
}

func TestOnlyUnfinishedTargetsAreTriedAgain(t *testing.T) {
	a := nodes(3).Nodes("h", "a", 3, 1, "").Build()
	a.Hidden = func(id string) bool { return id == volume(1) || id == instance(2) }
	var events []event.Targets
	for n := range 4 {
		events = append(events, awstest.Naming(resource.Instance, instance(n)))
	}
	_, retries := runBatch(t.Context(), newTagger(t, a, ""), append(events, group("g"), group("h"), group("late"))...)
	equal(t, "the instances", []tagger.Retry{tagger.Done, tagger.Waiting, tagger.Waiting, tagger.Done}, retries[:4])
	equal(t, "the groups", []tagger.Retry{tagger.Waiting, tagger.Done, tagger.Waiting}, retries[4:])
}

func TestAnInterruptedSweepReportsExactlyWhatItWrote(t *testing.T) {
	a := nodes(2500).Build()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	a.Before = func(_ context.Context, c awstest.Call) error {
		if c.Action == "ec2:CreateTags" {
			interrupt()
		}
		return nil
	}
	r, _ := runWith(ctx, newTagger(t, a, ""), everything)
	equal(t, "written", 1000, r.Summary.Written)
	equal(t, "untagged", 4000, len(without(a, clusterKey)))
	equal(t, "failure", true, r.HasFailure())
}

func TestExplainGivesThePlannersDecision(t *testing.T) {
	b := nodes(1)
	b.Node(1, nil, nil)
	a := b.Build()
	tg := newTagger(t, a, "cloudLabels: {K: v}")
	d, err := tg.Explain(t.Context(), here, volume(0))
	equal(t, "error", nil, err)
	equal(t, "the label", plan.Tag{
		Key: "K", Value: "v", Action: plan.Add, Why: "instance " + instance(0), Origin: resource.FromConfiguration,
		Sources: []plan.Source{{From: "instance " + instance(0), Value: "v", Own: true}, {From: "cloudLabels", Value: "v"}},
	}, d.Tags[2])
	d, _ = tg.Explain(t.Context(), here, volume(1))
	equal(t, "reason", "its instance "+instance(1)+" is left alone", d.Reason)
	equal(t, "untagged", 4, len(without(a, "K")))
}
