package text

import (
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// This file escapes users' text for terminals, shells, spreadsheets and JSON.

// Safe escapes what a terminal would act on or hide: control characters, line
// breaks, direction overrides and bytes that are not UTF-8.
func Safe(s string) string {
	var b strings.Builder
	for _, r := range s {
		if hidden(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func hidden(r rune) bool { return !unicode.IsGraphic(r) }

// formulaStart matches where a spreadsheet would see a formula. One that splits at semicolons starts a new cell after each.
var formulaStart = regexp.MustCompile(`(^|;)([\pZ"]*[=+@-])`)

// csvCell is Safe for a CSV cell, which a spreadsheet must not take for a formula.
func csvCell(s string) string { return formulaStart.ReplaceAllString(Safe(s), "$1'$2") }

// ShellWord quotes a word for a POSIX shell, unless it needs no quotes.
func ShellWord(s string) string {
	plain := func(r rune) bool {
		return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-./:@,", r))
	}
	if s != "" && strings.TrimFunc(s, plain) == "" {
		return s
	}
	if escaped := strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(s); Safe(s) != s {
		return "$'" + Safe(escaped) + "'" // the shell turns the escapes back
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// JSONWriter escapes what JSON encoders leave raw: DEL, the C1 controls and direction
// overrides. Each write must hold whole characters.
type JSONWriter struct{ W io.Writer }

func (w JSONWriter) Write(p []byte) (int, error) {
	out := make([]byte, 0, len(p))
	for _, r := range string(p) {
		if r < 0x7f || !hidden(r) {
			out = utf8.AppendRune(out, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	if _, err := w.W.Write(out); err != nil {
		return 0, err
	}
	return len(p), nil
}

// PrintRow prints one line of tab-separated cells, each as plain text. It is for a writer that reports errors when it is flushed.
func PrintRow(w io.Writer, cells ...string) {
	fmt.Fprintln(w, strings.Join(escapeAll(cells, Safe), "\t"))
}

// WriteCSV prints rows, with no cell that a spreadsheet would take for a formula.
func WriteCSV(w io.Writer, rows [][]string) error {
	out := csv.NewWriter(w)
	for _, row := range rows {
		if err := out.Write(escapeAll(row, csvCell)); err != nil {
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
