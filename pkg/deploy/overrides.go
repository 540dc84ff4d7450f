package deploy

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
)

// The two forms of SAM's parameter overrides. SAM looks for the first, and only then for the
// second, and passes over all text that does not match.
const overrideValue = `("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?:\\.|[^ "\\])+)`

var overrideForms = []*regexp.Regexp{
	regexp.MustCompile(`ParameterKey=([A-Za-z0-9"']+),ParameterValue=` + overrideValue),
	regexp.MustCompile(` ([A-Za-z0-9"']+)=` + overrideValue),
}

// parseOverrides returns what SAM reads from one of its parameter overrides, and whether that is all of it.
func parseOverrides(text string) (values Values, whole bool) {
	values, text = Values{}, " "+strings.TrimSpace(text)
	for _, form := range overrideForms {
		for _, m := range form.FindAllStringSubmatch(text, -1) {
			values[unquote(m[1])] = unquote(m[2])
		}
		if len(values) > 0 {
			return values, strings.TrimSpace(form.ReplaceAllString(text, "")) == ""
		}
	}
	return values, text == " "
}

func unquote(s string) string {
	if len(s) > 1 && s[0] == s[len(s)-1] && strings.ContainsAny(s[:1], `"'`) {
		s = s[1 : len(s)-1]
	}
	for _, escaped := range []string{`\ `, `\"`, `\'`} {
		s = strings.ReplaceAll(s, escaped, escaped[1:])
	}
	return s
}

// override writes a parameter in the second form.
func override(name, value string) string {
	return name + `="` + strings.NewReplacer(`"`, `\"`, `\ `, `\\ `, `\'`, `\\'`).Replace(value) + `"`
}

// exactOverride is override, but refuses a value that SAM would read as another.
func exactOverride(name, value string) (string, error) {
	text := override(name, value)
	if read, _ := parseOverrides(text); !maps.Equal(read, Values{name: value}) {
		return "", fmt.Errorf("SAM cannot pass on %.60q as the parameter %s: it gives a meaning to a backslash before a quote or at the end, and to \"ParameterKey=\"", value, name)
	}
	return text, nil
}
