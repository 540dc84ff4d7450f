package input

import (
	"context"
	"errors"
	"fmt"

	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/text"
)

// This file reads logs, journals and reports for "undo" and "history", and says what each file may lack.

var logSuffixes = []string{".json", ".jsonl", ".ndjson", ".gz", ".log", ".txt", ".csv"}

// Writes returns the changes that journals, JSON reports and the function's log lines
// say were written, the oldest first. It gives notice of each sign that there were more.
func (r Reader) Writes(ctx context.Context, paths []string) []report.Change {
	var journal report.JournalReader
	r.walk(ctx, paths, logSuffixes, func(file text.File, head []byte) error {
		f, torn := newLogFile(journal.Add, r.Fail), 0
		f.excuse = func(line []byte, isLast bool) bool {
			if torn == maxBadRecords || !journal.IsHarmlessTornLine(line, isLast) {
				return false
			}
			torn, f.recognized = torn+1, true
			return true
		}
		err := f.read(file, head)
		switch {
		case errors.Is(err, errNotLog):
			return err
		case f.hasUndo && !f.hasWrite && !file.InFolder:
			return fmt.Errorf("%s: %w", file.Name, report.ErrUndo)
		case torn > 0:
			r.Notice(fmt.Sprintf("%s: passing over %s that a run did not finish; no call is made until its intent is whole", file.Name, text.Count(torn, "line")))
		}
		for _, warning := range f.undoWarnings(err) {
			r.Notice("warning: " + file.Name + " " + warning)
		}
		return err
	})
	changes, unanswered := journal.Changes()
	if unanswered > 0 {
		r.Notice(fmt.Sprintf("calls with an intent but no outcome are taken as written: %d", unanswered))
	}
	return changes
}

// Log calls visit with each line, and returns each sign that this is not the whole log.
// A report's written changes come as lines "tagged" without a time.
func (r Reader) Log(ctx context.Context, paths []string, visit func(*report.Line)) (gaps []string) {
	fail, failed := r.Fail, false
	r.Fail = func(err error) {
		failed = true
		fail(err)
	}
	r.walk(ctx, paths, logSuffixes, func(file text.File, head []byte) error {
		f := newLogFile(func(line *report.Line) error { visit(line); return nil }, r.Fail)
		err := f.read(file, head)
		if errors.Is(err, errNotLog) {
			return err
		}
		if f.cutShort != "" {
			gaps = append(gaps, file.Name+" "+f.cutShort)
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

// logFile is the reading of one file.
type logFile struct {
	recordReader
	add      func(*report.Line) error
	inReport bool // the value that is being read is a report

	recognized                   bool // it is a log, a journal or a report
	hasWrite, hasDryRun, hasUndo bool
	hasScraps                    bool   // it has pieces of lines outside any JSON value
	exportRows                   int    // rows of an export from the console
	cutShort                     string // why the file may be only a part of the record
}

func newLogFile(add func(*report.Line) error, fail func(error)) *logFile {
	f := &logFile{add: add}
	f.recordReader = recordReader{formatOf: f.formatOf, visit: f.addRecord, fail: fail}
	return f
}

var errNotLog = errors.New("neither a JSON report, a journal nor the function's log lines; " + text.JSONAdvice)

// read reads a file as CSV or as JSON. head is its start.
func (f *logFile) read(file text.File, head []byte) (err error) {
	if logCSVHeader.Match(head) {
		err = f.readCSV(file, head)
	} else {
		err = f.readAll(file, f.findInText, f.findAfterBrokenValue)
	}
	if !f.recognized && f.bad == 0 && (err == nil || errors.Is(err, text.ErrEmpty)) {
		return fmt.Errorf("%s: %w", file.Name, errNotLog)
	}
	if f.cutShort == "" && (f.exportRows == 1000 || f.exportRows == 10_000) {
		f.cutShort = fmt.Sprintf("may be one page of several: it has exactly %d rows, at which the console stops; export shorter periods", f.exportRows)
	}
	return err
}

func (f *logFile) addLine(line *report.Line) error {
	f.recognized = true
	if err := f.add(line); err != nil {
		return err
	}
	switch {
	case line.Undo:
		f.hasUndo = true
	case line.IsOfCall():
		f.hasWrite = true
	case line.Message == report.WouldTag:
		f.hasDryRun = true
	}
	return nil
}

// undoWarnings says why the file may not have all of the writes. err is what ended its reading.
func (f *logFile) undoWarnings(err error) (warnings []string) {
	if f.cutShort != "" {
		warnings = append(warnings, f.cutShort)
	}
	switch {
	case f.bad > 0 || f.hasScraps:
		warnings = append(warnings, "has lines that could not be read, so their writes are not undone")
	case f.hasWrite || err != nil:
	case f.hasDryRun:
		warnings = append(warnings, "holds only a dry run, which wrote nothing")
	default:
		warnings = append(warnings, "records no write that could be undone")
	}
	return warnings
}
