package main

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func helpOf(t *testing.T, command string) string {
	var out bytes.Buffer
	if code := (&app{stdout: &out, stderr: &out}).run(t.Context(), []string{command, "--help"}); code != 0 {
		t.Fatal(&out)
	}
	return out.String()
}

// helpGroups returns the heading under which a command's help shows each flag.
func helpGroups(t *testing.T, command string) map[string]string {
	groups, heading := map[string]string{}, ""
	for _, m := range regexp.MustCompile(`(?m)^(\w+).*:$|^  (?:-\w,|   ) --([\w-]+)`).FindAllStringSubmatch(helpOf(t, command), -1) {
		if m[1] != "" {
			heading = m[1]
		} else {
			groups[m[2]] = heading
		}
	}
	return groups
}

func TestHelpShowsOnlyTheFlagsThatAffectACommand(t *testing.T) {
	for _, c := range []struct{ command, shows, hides string }{
		{command: "decode", shows: "output", hides: "config state region cloud-labels"},
		{command: "demo", shows: "cloud-labels deny state-out", hides: "state profile role-name"},
		{command: "doctor", shows: "tag-groups volumes function-role account stack", hides: "dry-run state-out"},
		{command: "explain", shows: "cloud-labels state account", hides: "dry-run state-out"},
		{command: "keys", shows: "config cloud-labels volumes format", hides: "state region exclude-accounts dry-run"},
		{command: "list", shows: "volumes organization", hides: "dry-run state-out"},
		{command: "snapshot", shows: "role-name region", hides: "cloud-labels clusters output"},
		{command: "suggest", shows: "config organization", hides: "cloud-labels output dry-run"},
		{command: "history", shows: "log since clusters state", hides: "cloud-labels dry-run"},
		{command: "undo", shows: "yes clusters exclude-accounts dry-run", hides: "cloud-labels volumes tag-groups"},
	} {
		shown := helpGroups(t, c.command)
		for _, flag := range strings.Fields(c.shows + " " + c.hides) {
			if _, got := shown[flag]; got != slices.Contains(strings.Fields(c.shows), flag) {
				t.Errorf("%s: --%s is shown: %t", c.command, flag, got)
			}
		}
	}
}

func TestTheHelpOfSweepHasEverySharedFlagInItsGroup(t *testing.T) {
	shown := helpGroups(t, "sweep")
	new(app).root().PersistentFlags().VisitAll(func(f *pflag.Flag) {
		if group := shown[f.Name]; group == "" || group == "Options" {
			t.Errorf("--%s is under %q; add it to a list in help.go", f.Name, group)
		}
	})
	for flag, want := range map[string]string{"yes": "Options", "cloud-labels": "Settings", "all-regions": "Account", "output": "Output"} {
		if shown[flag] != want {
			t.Errorf("--%s is under %q, want %s", flag, shown[flag], want)
		}
	}
}

func TestACommandsHelpStartsWithAnExampleAndEndsWithTheSettings(t *testing.T) {
	for _, cmd := range new(app).root().Commands() {
		help := helpOf(t, cmd.Name())
		_, settings, _ := strings.Cut(help, "\nSettings")
		if !strings.HasPrefix(help, "Examples:\n  clustertag "+cmd.Name()) || strings.Contains(settings, "\n\n") {
			t.Errorf("got:\n%s", help)
		}
		if strings.Contains(help, " --clusters PATTERNS") != strings.Contains(help, " --cluster NAME") {
			t.Errorf("%s has only one of --cluster and --clusters", cmd.Name())
		}
	}
}

func TestEveryCommandIsInAGroup(t *testing.T) {
	for _, cmd := range new(app).root().Commands() {
		if cmd.GroupID == "" {
			t.Errorf("%s is under no heading of the help", cmd.Name())
		}
	}
}
