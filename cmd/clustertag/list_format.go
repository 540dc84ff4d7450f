package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/clustertag/clustertag/pkg/coverage"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/text"
)

func (l *listing) writeCSV(w io.Writer) error {
	rows := [][]string{{
		"account", "region", "resource", "type", "cluster", "ownership", "missing", "unattached", "sizeGiB",
		"state", "uncovered", "hint", "differs", "namespace", "instanceType", "tags", "own",
	}}
	for _, r := range l.Resources {
		var size string
		if r.SizeGiB > 0 || r.Unattached && r.Type == resource.Volume {
			size = strconv.Itoa(int(r.SizeGiB))
		}
		rows = append(rows, []string{
			r.Account, r.Region, r.Resource, string(r.Type), r.Cluster, r.Ownership, r.Missing.String(), strconv.FormatBool(r.Unattached), size,
			string(r.State), r.Uncovered.String(), r.Hint, r.Differs.String(), r.Namespace, r.InstanceType, r.Tags.String(), strings.Join(r.Own, ", "),
		})
	}
	return text.WriteCSV(w, rows)
}

func (l *listing) writeText(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, rows := range report.GroupBy(l.Resources, func(r *coverage.Row) [3]string { return [3]string{r.Account, r.Region, r.Cluster} }) {
		first := rows[0]
		gaps := slices.DeleteFunc(slices.Clone(l.Unread), func(g coverage.Gap) bool { return g.Account != first.Account || g.Region != first.Region })
		text.PrintRow(table, fmt.Sprintf("Cluster %s (%s, %s): %s", cmp.Or(first.Cluster, "not known"), first.Account, first.Region, summarize(rows, gaps)))
		for _, r := range rows {
			text.PrintRow(table, "  "+string(r.Type), coverage.ShortID(r.Resource), cmp.Or(r.Ownership, "-"), describeState(r))
		}
		text.PrintRow(table)
	}
	return table.Flush()
}

func describeState(r *coverage.Row) string {
	var parts []string
	switch r.State {
	case coverage.Lacks:
		parts = append(parts, "lacks "+r.Missing.String())
	case coverage.Unknown:
		parts = append(parts, "unknown: see the findings")
	case coverage.Complete:
		parts = append(parts, "complete")
	}
	if len(r.Uncovered) > 0 {
		parts = append(parts, fmt.Sprintf("uncovered (%s): %s", r.Hint, r.Uncovered))
	}
	if len(r.Differs) > 0 {
		parts = append(parts, "differs from the configured "+r.Differs.String())
	}
	if r.Unattached && r.Type == resource.Volume {
		parts = append(parts, fmt.Sprintf("unattached, %d GiB", r.SizeGiB))
	} else if r.Unattached {
		parts = append(parts, "unattached")
	}
	return strings.Join(parts, "; ")
}

// summarize gives a percentage only if everything could be read.
func summarize(rows []*coverage.Row, gaps []coverage.Gap) string {
	states := map[coverage.State]int{}
	var differing, unattached, size int
	for _, r := range rows {
		states[r.State]++
		differing += min(len(r.Differs), 1)
		if r.Unattached && r.Type == resource.Volume {
			unattached, size = unattached+1, size+int(r.SizeGiB)
		}
	}
	s := fmt.Sprintf("%d of %d fully tagged", states[coverage.Complete], len(rows))
	if len(gaps) == 0 && states[coverage.Unknown] == 0 && len(rows) > 0 {
		s += fmt.Sprintf(" (%d%%)", 100*states[coverage.Complete]/len(rows))
	}
	if states[coverage.Unknown] > 0 {
		s += fmt.Sprintf(", %d unknown", states[coverage.Unknown])
	}
	if differing > 0 {
		s += fmt.Sprintf(", %d with another value than the configured one", differing)
	}
	if unattached > 0 {
		s += fmt.Sprintf(", %s (%d GiB)", text.Count(unattached, "unattached volume"), size)
	}
	var unread []string
	for _, g := range gaps {
		what := g.What()
		if g.Type == "" {
			what = "some accounts or regions"
		}
		if !slices.Contains(unread, what) {
			unread = append(unread, what)
		}
	}
	if len(unread) > 0 {
		s += "; could not read " + strings.Join(unread, ", ")
	}
	return s
}

func (l *listing) writeTotal(w io.Writer, survey *coverage.Survey) error {
	lines := []string{"Total: " + summarize(l.Resources, l.Unread) + "."}
	if slices.ContainsFunc(l.Resources, func(r *coverage.Row) bool { return len(r.Differs) > 0 }) {
		lines = append(lines, "A value that differs is replaced only if you list its key under overwrite.")
	}
	next := "A sweep would change nothing."
	if changes := len(survey.Sweep.Changes); changes > 0 {
		next = fmt.Sprintf(`"clustertag sweep --yes" would tag %d of them.`, changes)
	} else if survey.Sweep.HasUndone() {
		next = "A sweep would write nothing; see the findings."
	}
	_, err := fmt.Fprintf(w, "%s\n%s listed. %s\n", strings.Join(lines, "\n"), text.Count(len(l.Resources), "resource"), next)
	return err
}
