package coverage

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/text"
)

// maxTextRows keeps the totals on the screen. JSON and CSV have the two lists whole, and all values of a cost tag.
const maxTextRows = 20

type textWriter struct {
	*Report
	table *tabwriter.Writer
}

// WriteText prints the report for a terminal.
func (r *Report) WriteText(out io.Writer) error {
	w := textWriter{r, tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)}
	for _, note := range slices.Concat(r.Warnings, r.notes()) {
		w.line(note)
	}
	w.line()
	w.totals()
	w.byTag()
	w.idle("Leftovers", leftoversNote, r.Leftovers)
	if caveat := r.LeftoversCaveat(); caveat != "" {
		w.line(caveat)
		w.line()
	}
	w.idle("Unused", unusedNote, r.Unused)
	w.places()
	if err := cmp.Or(w.table.Flush(), (&report.Report{Findings: r.findingsBesideCauses()}).WriteText(out)); err != nil {
		return err
	}
	w.steps()
	return w.table.Flush()
}

func (w textWriter) line(cells ...string) { text.PrintRow(w.table, cells...) }

func (w textWriter) totals() {
	row := func(t Totals, first ...string) {
		w.line(append(first, text.Sprintf("%d", t.Resources), t.Share(), text.Sprintf("%d", t.UnpricedUnallocated),
			w.Money(t.Monthly), w.Money(t.Unallocated), w.Money(t.Unknown), w.Money(t.Leftover), w.Money(t.Unused))...)
	}
	w.line("Cluster", "Account and region", "Status", "Resources", w.Terms().Done, "Unpriced, "+w.Terms().NotDone, "A month", w.Terms().Gap, "Unknown", "Leftover", "Unused")
	for _, c := range w.Clusters {
		row(c.Totals, ClusterName(c.Cluster), c.Where(), c.Status)
	}
	if len(w.Accounts) > 1 {
		for _, a := range w.Accounts {
			row(a.Totals, "Account", a.Label(), a.Status())
		}
	}
	row(w.Total, "Total", "", "")
	w.line()
}

// more ends a list of which only the first rows were printed.
func (w textWriter) more(rows int) {
	if rows > maxTextRows {
		w.line(text.Sprintf("  and %d more, which --output csv lists", rows-maxTextRows))
	}
	w.line()
}

func (w textWriter) byTag() {
	for _, key := range w.Labels {
		values := w.ByTag[key]
		if len(values) == 0 {
			continue
		}
		w.line("Spend by " + key)
		for _, v := range values[:min(len(values), maxTextRows)] {
			w.line("  "+w.Money(v.Monthly), text.Count(v.Resources, "resource"), v.Name())
		}
		w.more(len(values))
	}
}

func (w textWriter) idle(heading, note string, list []Idle) {
	if len(list) == 0 {
		return
	}
	w.line(heading + ". " + note)
	for _, l := range list[:min(len(list), maxTextRows)] {
		where, created := ClusterName(l.Cluster)+" ("+l.Account+", "+l.Region+")", "-"
		if l.Created != "" {
			created = "created " + l.Created
		}
		w.line("  "+w.Money(l.Monthly), l.What(), ShortID(l.Resource), where, l.Why(), created, cmp.Or(l.ClaimName(), "-"))
	}
	w.more(len(list))
}

func (w textWriter) places() {
	for _, cause := range Causes(w.Scope.Unread) {
		if cause.HasManyPlaces() {
			w.line("Where " + cause.What + " could not be read (" + cause.Reason + ")")
			w.line("  " + strings.Join(cause.Places, ", "))
			w.line()
		}
	}
}

func (w textWriter) steps() {
	if len(w.Suggestions) == 0 {
		w.line(w.NoStepsNote())
		return
	}
	w.line("Next steps")
	for n, s := range w.Suggestions {
		w.line(fmt.Sprintf("  %d. For %s. %s", n+1, w.Concerns(s), s.Text))
		for _, line := range []string{s.Command, s.ListCommand, w.Promise(s)} {
			if line != "" {
				w.line("     " + line)
			}
		}
	}
}
