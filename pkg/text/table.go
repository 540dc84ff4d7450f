package text

import (
	"encoding/csv"
	"fmt"
	"io"
	"strings"
)

// This file prints tables whose cells may hold users' text.

// PrintRow prints one line of tab-separated cells, each as plain text. It is for a writer that reports errors when it is flushed.
func PrintRow(w io.Writer, cells ...string) {
	fmt.Fprintln(w, strings.Join(escapeAll(cells, Safe), "\t"))
}

// WriteCSV prints rows, with no cell that a spreadsheet would take for a formula.
func WriteCSV(w io.Writer, rows [][]string) error {
	out := csv.NewWriter(w)
	for _, row := range rows {
		if err := out.Write(escapeAll(row, Cell)); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

func escapeAll(cells []string, escape func(string) string) []string {
	escaped := make([]string, len(cells))
	for i, cell := range cells {
		escaped[i] = escape(cell)
	}
	return escaped
}
