package config

import (
	"cmp"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/clustertag/clustertag/pkg/text"
)

// tableEntry is one item of the setting "tables".
type tableEntry struct {
	layout TableLayout
	file   node
	keys   []node
}

func (d *decoder) tableEntry(n node) error {
	var e tableEntry
	m := &e.layout.Match
	err := n.fields(map[string]func(node) error{
		"file": func(n node) error {
			e.file = n
			return nameInto(&e.layout.File)(n)
		},
		"match": func(n node) error {
			return n.fields(map[string]func(node) error{
				"account": nameInto(&m.Account), "region": nameInto(&m.Region), "cluster": nameInto(&m.Cluster),
				"nodegroup": nameInto(&m.Nodegroup), "namespace": nameInto(&m.Namespace),
			})
		},
		"labels": func(n node) error { return d.tableLabels(&e, n) },
	})
	if err == nil && (e.layout.File == "" || *m == TableMatch{} || len(e.keys) == 0) {
		err = n.errorf("a table needs file, match and labels")
	}
	d.tables = append(d.tables, e)
	return err
}

// nameInto returns a decoder of the name of a file or a column.
func nameInto(name *string) func(node) error {
	return func(n node) error {
		if n.shape != scalar || n.isNull || strings.TrimSpace(n.text) == "" {
			return n.wrongType("a name")
		}
		*name = n.text
		return nil
	}
}

func (d *decoder) tableLabels(e *tableEntry, n node) error {
	pairs, err := n.entries()
	e.layout.Labels = map[string]string{}
	for _, p := range pairs {
		var column string
		if err := cmp.Or(checkPlainKey(p.key), nameInto(&column)(p.value)); err != nil {
			return err
		}
		if err := d.checkLabel(pair{p.key, node{place: p.value.place}}); err != nil {
			return err
		}
		e.layout.Labels[p.key.text] = column
		e.keys = append(e.keys, p.key)
	}
	return err
}

// readTables reads the files of the tables. The cost tags must be known by then.
func (d *decoder) readTables(src Sources) error {
	for _, e := range d.tables {
		text, err := readTable(src, e.layout.File)
		if err != nil {
			return e.file.errorf("cannot read the table %s: %v", e.layout.File, err)
		}
		e.layout.Value = d.allowedValue
		e.layout.Warn = func(warning error) { d.warnings = append(d.warnings, warning) }
		t, err := ParseTable(e.layout, text)
		if err != nil {
			return err
		}
		if t.IsEmpty() {
			d.warnings = append(d.warnings, e.file.errorf("the table %s has no row with a value, so it gives no label", e.layout.File))
		}
		d.Tables = append(d.Tables, t)
	}
	return nil
}

func readTable(src Sources, name string) ([]byte, error) {
	f, err := src.openTable(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return text.ReadUpTo(f, MaxTableSize)
}

func (src Sources) openTable(name string) (io.ReadCloser, error) {
	switch {
	case src.OpenTable != nil:
		return src.OpenTable(name)
	case src.File == dataVariable:
		return nil, errors.New("a configuration in a variable has no folder to find it in; give the configuration as a file")
	}
	return os.Open(text.Beside(src.File, name))
}

// checkTables refuses a column that could never count.
func (d *decoder) checkTables() error {
	for _, e := range d.tables {
		for _, key := range e.keys {
			if _, ok := d.CloudLabels[key.text]; ok {
				return key.errorf("cloudLabels has %.60q too, so %s would never count; for a default, give the table a row whose other cells are empty", key.text, e.layout.File)
			}
		}
	}
	return nil
}
