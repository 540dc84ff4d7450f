package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/aws/aws-sdk-go-v2/service/costexplorer"
	"github.com/spf13/cobra"

	"github.com/clustertag/clustertag/cmd/clustertag/internal/doctor"
	"github.com/clustertag/clustertag/cmd/clustertag/internal/keys"
	"github.com/clustertag/clustertag/cmd/clustertag/internal/words"
	"github.com/clustertag/clustertag/pkg/report"
)

func (a *app) doctorCommand() *cobra.Command {
	var account, role string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the permissions, the CloudTrail trail and the EventBridge rules",
		Long: `Check that one account and region are ready, and say how to fix what is not.
Nothing is changed. Your own permissions are tested with dry-run calls, and the
deployed role's are read from its policy. Exits with 1 if a check fails.`,
		Example:     `  clustertag doctor --region us-east-1 --config tags.yaml`,
		Args:        cobra.NoArgs,
		Annotations: usesFlags(strings.Replace(keySettings, "overwrite", "", 1), accountFlags),
		RunE: func(cmd *cobra.Command, _ []string) error {
			conn, err := a.connect(cmd.Context())
			if err != nil {
				return err
			}
			a.saveState(conn)
			return a.printChecks(runChecks(cmd.Context(), conn, account, role))
		},
	}
	addAccountFlag(cmd, &account)
	cmd.Flags().StringVar(&role, "function-role", "", "the `NAME` of the deployed role, if you created it yourself")
	a.addOutputFlag(cmd)
	return cmd
}

func runChecks(ctx context.Context, conn *connection, account, role string) []doctor.Check {
	noCredentials := func(err error) []doctor.Check {
		return []doctor.Check{{Name: "credentials", Status: doctor.Failed, Message: err.Error(),
			Fix: "sign in, and choose with --profile, --region and --role-name as for the AWS CLI"}}
	}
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
	if conn.embedded != nil {
		return append(permissions, doctor.Check{Name: "deployment", Status: doctor.Unknown, Message: "a state file has no credentials, role, trail or rules"})
	}
	sdk, err := conn.aws.Config(ctx, at.Account, at.Region)
	if err != nil {
		return noCredentials(err)
	}
	checks := []doctor.Check{{Name: "credentials", Status: doctor.OK, Message: "the account " + at.Account + " in " + at.Region}}
	checks = append(append(checks, permissions...), doctor.Roles(ctx, sdk, cfg, at, role)...)
	checks = append(checks, doctor.Trail(ctx, sdk), doctor.Rules(ctx, sdk, cfg.Resources))
	if labels := slices.DeleteFunc(keys.Labels(cfg), func(key string) bool { return key == "Name" }); len(labels) > 0 {
		checks = append(checks, doctor.CostTags(ctx, costexplorer.NewFromConfig(conn.homeSDK()), labels))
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
		printRow(w, string(c.Status), c.Name, c.Message)
		if c.Fix != "" {
			printRow(w, "", "", "fix: "+c.Fix)
		}
	}
	summary := fmt.Sprintf("%d ok, %d failed, %d unknown", counts[doctor.OK], counts[doctor.Failed], counts[doctor.Unknown])
	if counts[doctor.Warning] > 0 {
		summary += ", " + words.Count(counts[doctor.Warning], "warning")
	}
	fmt.Fprintf(w, "\n%s.\n", summary)
	return w.Flush()
}
