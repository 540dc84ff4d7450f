package tagger_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
)

func TestUndoRestoresAllButWhatWasEdited(t *testing.T) {
	b := new(awstest.Builder)
	b.Group("g", set("kubernetes.io/cluster/a=owned K=first"), instance(0), instance(1)).Tags[0].PropagateAtLaunch = aws.Bool(true)
	b.Fleet(1, set("kubernetes.io/cluster/a=owned"))
	b.Fleets[0].Type = "maintain"
	b.Node(0, set("K="), nil)
	b.Node(1, nil, set("Mine=x"))
	a := b.Build()
	before := a.Tags()

	const config = "tagGroups: true\ntagFleets: true\noverwrite: [K]\ncloudLabels:\n  Empty: ''\n  K: "
	written := slices.Concat(run(t, a, config+"second", everything).Changes, run(t, a, config+"third", everything).Changes)
	a.SetTags(volume(1), set("K=edited"))
	before[volume(1)]["K"] = "edited"

	tg := newTagger(t, a, "dryRun: true")
	tagged := a.Tags()
	equal(t, "planned", 6, tg.Undo(t.Context(), written).Summary.Planned)
	equal(t, "after a dry run", tagged, a.Tags())

	tg.Config.DryRun = false
	r := tg.Undo(t.Context(), slices.Concat(written, written))
	equal(t, "tags", before, a.Tags())
	equal(t, "findings", []string{volume(1) + ":edited"}, codes(r))
	equal(t, "the group's flag", true, *a.State().AutoScalingGroups[0].Tags[0].PropagateAtLaunch)

	r = tg.Undo(t.Context(), written)
	equal(t, "a second undo", 0, len(r.Changes))
	equal(t, "its findings", []string{volume(1) + ":edited"}, codes(r))
}

func TestUndoNamesEachActionThatIsDenied(t *testing.T) {
	a := new(awstest.Builder).Nodes("g", "a", 0, 1, "K=old").Build()
	written := run(t, a, "{cloudLabels: {K: new}, overwrite: [K]}", everything).Changes
	equal(t, "deny", nil, a.Deny("ec2:*eTags"))
	r := newTagger(t, a, "").Undo(t.Context(), written[:1])
	r.Sort()
	var actions []string
	for _, f := range r.Findings {
		actions = append(actions, strings.Fields(f.Message)[0])
	}
	equal(t, "denied actions", []string{"ec2:CreateTags", "ec2:DeleteTags"}, actions)
}

func TestUndoReportsADenialAndPassesOverWhatIsGone(t *testing.T) {
	a := nodes(2).Build()
	written := run(t, a, "", everything).Changes
	a.Hidden = func(id string) bool { return id == instance(0) || id == volume(0) }
	equal(t, "deny", nil, a.Deny("ec2:DeleteTags"))
	equal(t, "summary", report.Summary{Examined: 4, Denied: 2}, newTagger(t, a, "").Undo(t.Context(), written).Summary)
	equal(t, "untagged", nil, without(a, clusterKey))
}

func TestAnUndoTakesAsManyWritesAsItsSweep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b awstest.Builder
		for n := range 5000 { // the clusters' ids interleave, as real ones do
			b.Node(n, resource.Tags{resource.LegacyKey: fmt.Sprint("c", n%20)}, nil)
		}
		a := b.Build()
		before, written := a.Tags(), run(t, a, "legacyTag: never", everything).Changes
		newTagger(t, a, "").Undo(t.Context(), written)
		calls, _ := a.Calls()
		equal(t, "writes and removals", []int{20, 20}, []int{calls["ec2:CreateTags"], calls["ec2:DeleteTags"]})
		equal(t, "tags", before, a.Tags())
	})
}
