package coverage

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/cmd/clustertag/internal/price"
	"github.com/clustertag/clustertag/internal/kind"
	"github.com/clustertag/clustertag/pkg/plan"
)

const maxSuggestions = 5

// Suggestion is a step that would allocate some resources.
type Suggestion struct {
	Hint      string `json:"hint"` // as in a row; or "sweep", or "cloudLabels"
	Action    string `json:"action"`
	Resources int    `json:"resources"`
	Monthly   Amount `json:"monthly"`
}

// suggestions has them by hint.
type suggestions map[string]Suggestion

func (all suggestions) add(row *Row, cost price.Cost, hasLabels bool) {
	if isFree := cost == (price.Cost{}); !row.unallocated || isFree {
		return
	}
	// A resource counts for the last step that it needs.
	hint := cmp.Or(row.Hint, "sweep")
	if row.State == Complete || hasLabels && !slices.ContainsFunc(append(row.Missing.Keys(), row.Uncovered.Keys()...), isCostLabel) {
		hint = "cloudLabels"
	}
	s := all[hint]
	s.Hint, s.Resources = hint, s.Resources+1
	if s.Monthly.add(cost); cost.NoPrice {
		s.Monthly.Unpriced++
	}
	all[hint] = s
}

// best returns those that would allocate the most money.
func (all suggestions) best() []Suggestion {
	list := slices.AppendSeq([]Suggestion{}, maps.Values(all))
	slices.SortFunc(list, func(a, b Suggestion) int {
		return cmp.Or(cmp.Compare(b.Monthly.Sum, a.Monthly.Sum), cmp.Compare(b.Resources, a.Resources), cmp.Compare(a.Hint, b.Hint))
	})
	list = list[:min(len(list), maxSuggestions)]
	for i, s := range list {
		var steps []string
		for hint := range strings.SplitSeq(s.Hint, ", ") {
			steps = append(steps, actionFor(hint))
		}
		action := strings.Join(steps, ", and ")
		list[i].Action = strings.ToUpper(action[:1]) + action[1:]
	}
	return list
}

func actionFor(hint string) string {
	switch {
	case hint == "sweep":
		return `run "clustertag sweep --yes" with this configuration`
	case hint == "cloudLabels":
		return "give a cost tag to what has none, with cloudLabels, rules or inheritFrom"
	case slices.Contains(kind.Options(), hint):
		return "add " + hint + " to the setting resources"
	case hint == "volumes: launched":
		return "set volumes: launched"
	case hint == kind.Group.Setting:
		return "set tagGroups: true"
	case hint == "externalManagedTags":
		return "list the cost tags under externalManagedTags, also in the AWS Load Balancer Controller"
	case slices.Contains([]plan.Code{plan.TagLimit, plan.InvalidTag, plan.MetadataTags, plan.Ignored, plan.ConflictingClusters}, plan.Code(hint)):
		return "see the findings " + hint
	}
	return "set the tags in " + hint
}
