package glob

import (
	"regexp"
	"strings"
)

var (
	filterEscapes = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`)
	filterToken   = regexp.MustCompile(`(?s)\\.|.`)
	policyToken   = regexp.MustCompile(`(?s)\$\{[*?$]\}|.`)
)

// QuoteFilter returns the EC2 filter value that matches s and nothing else.
func QuoteFilter(s string) string { return filterEscapes.Replace(s) }

// Filter compiles an EC2 filter value: "*" and "?" are wildcards, and a
// backslash takes the next character literally.
func Filter(value string) *regexp.Regexp {
	return compile(filterToken.FindAllString(value, -1), func(t string) string { return t[1:] })
}

// Policy compiles an IAM StringLike pattern: "*" and "?" are wildcards, and
// "${*}", "${?}" and "${$}" are those characters.
func Policy(pattern string) *regexp.Regexp {
	return compile(policyToken.FindAllString(pattern, -1), func(t string) string { return t[2:3] })
}

func compile(tokens []string, unescape func(string) string) *regexp.Regexp {
	var expr strings.Builder
	for _, t := range tokens {
		switch {
		case t == "*":
			expr.WriteString(".*")
		case t == "?":
			expr.WriteString(".")
		case len(t) > 1 && (t[0] == '\\' || t[0] == '$'):
			expr.WriteString(regexp.QuoteMeta(unescape(t)))
		default:
			expr.WriteString(regexp.QuoteMeta(strings.ToValidUTF8(t, "\uFFFD")))
		}
	}
	return regexp.MustCompile(`(?s)^` + expr.String() + `$`)
}
