package main

import (
	"archive/zip"
	"bytes"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/clustertag/clustertag/cmd/clustertag/internal/samconfig"
	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/internal/deploy"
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

func mustState(t *testing.T, env string, want deploy.Values) samconfig.Deployment {
	t.Helper()
	file, err := samconfig.Open()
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
	config := awstest.File(t, "tags.yaml", "cloudLabels: {Team: a}")
	mustContain(t, run(1, "init", "--from-stack", "tasg", "--config", config), "there is no such stack")
	mustContain(t, run(1, "init", "--from-stack", "network", "--config", config), "is not the hub's or the members' stack")
	mustContain(t, run(1, "init", "--from-stack", "rollout", "--config", config), "first run init with the hub's stack")
	mustContain(t, run(1, "init", "--from-stack", "tags"), "give that file with --config")

	run(0, "init", "--config", config) // its blanks must not outlast the next run
	mustContain(t, run(0, "init", "--from-stack", "tags", "--config", config), `ExtraTagKeys: "Old" -> "Team"`, `Clusters is "staging"`, "will write tags")
	mustState(t, samconfig.Members, deploy.Values{"HubBusArn": bus, "HubRoleArn": role})
	mustContain(t, run(0, "init", "--from-stack", "rollout", "--region", "eu-west-1", "--parameter", "MemberTemplateUrl="), `MemberTemplateUrl: "https://example.com/member.yaml" -> ""`)
	run(0, "init")

	hub := mustState(t, samconfig.Hub, deploy.Values{"DryRun": "false", "OrganizationId": "o-1234567890", "Clusters": "staging", "RoleName": "tagger", "ExtraTagKeys": "Team"})
	members := mustState(t, samconfig.Members, deploy.Values{"Regions": "eu-west-1,us-east-1", "HubRoleArn": role, "RoleName": "tagger", "ExtraTagKeys": "Team", "MemberTemplateUrl": ""})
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
	mustState(t, samconfig.Hub, deploy.Values{"BundledConfig": "true", "ConfigData": "", "ExtraTagKeys": "Team"})

	// The next release's zips lack the file.
	pack("tagger.zip", "bootstrap", "")
	pack("sweeper.zip", "bootstrap", "")
	mustContain(t, run(1, "init"), "would be lost")
}
