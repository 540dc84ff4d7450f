package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/clustertag/clustertag/cmd/clustertag/internal/input"
	"github.com/clustertag/clustertag/internal/safe"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/tagger"
)

func (a *app) reader() input.Reader {
	return input.Reader{Stdin: a.stdin, Fail: a.fail, Notice: a.notice}
}

// runBatch runs the pipeline and gathers its steps. progress may be nil.
func runBatch(ctx context.Context, t *target, batch tagger.Batch, progress func(tagger.Step)) report.Report {
	r := report.New(t.tagger.Writes())
	t.tagger.Run(ctx, batch, func(s tagger.Step) {
		r.Merge(s.Report)
		if progress != nil {
			progress(s)
		}
	})
	return r
}

// settle sorts a run's report, saves the state and decides the exit code.
func (a *app) settle(t *target, r *report.Report) {
	r.Sort()
	a.saveState(t)
	a.failed, a.undone = a.failed || r.HasFailure(), r.HasUndone()
}

// finish settles a run, and prints its report.
func (a *app) finish(t *target, r report.Report) error {
	a.settle(t, &r)
	next := a.nextStep(t, &r)
	if a.output == "json" {
		if t.tagger.Config.DryRun && a.yes || r.HasFailure() || r.Applied && a.undone {
			a.notice(next)
		}
		return a.printJSON(r)
	}
	if err := r.WriteText(a.stdout); err != nil {
		return err
	}
	_, err := fmt.Fprintln(a.stdout, safe.Text(next))
	return err
}

// nextStep is the last line of the output: what happened, and what to do now.
func (a *app) nextStep(t *target, r *report.Report) string {
	s := r.Summary
	counts := []string{fmt.Sprintf("%d examined", s.Examined)}
	if r.Applied {
		counts = append(counts, fmt.Sprintf("%d written", s.Written))
	} else {
		counts = append(counts, fmt.Sprintf("%d to change", s.Planned))
	}
	if s.Denied > 0 {
		counts = append(counts, fmt.Sprintf("%d denied", s.Denied))
	}
	if s.Failed > 0 {
		counts = append(counts, fmt.Sprintf("%d failed", s.Failed))
	}
	var next string
	switch {
	case r.HasFailure():
		next = "Not everything could be read or written: see the findings, then run this again."
	case a.failed:
		next = "Fix the errors above, then run this again."
	case s.Planned > 0 && t.tagger.Config.DryRun:
		next = "Nothing was written, as dryRun is set. Unset it and add --yes to write."
	case s.Planned > 0:
		next = "Nothing was written. Add --yes to write."
	case r.HasUndone():
		next = `See the findings; "clustertag explain ID" says more about one resource.`
	case s.Written > 0 && t.embedded != nil && a.stateOut == "":
		next = cmp.Or(a.inMemory, "That was in memory only. Add --state-out FILE to keep it, or drop --state to work on AWS.")
	case s.Written > 0:
		next = "Nothing is left to do."
	default:
		next = "Nothing to do."
	}
	return strings.Join(counts, ", ") + ". " + next
}

func (a *app) printJSON(v any) error {
	data, err := safe.JSON(v)
	if err == nil {
		_, err = a.stdout.Write(data)
	}
	return err
}

// printRow prints one line of tab-separated cells, each as plain text.
func printRow(w io.Writer, cells ...string) {
	for i, cell := range cells {
		cells[i] = safe.Text(cell)
	}
	fmt.Fprintln(w, strings.Join(cells, "\t"))
}
