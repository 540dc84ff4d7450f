package main

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/deploy"
)

// inFolderWith runs the test in an empty folder, with the handler in place of AWS. It returns a
// function that runs the command, checks its exit code, and returns all that it printed.
func inFolderWith(t *testing.T, aws http.Handler) func(code int, args ...string) string {
	serveHandler(t, aws)
	t.Chdir(t.TempDir())
	return func(code int, args ...string) string {
		t.Helper()
		var out strings.Builder
		if got := (&app{stdout: &out, stderr: &out}).run(t.Context(), args); got != code {
			t.Fatalf("%q: exit code %d, want %d\n%s", args, got, code, &out)
		}
		return out.String()
	}
}

func mustContain(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

func mustState(t *testing.T, env string, want deploy.Values) deploy.Deployment {
	t.Helper()
	file, err := deploy.OpenSAMConfig()
	if err != nil {
		t.Fatal(err)
	}
	d, err := file.Get(env)
	for name, value := range want {
		if got, stated := d.Parameters[name]; err != nil || !stated || got != value {
			t.Errorf("%s: %s is %q, want %q (%v)", env, name, got, value, err)
		}
	}
	return d
}

func TestInitStartsFromAReleasedOrganizationsStacks(t *testing.T) {
	const bus, role = "arn:aws:events:us-east-1:111122223333:event-bus/tags", "arn:aws:iam::111122223333:role/clustertag/tagger/tags-TaggerRole-X"
	run := inFolderWith(t, awstest.Stacks{
		"tags": {
			Parameters: deploy.Values{"DryRun": "false", "OrganizationId": "o-1234567890", "Clusters": "staging", "RoleName": "tagger", "ExtraTagKeys": "Old"},
			Outputs:    deploy.Values{"HubBusArn": bus, "HubRoleArn": role},
		},
		"rollout": {Parameters: deploy.Values{"OrganizationalUnitIds": "r-abcd", "Regions": "eu-west-1,us-east-1", "HubBusArn": bus, "HubRoleArn": role,
			"RoleName": "tagger", "ExtraTagKeys": "Old", "MemberTemplateUrl": "https://example.com/member.yaml"}},
		"network": {Parameters: deploy.Values{"Cidr": "10.0.0.0/16"}},
	})
	tagsFile := awstest.File(t, "tags.yaml", "cloudLabels: {Team: a}")
	mustContain(t, run(1, "init", "--from-stack", "tasg", "--config", tagsFile), "there is no such stack")
	mustContain(t, run(1, "init", "--from-stack", "network", "--config", tagsFile), "is not the hub's or the members' stack")
	mustContain(t, run(1, "init", "--from-stack", "rollout", "--config", tagsFile), "first run init with the hub's stack")
	mustContain(t, run(1, "init", "--from-stack", "tags"), "give that file with --config")

	run(0, "init", "--config", tagsFile) // its blanks must not outlast the next run
	mustContain(t, run(0, "init", "--from-stack", "tags", "--config", tagsFile), `ExtraTagKeys: "Old" -> "Team"`, `Clusters is "staging"`, "will write tags")
	mustState(t, deploy.MembersEnv, deploy.Values{"HubBusArn": bus, "HubRoleArn": role})
	mustContain(t, run(0, "init", "--from-stack", "rollout", "--region", "eu-west-1", "--parameter", "MemberTemplateUrl="), `MemberTemplateUrl: "https://example.com/member.yaml" -> ""`)
	run(0, "init")

	hub := mustState(t, deploy.HubEnv, deploy.Values{"DryRun": "false", "OrganizationId": "o-1234567890", "Clusters": "staging", "RoleName": "tagger", "ExtraTagKeys": "Team"})
	members := mustState(t, deploy.MembersEnv, deploy.Values{"Regions": "eu-west-1,us-east-1", "HubRoleArn": role, "RoleName": "tagger", "ExtraTagKeys": "Team", "MemberTemplateUrl": ""})
	if got := strings.Join([]string{hub.Stack, hub.Region, members.Stack, members.Region}, " "); got != "tags us-east-1 rollout eu-west-1" {
		t.Errorf("the stacks and regions are %s", got)
	}
	if len(hub.Parameters) != len(deploy.Hub()) || len(members.Parameters) != len(deploy.Members()) {
		t.Errorf("not every parameter is stated: %q, %q", hub.Parameters, members.Parameters)
	}
}

func TestInitFollowsAFileInTheZips(t *testing.T) {
	template := read(t, "template.yaml")
	run := inFolderWith(t, awstest.Stacks{})
	write := func(name string, content []byte) {
		if err := os.WriteFile(name, content, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	pack := func(name, entry, content string) {
		var b bytes.Buffer
		w := zip.NewWriter(&b)
		f, _ := w.Create(entry) // a Buffer takes every write
		_, _ = f.Write([]byte(content))
		_ = w.Close()
		write(name, b.Bytes())
	}
	write("template.yaml", []byte(template))
	mustContain(t, run(0, "init"), `run "make bundle"`)

	pack("tagger.zip", "clustertag.yaml", "inherit: Team")
	pack("sweeper.zip", "bootstrap", "")
	mustContain(t, run(1, "init"), "add it to both")
	pack("sweeper.zip", "clustertag.yaml", "inherit: Team")
	mustContain(t, run(1, "init", "--config", awstest.File(t, "tags.yaml", "inherit: Other")), "differs from clustertag.yaml in tagger.zip")
	run(0, "init")
	mustState(t, deploy.HubEnv, deploy.Values{"BundledConfig": "true", "ConfigData": "", "ExtraTagKeys": "Team"})

	// The next release's zips lack the file.
	pack("tagger.zip", "bootstrap", "")
	pack("sweeper.zip", "bootstrap", "")
	mustContain(t, run(1, "init"), "would be lost")
}

func TestALargeConfigurationReachesTheFunctionWholeAndIsNeverLost(t *testing.T) {
	large := "clusters: [staging]\nrules:\n"
	for n := range 300 {
		large += fmt.Sprintf("  - {when: {nodegroup: pool-%x}, cloudLabels: {CostCenter: '%04d'}}\n", sha256.Sum256([]byte{byte(n), byte(n >> 8)}), n)
	}
	stacks := awstest.Stacks{}
	run, path := inFolderWith(t, stacks), awstest.File(t, "tags.yaml", large)
	run(0, "init", "--config", awstest.File(t, "first.yaml", "inherit: Team"))
	run(0, "init", "--config", path)
	hub := mustState(t, deploy.HubEnv, deploy.Values{"ConfigData": "", "ExtraTagKeys": "CostCenter"})
	packed := filepath.Join("layer", hub.Parameters["ConfigDigest"]+".pack")
	if saved, _ := filepath.Glob("layer/*"); !slices.Equal(saved, []string{packed}) {
		t.Fatalf("the layer has %v, want only %s", saved, packed)
	}
	deployed, err := config.Load(config.Sources{File: packed})
	if err != nil || len(deployed.Rules) != 300 || deployed.Rules[299].CloudLabels["CostCenter"] != "0299" || deployed.Covers("prod") {
		t.Errorf("the function would get another configuration: %v", err)
	}
	mustContain(t, run(0, "init"), "nothing changes")

	stacks["clustertag"] = awstest.Stack{Parameters: hub.Parameters}
	if err := os.WriteFile(packed, []byte(`{"config": ""}`), 0o644); err != nil {
		t.Fatal(err)
	}
	mustContain(t, run(1, "keys", "--config", packed), "has changed since")
	if err := os.RemoveAll("layer"); err != nil { // as in a new bundle
		t.Fatal(err)
	}
	mustContain(t, run(1, "init"), "give that file with --config")
	mustContain(t, run(1, "init", "--from-stack", "clustertag"), "give that file with --config")
	mustContain(t, run(0, "init", "--config", path), "nothing changes")
	run(0, "keys", "--config", packed)
}

func TestAReleasedStackMovesToTheLayerOnlyWhenAsked(t *testing.T) {
	released, text := releasedFile(t, "65c79c9/samconfig.toml"), releasedFile(t, "65c79c9/config.yaml")
	run := inFolderWith(t, awstest.Stacks{})
	if err := os.WriteFile(deploy.SAMConfigName, []byte(released), 0o644); err != nil {
		t.Fatal(err)
	}
	run(0, "init", "--config", awstest.File(t, "tags.yaml", text+"defaultName: true\n"))
	mustState(t, deploy.HubEnv, deploy.Values{"ConfigDigest": "", "DefaultName": "true"})
	mustContain(t, run(0, "init", "--layer"), "moves from ConfigData to the layer")
	hub := mustState(t, deploy.HubEnv, deploy.Values{"ConfigData": "", "DefaultName": "true", "DryRun": "false"})
	mustContain(t, run(0, "keys", "--config", filepath.Join("layer", hub.Parameters["ConfigDigest"]+".pack")), "CostCenter\n", "Name\n")
}

func TestInitForMakeStartsFromTheStack(t *testing.T) {
	const staging = "clusters: [staging]\ntagFleets: true"
	for name, c := range map[string]struct {
		file, target string
		words        []string
		stack, want  deploy.Values
		code         int
		says         string
	}{
		"a new stack is live":      {want: deploy.Values{"DryRun": "false", "ConfigDigest": ""}},
		"unless it is told not to": {file: staging, words: []string{"DryRun=true"}, want: deploy.Values{"DryRun": "true", "TagFleets": "true"}},
		"a stack keeps its other parameters": {file: staging, stack: deploy.Values{"DryRun": "true", "DelaySeconds": "30", "BundledConfig": "true", "TagGroups": "true"},
			want: deploy.Values{"DryRun": "true", "DelaySeconds": "30", "BundledConfig": "false", "TagGroups": "false", "TagFleets": "true"}},
		"a mistyped name in SAM's long form": {words: []string{"ParameterKey=Dryrun,ParameterValue=true"}, code: 1, says: `did you mean "DryRun"?`},
		"the other template's name":          {target: "deploy-members", words: []string{"DryRun=true"}, code: 1, says: `unknown parameter "DryRun"`},
		"a value that was split":             {words: []string{"CloudLabels=team=a", "b"}, code: 1, says: `want Name=value, got "b"`},
		"values arrive whole": {words: []string{"CloudLabels=team=a b", `SweepSchedule="rate(1 day)"`, "Clusters=", `Volumes=""`},
			want: deploy.Values{"CloudLabels": "team=a b", "ExtraTagKeys": "team", "SweepSchedule": "rate(1 day)", "Clusters": "", "Volumes": ""}},
		"a forgotten file":               {stack: deploy.Values{"DryRun": "false", "BundledConfig": "true"}, code: 1, says: "CONFIG=FILE"},
		"a forgotten layer":              {stack: deploy.Values{"DryRun": "false", "BundledConfig": "false", "ConfigDigest": strings.Repeat("0", 64)}, code: 1, says: "CONFIG=FILE"},
		"forgotten for a released stack": {stack: deploy.Values{"DryRun": "false", "ExtraTagKeys": "Team"}, code: 1, says: "CONFIG=FILE"},
		"forgotten for the members":      {target: "deploy-members", stack: deploy.Values{"TagGroups": "true"}, code: 1, says: "CONFIG=FILE"},
		"perhaps forgotten":              {stack: deploy.Values{"DryRun": "false", "LegacyTag": "inherit"}, says: "does not say whether it has one"},
		"it never had one":               {stack: deploy.Values{"DryRun": "false", "BundledConfig": "", "TagGroups": "true"}, want: deploy.Values{"TagGroups": "false"}},
		"the members need no hub": {file: staging, target: "deploy-members", stack: deploy.Values{"OrganizationalUnitIds": "r-abcd", "Regions": "us-east-1", "RoleName": "mine"},
			want: deploy.Values{"RoleName": "mine", "Regions": "us-east-1", "TagFleets": "true"}},
	} {
		t.Run(name, func(t *testing.T) {
			stacks, env := awstest.Stacks{}, deploy.HubEnv
			if c.stack != nil {
				stacks["tags"] = awstest.Stack{Parameters: c.stack}
			}
			args := []string{"init", "--stack-name", "tags", "--make", cmp.Or(c.target, "deploy")}
			if c.target != "" {
				env = deploy.MembersEnv
			}
			if c.file != "" {
				args = append(args, "--config", awstest.File(t, "tags.yaml", c.file))
			}
			for _, word := range c.words {
				args = append(args, "--parameter", word)
			}
			mustContain(t, inFolderWith(t, stacks)(c.code, args...), c.says)
			mustState(t, env, c.want)
		})
	}
}
