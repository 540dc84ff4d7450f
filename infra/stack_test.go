package infra

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/clustertag/clustertag/internal/awstest"
)

// stack evaluates a template as CloudFormation would, as far as these tests need.
type stack struct {
	t          *testing.T
	Parameters map[string]parameterDefinition `yaml:"Parameters"`
	Outputs    map[string]yaml.Node           `yaml:"Outputs"`
	Conditions map[string]yaml.Node           `yaml:"Conditions"`
	Globals    yaml.Node                      `yaml:"Globals"`
	Resources  map[string]struct {
		Type       string    `yaml:"Type"`
		Condition  string    `yaml:"Condition"`
		Properties yaml.Node `yaml:"Properties"`
	} `yaml:"Resources"`
	values parameters
}

type parameters map[string]string

const (
	hubTemplate    = "../template.yaml"
	memberTemplate = "member.yaml"
	hubRole        = "arn:aws:iam::999999999999:role/hub"
)

func deploy(t *testing.T, path string, given ...parameters) *stack {
	t.Helper()
	s := &stack{t: t, values: parameters{"AWS::Partition": "aws", "AWS::AccountId": awstest.AccountID, "AWS::Region": awstest.Region}}
	data, err := os.ReadFile(path)
	if err != nil || yaml.Unmarshal(data, s) != nil {
		t.Fatalf("cannot read %s: %v", path, err)
	}
	for name, p := range s.Parameters {
		if p.Default != nil {
			s.values[name] = *p.Default
		}
	}
	if path == memberTemplate {
		given = append([]parameters{{"HomeRegion": awstest.Region, "HubRoleArn": hubRole}}, given...)
	}
	for _, p := range given {
		for name := range p {
			if _, ok := s.Parameters[name]; !ok {
				t.Fatalf("%s has no parameter %s", path, name)
			}
		}
		maps.Copy(s.values, p)
	}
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

// resolve returns the node without its functions, or nil for AWS::NoValue. A
// reference to a resource becomes its name.
func (s *stack) resolve(n *yaml.Node) *yaml.Node {
	switch n.Tag {
	case "!Ref", "!GetAtt":
		switch value, ok := s.values[n.Value]; {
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
			return s.resolve(&yaml.Node{Tag: "!Ref", Value: v[2 : len(v)-1]}).Value
		}))
	case "!If":
		if s.holds(n.Content[0].Value) {
			return s.resolve(n.Content[1])
		}
		return s.resolve(n.Content[2])
	case "!Split":
		return split(s.resolve(n.Content[1]).Value, n.Content[0].Value)
	case "!Select":
		index, _ := strconv.Atoi(n.Content[0].Value)
		return s.resolve(n.Content[1]).Content[index]
	case "!Join":
		var items []string
		for _, item := range s.resolve(n.Content[1]).Content {
			items = append(items, item.Value)
		}
		return text(strings.Join(items, n.Content[0].Value))
	}
	out := *n
	out.Content = nil
	for _, child := range n.Content {
		if resolved := s.resolve(child); resolved != nil {
			out.Content = append(out.Content, resolved)
		} else if n.Kind == yaml.MappingNode {
			out.Content = out.Content[:len(out.Content)-1]
		}
	}
	return &out
}

func (s *stack) holds(condition string) bool {
	n := s.Conditions[condition]
	return condition == "" || s.truth(&n)
}

func (s *stack) truth(n *yaml.Node) bool {
	switch n.Tag {
	case "!Condition":
		return s.holds(n.Value)
	case "!Equals":
		return s.resolve(n.Content[0]).Value == s.resolve(n.Content[1]).Value
	case "!Not":
		return !s.truth(n.Content[0])
	case "!Or":
		return slices.ContainsFunc(n.Content, s.truth)
	case "!And":
		return !slices.ContainsFunc(n.Content, func(n *yaml.Node) bool { return !s.truth(n) })
	}
	s.t.Fatalf("cannot evaluate the condition %s", n.Tag)
	return false
}

// resources returns the properties of the resources of a type that the stack has.
func resources[T any](s *stack, resourceType string) map[string]T {
	out := map[string]T{}
	for name, r := range s.Resources {
		if r.Type == resourceType && s.holds(r.Condition) {
			var properties T
			if err := s.resolve(&r.Properties).Decode(&properties); err != nil {
				s.t.Fatalf("%s: %v", name, err)
			}
			out[name] = properties
		}
	}
	return out
}

// texts is one string or a list of them.
type texts []string

func (l *texts) UnmarshalYAML(n *yaml.Node) error {
	if n.Kind == yaml.ScalarNode {
		*l = texts{n.Value}
		return nil
	}
	return n.Decode((*[]string)(l))
}
