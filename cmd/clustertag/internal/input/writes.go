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

	"github.com/clustertag/clustertag/internal/files"
	"github.com/clustertag/clustertag/internal/journal"
	"github.com/clustertag/clustertag/pkg/report"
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
	var all journal.Reader
	files.Walker(r).Walk(ctx, paths, []string{".json", ".jsonl", ".ndjson", ".gz", ".log", ".txt", ".csv"}, func(file files.File) error {
		f := writeFile{journal: &all, has: map[journal.Meaning]bool{}}
		f.fail = r.Fail
		buffered := bufio.NewReader(file.Reader)
		head, _ := buffered.Peek(1024)
		file.Reader = buffered
		read := f.readJSON
		if logCSVHeader.Match(head) {
			read = func(file files.File) error { return f.readCSV(file, head) }
		}
		switch err := read(file); {
		case !f.recognized && (err == nil || errors.Is(err, files.ErrEmpty)):
			return fmt.Errorf("%s: neither a JSON report, a journal nor the function's log lines; %s", file.Name, files.JSONAdvice)
		case f.has[journal.OfUndo] && !f.has[journal.OfWrite] && !file.InFolder:
			return fmt.Errorf("%s: %w", file.Name, journal.ErrUndo)
		default:
			if f.endsInTornIntent {
				r.Notice(file.Name + " ends within the line of an intent; a call is not made until that line is whole")
			}
			for _, warning := range f.warnings(err) {
				r.Notice("warning: " + file.Name + " " + warning)
			}
			return err
		}
	})
	changes, unanswered := all.Changes()
	if unanswered > 0 {
		r.Notice(fmt.Sprintf("calls with an intent but no outcome are taken as written: %d", unanswered))
	}
	return changes
}

// writeFile is the reading of one file.
type writeFile struct {
	recordReader
	journal    *journal.Reader
	recognized bool
	has        map[journal.Meaning]bool
	report     partialReport

	page       page
	exportRows int    // rows of an export from the console
	cutShort   string // why the file is not the whole record, if it says so
	hasScraps  bool   // it has pieces of lines outside any JSON value

	endsInTornIntent bool
}

func (f *writeFile) warnings(err error) (warnings []string) {
	switch {
	case f.cutShort != "":
		warnings = append(warnings, f.cutShort)
	case f.exportRows == 1000 || f.exportRows == 10_000:
		warnings = append(warnings, fmt.Sprintf("may be one page of several: it has exactly %d rows, at which the console stops; export shorter periods", f.exportRows))
	}
	switch {
	case f.bad > 0 || f.hasScraps:
		warnings = append(warnings, "has lines that could not be read, so their writes are not undone")
	case f.has[journal.OfWrite] || err != nil:
	case f.has[journal.OfDryRun]:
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

func (f *writeFile) readJSON(file files.File) error {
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

func (f *writeFile) readField(name string) error {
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

func (f *writeFile) visitRecord(rec record) error {
	switch {
	case rec.list == "changes":
		if err := f.report.addChange(rec.data); err != nil {
			return stopError{cmp.Or(journal.CheckVersion(cmp.Or(f.report.version, "1")), err)}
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
	written, err := journal.Written(c)
	if written {
		r.written = append(r.written, c)
	}
	return err
}

func (f *writeFile) addReport(r partialReport) error {
	f.recognized = true
	if err := journal.CheckVersion(r.version); err != nil {
		return err
	}
	if r.truncated {
		f.cutShort = "is a truncated report; the function's log has all of the writes"
	}
	if len(r.written) > 0 {
		f.has[journal.OfWrite] = true
	} else if r.applied == "false" {
		f.has[journal.OfDryRun] = true
	}
	f.journal.AddReport(r.written)
	return nil
}
