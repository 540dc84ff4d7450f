package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/clustertag/clustertag/pkg/history"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/text"
)

type resourceHistories struct {
	Version   int                `json:"version"`
	Notes     []string           `json:"notes"`
	Resources []history.Resource `json:"resources"`
}

func (h resourceHistories) writeText(out io.Writer, logBegins time.Time) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, note := range h.Notes {
		text.PrintRow(w, note)
	}
	for n, r := range h.Resources {
		if n > 0 || len(h.Notes) > 0 {
			text.PrintRow(w)
		}
		switch {
		case r.Seen == nil:
			text.PrintRow(w, r.Resource+": unknown, as this log cannot tell")
		case !*r.Seen:
			text.PrintRow(w, r.Resource+": not seen since "+logBegins.UTC().Format(time.DateTime)+" UTC. If it was launched after that, its event never reached the function.")
		default:
			text.PrintRow(w, r.Resource+" (times in UTC)")
		}
		for _, line := range r.Lines {
			at := "-"
			if !line.Time.IsZero() {
				at = line.Time.Format(time.DateTime)
			}
			text.PrintRow(w, "  "+at, line.Resource, line.Kind, line.Text)
		}
	}
	return w.Flush()
}

type launchHistory struct {
	Version  int              `json:"version"`
	From     time.Time        `json:"from"`
	Notes    []string         `json:"notes"`
	Launches history.Launches `json:"launches"`
	Causes   []string         `json:"causes"`
	Findings []report.Finding `json:"findings"` // of reading the instances
}

func (h launchHistory) writeText(out io.Writer) error {
	w, l := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0), h.Launches
	for _, line := range slices.Concat(h.Notes, h.summary()) {
		text.PrintRow(w, line)
	}
	list := func(heading string, ids []string) {
		if len(ids) > 0 {
			text.PrintRow(w)
			text.PrintRow(w, heading)
		}
		for _, id := range ids {
			if slices.Contains(l.SweptOnly, id) {
				id += "  tagged only by a sweep"
			}
			text.PrintRow(w, "  "+id)
		}
	}
	list("Never seen", l.Unseen)
	list("Unknown, as this log cannot tell", l.Unknown)
	if len(h.Causes) > 0 {
		text.PrintRow(w)
		text.PrintRow(w, "The function saw no launch. Check these causes, in this order:")
	}
	for n, cause := range h.Causes {
		text.PrintRow(w, fmt.Sprintf("  %d. %s", n+1, cause))
	}
	if len(h.Findings) > 0 {
		text.PrintRow(w)
	}
	return cmp.Or(w.Flush(), (&report.Report{Findings: h.Findings}).WriteText(out))
}

func (h launchHistory) summary() []string {
	l := h.Launches
	lines := []string{text.Sprintf("Launches of clusters' nodes since %s UTC: %d. The function saw %d.", h.From.Format(time.DateTime), l.Total, l.Seen)}
	duration := func(seconds *float64) time.Duration { return time.Duration(*seconds) * time.Second }
	if l.Tagged > 0 {
		lines = append(lines, text.Sprintf("It tagged %d. From launch to tag, the median was %s, and the longest %s.", l.Tagged, duration(l.MedianSeconds), duration(l.LongestSeconds)))
	}
	for _, count := range []struct {
		n    int
		text string
	}{
		{l.DryRun, "In dry run, it would have tagged %d."},
		{l.Recent, "Counted apart, as they were launched less than 15 minutes before the log was read or saved: %d."},
		{l.BeforeLog, "Counted apart, as they were launched before the log begins: %d."},
		{l.WithoutTime, "Counted apart, as they have no launch time: %d."},
	} {
		if count.n > 0 {
			lines = append(lines, text.Sprintf(count.text, count.n))
		}
	}
	if len(h.Findings) > 0 {
		lines = append(lines, "Not everything could be read, so there may have been more launches; see the findings.")
	}
	return lines
}
