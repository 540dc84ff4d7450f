package coverage

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/text"
)

// This file proposes a first configuration from the tags that are in use.

// usualNames are the keys that finance tends to report by, as foldSpelling returns them.
var usualNames = []string{"team", "owner", "costcenter", "costcentre", "project", "department", "businessunit", "environment", "application"}

// maxValues is how many values of one key a comment lists.
const maxValues = 20

func foldSpelling(key string) string { return config.FoldKey(strings.Join(strings.Fields(key), "")) }

// counts has how many resources have each spelling.
type counts map[string]int

// mostUsedFirst returns the spellings.
func (c counts) mostUsedFirst() []string {
	return slices.SortedFunc(maps.Keys(c), func(a, b string) int { return cmp.Or(cmp.Compare(c[b], c[a]), cmp.Compare(a, b)) })
}

// String lists the most used spellings, with their counts.
func (c counts) String() string {
	var items []string
	for _, content := range c.mostUsedFirst()[:min(len(c), maxValues)] {
		items = append(items, text.Sprintf("%s (%d)", quote(content), c[content]))
	}
	if len(c) > maxValues {
		items = append(items, text.Sprintf("and %d more", len(c)-maxValues))
	}
	return strings.Join(items, ", ")
}

// candidate is the keys that differ only in case, "-", "_" or spaces, and their values.
type candidate struct {
	name         string // as foldSpelling returns it
	resources    int
	keys, values counts
}

// canBeCostTag reports whether a key may be proposed.
func canBeCostTag(key string) bool {
	return foldSpelling(key) != "name" && !resource.IsReserved(key) && !resource.IsOfKubernetes(key) && !strings.ContainsAny(key, "*{}") && resource.ValidateTag(key, "") == nil
}

// candidatesIn returns the most used first.
func candidatesIn(resources []resource.Tags) []*candidate {
	byName := map[string]*candidate{}
	for _, own := range resources {
		counted := map[string]bool{}
		for key, value := range own {
			if !canBeCostTag(key) {
				continue
			}
			name := foldSpelling(key)
			if byName[name] == nil {
				byName[name] = &candidate{name: name, keys: counts{}, values: counts{}}
			}
			c := byName[name]
			c.keys[key]++
			c.values[value]++
			if !counted[name] {
				c.resources++
				counted[name] = true
			}
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(b.resources, a.resources), cmp.Compare(a.name, b.name))
	})
}

// Suggest returns a configuration file for resources that have these tags. warnings go to its top.
func Suggest(resources []resource.Tags, warnings []string) string {
	lines := []string{"# Proposed from the tags on " + text.Count(len(resources), "resource") + " of clusters. A number in brackets counts resources."}
	for _, warning := range warnings {
		lines = append(lines, "# "+warning)
	}
	lines = append(lines, "version: 1", "costTags:")
	all := candidatesIn(resources)
	usual := slices.DeleteFunc(slices.Clone(all), func(c *candidate) bool { return !slices.Contains(usualNames, c.name) })
	others := slices.DeleteFunc(slices.Clone(all), func(c *candidate) bool { return slices.Contains(usualNames, c.name) })
	if len(usual) == 0 {
		lines = append(lines, "  # No key with a usual name, such as Team or CostCenter, is in use.")
	}
	for _, c := range usual {
		lines = append(lines, c.lines("  ", all)...)
	}
	if len(others) > 0 {
		lines = append(lines, "", "  # These keys are in use too. To report by one, remove the # in front of its lines.")
	}
	for _, c := range others {
		lines = append(lines, c.lines("  # ", nil)...)
	}
	return strings.Join(lines, "\n") + "\n"
}

// lines returns the entry under costTags. It also names the other keys that may be aliases.
func (c *candidate) lines(indent string, all []*candidate) []string {
	keys := c.keys.mostUsedFirst()
	lines := []string{quote(keys[0]) + ": # " + c.keys.String()}
	if len(keys) > 1 {
		lines = append(lines, "  aliases: ["+joinQuoted(keys[1:])+"]")
	}
	renames, values := c.renames()
	if len(renames) > 0 {
		lines = append(lines, "  rename:")
	}
	for _, old := range slices.Sorted(maps.Keys(renames)) {
		lines = append(lines, fmt.Sprintf("    %s: %s", quote(old), quote(renames[old])))
	}
	lines = append(lines, "  # Values: "+values.String())
	if pairs := similarValues(values); len(pairs) > 0 {
		lines = append(lines, "  # If these mean the same, add them to rename: "+strings.Join(pairs, "; "))
	}
	for _, other := range all {
		if other != c && (strings.Contains(other.name, c.name) || c.name+other.name == "costcentercostcentre") {
			lines = append(lines, "  # If this key means the same, add it to aliases: "+other.keys.String())
		}
	}
	for i := range lines {
		lines[i] = indent + lines[i]
	}
	return lines
}

// renames maps each value to the most used value that differs from it only in case. It also returns the counts after renaming.
func (c *candidate) renames() (renames map[string]string, after counts) {
	const longestYAMLKey = 1000
	renames, after = map[string]string{}, counts{}
	mostUsed := map[string]string{}
	for _, value := range c.values.mostUsedFirst() {
		target, seen := mostUsed[strings.ToLower(value)]
		if seen && !strings.ContainsAny(value, "{}") && len(quote(value)) < longestYAMLKey && resource.ValidateTag("key", target) == nil {
			renames[value] = target
		} else {
			mostUsed[strings.ToLower(value)], target = value, value
		}
		after[target] += c.values[value]
	}
	return renames, after
}

// similarValues returns pairs among the most used values that only a person can tell apart, such as data-eng and data.
func similarValues(values counts) (pairs []string) {
	const shortestWord = 3
	compared := values.mostUsedFirst()[:min(len(values), 10*maxValues)]
	for i, more := range compared {
		for _, less := range compared[i+1:] {
			a, b := strings.TrimLeft(foldSpelling(more), "0"), strings.TrimLeft(foldSpelling(less), "0")
			onePrefixesTheOther := min(len(a), len(b)) >= shortestWord && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a))
			if len(pairs) < maxValues && a != "" && (a == b || onePrefixesTheOther) {
				pairs = append(pairs, text.Sprintf("%s (%d) and %s (%d)", quote(less), values[less], quote(more), values[more]))
			}
		}
	}
	return pairs
}

var plainWord = regexp.MustCompile(`^[A-Za-z][\w./-]*$`)

// quote returns text as YAML. It puts quotes around a word that some YAML readers, such as Terraform, take for something else.
func quote(text string) string {
	isSpecial := slices.Contains([]string{"null", "true", "false", "yes", "no", "on", "off", "y", "n"}, strings.ToLower(text))
	if plainWord.MatchString(text) && !isSpecial {
		return text
	}
	return strconv.Quote(text) // YAML has all of Go's escapes
}

func joinQuoted(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return strings.Join(quoted, ", ")
}
