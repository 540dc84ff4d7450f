package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/deploy"
)

type initFlags struct {
	parameters           []string
	stackName, fromStack string
	newStack             bool
}

func (a *app) initCommand() *cobra.Command {
	var flags initFlags
	cmd := &cobra.Command{
		Use:   "init",
		Short: `Write samconfig.toml, so that "sam deploy" deploys a configuration`,
		Long: `Write samconfig.toml in the working folder, which should be the release's bundle.
It states every parameter, and a new stack starts in dry run. The configuration goes
into the folder layer, whatever its size. Nothing is deployed.

The first run looks for the deployed stack, and starts from its parameters. So does a
run with another --stack-name, --region or --profile, which are saved for SAM. Any
other run keeps the choices and the configuration in the folder. Each shows what changes.`,
		Example: `  clustertag init --config tags.yaml
  clustertag init --parameter DryRun=false --parameter Clusters=staging
  clustertag init --config tags.yaml --from-stack clustertag`,
		Args:        cobra.NoArgs,
		Annotations: usesFlags("config profile region endpoint-url"),
		RunE:        func(cmd *cobra.Command, _ []string) error { return a.runInit(cmd.Context(), flags) },
	}
	cmd.Flags().StringArrayVar(&flags.parameters, "parameter", nil, "set a template parameter, as `Name=value`; repeatable")
	cmd.Flags().StringVar(&flags.stackName, "stack-name", "", "the stack's `NAME` (default clustertag)")
	cmd.Flags().StringVar(&flags.fromStack, "from-stack", "", "start from the deployed stack of this `NAME`, in place of samconfig.toml: the hub's, or the members'")
	cmd.Flags().BoolVar(&flags.newStack, "new-stack", false, "ask AWS nothing, unless --from-stack names a stack; if a stack does exist, deploying resets its parameters")
	cmd.MarkFlagsMutuallyExclusive("stack-name", "from-stack")
	return cmd
}

func (a *app) runInit(ctx context.Context, flags initFlags) error {
	choice, err := a.readChoice(flags)
	if err != nil {
		return err
	}
	samconfig, err := deploy.OpenSAMConfig(a.warn)
	if err != nil {
		return err
	}
	saved := deployments{hub: samconfig.Get(deploy.HubEnv), members: samconfig.Get(deploy.MembersEnv)}
	search := stackSearch{app: a, saved: saved, before: saved, start: saved}
	if err := search.run(ctx, flags, choice.Given); err != nil {
		return err
	}
	before, after := search.before, search.start
	choice.Earlier = after.values()
	values, configFile, err := choice.Values()
	if err != nil {
		return err
	}
	if err := after.state(samconfig, values); err != nil {
		return err
	}
	listedBefore := before.hub.IsAt(after.hub) && before.hub.Parameters.ListsAccounts()
	if values.ListsAccounts() && !listedBefore {
		if err := a.checkAccountList(ctx, after.hub, flags); err != nil {
			return err
		}
	}
	lines := describeInit(before, after, configFile) // before the earlier configuration is removed
	if err := samconfig.Save(configFile); err != nil {
		return err
	}
	return a.printLines(lines)
}

// checkAccountList refuses a hub whose sweeper would fail each time, because it may not list the accounts.
func (a *app) checkAccountList(ctx context.Context, hub deploy.Deployment, flags initFlags) error {
	const advice = "only the management account or a delegated administrator may, so for any other hub give --parameter SweepAccounts=ID,ID or --parameter SweepSchedule=off"
	const unchecked = "it was not checked that the hub may list the organization's accounts for its sweep"
	if flags.newStack {
		a.warn(unchecked + "; " + advice)
		return nil
	}
	sdk, err := a.loadSDK(ctx, hub.Region, hub.Profile)
	if err != nil {
		return err
	}
	mayList, err := deploy.MayListAccounts(ctx, sdk)
	switch {
	case err != nil:
		a.warn(fmt.Sprintf("%s (%v); %s", unchecked, err, advice))
	case !mayList:
		return errors.New("the hub's sweep lists the organization's accounts, but these credentials may not call organizations:ListAccounts; " + advice)
	default:
		a.notice("the sweep covers every active account, and raises an alarm for each that has no member stack; list those in excludeAccounts (StackSets skip the management account)")
	}
	return nil
}

var stackName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]{0,55}$`) // a function's name has 64 characters, with "-sweeper"

// readChoice reads the flags, the configuration and the bundle.
func (a *app) readChoice(flags initFlags) (deploy.Choice, error) {
	c := deploy.Choice{Given: deploy.Values{}, Warn: a.warn}
	if flags.stackName != "" && !stackName.MatchString(flags.stackName) {
		return c, fmt.Errorf("--stack-name: want up to 56 letters, digits and dashes, with a letter first, got %.60q", flags.stackName)
	}
	if err := a.checkRegionFlag(); err != nil {
		return c, err
	}
	for _, s := range config.Settings() {
		instead := "put it in the configuration file, or give --parameter " + s.Parameter() + "=VALUE"
		if len(a.settings[s.Flag()]) > 0 {
			return c, errors.New("init does not take --" + s.Flag() + "; " + instead)
		} else if os.Getenv(s.Variable()) != "" {
			a.warn(s.Variable() + " is not deployed; " + instead)
		}
	}
	for _, pair := range flags.parameters {
		name, value, ok := strings.Cut(pair, "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if earlier, repeated := c.Given[name]; !ok {
			return c, fmt.Errorf("--parameter: want Name=value, got %.60q", pair)
		} else if repeated && earlier != value {
			return c, fmt.Errorf("--parameter: %.60s has two values; a list has commas between its items", name)
		}
		c.Given[name] = value
	}
	if err := deploy.CheckFolder(a.warn); err != nil {
		return c, err
	}
	a.noticeUnusedConfig()
	if a.configPath() == "" {
		return c, nil
	}
	file, err := deploy.OpenFile(a.configPath())
	c.File = &file
	return c, err
}
