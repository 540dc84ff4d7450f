package config

import (
	"cmp"
	"iter"
	"maps"
	"slices"
)

// This file reads a spreadsheet of labels, and finds the row that counts for a resource. It opens no file.

// TableMatch is what a row is for, where an empty field matches everything.
// It also describes a resource, where an empty field is one that the resource lacks.
type TableMatch struct{ Account, Region, Cluster, Nodegroup, Namespace string }

// TableCell is the value that one row gives one key.
type TableCell struct {
	TableMatch
	Key, Value string
	Line       int
}

// Table is the rows of one file.
type Table struct {
	File   string // as the configuration names it
	labels map[string]*tableColumn
}

// tableColumn has the cells of one key.
type tableColumn struct {
	values map[TableMatch]cellValue
	// withNodegroup has the matches of the rows that name a node group, without that name.
	withNodegroup map[TableMatch]bool
}

type cellValue struct {
	text string
	line int
}

// Keys returns the keys that the table has a column for, sorted.
func (t *Table) Keys() []string { return slices.Sorted(maps.Keys(t.labels)) }

// For returns, for each key, the cell of the most specific row that matches a resource and has a value.
func (t *Table) For(resource TableMatch) (cells []TableCell) {
	for key, c := range t.labels {
		for m := range matchesOf(resource) {
			if v, ok := c.values[m]; ok {
				cells = append(cells, TableCell{m, key, v.text, v.line})
				break
			}
		}
	}
	return cells
}

// DependsOnNodegroup reports whether some node group of a cluster has a row of its own for the key.
func (t *Table) DependsOnNodegroup(key string, cluster TableMatch) bool {
	c := t.labels[key]
	if c == nil {
		return false
	}
	for m := range matchesOf(cluster) {
		if c.withNodegroup[m] {
			return true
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

// IsEmpty reports whether no cell has a value.
func (t *Table) IsEmpty() bool {
	for _, c := range t.labels {
		if len(c.values) > 0 {
			return false
		}
	}
	return true
}

// Cells returns all cells that have a value, by line and key. A cell that only repeats an earlier one is left out.
func (t *Table) Cells() (cells []TableCell) {
	for key, c := range t.labels {
		for m, v := range c.values {
			cells = append(cells, TableCell{m, key, v.text, v.line})
		}
	}
	slices.SortFunc(cells, func(a, b TableCell) int { return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Key, b.Key)) })
	return cells
}
