package resource

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// This file matches text against wildcard patterns. Unlike path.Match, a
// wildcard also matches "/", which tag keys are full of.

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

// MatchAny reports whether s matches one of the patterns.
func MatchAny(patterns []string, s string) bool {
	return slices.ContainsFunc(patterns, func(p string) bool { return Match(p, s) })
}

var (
	filterEscapes = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`)
	filterToken   = regexp.MustCompile(`(?s)\\(.)|.`)
	policyToken   = regexp.MustCompile(`(?s)\$\{([*?$])\}|.`)
)

// QuoteFilter returns the EC2 filter value that matches s and nothing else.
func QuoteFilter(s string) string { return filterEscapes.Replace(s) }

// FilterPattern compiles an EC2 filter value: "*" and "?" are wildcards, and a
// backslash takes the next character literally.
func FilterPattern(value string) *regexp.Regexp { return compilePattern(filterToken, value) }

// PolicyPattern compiles an IAM StringLike pattern: "*" and "?" are wildcards, and
// "${*}", "${?}" and "${$}" are those characters.
func PolicyPattern(pattern string) *regexp.Regexp { return compilePattern(policyToken, pattern) }

// compilePattern takes a token expression whose one group is an escaped character.
func compilePattern(token *regexp.Regexp, pattern string) *regexp.Regexp {
	wildcards := map[string]string{"*": ".*", "?": "."}
	var expr strings.Builder
	for _, m := range token.FindAllStringSubmatch(strings.ToValidUTF8(pattern, "\uFFFD"), -1) {
		expr.WriteString(cmp.Or(wildcards[m[0]], regexp.QuoteMeta(cmp.Or(m[1], m[0]))))
	}
	return regexp.MustCompile(`(?s)^` + expr.String() + `$`)
}
