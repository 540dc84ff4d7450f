package main

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/text"
)

// sweepCommandLine returns a shell command for a sweep that writes, with this run's configuration, settings and
// scope, and then further flags. What this run took from variables is spelled out, so that it works in another shell.
func (a *app) sweepCommandLine(conn *connection, s sweepFlags, more []string) string {
	var variables, args []string
	keepVariable := func(name string) {
		if value := os.Getenv(name); strings.TrimSpace(value) != "" {
			variables = append(variables, name+"="+text.ShellWord(value))
		}
	}
	add := func(flag string, values ...string) {
		for _, value := range values {
			args = append(args, flag, text.ShellWord(value))
		}
	}
	add("--config", listOf(a.configPath())...)
	for _, setting := range config.Settings() {
		flag, values := "--"+setting.Flag(), a.settings[setting.Flag()]
		switch {
		case setting.Name == "dryRun", slices.Contains(more, flag):
			continue
		case len(values) == 0:
			values = listOf(strings.TrimSpace(os.Getenv(setting.Variable())))
		case setting.Form == config.LabelList: // a flag's labels are merged into the variable's
			keepVariable(setting.Variable())
		}
		if setting.Form != config.Switch {
			add(flag, values...)
			continue
		}
		for _, value := range values { // a switch takes its value only after "="
			args = append(args, strings.TrimSuffix(flag+"="+text.ShellWord(value), "=true"))
		}
	}
	for _, word := range more {
		args = append(args, text.ShellWord(word))
	}

	add("--state", a.states...)
	add("--deny", a.denied...)
	if a.stateLimit != defaultStateLimit {
		add("--state-limit", strconv.Itoa(a.stateLimit))
	}
	region := a.region
	if conn.saved == nil {
		region = conn.region
		add("--profile", listOf(cmp.Or(a.profile, os.Getenv("AWS_PROFILE")))...)
		add("--endpoint-url", listOf(a.endpointURL)...)
	}
	add("--region", listOf(region)...)
	args = append(args, s.commandLine()...)
	if conn.tagger.Config.DryRun {
		args = append(args, "--dry-run=false")
	}
	return strings.Join(slices.Concat(variables, []string{"clustertag sweep"}, args, []string{"--yes"}), " ")
}

// filters returns the flags that leave out some accounts or regions.
func (s sweepFlags) filters() (flags []string) {
	if len(s.accounts) > 0 {
		flags = append(flags, "--accounts "+text.ShellWord(strings.Join(s.accounts, ",")))
	}
	if len(s.regions) > 0 {
		flags = append(flags, "--regions "+text.ShellWord(strings.Join(s.regions, ",")))
	}
	return flags
}

// commandLine returns all of the flags, quoted for a shell.
func (s sweepFlags) commandLine() []string {
	flags := s.filters()
	if s.organization {
		flags = append(flags, "--organization")
	}
	if s.allRegions {
		flags = append(flags, "--all-regions")
	}
	if s.cluster != "" {
		flags = append(flags, "--cluster "+text.ShellWord(s.cluster))
	}
	return flags
}
