// Package costtag has the options of the setting "costTags": the other keys that mean the same as a
// cost tag, the values that it allows, and the values that are renamed.
package costtag

import (
	"maps"
	"slices"
	"strings"
	"unicode"
)

// Tag is the options of one cost tag. The zero value allows any value, and renames none.
type Tag struct {
	Aliases []string
	Values  map[string]bool // nil allows any value
	Rename  map[string]string
}

// Renamed returns the value that stands for the given one.
func (t Tag) Renamed(value string) string {
	if target, ok := t.Rename[value]; ok {
		return target
	}
	return value
}

// Allows reports whether a value may be written. It does not rename the value first.
func (t Tag) Allows(value string) bool { return t.Values == nil || t.Values[value] }

// Set has the cost tags by their keys.
type Set map[string]Tag

// Has reports whether a key is a cost tag.
func (s Set) Has(key string) bool {
	_, ok := s[key]
	return ok
}

// Keys returns the keys, sorted.
func (s Set) Keys() []string { return slices.Sorted(maps.Keys(s)) }

// IsAlias reports whether a key is an alias of any cost tag.
func (s Set) IsAlias(key string) bool {
	for _, t := range s {
		if slices.Contains(t.Aliases, key) {
			return true
		}
	}
	return false
}

// Fold returns a key in lower case, and without "-" and "_". Keys with the same result are similar.
func Fold(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' {
			return -1
		}
		return unicode.ToLower(r)
	}, key)
}
