package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/resource"
)

// texts decodes one text or a list of them. check may be nil.
func texts(n node, check func(node) error) ([]string, error) {
	items, err := n.elements()
	if n.shape == scalar {
		items, err = []node{n}, nil
	}
	var out []string
	for _, item := range items {
		text, err := item.string()
		if err == nil && strings.TrimSpace(text) == "" {
			err = item.errorf("the item is empty")
		} else if err == nil && check != nil {
			err = check(item)
		}
		if err != nil {
			return nil, err
		}
		out = append(out, text)
	}
	return out, err
}

func checkAccount(n node) error {
	if !resource.IsAccount(n.text) {
		return n.wrongType("an account id of 12 digits")
	}
	return nil
}

func checkKeyPattern(n node) error {
	if resource.IsReserved(n.text) {
		return n.errorf("%.60q is reserved, and is never inherited or overwritten", n.text)
	}
	if p := placeholder.FindString(n.text); p != "" {
		return n.errorf("%s is not filled in here; use *", p)
	}
	return nil
}

func (d *decoder) checkInheritPattern(n node) error {
	if resource.ControllerActsOn(n.text) {
		d.warnings = append(d.warnings, n.errorf("%q is never inherited, because a controller acts on it", n.text))
	}
	return checkKeyPattern(n)
}

func checkExactKey(n node) error {
	if strings.Contains(n.text, "*") {
		return n.errorf("%.60q has a *, but the controller takes only exact keys", n.text)
	}
	if p := placeholder.FindString(n.text); p != "" {
		return n.errorf("%s is not filled in here; give the exact key", p)
	}
	if resource.IsReserved(n.text) {
		return n.errorf("%.60q is reserved, so it cannot be a label", n.text)
	}
	return nil
}

func checkClusterName(n node) error {
	if name, err := n.string(); err != nil || strings.ContainsAny(name, "*{} ") {
		return cmp.Or(err, n.wrongType("the name of one cluster"))
	}
	if err := resource.ValidateTag(resource.ClusterKey(n.text), ""); err != nil {
		return n.errorf("the name does not fit in a cluster key: %v", err)
	}
	return nil
}

// addLabels checks a mapping of labels and adds it, replacing labels with the same keys.
func (d *decoder) addLabels(into *Labels, n node) error {
	pairs, err := n.entries()
	for _, p := range pairs {
		if err := d.checkLabel(p); err != nil {
			return err
		}
		if p.value.isNull {
			d.warnings = append(d.warnings, p.value.errorf("the label %s is left out, as its value is %s; to write that text, put quotes around it", p.key.text, p.value.text))
			continue
		}
		d.labels = append(d.labels, p)
		if *into == nil {
			*into = Labels{}
		}
		(*into)[p.key.text] = p.value.text
	}
	return err
}

func (d *decoder) addGroupTags(into *Labels, n node) error {
	if len(n.pairs) > 0 {
		d.groupTagsAt = append(d.groupTagsAt, n)
	}
	return d.addLabels(into, n)
}

func (d *decoder) checkLabel(p pair) error {
	if _, err := p.value.string(); err != nil {
		return err
	}
	for _, n := range []node{p.key, p.value} {
		for _, found := range placeholder.FindAllString(n.text, -1) {
			if !slices.Contains(placeholderNames, found) {
				return n.errorf("unknown placeholder %.40s; there are %s", found, strings.Join(placeholderNames, ", "))
			}
		}
		if strings.ContainsAny(placeholder.ReplaceAllString(n.text, ""), "{}") {
			d.warnings = append(d.warnings, n.errorf("%.60q has braces that are no placeholder, so they are written as they are; the placeholders are %s", n.text, strings.Join(placeholderNames, ", ")))
		}
	}
	// A label that is too long even with the shortest names filled in can never be written.
	shortest := anyResource("x", resource.RoleNode, "x")
	key, _ := shortest.fill(p.key.text)
	value, _ := shortest.fill(p.value.text)
	if err := resource.ValidateTag(key, ""); err != nil {
		return p.key.errorf("%v", err)
	}
	if err := resource.ValidateTag(key, value); err != nil {
		return p.value.errorf("%s: %v", p.key.text, err)
	}
	switch {
	case resource.IsClusterTag(key):
		return p.key.errorf("%q is reserved, so it cannot be a label; clustertag writes that key itself (for KubernetesCluster, see legacyTag), so you can remove this item", p.key.text)
	case resource.IsReserved(key):
		return p.key.errorf("%q is reserved: AWS or a controller acts on it, so it cannot be a label", p.key.text)
	case strings.Contains(key, "*"):
		return p.key.errorf("%q has a *, which would be a wildcard in the role's policy; to copy keys by pattern, use inherit", p.key.text)
	case resource.ControllerActsOn(p.key.text):
		d.warnings = append(d.warnings, p.key.errorf("a controller acts on the key %q, and may delete or take over what has it; it is written all the same", p.key.text))
	}
	return nil
}
