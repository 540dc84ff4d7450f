package main

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/clustertag/clustertag/events"
)

func (a *app) demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Tag a built-in sample account, without credentials or a network",
		Example: `  clustertag demo
  clustertag demo --cloud-labels CostCenter=1234 --deny ec2:CreateTags`,
		Args:        cobra.NoArgs,
		Annotations: usesFlags(ruleSettings, writeFlags, "deny"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if len(a.states) > 0 {
				return errors.New(`demo works only on its own sample; for a saved account, run "clustertag sweep --state PATH"`)
			}
			dir, err := os.MkdirTemp("", "clustertag-demo")
			if err != nil {
				return err
			}
			defer os.RemoveAll(dir)
			paths, err := fs.Glob(events.Samples, "*.json")
			err = cmp.Or(err, os.CopyFS(dir, events.Samples))
			if err != nil {
				return err
			}
			for i, name := range paths {
				paths[i] = filepath.Join(dir, name)
			}
			a.states, a.yes = []string{filepath.Join(dir, "account")}, true
			a.inMemoryNote = `That was a sample account. To see what yours lacks, run "clustertag sweep".`
			return a.replay(cmd.Context(), paths)
		},
	}
	a.addOutputFlag(cmd)
	return cmd
}
