package config

import (
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/resource"
)

// Keys returns the sorted patterns of every key that the configuration can
// write. "*" is their only wildcard.
func (c *Config) Keys() []string {
	clusters := c.Clusters
	if len(clusters) == 0 {
		clusters = Patterns{"*"}
	}
	keys := slices.Clone(c.Inherit)
	for _, cluster := range clusters {
		keys = append(keys, resource.ClusterKey(cluster))
	}
	if c.LegacyTag != LegacyNever {
		keys = append(keys, resource.LegacyKey)
	}
	keys = append(keys, c.labelKeys(clusters)...)
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (c *Config) labelKeys(clusters Patterns) (keys []string) {
	if c.DefaultName {
		keys = append(keys, "Name")
	}
	for _, t := range c.Tables {
		keys = append(keys, t.Keys()...)
	}
	for _, rule := range append([]Rule{{CloudLabels: c.CloudLabels, GroupTags: c.GroupTags}}, c.Rules...) {
		for _, role := range roles {
			if len(rule.When.Role) > 0 && !rule.When.Role.Match(role) {
				continue
			}
			for _, cluster := range clusters {
				keys = append(keys, rule.CloudLabels.For(anyResource(cluster, role, "*")).Keys()...)
				keys = append(keys, rule.GroupTags.For(anyResource(cluster, role, "*")).Keys()...)
			}
		}
	}
	return keys
}

// canWrite reports whether a run could put a key on some resource. keys is the result of Keys.
func (c *Config) canWrite(key string, keys Patterns) bool {
	if cluster, ok := strings.CutPrefix(key, resource.ClusterKey("")); ok {
		return c.Covers(cluster)
	}
	return key == resource.LegacyKey && c.LegacyTag != LegacyNever || !resource.IsReserved(key) && !c.CostTags.IsAlias(key) && keys.Match(key)
}
