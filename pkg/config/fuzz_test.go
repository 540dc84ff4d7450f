package config

import (
	"encoding/csv"
	"maps"
	"strings"
	"testing"

	"github.com/clustertag/clustertag/pkg/resource"
)

func FuzzFile(f *testing.F) {
	for _, seed := range []string{everyField, aliasBomb(), "", "cloudLabels: &a {K: v}\nrules: [{cloudLabels: {<<: *a}}]", `{"inherit": ["*"]}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		cfg, err := parse(file, nil, nil)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "tags.yaml:") {
				t.Fatalf("the error does not name the file: %v", err)
			}
			return
		}
		for key, value := range cfg.CloudLabels.For(Placeholders{Cluster: "x", Role: resource.RoleNode}) {
			if resource.IsReserved(key) || resource.ValidateTag(key, value) != nil {
				t.Fatalf("accepted the label %q=%q", key, value)
			}
		}
	})
}

func FuzzLabels(f *testing.F) {
	for _, seed := range []string{`Owner=A,"Note=a,b",Query=x=y`, "A=", "=", `"A=""x"""`, "A=1\nB=2"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		cfg, err := parse("", nil, map[string][]string{"cloud-labels": {value}})
		if err != nil || len(cfg.CloudLabels) == 0 || strings.Contains(value, "\r") {
			return
		}
		var items []string
		for key, value := range cfg.CloudLabels {
			items = append(items, key+"="+value)
		}
		var b strings.Builder
		if err := csv.NewWriter(&b).WriteAll([][]string{items}); err != nil {
			t.Fatal(err)
		}
		again, err := parse("", nil, map[string][]string{"cloud-labels": {b.String()}})
		if err != nil || !maps.Equal(cfg.CloudLabels, again.CloudLabels) {
			t.Fatalf("%q reads as %q, but written out again as %q (%v)", value, cfg.CloudLabels, again.CloudLabels, err)
		}
	})
}
