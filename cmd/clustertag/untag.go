package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
)

func (a *app) untagCommand() *cobra.Command {
	var scope sweepFlags
	var keys []string
	cmd := &cobra.Command{
		Use:   "untag",
		Short: "Remove the tags that clustertag wrote, without a log",
		Long: `Remove the tags that each resource's tag clustertag:written records, from every kind of
resource. A tag that someone has changed stays. Use your own credentials, because the
function's role cannot delete tags.`,
		Example: `  clustertag untag --key OldLabel --yes
  clustertag untag --cluster staging
  clustertag untag --organization --role-name OrganizationAccountAccessRole --all-regions`,
		Args:        cobra.NoArgs,
		Annotations: usesFlags("config clusters exclude-accounts", accountFlags, writeFlags),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if slices.Contains(keys, resource.RecordKey) {
				return fmt.Errorf("--key %s: the record is removed with the last tag that it records, and never alone", resource.RecordKey)
			}
			a.undoing = true
			conn, err := a.connect(cmd.Context())
			if err != nil {
				return err
			}
			places, err := a.placesToSweep(cmd.Context(), conn, scope)
			if err != nil {
				return err
			}
			r := conn.tagger.Untag(cmd.Context(), places, scope.only(), keys)
			a.hideProgress()
			a.noticeAfterUntag(&r, keys)
			return a.printReport(conn, r)
		},
	}
	scope.addFlags(cmd)
	cmd.Flags().StringArrayVar(&keys, "key", nil, "remove only the tags with this `KEY`; repeatable")
	a.addWriteFlags(cmd)
	return cmd
}

func (a *app) noticeAfterUntag(r *report.Report, keys []string) {
	for _, key := range keys {
		if !slices.ContainsFunc(r.Changes, func(c report.Change) bool { return c.Tags.Has(key) }) {
			a.notice(fmt.Sprintf("no own tag with the key %q was found to remove; keys are case-sensitive", key))
		}
	}
	if len(r.Changes) > 0 {
		a.notice("a deployed function writes these tags again, for as long as its configuration has them")
	}
}
