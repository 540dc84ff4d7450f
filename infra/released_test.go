package infra

import (
	"os"
	"slices"
	"strings"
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

type releasedTemplate struct {
	Parameters map[string]parameterDefinition `yaml:"Parameters"`
	Outputs    []string                       `yaml:"Outputs"`
}

func readReleased(t *testing.T) (templates map[string]releasedTemplate) {
	data, err := os.ReadFile("testdata/released.yaml")
	if err != nil || yaml.Unmarshal(data, &templates) != nil || len(templates) != 4 {
		t.Fatalf("cannot read the four released templates: %v", err)
	}
	return templates
}

func TestEveryReleasedParameterAndOutputIsKept(t *testing.T) {
	for path, released := range readReleased(t) {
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

// CloudFormation replaces a resource if its id in the template changes, or one of these properties.
var replacing = strings.Fields("QueueName FifoQueue RoleName Path LogGroupName FunctionName PackageType Name StackSetName PermissionModel")

func TestAnUpgradeReplacesNoQueueRoleOrLogGroup(t *testing.T) {
	for _, c := range []struct {
		path     string
		given    parameters
		released map[string]string
	}{
		{hubTemplate, parameters{"OrganizationId": "o-1234567890", "SweepSchedule": "rate(1 day)"}, map[string]string{
			"Queue": "AWS::SQS::Queue", "PartsQueue": "AWS::SQS::Queue", "DeadLetters": "AWS::SQS::Queue", "RuleDeadLetters": "AWS::SQS::Queue",
			"TaggerRole": "AWS::IAM::Role Path=/clustertag/tagger/", "SweeperRole": "AWS::IAM::Role Path=/clustertag/sweeper/",
			"TaggerLogs":      "AWS::Logs::LogGroup LogGroupName=/aws/lambda/AWS::StackName-tagger",
			"SweeperLogs":     "AWS::Logs::LogGroup LogGroupName=/aws/lambda/AWS::StackName-sweeper",
			"TaggerFunction":  "AWS::Serverless::Function FunctionName=AWS::StackName-tagger",
			"SweeperFunction": "AWS::Serverless::Function FunctionName=AWS::StackName-sweeper",
			"Bus":             "AWS::Events::EventBus Name=AWS::StackName",
		}},
		{memberTemplate, nil, map[string]string{
			"MemberRole": "AWS::IAM::Role RoleName=clustertag-member", "ForwarderRole": "AWS::IAM::Role Path=/clustertag/forwarder/", "RuleDeadLetters": "AWS::SQS::Queue",
		}},
		{"stackset.yaml", parameters{"Regions": "us-east-1"}, map[string]string{
			"Members": "AWS::CloudFormation::StackSet StackSetName=AWS::StackName PermissionModel=SERVICE_MANAGED",
		}},
	} {
		s := deploy(t, c.path, c.given)
		for id, want := range c.released {
			got := s.Resources[id].Type
			properties, exists := resources[map[string]yaml.Node](s, got)[id]
			for _, name := range replacing {
				if value, ok := properties[name]; ok {
					got += " " + name + "=" + value.Value
				}
			}
			equal(t, c.path+" has "+id, true, exists)
			equal(t, c.path+": "+id, want, got)
		}
	}
}
