package config

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"
)

func parse(file string, env map[string]string, flags map[string][]string) (Config, error) {
	return Load(Sources{File: "tags.yaml", Content: strings.NewReader(file), OpenTable: openExample, Getenv: func(name string) string { return env[name] }, Flags: flags})
}

func openExample(name string) (io.ReadCloser, error) { return os.Open("../../examples/" + name) }

func mustEqual(t *testing.T, want, got Config, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(Rule{}, "Source"), cmpopts.IgnoreFields(Adoption{}, "Source")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

const everyField = `
version: 1
dryRun: true
volumes: launched
legacyTag: never
clusters: "prod-*"
excludeAccounts: [012345678901]
roleName: tagger
defaultName: true
cloudLabels: {Cluster: "{cluster}"}
rules:
  - when: {cluster: [a, b], role: master, group: g, nodegroup: n, account: "1*", region: "us-*", tags: {Pool: "x*"}}
    cloudLabels: {Tier: control}
    groupTags: {G: g}
inherit: [Team]
overwrite: [Team]
adopt:
  - {when: {group: old}, cluster: prod, ownership: owned}
tagGroups: true
tagFleets: true
groupTags: {Schedule: day}
propagate: [Cluster]
`

func TestEveryFieldIsRead(t *testing.T) {
	got, err := parse(everyField, nil, nil)
	mustEqual(t, Config{
		DryRun: true, Volumes: LaunchedVolumes, LegacyTag: LegacyNever, Clusters: Patterns{"prod-*"}, ExcludeAccounts: []string{"012345678901"},
		RoleName: "tagger", DefaultName: true, CloudLabels: Labels{"Cluster": "{cluster}"},
		Rules: []Rule{{
			When: When{
				Cluster: Patterns{"a", "b"}, Role: Patterns{"control-plane"}, Group: Patterns{"g"}, Nodegroup: Patterns{"n"},
				Account: Patterns{"1*"}, Region: Patterns{"us-*"}, Tags: map[string]string{"Pool": "x*"},
			},
			CloudLabels: Labels{"Tier": "control"}, GroupTags: Labels{"G": "g"},
		}},
		Inherit: Patterns{"Team"}, Overwrite: Patterns{"Team"},
		Adopt:     []Adoption{{When: When{Group: Patterns{"old"}}, Cluster: "prod", Ownership: "owned"}},
		TagGroups: true, TagFleets: true, GroupTags: Labels{"Schedule": "day"}, Propagate: Patterns{"Cluster"},
	}, got, err)
}

func TestUnquotedValuesKeepTheirSpelling(t *testing.T) {
	for _, value := range []string{"0012", "1.10", "no", "2026-01-01", "0x1F", "1e3", "1_000", "nil", "True", "12:30", ""} {
		got, err := parse(fmt.Sprintf("cloudLabels:\n  K: %s\n  007: x\n", value), nil, nil)
		mustEqual(t, Config{CloudLabels: Labels{"K": value, "007": "x"}}, got, err)
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	const clean = "cloudLabels:\n  K: Zürich\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, file := range []string{
		"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), utf16, "---\n" + clean + "---\n",
		"{\n\t\"cloudLabels\": {\"K\": \"Z\\u00fcrich\"}\n}", "cloudLabels: {<<: {K: other}, K: Zürich}",
	} {
		got, err := parse(file, nil, nil)
		mustEqual(t, Config{CloudLabels: Labels{"K": "Zürich"}}, got, err)
	}
	for _, empty := range []string{"", "\n", "# nothing yet\n", "\ufeff", "---\n", "{}", "cloudLabels:\nrules:\n"} {
		got, err := parse(empty, nil, nil)
		mustEqual(t, Config{}, got, err)
	}
}

func TestAFlagBeatsAVariableWhichBeatsTheFile(t *testing.T) {
	got, err := parse("{volumes: launched, legacyTag: never, dryRun: true, inherit: [File], cloudLabels: {A: file, B: file, C: file}, rules: [{cloudLabels: {R: file}}]}",
		map[string]string{
			"CLUSTERTAG_VOLUMES": "", "CLUSTERTAG_LEGACY_TAG": "inherit", "CLUSTERTAG_DRY_RUN": "false", "CLUSTERTAG_INHERIT": "X, Y",
			"CLUSTERTAG_CLOUD_LABELS": "B=variable,C=variable", "CLUSTERTAG_NODE_CLOUD_LABELS": "R=variable,S=variable",
		},
		map[string][]string{
			"legacy-tag": {"never", "always"}, "cloud-labels": {"C=flag"}, "node-cloud-labels": {"R=flag"},
			"exclude-accounts": {"111122223333", "444455556666"},
		})
	mustEqual(t, Config{
		Volumes: LaunchedVolumes, LegacyTag: LegacyAlways, Inherit: Patterns{"X", "Y"}, ExcludeAccounts: []string{"111122223333", "444455556666"},
		CloudLabels: Labels{"A": "file", "B": "variable", "C": "flag"},
		Rules: []Rule{
			{When: When{Role: Patterns{"node"}}, CloudLabels: Labels{"R": "flag", "S": "variable"}},
			{CloudLabels: Labels{"R": "file"}},
		},
	}, got, err)
}

func TestLabelsAreCSV(t *testing.T) {
	got, err := parse("", nil, map[string][]string{"cloud-labels": {`Owner=Team A, "Note=a,b",Query=x=y,Empty=,"Said=""hi"""`}})
	mustEqual(t, Config{CloudLabels: Labels{"Owner": "Team A", "Note": "a,b", "Query": "x=y", "Empty": "", "Said": `"hi"`}}, got, err)

	got, err = parse("", nil, map[string][]string{"cloud-labels": {" A = b c , D=e "}, "clusters": {"a , b "}})
	mustEqual(t, Config{CloudLabels: Labels{"A": "b c", "D": "e"}, Clusters: Patterns{"a", "b"}}, got, err)

	for value, want := range map[string]string{
		"A=1,A =2":                          `item 2: the key "A" is repeated`,
		"Owner=Zo\xeb":                      "the value is not valid UTF-8",
		"A=1,kubernetes.io/cluster/a=owned": `item 2: "kubernetes.io/cluster/a" is reserved, so it cannot be a label; clustertag writes that key itself`,
		"=x":                                "item 1: the key is empty",
		"A=1,A=2":                           `item 2: the key "A" is repeated`,
		"A=1,b":                             "item 2: want key=value",
		`Note="a,b"`:                        "column 6",
		"aws:x=1":                           "item 1: \"aws:x\" is reserved",
	} {
		if _, err := parse("", nil, map[string][]string{"cloud-labels": {value}}); err == nil || !strings.Contains(err.Error(), "--cloud-labels: "+want) {
			t.Errorf("%s: got %v, want %q", value, err, want)
		}
	}
}

func TestAnEmptyFlagCannotEraseExclusions(t *testing.T) {
	for _, empty := range []string{"", " "} {
		flags := map[string][]string{"exclude-accounts": {empty}}
		_, overFile := parse("excludeAccounts: [111122223333]", nil, flags)
		_, overVariable := parse("", map[string]string{"CLUSTERTAG_EXCLUDE_ACCOUNTS": "111122223333"}, flags)
		if overFile == nil || overVariable == nil {
			t.Errorf("%q: got %v over the file, and %v over the variable", empty, overFile, overVariable)
		}
	}
	got, err := parse("", nil, map[string][]string{"exclude-accounts": {""}})
	mustEqual(t, Config{}, got, err)
}

func aliasBomb() string {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 9; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	return bomb
}

func TestBadFilesAreRefusedWithPlaceAndCause(t *testing.T) {
	for _, c := range []struct{ file, position, cause string }{
		{"version: 1\ncloudLables: {}", ":2:1:", `did you mean "cloudLabels"`},
		{"rules:\n  - when: {nodeGroup: x}", ":2:12:", `did you mean "nodegroup"`},
		{"tags: {K: v}", ":1:1:", `did you mean "cloudLabels"`},
		{"rules: [{Tags: {K: v}}]", ":1:10:", `did you mean "cloudLabels"`},
		{"cloudLabels:\n  K: Zo\xeb\n", ":2:", "UTF-8"},
		{"later: x\nversion: 2", ":2:10:", "unknown version"},
		{"dryRun: yes", ":1:9:", "want true or false"},
		{"dryRun:", ":1:", "want true or false"},
		{"volumes: all", ":1:10:", "want root or launched"},
		{"cloudLabels: [a]", ":1:14:", "want a mapping"},
		{"cloudLabels: {K: {cluster}}", ":1:18:", "put quotes"},
		{"cloudLabels: {K: !Ref X}", ":1:18:", "YAML tag"},
		{"cloudLabels: {K: a, K: b}", ":1:21:", "repeated"},
		{"cloudLabels: {KubernetesCluster: x}", ":1:15:", "reserved"},
		{`cloudLabels: {"kubernetes.io/cluster/{cluster}": owned}`, ":1:15:", "reserved"},
		{"cloudLabels: {AWS:x: y}", ":1:15:", "reserved"},
		{"{tagGroups: true, groupTags: {eks:x: y}}", ":1:31:", "reserved"},
		{`overwrite: ["kubernetes.io/cluster/*"]`, ":1:13:", "reserved"},
		{`cloudLabels: {"a*": x}`, ":1:15:", "wildcard"},
		{"cloudLabels: {" + strings.Repeat("é", 129) + ": x}", ":1:15:", "129 characters"},
		{"cloudLabels: {K: " + strings.Repeat("v", 257) + "}", ":1:18:", "257 characters"},
		{`cloudLabels: {K: "{zone}"}`, ":1:18:", "unknown placeholder {zone}"},
		{"groupTags: {K: v}", ":1:12:", "groupTags needs tagGroups"},
		{"rules: [{groupTags: {K: v}}]", ":1:21:", "groupTags needs tagGroups"},
		{"propagate: [K]", ":1:12:", "propagate needs tagGroups"},
		{"clusters: []", ":1:11:", "no patterns"},
		{"excludeAccounts: [123]", ":1:19:", "12 digits"},
		{"roleName: arn:aws:iam::111122223333:role/x", ":1:11:", "not its ARN"},
		{"rules: [{when: {role: worker}}]", ":1:23:", "matches no role"},
		{`rules: [{when: {role: [node, ""]}}]`, ":1:30:", "the item is empty"},
		{"rules: [{when: {role: [[node]]}}]", ":1:24:", "want text, got a list"},
		{"adopt: [{cluster: a, when: {region: x}}]", ":1:9:", "needs when.group or when.tags"},
		{"adopt: [{cluster: a, when: {group: g, cluster: a}}]", ":1:9:", "cannot use when.cluster"},
		{"adopt: [{when: {group: g}}]", ":1:9:", "needs a cluster"},
		{"rules: [{when: {tags: {K: v}}, cloudLabels: {K: v}}]", ":1:24:", "can write that key"},
		{"rules: [{when: {tags: {Team: v}}}]\ninherit: [T*]", ":1:24:", "can write that key"},
		{"rules: [{when: {tags: {Name: v}}}]\ndefaultName: true", ":1:24:", "can write that key"},
		{"rules: [{when: {tags: {kubernetes.io/cluster/a: v}}}]", ":1:24:", "can write that key"},
		{"cloudLabels:\n  K: v\n L: w", ":3:", "not valid YAML"},
		{"dryRun: true\n---\ndryRun: false", ":3:1:", "second YAML document"},
		{"- a", ":1:1:", "want a mapping"},
		{"rules: &r [*r]", ":1:", ""},
		{aliasBomb(), ":", "alias"},
		{strings.Repeat("#", 1<<20+1), ":", "limit of 1 MB"},
	} {
		_, err := parse(c.file, nil, nil)
		if err == nil || !strings.HasPrefix(err.Error(), "tags.yaml"+c.position) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%.60q: got %v, want tags.yaml%s and %q", c.file, err, c.position, c.cause)
		}
	}
}

func TestKeysAreExactlyWhatCanBeWritten(t *testing.T) {
	for file, want := range map[string][]string{
		"": {"KubernetesCluster", "clustertag:written", "kubernetes.io/cluster/*"},
		`{record: false, legacyTag: never, defaultName: true, inherit: ["t/*"], overwrite: [X], cloudLabels: {"c/{cluster}": x}}`: {"Name", "c/*", "kubernetes.io/cluster/*", "t/*"},
		`{legacyTag: never, clusters: [a], rules: [{when: {role: node}, cloudLabels: {"{cluster}-{role}": x}}]}`:                  {"a-node", "clustertag:written", "kubernetes.io/cluster/a"},
	} {
		cfg, err := parse(file, nil, nil)
		if diff := cmp.Diff(want, cfg.Keys()); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", file, err, diff)
		}
	}
}

func TestTheZeroConfigHasEachSettingsDefault(t *testing.T) {
	for _, s := range Settings() {
		if s.Value != "" {
			got, err := parse(s.Name+": "+s.Value, nil, nil)
			mustEqual(t, Config{}, got, err)
		}
	}
}

func TestASwitchThatIsOnByDefault(t *testing.T) {
	var isOff bool
	if got := onByDefault(&isOff).Value; got != "true" {
		t.Errorf("the default is %s", got)
	}
	for _, value := range []string{"false", "true"} {
		err := onByDefault(&isOff).decode(node{quoted(value, 0), "--switch"})
		if got := onByDefault(&isOff).Value; err != nil || got != value || isOff != (value == "false") {
			t.Errorf("%s: got %s, the field %t and %v", value, got, isOff, err)
		}
	}
}

func TestMergedKeysLoseToOwnKeysAndToEarlierOnes(t *testing.T) {
	got, err := parse("cloudLabels: &a {A: a, B: a}\nrules: [{cloudLabels: &b {<<: [{B: first}, *a], A: own}}, {cloudLabels: *b}]", nil, nil)
	merged := Rule{CloudLabels: Labels{"A": "own", "B": "first"}}
	mustEqual(t, Config{CloudLabels: Labels{"A": "a", "B": "a"}, Rules: []Rule{merged, merged}}, got, err)
}
