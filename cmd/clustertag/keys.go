package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/clustertag/clustertag/pkg/deploy"
	"github.com/clustertag/clustertag/pkg/report"
)

func (a *app) keysCommand() *cobra.Command {
	var format string
	var labelsOnly bool
	cmd := &cobra.Command{
		Use:   "keys",
		Short: "Print the tag keys that the configuration can write",
		Long: `Print the tag keys that the configuration can write. The formats are:

  text               one key on each line
  terraform-lifecycle, pulumi-resource
                     keep those tools from removing the tags of a resource that they manage
  terraform, pulumi  the same for a whole provider, which stops it from writing those keys anywhere
  iam                a condition for an IAM policy
  parameter          the template parameter ExtraTagKeys
  sam                every template parameter that depends on the configuration
  load-balancer-controller
                     the Helm value that keeps that controller from removing the labels`,
		Example: `  clustertag keys --config tags.yaml
  clustertag keys --config tags.yaml --clusters prod --format terraform-lifecycle
  clustertag keys --config tags.yaml --labels-only --format terraform`,
		Args:        cobra.NoArgs,
		Annotations: usesFlags(keySettings),
		RunE: func(*cobra.Command, []string) error {
			cfg, err := a.loadConfig()
			if err != nil {
				return err
			}
			if labelsOnly && slices.Contains([]string{"iam", "parameter", "sam"}, format) {
				return errors.New("--labels-only does not go with --format " + format + ": a role needs every key")
			}
			selected := deploy.KeySelection{Config: &cfg, LabelsOnly: labelsOnly}
			if a.output == "json" {
				return a.printJSON(struct {
					Version int      `json:"version"`
					Keys    []string `json:"keys"`
				}{report.Version, selected.Keys()})
			}
			_, err = fmt.Fprint(a.stdout, deploy.KeyFormats[format](selected))
			return err
		},
	}
	addChoice(cmd, &format, "format", "", "how to print the keys", []string{"text", "terraform-lifecycle", "pulumi-resource", "terraform", "pulumi", "iam", "parameter", "sam", "load-balancer-controller"})
	cmd.Flags().BoolVar(&labelsOnly, "labels-only", false, "leave out the cluster tags, the default Name and groupTags, which your own code may set elsewhere")
	a.addOutputFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("format", "output")
	return cmd
}
