package coverage

import (
	"slices"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// This file asks the rules about a whole region.

// planWith returns the plan of a sweep that has the configuration.
func planWith(r *tagger.Reading, cfg config.Config, clusters []string) plan.Plan {
	refs := slices.DeleteFunc(slices.Clone(r.Refs), func(ref resource.Ref) bool {
		option := ref.Kind.Spec().Option
		return option != "" && !slices.Contains(cfg.Resources, option)
	})
	return plan.Make(r.Inventory, plan.Request{Refs: refs, Clusters: clusters}, &cfg)
}

// decisions has the decisions of a plan. The zero Decision stands for a resource that no rule looked at.
type decisions = map[resource.Ref]plan.Decision

// isUnread reports whether a decision depends on something that was not read.
func isUnread(d plan.Decision) bool {
	return slices.ContainsFunc(d.Problems, func(p resource.Problem) bool {
		return p.Code == resource.Denied || p.Code == resource.Failed || p.Code == resource.NotFound
	})
}
