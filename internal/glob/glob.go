// Package glob matches text against wildcard patterns. Unlike path.Match, a
// wildcard also matches "/", which tag keys are full of.
package glob

import (
	"slices"
	"strings"
)

// Match reports whether s matches pattern, in which "*" is any run of
// characters and everything else stands for itself.
func Match(pattern, s string) bool {
	head, rest, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == s
	}
	s, ok := strings.CutPrefix(s, head)
	for ok {
		var part string
		part, rest, wild = strings.Cut(rest, "*")
		if !wild {
			return strings.HasSuffix(s, part)
		}
		_, s, ok = strings.Cut(s, part)
	}
	return false
}

// Any reports whether s matches one of the patterns.
func Any(patterns []string, s string) bool {
	return slices.ContainsFunc(patterns, func(p string) bool { return Match(p, s) })
}
