package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/resource"
)

// costTags decodes a mapping of keys to their options, or only keys.
func (d *decoder) costTags(n node) error {
	n = n.nullAsBlank()
	if n.shape != mapping {
		_, err := texts(n, func(key node) error { return d.costTag(key, node{shape: blank}) })
		return err
	}
	pairs, err := n.entries()
	for _, p := range pairs {
		if err := d.costTag(p.key, p.value.nullAsBlank()); err != nil {
			return err
		}
	}
	return err
}

func (d *decoder) costTag(key, options node) error {
	if err := checkCostKey(key); err != nil {
		return err
	}
	var t CostTag
	var renames []pair
	err := options.fields(map[string]func(node) error{
		"aliases": func(n node) (err error) {
			t.Aliases, err = texts(n.nullAsBlank(), func(alias node) error { return d.addAlias(key.text, alias) })
			return err
		},
		"values": func(n node) (err error) {
			t.Values, err = allowedValues(key.text, n)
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
	t.Rename, err = checkedRenames(key.text, t, renames)
	d.CostTags[key.text] = t
	return err
}

// checkPlainKey refuses a key that is not exact, or that AWS would refuse.
func checkPlainKey(n node) error {
	if n.isNull || strings.Contains(n.text, "*") || placeholder.MatchString(n.text) {
		return n.wrongType("an exact key, without * or a placeholder")
	}
	if err := resource.ValidateTag(n.text, ""); err != nil {
		return n.errorf("%v", err)
	}
	return nil
}

func checkCostKey(n node) error {
	if resource.IsReserved(n.text) || resource.ControllerActsOn(n.text) || strings.HasPrefix(n.text, resource.AutoscalerPrefix) {
		return n.errorf("%.60q cannot be a cost tag: it is reserved, or a controller acts on it", n.text)
	}
	return checkPlainKey(n)
}

// alias is an alias, with the key of its cost tag.
type alias struct {
	node
	of string
}

func (d *decoder) addAlias(key string, n node) error {
	if resource.IsClusterTag(n.text) {
		return n.errorf(`%.60q cannot be an alias, as clustertag writes it; for the cluster's name, give the key the label "{cluster}"`, n.text)
	}
	for _, earlier := range d.aliases {
		if earlier.text == n.text && earlier.of != key {
			return n.errorf("%.60q is an alias of both %s and %s", n.text, earlier.of, key)
		}
	}
	d.aliases = append(d.aliases, alias{n, key})
	return checkPlainKey(n)
}

func allowedValues(key string, n node) (map[string]bool, error) {
	allowed := map[string]bool{}
	_, err := texts(n.nullAsBlank(), func(item node) error {
		allowed[item.text] = true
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
	case n.isNull:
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
		targets[p.key.text] = p.value.text
	}
	for _, p := range renames {
		if err := checkPlainValue(key, p.value); err != nil {
			return nil, err
		}
		_, targetIsRenamed := targets[p.value.text]
		switch {
		case targetIsRenamed:
			return nil, p.value.errorf("%s: the target %.60q is itself renamed; rename is applied once, so give the final value", key, p.value.text)
		case t.Values[p.key.text]:
			return nil, p.key.errorf("%s: %.60q is both under values and renamed; take it out of one", key, p.key.text)
		case !t.Allows(p.value.text):
			return nil, p.value.errorf("%s: the target %.60q is not under values", key, p.value.text)
		}
	}
	return targets, nil
}

// allowedValue returns what is written for a configured value, or why it cannot be written.
func (c *Config) allowedValue(key, value string) (string, error) {
	t := c.CostTags[key]
	renamed := t.Renamed(value)
	if !t.Allows(renamed) {
		return "", fmt.Errorf("%.60q is not under the values of the cost tag %s", value, key)
	}
	return renamed, resource.ValidateTag(key, renamed)
}

// checkCostTags refuses labels that contradict the cost tags.
func (d *decoder) checkCostTags() error {
	labelKeys := d.labelKeys(Patterns{"*"})
	for _, a := range d.aliases {
		if d.CostTags.Has(a.text) || slices.Contains(labelKeys, a.text) {
			return a.errorf("%.60q cannot be an alias of %s, as it is itself a cost tag or a label", a.text, a.of)
		}
		if slices.Contains(d.Inherit, a.text) {
			d.warnings = append(d.warnings, a.errorf("%q is under inherit, but an alias is never inherited; its value goes to %s", a.text, a.of))
		}
	}
	for _, label := range d.labels {
		if !d.CostTags.Has(label.key.text) || placeholder.MatchString(label.value.text) {
			continue
		}
		if _, err := d.allowedValue(label.key.text, label.value.text); err != nil {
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
