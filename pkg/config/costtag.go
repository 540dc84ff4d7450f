package config

import (
	"maps"
	"slices"
	"strings"
	"unicode"
)

// This file has the options of the setting "costTags": the other keys that mean the same as a
// cost tag, the values that it allows, and the values that are renamed.

// CostTag is the options of one cost tag. The zero value allows any value, and renames none.
type CostTag struct {
	Aliases []string
	Values  map[string]bool // nil allows any value
	Rename  map[string]string
}

// Renamed returns the value that stands for the given one.
func (t CostTag) Renamed(value string) string {
	if target, ok := t.Rename[value]; ok {
		return target
	}
	return value
}

// Allows reports whether a value may be written. It does not rename the value first.
func (t CostTag) Allows(value string) bool { return t.Values == nil || t.Values[value] }

// CostTags has the cost tags by their keys.
type CostTags map[string]CostTag

// Has reports whether a key is a cost tag.
func (s CostTags) Has(key string) bool {
	_, ok := s[key]
	return ok
}

// Keys returns the keys, sorted.
func (s CostTags) Keys() []string { return slices.Sorted(maps.Keys(s)) }

// IsAlias reports whether a key is an alias of any cost tag.
func (s CostTags) IsAlias(key string) bool {
	for _, t := range s {
		if slices.Contains(t.Aliases, key) {
			return true
		}
	}
	return false
}

// FoldKey returns a key in lower case, and without "-" and "_". Keys with the same result are similar.
func FoldKey(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' {
			return -1
		}
		return unicode.ToLower(r)
	}, key)
}
