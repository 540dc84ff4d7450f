package text

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// This file words messages: it puts numbers into English, and suggests the name that a user meant.

var english = message.NewPrinter(language.English)

// Sprintf is like fmt's, but writes 1000 as 1,000.
func Sprintf(format string, args ...any) string { return english.Sprintf(format, args...) }

// Count returns a number with its noun.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Sprintf("%d %s", n, noun)
}

// Nearest returns the key of known that is spelled most like the name, whatever its case.
func Nearest[Value any](name string, known map[string]Value) string {
	name = strings.ToLower(name[:min(len(name), 60)])
	distance := func(key string) int { return levenshtein.ComputeDistance(name, strings.ToLower(key)) }
	return slices.MinFunc(slices.Sorted(maps.Keys(known)), func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
}
