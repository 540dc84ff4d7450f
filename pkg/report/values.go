package report

import (
	"fmt"
	"maps"
	"slices"

	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/text"
)

// valueChanges returns a line for each change of value that was written or planned, such as "Team: data -> ml on 412 resources".
func (r *Report) valueChanges() (lines []string) {
	counts := map[string]int{}
	for _, c := range r.Changes {
		for key, previous := range c.Previous {
			if key != resource.RecordKey && !c.Undo && (c.Status == Written || c.Status == Planned) {
				counts[fmt.Sprintf("%s: %s -> %s", key, showValue(previous), showValue(c.Tags[key]))]++
			}
		}
	}
	for _, change := range slices.Sorted(maps.Keys(counts)) {
		lines = append(lines, change+" on "+text.Count(counts[change], "resource"))
	}
	return lines
}
