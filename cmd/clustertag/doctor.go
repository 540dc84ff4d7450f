package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"text/tabwriter"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/costexplorer"
	"github.com/spf13/cobra"

	"github.com/clustertag/clustertag/pkg/deploy"
	"github.com/clustertag/clustertag/pkg/doctor"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/text"
)

func (a *app) doctorCommand() *cobra.Command {
	var account, role, stack, stackSet string
	var regions []string
	var organization bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the permissions, the trail, the rules and the deployed functions",
		Long: `Check that one account and region are ready, and say how to fix what is not.
Nothing is changed. Your own permissions are tested with dry-run calls, and the
deployed role's are read from its policy. The function is invoked with no events, to
see that it starts. doctor also says whether the function is in dry run, and whether it
has the configuration that you give. Exits with 1 if a check fails.

With --organization, it names instead each account and region whose member stack
is missing or has failed. Run that where the StackSet is. With --role-name, it
also finds the accounts that have dead letters.`,
		Example: `  clustertag doctor --region us-east-1 --config tags.yaml
  clustertag doctor --organization --role-name ReadOnly`,
		Args:        cobra.NoArgs,
		Annotations: usesFlags(ruleSettings, accountFlags),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !organization && (len(regions) > 0 || cmd.Flags().Changed("stack-set")) {
				return errors.New("--regions and --stack-set need --organization")
			}
			if i := slices.IndexFunc(regions, func(region string) bool { return !resource.IsRegion(region) }); i >= 0 {
				return fmt.Errorf("--regions: %q is not a region", regions[i])
			}
			conn, err := a.connect(cmd.Context())
			if err != nil {
				return err
			}
			a.saveState(conn)
			if organization {
				return a.printChecks(checkOrganization(cmd.Context(), conn, stackSet, regions))
			}
			return a.printChecks(a.runChecks(cmd.Context(), conn, account, role, stack))
		},
	}
	addAccountFlag(cmd, &account)
	cmd.Flags().StringVar(&role, "function-role", "", "the `NAME` of the deployed role, if you created it yourself")
	cmd.Flags().StringVar(&stack, "stack", defaultStack, "check the functions of the deployment of this `NAME`")
	cmd.Flags().BoolVar(&organization, "organization", false, "check the member stack of every active account")
	cmd.Flags().StringSliceVar(&regions, "regions", nil, "with --organization, the `REGIONS` that should have one (default those of the StackSet)")
	cmd.Flags().StringVar(&stackSet, "stack-set", "clustertag-members", "with --organization, the `NAME` of the members' StackSet")
	cmd.MarkFlagsMutuallyExclusive("organization", "account")
	cmd.MarkFlagsMutuallyExclusive("organization", "function-role")
	a.addOutputFlag(cmd)
	return cmd
}

func noCredentials(err error) []doctor.Check {
	return []doctor.Check{{Name: "credentials", Status: doctor.Failed, Message: err.Error(),
		Fix: "sign in, and choose with --profile, --region and --role-name as for the AWS CLI"}}
}

func checkOrganization(ctx context.Context, conn *connection, stackSet string, regions []string) []doctor.Check {
	if conn.saved != nil {
		return []doctor.Check{{Name: "member stacks", Status: doctor.Unknown, Message: "a state file has no stacks"}}
	}
	home, err := conn.place(ctx, "", "")
	if err != nil {
		return noCredentials(err)
	}
	return doctor.Organization{
		SDK: conn.homeSDK(), Self: home.Account, StackSet: stackSet, Regions: regions, Exclude: conn.tagger.Config.ExcludeAccounts,
		Enter: func(ctx context.Context, at resource.Place) (aws.Config, error) {
			return conn.accounts.Config(ctx, at.Account, at.Region)
		},
	}.Check(ctx)
}

func (a *app) runChecks(ctx context.Context, conn *connection, account, role, stack string) []doctor.Check {
	at, err := conn.place(ctx, account, "")
	if err != nil {
		return noCredentials(err)
	}
	region, err := conn.tagger.Accounts.Open(ctx, at.Account, at.Region)
	if err != nil {
		return noCredentials(err)
	}
	cfg := &conn.tagger.Config
	permissions := doctor.Permissions(ctx, region, cfg, at.Account)
	if conn.saved != nil {
		return append(permissions, doctor.Check{Name: "deployment", Status: doctor.Unknown, Message: "a state file has no credentials, role, trail or rules"})
	}
	sdk, err := conn.accounts.Config(ctx, at.Account, at.Region)
	if err != nil {
		return noCredentials(err)
	}
	checks := []doctor.Check{{Name: "credentials", Status: doctor.OK, Message: "the account " + at.Account + " in " + at.Region}}
	checks = append(append(checks, permissions...), doctor.Roles(ctx, sdk, cfg, at, role)...)
	checks = append(checks, doctor.Events(ctx, sdk, cfg)...)
	checks = append(checks, doctor.Deployment{SDK: sdk, Stack: stack, Config: cfg, ConfigFile: a.configPath()}.Check(ctx)...)
	labels := slices.DeleteFunc(deploy.LabelKeys(cfg), func(key string) bool { return key == "Name" })
	if len(labels) > 0 {
		checks = append(checks, doctor.CostTags(ctx, costexplorer.NewFromConfig(conn.homeSDK()), labels))
	}
	if len(deploy.LabelKeys(cfg)) > 0 || cfg.DefaultName || cfg.TagGroups {
		checks = append(checks, doctor.TagPolicy(ctx, sdk, cfg, at))
	}
	return checks
}

func (a *app) printChecks(checks []doctor.Check) error {
	counts := map[doctor.Status]int{}
	for _, c := range checks {
		counts[c.Status]++
	}
	a.failed = a.failed || counts[doctor.Failed] > 0
	if a.output == "json" {
		return a.printJSON(struct {
			Version int            `json:"version"`
			Checks  []doctor.Check `json:"checks"`
		}{report.Version, checks})
	}
	w := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for _, c := range checks {
		text.PrintRow(w, string(c.Status), c.Name, c.Message)
		if c.Fix != "" {
			text.PrintRow(w, "", "", "fix: "+c.Fix)
		}
	}
	summary := fmt.Sprintf("%d ok, %d failed, %d unknown", counts[doctor.OK], counts[doctor.Failed], counts[doctor.Unknown])
	if counts[doctor.Warning] > 0 {
		summary += ", " + text.Count(counts[doctor.Warning], "warning")
	}
	fmt.Fprintf(w, "\n%s.\n", summary)
	return w.Flush()
}
