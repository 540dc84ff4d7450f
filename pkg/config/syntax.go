package config

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/clustertag/clustertag/pkg/text"
)

// This file turns the text of a file, a flag or a variable into nodes.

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
	root := node{&yaml.Node{Kind: yaml.ScalarNode}, name}
	var e expander
	documents := yaml.NewDecoder(bytes.NewReader(data))
	for {
		document := node{new(yaml.Node), name}
		err := documents.Decode(document.Node)
		if errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return node{}, syntaxError(name, data, err)
		}
		for i := range document.Content {
			n, err := e.expand(document.child(i), 0)
			switch {
			case err != nil:
				return node{}, err
			case n.isBlank():
			case !root.isBlank():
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

// expander counts what a file has once its aliases are expanded.
type expander struct{ nodes, text int }

// expand replaces the aliases and "<<" below a node with what they stand for. It returns the node, or for an alias its target.
func (e *expander) expand(n node, depth int) (node, error) {
	e.nodes++
	e.text += len(n.Value)
	switch {
	case e.nodes > maxNodes || e.text > maxText:
		return n, n.errorf("too many values once aliases are expanded (the limit is %d)", maxNodes)
	case depth > maxDepth:
		return n, n.errorf("nested more than %d levels deep", maxDepth)
	case strings.HasPrefix(n.Tag, "!") && !strings.HasPrefix(n.Tag, "!!"):
		return n, n.errorf("the YAML tag %.40q has no meaning here; put quotes around a value that starts with \"!\"", n.Tag)
	case n.Kind == yaml.AliasNode:
		return e.expand(node{n.Alias, n.origin}, depth+1)
	}
	for i := range n.Content {
		child, err := e.expand(n.child(i), depth+1)
		if err != nil {
			return n, err
		}
		n.Content[i] = child.Node
	}
	if n.Kind == yaml.MappingNode {
		return n, applyMerges(n)
	}
	return n, nil
}

// applyMerges replaces a mapping's "<<" with the entries that it names. Keys that the mapping has already win.
func applyMerges(n node) error {
	var content, sources []*yaml.Node
	has := map[string]bool{}
	for entry := range slices.Chunk(n.Content, 2) {
		key, value := entry[0], entry[1]
		switch {
		case key.Value != "<<" || key.Style != 0:
			has[key.Value] = true
			content = append(content, key, value)
		case value.Kind == yaml.SequenceNode:
			sources = append(sources, value.Content...)
		default:
			sources = append(sources, value)
		}
	}
	for _, source := range sources {
		pairs, err := node{source, n.origin}.entries()
		if err != nil {
			return err
		}
		for _, p := range pairs {
			if !has[p.key.Value] {
				has[p.key.Value] = true
				content = append(content, p.key.Node, p.value.Node)
			}
		}
	}
	n.Content = content
	return nil
}

// parseOverride reads the values of a flag or variable. If a flag is repeated, its lists are
// joined. For any other form of value, the last one is used.
func parseOverride(form Form, origin string, values []string) (node, error) {
	joined := strings.Join(values, "\n")
	switch {
	case !utf8.ValidString(joined):
		return node{}, fmt.Errorf("%s: the value is not valid UTF-8", origin)
	case form == List || form == Selector:
		return parseList(origin, joined)
	case form == LabelList:
		return parseLabels(origin, joined)
	}
	return node{quoted(values[len(values)-1], 0), origin}, nil
}

// quoted returns a text of a flag or variable, without the spaces around it. There, "null" is text.
func quoted(value string, item int) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: strings.TrimSpace(value), Column: item}
}

// parseList reads CSV, in which a line break separates items as a comma does.
func parseList(origin, value string) (node, error) {
	r := csv.NewReader(strings.NewReader(value))
	r.FieldsPerRecord, r.TrimLeadingSpace = -1, true
	records, err := r.ReadAll()
	if parse, ok := errors.AsType[*csv.ParseError](err); ok {
		err = fmt.Errorf(`%s: column %d: %w; put the quotes around the whole item, as in "Note=a,b"`, origin, parse.Column, parse.Err)
	}
	list := node{&yaml.Node{Kind: yaml.SequenceNode}, origin}
	for i, item := range slices.Concat(records...) {
		list.Content = append(list.Content, quoted(item, i+1))
	}
	return list, err
}

// parseLabels reads key=value items. The first "=" ends the key.
func parseLabels(origin, value string) (node, error) {
	list, err := parseList(origin, value)
	labels := node{&yaml.Node{Kind: yaml.MappingNode}, origin}
	for i, item := range list.Content {
		key, value, ok := strings.Cut(item.Value, "=")
		if !ok {
			return node{}, list.child(i).errorf(`want key=value, got %.40q; an item with a comma needs quotes, as in "Note=a,b"`, item.Value)
		}
		labels.Content = append(labels.Content, quoted(key, item.Column), quoted(value, item.Column))
	}
	return labels, err
}
