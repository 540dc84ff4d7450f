package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/clustertag/clustertag/cmd/clustertag/internal/keys"
	"github.com/clustertag/clustertag/pkg/report"
)

func (a *app) keysCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "keys",
		Short: "Print the tag keys that the configuration can write",
		Long: `Print the tag keys that the configuration can write: as a list, as the
settings that keep Terraform or Pulumi from removing them, as an IAM condition,
as the template parameter ExtraTagKeys, or as all that "sam deploy" needs.`,
		Example: `  clustertag keys --config tags.yaml
  clustertag keys --config tags.yaml --format terraform`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			cfg, err := a.loadConfig()
			if err != nil {
				return err
			}
			if a.output == "json" {
				return a.printJSON(struct {
					Version int      `json:"version"`
					Keys    []string `json:"keys"`
				}{report.Version, cfg.Keys()})
			}
			_, err = fmt.Fprint(a.stdout, keys.Formats[format](&cfg))
			return err
		},
	}
	addChoice(cmd, &format, "format", "", "the tool to print the keys for", []string{"text", "terraform", "pulumi", "iam", "parameter", "sam"})
	a.addOutputFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("format", "output")
	return cmd
}
