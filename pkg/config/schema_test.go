package config

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"
)

const schemaFile = "../../schema/config.json"

func TestTheSchemaHasTheParsersFields(t *testing.T) {
	type object struct{ Properties map[string]json.RawMessage }
	var schema struct {
		object
		Definitions map[string]object
	}
	data, err := os.ReadFile(schemaFile)
	if err != nil || json.Unmarshal(data, &schema) != nil {
		t.Fatalf("cannot read the schema: %v", err)
	}
	check := func(o object, of reflect.Type) {
		var names []string
		for field := range of.Fields() {
			if field.Name != "Source" {
				names = append(names, strings.ToLower(field.Name[:1])+field.Name[1:])
			}
		}
		slices.Sort(names)
		if diff := cmp.Diff(names, slices.Sorted(maps.Keys(o.Properties))); diff != "" {
			t.Errorf("%s (-code +schema):\n%s", of, diff)
		}
	}
	if diff := cmp.Diff(slices.Sorted(maps.Keys(new(decoder).fileFields())), slices.Sorted(maps.Keys(schema.Properties))); diff != "" {
		t.Errorf("the file's fields (-code +schema):\n%s", diff)
	}
	check(schema.Definitions["costTag"], reflect.TypeFor[CostTag]())
	check(schema.Definitions["rule"], reflect.TypeFor[Rule]())
	check(schema.Definitions["when"], reflect.TypeFor[When]())
	check(schema.Definitions["adoption"], reflect.TypeFor[Adoption]())
}

func TestTheSchemaAndTheParserAgree(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(schemaFile)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]bool{
		everyField: true, "inherit: Team": true, "cloudLabels: {K: 12, L: }": true, "version: 2": false, "dryrun: true": false, "dryRun: 1": false,
		"volumes: all": false, "legacyTag: true": false, "clusters: []": false, "cloudLabels: {K: [v]}": false, "rules: [{when: {zone: a}}]": false,
		"adopt: [{cluster: a, when: {region: r}}]": false, "adopt: [{cluster: a, when: {group: g}, ownership: mine}]": false,
		"costTags: [A, B]": true, "costTags: A": true, "costTags:": true,
		"costTags: {A: , B: {aliases: b, values: [x], rename: {X: x}}}": true, "costTags: {A: {values: []}}": false, "costTags: {A: {alias: a}}": false,
		"tables: [{file: finance.csv, labels: {K: Team}}]": false, "tables: [{file: finance.csv, match: {role: Cluster}, labels: {K: Team}}]": false,
	}
	examples, _ := filepath.Glob("../../examples/*.yaml")
	for _, path := range examples {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files[string(data)] = true
	}
	for file, valid := range files {
		var document any
		if err := yaml.Unmarshal([]byte(file), &document); err != nil {
			t.Fatal(err)
		}
		_, parseErr := parse(file, nil, nil)
		if schemaErr := schema.Validate(document); (schemaErr == nil) != valid || (parseErr == nil) != valid {
			t.Errorf("%.60q: want valid=%t; the schema says %v, the parser %v", file, valid, schemaErr, parseErr)
		}
	}
}
