package config

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/text"
)

// This file has the setting "tables", and finds the row that counts for a resource.

// TableMatch is what a row is for, where an empty field matches everything.
// It also describes a resource, where an empty field is one that the resource lacks.
type TableMatch struct{ Account, Region, Cluster, Nodegroup, Namespace string }

// TableCell is the value that one row gives one key.
type TableCell struct {
	TableMatch
	Key, Value string
	Line       int
	Typed      string // the value before rename
}

// Table is the rows of one file. A function holds up to a million of them, so a row is kept as two
// strings, and its cells are made when they are asked for.
type Table struct {
	File    string     // as the configuration names it
	columns []string   // the names of the columns that give values
	keys    []tableKey // sorted by name
	rows    []tableRow // sorted by match, and then by line
}

type tableKey struct {
	name    string
	column  int // in the table's columns, and among a row's values
	costTag CostTag
}

type tableRow struct {
	match, values string // fields with fieldEnd between them
	line, offset  int32  // where the row starts in the file
}

// fieldEnd cannot be in a table's text.
const fieldEnd = "\x00"

// beforeNodegroup is the start of packed. The node group is last, so that the rows of a cluster's node groups stand together.
func (m TableMatch) beforeNodegroup() string {
	return m.Account + fieldEnd + m.Region + fieldEnd + m.Cluster + fieldEnd + m.Namespace + fieldEnd
}

func (m TableMatch) packed() string { return m.beforeNodegroup() + m.Nodegroup + fieldEnd }

// cellsOf returns the cells of a row that have a value.
func (t *Table) cellsOf(row tableRow) (cells []TableCell) {
	fields, values := strings.Split(row.match, fieldEnd), strings.Split(row.values, fieldEnd)
	m := TableMatch{Account: fields[0], Region: fields[1], Cluster: fields[2], Namespace: fields[3], Nodegroup: fields[4]}
	for _, key := range t.keys {
		if value := values[key.column]; value != "" {
			cells = append(cells, TableCell{m, key.name, key.costTag.Renamed(value), int(row.line), value})
		}
	}
	return cells
}

// cellsUnder yields the cells of the rows whose packed match starts with the prefix.
func (t *Table) cellsUnder(prefix string) iter.Seq[TableCell] {
	return func(yield func(TableCell) bool) {
		i, _ := slices.BinarySearchFunc(t.rows, prefix, func(row tableRow, prefix string) int { return strings.Compare(row.match, prefix) })
		for ; i < len(t.rows) && strings.HasPrefix(t.rows[i].match, prefix); i++ {
			for _, cell := range t.cellsOf(t.rows[i]) {
				if !yield(cell) {
					return
				}
			}
		}
	}
}

// Keys returns the keys that the table has a column for, sorted.
func (t *Table) Keys() (names []string) {
	for _, key := range t.keys {
		names = append(names, key.name)
	}
	return names
}

// For returns, for each key, the cell of the most specific row that matches a resource and has a value.
func (t *Table) For(resource TableMatch) (cells []TableCell) {
	for m := range matchesOf(resource) {
		for cell := range t.cellsUnder(m.packed()) {
			if !slices.ContainsFunc(cells, func(found TableCell) bool { return found.Key == cell.Key }) {
				cells = append(cells, cell)
			}
		}
	}
	return cells
}

// DependsOnNodegroup reports whether some node group of a cluster has a row of its own for the key.
func (t *Table) DependsOnNodegroup(key string, cluster TableMatch) bool {
	for m := range matchesOf(cluster) {
		for cell := range t.cellsUnder(m.beforeNodegroup()) {
			if cell.Key == key && cell.Nodegroup != "" {
				return true
			}
		}
	}
	return false
}

// matchesOf yields every match that fits a resource, the most specific first.
func matchesOf(resource TableMatch) iter.Seq[TableMatch] {
	namedOrNot := func(name string) []string { return slices.Compact([]string{name, ""}) }
	return func(yield func(TableMatch) bool) {
		for _, namespace := range namedOrNot(resource.Namespace) {
			for _, nodegroup := range namedOrNot(resource.Nodegroup) {
				for _, cluster := range namedOrNot(resource.Cluster) {
					for _, account := range namedOrNot(resource.Account) {
						if !yield(TableMatch{account, resource.Region, cluster, nodegroup, namespace}) || !yield(TableMatch{account, "", cluster, nodegroup, namespace}) {
							return
						}
					}
				}
			}
		}
	}
}

// Cells returns all cells that have a value, by line and key. A cell that only repeats an earlier one is left out.
func (t *Table) Cells() []TableCell {
	cells := slices.Collect(t.cellsUnder(""))
	slices.SortStableFunc(cells, func(a, b TableCell) int { return cmp.Compare(a.Key, b.Key) }) // this puts a repeat after its first cell
	cells = slices.CompactFunc(cells, func(a, b TableCell) bool { return a.Key == b.Key && a.TableMatch == b.TableMatch })
	slices.SortFunc(cells, func(a, b TableCell) int { return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Key, b.Key)) })
	return cells
}

// tableEntry is one item of the setting "tables". It says what a file's columns mean.
type tableEntry struct {
	file   node
	match  TableMatch // the name of each field's column, or ""
	labels []pair     // each key, with the name of its column
}

func (d *decoder) tableEntry(n node) error {
	var e tableEntry
	err := n.fields(map[string]func(node) error{
		"file": func(n node) error {
			e.file = n
			_, err := nameOf(n)
			return err
		},
		"match": func(n node) error {
			return n.fields(map[string]func(node) error{
				"account": into(&e.match.Account, nameOf), "region": into(&e.match.Region, nameOf), "cluster": into(&e.match.Cluster, nameOf),
				"nodegroup": into(&e.match.Nodegroup, nameOf), "namespace": into(&e.match.Namespace, nameOf),
			})
		},
		"labels": into(&e.labels, d.tableLabels),
	})
	if err == nil && (e.file.Node == nil || e.match == TableMatch{} || len(e.labels) == 0) {
		err = n.errorf("a table needs file, match and labels")
	}
	d.tables = append(d.tables, e)
	return err
}

// nameOf decodes the name of a file or a column.
func nameOf(n node) (string, error) {
	if n.isNull() || strings.TrimSpace(n.Value) == "" {
		return "", n.wrongType("a name")
	}
	return n.Value, nil
}

func (d *decoder) tableLabels(n node) ([]pair, error) {
	labels, err := n.entries()
	for _, p := range labels {
		_, nameErr := nameOf(p.value)
		if err := cmp.Or(checkPlainKey(p.key), nameErr, d.checkLabel(pair{p.key, p.value.blank()})); err != nil {
			return nil, err
		}
	}
	return labels, err
}

// MaxTableSize is the most bytes that a table has, in UTF-8.
const MaxTableSize = 5 << 20

// These limits are for all tables together. Within them, the tagger starts in its 256 MB.
const (
	maxTablesSize = 15 << 20
	maxRows       = 1_000_000
	maxCells      = 5_000_000
)

// tablesSize counts what has been read of all tables. A row has a cell for each key of its table.
type tablesSize struct{ bytes, rows, cells int }

func (s tablesSize) check() error {
	const advice = "a function has no memory for more, so take out the rows and columns that are not needed"
	switch {
	case s.bytes > maxTablesSize:
		return fmt.Errorf("the tables have more than %d MB together; %s", maxTablesSize>>20, advice)
	case s.rows > maxRows:
		return fmt.Errorf("the tables have more than %d rows together; %s", maxRows, advice)
	case s.cells > maxCells:
		return fmt.Errorf("the tables have more than %d cells for labels together; %s", maxCells, advice)
	}
	return nil
}

// readTables reads the files of the tables. The cost tags must be known by then.
func (d *decoder) readTables(src Sources) error {
	var size tablesSize
	for _, e := range d.tables {
		t := d.newTable(e)
		d.Tables = append(d.Tables, t)
		if src.SkipTables {
			continue
		}
		data, err := src.readTable(e.file.Value)
		size.bytes += len(data)
		if err := cmp.Or(err, size.check()); err != nil {
			return e.file.errorf("cannot read the table %s: %v", e.file.Value, err)
		}
		if err := d.parseTable(t, e.match, data, &size); err != nil {
			return err
		}
		if len(t.rows) == 0 {
			d.warnings = append(d.warnings, e.file.errorf("the table %s has no row with a value, so it gives no label", t.File))
		}
	}
	return nil
}

// newTable returns a table without rows.
func (d *decoder) newTable(e tableEntry) *Table {
	t := &Table{File: e.file.Value}
	for _, label := range e.labels {
		key, column := label.key.Value, label.value.Value
		if !slices.Contains(t.columns, column) {
			t.columns = append(t.columns, column)
		}
		t.keys = append(t.keys, tableKey{key, slices.Index(t.columns, column), d.CostTags[key]})
	}
	slices.SortFunc(t.keys, func(a, b tableKey) int { return cmp.Compare(a.name, b.name) })
	return t
}

func (src Sources) readTable(name string) ([]byte, error) {
	open := src.OpenTable
	if open == nil {
		open = func(name string) (io.ReadCloser, error) { return os.Open(text.Beside(src.File, name)) }
	}
	f, err := open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return text.ReadUpTo(f, MaxTableSize)
}

// checkTables refuses a column that could never count.
func (d *decoder) checkTables() error {
	for _, e := range d.tables {
		for _, label := range e.labels {
			if _, ok := d.CloudLabels[label.key.Value]; ok {
				return label.key.errorf("cloudLabels has %.60q too, so %s would never count; for a default, give the table a row whose other cells are empty", label.key.Value, e.file.Value)
			}
		}
	}
	return nil
}
