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

// This file changes one key in TOML text, and leaves every other byte as it is.

// keyPlace is the text around a key and its value.
type keyPlace struct {
	key           string
	before, after []byte
	node          *unstable.Node // nil for a new key
}

// findKey returns the place of a key in a table. A new key comes first in its table, and a new table last in the text.
func findKey(text []byte, table, key string) keyPlace {
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	place := keyPlace{key: key, before: slices.Concat(text, []byte("\n["+table+"]\n")), after: []byte("\n")}
	var p unstable.Parser
	p.Reset(text)
	current := ""
	for p.NextExpression() { // an error ends the loop; SAMConfig.Set parses the result, and reports it
		node := p.Expression()
		name, end := dottedName(node)
		switch {
		case node.Kind != unstable.KeyValue:
			current = name
			if current == table {
				nextLine := end + bytes.IndexByte(text[end:], '\n') + 1
				place.before, place.after = text[:nextLine], slices.Concat([]byte("\n"), text[nextLine:])
			}
		case current == table && name == key:
			return keyPlace{key, text[:node.Raw.Offset], text[endOf(node):], node}
		}
	}
	return place
}

// set returns the text in which the key has a value, which is given in TOML.
func (p keyPlace) set(value string) []byte {
	return slices.Concat(p.before, []byte(p.key+" = "+value), p.after)
}

func endOf(node *unstable.Node) int { return int(node.Raw.Offset + node.Raw.Length) }

// dottedName returns the name of a table or key, and where it ends in the text.
func dottedName(node *unstable.Node) (name string, end int) {
	var parts []string
	for keys := node.Key(); keys.Next(); {
		parts, end = append(parts, string(keys.Node().Data)), endOf(keys.Node())
	}
	return strings.Join(parts, "."), end
}

func tomlString(s string) string {
	line, _ := toml.Marshal(map[string]string{"key": s}) // any string can be written
	return strings.TrimSpace(strings.TrimPrefix(string(line), "key ="))
}

const overridesKey = "parameter_overrides"

// setOverrides returns the text with one line for each parameter. A comment in the old list stays with its
// parameter, or comes last if that parameter is gone.
func setOverrides(text []byte, table string, values Values) ([]byte, error) {
	place := findKey(text, table, overridesKey)
	above, beside := commentsIn(text, place.node)
	lines := []string{"["}
	for _, name := range values.Names() {
		item, err := exactOverride(name, values[name])
		if err != nil {
			return nil, err
		}
		lines = append(lines, above[name]...)
		lines = append(lines, strings.Join(append([]string{tomlString(item) + ","}, beside[name]...), " "))
		delete(above, name)
		delete(beside, name)
	}
	for _, left := range []comments{beside, above} {
		for _, name := range slices.Sorted(maps.Keys(left)) {
			lines = append(lines, left[name]...)
		}
	}
	return place.set(strings.Join(lines, "\n  ") + "\n]"), nil
}

// comments has comments by the name of their parameter.
type comments map[string][]string

var comment = regexp.MustCompile(`#[^\r\n]*`)

// commentsIn reads the comments inside a list of overrides. Those after the last item are above "".
func commentsIn(text []byte, keyValue *unstable.Node) (above, beside comments) {
	above, beside = comments{}, comments{}
	if keyValue == nil || keyValue.Value().Kind != unstable.Array {
		return above, beside
	}
	_, position := dottedName(keyValue)
	previous := ""
	// Between two items there are only commas, white space and comments.
	takeGap := func(end int, next string) {
		gap := string(text[position:end])
		if previous != "" {
			var sameLine string
			sameLine, gap, _ = strings.Cut(gap, "\n")
			beside[previous] = append(beside[previous], comment.FindAllString(sameLine, -1)...)
		}
		above[next] = append(above[next], comment.FindAllString(gap, -1)...)
	}
	for items := keyValue.Value().Children(); items.Next(); {
		item, name := items.Node(), ""
		if values, _ := parseOverrides(string(item.Data)); len(values) > 0 {
			name = values.Names()[0]
		}
		takeGap(int(item.Raw.Offset), name)
		position, previous = endOf(item), name
	}
	takeGap(endOf(keyValue), "")
	return above, beside
}
