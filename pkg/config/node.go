package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/text"
)

// node is a value as the user spelled it, with the place where it stands. The
// file, variables and flags all become nodes, so one decoder checks them all.
type node struct {
	shape shape
	place string // "tags.yaml:3:5", "--cloud-labels" or "CLUSTERTAG_INHERIT"
	text  string
	items []node
	pairs []pair

	isNull bool // the text is YAML's null, without quotes
}

type pair struct{ key, value node }

type shape int

const (
	scalar shape = iota
	blank        // nothing after the colon
	list
	mapping
)

// nullAsBlank is for the places where null cannot be meant as text.
func (n node) nullAsBlank() node {
	if n.isNull {
		return node{shape: blank, place: n.place}
	}
	return n
}

func (n node) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %s", n.place, fmt.Sprintf(format, args...))
}

func (n node) wrongType(want string) error {
	got := map[shape]string{scalar: fmt.Sprintf("%.40q", n.text), blank: "nothing", list: "a list", mapping: "a mapping"}[n.shape]
	if n.shape == mapping && want == "text" {
		got += `; put quotes around a value that starts with "{"`
	}
	return n.errorf("want %s, got %s", want, got)
}

func (n node) string() (string, error) {
	if n.shape != scalar && n.shape != blank {
		return "", n.wrongType("text")
	}
	return n.text, nil
}

func (n node) bool() (bool, error) {
	if text := strings.ToLower(n.text); n.shape == scalar && (text == "true" || text == "false") {
		return text == "true", nil
	}
	return false, n.wrongType("true or false")
}

// choice returns the index of the node's text among the options.
func (n node) choice(options ...string) (int, error) {
	if i := slices.Index(options, n.text); n.shape == scalar && i >= 0 {
		return i, nil
	}
	return 0, n.wrongType(strings.Join(options, " or "))
}

func (n node) elements() ([]node, error) {
	if n.shape != list && n.shape != blank {
		return nil, n.wrongType("a list")
	}
	return n.items, nil
}

func (n node) entries() ([]pair, error) {
	if n.shape != mapping && n.shape != blank {
		return nil, n.wrongType("a mapping of keys to values")
	}
	seen := make(map[string]bool, len(n.pairs))
	for _, p := range n.pairs {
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
	}
	return n.pairs, nil
}

// fields decodes a mapping whose keys are fixed.
func (n node) fields(known map[string]func(node) error) error {
	pairs, err := n.entries()
	for _, p := range pairs {
		decode, ok := known[p.key.text]
		if !ok {
			return p.key.errorf("unknown field %.60q; did you mean %q?", p.key.text, suggestField(p.key.text, known))
		}
		if err := decode(p.value); err != nil {
			return fmt.Errorf("%w (in %s)", err, p.key.text)
		}
	}
	return err
}

func suggestField(name string, known map[string]func(node) error) string {
	if lower := strings.ToLower(name); (lower == "tags" || lower == "labels") && known["cloudLabels"] != nil {
		return "cloudLabels" // "tags" is spelled more like "rules"
	}
	return text.Nearest(name, known)
}
