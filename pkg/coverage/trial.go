package coverage

import (
	"maps"
	"slices"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

// This file works out what a step can promise: it plans a sweep with the step's setting, and sees what that allocates.

// setting is a change to the configuration that makes a sweep write more.
type setting struct {
	hint      string
	text      string
	resources string // an item for the setting "resources"
	launched  bool   // volumes: launched
	tagGroups bool
	external  bool // the lacking keys go under externalManagedTags
}

// settingsToTry returns the changes that could allocate a billed resource.
func settingsToTry(cfg *config.Config) (all []setting) {
	if cfg.Volumes != config.LaunchedVolumes {
		all = append(all, setting{hint: hintLaunched, text: "Set volumes: launched", launched: true})
	}
	if !cfg.TagGroups && len(cfg.Adopt) > 0 { // an adopted group makes members of its nodes only once it is tagged
		all = append(all, setting{hint: resource.Group.Spec().Setting, text: "Set tagGroups: true", tagGroups: true})
	}
	for _, k := range resource.Tagged {
		if k.Option != "" && !k.Free && !slices.Contains(cfg.Resources, k.Option) {
			all = append(all, setting{hint: k.Option, text: "Add " + k.Option + " to the setting resources", resources: k.Option})
		}
	}
	external := setting{hint: hintExternal, external: true}
	if option := resource.LoadBalancer.Spec().Option; !slices.Contains(cfg.Resources, option) {
		external.hint, external.resources = option+", "+hintExternal, option
	}
	return append(all, external)
}

// applyTo returns the configuration with the change.
func (s setting) applyTo(cfg config.Config, externalKeys []string) config.Config {
	cfg.TagGroups = cfg.TagGroups || s.tagGroups
	if s.launched {
		cfg.Volumes = config.LaunchedVolumes
	}
	if s.resources != "" {
		cfg.Resources = append(slices.Clone(cfg.Resources), s.resources)
	}
	if s.external {
		cfg.ExternalManagedTags = slices.Concat(cfg.ExternalManagedTags, externalKeys)
	}
	return cfg
}

// trySteps notes on each unallocated row whether a sweep allocates it or, if not, which settings would.
func (a *adviser) trySteps(rows []*Row) {
	var open []*Row
	externalKeys := set{}
	for _, row := range rows {
		switch {
		case len(row.lacking) == 0 || row.Type.Spec().Free:
		case a.isAllocatedAfter(row, a.actual[row.ref()]):
			row.allocatedBy = []string{hintSweep}
		case row.State != Unknown && a.ideal[row.ref()].Cluster != "":
			open = append(open, row)
			externalKeys.add(row.externalKeys...)
		}
	}
	if len(open) == 0 {
		return
	}
	for _, s := range settingsToTry(a.cfg) {
		with := planWith(a.read, s.applyTo(*a.cfg, externalKeys.sorted()), a.only).ByRef()
		for _, row := range open {
			if a.isAllocatedAfter(row, with[row.ref()]) {
				row.allocatedBy = append(row.allocatedBy, s.hint)
			}
		}
	}
}

func (a *adviser) isAllocatedAfter(row *Row, d plan.Decision) bool {
	if !d.Changes() {
		return false
	}
	after := maps.Clone(row.Tags)
	for _, t := range d.Tags {
		if t.Written() {
			after[t.Key] = t.Value
		}
	}
	return len(a.goal.lacks(row, after)) == 0
}
