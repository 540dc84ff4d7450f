package deploy

import (
	"bytes"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// set returns the TOML text with a key's value replaced.
func set[Value any](text []byte, table, key string, value Value) ([]byte, error) {
	return replace(text, table, key, func(*unstable.Node) ([]byte, error) { return toml.Marshal(map[string]Value{key: value}) })
}

// setOverrides is set for the parameter overrides. It keeps the comments inside the old list.
func setOverrides(text []byte, table string, overrides []string) ([]byte, error) {
	const key = "parameter_overrides"
	return replace(text, table, key, func(old *unstable.Node) ([]byte, error) {
		list, err := commentsIn(text, old).list(overrides)
		return []byte(key + " = " + list + "\n"), err
	})
}

// replace puts the result of lines in the place of a key and its value. lines is given the old value, if there is one.
// A new key comes first in its table, and a new table last in the text.
func replace(text []byte, table, key string, lines func(old *unstable.Node) ([]byte, error)) ([]byte, error) {
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	var p unstable.Parser
	p.Reset(text)
	current, afterHeader := "", -1
	for p.NextExpression() {
		node := p.Expression()
		name, end := dottedName(node)
		switch {
		case node.Kind != unstable.KeyValue:
			current = name
			if current == table {
				afterHeader = end + bytes.IndexByte(text[end:], '\n') + 1
			}
		case current == table && name == key:
			added, err := lines(node)
			return slices.Concat(text[:node.Raw.Offset], bytes.TrimSpace(added), text[node.Raw.Offset+node.Raw.Length:]), err
		}
	}
	if p.Error() != nil {
		return nil, p.Error()
	}
	added, err := lines(nil)
	if afterHeader < 0 {
		return slices.Concat(text, []byte("\n["+table+"]\n"), added), err
	}
	return slices.Concat(text[:afterHeader], added, text[afterHeader:]), err
}

// dottedName returns the name of a table or key, and where it ends in the text.
func dottedName(node *unstable.Node) (name string, end int) {
	var parts []string
	for keys := node.Key(); keys.Next(); {
		part := keys.Node()
		parts, end = append(parts, string(part.Data)), int(part.Raw.Offset+part.Raw.Length)
	}
	return strings.Join(parts, "."), end
}
