package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

func TestCostTags(t *testing.T) {
	const team = "costTags: {Team: {aliases: [team, owner], values: [data, web], rename: {Data: data}}}\n"
	const web, notAllowed = team + "cloudLabels: {Team: web}\n", "instance:value-not-allowed volume:value-not-allowed"
	check(t, withClusterKey([]row{
		{name: "it is inherited", config: team, group: "Team=web", writes: onInstanceAndVolume("Team=web")},
		{name: "an own alias beats the configuration", config: web, instance: "team=Data", writes: onInstanceAndVolume("Team=data")},
		{name: "a link's alias counts", config: team, group: "owner=web", writes: onInstanceAndVolume("Team=web")},
		{name: "the key beats its alias", config: team, instance: "Team=web team=data", writes: writes{"volume": "Team=web"}},
		{name: "an alias beats an empty key", config: team, instance: "Team= team=data", writes: onInstanceAndVolume("Team=data")},
		{name: "aliases that agree once renamed", config: team, instance: "team=Data owner=data", writes: onInstanceAndVolume("Team=data")},
		{name: "aliases that disagree", config: web, instance: "team=data owner=web", findings: "instance:conflicting-values volume:conflicting-values"},
		{name: "an alias is not inherited", config: team + "inherit: ['*']", group: "team=web K=x", writes: onInstanceAndVolume("Team=web K=x")},
		{name: "a renamed value is replaced", config: web, instance: "Team=Data", volume: "Team=Data", writes: onInstanceAndVolume("Team=data")},
		{name: "an empty value is replaced", config: web, group: "Team=", instance: "Team=", writes: onInstanceAndVolume("Team=web")},
		{name: "an empty value is not passed down", config: team, group: "Team="},
		{name: "no other value is replaced", config: web, instance: "Team=data", volume: "Team=data"},
		{name: "an own value that is not allowed", config: web, instance: "Team=dta", findings: notAllowed},
		{name: "a link's value that is not allowed", config: web, group: "Team=dta", findings: notAllowed},
		{name: "a nearer value still counts", config: web, group: "Team=dta", instance: "Team=data", writes: writes{"volume": "Team=data"}},
		{name: "a placeholder's value that is not allowed", config: team + "rules: [{cloudLabels: {Team: '{cluster}'}}, {cloudLabels: {Team: web}}]", findings: notAllowed},
		{name: "overwrite replaces it", config: web + "overwrite: [Team]", instance: "Team=dta", writes: onInstanceAndVolume("Team=web")},
		{name: "but never with one", config: team + "overwrite: [Team]", group: "Team=dta", instance: "Team=web", findings: notAllowed},
		{name: "a fleet passes it down, and does not get it", config: web + "tagFleets: true", fleet: ownedByA + "team=Data", writes: onInstanceAndVolume("Team=data")},
		{name: "a group's tag is renamed", config: team + "tagGroups: true\ngroupTags: {Team: Data}", group: ownedByA + "Team=", writes: writes{"group": "Team=data"}},
		{name: "a key that is filled in as an alias", config: "{costTags: {K: {aliases: a}}, cloudLabels: {'{cluster}': x}}"},
		{name: "a similar key", config: "cloudLabels: {CostCenter: x}", instance: "cost_center=y", writes: onInstanceAndVolume("CostCenter=x"), findings: "instance:similar-key"},
		{name: "a similar key that is no alias", config: web, volume: "TEAM=y team=web", writes: onInstanceAndVolume("Team=web"), findings: "volume:similar-key"},
		{name: "a similar key beside one that is not written", config: "cloudLabels: {K: x}", instance: "K=x k=y", volume: "K=x"},
	}))
}

func TestTables(t *testing.T) {
	entry := func(rows string) string {
		return fmt.Sprintf("{file: %q, match: {cluster: c, nodegroup: g}, labels: {K: k, L: l}}", awstest.File(t, "f.csv", "c,g,k,l\n"+rows))
	}
	first, second := entry("a,,cluster,\na,pool,pool,\nb,,other,other"), entry(",,second,second")
	check(t, withClusterKey([]row{
		{name: "a row is a rule", config: "tables: [" + first + "]", writes: onInstanceAndVolume("K=cluster")},
		{name: "the node group's row", config: "tables: [" + first + "]", instance: inNodegroupOfA, writes: onInstanceAndVolume("K=pool")},
		{name: "the earlier table", config: "tables: [" + first + "," + second + "]", writes: onInstanceAndVolume("K=cluster L=second")},
		{name: "a rule comes first", config: "rules: [{cloudLabels: {K: rule}}]\ntables: [" + first + "]", writes: onInstanceAndVolume("K=rule")},
		{name: "an own value stays", config: "tables: [" + first + "]", instance: "K=own", writes: writes{"volume": "K=own"}},
		{name: "unless it is overwritten", config: "overwrite: [K]\ntables: [" + first + "]", instance: "K=own", writes: onInstanceAndVolume("K=cluster")},
		{name: "a group gets no cost tag that its instances' rows may differ in", config: "tagGroups: true\ncostTags: [K, L]\ntables: [" + first + "," + second + "]",
			group: ownedByA, instance: inNodegroupOfA, writes: writes{"group": "L=second", "instance": "K=pool L=second", "volume": "K=pool L=second"}},
	}))
}

// drawCostTags adds cost tags to a configuration, as Load would.
func drawCostTags(t *rapid.T, cfg *config.Config) {
	allowed := map[string]bool{"1": true, "2": true, "first": true, "node": true, "row0": true, "row1": true, groupOnly: true}
	cfg.CostTags = config.CostTags{}
	for _, key := range some(t, 2, "K", "K", "K", "L", "Name") {
		costTag := config.CostTag{Values: one(t, nil, allowed), Rename: one(t, nil, map[string]string{"old": "2", "second": "1", "x": "1"})}
		if key == "K" {
			costTag.Aliases = some(t, 2, "k", "alias")
		}
		cfg.CostTags[key] = costTag
	}
	cfg.Inherit = append(cfg.Inherit, cfg.CostTags.Keys()...)
}

// drawRows returns the lines of a table, no two with the same match.
func drawRows(t *rapid.T) (rows []string) {
	matches := some(t, 4, ",,", "a,,", "b,,", "a,pool,", ",gpu,", "a,,shop", ",,shop")
	slices.Sort(matches)
	for _, match := range slices.Compact(matches) {
		rows = append(rows, match+","+one(t, "row0", "row1", "")+","+one(t, "row0", ""))
	}
	return rows
}

func tableOf(t *rapid.T, rows []string) *config.Table {
	cfg, err := config.Load(config.Sources{
		Content:   strings.NewReader("tables: [{file: f.csv, match: {cluster: c, nodegroup: g, namespace: n}, labels: {K: k, L: l}}]"),
		OpenTable: config.Layer{Files: map[string][]byte{"f.csv": []byte("c,g,n,k,l\n" + strings.Join(rows, "\n"))}}.Open,
	})
	if err != nil {
		t.Fatal(err)
	}
	return cfg.Tables[0]
}

// isEmptyOrRenamed reports whether a cost tag's value may be replaced without "overwrite".
func isEmptyOrRenamed(cfg *config.Config, key, value string) bool {
	_, isRenamed := cfg.CostTags[key].Rename[value]
	return cfg.CostTags.Has(key) && (value == "" || isRenamed)
}

func TestOnlyAllowedValuesAreWrittenAndARenameMovesNothing(t *testing.T) {
	seen := map[string]bool{}
	property(t, func(t *rapid.T, w *testAccount, cfg *config.Config, p plan.Plan) {
		before := tagsOf(w)
		for resource, set := range written(p) {
			for key, value := range set {
				costTag := cfg.CostTags[key]
				_, isRenamed := costTag.Rename[value]
				if isRenamed || costTag.Values != nil && !costTag.Values[value] || cfg.CostTags.IsAlias(key) {
					t.Fatalf("%s gets %s=%s", resource, key, value)
				}
				target, wasRenamed := costTag.Rename[before[resource][key]]
				if wasRenamed && !cfg.Overwrite.Match(key) && value != target {
					t.Fatalf("%s had %s=%s, and gets %s", resource, key, before[resource][key], value)
				}
				seen["a rename"] = seen["a rename"] || wasRenamed
				seen["a row's value"] = seen["a row's value"] || strings.HasPrefix(value, "row")
			}
		}
		for _, d := range p.Decisions {
			for _, problem := range d.Problems {
				seen[string(problem.Code)] = true
			}
		}
	})
	for _, what := range []string{"a rename", "a row's value", string(resource.ValueNotAllowed), string(resource.ConflictingValues)} {
		if !seen[what] {
			t.Errorf("no draw has %s", what)
		}
	}
}

func TestTheOrderOfATablesRowsChangesNothing(t *testing.T) {
	property(t, func(t *rapid.T, w *testAccount, cfg *config.Config, _ plan.Plan) {
		with := func(rows []string) map[string]resource.Tags {
			cfg.Tables = []*config.Table{tableOf(t, rows)}
			return written(w.plan(cfg))
		}
		rows := drawRows(t)
		if diff := cmp.Diff(with(rows), with(rapid.Permutation(rows).Draw(t, "order"))); diff != "" {
			t.Fatal(diff)
		}
	})
}
