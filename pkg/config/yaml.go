package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/clustertag/clustertag/pkg/text"
)

const (
	// With nested aliases, a few lines can expand to billions of values.
	maxNodes = 100_000
	maxText  = 8 << 20
	maxDepth = 20
)

// parseYAML reads a file's syntax tree and never its resolved values, so that
// 0012, 1.10 and no keep their spelling.
func parseYAML(name string, r io.Reader) (node, error) {
	data, err := text.Read(r)
	if err != nil {
		return node{}, fmt.Errorf("%s: %w", name, err)
	}
	root := node{shape: blank, place: name}
	conv := converter{name: name}
	dec := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var doc yaml.Node
		err := dec.Decode(&doc)
		if errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return node{}, syntaxError(name, data, err)
		}
		for _, content := range doc.Content {
			n, err := conv.convert(content, 0)
			switch {
			case err != nil:
				return node{}, err
			case n.shape == blank:
			case root.shape != blank:
				return node{}, n.errorf("a second YAML document; put all settings in one")
			default:
				root = n
			}
		}
	}
}

func syntaxError(name string, data []byte, err error) error {
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return fmt.Errorf("%s: %w", name, err)
	}
	line, column := load.Mark.Line, load.Mark.Column
	if line == 0 {
		line, column = text.Position(1, 1, data, load.Mark.Index)
	}
	return fmt.Errorf("%s:%d:%d: not valid YAML: %s", name, line, max(column, 1), load.Message)
}

type converter struct {
	name        string
	nodes, text int
}

func (c *converter) convert(y *yaml.Node, depth int) (node, error) {
	n := node{place: fmt.Sprintf("%s:%d:%d", c.name, y.Line, y.Column), text: y.Value}
	c.nodes++
	c.text += len(y.Value)
	switch {
	case c.nodes > maxNodes || c.text > maxText:
		return n, n.errorf("too many values once aliases are expanded (the limit is %d)", maxNodes)
	case depth > maxDepth:
		return n, n.errorf("nested more than %d levels deep", maxDepth)
	case strings.HasPrefix(y.Tag, "!") && !strings.HasPrefix(y.Tag, "!!"):
		return n, n.errorf("the YAML tag %.40q has no meaning here; put quotes around a value that starts with \"!\"", y.Tag)
	case y.Kind == yaml.AliasNode:
		return c.convert(y.Alias, depth+1)
	case y.Kind == yaml.ScalarNode:
		if y.Value == "" && y.Style == 0 {
			n.shape = blank
		}
		n.isNull = y.Style == 0 && slices.Contains([]string{"null", "Null", "NULL", "~"}, y.Value)
		return n, nil
	}
	children := make([]node, len(y.Content))
	for i, child := range y.Content {
		var err error
		children[i], err = c.convert(child, depth+1)
		if err != nil {
			return n, err
		}
	}
	if y.Kind == yaml.SequenceNode {
		n.shape, n.items = list, children
		return n, nil
	}
	n.shape = mapping
	var merged []node
	for i := 0; i+1 < len(children); i += 2 {
		key, value := children[i], children[i+1]
		switch {
		case key.text != "<<" || y.Content[i].Style != 0:
			n.pairs = append(n.pairs, pair{key, value})
		case value.shape == list:
			merged = append(merged, value.items...)
		default:
			merged = append(merged, value)
		}
	}
	return merge(n, merged)
}

// merge applies YAML's "<<": keys that the mapping has already win.
func merge(n node, sources []node) (node, error) {
	have := map[string]bool{}
	for _, p := range n.pairs {
		have[p.key.text] = true
	}
	for _, source := range sources {
		pairs, err := source.entries()
		if err != nil {
			return n, err
		}
		for _, p := range pairs {
			if !have[p.key.text] {
				have[p.key.text] = true
				n.pairs = append(n.pairs, p)
			}
		}
	}
	return n, nil
}
