package config

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
)

func withTable(file, table string, flags map[string][]string) (cfg Config, warnings string, err error) {
	cfg, err = Load(Sources{
		File: "tags.yaml", Content: strings.NewReader(file), Flags: flags, Warn: func(warning string) { warnings += warning + "\n" },
		OpenTable: func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(table)), nil },
	})
	return cfg, warnings, err
}

const teamTable = "tables: [{file: f.csv, match: {cluster: c}, labels: {Team: t}}]\n"

func TestCostTagsCountAsKeysUnderInherit(t *testing.T) {
	for _, file := range []string{"costTags: [B, A]", "costTags: {B: , A: null}", "costTags: {A: {aliases: ~, rename: null}, B: {}}"} {
		cfg, _, err := withTable(file+"\ninherit: [Z]", "", map[string][]string{"inherit": {"B,C"}})
		if err != nil || !slices.Equal(cfg.Inherit, Patterns{"B", "C", "A"}) || len(cfg.CostTags) != 2 || cfg.CostTags.IsAlias("~") {
			t.Errorf("%s: got %v, %v, %v", file, cfg.Inherit, cfg.CostTags, err)
		}
	}
}

func TestCostTagsAndTablesThatAreRefused(t *testing.T) {
	const team = "costTags: {Team: {aliases: [team], values: [web, data], rename: {Web: web}}}\n"
	for file, want := range map[string]string{
		"costTags: [a*]":                                          "1:12: want an exact key",
		"costTags: ['{cluster}']":                                 "want an exact key",
		"costTags: [eks:x]":                                       "cannot be a cost tag",
		"costTags: [velero.io/x]":                                 "cannot be a cost tag",
		"costTags: [k8s.io/cluster-autoscaler/enabled]":           "cannot be a cost tag",
		"costTags: {A: {values: null}}":                           "no values are listed",
		"costTags: {A: {values: [~]}}":                            "~ is no value",
		"costTags: {A: {rename: {a: }}}":                          "the value is empty",
		"costTags: {A: {rename: {a: b, b: c}}}":                   `1:28: A: the target "b" is itself renamed`,
		"costTags: {A: {rename: {a: a}}}":                         "is itself renamed",
		"costTags: {A: {rename: {a: c}, values: [b]}}":            `the target "c" is not under values`,
		"costTags: {A: {values: [a, b], rename: {a: b}}}":         "both under values and renamed",
		"costTags: {A: {aliases: x}, B: {aliases: x}}":            "an alias of both A and B",
		"costTags: {A: {aliases: B}, B: }":                        "itself a cost tag or a label",
		"costTags: {A: {aliases: KubernetesCluster}}":             "clustertag writes it",
		"{costTags: {A: {aliases: Name}}, defaultName: true}":     "itself a cost tag or a label",
		team + "rules: [{cloudLabels: {team: x}}]":                `1:29: "team" cannot be an alias of Team`,
		team + "cloudLabels: {Team: ml}":                          `2:21: "ml" is not under the values of the cost tag Team`,
		team + "tagGroups: true\ngroupTags: {Team: }":             `"" is not under the values`,
		team + "rules: [{when: {tags: {Team: a}}}]":               "when.tags cannot test",
		teamTable + "rules: [{when: {tags: {Team: a}}}]":          "when.tags cannot test",
		teamTable + "cloudLabels: {Team: web}":                    `1:54: cloudLabels has "Team" too`,
		teamTable + "costTags: {A: {aliases: Team}}":              "itself a cost tag or a label",
		teamTable + "costTags: {Team: {values: [web]}}":           `f.csv:2:3: in the column "t", "Web" is not under the values`,
		"tables: [{file: f.csv, labels: {A: t}}]":                 "a table needs file, match and labels",
		"tables: [{file: f, match: {cluster: c}, labels: {A: }}]": "want a name, got nothing",
		strings.Replace(teamTable, "Team", "aws:x", 1):            "is reserved",
		strings.Replace(teamTable, "Team", "'{role}'", 1):         "want an exact key",
	} {
		if _, _, err := withTable(file, "c,t\na,Web", nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s:\n got %v\nwant %s", file, err, want)
		}
	}
	for _, file := range []string{team + teamTable, team + "cloudLabels: {Team: Web}", team + "cloudLabels: {Team: '{cluster}'}", team + "inherit: ['*']\nrules: [{when: {tags: {team: a}}}]"} {
		if _, _, err := withTable(file, "c,t\na,Web", nil); err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
	if _, _, err := withTable(team+teamTable, "c,t\na,Web\na,web", nil); err != nil {
		t.Errorf("rows that agree once they are renamed: %v", err)
	}
}

func TestNullIsNoValueAndOtherBracesAreText(t *testing.T) {
	cfg, warnings, err := withTable(`cloudLabels: {A: null, B: ~, C: NULL, D: "null", E: , F: "{tag:team}", G: "{cluster", H: "{role}"}`, "", map[string][]string{"cloud-labels": {"I=null"}})
	mustEqual(t, Config{CloudLabels: Labels{"D": "null", "E": "", "F": "{tag:team}", "G": "{cluster", "H": "{role}", "I": "null"}}, cfg, err)
	if strings.Count(warnings, "is left out") != 3 || strings.Count(warnings, "no placeholder") != 2 || !strings.HasPrefix(warnings, "tags.yaml:1:18:") {
		t.Errorf("the warnings:\n%s", warnings)
	}
}

func TestATableWithoutValuesGivesAWarning(t *testing.T) {
	for table, wantWarning := range map[string]bool{"Cluster,Team\n": true, "Cluster,Team\nprod,\n": true, "Cluster,Team\nprod,web\n": false} {
		_, warnings, err := withTable("tables: [{file: f.csv, match: {cluster: Cluster}, labels: {Team: Team}}]", table, nil)
		if err != nil || strings.Contains(warnings, "f.csv has no row with a value") != wantWarning {
			t.Errorf("%q: the error %v, and the warnings %q", table, err, warnings)
		}
	}
}
