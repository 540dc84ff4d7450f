package main

import (
	"github.com/spf13/cobra"

	"github.com/clustertag/clustertag/pkg/snapshot"
)

func (a *app) snapshotCommand() *cobra.Command {
	var account string
	cmd := &cobra.Command{
		Use:   "snapshot",
		Short: "Save one region of an account, for use with --state",
		Long: `Print one region of an account as a state file, to try things offline with
--state. It holds ids, addresses and tags, but no user data.`,
		Example: `  clustertag snapshot --region us-east-1 > account.json
  clustertag sweep --state account.json --config tags.yaml`,
		Args:        cobra.NoArgs,
		Annotations: usesFlags("config", accountFlags),
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			conn, err := a.connect(ctx)
			if err != nil {
				return err
			}
			at, err := conn.place(ctx, account, "")
			if err != nil {
				return err
			}
			region, err := conn.tagger.Accounts.Open(ctx, at.Account, at.Region)
			if err != nil {
				return err
			}
			export, gaps, err := region.Export(ctx)
			if err != nil {
				return err
			}
			for _, gap := range append(gaps, region.ExportAccountTags(ctx, at.Account, &export)...) {
				a.notice("the snapshot lacks something that some settings would read: " + gap)
			}
			a.saveState(conn)
			return snapshot.State{Account: at.Account, Region: at.Region, Export: export}.Write(a.stdout)
		},
	}
	addAccountFlag(cmd, &account)
	addChoice(cmd, new(string), "output", "o", "output format", []string{"json"})
	return cmd
}
