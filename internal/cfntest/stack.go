// Package cfntest evaluates a template as CloudFormation would, as far as the tests need.
package cfntest

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/clustertag/clustertag/internal/awstest"
)

// Stack is a template with its parameters' values.
type Stack struct {
	T          *testing.T           `yaml:"-"`
	Values     map[string]string    `yaml:"-"`
	Parameters map[string]Parameter `yaml:"Parameters"`
	Outputs    map[string]yaml.Node `yaml:"Outputs"`
	Conditions map[string]yaml.Node `yaml:"Conditions"`
	Globals    yaml.Node            `yaml:"Globals"`
	Resources  map[string]struct {
		Type       string    `yaml:"Type"`
		Condition  string    `yaml:"Condition"`
		Properties yaml.Node `yaml:"Properties"`
	} `yaml:"Resources"`
}

// Parameter is the definition of a parameter.
type Parameter struct {
	Type           string   `yaml:"Type"`
	Default        *string  `yaml:"Default"`
	AllowedValues  []string `yaml:"AllowedValues"`
	AllowedPattern string   `yaml:"AllowedPattern"`
	MinValue       string   `yaml:"MinValue"`
	MaxValue       string   `yaml:"MaxValue"`
}

// Deploy returns the stack of a template in the tests' default account and region.
func Deploy(t *testing.T, template []byte, given map[string]string) *Stack {
	t.Helper()
	s := &Stack{T: t, Values: map[string]string{"AWS::Partition": "aws", "AWS::AccountId": awstest.AccountID, "AWS::Region": awstest.Region}}
	if err := yaml.Unmarshal(template, s); err != nil {
		t.Fatal(err)
	}
	for name, p := range s.Parameters {
		if p.Default != nil {
			s.Values[name] = *p.Default
		}
	}
	for name := range given {
		if _, ok := s.Parameters[name]; !ok {
			t.Fatalf("the template has no parameter %s", name)
		}
	}
	maps.Copy(s.Values, given)
	return s
}

func text(s string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s} }

func split(s, separator string) *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for item := range strings.SplitSeq(s, separator) {
		list.Content = append(list.Content, text(item))
	}
	return list
}

var variable = regexp.MustCompile(`\$\{[^}]+\}`)

// Resolve returns the node without its functions, or nil for AWS::NoValue. A
// reference to a resource becomes its name.
func (s *Stack) Resolve(n *yaml.Node) *yaml.Node {
	switch n.Tag {
	case "!Ref", "!GetAtt":
		value, ok := s.Values[n.Value]
		switch {
		case n.Value == "AWS::NoValue":
			return nil
		case !ok:
			return text(n.Value)
		case s.Parameters[n.Value].Type == "CommaDelimitedList":
			return split(value, ",")
		default:
			return text(value)
		}
	case "!Sub":
		return text(variable.ReplaceAllStringFunc(n.Value, func(v string) string {
			return s.Resolve(&yaml.Node{Tag: "!Ref", Value: v[2 : len(v)-1]}).Value
		}))
	case "!If":
		if s.Holds(n.Content[0].Value) {
			return s.Resolve(n.Content[1])
		}
		return s.Resolve(n.Content[2])
	case "!Split":
		return split(s.Resolve(n.Content[1]).Value, n.Content[0].Value)
	case "!Select":
		index, _ := strconv.Atoi(n.Content[0].Value)
		return s.Resolve(n.Content[1]).Content[index]
	case "!Join":
		var items []string
		for _, item := range s.Resolve(n.Content[1]).Content {
			items = append(items, item.Value)
		}
		return text(strings.Join(items, n.Content[0].Value))
	}
	out := *n
	out.Content = nil
	for _, child := range n.Content {
		if resolved := s.Resolve(child); resolved != nil {
			out.Content = append(out.Content, resolved)
		} else if n.Kind == yaml.MappingNode {
			out.Content = out.Content[:len(out.Content)-1]
		}
	}
	return &out
}

// Holds reports whether a condition holds. The empty name always does.
func (s *Stack) Holds(condition string) bool {
	n := s.Conditions[condition]
	return condition == "" || s.truth(&n)
}

func (s *Stack) truth(n *yaml.Node) bool {
	switch n.Tag {
	case "!Condition":
		return s.Holds(n.Value)
	case "!Equals":
		return s.Resolve(n.Content[0]).Value == s.Resolve(n.Content[1]).Value
	case "!Not":
		return !s.truth(n.Content[0])
	case "!Or":
		return slices.ContainsFunc(n.Content, s.truth)
	case "!And":
		return !slices.ContainsFunc(n.Content, func(n *yaml.Node) bool { return !s.truth(n) })
	}
	s.T.Fatalf("cannot evaluate the condition %s", n.Tag)
	return false
}

// Resources returns the properties of the resources of a type that the stack has.
func Resources[T any](s *Stack, resourceType string) map[string]T {
	out := map[string]T{}
	for name, r := range s.Resources {
		if r.Type == resourceType && s.Holds(r.Condition) {
			var properties T
			if err := s.Resolve(&r.Properties).Decode(&properties); err != nil {
				s.T.Fatalf("%s: %v", name, err)
			}
			out[name] = properties
		}
	}
	return out
}
