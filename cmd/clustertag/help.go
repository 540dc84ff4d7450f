package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/clustertag/clustertag/pkg/config"
)

// addCommands adds commands that the help lists together, under a heading.
func addCommands(root *cobra.Command, heading string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: heading, Title: heading + ":"})
	for _, cmd := range commands {
		cmd.GroupID = heading
		root.AddCommand(cmd)
	}
}

// Every command parses every shared flag, so that a script can give the same flags to each.
// It lists those that it uses with usesFlags. Its help shows only those, and any other gets a notice.
const (
	accountFlags = "profile region endpoint-url role-name state state-limit deny"
	writeFlags   = "dry-run state-out"
)

var (
	ruleSettings = settingsExcept("dryRun", "roleName") // those two are in the lists above
	keySettings  = settingsExcept("dryRun", "roleName", "excludeAccounts")
)

// settingsExcept lists --config and the flags of all other settings.
func settingsExcept(names ...string) string {
	flags := []string{"config"}
	for _, s := range config.Settings() {
		if !slices.Contains(names, s.Name) {
			flags = append(flags, s.Flag())
		}
	}
	return strings.Join(flags, " ")
}

func usesFlags(names ...string) map[string]string {
	return map[string]string{"flags": strings.Join(names, " ")}
}

func uses(cmd *cobra.Command, flag string) bool {
	return slices.Contains(strings.Fields(cmd.Annotations["flags"]), flag)
}

// flagGroups has the flags of each heading in the help. Any other flag is an option of its command.
var flagGroups = []struct{ heading, names string }{
	{"Options", ""},
	{"Account", accountFlags + " account accounts organization regions all-regions stack-set"},
	{"Output", "output format journal state-out detailed-exitcode fail-under"},
	{"Settings (a label is an AWS tag of your own, such as a cost tag)", ruleSettings + " dry-run"},
}

// commandHelp is the help of a command that has examples. The root, and cobra's own commands, keep cobra's order.
const commandHelp = `Examples:
{{.Example}}

{{or .Long (print .Short ".")}}

Usage:
  {{.UseLine}}
{{flagHelp .}}`

// arrangeHelp starts each command's help with its examples, and replaces cobra's lists of flags.
func arrangeHelp(root *cobra.Command) {
	cobra.AddTemplateFunc("flagHelp", flagHelp)
	beforeFlags, _, _ := strings.Cut(root.UsageTemplate(), "{{if .HasAvailableLocalFlags}}")
	root.SetUsageTemplate(beforeFlags + "\n{{flagHelp .}}")
	root.SetHelpTemplate("{{if and .HasParent .HasExample}}" + commandHelp + "{{else}}" + root.HelpTemplate() + "{{end}}")
}

func flagHelp(cmd *cobra.Command) string {
	sets := make([]pflag.FlagSet, len(flagGroups))
	add := func(f *pflag.Flag) {
		i := slices.IndexFunc(flagGroups, func(g struct{ heading, names string }) bool { return slices.Contains(strings.Fields(g.names), f.Name) })
		sets[max(i, 0)].AddFlag(f)
	}
	cmd.LocalNonPersistentFlags().VisitAll(add)
	for name := range strings.FieldsSeq(cmd.Annotations["flags"]) {
		add(cmd.Root().PersistentFlags().Lookup(name))
	}
	var help strings.Builder
	for i, group := range flagGroups {
		if sets[i].HasFlags() {
			fmt.Fprintf(&help, "\n%s:\n%s", group.heading, sets[i].FlagUsagesWrapped(100))
		}
	}
	return help.String()
}
