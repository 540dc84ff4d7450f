package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// tableHeader is the row that names the columns.
type tableHeader struct {
	separator rune
	line      int
	width     int
	index     map[string]int // of each column that the layout names
	repeated  error          // a named column stands in the row twice
}

// columnNames returns the distinct names of the columns that are read.
func (l TableLayout) columnNames() []string {
	names := slices.AppendSeq([]string{l.Match.Account, l.Match.Region, l.Match.Cluster, l.Match.Nodegroup, l.Match.Namespace}, maps.Values(l.Labels))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// findHeader returns the first row that has all of the named columns, with any of the separators.
func findHeader(l TableLayout, content string) (tableHeader, error) {
	names := l.columnNames()
	best := tableHeader{line: 1}
	for _, separator := range ",;\t" {
		r := newTableReader(content, separator)
		for {
			record, err := r.Read()
			if err != nil {
				break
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
						h.repeated = fmt.Errorf("%s:%d:%d: the header has the column %q twice", l.File, line, column, name)
					}
					h.index[name] = i
				}
			}
			if len(h.index) > len(best.index) || len(h.index) == len(names) {
				best = h
			}
		}
	}
	return best, cmp.Or(missingColumns(l.File, names, best), best.repeated)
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
