//go:build e2e

package e2e

import (
	"archive/zip"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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
		data := "CLUSTERTAG_CONFIG_DATA=" + regexp.MustCompile(`ConfigData="(.+?)"`).FindStringSubmatch(string(must(os.ReadFile(filepath.Join(bundle, "samconfig.toml")))))[1]
		folder, node := unzipped(t, "tagger"), a.runInstance(owned)
		refuses := func(variable, why string) {
			f := deploy(t, folder, moto, variable)
			a.gains(t, nil, func() { f.invoke(a.RunInstances(node)) })
			contains(t, f.log(), "cannot start", why)
		}
		bundled := filepath.Join(folder, "clustertag.yaml")
		refuses("CLUSTERTAG_CONFIG="+bundled, "cannot read the configuration")
		must(0, os.WriteFile(bundled, nil, 0o600))
		refuses(data, "two configurations")
		must(0, os.Remove(bundled))

		a.gains(t, map[string]string{node: "CostCenter=0012", a.root(node): owned + " CostCenter=0012"}, func() {
			deploy(t, folder, moto, data).invoke(a.RunInstances(node))
		})
	})
}

// A script in place of SAM prints its arguments, one on each line.
func TestMakeDeployChecksBeforeItCallsSAM(t *testing.T) {
	scenario(t, func() {
		bin := t.TempDir()
		must(0, os.WriteFile(filepath.Join(bin, "sam"), []byte("#!/bin/sh\nprintf 'sam: %s\\n' \"$@\"\n"), 0o700))
		stacks := httptest.NewServer(awstest.Stacks{"clustertag": {Parameters: map[string]string{"BundledConfig": "true", "Clusters": "*"}}})
		defer stacks.Close()
		run := func(succeeds bool, args ...string) string {
			cmd := exec.Command("make", append([]string{"--silent", "-C", ".."}, args...)...)
			cmd.Env = append(append(os.Environ(), awstest.Environment(stacks.URL)...), "PATH="+bin+":"+os.Getenv("PATH"))
			out, err := cmd.CombinedOutput()
			equal(t, "it succeeds, and calls SAM:\n"+string(out), []bool{succeeds, succeeds}, []bool{err == nil, strings.Contains(string(out), "sam: ")})
			return string(out)
		}
		const config = "CONFIG=examples/kops.yaml"
		contains(t, run(false, "deploy", config, "PARAMS=Dryrun=true"), `did you mean "DryRun"`)
		contains(t, run(false, "deploy", "CONFIG="), "the stack has a configuration file")
		out := run(true, "deploy", config, `PARAMS=CloudLabels='Owner=a b' SweepSchedule='"rate(1 day)"' GroupTags= --tags 'a=b c'`)
		contains(t, out, `the parameter Clusters is "*"`, "sam: CloudLabels=\"Owner=a b\"\n", "sam: SweepSchedule=\"rate(1 day)\"\n", "sam: GroupTags=\"\"\n",
			"sam: ExtraTagKeys=\"Owner,Tier\"\n", "sam: --tags\nsam: a=b c\n")
		equal(t, "it passes DryRun", false, strings.Contains(out, "DryRun"))
		contains(t, run(true, "deploy-members", config, "PARAMS=OrganizationalUnitIds=r-abcd Regions=us-east-1"), "sam: clustertag-members\n", "sam: Regions=\"us-east-1\"\n")
	})
}
