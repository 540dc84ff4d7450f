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

// Fill is For with only {cluster} and {role}.
func (l Labels) Fill(cluster, role string) resource.Tags {
	return l.For(Placeholders{Cluster: cluster, Role: role})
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
