package infra

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"quamina.net/go/quamina"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/internal/cfntest"
	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/resource"
)

type rule struct {
	Bus     string `yaml:"EventBusName"`
	Pattern any    `yaml:"EventPattern"` // passed on as JSON, unread
	Targets []struct {
		DeadLetters map[string]string `yaml:"DeadLetterConfig"`
	} `yaml:"Targets"`
}

func rules(s *stack) map[string]rule { return cfntest.Resources[rule](s, "AWS::Events::Rule") }

// matching returns the names of the stack's rules that match the event.
func matching(t *testing.T, s *stack, e string) string {
	t.Helper()
	q, err := quamina.New()
	if err != nil {
		t.Fatal(err)
	}
	for name, r := range rules(s) {
		pattern, err := json.Marshal(r.Pattern)
		if err != nil || q.AddPattern(name, string(pattern)) != nil {
			t.Fatalf("%s has the bad pattern %s: %v", name, pattern, err)
		}
	}
	matches, err := q.MatchesForEvent([]byte(e))
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, m := range matches {
		names = append(names, m.(string))
	}
	return strings.Join(names, " ")
}

func TestTheRulesMatchTheSamplesThatHaveTargets(t *testing.T) {
	samples, _ := filepath.Glob("../events/*.json")
	equal(t, "samples", 7, len(samples))
	for _, path := range samples {
		data, _ := os.ReadFile(path)
		e, err := event.Decode(data)
		equal(t, path, nil, err)
		equal(t, path+" is skipped", strings.Contains(path, "failed"), e.Skipped != "")
		for _, template := range []string{hubTemplate, memberTemplate} {
			equal(t, path+" matches in "+template, e.Skipped == "", matching(t, deploy(t, template), string(data)) != "")
		}
	}
}

func TestTheHubAndTheMembersMatchTheSameEvents(t *testing.T) {
	at := awstest.Now()
	state := func(name string) string {
		return `{"source":"aws.ec2","detail-type":"EC2 Instance State-change Notification","detail":{"state":"` + name + `"}}`
	}
	for _, p := range []parameters{{}, {"Overwrite": "K"}, {"Inherit": "K"}, {"StateChangeTrigger": "true"}} {
		when := func(on bool, name string) string { return map[bool]string{true: name}[on] }
		hub, member := deploy(t, hubTemplate, p, parameters{"OrganizationId": "o-1234567890"}), deploy(t, memberTemplate, p)
		for e, want := range map[string]string{
			at.RunInstances("i-1"):                         "LaunchRule",
			at.CreateFleet("fleet-1"):                      "LaunchRule",
			at.CreateGroup("g"):                            "GroupRule",
			at.TagGroup("g"):                               when(p["Overwrite"]+p["Inherit"] != "", "GroupTagsRule"),
			at.TagNodegroup("a", "pool"):                   when(p["Inherit"] != "", "NodegroupTagsRule"),
			state("running"):                               when(p["StateChangeTrigger"] != "", "StateChangeRule"),
			state("pending"):                               "",
			at.Call("gamelift", "CreateFleet", "{}", "{}"): "",
			at.Call("ec2", "CreateTags", "{}", "{}"):       "",
			awstest.Sweep(at.Account, at.Region):           "",
		} {
			failed := strings.Replace(e, `"eventName"`, `"errorCode":"Client.DryRunOperation","eventName"`, 1)
			for _, s := range []*stack{hub, member} {
				equal(t, e, want, matching(t, s, e))
				equal(t, failed, when(failed == e, want), matching(t, s, failed))
			}
		}
		for name, r := range rules(hub) {
			equal(t, name, r.Pattern, rules(member)[name].Pattern)
			equal(t, name+"'s bus", "Bus", r.Bus)
			equal(t, name+"'s dead letters", "RuleDeadLetters.Arn", r.Targets[0].DeadLetters["Arn"])
			equal(t, name+"'s dead letters in a member", "RuleDeadLetters.Arn", rules(member)[name].Targets[0].DeadLetters["Arn"])
		}
	}
}

func TestEachKindsEventsAreMatchedOnlyWhileItIsOn(t *testing.T) {
	at := awstest.Now()
	for _, option := range append(resource.Options(), "") {
		hub, member := deploy(t, hubTemplate, parameters{"Resources": option}), deploy(t, memberTemplate, parameters{"Resources": option})
		for _, k := range resource.Tagged {
			for _, call := range k.Events {
				e := at.Call(k.Service, call.Name, "{}", "{}")
				for _, s := range []*stack{hub, member} {
					equal(t, call.Name+" matches with "+option, option == k.Option, matching(t, s, e) != "")
					equal(t, "a failed "+call.Name, "", matching(t, s, strings.Replace(e, `"eventName"`, `"errorCode":"x","eventName"`, 1)))
				}
			}
		}
	}
	for sources, want := range map[string]string{"cluster": "NodegroupTagsRule", "account": ""} {
		for _, template := range []string{hubTemplate, memberTemplate} {
			equal(t, "a cluster's tags, with "+sources, want, matching(t, deploy(t, template, parameters{"InheritFrom": sources}), at.TagCluster("a")))
		}
	}
}

func TestTheDisksEventsAreMatchedUnlessTheRecordIsOff(t *testing.T) {
	for value, want := range map[string]string{"": "DiskRule", "true": "DiskRule", "false": ""} {
		for _, template := range []string{hubTemplate, memberTemplate} {
			for _, call := range event.DiskCalls {
				equal(t, call+" with Record="+value, want, matching(t, deploy(t, template, parameters{"Record": value}), awstest.Now().Call("ec2", call, "{}", "{}")))
			}
		}
	}
}

func TestEveryRuleMaySendToItsQueues(t *testing.T) {
	type queuePolicy struct {
		Document document `yaml:"PolicyDocument"`
	}
	all := parameters{"Resources": strings.Join(resource.Options(), ","), "Inherit": "K", "StateChangeTrigger": "true"}
	for _, template := range []string{hubTemplate, memberTemplate} {
		for _, p := range []parameters{{}, all, {"InheritFrom": "cluster"}} {
			s := deploy(t, template, p)
			var want []string
			for name := range rules(s) {
				want = append(want, name+".Arn")
			}
			for name, policy := range cfntest.Resources[queuePolicy](s, "AWS::SQS::QueuePolicy") {
				equal(t, template+": "+name, sorted(want), sorted(policy.Document.Statement[0].Condition["ArnEquals"]["aws:SourceArn"]))
			}
		}
	}
}

func TestEverySettingIsAParameter(t *testing.T) {
	variables := func(p parameters) map[string]string {
		return functions(deploy(t, hubTemplate, p))["TaggerFunction"].Environment.Variables
	}
	for _, s := range config.Settings() {
		name := strings.ToUpper(s.Name[:1]) + s.Name[1:]
		equal(t, name, "true", variables(parameters{name: "true", "OrganizationId": "o-1234567890"})[s.Variable()])
		equal(t, name+" by default, which leaves it to the file", "", variables(parameters{"DryRun": "false"})[s.Variable()])
	}
}

func TestANewStackIsInDryRun(t *testing.T) {
	all := functions(deploy(t, hubTemplate))
	equal(t, "functions", 3, len(all))
	for name, f := range all {
		equal(t, name, "true", f.Environment.Variables["CLUSTERTAG_DRY_RUN"])
	}
}

func TestAStackSweepsEveryDayUnlessItSaysOtherwise(t *testing.T) {
	for _, c := range []struct {
		given             parameters
		schedule, regions string
	}{
		{nil, "rate(1 day)", ""},
		{parameters{"MemberRegions": "us-east-1,eu-west-1"}, "rate(1 day)", "us-east-1,eu-west-1"},
		{parameters{"SweepSchedule": "rate(6 hours)", "SweepRegions": "ap-south-1", "MemberRegions": "us-east-1"}, "rate(6 hours)", "ap-south-1"},
		{parameters{"SweepSchedule": "off"}, "", ""},
	} {
		sweeper := functions(deploy(t, hubTemplate, c.given))["SweeperFunction"]
		equal(t, "the schedule", c.schedule, sweeper.Events["Schedule"].Properties.Schedule)
		equal(t, "the regions", c.regions, sweeper.Environment.Variables["CLUSTERTAG_SWEEP_REGIONS"])
	}
}

func TestEveryFunctionGetsTheLayer(t *testing.T) {
	type layer struct {
		Folder string `yaml:"ContentUri"`
	}
	s := deploy(t, hubTemplate, parameters{"ConfigDigest": "abc", "SweepSchedule": "rate(1 day)"})
	equal(t, "the layers", map[string]layer{"ConfigLayer": {"layer"}}, cfntest.Resources[layer](s, "AWS::Serverless::LayerVersion"))
	for name, f := range functions(s) {
		equal(t, "the layers of "+name, []string{"ConfigLayer"}, f.Layers)
		equal(t, "the file of "+name, "/opt/abc.pack", f.Environment.Variables["CLUSTERTAG_CONFIG"])
	}
}

// SAM drops ConfigData and BundledConfig. A deployment that has them lacks ConfigDigest, or has it empty.
func TestADeploymentWithoutADigestFails(t *testing.T) {
	digest := deploy(t, hubTemplate).Parameters["ConfigDigest"]
	equal(t, "the default", nil, digest.Default)
	allowed := regexp.MustCompile("^(?:" + digest.AllowedPattern + ")$")
	equal(t, "an empty value is allowed", false, allowed.MatchString(""))
	equal(t, "a digest is allowed", true, allowed.MatchString(someDigest))
}

func TestTheStackSetPassesOnEveryMemberParameter(t *testing.T) {
	type stackSet struct {
		Parameters []map[string]string `yaml:"Parameters"`
	}
	given := parameters{}
	for name := range deploy(t, memberTemplate).Parameters {
		given[name] = "a-" + name + ",b"
	}
	want := maps.Clone(given)
	delete(given, "HomeRegion")
	want["HomeRegion"] = "eu-west-1"
	got := parameters{}
	s := deploy(t, "stackset.yaml", given, parameters{"Regions": "eu-west-1,us-east-1"})
	for _, p := range cfntest.Resources[stackSet](s, "AWS::CloudFormation::StackSet")["Members"].Parameters {
		got[p["ParameterKey"]] = p["ParameterValue"]
	}
	equal(t, "parameters", want, got)
}
