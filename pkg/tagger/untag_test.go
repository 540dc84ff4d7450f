package tagger_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
)

var everyKind = "tagGroups: true, tagFleets: true, resources: [" + strings.Join(resource.Options(), ", ") + "]"

func untag(t *testing.T, a *awstest.Account, config string, clusters, keys []string) report.Report {
	r := newTagger(t, a, config).Untag(t.Context(), []resource.Place{here}, clusters, keys)
	r.Sort()
	return r
}

func TestUntagLeavesWhatOthersWroteOnEveryKind(t *testing.T) {
	b := nodes(2)
	b.Fleet(1, set(clusterKey+"=owned"))
	b.Node(2, set(resource.FleetKey+"="+awstest.FleetID(1)), set("Old=theirs"))
	b.OneOfEachResource(0, "a")
	a := b.Build()
	want := a.TagsWithRecords()
	settle(t, a, "{cloudLabels: {Old: x, Team: data}, "+everyKind+"}")
	a.SetTags(instance(1), set("Team=theirs clustertag:ignore=true"))
	want[instance(1)]["Team"], want[instance(1)]["clustertag:ignore"] = "theirs", "true"

	untag(t, a, "", nil, []string{"Old"})
	for id, s := range a.TagsWithRecords() {
		equal(t, "Old on "+id, want[id]["Old"], s["Old"])
		equal(t, "Team is own on "+id, id != instance(1), s.Own().Has("Team"))
	}
	equal(t, "findings", nil, codes(untag(t, a, "record: false", nil, nil)))
	equal(t, "the account", want, a.TagsWithRecords())
}

func TestUntagKeepsToItsScope(t *testing.T) {
	b := nodes(1).Nodes("h", "b", 1, 1, "")
	snapshot := b.Snapshot(0, volume(0), nil)
	a := b.Build()
	settle(t, a, "{cloudLabels: {K: v}, resources: [snapshots]}")
	a.Edit(func(b *awstest.Builder) { b.DeleteVolume(volume(0)) })
	labels := func() string { return valuesOf(a, "K", instance(0), instance(1), snapshot) }

	untag(t, a, "dryRun: true", nil, nil)
	untag(t, a, "excludeAccounts: "+awstest.AccountID, nil, nil)
	untag(t, a, "clusters: [a]", []string{"b"}, nil)
	equal(t, "at first", "v v v", labels())
	untag(t, a, "", []string{"b"}, nil)
	equal(t, "after one cluster", "v  v", labels())
	untag(t, a, "clusters: ['*']", nil, nil)
	equal(t, "a snapshot of no known cluster is in no named one", "  v", labels())
	untag(t, a, "", nil, nil)
	equal(t, "after all", "  ", labels())
}

func TestUntagSaysWhatItCouldNotReadOrRemoveAndKeepsTheRecordOfThat(t *testing.T) {
	a := nodes(1).Build()
	settle(t, a, withLabel)
	equal(t, "deny", nil, a.Deny("ec2:DescribeSnapshots"))
	a.Before = awstest.Policy{Code: unauthorized, Denies: func(_, key, _ string) bool { return key == "K" }}.Check
	r := untag(t, a, "", nil, nil)
	equal(t, "findings", []string{awstest.AccountID + ":denied", instance(0) + ":denied", volume(0) + ":denied"}, codes(r))
	equal(t, "the own keys", "K", ownKeys(a, volume(0)))
}

func TestNothingTakesSharedOffADiskThatKopsWouldThenDelete(t *testing.T) {
	for name, takeBack := range map[string]func(a *awstest.Account, written []report.Change) report.Report{
		"an undo of the last run": func(a *awstest.Account, written []report.Change) report.Report {
			return newTagger(t, a, "").Undo(t.Context(), written)
		},
		"an untag of the key": func(a *awstest.Account, _ []report.Change) report.Report {
			return untag(t, a, "", nil, []string{clusterKey})
		},
		"an untag that is refused the legacy key": func(a *awstest.Account, _ []report.Change) report.Report {
			a.Before = awstest.Policy{Code: unauthorized, Denies: func(_, key, _ string) bool { return key == resource.LegacyKey }}.Check
			return untag(t, a, "", nil, nil)
		},
	} {
		a := kopsNodes(t, "")
		a.Edit(func(b *awstest.Builder) { b.Detach(volume(0)) })
		r := takeBack(a, settle(t, a, "").Changes)
		equal(t, name, set("KubernetesCluster=a "+clusterKey+"=shared"), a.Tags()[volume(0)])
		equal(t, name+" has a finding", true, slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.Resource == volume(0) }))

		a.Before = nil
		untag(t, a, "", nil, []string{resource.LegacyKey})
		untag(t, a, "", nil, nil)
		equal(t, name+", and then an untag of all", false, a.Tags()[volume(0)].Has(resource.LegacyKey) || a.TagsWithRecords()[volume(0)].Has(resource.RecordKey))
	}
}
