package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/clustertag/clustertag/pkg/config"
)

// options are the flags that several commands have.
type options struct {
	configFile  string
	settings    map[string][]string
	onlyCluster string // --cluster, for a command without sweepFlags

	profile, region, endpointURL string
	states, denied               []string
	stateOut                     string
	stateLimit                   int

	output           string
	yes              bool
	exhaustive       bool
	journalPath      string
	detailedExitCode bool
}

const defaultStateLimit = 600_000

func (o *options) addSharedFlags(root *cobra.Command) {
	f := root.PersistentFlags()
	f.StringVar(&o.configFile, "config", "", "read settings from this YAML or JSON `FILE` (default $CLUSTERTAG_CONFIG)")
	f.StringVar(&o.profile, "profile", "", "use the AWS profile of this `NAME`")
	f.StringVar(&o.region, "region", "", "the AWS `REGION`, where an event, report or ARN does not name one")
	f.StringVar(&o.endpointURL, "endpoint-url", "", "send AWS calls to this `URL`")
	f.StringArrayVar(&o.states, "state", nil, "work on the account saved at this `PATH` (a file, a folder or -) instead of AWS; repeatable")
	f.IntVar(&o.stateLimit, "state-limit", defaultStateLimit, "refuse a --state that has more than this `NUMBER` of resources")
	f.StringVar(&o.stateOut, "state-out", "", "after the run, save the --state account to this `FILE`")
	f.StringArrayVar(&o.denied, "deny", nil, "simulate a missing permission for this IAM `ACTION` in a saved or sample account; repeatable")

	o.settings = map[string][]string{}
	for _, s := range config.Settings() {
		add := func(value string) error {
			o.settings[s.Flag()] = append(o.settings[s.Flag()], value) // package config parses them
			return nil
		}
		switch {
		case s.Form == config.Switch && s.Value == "true":
			f.BoolFunc(s.Flag(), s.Help+" (on by default; turn it off with --"+s.Flag()+"=false)", add)
		case s.Form == config.Switch:
			f.BoolFunc(s.Flag(), s.Help, add)
		case s.Form == config.LabelList:
			f.Func(s.Flag(), s.Help+" (key=value,key=value)", add)
		default:
			f.Func(s.Flag(), s.Help, add)
		}
		if s.Form == config.Choice {
			complete(root, s.Flag(), s.Choices)
		}
	}
}

// configPath returns the configuration file that the flag or the variable names, if any.
func (o *options) configPath() string { return cmp.Or(o.configFile, os.Getenv("CLUSTERTAG_CONFIG")) }

func (a *app) noticeUnusedConfig() {
	const usualName = "clustertag.yaml"
	if _, err := os.Stat(usualName); err == nil && !sameFile(a.configPath(), usualName) {
		a.notice(usualName + " in this folder is not in use; to use it, add --config " + usualName)
	}
}

func (a *app) loadConfig() (config.Config, error) {
	a.noticeUnusedConfig()
	cfg, err := config.Load(config.Sources{File: a.configPath(), Getenv: os.Getenv, Flags: a.settings, Warn: a.warn})
	switch {
	case err != nil || a.onlyCluster == "":
	case strings.Contains(a.onlyCluster, "*"):
		err = errors.New("--cluster takes the name of one cluster; for a pattern, use --clusters")
	case !cfg.Covers(a.onlyCluster):
		err = fmt.Errorf(`--cluster: the setting "clusters" leaves out the cluster %q`, a.onlyCluster)
	default:
		cfg.Clusters = config.Patterns{a.onlyCluster}
	}
	return cfg, err
}

const clusterHelp = "work only on the cluster of this `NAME`"

// addClusterFlag gives --cluster to each command that uses --clusters. While that flag replaces the setting, --cluster only narrows it.
func (o *options) addClusterFlag(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		if uses(cmd, "clusters") && cmd.Flags().Lookup("cluster") == nil {
			cmd.Flags().StringVar(&o.onlyCluster, "cluster", "", clusterHelp)
		}
	}
}

// addWriteFlags is for the commands that end in a report.
func (o *options) addWriteFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&o.yes, "yes", "y", false, "write the changes; without it they are only shown")
	cmd.Flags().BoolVar(&o.exhaustive, "exhaustive", false, "try every resource, also where five similar ones were refused; this can take a call for each tag")
	cmd.Flags().StringVar(&o.journalPath, "journal", "", "append the record that undo reads to this `FILE` (default a new file in ~/.local/state/clustertag)")
	o.addExitFlag(cmd)
	o.addOutputFlag(cmd)
}

func (o *options) addExitFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.detailedExitCode, "detailed-exitcode", false, "exit with 2 if any work is left to do")
}

func (o *options) addOutputFlag(cmd *cobra.Command, more ...string) {
	addChoice(cmd, &o.output, "output", "o", "output format", append([]string{"text", "json"}, more...))
}

// addChoice adds a flag that takes one of some formats, by default the first.
func addChoice(cmd *cobra.Command, value *string, name, short, help string, choices []string) {
	*value = choices[0]
	help = fmt.Sprintf("%s; `FORMAT` is one of %s (default %s)", help, strings.Join(choices, ", "), choices[0])
	cmd.Flags().FuncP(name, short, help, func(chosen string) error {
		*value = chosen
		if !slices.Contains(choices, chosen) {
			return fmt.Errorf("want one of %s", strings.Join(choices, ", "))
		}
		return nil
	})
	complete(cmd, name, choices)
}

func complete(cmd *cobra.Command, flag string, choices []string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

// refuseEmptyFlags catches an unset shell variable, which would otherwise select
// every cluster, or the default account, region or configuration.
func refuseEmptyFlags(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		empty := f.Value.Type() == "string" && f.Value.String() == ""
		if list, ok := f.Value.(pflag.SliceValue); ok {
			empty = len(list.GetSlice()) == 0 || slices.Contains(list.GetSlice(), "")
		}
		if empty {
			err = fmt.Errorf("--%s is empty", f.Name)
		}
	})
	return err
}

// noticeUnusedFlags names each shared flag that was given, and that the command does not use.
func (a *app) noticeUnusedFlags(cmd *cobra.Command) error {
	var unused []string
	cmd.InheritedFlags().VisitAll(func(f *pflag.Flag) {
		savesState := f.Name == "state-out" && uses(cmd, "state") // also where the help leaves it out, as nothing has changed
		if !uses(cmd, f.Name) && !savesState {
			unused = append(unused, f.Name)
		}
	})
	switch {
	case !uses(cmd, "state"):
	case len(a.states) == 0:
		a.noticeNoEffect(cmd, "without --state", "state-limit")
	case cmd.Name() != "history": // it may read the log from AWS
		a.noticeNoEffect(cmd, "with --state", "profile", "endpoint-url")
	}
	return a.passOverFlags(cmd, cmd.Name(), unused...)
}

// passOverFlags gives notice of those of the flags that were given. It refuses --state-out, whose file would be missing or old.
func (a *app) passOverFlags(cmd *cobra.Command, command string, flags ...string) error {
	if slices.Contains(flags, "state-out") && a.stateOut != "" {
		return fmt.Errorf("%s does not take --state-out, as it has no account to save", command)
	}
	a.noticeNoEffect(cmd, "on "+command, flags...)
	return nil
}

func (a *app) noticeNoEffect(cmd *cobra.Command, when string, flags ...string) {
	for _, flag := range flags {
		if cmd.Flags().Changed(flag) {
			a.notice("--" + flag + " has no effect " + when)
		}
	}
}

func needsArgs(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("%s needs %s; see %q", cmd.Name(), what, cmd.CommandPath()+" --help")
		}
		return nil
	}
}
