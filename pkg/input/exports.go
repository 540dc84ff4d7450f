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

// This file takes the function's log lines out of what CloudWatch's console and the AWS CLI export.

// addExported reads a JSON value that is a log line, or holds one. It ignores any other.
func (f *logFile) addExported(data []byte) error {
	var text string
	var cells []json.RawMessage
	var object struct {
		Level, Message string
		Insights       json.RawMessage `json:"@message"`
		Field, Value   string          // a cell of get-query-results
	}
	switch {
	case json.Unmarshal(data, &text) == nil:
		return f.addMessage(text)
	case json.Unmarshal(data, &cells) == nil:
		for _, cell := range cells {
			if cell[0] != '{' {
				continue
			}
			if err := f.addExported(cell); err != nil {
				return err
			}
		}
		return nil
	case json.Unmarshal(data, &object) != nil:
		return nil
	case object.Insights != nil:
		f.recognized, f.exportRows = true, f.exportRows+1
		return f.addExported(object.Insights)
	case object.Field == "@message":
		return f.addMessage(object.Value)
	}
	meaning, err := f.journal.AddLine(object.Message, data)
	f.has[meaning] = true
	if object.Level != "" || meaning != report.Nothing || err != nil {
		f.recognized = true
		return err
	}
	return f.addMessage(object.Message) // CloudWatch's record of a line
}

// addMessage reads the text of a log event. Lambda's own are not JSON.
func (f *logFile) addMessage(text string) error {
	start := strings.Index(text, "{")
	if start < 0 || strings.TrimSpace(text[:start]) != "" {
		start = f.findInText([]byte(text))
		if start < 0 {
			return nil
		}
	}
	line := jsontext.Value(text[start:])
	if !line.IsValid(jsontext.AllowDuplicateNames(true)) {
		return errors.New("the message is not valid JSON")
	}
	return f.addExported(line)
}

// lineField matches a field of a line that undo reads.
var lineField = regexp.MustCompile(`"(intent|account|resource|status)": ?"`)

// findInText is findJSON that notes what the text before the JSON says about the file.
func (f *logFile) findInText(line []byte) int {
	start, text := findJSON(line), line
	if start >= 0 {
		text = line[:start]
	}
	if bytes.HasPrefix(text, []byte("NEXTTOKEN\t")) {
		f.cutShort = onePage
	}
	if bytes.Contains(text, []byte(`":`)) && lineField.Match(text) {
		f.hasScraps = true
	}
	return start
}

const onePage = "is one page of several: it has a token for the next; export without --max-items, --limit and --no-paginate"

// page is what an answer of CloudWatch Logs says about its own completeness.
type page struct {
	hasNext, mayHaveNext bool
	status               string
	matched              float64
	results              int
}

func (p *page) readField(name string, value []byte) {
	switch name { // a field of another type is not CloudWatch's, so errors are of no interest
	case "nextToken", "NextToken":
		p.hasNext = len(value) > len(`""`) && value[0] == '"'
	case "nextForwardToken":
		p.mayHaveNext = true
	case "status":
		_ = json.Unmarshal(value, &p.status)
	case "statistics":
		var statistics struct{ RecordsMatched float64 }
		_ = json.Unmarshal(value, &statistics)
		p.matched = statistics.RecordsMatched
	}
}

// cutShort says why the answer is not the whole log, or is "".
func (p *page) cutShort() string {
	switch {
	case p.hasNext:
		return onePage
	case p.mayHaveNext:
		return `may be one page of several: get-log-events does not say; use "aws logs filter-log-events"`
	case p.status != "" && p.status != "Complete":
		return fmt.Sprintf("is only a part of the results: the query's status is %.20q", p.status)
	case p.matched > float64(p.results):
		return fmt.Sprintf("is one page of several: it has %d of the query's %.0f results; raise its limit, or query shorter periods", p.results, p.matched)
	}
	return ""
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
