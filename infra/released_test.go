package infra

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/clustertag/clustertag/internal/cfntest"
)

type releasedTemplate struct {
	Parameters map[string]cfntest.Parameter `yaml:"Parameters"`
	Outputs    []string                     `yaml:"Outputs"`
}

func readSample(t *testing.T, name string, into any) {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err == nil {
		err = yaml.Unmarshal(data, into)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryReleasedParameterAndOutputIsKept(t *testing.T) {
	for _, sample := range []string{"released.yaml", "released-65c79c9.yaml", "released-4ba0d0f.yaml"} {
		var templates map[string]releasedTemplate
		readSample(t, sample, &templates)
		equal(t, "templates in "+sample, 4, len(templates))
		checkTemplatesKeep(t, templates)
	}
}

// withUpgradeStep has the parameters and variables that are gone, or that have become required. docs/upgrading.md has a step for each.
var withUpgradeStep = []string{"ConfigData", "BundledConfig", "MemberTemplateUrl", "ConfigDigest", "config", "bundled_config", "config_file"}

func TestTheUpgradePageNamesWhatIsNotKept(t *testing.T) {
	page, err := os.ReadFile("../docs/upgrading.md")
	equal(t, "the page", nil, err)
	for _, name := range withUpgradeStep {
		equal(t, "it names "+name, true, strings.Contains(string(page), "`"+name+"`"))
	}
}

func checkTemplatesKeep(t *testing.T, templates map[string]releasedTemplate) {
	for path, released := range templates {
		now := deploy(t, path)
		for name, want := range released.Parameters {
			if slices.Contains(withUpgradeStep, name) {
				continue
			}
			got := now.Parameters[name]
			switch name { // docs/upgrading.md has a step for both
			case "DryRun":
				want.Default = new("true")
			case "SweepSchedule":
				want.AllowedPattern = strings.TrimSuffix(want.AllowedPattern, ")?") + "|off)?"
			}
			if len(want.AllowedValues) > 0 {
				got.AllowedValues = slices.DeleteFunc(got.AllowedValues, func(value string) bool { return !slices.Contains(want.AllowedValues, value) })
			}
			if want.Default == nil && got.Default != nil && *got.Default == "" { // a required one may become optional
				want.Default, want.AllowedPattern = got.Default, "("+want.AllowedPattern+")?"
			}
			equal(t, path+": the parameter "+name, want, got)
		}
		for name, p := range now.Parameters {
			if _, wasReleased := released.Parameters[name]; !wasReleased && p.Default == nil && !slices.Contains(withUpgradeStep, name) {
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

type moduleInterface struct {
	Variables map[string]moduleVariable `yaml:"variables"`
	Outputs   []string                  `yaml:"outputs"`
}

// moduleVariable has the text of a variable's attributes. Default is empty if it has none.
type moduleVariable struct {
	Type    string `yaml:"type"`
	Default string `yaml:"default"`
}

// readModule relies on the layout that "tofu fmt" gives.
func readModule(t *testing.T, name string) moduleInterface {
	paths, err := filepath.Glob("terraform/" + name + "/*.tf")
	equal(t, name, nil, err)
	m := moduleInterface{Variables: map[string]moduleVariable{}}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		equal(t, path, nil, err)
		for _, block := range regexp.MustCompile(`(?ms)^(variable|output) "(\w+)" \{$(.*?)^\}`).FindAllStringSubmatch(string(text), -1) {
			attribute := func(pattern string) string {
				if match := regexp.MustCompile(`(?m)^  ` + pattern).FindStringSubmatch(block[3]); match != nil {
					return match[1]
				}
				return ""
			}
			if block[1] == "output" {
				m.Outputs = append(m.Outputs, block[2])
			} else {
				m.Variables[block[2]] = moduleVariable{attribute(`type += (\w+(\(\w+\))?)`), attribute(`default += (.*)`)}
			}
		}
	}
	return m
}

func TestEveryReleasedVariableAndOutputOfTheModulesIsKept(t *testing.T) {
	for _, sample := range []string{"released-65c79c9-terraform.yaml", "released-4ba0d0f-terraform.yaml"} {
		var modules map[string]moduleInterface
		readSample(t, sample, &modules)
		equal(t, "modules in "+sample, 3, len(modules))
		checkModulesKeep(t, modules)
	}
}

func checkModulesKeep(t *testing.T, modules map[string]moduleInterface) {
	for module, released := range modules {
		now := readModule(t, module)
		for name, want := range released.Variables {
			if slices.Contains(withUpgradeStep, name) {
				continue
			}
			got := now.Variables[name]
			want.Default = cmp.Or(want.Default, got.Default) // a required one may become optional
			equal(t, module+": the variable "+name, want, got)
		}
		for name, v := range now.Variables {
			if _, wasReleased := released.Variables[name]; !wasReleased && v.Default == "" && !slices.Contains(withUpgradeStep, name) {
				t.Errorf("%s: the new variable %s has no default, so a released caller would fail", module, name)
			}
		}
		for _, name := range released.Outputs {
			equal(t, module+" has the output "+name, true, slices.Contains(now.Outputs, name))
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
			properties, exists := cfntest.Resources[map[string]yaml.Node](s, got)[id]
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
