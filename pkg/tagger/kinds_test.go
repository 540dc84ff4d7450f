package tagger_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/internal/kind"
	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/snapshot"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// These tests loop over the table of kinds, so they fail for a new kind until it
// has a sample here and works in every part of the pipeline.

const everyKindOn = "{tagGroups: true, tagFleets: true, cloudLabels: {Team: web}}"

type sample struct {
	id    string
	event event.Targets // of an event that reaches it
}

var samples = map[*kind.Kind]sample{
	kind.Instance: {id: instance(0), event: launch(1)},
	kind.Volume:   {id: volume(0), event: launch(1)},
	kind.Group:    {id: "g", event: event.Targets{Groups: []string{"g"}}},
	kind.Fleet:    {id: awstest.FleetID(1), event: event.Targets{Fleets: []string{awstest.FleetID(1)}}},
}

func accountWithEveryKind() *awstest.Account {
	b := nodes(1)
	b.Fleet(1, set("kubernetes.io/cluster/a=owned"))
	b.Fleets[0].Type = "maintain"
	return b.Build()
}

func forEveryKind(t *testing.T, test func(t *testing.T, k *kind.Kind, s sample, a *awstest.Account)) {
	for _, k := range kind.All {
		t.Run(k.Name, func(t *testing.T) {
			s, ok := samples[k]
			if !ok || !k.ValidID(s.id) {
				t.Fatal("the kind has no sample with a valid id")
			}
			test(t, k, s, accountWithEveryKind())
		})
	}
}

func TestEveryKindIsTaggedBySweepAndByEventAndIsUndone(t *testing.T) {
	forEveryKind(t, func(t *testing.T, _ *kind.Kind, s sample, a *awstest.Account) {
		before := a.Tags()
		for _, targets := range []event.Targets{everything, s.event} {
			written := run(t, a, everyKindOn, targets).Changes
			equal(t, "the label", "web", a.Tags()[s.id]["Team"])
			newTagger(t, a, "").Undo(t.Context(), written)
			equal(t, "after undo", before, a.Tags())
		}
	})
}

func TestAKindWithASettingIsNotTaggedByDefault(t *testing.T) {
	forEveryKind(t, func(t *testing.T, k *kind.Kind, s sample, a *awstest.Account) {
		run(t, a, "cloudLabels: {Team: web}", everything)
		equal(t, "it is labelled", k.Setting == "", a.Tags()[s.id].Has("Team"))
	})
}

func TestAThrottledWriteOfEveryKindIsRetried(t *testing.T) {
	forEveryKind(t, func(t *testing.T, k *kind.Kind, s sample, a *awstest.Account) {
		a.Before = func(_ context.Context, c awstest.Call) error {
			if c.Action == k.TagAction && slices.Contains(c.Resources, s.id) {
				return awstest.Error("RequestLimitExceeded", "")
			}
			return nil
		}
		for _, targets := range []event.Targets{everything, s.event} {
			_, outcome := runWith(t.Context(), newTagger(t, a, everyKindOn), targets)
			equal(t, "retry", tagger.Failed, outcome.Retry(targets))
		}
	})
}

func TestEveryKindIsExplainedByIDAndByARN(t *testing.T) {
	forEveryKind(t, func(t *testing.T, k *kind.Kind, s sample, a *awstest.Account) {
		tg := newTagger(t, a, everyKindOn)
		for _, resource := range []string{s.id, awstest.ARN(k, s.id)} {
			d, err := tg.Explain(t.Context(), here, resource)
			equal(t, "error", nil, err)
			equal(t, resource, []string{k.Name, s.id, "a"}, []string{string(d.Type), d.Resource, d.Cluster})
		}
		if _, err := tg.Explain(t.Context(), tagger.Place{Account: here.Account, Region: "eu-west-1"}, awstest.ARN(k, s.id)); err == nil {
			t.Error("an ARN is explained in another region than its own")
		}
	})
}

func TestEveryKindIsInASnapshot(t *testing.T) {
	forEveryKind(t, func(t *testing.T, _ *kind.Kind, s sample, a *awstest.Account) {
		run(t, a, everyKindOn, everything)
		region, _ := a.Open(t.Context(), "", "")
		export, _, err := region.Export(t.Context())
		var file strings.Builder
		equal(t, "errors", []error{nil, nil}, []error{err, snapshot.State{Export: export}.Write(&file)})
		loaded, err := snapshot.Load(awstest.File(t, "state.json", file.String()))
		equal(t, "error", nil, err)
		equal(t, "the label", "web", (&awstest.Account{Account: loaded}).Tags()[s.id]["Team"])
	})
}

func TestDoctorProbesEveryKindsReads(t *testing.T) {
	forEveryKind(t, func(t *testing.T, k *kind.Kind, _ sample, a *awstest.Account) {
		region, _ := a.Open(t.Context(), "", "")
		for _, action := range k.ReadActions {
			equal(t, action+" while allowed", nil, region.Probe(t.Context(), action, "a"))
			equal(t, "deny", nil, a.Deny(action))
			equal(t, action+" is denied", true, region.Probe(t.Context(), action, "a").Has(plan.Denied))
		}
	})
}

func TestAnUnsupportedKindIsNamedAsSuchAndNothingIsCalled(t *testing.T) {
	a := accountWithEveryKind()
	tg := newTagger(t, a, "")
	region, _ := a.Open(t.Context(), "", "")
	write := &cloud.Write{Resource: "subnet-0a1b2c3d", Type: "subnet", Tags: set("Team=web")}
	region.Writer().Apply(t.Context(), []*cloud.Write{write})
	undone := tg.Undo(t.Context(), []report.Change{{Resource: write.Resource, Type: write.Type, Tags: write.Tags, Status: report.Written}})
	atMost(t, a, 0)

	_, explainErr := tg.Explain(t.Context(), here, write.Resource)
	for _, message := range []string{write.Refused["Team"].Message, undone.Findings[0].Message, explainErr.Error()} {
		if !strings.Contains(message, "is a kind of resource that is not supported") {
			t.Errorf("got %q", message)
		}
	}
}

func TestAGroupWhoseNameLooksLikeAnIDIsExplained(t *testing.T) {
	a := new(awstest.Builder).Nodes("web-0a1b2c3d", "a", 0, 1, "").Build()
	d, err := newTagger(t, a, "").Explain(t.Context(), here, "web-0a1b2c3d")
	equal(t, "error", nil, err)
	equal(t, "type", plan.TypeGroup, d.Type)
}
