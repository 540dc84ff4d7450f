package config

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/text"
)

// This file reads the CSV that a spreadsheet has saved, and refuses what was damaged on the way.

// maxFaults is how many faults one error names.
const maxFaults = 10

type tableParser struct {
	*decoder
	match   TableMatch // the name of each field's column
	content string
	header  tableHeader
	table   *Table

	reader *csv.Reader
	record []string
	line   int // where the record starts
	faults []tableFault
	warned map[string]bool
}

type tableFault struct {
	line    int // where its row starts
	message string
}

// parseTable reads a table's rows, and adds them to size. Its error names the line, column and cause of each fault.
func (d *decoder) parseTable(t *Table, match TableMatch, data []byte, size *tablesSize) error {
	p := tableParser{decoder: d, match: match, table: t, warned: map[string]bool{}}
	// Excel's "CSV (Macintosh)" ends a line with a carriage return alone.
	p.content = strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n")
	err := checkEncoding(t.File, p.content)
	if err != nil {
		return err
	}
	p.header, err = findHeader(t.File, p.content, p.namedColumns())
	if err != nil {
		return err
	}
	if err := checkQuotes(t.File, p.content, p.header); err != nil {
		return err
	}
	if err := p.readRows(size); err != nil {
		return err
	}
	p.dropRepeatedRows()
	return p.faultsAsError()
}

// namedColumns returns the distinct names of all columns that are read.
func (p *tableParser) namedColumns() []string {
	m := p.match
	names := append([]string{m.Account, m.Region, m.Cluster, m.Nodegroup, m.Namespace}, p.table.columns...)
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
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

// maxColumns is as many as a sheet of Excel has. To read a row of millions takes more memory than a function has.
const maxColumns = 16_384

// checkWidth takes the record that the reader has just read.
func checkWidth(file string, r *csv.Reader, record []string) error {
	if len(record) <= maxColumns {
		return nil
	}
	line, column := r.FieldPos(maxColumns)
	return fmt.Errorf("%s:%d:%d: the row has more than %d cells; take out the columns that are not needed", file, line, column, maxColumns)
}

// tableHeader is the row that names the columns.
type tableHeader struct {
	separator rune
	line      int
	width     int
	index     map[string]int // of each column that the configuration names
	repeated  error          // a named column stands in the row twice
}

// findHeader returns the first row that has all of the named columns, with any of the separators.
func findHeader(file, content string, names []string) (tableHeader, error) {
	best := tableHeader{line: 1}
	for _, separator := range ",;\t" {
		r := newTableReader(content, separator)
		for {
			record, err := r.Read()
			if err != nil {
				break
			}
			if err := checkWidth(file, r, record); err != nil {
				return best, err
			}
			h := tableHeader{separator: separator, width: len(record), index: map[string]int{}}
			h.line, _ = r.FieldPos(0)
			if len(best.index) == len(names) && h.line >= best.line {
				break
			}
			for i, cell := range record {
				for _, name := range names {
					if !sameName(cell, name) {
						continue
					}
					if _, seen := h.index[name]; seen {
						line, column := r.FieldPos(i)
						h.repeated = fmt.Errorf("%s:%d:%d: the header has the column %q twice", file, line, column, name)
					}
					h.index[name] = i
				}
			}
			if len(h.index) > len(best.index) || len(h.index) == len(names) {
				best = h
			}
		}
	}
	return best, cmp.Or(missingColumns(file, names, best), best.repeated)
}

// sameName ignores letter case, and the spaces and line breaks that a heading is laid out with.
func sameName(a, b string) bool {
	return strings.EqualFold(strings.Join(strings.Fields(a), " "), strings.Join(strings.Fields(b), " "))
}

func missingColumns(file string, names []string, nearest tableHeader) error {
	var missing []string
	for _, name := range names {
		if _, ok := nearest.index[name]; !ok {
			missing = append(missing, strconv.Quote(name))
		}
	}
	switch len(missing) {
	case 0:
		return nil
	case len(names):
		return fmt.Errorf(`%s:1:1: no row has the columns %s, with a comma, a semicolon or a tab between them; correct their names, or save the file as "CSV UTF-8"`,
			file, strings.Join(missing, ", "))
	}
	return fmt.Errorf("%s:%d:1: no row has all of the named columns; this one lacks %s", file, nearest.line, strings.Join(missing, ", "))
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

func (p *tableParser) readRows(size *tablesSize) error {
	p.reader = newTableReader(p.content, p.header.separator)
	for len(p.faults) < maxFaults {
		offset := p.reader.InputOffset()
		var err error
		p.record, err = p.reader.Read()
		if err != nil {
			break
		}
		if err := checkWidth(p.table.File, p.reader, p.record); err != nil {
			return err
		}
		p.line, _ = p.reader.FieldPos(0)
		if p.line <= p.header.line {
			continue
		}
		match, values, ok := p.readRow()
		if !ok {
			continue
		}
		size.rows++
		size.cells += len(p.table.keys)
		if err := size.check(); err != nil {
			return fmt.Errorf("%s: %w", p.place(0), err)
		}
		packed := match + values // one allocation, which keeps none of the row's other columns alive
		p.table.rows = append(p.table.rows, tableRow{packed[:len(match)], packed[len(match):], int32(p.line), int32(offset)})
	}
	return nil
}

// readRow returns the record's match and values, packed. ok is false if it has no value, or its match has a fault.
func (p *tableParser) readRow() (match, values string, ok bool) {
	for i := p.header.width; i < len(p.record); i++ {
		if strings.TrimSpace(p.record[i]) != "" {
			p.faults = append(p.faults, tableFault{p.line, fmt.Sprintf("%s: the row has more cells than the header; put quotes around a cell that has %q in it", p.place(i), p.header.separator)})
			return "", "", false
		}
	}
	if !slices.ContainsFunc(p.table.columns, func(column string) bool { return p.text(column) != "" }) {
		return "", "", false
	}
	faultsBefore, columns := len(p.faults), p.match
	m := TableMatch{
		Account: p.cell(columns.Account, accountColumn), Region: p.cell(columns.Region, regionColumn),
		Cluster: p.name(columns.Cluster), Nodegroup: p.name(columns.Nodegroup), Namespace: p.name(columns.Namespace),
	}
	if len(p.faults) > faultsBefore {
		return "", "", false
	}
	texts := make([]string, len(p.table.columns))
	for _, key := range p.table.keys {
		texts[key.column] = p.value(key.name, p.table.columns[key.column])
	}
	return m.packed(), strings.Join(texts, fieldEnd), true
}

// dropRepeatedRows sorts the rows, and drops each that only repeats earlier ones. Two values for one match and key are a fault.
func (p *tableParser) dropRepeatedRows() {
	t := p.table
	slices.SortFunc(t.rows, func(a, b tableRow) int { return cmp.Or(strings.Compare(a.match, b.match), cmp.Compare(a.line, b.line)) })
	kept := t.rows[:0]
	firstCells := map[string]TableCell{} // of the latest match, by key
	for i, row := range t.rows {
		isFirst := len(kept) == 0 || kept[len(kept)-1].match != row.match
		isLast := i == len(t.rows)-1 || t.rows[i+1].match != row.match
		if isFirst && isLast { // most rows are alone, and making their cells would slow the start
			kept = append(kept, row)
			continue
		}
		isNeeded := false
		for _, cell := range t.cellsOf(row) {
			first, ok := firstCells[cell.Key]
			if !ok || first.TableMatch != cell.TableMatch {
				firstCells[cell.Key], isNeeded = cell, true
			} else if first.Value != cell.Value && len(p.faults) < maxFaults {
				p.addConflict(row, cell, first)
			}
		}
		if isNeeded {
			kept = append(kept, row)
		}
	}
	t.rows = kept
}

// addConflict reads the row again, as the places of its cells are not kept.
func (p *tableParser) addConflict(row tableRow, cell, first TableCell) {
	r := newTableReader(p.content[row.offset:], p.header.separator)
	_, _ = r.Read() // the row has been read before
	key := p.table.keys[slices.Index(p.table.Keys(), cell.Key)]
	name := p.table.columns[key.column]
	firstLine, _ := r.FieldPos(0)
	line, column := r.FieldPos(p.header.index[name])
	p.faults = append(p.faults, tableFault{cell.Line, fmt.Sprintf("%s:%d:%d: in the column %q, line %d has %.60q, but line %d has %.60q for the same match",
		p.table.File, cell.Line+line-firstLine, column, name, cell.Line, cell.Value, first.Line, first.Value)})
}

func (p *tableParser) faultsAsError() error {
	if len(p.faults) == 0 {
		return nil
	}
	slices.SortStableFunc(p.faults, func(a, b tableFault) int { return cmp.Compare(a.line, b.line) })
	var messages []string
	for _, fault := range p.faults {
		messages = append(messages, fault.message)
	}
	if len(messages) >= maxFaults {
		messages = append(messages, "the rest of the file was not checked")
	}
	return errors.New(strings.Join(messages, "; "))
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
		p.faults = append(p.faults, tableFault{p.line, p.about(column, err.Error())})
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

// value returns the value of a key, before it is renamed.
func (p *tableParser) value(key, column string) string {
	value := p.cell(column, func(text string) (string, error) { return text, p.CostTags.check(key, text) })
	if strings.ContainsAny(p.CostTags[key].Renamed(value), "{}") {
		p.warnOnce(column, "a table has no placeholders, so the braces are written as they are")
	}
	return value
}

func (p *tableParser) warnOnce(column, message string) {
	if !p.warned[message] {
		p.warned[message] = true
		p.warnings = append(p.warnings, errors.New(p.about(column, message)))
	}
}

func (p *tableParser) place(index int) string {
	line, column := p.reader.FieldPos(index)
	return fmt.Sprintf("%s:%d:%d", p.table.File, line, column)
}

// about puts the place of the row's cell in a column before a message.
func (p *tableParser) about(column, message string) string {
	return fmt.Sprintf("%s: in the column %q, %s", p.place(p.header.index[column]), column, message)
}

// These are compiled only once a cell may match, which keeps a function's cold start short.
var (
	shortenedNumber  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9]([.,][0-9]+)?[Ee]\+[0-9]+$`) })
	spreadsheetError = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(#N/A|#NV|#NAME\?|#[A-Z/0]+!|###+|Err:[0-9]+)$`) })
)

// checkDamage refuses a cell in which a spreadsheet has put something else than what its author typed.
func checkDamage(text string) error {
	switch {
	case strings.Contains(text, "+") && shortenedNumber().MatchString(text):
		return fmt.Errorf("%.60q is a number that has lost digits; format the column as text, and enter it again", text)
	case strings.ContainsAny(text, "#:") && spreadsheetError().MatchString(text):
		return fmt.Errorf("%.60q is the spreadsheet's error, not a value", text)
	case strings.HasPrefix(text, "="):
		return fmt.Errorf("%.60q is a formula; format the column as text, and save its values", text)
	case strings.ContainsRune(text, utf8.RuneError):
		return fmt.Errorf(`%.60q has a character that an earlier conversion lost; type it again, and save the file as "CSV UTF-8"`, text)
	case strings.ContainsFunc(text, isInvisible):
		return fmt.Errorf("%+.60q has a line break or an invisible character", text)
	}
	return nil
}

// isInvisible leaves out the joiners that some scripts need.
func isInvisible(r rune) bool { return unicode.IsControl(r) || r == '\u200b' || r == '\ufeff' }

// accountColumn returns an id of 12 digits. A spreadsheet drops leading zeros, and AWS's console shows an id with dashes.
func accountColumn(text string) (string, error) {
	id := strings.ReplaceAll(text, "-", "")
	parts := strings.Split(text, "-")
	inGroupsOfFour := len(parts) == 3 && len(parts[1]) == 4 && len(parts[2]) == 4 // a date is not
	if len(id) < 12 && (len(parts) == 1 || inGroupsOfFour) {
		id = strings.Repeat("0", 12-len(id)) + id
	}
	if !resource.IsAccount(id) {
		return "", fmt.Errorf("%.60q is not an account id; format the column as text, with the 12 digits in each cell", text)
	}
	return id, nil
}

func regionColumn(text string) (string, error) {
	if !resource.IsRegion(text) {
		return "", fmt.Errorf("%.60q is not a region, such as us-east-1", text)
	}
	return text, nil
}
