//go:build e2e

package infra

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/internal/cfntest"
	deployment "github.com/clustertag/clustertag/pkg/deploy"
)

// planned has the attributes that these tests read, of any type of resource.
type planned struct {
	Policy           string
	Pattern          string `json:"event_pattern"`
	Schedule         string `json:"schedule_expression"`
	Body             string `json:"template_body"`
	Parameters       parameters
	Environment      []struct{ Variables map[string]string }
	Timeout          int
	Memory           int    `json:"memory_size"`
	Delay            int    `json:"delay_seconds"`
	Visibility       int    `json:"visibility_timeout_seconds"`
	Retention        int    `json:"message_retention_seconds"`
	AlarmDescription string `json:"alarm_description"`
	Metric           string `json:"metric_name"`
	Namespace        string
	Statistic        string
	Threshold        int
}

// plans has what a plan would create, by the index of the module, then by the resource's type, then by its key.
type plans map[int]map[string]map[string]planned

// withModules returns a folder in which each configuration has both modules. Every second one is a hub, and every third does not sweep.
func withModules(t *testing.T, configs []string) awstest.Tofu {
	server := httptest.NewServer(&awstest.Server{})
	t.Cleanup(server.Close)
	tofu := awstest.Tofu{T: t, Folder: t.TempDir(), Endpoint: server.URL}
	modules, _ := filepath.Abs("..")
	for i, config := range configs {
		tofu.Write(fmt.Sprint(i, ".yaml"), config)
	}
	table, _ := os.ReadFile("../examples/finance.csv")
	tofu.Write("finance.csv", "\ufeff"+string(table))
	for _, name := range []string{"tagger.zip", "sweeper.zip", "template.yaml"} { // a plan only hashes the zips
		tofu.Write(name, "Architectures: [arm64]")
	}
	tofu.Write("main.tf", fmt.Sprintf(`
module "account" {
  source               = "%[1]s//infra/terraform/account"
  count                = %[2]d
  bundle               = "."
  config_file          = "${count.index}.yaml"
  organization_id      = count.index %% 2 == 1 ? "o-1234567890" : ""
  sweep_schedule       = ["", "rate(6 hours)", "off"][count.index %% 3]
  state_change_trigger = count.index %% 2 == 1
}
module "members" {
  source                  = "%[1]s//infra/terraform/members"
  count                   = %[2]d
  config_file             = "${count.index}.yaml"
  hub                     = { bus_arn = "bus", role_arn = "role" }
  organizational_unit_ids = ["r-abcd"]
  regions                 = ["eu-west-1", "us-east-1"]
}`, modules, len(configs)))
	tofu.Run(0, "get")
	return tofu
}

func plan(tofu awstest.Tofu) plans {
	tofu.Run(0, "plan", "-out", "plan")
	var shown struct {
		Changes []struct {
			Module string `json:"module_address"`
			Type   string
			Index  json.RawMessage
			Change struct{ After planned }
		} `json:"resource_changes"`
	}
	if err := json.Unmarshal([]byte(tofu.Run(0, "show", "-json", "plan")), &shown); err != nil {
		tofu.T.Fatal(err)
	}
	all := plans{}
	for _, c := range shown.Changes {
		var i int
		_, index, _ := strings.Cut(c.Module, "[")
		_, _ = fmt.Sscanf(index, "%d]", &i) // both modules have a count
		if all[i] == nil {
			all[i] = map[string]map[string]planned{}
		}
		if all[i][c.Type] == nil {
			all[i][c.Type] = map[string]planned{}
		}
		all[i][c.Type][strings.Trim(string(c.Index), `"`)] = c.Change.After
	}
	return all
}

// asReferences gives the module's ARNs the names that the template's have in these tests.
var asReferences = strings.NewReplacer(
	"arn:aws:sqs:us-east-1:111122223333:clustertag-events", "Queue.Arn", "arn:aws:sqs:us-east-1:111122223333:clustertag-parts", "PartsQueue.Arn",
	"arn:aws:logs:us-east-1:111122223333:log-group:/aws/lambda/clustertag-tagger:*", "TaggerLogs.Arn",
	"arn:aws:logs:us-east-1:111122223333:log-group:/aws/lambda/clustertag-sweeper:*", "SweeperLogs.Arn",
)

// sortedLists sorts a statement's lists, whose order has no meaning.
func sortedLists(statements []statement) (lines []string) {
	for _, s := range statements {
		for _, byKey := range s.Condition {
			for key, values := range byKey {
				byKey[key] = sorted(values)
			}
		}
		lines = append(lines, fmt.Sprintf("%s %q %q %q", s.Effect, sorted(s.Action), sorted(s.Resource), s.Condition))
	}
	return lines
}

func sortedPattern(t *testing.T, pattern string) string {
	return regexp.MustCompile(`"eventName":\[[^\]]*\]`).ReplaceAllStringFunc(pattern, func(field string) string {
		var calls []string
		equal(t, field, nil, json.Unmarshal([]byte(strings.TrimPrefix(field, `"eventName":`)), &calls))
		return fmt.Sprint(sorted(calls))
	})
}

func TestTheTerraformModulesEqualTheTemplatesAndTheCommand(t *testing.T) {
	configs := []string{
		"cloudLabels: {Dział: x, Büro: x, \"a\u00adb\": x, 😀: x}", `{inherit: ["*"], tagGroups: true, tagFleets: true, resources: [snapshots, load-balancers]}`,
		"costTags: [B, A]\ninherit: [Z, B]", "costTags: A", "costTags:", "costTags: {B: , A: {aliases: [a], values: [x, 1]}}",
		"", "# only a comment\n---\n",
		"\ufeff# saved on Windows\r\ncloudLabels:\r\n  CostCenter: 0012\r\n  Since: 2024-01-01\r\n  Empty:\r\ninherit: Team\r\n",
		`{"tagGroups": "TRUE", "tagFleets": true, "legacyTag": "never", "defaultName": True, "propagate": ["a,b", " c"], "overwrite": 'x"y'}`,
		"cloudLabels:\nrules:\ninherit:\nresources: snapshots\ninheritFrom: account",
		`cloudLabels: {'a,"b" ${1}?': x, " é\\'\t ": x, "0012": x, 'true': x, "{region}/{account}/{namespace}/{nodegroup}": x}`,
		"clusters: [prod-*, staging]\ncloudLabels: &shared {'c/{cluster}': x}\ntagGroups: true\ngroupTags: {G: g}\nrules:\n" +
			"- {when: {role: [master, 'bas*']}, cloudLabels: {<<: *shared, 'r/{role}': x}}\n- {groupTags: {'{cluster}/{role}': x}}\n- {when: {group: g}}",
	}
	examples, _ := filepath.Glob("../examples/*.yaml")
	equal(t, "there are examples", true, len(examples) > 0)
	for _, path := range examples {
		text, _ := os.ReadFile(path)
		configs = append(configs, string(text), string(text)) // as one account, and as a hub
	}
	member, _ := os.ReadFile(memberTemplate)
	tofu := withModules(t, configs)
	all := plan(tofu)
	for i, config := range configs {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			path := filepath.Join(tofu.Folder, fmt.Sprint(i, ".yaml"))
			derived, got := derive(awstest.ConfigAt(t, path)), all[i]
			want := parameters{"HomeRegion": "eu-west-1", "HubBusArn": "bus", "HubRoleArn": "role"}
			for name, p := range deploy(t, memberTemplate).Parameters {
				if p.Default != nil {
					want[name] = *p.Default
				}
			}
			maps.Copy(want, derived)
			equal(t, config+"\nthe members' parameters", want, got["aws_cloudformation_stack_set"][""].Parameters)
			equal(t, "the members' template", string(member), got["aws_cloudformation_stack_set"][""].Body)

			if i%2 == 1 {
				maps.Copy(derived, parameters{"OrganizationId": "o-1234567890", "StateChangeTrigger": "true"})
			}
			derived["SweepSchedule"] = []string{"", "rate(6 hours)", "off"}[i%3]
			s := deploy(t, hubTemplate, derived)
			compareRolesAndRules(t, s, got)
			compareTheRest(t, s, got)
			file, err := deployment.OpenFile(path)
			equal(t, "the file", nil, err)
			equal(t, "the layer's file, as init names it", "/opt/"+file.Digest()+".pack", got["aws_lambda_function"]["worker"].Environment[0].Variables["CLUSTERTAG_CONFIG"])
		})
	}
}

func compareRolesAndRules(t *testing.T, s *stack, got map[string]map[string]planned) {
	wantRoles, gotRoles := map[string][]string{}, map[string][]string{}
	for name, r := range roles(s) {
		wantRoles[strings.ToLower(strings.TrimSuffix(name, "Role"))] = sortedLists(r.statements())
	}
	for name, p := range got["aws_iam_role_policy"] {
		var policy document
		equal(t, name, nil, yaml.Unmarshal([]byte(asReferences.Replace(p.Policy)), &policy))
		gotRoles[name] = sortedLists(policy.Statement)
	}
	equal(t, "the roles", wantRoles, gotRoles)

	wantRules, gotRules := map[string]string{}, map[string]string{}
	for name, r := range rules(s) {
		pattern, _ := json.Marshal(r.Pattern)
		wantRules[name] = sortedPattern(t, string(pattern))
	}
	for name, r := range got["aws_cloudwatch_event_rule"] {
		if r.Pattern != "" { // the schedule has none
			gotRules[name] = sortedPattern(t, r.Pattern)
		}
	}
	equal(t, "the rules", wantRules, gotRules)
	equal(t, "the schedule", functions(s)["SweeperFunction"].Events["Schedule"].Properties.Schedule, got["aws_cloudwatch_event_rule"]["0"].Schedule)
}

func compareTheRest(t *testing.T, s *stack, got map[string]map[string]planned) {
	type queue struct {
		Delay      string `yaml:"DelaySeconds"`
		Visibility int    `yaml:"VisibilityTimeout"`
		Retention  int    `yaml:"MessageRetentionPeriod"`
	}
	for name, want := range cfntest.Resources[queue](s, "AWS::SQS::Queue") {
		q := got["aws_sqs_queue"][name]
		equal(t, name, want.Retention, q.Retention)
		if want.Visibility != 0 {
			equal(t, name, want, queue{strings.TrimLeft(fmt.Sprint(q.Delay), "0"), q.Visibility, q.Retention})
		}
	}
	for name, want := range functions(s) {
		f := got["aws_lambda_function"][strings.ToLower(strings.TrimSuffix(name, "Function"))]
		equal(t, name, []int{want.Timeout, want.Memory}, []int{f.Timeout, f.Memory})
	}
	equal(t, "alarms", slices.Sorted(maps.Keys(alarms(s))), slices.Sorted(maps.Keys(got["aws_cloudwatch_metric_alarm"])))
	for name, want := range alarms(s) {
		a := got["aws_cloudwatch_metric_alarm"][name]
		equal(t, name, want, alarm{a.AlarmDescription, a.Namespace, a.Metric, a.Statistic, a.Threshold, want.Dimensions, nil})
	}
}

func TestTerraformRefusesAConfigurationThatItCannotDeployFaithfully(t *testing.T) {
	manyKeys := "cloudLabels:\n"
	for n := range 300 {
		manyKeys += fmt.Sprintf("  example.com/finance/cost-centre-%d: x\n", n)
	}
	refusals := map[string]string{
		"dryrun: true": "unknown fields: dryrun", "cloudLabels: {0012: x}": "a switch (", "inherit: [on]": "a switch (true)",
		"cloudLabels: {1.10: x}": "a switch (1.1)", "legacyTag: nevr": "a wrong value",
		"tables: [{file: gone.csv, match: {cluster: c}, labels: {K: k}}]": "tables that do not exist: ./gone.csv", manyKeys: "must list 300 tag keys. That makes it",
	}
	for config, want := range refusals {
		if got := strings.Join(strings.Fields(withModules(t, []string{config}).Run(1, "plan")), " "); !strings.Contains(got, want) {
			t.Errorf("%.40s: %q is not in %s", config, want, got)
		}
	}
}

func TestTerraformTakesAFileOfAnySizeAndShowsAChange(t *testing.T) {
	var large string
	for i := range 200 {
		large += fmt.Sprintf("# %x\n", sha256.Sum256([]byte{byte(i)}))
	}
	got := plan(withModules(t, []string{large + "cloudLabels: {Team: a}", large + "cloudLabels: {Team: b}"}))
	variables := func(i int) map[string]string { return got[i]["aws_lambda_function"]["worker"].Environment[0].Variables }
	equal(t, "another value gives another plan", false, variables(0)["CLUSTERTAG_CONFIG"] == variables(1)["CLUSTERTAG_CONFIG"])
}

func TestTerraformRefusesAHubThatWouldNotSweepTheMembersRegions(t *testing.T) {
	modules, _ := filepath.Abs("..")
	tofu := withModules(t, []string{""})
	planWith := func(code int, hub, regions string) string {
		tofu.Write("main.tf", fmt.Sprintf(`
module "account" {
  source          = "%[1]s//infra/terraform/account"
  bundle          = "."
  config_file     = "0.yaml"
  organization_id = "o-1234567890"
  %[2]s
}
module "members" {
  source                  = "%[1]s//infra/terraform/members"
  config_file             = "0.yaml"
  hub                     = module.account.hub
  organizational_unit_ids = ["r-abcd"]
  regions                 = %[3]s
}`, modules, hub, regions))
		return strings.Join(strings.Fields(tofu.Run(code, "plan")), " ")
	}
	const two = `["us-east-1","eu-west-1"]`
	got := planWith(1, "", two)
	equal(t, "it asks for the regions: "+got, true, strings.Contains(got, "sweep_regions = "+two))
	planWith(0, "", `["us-east-1"]`)
	planWith(0, `sweep_schedule = "off"`, two)
}

func TestTerraformRefusesAConfigurationThatIsNotAPath(t *testing.T) {
	modules, _ := filepath.Abs("..")
	for _, argument := range []string{"config", "bundled_config"} {
		tofu := withModules(t, []string{""})
		tofu.Write("main.tf", fmt.Sprintf("module \"account\" {\nsource = \"%s//infra/terraform/account\"\n%s = true\n}", modules, argument))
		got := strings.Join(strings.Fields(tofu.Run(1, "plan")), " ")
		equal(t, "it is refused: "+got, true, strings.Contains(got, `An argument named "`+argument+`" is not expected here`))
	}
}
