package main

import "github.com/spf13/cobra"

func (a *app) undoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undo FILE...",
		Short: "Take back what a JSON report or the function's log lines say was written",
		Long: `Take back what a JSON report or the function's log lines say was written.
A tag is removed, or set back to its previous value, only while it still has the
value that was written. This needs your own credentials: the function's role
cannot delete tags.`,
		Example: `  clustertag undo written.json
  aws logs tail /aws/lambda/clustertag-tagger --since 2h | clustertag undo - --yes`,
		Args: needs("a JSON report, a file of log lines or -"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			t, err := a.connect(cmd.Context(), paths...)
			if err != nil {
				return err
			}
			r := t.tagger.Undo(cmd.Context(), a.reader().Writes(cmd.Context(), paths))
			a.notice("a deployed function will tag these resources again, unless it is put in dry run (DryRun) or they have the tag clustertag:ignore")
			return a.finish(t, r)
		},
	}
	a.addWriteFlags(cmd)
	return cmd
}
