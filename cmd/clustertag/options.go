package main

import (
	"cmp"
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
	configFile string
	settings   map[string][]string

	profile, region, endpointURL string
	states, denied               []string
	stateOut                     string

	output           string
	yes              bool
	detailedExitCode bool
}

func (o *options) addGlobalFlags(root *cobra.Command) {
	f := root.PersistentFlags()
	f.StringVar(&o.configFile, "config", "", "the configuration `FILE`, in YAML or JSON (default $CLUSTERTAG_CONFIG)")
	f.StringVar(&o.profile, "profile", "", "the AWS profile's `NAME`")
	f.StringVar(&o.region, "region", "", "the default `REGION`; an event's own beats it")
	f.StringVar(&o.endpointURL, "endpoint-url", "", "send AWS calls to this `URL`")
	f.StringArrayVar(&o.states, "state", nil, "work on the account in this file or folder `PATH` instead of AWS; repeatable")
	f.StringVar(&o.stateOut, "state-out", "", "save the --state account, as it ends up, to this `FILE`")
	f.StringArrayVar(&o.denied, "deny", nil, "have the --state account refuse an IAM `ACTION`; repeatable")

	o.settings = map[string][]string{}
	for _, s := range config.Settings() {
		flag := f.VarPF(settingFlag{o.settings, s}, s.Flag(), "", s.Help)
		if s.Value == "" {
			flag.NoOptDefVal = "true"
		} else if strings.Contains(s.Value, "|") {
			complete(root, s.Flag(), strings.Split(s.Value, "|"))
		}
	}
}

// settingFlag collects a setting's values for package config, which alone parses them.
type settingFlag struct {
	values map[string][]string
	config.Setting
}

func (f settingFlag) String() string { return "" }
func (f settingFlag) Type() string   { return cmp.Or(f.Value, "bool") }
func (f settingFlag) Set(value string) error {
	f.values[f.Flag()] = append(f.values[f.Flag()], value)
	return nil
}

func (o *options) loadConfig() (config.Config, error) {
	return config.Load(config.Sources{File: cmp.Or(o.configFile, os.Getenv("CLUSTERTAG_CONFIG")), Getenv: os.Getenv, Flags: o.settings})
}

// addWriteFlags is for the commands that end in a report.
func (o *options) addWriteFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&o.yes, "yes", "y", false, "write the changes; without it they are only shown")
	o.addExitFlag(cmd)
	o.addOutputFlag(cmd)
}

func (o *options) addExitFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.detailedExitCode, "detailed-exitcode", false, "exit with 2 when anything is left undone")
}

func (o *options) addOutputFlag(cmd *cobra.Command, more ...string) {
	addChoice(cmd, &o.output, "output", "o", "the form of the result", append([]string{"text", "json"}, more...))
}

// addChoice adds a flag that takes one of the choices, by default the first.
func addChoice(cmd *cobra.Command, value *string, name, short, help string, choices []string) {
	*value = choices[0]
	cmd.Flags().VarP(choiceFlag{value, choices}, name, short, help)
	complete(cmd, name, choices)
}

type choiceFlag struct {
	value   *string
	choices []string
}

func (f choiceFlag) String() string { return *f.value }
func (f choiceFlag) Type() string   { return strings.Join(f.choices, "|") }
func (f choiceFlag) Set(value string) error {
	if !slices.Contains(f.choices, value) {
		return fmt.Errorf("want one of %s", strings.Join(f.choices, ", "))
	}
	*f.value = value
	return nil
}

func complete(cmd *cobra.Command, flag string, choices []string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

// refuseEmptyFlags keeps an unset shell variable from widening a run to every
// cluster, or turning it to the default account, region or policy.
func refuseEmptyFlags(cmd *cobra.Command, _ []string) (err error) {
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

func needs(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("%s needs %s; see %q", cmd.Name(), what, cmd.CommandPath()+" --help")
		}
		return nil
	}
}
