package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/coverage"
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
		RunE:        func(cmd *cobra.Command, _ []string) error { return a.snapshot(cmd.Context(), account) },
	}
	addAccountFlag(cmd, &account)
	addChoice(cmd, new(string), "output", "o", "output format", []string{"json"})
	cmd.Flags().Lookup("output").Hidden = true // it has one value, so it changes nothing
	return cmd
}

func (a *app) snapshot(ctx context.Context, account string) error {
	a.recorder = state.NewRecorder(cloud.IsAbsence)
	conn, err := a.connect(ctx)
	if err != nil {
		return err
	}
	at, err := conn.place(ctx, account, "")
	if err != nil {
		return err
	}
	region, err := conn.accounts.Open(ctx, at.Account, at.Region)
	if err != nil {
		return err
	}
	region.Billing = true
	inv, gaps, err := region.ReadAll(ctx, at)
	if err != nil {
		return err
	}
	book := coverage.NewPriceBook(conn.sdk, conn.accounts)
	book.LookUpAll(ctx, inv)
	for _, failure := range book.Failures() {
		a.notice("the snapshot lacks prices that coverage would show: " + failure.Error())
	}
	for _, gap := range gaps {
		a.notice("the snapshot lacks something that some settings would read: " + gap)
	}
	a.saveState(conn)
	s := a.recorder.State()
	s.Account, s.Region, s.PriceList = at.Account, at.Region, book.Rows()
	s.LeaveOut(conn.saved.about(at))
	return s.Write(a.stdout)
}
