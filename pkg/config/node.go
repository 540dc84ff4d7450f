package config

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/clustertag/clustertag/pkg/text"
)

// node is a value as the user spelled it, and the file, flag or variable that it came from. Flags and
// variables are put into YAML's syntax tree too, so one decoder checks them all.
type node struct {
	*yaml.Node
	origin string // "tags.yaml", "--cloud-labels" or "CLUSTERTAG_INHERIT"
}

type pair struct{ key, value node }

func (n node) child(i int) node { return node{n.Content[i], n.origin} }

// place returns where the value stands. Outside a file there is no line, and the column is the number of the item.
func (n node) place() string {
	switch {
	case n.Line > 0:
		return fmt.Sprintf("%s:%d:%d", n.origin, n.Line, n.Column)
	case n.Column > 0:
		return fmt.Sprintf("%s: item %d", n.origin, n.Column)
	}
	return n.origin
}

func (n node) isUnquoted() bool { return n.Kind == yaml.ScalarNode && n.Style == 0 }

// isBlank reports whether nothing stands after the colon.
func (n node) isBlank() bool { return n.isUnquoted() && n.Value == "" }

func (n node) isNull() bool {
	return n.isUnquoted() && slices.Contains([]string{"null", "Null", "NULL", "~"}, n.Value)
}

func (n node) isText() bool { return n.Kind == yaml.ScalarNode && !n.isBlank() }

// blank returns a blank value at the node's place.
func (n node) blank() node {
	return node{&yaml.Node{Kind: yaml.ScalarNode, Line: n.Line, Column: n.Column}, n.origin}
}

// nullAsBlank is for the places where null cannot be meant as text.
func (n node) nullAsBlank() node {
	if n.isNull() {
		return n.blank()
	}
	return n
}

func (n node) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %s", n.place(), fmt.Sprintf(format, args...))
}

func (n node) wrongType(want string) error {
	switch {
	case n.isBlank():
		return n.errorf("want %s, got nothing", want)
	case n.isText():
		return n.errorf("want %s, got %.40q", want, n.Value)
	case n.Kind == yaml.SequenceNode:
		return n.errorf("want %s, got a list", want)
	case want == "text":
		return n.errorf(`want text, got a mapping; put quotes around a value that starts with "{"`)
	}
	return n.errorf("want %s, got a mapping", want)
}

func (n node) string() (string, error) {
	if n.Kind != yaml.ScalarNode {
		return "", n.wrongType("text")
	}
	return n.Value, nil
}

func (n node) bool() (bool, error) {
	word := strings.ToLower(n.Value)
	if word != "true" && word != "false" {
		return false, n.wrongType("true or false")
	}
	return word == "true", nil
}

// choice returns the index of the node's text among the options.
func (n node) choice(options ...string) (int, error) {
	i := slices.Index(options, n.Value)
	if i < 0 {
		return 0, n.wrongType(strings.Join(options, " or "))
	}
	return i, nil
}

func (n node) eachItem(decode func(node) error) error {
	if n.Kind != yaml.SequenceNode && !n.isBlank() {
		return n.wrongType("a list")
	}
	for i := range n.Content {
		if err := decode(n.child(i)); err != nil {
			return err
		}
	}
	return nil
}

// texts decodes one text or a list of them. check may be nil.
func texts(n node, check func(node) error) (all []string, err error) {
	add := func(item node) error {
		value, err := item.string()
		if err != nil {
			return err
		}
		if strings.TrimSpace(value) == "" {
			return item.errorf("the item is empty")
		}
		all = append(all, value)
		if check == nil {
			return nil
		}
		return check(item)
	}
	if n.isText() {
		err = add(n)
	} else {
		err = n.eachItem(add)
	}
	return all, err
}

// entries returns the entries of a mapping, whose keys are distinct texts.
func (n node) entries() (pairs []pair, err error) {
	if n.Kind != yaml.MappingNode && !n.isBlank() {
		return nil, n.wrongType("a mapping of keys to values")
	}
	seen := map[string]bool{}
	for i := 0; i < len(n.Content); i += 2 {
		p := pair{n.child(i), n.child(i + 1)}
		key, err := p.key.string()
		switch {
		case err != nil:
			return nil, err
		case strings.TrimSpace(key) == "":
			return nil, p.key.errorf("the key is empty")
		case seen[key]:
			return nil, p.key.errorf("the key %q is repeated", key)
		}
		seen[key] = true
		pairs = append(pairs, p)
	}
	return pairs, nil
}

func (n node) eachEntry(decode func(pair) error) error {
	pairs, err := n.entries()
	for _, p := range pairs {
		if err := decode(p); err != nil {
			return err
		}
	}
	return err
}

// fields decodes a mapping whose keys are fixed.
func (n node) fields(known map[string]func(node) error) error {
	return n.eachEntry(func(p pair) error {
		decode, ok := known[p.key.Value]
		if !ok {
			return p.key.errorf("unknown field %.60q; did you mean %q?", p.key.Value, suggestField(p.key.Value, known))
		}
		if err := decode(p.value); err != nil {
			return fmt.Errorf("%w (in %s)", err, p.key.Value)
		}
		return nil
	})
}

func suggestField(name string, known map[string]func(node) error) string {
	if lower := strings.ToLower(name); (lower == "tags" || lower == "labels") && known["cloudLabels"] != nil {
		return "cloudLabels" // "tags" is spelled more like "rules"
	}
	return text.Nearest(name, known)
}

// into returns a decoder that stores what decode returns.
func into[T any](field *T, decode func(node) (T, error)) func(node) error {
	return func(n node) (err error) {
		*field, err = decode(n)
		return err
	}
}
