// Package deploy decides and checks the templates' parameters before SAM gets them, because
// SAM drops a parameter that it does not know, and keeps the earlier value of a parameter that is left out.
package deploy

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/text"
)

// Values has parameters' values by their names.
type Values map[string]string

// Names returns the names, sorted.
func (v Values) Names() []string { return slices.Sorted(maps.Keys(v)) }

// without returns a copy that lacks some names.
func (v Values) without(names ...string) Values {
	others := maps.Clone(v)
	for _, name := range names {
		delete(others, name)
	}
	return others
}

// Template has the definitions of a template's parameters by their names.
type Template map[string]definition

type definition struct {
	Default        string   `yaml:"Default"`
	AllowedValues  []string `yaml:"AllowedValues"`
	AllowedPattern string   `yaml:"AllowedPattern"`
	MinValue       *int     `yaml:"MinValue"`
	MaxValue       *int     `yaml:"MaxValue"`
}

//go:embed parameters.yaml
var parametersFile []byte

var templates = sync.OnceValue(func() (t struct{ Hub, Members Template }) {
	if err := yaml.Unmarshal(parametersFile, &t); err != nil {
		panic(err) // the file is generated
	}
	return t
})

// Hub returns the parameters of template.yaml.
func Hub() Template { return templates().Hub }

// Members returns the parameters of infra/stackset.yaml.
func Members() Template { return templates().Members }

// Both returns the parameters of the hub and the members together.
func Both() Template {
	both := maps.Clone(Members())
	maps.Copy(both, Hub())
	return both
}

// Has reports whether the template has the parameter.
func (t Template) Has(name string) bool {
	_, ok := t[name]
	return ok
}

// State returns a value for each of the template's parameters: the given one, or else its default.
func (t Template) State(given Values) Values {
	all := Values{}
	for name, d := range t {
		all[name] = d.Default
		if value, ok := given[name]; ok {
			all[name] = value
		}
	}
	return all
}

// maxValueSize is CloudFormation's limit, in bytes.
const maxValueSize = 4096

// checkNames refuses a name that the template lacks.
func (t Template) checkNames(values Values) error {
	for _, name := range values.Names() {
		if !t.Has(name) {
			return fmt.Errorf("unknown parameter %.60q; did you mean %q?", name, text.Nearest(name, t))
		}
	}
	return nil
}

// Check refuses a name that the template lacks, and a value that CloudFormation would refuse.
func (t Template) Check(values Values) error {
	if err := t.checkNames(values); err != nil {
		return err
	}
	for _, name := range values.Names() {
		if len(values[name]) > maxValueSize {
			return fmt.Errorf("the parameter %s has %d bytes, and CloudFormation takes %d", name, len(values[name]), maxValueSize)
		}
		if want := cmp.Or(t[name].wanted(values[name]), wantedItems(name, values[name])); want != "" {
			return fmt.Errorf("the parameter %s is %.60q; want %s", name, values[name], want)
		}
	}
	return nil
}

// wanted returns "" if the value is allowed, and otherwise describes the allowed values.
func (d definition) wanted(value string) string {
	number, err := strconv.Atoi(value)
	switch {
	case len(d.AllowedValues) > 0 && !slices.Contains(d.AllowedValues, value):
		return fmt.Sprintf("one of %q", d.AllowedValues)
	case d.AllowedPattern != "" && !regexp.MustCompile("^(?:"+d.AllowedPattern+")$").MatchString(value):
		return "a match of " + d.AllowedPattern
	case d.MinValue != nil && d.MaxValue != nil && (err != nil || number < *d.MinValue || number > *d.MaxValue):
		return fmt.Sprintf("a whole number from %d to %d", *d.MinValue, *d.MaxValue)
	}
	return ""
}

var unitID = regexp.MustCompile(`^(r-[a-z0-9]+|ou-[a-z0-9]+-[a-z0-9]+)$`)

// wantedItems checks the lists whose items would otherwise fail only in the sweeper or the StackSet.
func wantedItems(name, value string) string {
	list, ok := map[string]struct {
		valid func(string) bool
		what  string
	}{
		"SweepRegions": {resource.IsRegion, "regions"}, "Regions": {resource.IsRegion, "regions"},
		"SweepAccounts":         {resource.IsAccount, "account ids of 12 digits"},
		"OrganizationalUnitIds": {unitID.MatchString, "the root's id (r-...), or units' ids (ou-...)"},
	}[name]
	for item := range strings.FieldsSeq(strings.ReplaceAll(value, ",", " ")) {
		if ok && !list.valid(item) {
			return list.what + ", with commas between them"
		}
	}
	return ""
}
