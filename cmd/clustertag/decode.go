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
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/text"
)

type decodedEvent struct {
	Name         string             `json:"name"`
	Account      string             `json:"account"`
	Region       string             `json:"region"`
	Instances    []string           `json:"instances"`
	Groups       []string           `json:"groups"`
	Fleets       []string           `json:"fleets"`
	ClientTokens []string           `json:"clientTokens,omitempty"`
	Nodegroups   []decodedNodegroup `json:"nodegroups,omitempty"`
	Resources    []decodedResource  `json:"resources,omitempty"`
	Disks        []string           `json:"disks,omitempty"`
	Clusters     []string           `json:"clusters,omitempty"`
	Sweep        bool               `json:"sweep,omitempty"`
	Skipped      string             `json:"skipped,omitempty"`
}

type decodedNodegroup struct {
	Cluster string `json:"cluster"`
	Name    string `json:"name"`
}

type decodedResource struct {
	Type resource.Kind `json:"type"`
	ID   string        `json:"id"`
}

func decoded(e event.Event) decodedEvent {
	t := e.Targets
	d := decodedEvent{
		Name: e.Name, Account: e.Account, Region: e.Region, Clusters: t.Clusters, Sweep: t.Sweep, Skipped: e.Skipped,
		Instances: t.Values(resource.Instance, resource.ByID), ClientTokens: t.Values(resource.Instance, resource.ByClientToken),
		Groups: t.Values(resource.Group, resource.ByID), Fleets: t.Values(resource.Fleet, resource.ByID),
	}
	for _, q := range t.Queries {
		switch {
		case q.By == resource.ByNodegroup:
			cluster, name, _ := strings.Cut(q.Value, "/")
			d.Nodegroups = append(d.Nodegroups, decodedNodegroup{cluster, name})
		case q.By.IsRecorded():
			d.Disks = append(d.Disks, q.Value)
		case q.Kind.Spec().Option != "":
			d.Resources = append(d.Resources, decodedResource{q.Kind, q.Value})
		}
	}
	return d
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
				a.reader().Events(cmd.Context(), paths, func(e event.Event) { printEvent(out, decoded(e)) })
				return out.Flush()
			}
			fmt.Fprint(out, "{\n  \"version\": 1,\n  \"events\": [")
			separator := ""
			a.reader().Events(cmd.Context(), paths, func(e event.Event) {
				fmt.Fprint(out, separator, "\n    ")
				_ = json.MarshalWrite(text.JSONWriter{W: out}, decoded(e), jsonOptions, jsontext.WithIndentPrefix("    ")) // Flush reports a failed write
				separator = ","
			})
			fmt.Fprint(out, "\n  ]\n}\n")
			return out.Flush()
		},
	}
	a.addOutputFlag(cmd)
	return cmd
}

func printEvent(out *bufio.Writer, e decodedEvent) {
	text.PrintRow(out, fmt.Sprintf("%s (%s, %s)", e.Name, cmp.Or(e.Account, "no account"), cmp.Or(e.Region, "no region")))
	field := func(name string, values ...string) {
		if joined := strings.Join(values, ", "); joined != "" {
			text.PrintRow(out, "  "+name+": "+joined)
		}
	}
	field("instances", e.Instances...)
	field("groups", e.Groups...)
	field("fleets", e.Fleets...)
	field("client tokens", e.ClientTokens...)
	for _, ng := range e.Nodegroups {
		field("node group", ng.Cluster+"/"+ng.Name)
	}
	for _, r := range e.Resources {
		field(string(r.Type), r.ID)
	}
	field("disks that may be kept", e.Disks...)
	field("clusters", e.Clusters...)
	if e.Sweep {
		field("sweep", "the account and region")
	}
	field("skipped", e.Skipped)
}
