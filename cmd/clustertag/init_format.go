package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/clustertag/clustertag/pkg/deploy"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/text"
)

// describeInit says what init changes, and what to run next.
func describeInit(before, after deployments, config deploy.File) []string {
	lines := []string{"Wrote " + deploy.SAMConfigName + "."}
	startsRecording := before.hub.Stack != "" && !recordsIn(before.hub) && recordsIn(after.hub)
	if startsRecording {
		lines = append(lines, recordNotice...)
	}
	lines = append(lines, changes(deploy.Hub(), before.hub, after.hub, config)...)
	next := []string{"  sam deploy"}
	if after.members.Parameters["OrganizationalUnitIds"] != "" {
		lines = append(lines, changes(deploy.Members(), before.members, after.members, config)...)
		members := "  sam deploy --config-env " + deploy.MembersEnv
		old := before.members.Parameters
		if old["OrganizationalUnitIds"] != "" && (startsRecording || old["ExtraTagKeys"] != after.members.Parameters["ExtraTagKeys"]) {
			next = append([]string{members + "    # first, so that the roles allow the new keys"}, next...)
		} else {
			next = append(next, members)
		}
	}
	mode := "The function will write tags."
	if after.hub.Parameters["DryRun"] == "true" {
		mode = "This is a dry run: the function will only log. To let it write, run init with --parameter DryRun=false."
	}
	return append(append(lines, "", mode, describeSweep(after.hub), "Next:"), next...)
}

func describeSweep(hub deploy.Deployment) string {
	if !hub.Parameters.Sweeps() {
		return "No sweep is scheduled, so nothing mends a lost event."
	}
	when := "every day"
	if schedule := hub.Parameters["SweepSchedule"]; schedule != "" {
		when = "at " + schedule
	}
	return "It sweeps " + cmp.Or(hub.Parameters.SweepRegions(), hub.Region, "its own region") + " " + when + "."
}

// recordsIn is false for a stack of a release that had no such parameter.
func recordsIn(d deploy.Deployment) bool {
	value, isStated := d.Parameters["Record"]
	return isStated && value != "false"
}

var recordNotice = []string{
	"",
	"This writes a new kind of tag: " + resource.RecordKey + " records what clustertag wrote, so that it can keep those tags right.",
	"  - In an organization, deploy the members first.",
	`  - Add the key to Terraform's ignored keys ("clustertag keys" prints them) and, if you want, to the Load Balancer Controller's list.`,
	`  - Or set "record: false" in the configuration.`,
}

func (a *app) printLines(lines []string) error {
	var b strings.Builder
	for _, line := range lines {
		b.WriteString(text.Safe(line) + "\n")
	}
	_, err := fmt.Fprint(a.stdout, b.String())
	return err
}

// changes compares a deployment's parameters with the earlier values. A parameter without an earlier value is compared with its default.
func changes(template deploy.Template, before, after deploy.Deployment, config deploy.File) []string {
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
		if name != "ConfigDigest" && !deploy.MeansTheSame(name, old[name], after.Parameters[name]) {
			compare(name, old[name], after.Parameters[name])
		}
	}
	if len(before.Parameters) > 0 && !before.Parameters.Sweeps() && after.Parameters.Sweeps() {
		lines = append(lines, `  the scheduled sweep: off -> on; it also tags older resources, so preview it with "clustertag sweep", or give --parameter SweepSchedule=off`)
	}
	if template.Has("ConfigDigest") && old["ConfigDigest"] != config.Digest() {
		lines = append(lines, configChanges(before.Parameters, config)...)
	}
	if len(lines) == 0 {
		return []string{"", "The stack " + after.Stack + ": nothing changes."}
	}
	return append([]string{"", "The stack " + after.Stack + ":"}, lines...)
}

// configChanges compares the configuration with the one that the earlier parameters have.
func configChanges(old deploy.Values, config deploy.File) []string {
	earlier, err := deploy.FileIn(old)
	switch {
	case err != nil:
		return []string{"  the configuration: " + config.Name + "; the earlier one is not here to compare"}
	case earlier.IsEmpty():
		return []string{"  the configuration: " + config.Name}
	}
	var lines []string
	earlierTables, tables := earlier.Tables(), config.Tables()
	changedSettings := changedLines(earlier.Text(), config.Text())
	if old["ConfigData"] != "" {
		lines = append(lines, "  the configuration: moves from ConfigData to the layer")
	} else if len(changedSettings) > 0 || maps.Equal(earlierTables, tables) {
		lines = append(lines, "  the configuration:")
	}
	lines = append(lines, changedSettings...)
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		changed := changedLines(earlierTables[name], tables[name])
		if more := len(changed) - maxTableLines; more > 0 {
			changed = append(changed[:maxTableLines], "    and "+text.Count(more, "more line"))
		}
		if len(changed) > 0 {
			lines = append(append(lines, "  the table "+name+":"), changed...)
		}
	}
	return lines
}

// maxTableLines is how much of a table's changes is shown.
const maxTableLines = 40

// changedLines returns the lines that differ, each with + or - in front, and a few around them.
func changedLines(old, now string) (lines []string) {
	text := func(s string) []byte { return []byte(strings.ReplaceAll(s, "\r\n", "\n")) }
	_, hunks, _ := strings.Cut(string(diff.Diff("", text(old), "", text(now))), "\n@@")
	for line := range strings.Lines("@@" + hunks) {
		if line[0] != '@' && line[0] != '\\' {
			lines = append(lines, "    "+strings.TrimSuffix(line, "\n"))
		}
	}
	return lines
}
