// Package table reads a spreadsheet of labels, and finds the row that counts for a resource. It opens no file.
package table

import (
	"cmp"
	"iter"
	"maps"
	"slices"
)

// Match is what a row is for, where an empty field matches everything.
// It also describes a resource, where an empty field is one that the resource lacks.
type Match struct{ Account, Region, Cluster, Nodegroup, Namespace string }

// Cell is the value that one row gives one key.
type Cell struct {
	Match
	Key, Value string
	Line       int
}

// Table is the rows of one file.
type Table struct {
	File   string // as the configuration names it
	labels map[string]*column
}

// column has the cells of one key.
type column struct {
	values map[Match]value
	// withNodegroup has the matches of the rows that name a node group, without that name.
	withNodegroup map[Match]bool
}

type value struct {
	text string
	line int
}

// Keys returns the keys that the table has a column for, sorted.
func (t *Table) Keys() []string { return slices.Sorted(maps.Keys(t.labels)) }

// For returns, for each key, the cell of the most specific row that matches a resource and has a value.
func (t *Table) For(resource Match) (cells []Cell) {
	for key, c := range t.labels {
		for m := range matchesOf(resource) {
			if v, ok := c.values[m]; ok {
				cells = append(cells, Cell{m, key, v.text, v.line})
				break
			}
		}
	}
	return cells
}

// DependsOnNodegroup reports whether some node group of a cluster has a row of its own for the key.
func (t *Table) DependsOnNodegroup(key string, cluster Match) bool {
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
func matchesOf(resource Match) iter.Seq[Match] {
	namedOrNot := func(name string) []string { return slices.Compact([]string{name, ""}) }
	return func(yield func(Match) bool) {
		for _, namespace := range namedOrNot(resource.Namespace) {
			for _, nodegroup := range namedOrNot(resource.Nodegroup) {
				for _, cluster := range namedOrNot(resource.Cluster) {
					for _, account := range namedOrNot(resource.Account) {
						if !yield(Match{account, resource.Region, cluster, nodegroup, namespace}) || !yield(Match{account, "", cluster, nodegroup, namespace}) {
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
func (t *Table) Cells() (cells []Cell) {
	for key, c := range t.labels {
		for m, v := range c.values {
			cells = append(cells, Cell{m, key, v.text, v.line})
		}
	}
	slices.SortFunc(cells, func(a, b Cell) int { return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Key, b.Key)) })
	return cells
}
