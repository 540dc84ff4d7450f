package infra

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/clustertag/clustertag/internal/cfntest"
	deployment "github.com/clustertag/clustertag/pkg/deploy"
)

type function struct {
	Timeout int               `yaml:"Timeout"`
	Memory  int               `yaml:"MemorySize"`
	Role    string            `yaml:"Role"`
	Layers  []string          `yaml:"Layers"`
	Logging map[string]string `yaml:"LoggingConfig"`
	Events  map[string]struct {
		Properties struct {
			Queue    string            `yaml:"Queue"`
			Schedule string            `yaml:"Schedule"`
			Batch    int               `yaml:"BatchSize"`
			Window   int               `yaml:"MaximumBatchingWindowInSeconds"`
			Scaling  map[string]string `yaml:"ScalingConfig"`
		} `yaml:"Properties"`
	} `yaml:"Events"`
	Environment struct {
		Variables map[string]string `yaml:"Variables"`
	} `yaml:"Environment"`
}

// functions returns the stack's functions, with what they have from Globals.
func functions(s *stack) map[string]function {
	var globals map[string]function
	equal(s.T, "globals", nil, s.Resolve(&s.Globals).Decode(&globals))
	all := cfntest.Resources[function](s, "AWS::Serverless::Function")
	for name, f := range all {
		own := f.Environment.Variables
		f.Environment.Variables = maps.Clone(globals["Function"].Environment.Variables)
		maps.Copy(f.Environment.Variables, own)
		f.Timeout = cmp.Or(f.Timeout, globals["Function"].Timeout)
		f.Layers = append(f.Layers, globals["Function"].Layers...)
		all[name] = f
	}
	return all
}

func TestTheWorkerTakesOneSweepAtATimeWithTheTaggersRoleAndLog(t *testing.T) {
	all := functions(deploy(t, hubTemplate, parameters{"SweepConcurrency": "7"}))
	tagger, worker := all["TaggerFunction"], all["WorkerFunction"]
	equal(t, "the role", tagger.Role, worker.Role)
	equal(t, "the log", tagger.Logging, worker.Logging)
	equal(t, "the tagger's queues", 1, len(tagger.Events))
	equal(t, "where the tagger forwards to", "PartsQueue", tagger.Environment.Variables["CLUSTERTAG_PARTS_QUEUE_URL"])
	sweeps := worker.Events["Sweeps"].Properties
	equal(t, "the worker's queue", "PartsQueue.Arn", sweeps.Queue)
	equal(t, "its batch", 1, sweeps.Batch)
	equal(t, "its concurrency", "7", sweeps.Scaling["MaximumConcurrency"])
}

func TestEachQueueHidesAMessageForSixTimesItsFunctionsTimeout(t *testing.T) {
	type queue struct {
		Visibility int `yaml:"VisibilityTimeout"`
	}
	s := deploy(t, hubTemplate)
	for name, f := range functions(s) {
		for _, e := range f.Events {
			if e.Properties.Schedule != "" {
				continue
			}
			q := cfntest.Resources[queue](s, "AWS::SQS::Queue")[strings.TrimSuffix(e.Properties.Queue, ".Arn")]
			equal(t, "the queue of "+name, true, q.Visibility >= 6*f.Timeout+e.Properties.Window)
		}
	}
}

func TestInitCountsTheFunctionsVariablesAsTheTemplateSetsThem(t *testing.T) {
	every := parameters{}
	for name := range deployment.Hub() {
		every[name] = "the value of " + name
	}
	for _, p := range []parameters{{"ConfigDigest": someDigest}, {"ConfigDigest": someDigest, "DryRun": "false", "SweepSchedule": "off"}, {"ConfigDigest": someDigest, "MemberRegions": "eu-west-1"}, every} {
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

func TestTheStackSetCarriesTheMemberTemplate(t *testing.T) {
	type stackSet struct {
		Body        string            `yaml:"TemplateBody"`
		Preferences map[string]string `yaml:"OperationPreferences"`
		Parameters  []struct {
			Key   string    `yaml:"ParameterKey"`
			Value yaml.Node `yaml:"ParameterValue"`
		} `yaml:"Parameters"`
	}
	s := deploy(t, "stackset.yaml", parameters{"HubStackName": "hub", "Regions": "us-east-1"})
	builtIn := cfntest.Resources[stackSet](s, "AWS::CloudFormation::StackSet")["Members"]
	member, _ := os.ReadFile(memberTemplate)
	equal(t, "the template", string(member), builtIn.Body)
	equal(t, "accounts that may fail unnoticed", "0", builtIn.Preferences["FailureTolerancePercentage"])
	self, _ := os.ReadFile("stackset.yaml")
	equal(t, "it fits in a request, without a bucket", true, len(self) <= 51200)

	hub, imports := deploy(t, hubTemplate, parameters{"OrganizationId": "o-1234567890"}), 0
	hub.Values["AWS::StackName"] = "hub"
	for _, p := range builtIn.Parameters {
		if output, isOutput := hub.Outputs[p.Key]; isOutput {
			var imported map[string]string
			var exported struct {
				Export map[string]string `yaml:"Export"`
			}
			equal(t, p.Key, []error{nil, nil}, []error{p.Value.Decode(&imported), hub.Resolve(&output).Decode(&exported)})
			equal(t, p.Key, []string{"hub-" + p.Key, "hub-" + p.Key}, []string{imported["Fn::ImportValue"], exported.Export["Name"]})
			imports++
		}
	}
	equal(t, "imports", 2, imports)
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

func alarms(s *stack) map[string]alarm { return cfntest.Resources[alarm](s, "AWS::CloudWatch::Alarm") }

func TestAMembersDeadLettersAlarmTheTopicInItsOwnRegion(t *testing.T) {
	got := alarms(deploy(t, memberTemplate, parameters{"AlarmTopicArn": "arn:aws:sns:eu-west-1:999999999999:alerts"}))["RuleDeadLettersAlarm"]
	equal(t, "the topic", []string{"arn:aws:sns:us-east-1:999999999999:alerts"}, got.Actions)
	equal(t, "the queue", "RuleDeadLetters.QueueName", got.Dimensions[0]["Value"])
	equal(t, "without a topic", 0, len(alarms(deploy(t, memberTemplate))))
}
