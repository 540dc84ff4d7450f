package input

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/text"
)

// jsonStart matches where JSON starts in a log line, which may have text before it.
var jsonStart = regexp.MustCompile(`\{\s*("|$)|\[\s*(["{]|$)`)

func findJSON(line []byte) int {
	if !bytes.ContainsAny(line, "{[") {
		return -1 // much faster than the pattern
	}
	if match := jsonStart.FindIndex(line); match != nil {
		return match[0]
	}
	return -1
}

// Writes returns the changes that journals, JSON reports and the function's log lines
// say were written, the oldest first. It gives notice of each sign that there were more.
func (r Reader) Writes(ctx context.Context, paths []string) []report.Change {
	var all report.JournalReader
	r.eachLogFile(ctx, paths, &all, func(file text.File, f *logFile, err error) error {
		if f.has[report.OfUndo] && !f.has[report.OfWrite] && !file.InFolder {
			return fmt.Errorf("%s: %w", file.Name, report.ErrUndo)
		}
		if f.endsInTornIntent {
			r.Notice(file.Name + " ends within the line of an intent; a call is not made until that line is whole")
		}
		for _, warning := range f.undoWarnings(err) {
			r.Notice("warning: " + file.Name + " " + warning)
		}
		return err
	})
	changes, unanswered := all.Changes()
	if unanswered > 0 {
		r.Notice(fmt.Sprintf("calls with an intent but no outcome are taken as written: %d", unanswered))
	}
	return changes
}

// Recorder takes the lines of logs and journals, and the written changes of reports.
type Recorder interface {
	AddLine(message string, data []byte) (report.Meaning, error)
	AddReport([]report.Change)
	IsTornIntent(line []byte) bool
}

// Log reads what Writes reads into a recorder, and returns each sign that this is not the whole log.
func (r Reader) Log(ctx context.Context, paths []string, into Recorder) (gaps []string) {
	fail, failed := r.Fail, false
	r.Fail = func(err error) {
		failed = true
		fail(err)
	}
	r.eachLogFile(ctx, paths, into, func(file text.File, f *logFile, err error) error {
		if why := f.whyCutShort(); why != "" {
			gaps = append(gaps, file.Name+" "+why)
		}
		if f.hasScraps {
			gaps = append(gaps, file.Name+" has pieces of lines")
		}
		return err
	})
	if failed || ctx.Err() != nil {
		gaps = append(gaps, "a file or a line is missing or could not be read")
	}
	return gaps
}

// eachLogFile reads each file into the recorder. If it is a log, a journal or a report, done gets the result.
func (r Reader) eachLogFile(ctx context.Context, paths []string, into Recorder, done func(text.File, *logFile, error) error) {
	text.Walker(r).Walk(ctx, paths, []string{".json", ".jsonl", ".ndjson", ".gz", ".log", ".txt", ".csv"}, func(file text.File) error {
		f := logFile{journal: into, has: map[report.Meaning]bool{}}
		f.fail = r.Fail
		buffered := bufio.NewReader(file.Reader)
		head, _ := buffered.Peek(1024)
		file.Reader = buffered
		var err error
		if logCSVHeader.Match(head) {
			err = f.readCSV(file, head)
		} else {
			err = f.readJSON(file)
		}
		if !f.recognized && (err == nil || errors.Is(err, text.ErrEmpty)) {
			return fmt.Errorf("%s: neither a JSON report, a journal nor the function's log lines; %s", file.Name, text.JSONAdvice)
		}
		return done(file, &f, err)
	})
}

// logFile is the reading of one file.
type logFile struct {
	recordReader
	journal    Recorder
	recognized bool
	has        map[report.Meaning]bool
	report     partialReport

	page       page
	exportRows int    // rows of an export from the console
	cutShort   string // why the file is not the whole record, if it says so
	hasScraps  bool   // it has pieces of lines outside any JSON value

	endsInTornIntent bool
}

// whyCutShort says why the file may be only a part of an export, or returns "".
func (f *logFile) whyCutShort() string {
	if f.cutShort == "" && (f.exportRows == 1000 || f.exportRows == 10_000) {
		return fmt.Sprintf("may be one page of several: it has exactly %d rows, at which the console stops; export shorter periods", f.exportRows)
	}
	return f.cutShort
}

func (f *logFile) undoWarnings(err error) (warnings []string) {
	if why := f.whyCutShort(); why != "" {
		warnings = append(warnings, why)
	}
	switch {
	case f.bad > 0 || f.hasScraps:
		warnings = append(warnings, "has lines that could not be read, so their writes are not undone")
	case f.has[report.OfWrite] || err != nil:
	case f.has[report.OfDryRun]:
		warnings = append(warnings, "holds only a dry run, which wrote nothing")
	default:
		warnings = append(warnings, "records no write that could be undone")
	}
	return warnings
}

// partialReport is what has been read of a report. Its fields can come in any order.
type partialReport struct {
	version, applied string
	truncated        bool
	written          []report.Change
}

func (f *logFile) readJSON(file text.File) error {
	fail, brokenReport := f.fail, false
	f.recordReader = recordReader{lists: []string{"changes", "findings", "events", "results"}, field: f.readField, visit: f.visitRecord, fail: func(err error) {
		brokenReport, f.recognized, f.report = f.report.applied != "", true, partialReport{} // none of a broken report is used
		fail(err)
	}}
	f.excuse = func(line []byte) bool {
		f.endsInTornIntent = f.journal.IsTornIntent(line)
		f.recognized = f.recognized || f.endsInTornIntent
		return f.endsInTornIntent
	}
	return f.readAll(file, f.findInText, func(line []byte) int {
		if brokenReport {
			return braceInFirstColumn(line)
		}
		return findJSON(line)
	})
}

func (f *logFile) readField(name string) error {
	value, err := f.ReadValue()
	switch name {
	case "version":
		f.report.version = string(value)
	case "applied":
		f.report.applied = string(value)
	case "truncated":
		f.report.truncated = string(value) == "true"
	default:
		f.page.readField(name, value)
	}
	return err
}

func (f *logFile) visitRecord(rec record) error {
	switch {
	case rec.list == "changes":
		if err := f.report.addChange(rec.data); err != nil {
			return stopError{cmp.Or(report.CheckVersion(cmp.Or(f.report.version, "1")), err)}
		}
		return nil
	case rec.list == "results" && rec.data[0] == '[':
		f.page.results++
	case rec.list != "" && rec.data[0] != '{' && rec.data[0] != '"':
		return stopError{fmt.Errorf("%s cannot hold %.20s", rec.list, rec.data)}
	case rec.list == "findings":
		return nil
	}
	r := f.report
	f.report = partialReport{}
	if rec.list == "" {
		if rec.isWrapper {
			f.recognized, f.cutShort = true, cmp.Or(f.page.cutShort(), f.cutShort)
		}
		f.page = page{}
		if r.applied != "" {
			return f.addReport(r)
		}
	}
	return f.addExported(rec.data)
}

func (r *partialReport) addChange(data []byte) error {
	var c report.Change
	if json.Unmarshal(data, &c) != nil {
		return fmt.Errorf("%.40s is not a change", data)
	}
	written, err := report.WasWritten(c)
	if written {
		r.written = append(r.written, c)
	}
	return err
}

func (f *logFile) addReport(r partialReport) error {
	f.recognized = true
	if err := report.CheckVersion(r.version); err != nil {
		return err
	}
	if r.truncated {
		f.cutShort = "is a truncated report; the function's log has all of the writes"
	}
	if len(r.written) > 0 {
		f.has[report.OfWrite] = true
	} else if r.applied == "false" {
		f.has[report.OfDryRun] = true
	}
	f.journal.AddReport(r.written)
	return nil
}
