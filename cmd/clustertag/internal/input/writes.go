package input

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/clustertag/clustertag/internal/awsid"
	"github.com/clustertag/clustertag/internal/files"
	"github.com/clustertag/clustertag/internal/kind"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/tags"
)

type write struct {
	report.Change
	at time.Time // zero in a report
}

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

// Writes returns the changes that JSON reports and the function's log lines say
// were written, the oldest first.
func (r Reader) Writes(ctx context.Context, paths []string) (changes []report.Change) {
	var all []write
	files.Walker(r).Walk(ctx, paths, []string{".json", ".jsonl", ".ndjson", ".gz", ".log", ".txt"}, func(file files.File) error {
		var f writeFile
		brokenReport := false
		f.recordReader = recordReader{lists: []string{"changes", "findings", "events"}, field: f.readField, visit: f.visitRecord, fail: func(err error) {
			brokenReport, f.recognized, f.report = f.report.hasApplied, true, partialReport{} // none of a broken report is used
			r.Fail(err)
		}}
		err := f.readAll(file, findJSON, func(line []byte) int {
			if brokenReport {
				return braceInFirstColumn(line)
			}
			return findJSON(line)
		})
		if all = append(all, f.writes...); !f.recognized && (err == nil || errors.Is(err, files.ErrEmpty)) {
			return fmt.Errorf("%s: neither a JSON report nor the function's log lines; %s", file.Name, files.JSONAdvice)
		}
		return err
	})
	slices.SortStableFunc(all, func(a, b write) int { return a.at.Compare(b.at) })
	for _, w := range all {
		changes = append(changes, w.Change)
	}
	return changes
}

type writeFile struct {
	recordReader
	writes     []write
	report     partialReport
	recognized bool
}

// partialReport is what has been read of a report. Its fields can come in any order.
type partialReport struct {
	version    string
	hasApplied bool
	writes     []write
}

func (f *writeFile) readField(name string) error {
	value, err := f.ReadValue()
	if name == "version" {
		f.report.version = string(value)
	}
	f.report.hasApplied = f.report.hasApplied || name == "applied"
	return err
}

func (f *writeFile) visitRecord(rec record) (err error) {
	switch r := f.report; {
	case rec.list == "changes":
		if f.report.writes, err = appendWritten(r.writes, rec.data, time.Time{}); err != nil {
			return stopError{cmp.Or(checkVersion(cmp.Or(r.version, "1")), err)}
		}
		return nil
	case rec.list != "" && rec.data[0] != '{' && rec.data[0] != '"':
		return stopError{fmt.Errorf("%s cannot hold %.20s", rec.list, rec.data)}
	case rec.list == "findings":
		return nil
	case rec.list == "" && r.hasApplied:
		if err = checkVersion(r.version); err == nil {
			f.writes = append(f.writes, r.writes...)
		}
	}
	f.recognized, f.report = f.recognized || rec.isWrapper || f.report.hasApplied, partialReport{}
	return cmp.Or(err, f.logLine(rec.data))
}

// logLine reads one of the function's log lines, which may be a string inside
// CloudWatch's record of it. It ignores lines that record no write.
func (f *writeFile) logLine(data []byte) (err error) {
	var line struct {
		Version, Timestamp json.RawMessage
		Level, Message     string
	}
	if json.Unmarshal(data, &line) != nil && json.Unmarshal(data, &line.Message) != nil {
		return nil
	}
	f.recognized = f.recognized || line.Level != "" || line.Message == "tagged"
	switch inner := jsontext.Value(line.Message); {
	case line.Message == "tagged":
		var at time.Time
		_ = json.Unmarshal(line.Timestamp, &at) // without a time, the order of the file counts
		if err = checkVersion(string(line.Version)); err == nil {
			f.writes, err = appendWritten(f.writes, data, at)
		}
	case line.Level != "" || !strings.HasPrefix(strings.TrimSpace(line.Message), "{"):
	case !inner.IsValid(jsontext.AllowDuplicateNames(true)):
		return errors.New("the message is not valid JSON")
	default:
		return f.logLine(inner)
	}
	return err
}

func checkVersion(version string) error {
	if version != fmt.Sprint(report.Version) {
		return fmt.Errorf("unknown version %.20q; this clustertag reads version %d", version, report.Version)
	}
	return nil
}

// appendWritten decodes a change, and appends it if its status is "written".
func appendWritten(writes []write, data []byte, at time.Time) ([]write, error) {
	w := write{at: at}
	if json.Unmarshal(data, &w.Change) != nil {
		return writes, fmt.Errorf("%.40s is not a change", data)
	}
	if slices.Contains([]report.Status{report.Planned, report.Denied, report.Failed}, w.Status) {
		return writes, nil
	}
	if err := checkWritten(w.Change); err != nil {
		return writes, err
	}
	return append(writes, w), nil
}

func checkWritten(c report.Change) error {
	switch k := kind.Named(c.Type); {
	case c.Status != report.Written:
		return fmt.Errorf("unknown status %.20q", c.Status)
	case c.Undo:
		return errors.New(`this is the report of an undo; to tag again, run "clustertag sweep"`)
	case !awsid.Account(c.Account) || !awsid.Region(c.Region):
		return fmt.Errorf("%.20q and %.30q are not an account and a region", c.Account, c.Region)
	case k == nil:
		return kind.Unsupported(string(c.Type))
	case !k.ValidID(c.Resource):
		return fmt.Errorf("%.60q is not %s", c.Resource, k.IDName)
	}
	for key := range c.Tags {
		// Of the reserved keys, clustertag only adds cluster tags, and it replaces none.
		if tags.Validate(key, c.Previous[key]) != nil || tags.Reserved(key) && (!tags.IsClusterTag(key) || c.Previous.Has(key)) {
			return fmt.Errorf("clustertag cannot have made this change to %.130q", key)
		}
	}
	return nil
}
