package infra

import (
	"os"
	"slices"
	"testing"

	"go.yaml.in/yaml/v4"
)

type parameterDefinition struct {
	Type           string   `yaml:"Type"`
	Default        *string  `yaml:"Default"`
	AllowedValues  []string `yaml:"AllowedValues"`
	AllowedPattern string   `yaml:"AllowedPattern"`
	MinValue       string   `yaml:"MinValue"`
	MaxValue       string   `yaml:"MaxValue"`
}

func TestEveryReleasedParameterAndOutputIsKept(t *testing.T) {
	var templates map[string]struct {
		Parameters map[string]parameterDefinition `yaml:"Parameters"`
		Outputs    []string                       `yaml:"Outputs"`
	}
	data, err := os.ReadFile("testdata/released.yaml")
	if err != nil || yaml.Unmarshal(data, &templates) != nil || len(templates) != 4 {
		t.Fatalf("cannot read the four released templates: %v", err)
	}
	for path, released := range templates {
		now := deploy(t, path)
		for name, want := range released.Parameters {
			got := now.Parameters[name]
			if len(want.AllowedValues) > 0 {
				got.AllowedValues = slices.DeleteFunc(got.AllowedValues, func(value string) bool { return !slices.Contains(want.AllowedValues, value) })
			}
			if want.Default == nil && got.Default != nil && *got.Default == "" { // a required one may become optional
				want.Default, want.AllowedPattern = got.Default, "("+want.AllowedPattern+")?"
			}
			equal(t, path+": the parameter "+name, want, got)
		}
		for name, p := range now.Parameters {
			if _, wasReleased := released.Parameters[name]; !wasReleased && p.Default == nil {
				t.Errorf("%s: the new parameter %s has no default, so a released deploy command would fail", path, name)
			}
		}
		for _, name := range released.Outputs {
			if _, ok := now.Outputs[name]; !ok {
				t.Errorf("%s: the output %s is gone", path, name)
			}
		}
	}
}
