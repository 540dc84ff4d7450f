//go:build e2e

package e2e

import (
	"archive/zip"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/clustertag/clustertag/internal/awstest"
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

		_, warnings := clustertagIn(t, bundle, 0, "init", "--config", awstest.File(t, "tags.yaml", `cloudLabels: {CostCenter: 0012}`))
		equal(t, "the warnings, of which one is of --from-stack", 1, strings.Count(warnings, "\n"))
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

// A script in place of SAM prints its arguments, one on each line, and what SAM would read in its folder.
func TestMakeDeployChecksBeforeItCallsSAM(t *testing.T) {
	scenario(t, func() {
		bin := t.TempDir()
		must(0, os.WriteFile(filepath.Join(bin, "sam"), []byte("#!/bin/sh\nprintf 'sam: %s\\n' \"$@\"\ncat samconfig.toml\nls layer tagger.zip\n"), 0o700))
		stacks := httptest.NewServer(awstest.Stacks{
			"clustertag":   {Parameters: map[string]string{"BundledConfig": "true", "Clusters": "*", "DryRun": "true"}},
			"tags":         {Parameters: map[string]string{"BundledConfig": "true", "OrganizationId": "o-1234567890", "RoleName": "mine"}},
			"tags-rollout": {Parameters: map[string]string{"OrganizationalUnitIds": "r-abcd", "Regions": "eu-west-1", "MemberTemplateUrl": "https://example.com/m"}},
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
		contains(t, run(false, "deploy", "CONFIG="), "CONFIG=FILE")
		out := run(true, "deploy", config, `PARAMS=CloudLabels='Note=a b' SweepSchedule='"rate(1 day)"' GroupTags= --tags 'a=b c' --region eu-west-1`)
		contains(t, out, `the parameter Clusters is "*"`, `'CloudLabels="Note=a b"'`, `'SweepSchedule="rate(1 day)"'`, `'DryRun="true"'`, `'Clusters="*"'`,
			`'ExtraTagKeys="Note,Owner,Tier"'`, "region = 'eu-west-1'", ".pack\n", "sam: deploy\nsam: --tags\nsam: a=b c\n")
		contains(t, run(true, "deploy-members", config, "STACK=tags", "PARAMS=OrganizationalUnitIds=r-abcd Regions=us-east-1"),
			"sam: --config-env\nsam: members\n", "stack_name = 'tags-members'", `'HubStackName="tags"'`, `'Regions="us-east-1"'`, `'ExtraTagKeys="Owner,Tier"'`)
		const rollout = " --stack-name tags-rollout"
		contains(t, run(false, "deploy-members", config, "STACK=tags", "PARAMS="+rollout), "takes no template from a URL")
		contains(t, run(true, "deploy-members", config, "STACK=tags", "PARAMS=MemberTemplateUrl="+rollout), `'Regions="eu-west-1"'`, "sam: --stack-name\nsam: tags-rollout\n")
		contains(t, run(false, "deploy-members", config, "STACK=tags", "PARAMS=DryRun=true"), "DryRun is not a parameter of infra/stackset.yaml")
		contains(t, run(false, "deploy-members", config, "STACK=new", "PARAMS=OrganizationalUnitIds=r-abcd Regions=us-east-1"), "OrganizationId is empty")

		contains(t, run(true, "deploy", "CONFIG=", "STACK=new"), "stack_name = 'new'", `'DryRun="false"'`, ".pack\n")
		contains(t, run(true, "deploy", config, "STACK=new", "PARAMS=DryRun=true"), `'DryRun="true"'`)
		contains(t, run(false, "deploy", config, "PARAMS=Dryrun=true"), `did you mean "DryRun"?`)
		contains(t, run(false, "deploy", config, "PARAMS=CloudLabels=team=a b"), `want Name=value, got "b"`)
	})
}
