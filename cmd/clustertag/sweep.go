package main

import (
	"github.com/spf13/cobra"

	"github.com/clustertag/clustertag/pkg/tagger"
)

func (a *app) sweepCommand() *cobra.Command {
	var s scope
	cmd := &cobra.Command{
		Use:   "sweep",
		Short: "Run the pipeline over everything that already runs",
		Long: `Run the pipeline over every instance, group and fleet. An account or region
that fails is reported, and the rest go on. Ctrl-C stops after the call in
flight, and still prints what was written.`,
		Example: `  clustertag sweep --region us-east-1
  clustertag sweep --cluster prod --yes --output json > written.json
  clustertag sweep --organization --role-name OrganizationAccountAccessRole --all-regions`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			t, err := a.connect(cmd.Context())
			if err != nil {
				return err
			}
			batch, err := a.batch(cmd.Context(), t, s)
			if err != nil {
				return err
			}
			return a.finish(t, a.sweep(cmd.Context(), t, batch, func(tagger.Step) {}))
		},
	}
	s.addFlags(cmd)
	a.addWriteFlags(cmd)
	return cmd
}
