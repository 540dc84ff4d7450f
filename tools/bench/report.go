package main

import (
	"fmt"
	"strings"
)

// This file has the Markdown tables that docs/benchmarks.md shows, and the limits on their figures.

const tableHeading = "| Work | Calls | Seconds | CPU seconds | MB | Other figures |\n|---|---|---|---|---|---|\n"

// row is a result in a table. A figure's limit stands after it, in brackets.
type row struct {
	bench  *bench
	work   string
	result result

	calls, megabytes string
	others           []string
}

// show adds a row to the benchmark's table.
func (b *bench) show(work string, r result) *row {
	added := &row{bench: b, work: work, result: r}
	if r.calls > 0 {
		added.calls = format(float64(r.calls))
	}
	if r.peakMB > 0 {
		added.megabytes = fmt.Sprintf("%.0f", r.peakMB)
	}
	b.rows = append(b.rows, added)
	return added
}

func (r *row) limitCalls(most int) *row {
	r.calls += r.check("calls", float64(r.result.calls), float64(most))
	return r
}

func (r *row) limitMB(most float64) *row {
	r.megabytes += r.check("MB", r.result.peakMB, most)
	return r
}

// limit adds a figure that has no column. Its unit follows the number, as in "20 writes".
func (r *row) limit(got float64, unit string, most float64) *row {
	r.others = append(r.others, format(got)+" "+unit+r.check(unit, got, most))
	return r
}

// withUntagged adds how many resources the run left untagged, if any.
func (r *row) withUntagged() *row {
	if r.result.untagged > 0 {
		r.others = append(r.others, fmt.Sprint(r.result.untagged, " left untagged"))
	}
	return r
}

// check records a figure that is over its limit, and returns the limit as the table shows it.
func (r *row) check(unit string, got, most float64) string {
	if got <= most {
		return " (" + format(most) + ")"
	}
	r.bench.miss("%.5g %s, at most %.5g, in the row %q", got, unit, most, r.work)
	return " (" + format(most) + ", **missed**)"
}

// require checks a count that the table does not show.
func (b *bench) require(what string, got, want int) {
	if got != want {
		b.miss("%s: %d, want %d", what, got, want)
	}
}

func (b *bench) miss(format string, args ...any) {
	b.missed = append(b.missed, b.name+": "+fmt.Sprintf(format, args...))
}

// format gives three significant digits, or all digits of a larger number.
func format(n float64) string {
	if n >= 100 {
		return fmt.Sprintf("%.0f", n)
	}
	return fmt.Sprintf("%.3g", n)
}

// table returns the benchmark's rows as lines of Markdown.
func (b *bench) table() string {
	var lines strings.Builder
	for _, r := range b.rows {
		var seconds, cpuSeconds string
		if b.schedule != computing { // else its wall time depends on what runs beside it
			seconds = format(r.result.took.Seconds())
		}
		if r.result.cpu > 0 {
			cpuSeconds = format(r.result.cpu.Seconds())
		}
		cells := []string{r.work, r.calls, seconds, cpuSeconds, r.megabytes, strings.Join(r.others, "; ")}
		fmt.Fprintf(&lines, "| %s |\n", strings.Join(cells, " | "))
	}
	return lines.String()
}

// printSection prints the rows of those of a section's benchmarks that have run.
func printSection(s section, benches []*bench) {
	var rows strings.Builder
	for _, b := range benches {
		if b.section == s.title {
			rows.WriteString(b.table())
		}
	}
	if rows.Len() > 0 {
		fmt.Printf("## %s\n\n%s\n\n%s%s\n", s.title, s.about, tableHeading, &rows)
	}
}
