package tagger_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// These tests loop over the table of kinds, so they fail for a new kind until it
// has a sample here and works in every part of the pipeline.

var everyKindOn = "{tagGroups: true, tagFleets: true, cloudLabels: {Team: web}, resources: [" + strings.Join(resource.Options(), ", ") + "]}"

type sample struct {
	kind  *resource.Spec
	id    string
	event event.Targets // of an event that reaches it
}

// accountWithEveryKind also returns a sample of each kind, and a second of those that come in two forms.
func accountWithEveryKind(t *testing.T) (*awstest.Account, []sample) {
	b := nodes(1)
	b.Fleet(1, set("kubernetes.io/cluster/a=owned"))
	b.Fleets[0].Type = "maintain"
	samples := []sample{
		{resource.Instance.Spec(), instance(0), launch(1)}, {resource.Volume.Spec(), volume(0), launch(1)},
		{resource.Group.Spec(), "g", group("g")},
		{resource.Fleet.Spec(), awstest.FleetID(1), awstest.Naming(resource.Fleet, awstest.FleetID(1))},
	}
	for _, r := range b.OneOfEachResource(0, "a") {
		if r.Kind.Spec().OfInstance {
			samples = append(samples, sample{r.Kind.Spec(), r.ID, launch(1)})
		}
		if len(r.Kind.Spec().Events) > 0 {
			e, err := event.Decode([]byte(awstest.Now().Created(r.Kind.Spec(), r.ID)))
			equal(t, "error", nil, err)
			samples = append(samples, sample{r.Kind.Spec(), r.ID, e.Targets})
		}
	}
	return b.Build(), samples
}

func forEveryKind(t *testing.T, test func(t *testing.T, k *resource.Spec, s sample, a *awstest.Account)) {
	_, samples := accountWithEveryKind(t)
	for _, k := range resource.Tagged {
		if !slices.ContainsFunc(samples, func(s sample) bool { return s.kind == k && k.ValidID(s.id) }) {
			t.Errorf("the kind %s has no sample with a valid id", string(k.Kind))
		}
	}
	for _, s := range samples {
		t.Run(string(s.kind.Kind), func(t *testing.T) {
			a, _ := accountWithEveryKind(t)
			test(t, s.kind, s, a)
		})
	}
}

func TestEveryKindIsTaggedBySweepAndByEventAndIsUndone(t *testing.T) {
	forEveryKind(t, func(t *testing.T, _ *resource.Spec, s sample, a *awstest.Account) {
		before := a.Tags()
		for _, targets := range []event.Targets{everything, s.event} {
			written := run(t, a, everyKindOn, targets).Changes
			equal(t, "the label", "web", a.Tags()[s.id]["Team"])
			equal(t, "changes of a second run", 0, len(run(t, a, everyKindOn, targets).Changes))
			newTagger(t, a, "").Undo(t.Context(), written)
			equal(t, "after undo", before, a.Tags())
		}
	})
}

func TestAKindWithASettingIsNotTaggedByDefault(t *testing.T) {
	forEveryKind(t, func(t *testing.T, k *resource.Spec, s sample, a *awstest.Account) {
		run(t, a, "cloudLabels: {Team: web}", everything)
		run(t, a, "cloudLabels: {Team: web}", s.event)
		equal(t, "it is labelled", s.id == instance(0) || s.id == volume(0), a.Tags()[s.id].Has("Team"))
		if calls, _ := a.Calls(); k.Setting == resource.ResourcesSetting {
			equal(t, "its reads", 0, calls[k.ReadActions[0]])
		}
	})
}

func TestAThrottledWriteOfEveryKindIsRetried(t *testing.T) {
	forEveryKind(t, func(t *testing.T, k *resource.Spec, s sample, a *awstest.Account) {
		a.Before = func(_ context.Context, c awstest.Call) error {
			if c.Action == k.TagAction && slices.Contains(c.Resources, s.id) {
				return awstest.Error("RequestLimitExceeded", "")
			}
			return nil
		}
		for _, targets := range []event.Targets{everything, s.event} {
			_, retry := runWith(t.Context(), newTagger(t, a, everyKindOn), targets)
			equal(t, "retry", tagger.Failed, retry)
		}
	})
}

func TestAMissingPermissionForOneKindCostsOnlyThatKind(t *testing.T) {
	_, samples := accountWithEveryKind(t)
	for _, denied := range resource.Tagged {
		if denied.Setting != resource.ResourcesSetting {
			continue
		}
		isOfKind := func(id string) bool {
			return slices.ContainsFunc(samples, func(s sample) bool { return s.kind == denied && s.id == id })
		}
		for _, what := range []string{"read", "write"} {
			a, _ := accountWithEveryKind(t)
			a.Before = awstest.Policy{Code: "UnauthorizedOperation", Denies: func(id, _, _ string) bool { return isOfKind(id) }}.Check
			if what == "read" {
				equal(t, "deny", nil, a.Deny(denied.ReadActions[0]))
			}
			r, retry := runWith(t.Context(), newTagger(t, a, everyKindOn), everything)
			equal(t, "retry", tagger.Done, retry)
			if len(r.Findings) == 0 || slices.ContainsFunc(r.Findings, func(f report.Finding) bool {
				return f.Code != resource.Denied || !strings.Contains(f.Message, "Resources")
			}) {
				t.Errorf("a denied %s of %s gives the findings %v", what, denied.Kind.Plural(), r.Findings)
			}
			for _, s := range samples {
				equal(t, s.id+" is labelled without the "+what+" of "+denied.Kind.Plural(), s.kind != denied, a.Tags()[s.id].Has("Team"))
			}
		}
	}
}

func TestEveryKindIsExplainedByIDAndByARN(t *testing.T) {
	forEveryKind(t, func(t *testing.T, k *resource.Spec, s sample, a *awstest.Account) {
		tg := newTagger(t, a, everyKindOn)
		for _, resource := range []string{s.id, awstest.ARN(k, s.id)} {
			d, err := tg.Explain(t.Context(), here, resource)
			equal(t, "error", nil, err)
			equal(t, resource, []string{string(k.Kind), s.id, "a"}, []string{string(d.Kind), d.ID, d.Cluster})
		}
		if _, err := tg.Explain(t.Context(), resource.Place{Account: here.Account, Region: "eu-west-1"}, awstest.ARN(k, s.id)); err == nil {
			t.Error("an ARN is explained in another region than its own")
		}
	})
}

func TestEveryKindIsInASnapshot(t *testing.T) {
	forEveryKind(t, func(t *testing.T, _ *resource.Spec, s sample, a *awstest.Account) {
		run(t, a, everyKindOn, everything)
		saved, _, err := a.Snapshot(t.Context())
		var file strings.Builder
		equal(t, "errors", []error{nil, nil}, []error{err, saved.Write(&file)})
		loaded, err := awstest.Load(awstest.File(t, "state.json", file.String()))
		equal(t, "error", nil, err)
		equal(t, "the label", "web", loaded.Tags()[s.id]["Team"])
	})
}

func TestDoctorProbesEveryKindsReads(t *testing.T) {
	forEveryKind(t, func(t *testing.T, k *resource.Spec, _ sample, a *awstest.Account) {
		region, _ := a.Open(t.Context(), "", "")
		for _, action := range k.ReadActions {
			equal(t, action+" while allowed", nil, region.Probe(t.Context(), action, "a"))
			equal(t, "deny", nil, a.Deny(action))
			equal(t, action+" is denied", true, region.Probe(t.Context(), action, "a").Has(resource.Denied))
		}
	})
}

func TestAnUnsupportedKindIsNamedAsSuchAndNothingIsCalled(t *testing.T) {
	a, _ := accountWithEveryKind(t)
	_, explainErr := newTagger(t, a, "").Explain(t.Context(), here, "arn:aws:ec2:us-east-1:111122223333:subnet/subnet-0a1b2c3d")
	_, undoErr := report.WasWritten(report.Change{Account: here.Account, Region: here.Region, Resource: "subnet-0a1b2c3d", Type: "subnet", Status: report.Written})
	atMost(t, a, 0)
	_, byIDErr := newTagger(t, a, "").Explain(t.Context(), here, "subnet-0a1b2c3d")
	for _, err := range []error{explainErr, undoErr, byIDErr} {
		if !strings.Contains(fmt.Sprint(err), "is a kind of resource that is not supported") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAGroupWhoseNameLooksLikeAnIDIsExplained(t *testing.T) {
	a := new(awstest.Builder).Nodes("web-0a1b2c3d", "a", 0, 1, "").Build()
	d, err := newTagger(t, a, "").Explain(t.Context(), here, "web-0a1b2c3d")
	equal(t, "error", nil, err)
	equal(t, "type", resource.Group, d.Kind)
}
