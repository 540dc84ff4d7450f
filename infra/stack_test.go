package infra

import (
	"maps"
	"os"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/internal/cfntest"
)

type (
	stack      = cfntest.Stack
	parameters map[string]string
)

const (
	hubTemplate    = "../template.yaml"
	memberTemplate = "member.yaml"
	hubRole        = "arn:aws:iam::999999999999:role/hub"
)

var someDigest = strings.Repeat("0", 64)

func deploy(t *testing.T, path string, given ...parameters) *stack {
	t.Helper()
	template, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	all := parameters{}
	switch path {
	case hubTemplate:
		all = parameters{"ConfigDigest": someDigest}
	case memberTemplate:
		all = parameters{"HomeRegion": awstest.Region, "HubRoleArn": hubRole}
	}
	for _, p := range given {
		maps.Copy(all, p)
	}
	return cfntest.Deploy(t, template, all)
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
