package main

import "github.com/spf13/cobra"

func (a *app) undoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undo FILE...",
		Short: "Remove the tags that an earlier run wrote",
		Long: `Remove the tags that a journal, a JSON report or the function's log says were written,
and restore the values that they replaced. A tag that has changed since is left alone.
Use your own credentials, because the function's role cannot delete tags.`,
		Example: `  clustertag undo ~/.local/state/clustertag/20260115T090400Z-1234.jsonl
  clustertag undo logs-insights-results.csv
  aws logs tail /aws/lambda/clustertag-tagger --since 2h | clustertag undo - --yes`,
		Args:        needsArgs("a journal, a JSON report, a file of log lines or -"),
		Annotations: usesFlags("config clusters exclude-accounts", accountFlags, writeFlags),
		RunE: func(cmd *cobra.Command, paths []string) error {
			a.undoing = true
			conn, err := a.connect(cmd.Context(), paths...)
			if err != nil {
				return err
			}
			r := conn.tagger.Undo(cmd.Context(), a.reader().Writes(cmd.Context(), paths))
			a.notice("a deployed function will tag these resources again, unless it is put in dry run (DryRun) or they have the tag clustertag:ignore")
			return a.printReport(conn, r)
		},
	}
	a.addWriteFlags(cmd)
	return cmd
}
