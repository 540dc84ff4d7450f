package config

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/clustertag/clustertag/pkg/text"
)

// MaxTableSize is the most bytes that a table has, in UTF-8.
const MaxTableSize = 5 << 20

// maxFaults is how many faults one error names.
const maxFaults = 10

// TableLayout says what a file's columns mean.
type TableLayout struct {
	File   string
	Match  TableMatch        // the name of each field's column, or ""
	Labels map[string]string // the name of each key's column

	// Value returns what is written for a cell's text, or why that text is wrong.
	Value func(key, text string) (string, error)
	// Warn gets the first cell of each kind that may not mean what its author thinks.
	Warn func(error)
}

// ParseTable reads a table. Its error names the line, column and cause of each fault.
func ParseTable(layout TableLayout, text []byte) (*Table, error) {
	// Excel's "CSV (Macintosh)" ends a line with a carriage return alone.
	content := strings.ReplaceAll(strings.ReplaceAll(string(text), "\r\n", "\n"), "\r", "\n")
	if err := checkEncoding(layout.File, content); err != nil {
		return nil, err
	}
	h, err := findHeader(layout, content)
	if err != nil {
		return nil, err
	}
	if err := checkQuotes(layout.File, content, h); err != nil {
		return nil, err
	}
	p := tableParser{TableLayout: layout, header: h, reader: newTableReader(content, h.separator), warned: map[string]bool{}}
	p.table = &Table{File: layout.File, labels: map[string]*tableColumn{}}
	for key := range layout.Labels {
		p.table.labels[key] = &tableColumn{values: map[TableMatch]cellValue{}, withNodegroup: map[TableMatch]bool{}}
	}
	p.readRows()
	if len(p.faults) > 0 {
		return nil, errors.New(strings.Join(p.faults, "; "))
	}
	return p.table, nil
}

func checkEncoding(file, content string) error {
	for offset, r := range content {
		isInvalid := r == utf8.RuneError && !strings.HasPrefix(content[offset:], string(utf8.RuneError))
		if isInvalid || r == 0 {
			line, column := text.Position(1, 1, []byte(content), offset)
			return fmt.Errorf(`%s:%d:%d: this is a workbook, or text that is not in UTF-8 or UTF-16; save it as "CSV UTF-8"`, file, line, column)
		}
	}
	return nil
}

// newTableReader returns a reader that takes a quote inside a cell as text. It then has no error but io.EOF.
func newTableReader(content string, separator rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(content))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.ReuseRecord = separator, -1, true, true
	r.TrimLeadingSpace = separator != '\t' // or it would drop empty cells
	return r
}

// checkQuotes refuses a quote that opens a cell and does not close it. Such a cell would swallow the rows after it.
func checkQuotes(file, content string, h tableHeader) error {
	r := newTableReader(content, h.separator)
	r.LazyQuotes = false
	for {
		_, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		fault, ok := errors.AsType[*csv.ParseError](err)
		if ok && errors.Is(err, csv.ErrQuote) && fault.Line >= h.line {
			return fmt.Errorf("%s:%d:%d: a cell that starts with a quote on line %d does not end with one; inside such a cell, write a quote twice",
				file, fault.Line, fault.Column, fault.StartLine)
		}
	}
}

type tableParser struct {
	TableLayout
	header tableHeader
	reader *csv.Reader
	record []string
	table  *Table
	faults []string
	warned map[string]bool
}

func (p *tableParser) readRows() {
	keys := slices.Sorted(maps.Keys(p.Labels))
	for len(p.faults) < maxFaults {
		var err error
		p.record, err = p.reader.Read()
		if err != nil {
			return
		}
		line, _ := p.reader.FieldPos(0)
		if line > p.header.line {
			p.readRow(line, keys)
		}
	}
	p.faults = append(p.faults, "the rest of the file was not checked")
}

func (p *tableParser) readRow(line int, keys []string) {
	for i := p.header.width; i < len(p.record); i++ {
		if strings.TrimSpace(p.record[i]) != "" {
			p.faults = append(p.faults, fmt.Sprintf("%s: the row has more cells than the header; put quotes around a cell that has %q in it", p.place(i), p.header.separator))
			return
		}
	}
	hasValue := slices.ContainsFunc(keys, func(key string) bool { return p.text(p.Labels[key]) != "" })
	if !hasValue {
		return
	}
	faultsBefore := len(p.faults)
	m := TableMatch{
		Account: p.cell(p.Match.Account, accountColumn), Region: p.cell(p.Match.Region, regionColumn),
		Cluster: p.name(p.Match.Cluster), Nodegroup: p.name(p.Match.Nodegroup), Namespace: p.name(p.Match.Namespace),
	}
	if len(p.faults) > faultsBefore {
		return
	}
	for _, key := range keys {
		p.readValue(m, key, line)
	}
}

func (p *tableParser) readValue(m TableMatch, key string, line int) {
	name := p.Labels[key]
	text := p.cell(name, func(text string) (string, error) { return p.Value(key, text) })
	if text == "" {
		return
	}
	if strings.ContainsAny(text, "{}") {
		p.warnOnce(name, "a table has no placeholders, so the braces are written as they are")
	}
	c := p.table.labels[key]
	earlier, isRepeated := c.values[m]
	if isRepeated && earlier.text != text {
		p.faults = append(p.faults, p.errorf(name, "line %d has %.60q, but line %d has %.60q for the same match", line, text, earlier.line, earlier.text).Error())
	}
	if !isRepeated {
		c.values[m] = cellValue{text, line}
	}
	if m.Nodegroup != "" {
		m.Nodegroup = ""
		c.withNodegroup[m] = true
	}
}

// text returns the row's cell in a column. Spreadsheets leave out the empty cells at the end of a row.
func (p *tableParser) text(column string) string {
	i, ok := p.header.index[column]
	if !ok || i >= len(p.record) {
		return ""
	}
	return strings.TrimSpace(p.record[i])
}

// cell returns the row's cell in a column as read converts it. If that fails, it records the fault and returns "".
func (p *tableParser) cell(column string, read func(string) (string, error)) string {
	text := p.text(column)
	if text == "" {
		return ""
	}
	err := checkDamage(text)
	if err == nil {
		text, err = read(text)
	}
	if err != nil {
		p.faults = append(p.faults, p.errorf(column, "%v", err).Error())
		return ""
	}
	return text
}

// name returns the name of a cluster, node group or namespace.
func (p *tableParser) name(column string) string {
	name := p.cell(column, func(text string) (string, error) { return text, nil })
	if strings.Contains(name, "*") {
		p.warnOnce(column, "a cell is exact, so its * matches nothing else; an empty cell matches everything")
	}
	return name
}

func (p *tableParser) warnOnce(column, message string) {
	if !p.warned[message] {
		p.warned[message] = true
		p.Warn(p.errorf(column, "%s", message))
	}
}

func (p *tableParser) place(index int) string {
	line, column := p.reader.FieldPos(index)
	return fmt.Sprintf("%s:%d:%d", p.File, line, column)
}

func (p *tableParser) errorf(column, format string, args ...any) error {
	return fmt.Errorf("%s: in the column %q, %s", p.place(p.header.index[column]), column, fmt.Sprintf(format, args...))
}
