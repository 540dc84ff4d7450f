package deploy

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// comments are those inside a list of parameter overrides, by the parameter that they stand above or beside.
// Those after the last item are above "".
type comments struct{ above, beside map[string][]string }

var comment = regexp.MustCompile(`#[^\r\n]*`)

// commentsIn reads the comments of a key whose value is a list of texts.
func commentsIn(text []byte, keyValue *unstable.Node) comments {
	c := comments{map[string][]string{}, map[string][]string{}}
	if keyValue == nil || keyValue.Value().Kind != unstable.Array {
		return c
	}
	_, position := dottedName(keyValue)
	previous := ""
	// Between two items there are only commas, white space and comments.
	takeGap := func(end int, next string) {
		gap := string(text[position:end])
		if previous != "" {
			var sameLine string
			sameLine, gap, _ = strings.Cut(gap, "\n")
			c.beside[previous] = append(c.beside[previous], comment.FindAllString(sameLine, -1)...)
		}
		c.above[next] = append(c.above[next], comment.FindAllString(gap, -1)...)
	}
	for items := keyValue.Value().Children(); items.Next(); {
		item := items.Node()
		name := parameterInLine(string(item.Data))
		takeGap(int(item.Raw.Offset), name)
		position, previous = int(item.Raw.Offset+item.Raw.Length), name
	}
	takeGap(int(keyValue.Raw.Offset+keyValue.Raw.Length), "")
	return c
}

// parameterInLine returns the name of a parameter that an override sets, or "".
func parameterInLine(override string) string {
	values, _ := ParseOverrides(override)
	if len(values) == 0 {
		return ""
	}
	return values.Names()[0]
}

// list returns the TOML of a list of overrides, with the comments. Those of a parameter that it lacks come last.
func (c comments) list(overrides []string) (string, error) {
	lines := []string{"["}
	for _, override := range overrides {
		name := parameterInLine(override)
		item, err := toml.Marshal(map[string]string{"item": override})
		if err != nil {
			return "", err
		}
		line := string(bytes.TrimSpace(bytes.TrimPrefix(item, []byte("item ="))))
		lines = append(append(lines, c.above[name]...), strings.Join(append([]string{line + ","}, c.beside[name]...), " "))
		delete(c.above, name)
		delete(c.beside, name)
	}
	for _, left := range []map[string][]string{c.beside, c.above} {
		for _, name := range slices.Sorted(maps.Keys(left)) {
			lines = append(lines, left[name]...)
		}
	}
	return strings.Join(lines, "\n  ") + "\n]", nil
}
