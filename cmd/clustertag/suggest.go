package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/clustertag/clustertag/pkg/coverage"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/text"
)

func (a *app) suggestCommand() *cobra.Command {
	var s sweepFlags
	cmd := &cobra.Command{
		Use:   "suggest",
		Short: "Print a first configuration, from the tags that are in use",
		Long: `Print a first configuration, from the tags on your clusters' resources. Keys and
values that differ only in spelling are joined. What only a person can decide is
a comment, with its counts. It changes nothing.`,
		Example: `  clustertag suggest --all-regions > tags.yaml
  clustertag suggest --organization --role-name Audit --all-regions > tags.yaml`,
		Args:        cobra.NoArgs,
		Annotations: usesFlags("config clusters exclude-accounts", accountFlags),
		RunE: func(cmd *cobra.Command, _ []string) error {
			conn, err := a.connect(cmd.Context())
			if err != nil {
				return err
			}
			survey, err := a.survey(cmd.Context(), conn, s)
			if err != nil {
				return err
			}
			var warnings []string
			for _, cause := range coverage.Causes(survey.Gaps()) {
				a.warn(cause.String())
				warnings = append(warnings, text.Safe(cause.String()))
			}
			resources := make([]resource.Tags, len(survey.Rows))
			for i, row := range survey.Rows {
				resources[i] = row.Tags
			}
			_, err = io.WriteString(a.stdout, coverage.Suggest(resources, warnings))
			return err
		},
	}
	s.addFlags(cmd)
	return cmd
}
