package main

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/report"
)

type explanation struct {
	Version   int              `json:"version"`
	Account   string           `json:"account"`
	Region    string           `json:"region"`
	Resource  string           `json:"resource"`
	Type      plan.Type        `json:"type"`
	Cluster   string           `json:"cluster"`
	Ownership string           `json:"ownership"`
	Reason    string           `json:"reason"`
	Evidence  []string         `json:"evidence"`
	Tags      []plan.Tag       `json:"tags"`
	Findings  []report.Finding `json:"findings"`
}

func (a *app) explainCommand() *cobra.Command {
	var account string
	cmd := &cobra.Command{
		Use:   "explain ID",
		Short: "Say why an instance, volume, group or fleet gets or does not get each tag",
		Example: `  clustertag explain i-0a1b2c3d4e5f60001
  clustertag explain nodes.prod.example.com --config tags.yaml --tag-groups`,
		Args: cobra.MatchAll(needs("the id of an instance, volume or fleet, or the name of a group"), cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			t, err := a.connect(cmd.Context())
			if err != nil {
				return err
			}
			at, err := t.place(cmd.Context(), account, "")
			if err != nil {
				return err
			}
			d, err := t.tagger.Explain(cmd.Context(), at, args[0])
			if err != nil {
				return err
			}
			e := explanation{report.Version, at.Account, at.Region, d.Resource, d.Type, d.Cluster, d.Ownership, d.Reason,
				append([]string{}, d.Evidence...), append([]plan.Tag{}, d.Tags...), []report.Finding{}}
			for _, p := range d.Problems {
				e.Findings = append(e.Findings, report.Finding{Account: at.Account, Region: at.Region, Resource: d.Resource, Code: p.Code, Message: p.Message})
				a.failed = a.failed || p.Code == plan.Failed
			}
			a.saveState(t)
			if a.output == "json" {
				return a.printJSON(e)
			}
			return a.printExplanation(e)
		},
	}
	addAccountFlag(cmd, &account)
	a.addOutputFlag(cmd)
	return cmd
}

func addAccountFlag(cmd *cobra.Command, account *string) {
	cmd.Flags().StringVar(account, "account", "", "the account's `ID`, if it is not your own; needs --role-name")
}

func (a *app) printExplanation(e explanation) error {
	w := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	printRow(w, fmt.Sprintf("%s %s (%s, %s)", e.Type, e.Resource, e.Account, e.Region))
	switch {
	case e.Cluster == "":
		printRow(w, "Left alone: "+e.Reason)
	case e.Ownership == "":
		printRow(w, fmt.Sprintf("In the cluster %s: %s", e.Cluster, e.Reason))
	default:
		printRow(w, fmt.Sprintf("In the cluster %s, %s: %s", e.Cluster, e.Ownership, e.Reason))
	}
	heading := func(i int, name string) {
		if i == 0 {
			fmt.Fprintf(w, "\n%s\n", name)
		}
	}
	for i, evidence := range e.Evidence {
		heading(i, "Evidence")
		printRow(w, "  "+evidence)
	}
	for i, t := range e.Tags {
		heading(i, "Tags")
		if t.Action == plan.Replace {
			t.Why += fmt.Sprintf(", over %q", t.Previous)
		}
		if t.Propagate {
			t.Why += "; propagates"
		}
		printRow(w, "  "+string(t.Action), t.Key+" = "+t.Value, t.Why)
	}
	for i, f := range e.Findings {
		heading(i, "Findings")
		printRow(w, fmt.Sprintf("  %s: %s", f.Code, f.Message))
	}
	return w.Flush()
}
