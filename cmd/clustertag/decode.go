package main

import (
	"bufio"
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/text"
)

type decodedEvent struct {
	Name         string            `json:"name"`
	Account      string            `json:"account"`
	Region       string            `json:"region"`
	Instances    []string          `json:"instances"`
	Groups       []string          `json:"groups"`
	Fleets       []string          `json:"fleets"`
	ClientTokens []string          `json:"clientTokens,omitempty"`
	Nodegroups   []event.Nodegroup `json:"nodegroups,omitempty"`
	Resources    []event.Resource  `json:"resources,omitempty"`
	Clusters     []string          `json:"clusters,omitempty"`
	Sweep        bool              `json:"sweep,omitempty"`
	Skipped      string            `json:"skipped,omitempty"`
}

func (a *app) decodeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "decode EVENT...",
		Short: "Print the resources that saved events name, without calling AWS",
		Example: `  clustertag decode events/kops.json
  clustertag decode AWSLogs/ --output json`,
		Args: needsArgs("an event file, a folder or -"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			// Events are printed as they are read, as a log may hold millions.
			out := bufio.NewWriter(a.stdout)
			if a.output != "json" {
				a.reader().Events(cmd.Context(), paths, func(e event.Event) { printEvent(out, e) })
				return out.Flush()
			}
			fmt.Fprint(out, "{\n  \"version\": 1,\n  \"events\": [")
			separator := ""
			a.reader().Events(cmd.Context(), paths, func(e event.Event) {
				t := e.Targets
				fmt.Fprint(out, separator, "\n    ")
				_ = json.MarshalWrite(text.JSONWriter{W: out}, decodedEvent{ // Flush reports a failed write
					e.Name, e.Account, e.Region, append([]string{}, t.Instances...), append([]string{}, t.Groups...),
					append([]string{}, t.Fleets...), t.ClientTokens, t.Nodegroups, t.Resources, t.Clusters, len(t.Sweeps) > 0, e.Skipped,
				}, jsonOptions, jsontext.WithIndentPrefix("    "))
				separator = ","
			})
			fmt.Fprint(out, "\n  ]\n}\n")
			return out.Flush()
		},
	}
	a.addOutputFlag(cmd)
	return cmd
}

func printEvent(out *bufio.Writer, e event.Event) {
	printRow(out, fmt.Sprintf("%s (%s, %s)", e.Name, cmp.Or(e.Account, "no account"), cmp.Or(e.Region, "no region")))
	field := func(name string, values ...string) {
		if joined := strings.Join(values, ", "); joined != "" {
			printRow(out, "  "+name+": "+joined)
		}
	}
	field("instances", e.Targets.Instances...)
	field("groups", e.Targets.Groups...)
	field("fleets", e.Targets.Fleets...)
	field("client tokens", e.Targets.ClientTokens...)
	for _, ng := range e.Targets.Nodegroups {
		field("node group", ng.Cluster+"/"+ng.Name)
	}
	for _, r := range e.Targets.Resources {
		field(r.Type, r.ID)
	}
	field("clusters", e.Targets.Clusters...)
	if len(e.Targets.Sweeps) > 0 {
		field("sweep", "the account and region")
	}
	field("skipped", e.Skipped)
}
