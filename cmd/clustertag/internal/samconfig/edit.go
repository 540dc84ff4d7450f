package samconfig

import (
	"bytes"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// set returns the TOML text with a key's value replaced. A new key comes first in its table,
// and a new table last in the text.
func set[Value any](text []byte, table, key string, value Value) ([]byte, error) {
	var line bytes.Buffer
	if err := toml.NewEncoder(&line).SetArraysMultiline(true).Encode(map[string]Value{key: value}); err != nil {
		return nil, err
	}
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
			if current = name; current == table {
				afterHeader = end + bytes.IndexByte(text[end:], '\n') + 1
			}
		case current == table && name == key:
			return slices.Concat(text[:node.Raw.Offset], bytes.TrimSpace(line.Bytes()), text[node.Raw.Offset+node.Raw.Length:]), nil
		}
	}
	if afterHeader < 0 {
		return slices.Concat(text, []byte("\n["+table+"]\n"), line.Bytes()), p.Error()
	}
	return slices.Concat(text[:afterHeader], line.Bytes(), text[afterHeader:]), p.Error()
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
