package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/state"
)

func (a *app) snapshotCommand() *cobra.Command {
	var account string
	cmd := &cobra.Command{
		Use:   "snapshot",
		Short: "Save one region of an account, for use with --state",
		Long: `Print one region of an account as a state file, to try things offline with
--state. It holds ids, addresses, tags and the list prices that coverage needs,
but no user data.`,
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
			gaps = append(gaps, region.ExportAccountTags(ctx, at.Account, &export)...)
			for _, failure := range addPrices(ctx, conn, at, &export) {
				a.notice("the snapshot lacks prices that coverage would show: " + failure.Error())
			}
			for _, gap := range gaps {
				a.notice("the snapshot lacks something that some settings would read: " + gap)
			}
			a.saveState(conn)
			return state.State{Account: at.Account, Region: at.Region, Export: export}.Write(a.stdout)
		},
	}
	addAccountFlag(cmd, &account)
	addChoice(cmd, new(string), "output", "o", "output format", []string{"json"})
	cmd.Flags().Lookup("output").Hidden = true // it has one value, so it changes nothing
	return cmd
}

// addPrices adds the prices of an export's resources to it, and returns why some could not be asked for.
func addPrices(ctx context.Context, conn *connection, at resource.Place, export *cloud.Export) []error {
	saved, err := state.New(state.State{Export: *export})
	if err != nil {
		return []error{err}
	}
	region, _ := saved.Open(ctx, at.Account, at.Region) // an embedded account always opens
	book := conn.priceBook()
	book.LookUpAll(ctx, at, region)
	book.Save(export)
	return book.Failures()
}
