package coverage

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/text"
)

func TestMain(m *testing.M) { awstest.SeededMain(m) }

func TestSpellingsBecomeAliasesAndRenames(t *testing.T) {
	text := Suggest([]resource.Tags{
		awstest.Tags("Team=data Name=a kubernetes.io/cluster/a=owned aws:x=1 velero.io/x=1 k8s.io/cluster-autoscaler/enabled=1"),
		awstest.Tags("Team=data CostCenter=0012 name=b"), awstest.Tags("team=Data owner-team=web"), {"TEAM": "data-eng", "Cost Center": "12", "CostCenter": "0012"},
	}, nil)
	want := config.CostTags{"Team": {Aliases: []string{"TEAM", "team"}, Rename: map[string]string{"Data": "data"}}, "CostCenter": {Aliases: []string{"Cost Center"}}}
	if diff := cmp.Diff(want, awstest.Config(t, text).CostTags); diff != "" {
		t.Errorf("(-want +got):\n%s\n%s", diff, text)
	}
	for _, comment := range []string{
		"Team: # Team (2), TEAM (1), team (1)", "# Values: data (3), data-eng (1)", "add them to rename: data-eng (1) and data (3)",
		`add them to rename: "12" (1) and "0012" (2)`, "add it to aliases: owner-team (1)", "  # owner-team: # owner-team (1)",
	} {
		if !strings.Contains(text, comment) {
			t.Errorf("%q is not in:\n%s", comment, text)
		}
	}
	if regexp.MustCompile(`(?i)\bname: |k8s|kubernetes|aws:|velero`).MatchString(text) {
		t.Errorf("a key that cannot be a cost tag is in:\n%s", text)
	}
}

func TestAnyProposalLoadsAsItIsAndWithItsOtherKeys(t *testing.T) {
	odd := rapid.OneOf(rapid.StringN(0, 6, -1), rapid.SampledFrom([]string{"null", "NULL", "~", "<<", "a: b", "A: B", "{role}", "{ROLE}", " ", "#x", "a\nb", "A\nB", "*", "\u2028", "İ", "i"}))
	key := rapid.OneOf(rapid.SampledFrom([]string{"Team", "team", "t e a m", "Team\n", "Owner", "kubernetes-cluster"}), odd)
	rapid.Check(t, func(r *rapid.T) {
		var resources []resource.Tags
		for _, own := range rapid.SliceOfN(rapid.MapOfN(key, odd, 0, 4), 0, 6).Draw(r, "resources") {
			resources = append(resources, own)
		}
		content := Suggest(resources, nil)
		before, others, _ := strings.Cut(content, "in front of its lines.\n")
		for _, file := range []string{content, before + "\n" + strings.ReplaceAll("\n"+others, "\n  # ", "\n  ")} {
			for _, key := range awstest.Config(t, file).CostTags.Keys() {
				if !slices.ContainsFunc(resources, func(own resource.Tags) bool { return own.Has(key) }) {
					r.Fatalf("no resource has the key %q of:\n%s", key, file)
				}
			}
		}
		if oneLine := strings.ReplaceAll(content, "\n", ""); text.Safe(oneLine) != oneLine {
			r.Fatalf("a hidden character is in %q", content)
		}
	})
}
