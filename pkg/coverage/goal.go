package coverage

import (
	"slices"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/deploy"
	"github.com/clustertag/clustertag/pkg/resource"
)

// goal says which tags make a resource allocated. These are the cost tags. If the configuration has no cost tags, they are
// the labels. If it has no labels either, the cluster key is enough.
type goal struct {
	costTags config.CostTags
	labels   config.Patterns // the keys of the cost tags or else of the labels, without Name
	markers  map[string]bool // the labels that are configured to be empty
}

func goalOf(cfg *config.Config) goal {
	g := goal{costTags: cfg.CostTags, labels: cfg.CostTags.Keys(), markers: map[string]bool{}}
	if len(g.costTags) > 0 {
		return g
	}
	g.labels = slices.DeleteFunc(deploy.LabelKeys(cfg), func(key string) bool { return key == "Name" })
	for _, rule := range append([]config.Rule{{CloudLabels: cfg.CloudLabels}}, cfg.Rules...) {
		for key, value := range rule.CloudLabels {
			g.markers[key] = g.markers[key] || value == ""
		}
	}
	return g
}

// CanAllocate reports whether a configuration has a cost tag, or a label other than Name.
func CanAllocate(cfg *config.Config) bool { return len(goalOf(cfg).labels) > 0 }

func (g goal) isLabel(key string) bool {
	return key != "Name" && !resource.IsReserved(key) && g.labels.Match(key)
}

// lacks returns the keys that keep a row's resource from being allocated, if it has these tags.
func (g goal) lacks(row *Row, have resource.Tags) []string {
	switch {
	case len(g.costTags) > 0:
		return slices.DeleteFunc(slices.Clone(g.labels), func(key string) bool { return have[key] != "" && g.costTags[key].Allows(have[key]) })
	case len(g.labels) > 0:
		return g.lackingLabels(row.wanted, have)
	case row.Cluster == "":
		return []string{resource.ClusterKey("*")}
	case !have.Has(resource.ClusterKey(row.Cluster)):
		return []string{resource.ClusterKey(row.Cluster)}
	}
	return nil
}

// lackingLabels returns the wanted labels that a resource lacks. A resource without any label lacks all of them.
func (g goal) lackingLabels(wanted, have resource.Tags) []string {
	lacking := slices.DeleteFunc(wanted.Keys(), func(key string) bool {
		hasIt := have.Has(key) && have[key] == wanted[key] && (have[key] != "" || g.markers[key])
		return hasIt || !g.isLabel(key)
	})
	hasAny := slices.ContainsFunc(have.Keys(), func(key string) bool { return g.isLabel(key) && have[key] != "" })
	if len(lacking) == 0 && !hasAny {
		return g.labels
	}
	return lacking
}
