package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/text"
)

// WriteText prints the changes by cluster, resource and tag, then the findings, and then the changes of value.
func (r *Report) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	line := func(format string, args ...any) { fmt.Fprintln(out, text.Safe(fmt.Sprintf(format, args...))) }

	changes := slices.Clone(r.Changes)
	slices.SortStableFunc(changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Account, b.Account), cmp.Compare(a.Region, b.Region))
	})
	for i, c := range changes {
		if i == 0 || c.Cluster != changes[i-1].Cluster || c.Account != changes[i-1].Account || c.Region != changes[i-1].Region {
			line("Cluster %s (%s, %s)", cmp.Or(c.Cluster, "not known"), c.Account, c.Region)
		}
		line("  %s %s: %s [%s]", c.Type, c.Resource, c.Reason, c.describeStatus())
		for _, key := range c.Tags.Keys() {
			if key != resource.RecordKey {
				line("    %s", c.describe(key))
			} else if len(c.Tags) == 1 {
				line("    only the record of own tags")
			}
		}
		if i+1 == len(changes) || c.Cluster != changes[i+1].Cluster {
			line("")
		}
	}
	if len(r.Findings) > 0 {
		line("Findings")
		for _, group := range GroupBy(r.Findings, causeAndPlace) {
			f := group[0]
			line("  %s: %s (%s, %s)", f.Code, abbreviate(group, 5), f.Account, f.Region)
			line("    %s", f.Message)
		}
		line("")
	}
	for _, change := range r.valueChanges() {
		line("%s", change)
	}
	return out.Flush()
}

func (c *Change) describeStatus() string {
	switch {
	case c.Untried:
		return string(c.Status) + ", untried"
	case c.Unconfirmed:
		return string(c.Status) + ", unconfirmed"
	}
	return string(c.Status)
}

// showValue puts quotes around a value that is empty, or has spaces at an end.
func showValue(v string) string {
	if v != "" && v == strings.TrimSpace(v) {
		return v
	}
	return fmt.Sprintf("%q", v)
}

func (c *Change) describe(key string) string {
	value := func(s resource.Tags) string { return showValue(s[key]) }
	var s string
	replaced := c.Previous.Has(key)
	switch {
	case c.Undo && replaced:
		s = fmt.Sprintf("~ %s = %s (was %s)", key, value(c.Previous), value(c.Tags))
	case c.Undo:
		s = fmt.Sprintf("- %s = %s", key, value(c.Tags))
	case replaced:
		s = fmt.Sprintf("~ %s = %s (was %s)", key, value(c.Tags), value(c.Previous))
	default:
		s = fmt.Sprintf("+ %s = %s", key, value(c.Tags))
	}
	if slices.Contains(c.Propagate, key) {
		s += " (propagates)"
	}
	return s
}

// abbreviate names the resources of the first findings, and counts the others.
func abbreviate(findings []Finding, limit int) string {
	names := strings.Join(firstResources(findings, limit), ", ")
	if len(findings) <= limit {
		return names
	}
	return fmt.Sprintf("%s and %d more", names, len(findings)-limit)
}

func firstResources(findings []Finding, limit int) (resources []string) {
	for _, f := range findings[:min(len(findings), limit)] {
		resources = append(resources, f.Resource)
	}
	return resources
}
