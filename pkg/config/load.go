package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Sources are the places that settings come from. A flag overrides a variable,
// which overrides the file. Labels are merged key by key.
type Sources struct {
	File    string              // a YAML or JSON file, or the .pack file of a deployed layer; none if empty
	Content io.Reader           // if not nil, it is read in place of File, which then only names it in messages
	Getenv  func(string) string // may be nil; an empty variable is unset
	Flags   map[string][]string // each flag's values, by Setting.Flag
	Warn    func(string)        // gets each warning about a configuration that loads; may be nil

	// OpenTable opens a table by the name that the configuration gives it. If it is nil, the name is a path from File's folder.
	OpenTable func(name string) (io.ReadCloser, error)
	// SkipTables leaves the tables' files unread, so each table has its keys but no rows.
	SkipTables bool
}

// CheckEnvironment refuses a configuration in a variable. To pass over it would lose its limits, such as "clusters".
func CheckEnvironment(getenv func(string) string) error {
	if strings.TrimSpace(getenv("CLUSTERTAG_CONFIG_DATA")) == "" {
		return nil
	}
	return errors.New(`CLUSTERTAG_CONFIG_DATA is set, but a configuration is no longer read from it; unset it and give the file with --config, ` +
		`or for a function run "clustertag init --config FILE" and deploy again (see docs/upgrading.md)`)
}

// Load reads and validates the configuration. An error names the file, line and column, or the flag or variable.
func Load(src Sources) (Config, error) {
	switch {
	case src.Content != nil || src.File == "":
	case strings.HasSuffix(src.File, LayerExtension):
		read := ReadLayer
		if src.SkipTables {
			read = readLayerConfig
		}
		layer, err := read(src.File)
		if err != nil {
			return Config{}, fmt.Errorf(`cannot read the configuration: %w; run "clustertag init --config FILE", and deploy again`, err)
		}
		src.Content, src.OpenTable = bytes.NewReader(layer.Config), layer.Open
	default:
		file, err := os.Open(src.File)
		if err != nil {
			return Config{}, fmt.Errorf("cannot read the configuration: %w", err)
		}
		defer file.Close()
		src.Content = file
	}
	d := decoder{roleRules: map[string]Rule{}, places: map[string]node{}}
	if err := d.decode(src); err != nil {
		return Config{}, err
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
	places      map[string]node // the last value of each setting, by its name
	groupTagsAt []node
	whenKeys    []node
	labels      []pair
	aliases     []alias
	tables      []tableEntry
	warnings    []error
}

func (d *decoder) decode(src Sources) error {
	if src.Content != nil {
		if err := d.file(src.File, src.Content); err != nil {
			return err
		}
	}
	if err := d.readTables(src); err != nil {
		return err
	}
	if err := d.overrides(src); err != nil {
		return err
	}
	for _, role := range roles {
		if rule, ok := d.roleRules[role]; ok {
			d.Rules = append([]Rule{rule}, d.Rules...)
		}
	}
	d.inheritCostTags()
	err := cmp.Or(d.checkCombination(), d.checkCostTags(), d.checkTables())
	if len(d.Resources) > 0 && len(d.Inherit)+len(d.CloudLabels)+len(d.Rules)+len(d.tables) == 0 {
		d.warnings = append(d.warnings, errors.New("resources has no effect: those kinds get labels only, and there are no cloudLabels, rules, tables, costTags or inherit"))
	}
	return err
}

func (d *decoder) file(name string, r io.Reader) error {
	root, err := parseYAML(name, r)
	if err != nil {
		return err
	}
	// The version is checked first, so that a later format's fields are not reported as typing mistakes.
	for i := 0; root.Kind == yaml.MappingNode && i < len(root.Content); i += 2 {
		key, value := root.child(i), root.child(i+1)
		if key.Value == "version" && value.Value != "1" {
			return value.errorf("unknown version %.20q; this clustertag reads version 1", value.Value)
		}
	}
	return root.fields(d.fileFields())
}

func (d *decoder) fileFields() map[string]func(node) error {
	known := map[string]func(node) error{
		"$schema":  into(new(string), node.string),
		"version":  func(node) error { return nil },
		"rules":    func(n node) error { return n.eachItem(d.rule) },
		"adopt":    func(n node) error { return n.eachItem(d.adoption) },
		"costTags": d.costTags,
		"tables":   func(n node) error { return n.nullAsBlank().eachItem(d.tableEntry) },
	}
	for _, s := range d.settings() {
		if !s.NotInFile {
			known[s.Name] = func(n node) error { return d.set(s, n) }
		}
	}
	return known
}

// overrides applies the variables and flags.
func (d *decoder) overrides(src Sources) error {
	override := func(s Setting, origin string, values ...string) error {
		n, err := parseOverride(s.Form, origin, values)
		if err != nil {
			return err
		}
		return d.set(s, n)
	}
	for _, s := range d.settings() {
		if src.Getenv != nil && strings.TrimSpace(src.Getenv(s.Variable())) != "" {
			if err := override(s, s.Variable(), src.Getenv(s.Variable())); err != nil {
				return err
			}
		}
		if values := src.Flags[s.Flag()]; len(values) > 0 {
			if err := override(s, "--"+s.Flag(), values...); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *decoder) set(s Setting, n node) error {
	d.places[s.Name] = n
	return s.decode(n)
}

// checkCombination refuses settings that are each valid but contradict another.
func (d *decoder) checkCombination() error {
	const off = "%s needs tagGroups, which is off: set tagGroups to true"
	switch {
	case !d.TagGroups && len(d.groupTagsAt) > 0:
		return d.groupTagsAt[0].errorf(off, "groupTags")
	case !d.TagGroups && len(d.Propagate) > 0:
		return d.places["propagate"].errorf(off, "propagate")
	}
	keys := d.Keys()
	for _, key := range d.whenKeys {
		if d.canWrite(key.Value, keys) {
			return key.errorf("when.tags cannot test %q: this configuration can write that key, so the next run would match differently", key.Value)
		}
	}
	return nil
}
