package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"github.com/clustertag/clustertag/pkg/resource"
)

// CostTag is the options of one cost tag. The zero value allows any value, and renames none.
type CostTag struct {
	Aliases []string
	Values  map[string]bool // nil allows any value
	Rename  map[string]string
}

// Renamed returns the value that stands for the given one.
func (t CostTag) Renamed(value string) string {
	if target, ok := t.Rename[value]; ok {
		return target
	}
	return value
}

// Allows reports whether a value may be written. It does not rename the value first.
func (t CostTag) Allows(value string) bool { return t.Values == nil || t.Values[value] }

// CostTags has the cost tags by their keys.
type CostTags map[string]CostTag

// Has reports whether a key is a cost tag.
func (s CostTags) Has(key string) bool {
	_, ok := s[key]
	return ok
}

// Keys returns the keys, sorted.
func (s CostTags) Keys() []string { return slices.Sorted(maps.Keys(s)) }

// IsAlias reports whether a key is an alias of any cost tag.
func (s CostTags) IsAlias(key string) bool {
	for _, t := range s {
		if slices.Contains(t.Aliases, key) {
			return true
		}
	}
	return false
}

// FoldKey returns a key in lower case, and without "-" and "_". Keys with the same result are similar.
func FoldKey(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' {
			return -1
		}
		return unicode.ToLower(r)
	}, key)
}

// costTags decodes a mapping of keys to their options, or only keys.
func (d *decoder) costTags(n node) error {
	n = n.nullAsBlank()
	if n.Kind != yaml.MappingNode {
		_, err := texts(n, func(key node) error { return d.costTag(key, key.blank()) })
		return err
	}
	return n.eachEntry(func(p pair) error { return d.costTag(p.key, p.value.nullAsBlank()) })
}

func (d *decoder) costTag(key, options node) error {
	if err := checkCostKey(key); err != nil {
		return err
	}
	var t CostTag
	var renames []pair
	err := options.fields(map[string]func(node) error{
		"aliases": func(n node) (err error) {
			t.Aliases, err = texts(n.nullAsBlank(), func(alias node) error { return d.addAlias(key.Value, alias) })
			return err
		},
		"values": func(n node) (err error) {
			t.Values, err = allowedValues(key.Value, n)
			return err
		},
		"rename": func(n node) (err error) {
			renames, err = n.nullAsBlank().entries()
			return err
		},
	})
	if err != nil {
		return err
	}
	if d.CostTags == nil {
		d.CostTags = CostTags{}
	}
	t.Rename, err = checkedRenames(key.Value, t, renames)
	d.CostTags[key.Value] = t
	return err
}

// checkPlainKey refuses a key that is not exact, or that AWS would refuse.
func checkPlainKey(n node) error {
	if n.isNull() || strings.Contains(n.Value, "*") || placeholder.MatchString(n.Value) {
		return n.wrongType("an exact key, without * or a placeholder")
	}
	if err := resource.ValidateTag(n.Value, ""); err != nil {
		return n.errorf("%v", err)
	}
	return nil
}

func checkCostKey(n node) error {
	if resource.IsReserved(n.Value) || resource.ControllerActsOn(n.Value) || strings.HasPrefix(n.Value, resource.AutoscalerPrefix) {
		return n.errorf("%.60q cannot be a cost tag: it is reserved, or a controller acts on it", n.Value)
	}
	return checkPlainKey(n)
}

// alias is an alias, with the key of its cost tag.
type alias struct {
	node
	of string
}

func (d *decoder) addAlias(key string, n node) error {
	if resource.IsClusterTag(n.Value) {
		return n.errorf(`%.60q cannot be an alias, as clustertag writes it; for the cluster's name, give the key the label "{cluster}"`, n.Value)
	}
	for _, earlier := range d.aliases {
		if earlier.Value == n.Value && earlier.of != key {
			return n.errorf("%.60q is an alias of both %s and %s", n.Value, earlier.of, key)
		}
	}
	d.aliases = append(d.aliases, alias{n, key})
	return checkPlainKey(n)
}

func allowedValues(key string, n node) (map[string]bool, error) {
	allowed := map[string]bool{}
	_, err := texts(n.nullAsBlank(), func(item node) error {
		allowed[item.Value] = true
		return checkPlainValue(key, item)
	})
	if err == nil && len(allowed) == 0 {
		err = n.errorf("no values are listed; leave the option out to allow any")
	}
	return allowed, err
}

func checkPlainValue(key string, n node) error {
	text, err := n.string()
	switch {
	case err != nil:
		return err
	case n.isNull():
		return n.errorf("%s is no value; if you mean that text, put quotes around it", text)
	case strings.TrimSpace(text) == "":
		return n.errorf("the value is empty")
	case placeholder.MatchString(text):
		return n.errorf("%s is not filled in here", placeholder.FindString(text))
	}
	if err := resource.ValidateTag(key, text); err != nil {
		return n.errorf("%v", err)
	}
	return nil
}

func checkedRenames(key string, t CostTag, renames []pair) (map[string]string, error) {
	if len(renames) == 0 {
		return nil, nil
	}
	targets := map[string]string{}
	for _, p := range renames {
		targets[p.key.Value] = p.value.Value
	}
	for _, p := range renames {
		if err := checkPlainValue(key, p.value); err != nil {
			return nil, err
		}
		_, targetIsRenamed := targets[p.value.Value]
		switch {
		case targetIsRenamed:
			return nil, p.value.errorf("%s: the target %.60q is itself renamed; rename is applied once, so give the final value", key, p.value.Value)
		case t.Values[p.key.Value]:
			return nil, p.key.errorf("%s: %.60q is both under values and renamed; take it out of one", key, p.key.Value)
		case !t.Allows(p.value.Value):
			return nil, p.value.errorf("%s: the target %.60q is not under values", key, p.value.Value)
		}
	}
	return targets, nil
}

// check returns why a configured value cannot be written, once it is renamed.
func (s CostTags) check(key, value string) error {
	t := s[key]
	renamed := t.Renamed(value)
	if !t.Allows(renamed) {
		return fmt.Errorf("%.60q is not under the values of the cost tag %s", value, key)
	}
	return resource.ValidateTag(key, renamed)
}

// checkCostTags refuses labels that contradict the cost tags.
func (d *decoder) checkCostTags() error {
	labelKeys := d.labelKeys(Patterns{"*"})
	for _, a := range d.aliases {
		if d.CostTags.Has(a.Value) || slices.Contains(labelKeys, a.Value) {
			return a.errorf("%.60q cannot be an alias of %s, as it is itself a cost tag or a label", a.Value, a.of)
		}
		if slices.Contains(d.Inherit, a.Value) {
			d.warnings = append(d.warnings, a.errorf("%q is under inherit, but an alias is never inherited; its value goes to %s", a.Value, a.of))
		}
	}
	for _, label := range d.labels {
		if !d.CostTags.Has(label.key.Value) || placeholder.MatchString(label.value.Value) {
			continue
		}
		if err := d.CostTags.check(label.key.Value, label.value.Value); err != nil {
			return label.value.errorf("%v", err)
		}
	}
	return nil
}

// inheritCostTags puts the keys of the cost tags under Inherit.
func (d *decoder) inheritCostTags() {
	for _, key := range d.CostTags.Keys() {
		if !slices.Contains(d.Inherit, key) {
			d.Inherit = append(d.Inherit, key)
		}
	}
}
