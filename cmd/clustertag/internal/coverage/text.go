package coverage

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/clustertag/clustertag/cmd/clustertag/internal/words"
	"github.com/clustertag/clustertag/internal/safe"
	"github.com/clustertag/clustertag/pkg/report"
)

// maxTextLeftovers keeps the totals on the screen. JSON and CSV have them all.
const maxTextLeftovers = 20

// WriteText prints the report for a terminal.
func (r *Report) WriteText(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	line := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = safe.Text(cell)
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	totals := func(t Totals, first ...string) {
		line(append(first, t.Tagged(), t.Share(), r.Money(t.Monthly), r.Money(t.Unallocated), r.Money(t.Unknown), r.Money(t.Leftover))...)
	}
	line("Covered: " + r.Scope.Covered() + ", with " + words.Count(len(r.Clusters), "cluster") + ".")
	for _, gap := range GapLines(r.Scope.Unread) {
		line("Could not read " + gap)
	}
	line(r.Prices.Note)
	line(r.Definition())
	for _, caveat := range r.Caveats() {
		line(caveat)
	}
	line()
	line("Cluster", "Account and region", "Status", "Fully tagged", "Allocated", "A month", "Unallocated", "Unknown", "Leftover")
	for _, c := range r.Clusters {
		totals(c.Totals, c.Cluster, c.Where(), c.Status)
	}
	for _, a := range r.Accounts {
		if len(r.Accounts) > 1 {
			totals(a.Totals, "Account", a.Label(), "")
		}
	}
	totals(r.Total, "Total", "", "")
	line()

	if len(r.Leftovers) > 0 {
		line("Leftovers, to look at; nothing deletes them")
	}
	for _, l := range r.Leftovers[:min(len(r.Leftovers), maxTextLeftovers)] {
		line("  "+r.Money(l.Monthly), l.What(), ShortID(l.Resource), l.Cluster+" ("+l.Account+", "+l.Region+")", l.Why(), cmp.Or(l.Age(), "-"), cmp.Or(l.ClaimName(), "-"))
	}
	if more := len(r.Leftovers) - maxTextLeftovers; more > 0 {
		line(fmt.Sprintf("  and %d more, which --output csv lists", more))
	}
	if len(r.Leftovers) > 0 {
		line()
	}
	if err := cmp.Or(w.Flush(), (&report.Report{Findings: r.Findings}).WriteText(out)); err != nil {
		return err
	}
	if len(r.Suggestions) == 0 {
		line("Nothing that was counted is known to be unallocated.")
	} else {
		line("What would allocate the most")
	}
	for _, s := range r.Suggestions {
		line("  "+r.Money(s.Monthly), words.Count(s.Resources, "resource"), s.Action)
	}
	return w.Flush()
}
