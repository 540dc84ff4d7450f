package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/resource"
)

// This file has what the setting "costTags" adds to the choice of a value: aliases, rename and allowed values.

// valueIn returns the value that a link has for a key. For a cost tag, an empty value is no value, and the aliases then count.
func valueIn(cfg *config.Config, in link, key string) (c candidate, ok bool) {
	s, from := in.tags, in.name
	costTag, isCostTag := cfg.CostTags[key]
	value, has := in.value(key)
	if !isCostTag || value != "" {
		return checked(cfg, key, value, from), has
	}
	var aliases, values []string
	for _, alias := range costTag.Aliases {
		if value, _ := in.value(alias); value != "" {
			aliases, values = append(aliases, alias), append(values, costTag.Renamed(value))
		}
	}
	if len(aliases) == 0 {
		return candidate{}, false
	}
	if len(distinct(values)) > 1 {
		var pairs []string
		for _, alias := range aliases {
			pairs = append(pairs, fmt.Sprintf("%s=%q", alias, s[alias]))
		}
		why := fmt.Sprintf("its aliases disagree (%s: %s); correct one, or set %s itself", from, strings.Join(pairs, ", "), key)
		return candidate{from: why, unusable: resource.ConflictingValues}, true
	}
	return checked(cfg, key, s[aliases[0]], from+", under the alias "+aliases[0]), true
}

// checked returns the candidate for a value: renamed, and unusable if the cost tag does not allow it.
func checked(cfg *config.Config, key, value, from string) candidate {
	costTag := cfg.CostTags[key]
	renamed := costTag.Renamed(value)
	switch {
	case !costTag.Allows(renamed):
		why := fmt.Sprintf("%q (%s) is not under values; correct it, or add it to values or rename", value, from)
		return candidate{value: value, from: why, unusable: resource.ValueNotAllowed}
	case renamed != value:
		from += fmt.Sprintf(", renamed from %q", value)
	}
	return candidate{value: renamed, from: from}
}

// withholdUnusable records a key whose winning value is unusable. No other value takes its place.
func (s *tagPlan) withholdUnusable(t Tag) {
	if value, has := s.current[t.Key]; has && value != "" {
		t.Value, t.Action, t.Origin = value, Keep, 0
	}
	s.Tags = append(s.Tags, t)
	s.addProblem(resource.Code(t.Hint), "%s: %s", t.Key, t.Why)
}

// noteSimilarKeys adds a finding for each label that is written beside a key which differs only in case, "-" or "_".
func (s *tagPlan) noteSimilarKeys(after resource.Tags) {
	writesLabel := func(t Tag) bool { return t.Written() && !resource.IsClusterTag(t.Key) }
	if !slices.ContainsFunc(s.Tags, writesLabel) {
		return
	}
	spellings := map[string][]string{}
	for _, key := range after.Keys() {
		folded := config.FoldKey(key)
		spellings[folded] = append(spellings[folded], key)
	}
	for _, t := range s.Tags {
		for _, other := range spellings[config.FoldKey(t.Key)] {
			if writesLabel(t) && other != t.Key && !slices.Contains(s.costTags[t.Key].Aliases, other) {
				s.addProblem(resource.SimilarKey, "%s is written beside %s; if they mean the same, list %[2]s under the aliases of %[1]s in costTags", t.Key, other)
			}
		}
	}
}
