package main

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// definitions is the folder infra/definitions. Its files explain their fields.
type definitions struct {
	Conditions []condition
	Statements []statement
	Rules      []rule
	Alarms     []alarm
	Dashboard  string
}

type condition struct {
	Name, Parameter, Has string
	Is                   *string
	IsNot                *string  `yaml:"isNot"`
	AnyOf                []string `yaml:"anyOf"`
	AllOf                []string `yaml:"allOf"`
	HubOnly              bool     `yaml:"hubOnly"`
}

type statement struct {
	Sid, When                string
	Roles                    []string
	Actions, Resources, Keys conditionalList
	DeniedKeys               []string          `yaml:"deniedKeys"`
	StringEquals             map[string]string `yaml:"stringEquals"`
}

type rule struct {
	Name, Description, When, Service string
	Calls                            conditionalList
	States                           []string
}

type alarm struct {
	Name, Description, When, Queue, Function, Namespace, Metric string
	Threshold                                                   int
}

// conditionalList has items under the name of their condition, or under "always".
type conditionalList map[string][]string

type fileReader func(path string) ([]byte, error)

func readDefinitions(files fileReader) (d definitions, err error) {
	dashboard, err := files("infra/definitions/dashboard.json")
	d.Dashboard = string(dashboard)
	return d, cmp.Or(err, read(files, "conditions", &d.Conditions), read(files, "statements", &d.Statements), read(files, "rules", &d.Rules), read(files, "alarms", &d.Alarms))
}

func read[T any](files fileReader, name string, into *[]T) error {
	path := "infra/definitions/" + name + ".yaml"
	data, err := files(path)
	if err != nil {
		return err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// The methods and functions below return CloudFormation's expressions.

const extraTagKeys = "ExtraTagKeys" // the one parameter that is a list

var pseudoParameters = strings.NewReplacer("${Partition}", "${AWS::Partition}", "${AccountId}", "${AWS::AccountId}", "${Region}", "${AWS::Region}")

var reference = regexp.MustCompile(`^\$\{(\w+)(\.\w+)?\}$`)

func text(s string) string {
	m := reference.FindStringSubmatch(s)
	switch {
	case s == extraTagKeys:
		return `!Join [",", !Ref ` + s + "]"
	case m != nil && m[2] == "":
		return "!Ref " + m[1]
	case m != nil:
		return "!GetAtt " + m[1] + m[2]
	case strings.Contains(s, "${"):
		return "!Sub " + strconv.Quote(pseudoParameters.Replace(s))
	}
	return strconv.Quote(s)
}

func (c condition) Expression() string {
	value := "!Ref " + c.Parameter
	if c.Parameter == extraTagKeys {
		value = text(extraTagKeys)
	}
	switch {
	case c.Is != nil:
		return fmt.Sprintf("!Equals [%s, %q]", value, *c.Is)
	case c.IsNot != nil:
		return fmt.Sprintf("!Not [!Equals [%s, %q]]", value, *c.IsNot)
	case c.Has != "": // a list has a name if cutting that name out changes the list
		return fmt.Sprintf(`!Not [!Equals [!Join ["", !Split [%s, %s]], %[2]s]]`, c.Has, value)
	case len(c.AllOf) > 0:
		return "!And [!Condition " + strings.Join(c.AllOf, ", !Condition ") + "]"
	}
	return "!Or [!Condition " + strings.Join(c.AnyOf, ", !Condition ") + "]"
}

func (l conditionalList) Items() (items []string) {
	for _, item := range l["always"] {
		items = append(items, text(item))
	}
	for _, when := range slices.Sorted(maps.Keys(l)) {
		for _, item := range l[when] {
			if when != "always" {
				items = append(items, fmt.Sprintf("!If [%s, %s, !Ref AWS::NoValue]", when, text(item)))
			}
		}
	}
	return items
}

func (s statement) IsFor(role string) bool { return slices.Contains(s.Roles, role) }
