package main

import (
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
	file, err := deploy.OpenSAMConfig(func(warning string) { t.Error(warning) })
	if err != nil {
		t.Fatal(err)
	}
	d := file.Get(env)
	for name, value := range want {
		if got, stated := d.Parameters[name]; !stated || got != value {
			t.Errorf("%s: %s is %q, want %q", env, name, got, value)
		}
	}
	return d
}

func TestInitStartsFromAReleasedOrganizationsStacks(t *testing.T) {
	const bus, role = "arn:aws:events:us-east-1:111122223333:event-bus/tags", "arn:aws:iam::111122223333:role/clustertag/tagger/tags-TaggerRole-X"
	run := inFolderWith(t, &hubAccount{Stacks: awstest.Stacks{
		"tags": {
			Parameters: deploy.Values{"DryRun": "false", "OrganizationId": "o-1234567890", "Clusters": "staging", "RoleName": "tagger", "ExtraTagKeys": "Old"},
			Outputs:    deploy.Values{"HubBusArn": bus, "HubRoleArn": role},
		},
		"rollout": {Parameters: deploy.Values{"OrganizationalUnitIds": "r-abcd", "Regions": "eu-west-1,us-east-1", "HubBusArn": bus, "HubRoleArn": role,
			"RoleName": "tagger", "ExtraTagKeys": "Old", "MemberTemplateUrl": "https://example.com/member.yaml"}},
		"network": {Parameters: deploy.Values{"Cidr": "10.0.0.0/16"}},
	}})
	tagsFile := awstest.File(t, "tags.yaml", "cloudLabels: {Team: a}")
	mustContain(t, run(1, "init", "--from-stack", "tasg", "--config", tagsFile), "there is no such stack")
	mustContain(t, run(1, "init", "--from-stack", "network", "--config", tagsFile), "is not the hub's or the members' stack")
	mustContain(t, run(1, "init", "--from-stack", "rollout", "--config", tagsFile), "first run init with the hub's stack")
	mustContain(t, run(1, "init", "--from-stack", "tags"), "give that file with --config")

	run(0, "init", "--config", tagsFile) // its blanks must not outlast the next run
	mustContain(t, run(0, "init", "--from-stack", "tags", "--config", tagsFile), `ExtraTagKeys: "Old" -> "Team"`, `Clusters is "staging"`, "will write tags")
	mustState(t, deploy.MembersEnv, deploy.Values{"HubBusArn": bus, "HubRoleArn": role})
	mustContain(t, run(1, "init", "--from-stack", "rollout", "--region", "eu-west-1"), `MemberTemplateUrl is "https://example.com/member.yaml"`)
	run(0, "init", "--from-stack", "rollout", "--region", "eu-west-1", "--parameter", "MemberTemplateUrl=")
	run(0, "init")

	hub := mustState(t, deploy.HubEnv, deploy.Values{"DryRun": "false", "OrganizationId": "o-1234567890", "Clusters": "staging", "RoleName": "tagger", "ExtraTagKeys": "Team"})
	members := mustState(t, deploy.MembersEnv, deploy.Values{"Regions": "eu-west-1,us-east-1", "HubRoleArn": role, "RoleName": "tagger", "ExtraTagKeys": "Team"})
	if got := strings.Join([]string{hub.Stack, hub.Region, members.Stack, members.Region}, " "); got != "tags us-east-1 rollout eu-west-1" {
		t.Errorf("the stacks and regions are %s", got)
	}
	if len(hub.Parameters) != len(deploy.Hub()) || len(members.Parameters) != len(deploy.Members()) {
		t.Errorf("not every parameter is stated: %q, %q", hub.Parameters, members.Parameters)
	}
}

func TestInitInACheckoutPointsToTheBundle(t *testing.T) {
	template := read(t, "template.yaml")
	run := inFolderWith(t, awstest.Stacks{})
	if err := os.WriteFile("template.yaml", []byte(template), 0o644); err != nil {
		t.Fatal(err)
	}
	mustContain(t, run(0, "init"), `run "make bundle"`)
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
	hub := mustState(t, deploy.HubEnv, deploy.Values{"ExtraTagKeys": "CostCenter"})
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

func TestAReleasedConfigDataMovesWholeToTheLayer(t *testing.T) {
	text := releasedFile(t, "65c79c9/config.yaml")
	run := inReleasedFolder(t, "65c79c9")
	mustContain(t, run(1, "init", "--layer"), "unknown flag")
	mustContain(t, run(0, "init"), "moves from ConfigData to the layer")
	hub := mustState(t, deploy.HubEnv, deploy.Values{"DryRun": "false"})
	layer, err := config.ReadLayer(filepath.Join("layer", hub.Parameters["ConfigDigest"]+".pack"))
	if err != nil || string(layer.Config) != text {
		t.Errorf("the layer has %q (%v), want %q", layer.Config, err, text)
	}
	if len(hub.Parameters) != len(deploy.Hub()) {
		t.Errorf("the parameters are not those of the template: %q", hub.Parameters)
	}
	if out := run(0, "init", "--config", "config.yaml"); !strings.Contains(out, "The stack tags: nothing changes.") || strings.Contains(out, "--from-stack") {
		t.Errorf("the same file again gives:\n%s", out)
	}
}
