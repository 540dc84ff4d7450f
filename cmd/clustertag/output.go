package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/input"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/state"
	"github.com/clustertag/clustertag/pkg/tagger"
	"github.com/clustertag/clustertag/pkg/text"
)

func (a *app) reader() input.Reader {
	return input.Reader{Stdin: a.stdin, Fail: a.fail, Notice: a.notice, IsStateField: state.IsField}
}

// runEvents runs the pipeline and gathers its steps.
func runEvents(ctx context.Context, conn *connection, events []event.Event, visit func(tagger.Step)) report.Report {
	r := report.New(conn.tagger.Writes())
	conn.tagger.Run(ctx, events, func(s tagger.Step) {
		r.Merge(s.Report)
		visit(s)
	})
	return r
}

// recordResult sorts a run's report, saves the state and decides the exit code.
func (a *app) recordResult(conn *connection, r *report.Report) {
	r.Sort()
	a.saveState(conn)
	a.failed, a.workLeft = a.failed || r.HasFailure(), r.HasUndone()
}

func (a *app) printReport(conn *connection, r report.Report) error {
	a.recordResult(conn, &r)
	next := a.nextStep(conn, &r)
	if a.output == "json" {
		err := a.printJSON(r)
		if conn.tagger.Config.DryRun && a.yes || r.HasFailure() || r.Applied && a.workLeft {
			a.notice(next)
		} else if a.passedOver != "" {
			a.notice(a.passedOver)
		}
		return err
	}
	textErr := r.WriteText(a.stdout)
	_, err := fmt.Fprintln(a.stdout, text.Safe(next))
	return cmp.Or(textErr, err)
}

// nextStep is the last line of the output: what happened, and what to do now.
func (a *app) nextStep(conn *connection, r *report.Report) string {
	s := r.Summary
	counts := fmt.Sprintf("%d examined, %d to change", s.Examined, s.Planned)
	if r.Applied {
		counts = fmt.Sprintf("%d examined, %d written", s.Examined, s.Written)
	}
	if s.Denied > 0 {
		counts += fmt.Sprintf(", %d denied", s.Denied)
	}
	if s.Failed > 0 {
		counts += fmt.Sprintf(", %d failed", s.Failed)
	}
	var next string
	switch {
	case r.HasFailure():
		next = "Not everything could be read or written: see the findings, then run this again."
	case a.failed:
		next = "Fix the errors above, then run this again."
	case s.Planned > 0 && conn.tagger.Config.DryRun:
		next = "Nothing was written, as dryRun is set. Unset it and add --yes to write."
	case s.Planned > 0:
		next = "Nothing was written. Add --yes to write."
	case r.HasUndone():
		next = `See the findings; "clustertag explain ID" says more about one resource.`
	case s.Written > 0 && len(conn.saved) > 1:
		next = "That was in memory only. Drop --state to work on AWS."
	case s.Written > 0 && conn.saved != nil && a.stateOut == "":
		next = cmp.Or(a.inMemoryNote, "That was in memory only. Add --state-out FILE to keep it, or drop --state to work on AWS.")
	case a.passedOver != "":
	case s.Written > 0:
		next = "Nothing is left to do."
	default:
		next = "Nothing to do."
	}
	return counts + ". " + strings.TrimSpace(next+" "+a.passedOver)
}

// jsonOptions gives the output of encoding/json, from a library that does not hold it all in memory.
var jsonOptions = json.JoinOptions(jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false), jsontext.WithIndent("  "))

func (a *app) printJSON(v any) error {
	return json.MarshalEncode(jsontext.NewEncoder(text.JSONWriter{W: a.stdout}, jsonOptions), v)
}
