package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/text"
)

type explanation struct {
	Version   int              `json:"version"`
	Account   string           `json:"account"`
	Region    string           `json:"region"`
	Resource  string           `json:"resource"`
	Type      resource.Kind    `json:"type"`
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
		Short: "Say why a resource gets or does not get each tag",
		Long: `Say why a resource gets or does not get each tag. ID is its id or ARN, the name
of an Auto Scaling group, or a node's provider id or Kubernetes name. For a resource
that is gone, use "clustertag history".`,
		Example: `  clustertag explain i-0a1b2c3d4e5f60001
  clustertag explain ip-10-0-1-23.ec2.internal
  clustertag explain nodes.prod.example.com --config tags.yaml --tag-groups`,
		Args:        cobra.MatchAll(needsArgs("the id, name or ARN of a resource"), cobra.ExactArgs(1)),
		Annotations: usesFlags(ruleSettings, accountFlags),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, named, err := resource.ParseName(args[0])
			if err != nil {
				return err
			}
			if node, isNode := resource.ParseNodeName(args[0]); isNode {
				named.Region = node.Region
			}
			conn, err := a.connect(cmd.Context())
			if err != nil {
				return err
			}
			at, err := conn.place(cmd.Context(), cmp.Or(account, named.Account), named.Region)
			if err != nil {
				return err
			}
			d, err := conn.tagger.Explain(cmd.Context(), at, args[0])
			if problem, _ := errors.AsType[*resource.Problem](err); problem.Has(resource.NotFound) {
				return fmt.Errorf(`%w; "clustertag history ID" tells what the function did to it`, err)
			} else if err != nil {
				return err
			}
			r := report.New(false)
			r.AddFindings(at, d.ID, d.Problems...)
			a.failed = a.failed || r.HasFailure()
			e := explanation{report.Version, at.Account, at.Region, d.ID, d.Kind, d.Cluster, d.Ownership, d.Reason,
				append([]string{}, d.Evidence...), append([]plan.Tag{}, d.Tags...), r.Findings}
			a.saveState(conn)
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
	cmd.Flags().StringVar(account, "account", "", "work in the account with this `ID` instead of your own; needs --role-name")
}

func (a *app) printExplanation(e explanation) error {
	w := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	text.PrintRow(w, fmt.Sprintf("%s %s (%s, %s)", e.Type, e.Resource, e.Account, e.Region))
	switch {
	case e.Cluster == "":
		text.PrintRow(w, "Left alone: "+e.Reason)
	case e.Ownership == "":
		text.PrintRow(w, fmt.Sprintf("In the cluster %s: %s", e.Cluster, e.Reason))
	default:
		text.PrintRow(w, fmt.Sprintf("In the cluster %s, %s: %s", e.Cluster, e.Ownership, e.Reason))
	}
	heading := func(name string, rows int) {
		if rows > 0 {
			fmt.Fprintf(w, "\n%s\n", name)
		}
	}
	heading("Evidence", len(e.Evidence))
	for _, evidence := range e.Evidence {
		text.PrintRow(w, "  "+evidence)
	}
	heading("Tags", len(e.Tags))
	for _, t := range e.Tags {
		printTag(w, t)
	}
	heading("Findings", len(e.Findings))
	for _, f := range e.Findings {
		text.PrintRow(w, fmt.Sprintf("  %s: %s", f.Code, f.Message))
	}
	return w.Flush()
}

// printTag prints the decision on a key, and under it each further link that has a value.
func printTag(w io.Writer, t plan.Tag) {
	why, whose := t.Why, ""
	switch {
	case t.Own:
		whose = "own"
	case t.Action == plan.Keep, t.Action == plan.Replace:
		whose = "not own"
	}
	if t.Action == plan.Replace {
		why += fmt.Sprintf(", over %q", t.Previous)
	}
	if t.Configured != nil {
		why += fmt.Sprintf(", over the configured %q; to replace it, list the key under overwrite", *t.Configured)
	}
	if t.Propagate {
		why += "; propagates"
	}
	text.PrintRow(w, "  "+string(t.Action), t.Key+" = "+t.Value, whose, why)
	for _, source := range t.Sources {
		if source.From != t.Why {
			text.PrintRow(w, "", "", "", fmt.Sprintf("(%s has %q)", source.From, source.Value))
		}
	}
}
