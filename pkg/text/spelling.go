package text

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// This file suggests the name that a user meant.

// Nearest returns the key of known that is spelled most like the name, whatever its case.
func Nearest[Value any](name string, known map[string]Value) string {
	name = strings.ToLower(name[:min(len(name), 60)])
	distance := func(key string) int { return levenshtein.ComputeDistance(name, strings.ToLower(key)) }
	return slices.MinFunc(slices.Sorted(maps.Keys(known)), func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
}
