package main

import (
	"context"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/clustertag/clustertag/cmd/clustertag/internal/doctor"
	"github.com/clustertag/clustertag/pkg/report"
)

func (a *app) doctorCommand() *cobra.Command {
	var account, role string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check credentials, permissions, the deployed role, the trail and the rules",
		Long: `Check that one account and region are ready, and say how to fix what is not.
Nothing is changed. Permissions are those of your credentials, tried by dry-run
calls; the deployed role's are read from its policy. Exits with 1 if a check fails.`,
		Example: `  clustertag doctor --region us-east-1 --config tags.yaml`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			t, err := a.connect(cmd.Context())
			if err != nil {
				return err
			}
			a.saveState(t)
			return a.printChecks(examine(cmd.Context(), t, account, role))
		},
	}
	addAccountFlag(cmd, &account)
	cmd.Flags().StringVar(&role, "function-role", "", "the `NAME` of the deployed role, if the templates did not make it")
	a.addOutputFlag(cmd)
	return cmd
}

func examine(ctx context.Context, t *target, account, role string) []doctor.Check {
	noCredentials := func(err error) []doctor.Check {
		return []doctor.Check{{Name: "credentials", Status: doctor.Failed, Message: err.Error(),
			Fix: "sign in, and choose with --profile, --region and --role-name as for the AWS CLI"}}
	}
	at, err := t.place(ctx, account, "")
	if err != nil {
		return noCredentials(err)
	}
	region, err := t.tagger.Accounts.Open(ctx, at.Account, at.Region)
	if err != nil {
		return noCredentials(err)
	}
	cfg := &t.tagger.Config
	permissions := doctor.Permissions(ctx, region, cfg)
	if t.embedded != nil {
		return append(permissions, doctor.Check{Name: "deployment", Status: doctor.Unknown, Message: "a state file has no credentials, role, trail or rules"})
	}
	sdk, err := t.aws.Config(ctx, at.Account, at.Region)
	if err != nil {
		return noCredentials(err)
	}
	checks := []doctor.Check{{Name: "credentials", Status: doctor.OK, Message: "the account " + at.Account + " in " + at.Region}}
	checks = append(append(checks, permissions...), doctor.Roles(ctx, sdk, cfg, role)...)
	return append(checks, doctor.Trail(ctx, sdk), doctor.Rules(ctx, sdk))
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
	fmt.Fprintf(w, "\n%d ok, %d failed, %d unknown.\n", counts[doctor.OK], counts[doctor.Failed], counts[doctor.Unknown])
	return w.Flush()
}
