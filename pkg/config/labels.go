package config

import (
	"regexp"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/resource"
)

// Labels are tags whose keys and values may hold placeholders, such as {cluster}.
type Labels map[string]string

// Placeholders has the value of each placeholder for one resource. An empty field means that the placeholder has no value for the resource.
type Placeholders struct{ Cluster, Role, Account, Region, Nodegroup, Namespace string }

var placeholderNames = []string{"{cluster}", "{role}", "{account}", "{region}", "{nodegroup}", "{namespace}"}

// placeholder matches any text that looks like a placeholder, also with a typing mistake.
var placeholder = regexp.MustCompile(`\{ *[A-Za-z_.][\w.-]* *\}`)

// anyResource gives every placeholder but these two the same text.
func anyResource(cluster, role, rest string) Placeholders {
	return Placeholders{cluster, role, rest, rest, rest, rest}
}

// fill replaces the placeholders in one pass, so that a value such as "{role}" stays text.
// It reports whether each had a value.
func (p Placeholders) fill(s string) (filled string, complete bool) {
	if !strings.Contains(s, "{") {
		return s, true
	}
	values, complete := []string{p.Cluster, p.Role, p.Account, p.Region, p.Nodegroup, p.Namespace}, true
	return placeholder.ReplaceAllStringFunc(s, func(name string) string {
		i := slices.Index(placeholderNames, name)
		if i < 0 {
			return name
		}
		complete = complete && values[i] != ""
		return values[i]
	}), complete
}

// For returns the labels with their placeholders filled in. It leaves out a label that has
// a placeholder without a value.
func (l Labels) For(p Placeholders) resource.Tags {
	if len(l) == 0 {
		return nil
	}
	filled := make(resource.Tags, len(l))
	// Two keys can fill in alike; the sorted order makes the winner the same in every run.
	for _, template := range resource.Tags(l).Keys() {
		key, hasKey := p.fill(template)
		if value, hasValue := p.fill(l[template]); hasKey && hasValue && !filled.Has(key) {
			filled[key] = value
		}
	}
	return filled
}

// addLabels checks a mapping of labels and adds it, replacing labels with the same keys.
func (d *decoder) addLabels(into *Labels, n node) error {
	return n.eachEntry(func(p pair) error {
		if err := d.checkLabel(p); err != nil {
			return err
		}
		if p.value.isNull() {
			d.warnings = append(d.warnings, p.value.errorf("the label %s is left out, as its value is %s; to write that text, put quotes around it", p.key.Value, p.value.Value))
			return nil
		}
		d.labels = append(d.labels, p)
		if *into == nil {
			*into = Labels{}
		}
		(*into)[p.key.Value] = p.value.Value
		return nil
	})
}

func (d *decoder) addGroupTags(into *Labels, n node) error {
	if len(n.Content) > 0 {
		d.groupTagsAt = append(d.groupTagsAt, n)
	}
	return d.addLabels(into, n)
}

func (d *decoder) checkLabel(p pair) error {
	if _, err := p.value.string(); err != nil {
		return err
	}
	for _, n := range []node{p.key, p.value} {
		for _, found := range placeholder.FindAllString(n.Value, -1) {
			if !slices.Contains(placeholderNames, found) {
				return n.errorf("unknown placeholder %.40s; there are %s", found, strings.Join(placeholderNames, ", "))
			}
		}
		if strings.ContainsAny(placeholder.ReplaceAllString(n.Value, ""), "{}") {
			d.warnings = append(d.warnings, n.errorf("%.60q has braces that are no placeholder, so they are written as they are; the placeholders are %s", n.Value, strings.Join(placeholderNames, ", ")))
		}
	}
	// A label that is too long even with the shortest names filled in can never be written.
	shortest := anyResource("x", resource.RoleNode, "x")
	key, _ := shortest.fill(p.key.Value)
	value, _ := shortest.fill(p.value.Value)
	if err := resource.ValidateTag(key, ""); err != nil {
		return p.key.errorf("%v", err)
	}
	if err := resource.ValidateTag(key, value); err != nil {
		return p.value.errorf("%s: %v", p.key.Value, err)
	}
	switch {
	case resource.IsClusterTag(key):
		return p.key.errorf("%q is reserved, so it cannot be a label; clustertag writes that key itself (for KubernetesCluster, see legacyTag), so you can remove this item", p.key.Value)
	case resource.IsReserved(key):
		return p.key.errorf("%q is reserved: AWS or a controller acts on it, so it cannot be a label", p.key.Value)
	case strings.Contains(key, "*"):
		return p.key.errorf("%q has a *, which would be a wildcard in the role's policy; to copy keys by pattern, use inherit", p.key.Value)
	case resource.ControllerActsOn(p.key.Value):
		d.warnings = append(d.warnings, p.key.errorf("a controller acts on the key %q, and may delete or take over what has it; it is written all the same", p.key.Value))
	}
	return nil
}
