package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/resource"
)

// This file has what the setting "costTags" adds to the choice of a value: aliases, rename and allowed values.

// valueIn returns the value that a resource, or a link of its chain, has for a key. from names that resource or link.
// For a cost tag, an empty value is no value, and the aliases then count.
func valueIn(cfg *config.Config, s resource.Tags, key, from string) (c candidate, ok bool) {
	costTag, isCostTag := cfg.CostTags[key]
	value, has := s[key]
	if !isCostTag || value != "" {
		return checked(cfg, key, value, from), has
	}
	var aliases, values []string
	for _, alias := range costTag.Aliases {
		if s[alias] != "" {
			aliases, values = append(aliases, alias), append(values, costTag.Renamed(s[alias]))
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
		return candidate{value, why, resource.ValueNotAllowed}
	case renamed != value:
		from += fmt.Sprintf(", renamed from %q", value)
	}
	return candidate{value: renamed, from: from}
}

// withholdUnusable records a key whose winning value is unusable. No other value takes its place.
func (s *tagPlan) withholdUnusable(t Tag) {
	if value, has := s.own[t.Key]; has && value != "" {
		t.Value, t.Action = value, Keep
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
