package main

import (
	"cmp"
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
}

func (a *app) initCommand() *cobra.Command {
	var flags initFlags
	cmd := &cobra.Command{
		Use:   "init",
		Short: `Write samconfig.toml, so that "sam deploy" deploys a configuration`,
		Long: `Write samconfig.toml in the working folder, which should be the release's bundle.
It states every parameter, and starts in dry run. The configuration goes into the
folder layer, whatever its size. A later run keeps the earlier choices and
configuration, and shows what changes. Nothing is deployed, and only --from-stack
calls AWS. --region and --profile are saved for SAM.`,
		Example: `  clustertag init --config tags.yaml
  clustertag init --parameter DryRun=false --parameter "SweepSchedule=rate(1 day)"
  clustertag init --config tags.yaml --from-stack clustertag`,
		Args:        cobra.NoArgs,
		Annotations: usesFlags("config profile region endpoint-url"),
		RunE:        func(cmd *cobra.Command, _ []string) error { return a.runInit(cmd.Context(), flags) },
	}
	cmd.Flags().StringArrayVar(&flags.parameters, "parameter", nil, "set a template parameter, as `Name=value`; repeatable")
	cmd.Flags().StringVar(&flags.stackName, "stack-name", "", "the stack's `NAME` (default clustertag)")
	cmd.Flags().StringVar(&flags.fromStack, "from-stack", "", "start from the parameters of the deployed stack of this `NAME`: the hub's, or the members'")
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
	before, after := saved, saved
	if flags.fromStack == "" {
		after.moveHub(cmp.Or(flags.stackName, saved.hub.Stack, defaultStack), a.region, a.profile)
	} else {
		before, after, err = a.startFromStack(ctx, flags.fromStack, saved)
		if err != nil {
			return err
		}
	}
	choice.Earlier = after.values()
	values, configFile, err := choice.Values()
	if err != nil {
		return err
	}
	isKnown := saved.hub.Parameters.StatesConfiguration() && after.hub.Stack == saved.hub.Stack
	if flags.fromStack == "" && !isKnown {
		a.warn(fmt.Sprintf("if the stack %s exists already, deploying this resets its other parameters, such as OrganizationId and Clusters; to keep them, run init again with --from-stack %[1]s", after.hub.Stack))
	}
	if err := after.state(samconfig, values); err != nil {
		return err
	}
	lines := describeInit(before, after, configFile) // before the earlier configuration is removed
	if err := samconfig.Save(configFile); err != nil {
		return err
	}
	return a.printLines(lines)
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
