package input

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/text"
)

// This file has a reader for each format of a log: lines, a JSON report, a page of CloudWatch Logs, and CSV.

// formatOf tells a report by its first field. Any other object is a page if it has a page's list, and else a record.
func (f *logFile) formatOf(firstField string) format {
	f.inReport = slices.Contains([]string{"version", "applied", "changes", "findings", "summary", "truncated"}, firstField)
	if f.inReport {
		return &reportFormat{file: f}
	}
	return &pageFormat{file: f}
}

// addRecord reads a JSON value that is a log line, or holds one. It ignores any other.
func (f *logFile) addRecord(record []byte) error {
	var row []json.RawMessage
	if record[0] == '[' && json.Unmarshal(record, &row) == nil {
		return f.addCells(row)
	}
	var insights struct {
		Message json.RawMessage `json:"@message"`
		Field   string
	}
	_ = json.Unmarshal(record, &insights) // a record with other types is not of Logs Insights
	switch {
	case insights.Message != nil: // a row of the console's export
		f.recognized = true
		f.exportRows++
		return f.addMessage(unwrap(record, "@message"))
	case insights.Field == "@message": // a cell of get-query-results
		return f.addMessage(unwrap(record, "value"))
	}
	line, err := report.ParseLine(record)
	switch {
	case errors.Is(err, report.ErrNotLine):
		return f.addMessage(unwrap(record, "message"))
	case err != nil:
		return err
	}
	return f.addLine(line)
}

func (f *logFile) addCells(row []json.RawMessage) error {
	for _, cell := range row {
		if cell[0] != '{' {
			continue
		}
		if err := f.addRecord(cell); err != nil {
			return err
		}
	}
	return nil
}

// addMessage reads the text of a log event. Lambda's own are not JSON.
func (f *logFile) addMessage(message string) error {
	start := strings.Index(message, "{")
	if start < 0 || strings.TrimSpace(message[:start]) != "" {
		start = f.findInText([]byte(message))
		if start < 0 {
			return nil
		}
	}
	record := jsontext.Value(message[start:])
	if !record.IsValid(jsontext.AllowDuplicateNames(true)) {
		return errors.New("the message is not valid JSON")
	}
	return f.addRecord(record)
}

var (
	// jsonStart matches where JSON starts in a log line, which may have text before it.
	jsonStart = regexp.MustCompile(`\{\s*("|$)|\[\s*(["{]|$)`)
	// lineField matches a field of a line that undo reads.
	lineField = regexp.MustCompile(`"(intent|account|resource|status)": ?"`)
)

func findJSON(line []byte) int {
	if !bytes.ContainsAny(line, "{[") {
		return -1 // much faster than the pattern
	}
	if match := jsonStart.FindIndex(line); match != nil {
		return match[0]
	}
	return -1
}

// findInText is findJSON that notes what the text before the JSON says about the file.
func (f *logFile) findInText(line []byte) int {
	start, before := findJSON(line), line
	if start >= 0 {
		before = line[:start]
	}
	if bytes.HasPrefix(before, []byte("NEXTTOKEN\t")) {
		f.cutShort = onePage
	}
	if bytes.Contains(before, []byte(`":`)) && lineField.Match(before) {
		f.hasScraps = true
	}
	return start
}

// findAfterBrokenValue passes over the rest of a broken report, whose lines are indented.
func (f *logFile) findAfterBrokenValue(line []byte) int {
	if f.inReport {
		return braceInFirstColumn(line)
	}
	return findJSON(line)
}

// reportFormat reads a JSON report. Nothing of it is used until all of it has been read.
type reportFormat struct {
	file             *logFile
	version, applied string
	truncated        bool
	written          []report.Change
}

func (r *reportFormat) isList(field string) bool { return field == "changes" || field == "findings" }

func (r *reportFormat) readElement(list string, data []byte) error {
	if list == "findings" {
		return checkElement(list, data)
	}
	var c report.Change
	written, err := false, json.Unmarshal(data, &c)
	if err == nil {
		written, err = report.WasWritten(c)
	} else {
		err = fmt.Errorf("%.40s is not a change", data)
	}
	if err != nil { // an unknown version is the likelier cause
		return stopError{cmp.Or(report.CheckVersion(cmp.Or(r.version, "1")), err)}
	}
	if written {
		r.written = append(r.written, c)
	}
	return nil
}

func (r *reportFormat) readField(name string) error {
	value, err := r.file.ReadValue()
	switch name {
	case "version":
		r.version = string(value)
	case "applied":
		r.applied = string(value)
	case "truncated":
		r.truncated = string(value) == "true"
	}
	return err
}

func (r *reportFormat) end() error {
	f := r.file
	f.recognized, f.inReport = true, false
	if r.applied == "" { // the output of a command that writes nothing
		return nil
	}
	if err := report.CheckVersion(r.version); err != nil {
		return err
	}
	if r.truncated {
		f.cutShort = "is a truncated report; the function's log has all of the writes"
	}
	f.hasDryRun = f.hasDryRun || r.applied == "false"
	for _, c := range r.written {
		if err := f.addLine(&report.Line{Message: report.Tagged, Change: c}); err != nil {
			return err
		}
	}
	return nil
}

// checkElement refuses a number, a boolean or null in a list of records.
func checkElement(list string, data []byte) error {
	if !bytes.ContainsAny(data[:1], `{["`) {
		return stopError{fmt.Errorf("%s cannot hold %.20s", list, data)}
	}
	return nil
}

const onePage = "is one page of several: it has a token for the next; export without --max-items, --limit and --no-paginate"

// pageFormat reads an answer of CloudWatch Logs, and what it says about its own completeness.
type pageFormat struct {
	file                 *logFile
	hasNext, mayHaveNext bool
	status               string
	statistics           struct{ RecordsMatched float64 }
	results              int
}

func (p *pageFormat) isList(field string) bool { return field == "events" || field == "results" }

func (p *pageFormat) readElement(list string, data []byte) error {
	if err := checkElement(list, data); err != nil {
		return err
	}
	if data[0] == '[' {
		p.results++
	}
	return p.file.addRecord(data)
}

func (p *pageFormat) readField(name string) error {
	value, err := p.file.ReadValue()
	switch name { // a field of another type is not CloudWatch's, so the errors of Unmarshal are of no interest
	case "nextToken", "NextToken":
		p.hasNext = len(value) > len(`""`) && value[0] == '"'
	case "nextForwardToken":
		p.mayHaveNext = true
	case "status":
		_ = json.Unmarshal(value, &p.status)
	case "statistics":
		_ = json.Unmarshal(value, &p.statistics)
	}
	return err
}

func (p *pageFormat) end() error {
	f, matched := p.file, p.statistics.RecordsMatched
	f.recognized = true
	switch {
	case p.hasNext:
		f.cutShort = onePage
	case p.mayHaveNext:
		f.cutShort = `may be one page of several: get-log-events does not say; use "aws logs filter-log-events"`
	case p.status != "" && p.status != "Complete":
		f.cutShort = fmt.Sprintf("is only a part of the results: the query's status is %.20q", p.status)
	case matched > float64(p.results):
		f.cutShort = fmt.Sprintf("is one page of several: it has %d of the query's %.0f results; raise its limit, or query shorter periods", p.results, matched)
	}
	return nil
}

// logCSVHeader matches a line, before any JSON, that has the column "@message" or "message".
// A group holds the separator, which a spreadsheet may have changed.
var logCSVHeader = regexp.MustCompile(`(?i)\A(?:[^{\[]*?(?:([,;\t])|\n))? *"?@?message"? *(?:([,;\t])|\r?\n|\z)`)

// readCSV reads the export of Logs Insights or of the console's log viewer. head is its start.
func (f *logFile) readCSV(file text.File, head []byte) error {
	f.recognized = true
	separators := logCSVHeader.FindSubmatch(head)
	limited := &io.LimitedReader{R: file}
	rows := csv.NewReader(limited)
	rows.Comma, rows.FieldsPerRecord = rune(cmp.Or(string(separators[1]), string(separators[2]), ",")[0]), -1
	rows.TrimLeadingSpace = rows.Comma != '\t'
	for column := -1; f.bad < maxBadRecords; {
		limited.N = event.MaxSize
		row, err := rows.Read()
		syntax, isSyntax := errors.AsType[*csv.ParseError](err)
		switch {
		case limited.N == 0:
			return fmt.Errorf("%s: row %d is larger than the limit of %d MB", file.Name, f.exportRows+1, event.MaxSize>>20)
		case errors.Is(err, io.EOF):
			return nil
		case isSyntax:
			f.rejectRow(file, syntax.StartLine, fmt.Errorf("not valid CSV: %w", syntax.Err))
		case err != nil:
			return fmt.Errorf("%s: %w", file.Name, err)
		case column < 0:
			column = messageColumn(row)
		case strings.TrimSpace(strings.Join(row, "")) != "":
			f.exportRows++
			line, _ := rows.FieldPos(0)
			if column >= len(row) {
				f.rejectRow(file, line, errors.New("the row ends before its message"))
			} else if err := f.addMessage(row[column]); err != nil {
				f.rejectRow(file, line, err)
			}
		}
	}
	return fmt.Errorf("%s: gave up after %d bad records", file.Name, maxBadRecords)
}

// messageColumn prefers "@message", which has the whole log line. If both are there, "message" has only one field of that line.
func messageColumn(header []string) int {
	named := func(name string) int {
		return slices.IndexFunc(header, func(cell string) bool { return strings.EqualFold(strings.TrimSpace(cell), name) })
	}
	if column := named("@message"); column >= 0 {
		return column
	}
	return named("message")
}

func (f *logFile) rejectRow(file text.File, line int, err error) {
	f.bad++
	f.fail(fmt.Errorf("%s:%d: %w", file.Name, line, err))
}
