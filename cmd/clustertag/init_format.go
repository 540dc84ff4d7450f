package main

import (
	"fmt"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/clustertag/clustertag/cmd/clustertag/internal/samconfig"
	"github.com/clustertag/clustertag/internal/deploy"
	"github.com/clustertag/clustertag/internal/safe"
)

// printInit shows what init has changed, and what to run next.
func (a *app) printInit(before, after deployments) error {
	lines := append([]string{"Wrote " + samconfig.Name + "."}, changes(deploy.Hub(), before.hub, after.hub)...)
	next := []string{"  sam deploy"}
	if after.members.Parameters["OrganizationalUnitIds"] != "" {
		lines = append(lines, changes(deploy.Members(), before.members, after.members)...)
		members := "  sam deploy --config-env " + samconfig.Members
		if old := before.members.Parameters; old["OrganizationalUnitIds"] != "" && old["ExtraTagKeys"] != after.members.Parameters["ExtraTagKeys"] {
			next = append([]string{members + "    # first, so that the roles allow the new keys"}, next...)
		} else {
			next = append(next, members)
		}
	}
	mode := "The function will write tags."
	if after.hub.Parameters["DryRun"] == "true" {
		mode = "This is a dry run: the function will only log. To let it write, run init with --parameter DryRun=false."
	}
	var b strings.Builder
	for _, line := range append(append(lines, "", mode, "Next:"), next...) {
		b.WriteString(safe.Text(line) + "\n")
	}
	_, err := fmt.Fprint(a.stdout, b.String())
	return err
}

// changes compares a deployment with the earlier one or, where that says nothing, with the defaults.
func changes(template deploy.Template, before, after samconfig.Deployment) []string {
	var lines []string
	compare := func(name, old, now string) {
		if old != now && before.Stack == "" {
			lines = append(lines, fmt.Sprintf("  %s: %q", name, now))
		} else if old != now {
			lines = append(lines, fmt.Sprintf("  %s: %q -> %q", name, old, now))
		}
	}
	if before.Stack != "" {
		compare("stack", before.Stack, after.Stack)
	}
	compare("region", before.Region, after.Region)
	compare("profile", before.Profile, after.Profile)
	old := template.State(before.Parameters)
	for _, name := range after.Parameters.Names() {
		if name != "ConfigData" && !deploy.MeansTheSame(name, old[name], after.Parameters[name]) {
			compare(name, old[name], after.Parameters[name])
		}
	}
	text := func(values deploy.Values) []byte {
		return []byte(strings.ReplaceAll(deploy.File{Data: values["ConfigData"]}.Text(), "\r\n", "\n"))
	}
	if _, hunks, changed := strings.Cut(string(diff.Diff("", text(old), "", text(after.Parameters))), "\n@@"); changed && old["ConfigData"] == "" {
		lines = append(lines, "  ConfigData: the configuration file")
	} else if changed {
		lines = append(lines, "  ConfigData:")
		for line := range strings.Lines("@@" + hunks) {
			if line[0] != '@' && line[0] != '\\' {
				lines = append(lines, "    "+strings.TrimSuffix(line, "\n"))
			}
		}
	}
	if len(lines) == 0 {
		return []string{"", "The stack " + after.Stack + ": nothing changes."}
	}
	return append([]string{"", "The stack " + after.Stack + ":"}, lines...)
}
