package config

import (
	"fmt"
	"io"
	"os"
	"strings"
)

// Sources are the places that settings come from. A flag beats a variable,
// which beats the file; labels are merged key by key.
type Sources struct {
	File   string              // a YAML or JSON file; none if empty
	Getenv func(string) string // may be nil; an empty variable is unset
	Flags  map[string][]string // each flag's values, by Setting.Flag
}

// Load reads and validates the configuration. An error names the file, line
// and column, or the flag or variable.
func Load(src Sources) (Config, error) {
	if src.File == "" {
		return load(src, nil)
	}
	file, err := os.Open(src.File)
	if err != nil {
		return Config{}, fmt.Errorf("cannot read the configuration: %w", err)
	}
	defer file.Close()
	return load(src, file)
}

func load(src Sources, file io.Reader) (Config, error) {
	d := decoder{roleRules: map[string]Rule{}}
	if file != nil {
		if err := d.file(src.File, file); err != nil {
			return Config{}, err
		}
	}
	for _, s := range Settings() {
		if src.Getenv != nil && strings.TrimSpace(src.Getenv(s.Variable())) != "" {
			if err := d.override(s, s.Variable(), src.Getenv(s.Variable())); err != nil {
				return Config{}, err
			}
		}
		if values := src.Flags[s.Flag()]; len(values) > 0 {
			if err := d.override(s, "--"+s.Flag(), values...); err != nil {
				return Config{}, err
			}
		}
	}
	for _, role := range roles {
		if rule, ok := d.roleRules[role]; ok {
			d.Rules = append([]Rule{rule}, d.Rules...)
		}
	}
	if err := d.checkTogether(); err != nil {
		return Config{}, err
	}
	return d.Config, nil
}

// decoder builds a Config, and keeps the places that checkTogether may name.
type decoder struct {
	Config
	roleRules   map[string]Rule
	groupTagsAt []node
	propagateAt node
	whenKeys    []node
}

func (d *decoder) file(name string, r io.Reader) error {
	root, err := parseYAML(name, r)
	if err != nil {
		return err
	}
	version := func(n node) error {
		if n.shape != scalar || n.text != "1" {
			return n.errorf("unknown version %.20q; this clustertag reads version 1", n.text)
		}
		return nil
	}
	// The version comes first: a later format's fields are not typing mistakes.
	for _, p := range root.pairs {
		if p.key.text == "version" {
			if err := version(p.value); err != nil {
				return err
			}
		}
	}
	known := map[string]func(node) error{
		"$schema": func(n node) error { _, err := n.string(); return err },
		"version": version,
		"rules":   each(d.rule),
		"adopt":   each(d.adoption),
	}
	for _, s := range Settings() {
		if !s.roleRule {
			known[s.Name] = func(n node) error { return s.decode(d, n) }
		}
	}
	return root.fields(known)
}

// override applies a variable or a flag. A list's flag adds up when it is
// repeated; of any other, the last counts.
func (d *decoder) override(s Setting, place string, values ...string) error {
	if s.parse == nil {
		return s.decode(d, node{place: place, text: strings.TrimSpace(values[len(values)-1])})
	}
	n, err := s.parse(place, strings.Join(values, "\n"))
	if err != nil {
		return err
	}
	return s.decode(d, n)
}

// checkTogether refuses settings that are each valid but contradict another.
func (d *decoder) checkTogether() error {
	const off = "%s needs tagGroups, which is off: set tagGroups to true"
	switch {
	case !d.TagGroups && len(d.groupTagsAt) > 0:
		return d.groupTagsAt[0].errorf(off, "groupTags")
	case !d.TagGroups && len(d.Propagate) > 0:
		return d.propagateAt.errorf(off, "propagate")
	}
	canWrite := d.writable()
	for _, key := range d.whenKeys {
		if canWrite(key.text) {
			return key.errorf("when.tags cannot test %q: this configuration can write that key, so the next run would match differently", key.text)
		}
	}
	return nil
}
