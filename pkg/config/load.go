package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/clustertag/clustertag/pkg/text"
)

// Sources are the places that settings come from. A flag overrides a variable,
// which overrides the file. Labels are merged key by key.
type Sources struct {
	File   string              // a YAML or JSON file, or the .pack file of a deployed layer; none if empty
	Getenv func(string) string // may be nil; an empty variable is unset
	Flags  map[string][]string // each flag's values, by Setting.Flag
	Warn   func(string)        // gets each warning about a configuration that loads; may be nil

	// OpenTable opens a table by the name that the configuration gives it. If it is nil, the name is a path from File's folder.
	OpenTable func(name string) (io.ReadCloser, error)
}

// Load reads and validates the configuration. An error names the file, line
// and column, or the flag or variable. In place of a file, the variable
// CLUSTERTAG_CONFIG_DATA may hold one, gzipped and in base64.
func Load(src Sources) (Config, error) {
	if src.Getenv != nil && strings.TrimSpace(src.Getenv(dataVariable)) != "" {
		return loadData(src)
	}
	if src.File == "" {
		return load(src, nil)
	}
	if strings.HasSuffix(src.File, LayerExtension) {
		return loadLayer(src)
	}
	file, err := os.Open(src.File)
	if err != nil {
		return Config{}, fmt.Errorf("cannot read the configuration: %w", err)
	}
	defer file.Close()
	return load(src, file)
}

func loadLayer(src Sources) (Config, error) {
	content, err := ReadLayer(src.File)
	if err != nil {
		return Config{}, fmt.Errorf(`cannot read the configuration: %w; run "clustertag init --config FILE", and deploy again`, err)
	}
	src.OpenTable = content.Open
	return load(src, bytes.NewReader(content.Config))
}

const dataVariable = "CLUSTERTAG_CONFIG_DATA"

func loadData(src Sources) (Config, error) {
	if src.File != "" {
		return Config{}, fmt.Errorf("there are two configurations, %s and %s; give only one", src.File, dataVariable)
	}
	file, err := text.Unpack(src.Getenv(dataVariable))
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", dataVariable, err)
	}
	src.File = dataVariable
	return load(src, file)
}

func load(src Sources, file io.Reader) (Config, error) {
	d := decoder{roleRules: map[string]Rule{}}
	if file != nil {
		if err := d.file(src.File, file); err != nil {
			return Config{}, err
		}
	}
	if err := d.readTables(src); err != nil {
		return Config{}, err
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
	d.inheritCostTags()
	if err := cmp.Or(d.checkCombination(), d.checkCostTags(), d.checkTables()); err != nil {
		return Config{}, err
	}
	if len(d.Resources) > 0 && len(d.Inherit)+len(d.CloudLabels)+len(d.Rules)+len(d.Tables) == 0 {
		d.warnings = append(d.warnings, errors.New("resources has no effect: those kinds get labels only, and there are no cloudLabels, rules, tables, costTags or inherit"))
	}
	if src.Warn != nil {
		for _, warning := range d.warnings {
			src.Warn(warning.Error())
		}
	}
	return d.Config, nil
}

// decoder builds a Config, and keeps the places that the checks of combinations may name.
type decoder struct {
	Config
	roleRules   map[string]Rule
	groupTagsAt []node
	propagateAt node
	whenKeys    []node
	labels      []pair
	aliases     []alias
	tables      []tableEntry
	warnings    []error
}

func (d *decoder) file(name string, r io.Reader) error {
	root, err := parseYAML(name, r)
	if err != nil {
		return err
	}
	// The version is checked first, so that a later format's fields are not reported as typing mistakes.
	for _, p := range root.pairs {
		if p.key.text == "version" && (p.value.shape != scalar || p.value.text != "1") {
			return p.value.errorf("unknown version %.20q; this clustertag reads version 1", p.value.text)
		}
	}
	known := map[string]func(node) error{
		"$schema":  func(n node) error { _, err := n.string(); return err },
		"version":  func(node) error { return nil },
		"rules":    eachItem(d.rule),
		"adopt":    eachItem(d.adoption),
		"costTags": d.costTags,
		"tables":   func(n node) error { return eachItem(d.tableEntry)(n.nullAsBlank()) },
	}
	for _, s := range Settings() {
		if !s.roleRule {
			known[s.Name] = func(n node) error { return s.decode(d, n) }
		}
	}
	return root.fields(known)
}

// override applies a variable or a flag. If a flag is repeated, its lists are
// joined. For any other kind of value, the last one is used.
func (d *decoder) override(s Setting, place string, values ...string) error {
	if !utf8.ValidString(strings.Join(values, "\n")) {
		return fmt.Errorf("%s: the value is not valid UTF-8", place)
	}
	if s.parse == nil {
		return s.decode(d, node{place: place, text: strings.TrimSpace(values[len(values)-1])})
	}
	n, err := s.parse(place, strings.Join(values, "\n"))
	if err != nil {
		return err
	}
	return s.decode(d, n)
}

// checkCombination refuses settings that are each valid but contradict another.
func (d *decoder) checkCombination() error {
	const off = "%s needs tagGroups, which is off: set tagGroups to true"
	switch {
	case !d.TagGroups && len(d.groupTagsAt) > 0:
		return d.groupTagsAt[0].errorf(off, "groupTags")
	case !d.TagGroups && len(d.Propagate) > 0:
		return d.propagateAt.errorf(off, "propagate")
	}
	keys := d.Keys()
	for _, key := range d.whenKeys {
		if d.canWrite(key.text, keys) {
			return key.errorf("when.tags cannot test %q: this configuration can write that key, so the next run would match differently", key.text)
		}
	}
	return nil
}
