package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/text"
)

// This file spells out the commands that the output tells the user to run.

// shellWords is a part of a command, quoted for a shell.
type shellWords []string

// add adds the flag once for each value that is not empty.
func (w *shellWords) add(flag string, values ...string) {
	for _, value := range values {
		if value != "" {
			*w = append(*w, flag+" "+text.ShellWord(value))
		}
	}
}

// undoCommandLine repeats the flags that say where the run wrote.
func (a *app) undoCommandLine(conn *connection, path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	args := shellWords{"clustertag", "undo", text.ShellWord(path)}
	args.add("--profile", a.profile)
	args.add("--role-name", conn.tagger.Config.RoleName)
	args.add("--endpoint-url", a.endpointURL)
	if a.stateOut != "" { // without --state, the command would delete tags in AWS
		args.add("--state", a.stateOut)
	} else {
		args.add("--state", a.states...)
	}
	return strings.Join(append(args, "--yes"), " ")
}

// sweepCommandLine returns a shell command for a sweep like this run that writes, with further flags.
func (a *app) sweepCommandLine(conn *connection, s sweepFlags, more []string) string {
	line := a.commandLine("sweep", conn, s, more)
	if conn.tagger.Config.DryRun {
		line += " --dry-run=false"
	}
	return line + " --yes"
}

// commandLine returns a shell command with this run's configuration, settings and scope, and further
// flags. What this run took from variables is spelled out, so that it works in another shell.
func (a *app) commandLine(command string, conn *connection, s sweepFlags, more []string) string {
	var variables, args shellWords
	args.add("--config", a.configPath())
	for _, setting := range config.Settings() {
		flag, values, variable := "--"+setting.Flag(), a.settings[setting.Flag()], os.Getenv(setting.Variable())
		switch {
		case setting.Name == "dryRun", slices.Contains(more, flag):
			continue
		case strings.TrimSpace(variable) == "":
		case len(values) == 0:
			values = []string{strings.TrimSpace(variable)}
		case setting.Form == config.LabelList: // a flag's labels are merged into the variable's
			variables = append(variables, setting.Variable()+"="+text.ShellWord(variable))
		}
		for _, value := range values {
			if setting.Form == config.Switch { // a switch takes its value only after "="
				args = append(args, strings.TrimSuffix(flag+"="+text.ShellWord(value), "=true"))
			} else { // an empty value counts too, as it clears the file's list
				args = append(args, flag, text.ShellWord(value))
			}
		}
	}
	for _, word := range more {
		args = append(args, text.ShellWord(word))
	}

	args.add("--state", a.states...)
	args.add("--deny", a.denied...)
	if a.stateLimit != defaultStateLimit {
		args.add("--state-limit", strconv.Itoa(a.stateLimit))
	}
	region := a.region
	if conn.saved == nil {
		region = conn.region
		args.add("--profile", cmp.Or(a.profile, os.Getenv("AWS_PROFILE")))
		args.add("--endpoint-url", a.endpointURL)
	}
	args.add("--region", region)
	args = append(args, s.filters()...)
	if s.organization {
		args = append(args, "--organization")
	}
	if s.allRegions {
		args = append(args, "--all-regions")
	}
	args.add("--cluster", s.cluster)
	return strings.Join(slices.Concat(variables, []string{"clustertag", command}, args), " ")
}

// filters returns the flags that leave out some accounts or regions.
func (s sweepFlags) filters() (flags shellWords) {
	flags.add("--accounts", strings.Join(s.accounts, ","))
	flags.add("--regions", strings.Join(s.regions, ","))
	return flags
}
