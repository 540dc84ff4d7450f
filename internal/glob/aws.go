package glob

import (
	"cmp"
	"regexp"
	"strings"
)

var (
	filterEscapes = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`)
	filterToken   = regexp.MustCompile(`(?s)\\(.)|.`)
	policyToken   = regexp.MustCompile(`(?s)\$\{([*?$])\}|.`)
)

// QuoteFilter returns the EC2 filter value that matches s and nothing else.
func QuoteFilter(s string) string { return filterEscapes.Replace(s) }

// Filter compiles an EC2 filter value: "*" and "?" are wildcards, and a
// backslash takes the next character literally.
func Filter(value string) *regexp.Regexp { return compile(filterToken, value) }

// Policy compiles an IAM StringLike pattern: "*" and "?" are wildcards, and
// "${*}", "${?}" and "${$}" are those characters.
func Policy(pattern string) *regexp.Regexp { return compile(policyToken, pattern) }

// compile takes a token expression whose one group is an escaped character.
func compile(token *regexp.Regexp, pattern string) *regexp.Regexp {
	wildcards := map[string]string{"*": ".*", "?": "."}
	var expr strings.Builder
	for _, m := range token.FindAllStringSubmatch(strings.ToValidUTF8(pattern, "\uFFFD"), -1) {
		expr.WriteString(cmp.Or(wildcards[m[0]], regexp.QuoteMeta(cmp.Or(m[1], m[0]))))
	}
	return regexp.MustCompile(`(?s)^` + expr.String() + `$`)
}
