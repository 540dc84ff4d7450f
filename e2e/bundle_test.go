//go:build e2e

package e2e

import (
	"archive/zip"
	"errors"
	"io/fs"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/internal/cfntest"
)

// unzipped returns a folder with the content of a function's zip in the bundle.
func unzipped(t *testing.T, function string) string {
	folder, archive := t.TempDir(), must(zip.OpenReader(filepath.Join(built, "bundle", function+".zip")))
	defer archive.Close()
	must(0, os.CopyFS(folder, archive))
	return folder
}

func TestTheBundlesFunctionRunsWithTheConfigurationFromInit(t *testing.T) {
	scenario(t, func() {
		a, bundle := home(), filepath.Join(built, "bundle")
		template := string(must(os.ReadFile(filepath.Join(bundle, "template.yaml"))))
		contains(t, template, "-tagger\n      CodeUri: tagger.zip\n", "-worker\n      CodeUri: tagger.zip\n", "-sweeper\n      CodeUri: sweeper.zip\n")
		equal(t, "the template builds", false, strings.Contains(template, "BuildMethod"))
		if out, err := exec.Command(filepath.Join(tools, "python"), "-c", "from cfnlint.runner import main; main()", filepath.Join(bundle, "template.yaml")).CombinedOutput(); err != nil {
			t.Errorf("cfn-lint: %v\n%s", err, out)
		}

		_, err := os.Stat(filepath.Join(bundle, "layer"))
		equal(t, "before init, SAM finds no layer to upload", true, errors.Is(err, fs.ErrNotExist))
		_, warnings := clustertagIn(t, bundle, 0, "init", "--config", awstest.File(t, "tags.yaml", `cloudLabels: {CostCenter: 0012}`))
		equal(t, "the notices", "clustertag: there is no stack clustertag in us-east-1, so this is a new one\n", warnings)
		digest := regexp.MustCompile(`ConfigDigest="(.+?)"`).FindStringSubmatch(string(must(os.ReadFile(filepath.Join(bundle, "samconfig.toml")))))[1]
		folder, node := unzipped(t, "tagger"), a.runInstance(owned)
		refuses := func(variable, why string) {
			f := deploy(t, folder, moto, variable)
			a.gains(t, nil, func() { f.invoke(a.RunInstances(node)) })
			contains(t, f.log(), "cannot start", why)
		}
		bundled := filepath.Join(folder, "clustertag.yaml")
		refuses("CLUSTERTAG_CONFIG="+bundled, "cannot read the configuration")
		refuses("CLUSTERTAG_CONFIG="+filepath.Join(bundle, "layer", strings.Repeat("0", 64)+".pack"), "and deploy again")
		must(0, os.WriteFile(bundled, nil, 0o600))
		refuses("CLUSTERTAG_CONFIG=", "the function's zip has")
		must(0, os.Remove(bundled))
		refuses("CLUSTERTAG_CONFIG_DATA=H4sI", "CLUSTERTAG_CONFIG_DATA is set")

		a.gains(t, map[string]string{node: "CostCenter=0012", a.root(node): owned + " CostCenter=0012"}, func() {
			deploy(t, folder, moto, "CLUSTERTAG_CONFIG="+filepath.Join(bundle, "layer", digest+".pack")).invoke(a.RunInstances(node))
		})
	})
}

// The functions have the variables that the bundle's template gives them, with the parameters that init writes.
func TestTheDailySweepOfADefaultDeploymentTagsANodeWhoseEventWasLost(t *testing.T) {
	scenario(t, func() {
		a, folder := home(), t.TempDir()
		clustertagIn(t, folder, 0, "init", "--config", awstest.File(t, "tags.yaml", `cloudLabels: {CostCenter: 0012}`), "--parameter", "DryRun=false")
		given := map[string]string{}
		for _, m := range regexp.MustCompile(`'(\w+)="(.*)"'`).FindAllStringSubmatch(string(must(os.ReadFile(filepath.Join(folder, "samconfig.toml")))), -1) {
			given[m[1]] = m[2]
		}
		stack := cfntest.Deploy(t, must(os.ReadFile(filepath.Join(built, "bundle", "template.yaml"))), given)
		client := sqs.NewFromConfig(a.sdk)
		newQueue := func(name string) queue {
			stack.Values[name] = *must(client.CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: &name})).QueueUrl
			return queue{client, name, stack.Values[name]}
		}
		events, sweeps := newQueue("Queue"), newQueue("PartsQueue")

		type properties struct {
			Environment struct {
				Variables map[string]string `yaml:"Variables"`
			} `yaml:"Environment"`
			Events map[string]struct {
				Properties struct {
					Schedule string `yaml:"Schedule"`
				} `yaml:"Properties"`
			} `yaml:"Events"`
		}
		var globals map[string]properties
		must(0, stack.Resolve(&stack.Globals).Decode(&globals))
		functions := cfntest.Resources[properties](stack, "AWS::Serverless::Function")
		start := func(id, program string) function {
			var env []string
			for _, p := range []properties{globals["Function"], functions[id]} {
				for name, value := range p.Environment.Variables {
					env = append(env, name+"="+strings.Replace(value, "/opt/", folder+"/layer/", 1))
				}
			}
			return deploy(t, unzipped(t, program), moto, env...)
		}
		equal(t, "the schedule", "rate(1 day)", functions["SweeperFunction"].Events["Schedule"].Properties.Schedule)

		node := a.runInstance(owned)
		a.gains(t, map[string]string{node: "CostCenter=0012", a.root(node): owned + " CostCenter=0012"}, func() {
			equal(t, "the sweeper's answer", `{"queued":1}`, start("SweeperFunction", "sweeper").invoke("{}"))
			events.deliver(t, start("TaggerFunction", "tagger"), 10)
			equal(t, "sweeps", 1, len(sweeps.deliver(t, start("WorkerFunction", "tagger"), 1)))
		})
	})
}

// A script in place of SAM prints its arguments, one on each line, and what SAM would read in its folder.
func TestMakeDeployChecksBeforeItCallsSAM(t *testing.T) {
	scenario(t, func() {
		bin := t.TempDir()
		must(0, os.WriteFile(filepath.Join(bin, "sam"), []byte("#!/bin/sh\nprintf 'sam: %s\\n' \"$@\"\ncat samconfig.toml\nls layer tagger.zip\n"), 0o700))
		stacks := httptest.NewServer(awstest.Stacks{
			"clustertag":  {Parameters: map[string]string{"BundledConfig": "true", "Clusters": "*", "DryRun": "true"}},
			"tags":        {Parameters: map[string]string{"BundledConfig": "true", "OrganizationId": "o-1234567890", "RoleName": "mine", "SweepAccounts": motoAccount}},
			"old":         {Parameters: map[string]string{"BundledConfig": "true", "OrganizationId": "o-1234567890", "SweepAccounts": motoAccount}},
			"old-members": {Parameters: map[string]string{"OrganizationalUnitIds": "r-abcd", "Regions": "eu-west-1", "MemberTemplateUrl": "https://example.com/m"}},
		})
		defer stacks.Close()
		run := func(succeeds bool, args ...string) string {
			cmd := exec.Command("make", append([]string{"--silent", "-C", "..", "ARCH=" + runtime.GOARCH}, args...)...)
			cmd.Env = append(append(os.Environ(), awstest.Environment(stacks.URL)...), "PATH="+bin+":"+os.Getenv("PATH"))
			out, err := cmd.CombinedOutput()
			equal(t, "it succeeds, and calls SAM:\n"+string(out), []bool{succeeds, succeeds}, []bool{err == nil, strings.Contains(string(out), "sam: ")})
			return string(out)
		}
		const config = "CONFIG=examples/kops.yaml"
		contains(t, run(false, "deploy", "CONFIG="), "give that file with --config")
		out := run(true, "deploy", config, `PARAMS=CloudLabels='Note=a b' SweepSchedule='"rate(1 day)"' GroupTags= --tags 'a=b c' --region eu-west-1`)
		contains(t, out, `the parameter Clusters is "*"`, `'CloudLabels="Note=a b"'`, `'SweepSchedule="rate(1 day)"'`, `'DryRun="true"'`, `'Clusters="*"'`,
			`'ExtraTagKeys="Note,Owner,Tier"'`, "region = 'eu-west-1'", ".pack\n", "sam: deploy\nsam: --tags\nsam: a=b c\n")
		contains(t, run(true, "deploy-members", config, "STACK=tags", "PARAMS=OrganizationalUnitIds=r-abcd Regions=us-east-1"),
			"sam: --config-env\nsam: members\n", "stack_name = 'tags-members'", `'HubStackName="tags"'`, `'Regions="us-east-1"'`, `'ExtraTagKeys="Owner,Tier"'`)
		contains(t, run(false, "deploy-members", config, "STACK=old"), "takes no template from a URL")
		contains(t, run(true, "deploy-members", config, "STACK=old", "PARAMS=MemberTemplateUrl="), `'Regions="eu-west-1"'`)
		contains(t, run(false, "deploy", config, "PARAMS=--stack-name tags"), "PARAMS cannot have --stack-name")
		contains(t, run(false, "deploy-members", config, "STACK=tags", "PARAMS=DryRun=true"), "DryRun is not a parameter of infra/stackset.yaml")
		contains(t, run(false, "deploy-members", config, "STACK=new", "PARAMS=OrganizationalUnitIds=r-abcd Regions=us-east-1"), "OrganizationId is empty")

		contains(t, run(true, "deploy", "CONFIG=", "STACK=new"), "stack_name = 'new'", `'DryRun="true"'`, ".pack\n")
		contains(t, run(true, "deploy", config, "STACK=new", "PARAMS=DryRun=false"), `'DryRun="false"'`)
		contains(t, run(false, "deploy", config, "PARAMS=Dryrun=true"), "Dryrun is not a parameter of template.yaml")
		contains(t, run(false, "deploy", config, "PARAMS=CloudLabels=team=a b"), `want Name=value, got "b"`)
	})
}
