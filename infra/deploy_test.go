package infra

import (
	"encoding/json"
	"maps"
	"os"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	deployment "github.com/clustertag/clustertag/internal/deploy"
)

type function struct {
	Timeout     int `yaml:"Timeout"`
	Memory      int `yaml:"MemorySize"`
	Environment struct {
		Variables map[string]string `yaml:"Variables"`
	} `yaml:"Environment"`
}

// functions returns the stack's functions, with what they have from Globals.
func functions(s *stack) map[string]function {
	var globals map[string]function
	equal(s.t, "globals", nil, s.resolve(&s.Globals).Decode(&globals))
	all := resources[function](s, "AWS::Serverless::Function")
	for name, f := range all {
		maps.Copy(f.Environment.Variables, globals["Function"].Environment.Variables)
		f.Timeout = globals["Function"].Timeout
		all[name] = f
	}
	return all
}

func TestInitCountsTheFunctionsVariablesAsTheTemplateSetsThem(t *testing.T) {
	every := parameters{}
	for name := range deployment.Hub() {
		every[name] = "the value of " + name
	}
	for _, p := range []parameters{{}, {"DryRun": "true", "BundledConfig": "true"}, every} {
		largest := 0
		for _, f := range functions(deploy(t, hubTemplate, p)) {
			for name := range f.Environment.Variables {
				if strings.HasSuffix(name, "QUEUE_URL") {
					f.Environment.Variables[name] = strings.Repeat("x", 150)
				}
			}
			text, _ := json.Marshal(f.Environment.Variables)
			largest = max(largest, len(text))
		}
		equal(t, "the size", largest, deployment.VariablesSize(deployment.Hub().State(deployment.Values(p))))
	}
}

func TestTheStackSetCarriesTheMemberTemplateUnlessGivenAURL(t *testing.T) {
	type stackSet struct {
		URL         *string           `yaml:"TemplateURL"`
		Body        *string           `yaml:"TemplateBody"`
		Preferences map[string]string `yaml:"OperationPreferences"`
		Parameters  []struct {
			Key   string    `yaml:"ParameterKey"`
			Value yaml.Node `yaml:"ParameterValue"`
		} `yaml:"Parameters"`
	}
	members := func(p parameters) stackSet {
		return resources[stackSet](deploy(t, "stackset.yaml", p, parameters{"Regions": "us-east-1"}), "AWS::CloudFormation::StackSet")["Members"]
	}
	member, _ := os.ReadFile(memberTemplate)
	url, builtIn := "https://example.com/member.yaml", members(parameters{"HubStackName": "hub"})
	equal(t, "by default", []*string{nil, new(string(member))}, []*string{builtIn.URL, builtIn.Body})
	equal(t, "accounts that may fail unnoticed", "0", builtIn.Preferences["FailureTolerancePercentage"])
	self, _ := os.ReadFile("stackset.yaml")
	equal(t, "it fits in a request, without a bucket", true, len(self) <= 51200)

	hub, imports := deploy(t, hubTemplate, parameters{"OrganizationId": "o-1234567890"}), 0
	hub.values["AWS::StackName"] = "hub"
	for _, p := range builtIn.Parameters {
		if output, isOutput := hub.Outputs[p.Key]; isOutput {
			var imported map[string]string
			var exported struct {
				Export map[string]string `yaml:"Export"`
			}
			equal(t, p.Key, []error{nil, nil}, []error{p.Value.Decode(&imported), hub.resolve(&output).Decode(&exported)})
			equal(t, p.Key, []string{"hub-" + p.Key, "hub-" + p.Key}, []string{imported["Fn::ImportValue"], exported.Export["Name"]})
			imports++
		}
	}
	equal(t, "imports", 2, imports)

	own := members(parameters{"MemberTemplateUrl": url})
	equal(t, "with a URL", []*string{&url, nil}, []*string{own.URL, own.Body})
	var firstRelease map[string]releasedTemplate
	readSample(t, "released.yaml", &firstRelease)
	released := firstRelease[memberTemplate].Parameters
	for _, p := range own.Parameters {
		if _, ok := released[p.Key]; !ok {
			t.Errorf("a URL of the released template gets the parameter %s, which it lacks", p.Key)
		}
	}
}

type alarm struct {
	Description string              `yaml:"AlarmDescription"`
	Namespace   string              `yaml:"Namespace"`
	Metric      string              `yaml:"MetricName"`
	Statistic   string              `yaml:"Statistic"`
	Threshold   int                 `yaml:"Threshold"`
	Dimensions  []map[string]string `yaml:"Dimensions"`
	Actions     []string            `yaml:"AlarmActions"`
}

func alarms(s *stack) map[string]alarm { return resources[alarm](s, "AWS::CloudWatch::Alarm") }

func TestAMembersDeadLettersAlarmTheTopicInItsOwnRegion(t *testing.T) {
	got := alarms(deploy(t, memberTemplate, parameters{"AlarmTopicArn": "arn:aws:sns:eu-west-1:999999999999:alerts"}))["RuleDeadLettersAlarm"]
	equal(t, "the topic", []string{"arn:aws:sns:us-east-1:999999999999:alerts"}, got.Actions)
	equal(t, "the queue", "RuleDeadLetters.QueueName", got.Dimensions[0]["Value"])
	equal(t, "without a topic", 0, len(alarms(deploy(t, memberTemplate))))
}
