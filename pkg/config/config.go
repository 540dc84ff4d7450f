// Package config turns a file, variables and flags into one validated Config.
package config

import (
	"strings"

	"github.com/clustertag/clustertag/internal/glob"
	"github.com/clustertag/clustertag/pkg/tags"
)

// Config is the tag policy. The zero value is the default one: cluster tags on
// members and their root volumes. docs/configuration.md describes each field.
type Config struct {
	DryRun          bool
	Volumes         Volumes
	LegacyTag       LegacyTag
	Clusters        Patterns // empty means all
	ExcludeAccounts []string
	RoleName        string

	DefaultName bool
	CloudLabels Labels
	Rules       []Rule
	Inherit     Patterns
	Overwrite   Patterns
	Adopt       []Adoption

	TagGroups bool
	TagFleets bool
	GroupTags Labels
	Propagate Patterns
}

// Volumes says which of a member's volumes are tagged.
type Volumes int

// The values of the setting "volumes".
const (
	RootVolume Volumes = iota
	LaunchedVolumes
)

// LegacyTag says where KubernetesCluster is written.
type LegacyTag int

// The values of the setting "legacyTag".
const (
	LegacyInherit LegacyTag = iota
	LegacyAlways
	LegacyNever
)

// Rule gives labels and group tags to the members that match.
type Rule struct {
	When        When
	CloudLabels Labels
	GroupTags   Labels
	Source      string // where the user wrote it
}

// Adoption makes members of resources that name no cluster.
type Adoption struct {
	When      When
	Cluster   string
	Ownership string // tags.Owned or tags.Shared
	Source    string // where the user wrote it
}

// When selects resources. All of the fields that are set must match.
type When struct {
	Cluster, Role, Group, Nodegroup, Account, Region Patterns
	Tags                                             map[string]string // key to pattern
}

// Patterns is a list in which "*" stands for any run of characters.
type Patterns []string

// Match reports whether s matches one of the patterns.
func (p Patterns) Match(s string) bool { return glob.Any(p, s) }

// Labels are tags whose keys and values may hold {cluster} and {role}.
type Labels map[string]string

// Fill returns the labels with their placeholders filled in.
func (l Labels) Fill(cluster, role string) tags.Set {
	if len(l) == 0 {
		return nil
	}
	filled := make(tags.Set, len(l))
	// Two keys can fill in alike; the sorted order makes the winner the same in every run.
	for _, key := range tags.Set(l).Keys() {
		if k := fill(key, cluster, role); !filled.Has(k) {
			filled[k] = fill(l[key], cluster, role)
		}
	}
	return filled
}

func fill(s, cluster, role string) string {
	if !strings.Contains(s, "{") {
		return s
	}
	// The role goes in first, so that a cluster named "{role}" stays text.
	return strings.ReplaceAll(strings.ReplaceAll(s, "{role}", role), "{cluster}", cluster)
}

var roles = []string{tags.ControlPlane, tags.Bastion, tags.Node}

// Covers reports whether the setting "clusters" allows writes to the cluster.
func (c *Config) Covers(cluster string) bool {
	return len(c.Clusters) == 0 || c.Clusters.Match(cluster)
}

// IsGroupTag reports whether any groupTags, whether its rule matches or not,
// has the key for this cluster.
func (c *Config) IsGroupTag(key, cluster string) bool {
	has := func(labels Labels) bool {
		for template := range labels {
			for _, role := range roles {
				if fill(template, cluster, role) == key {
					return true
				}
			}
		}
		return false
	}
	for _, rule := range c.Rules {
		if has(rule.GroupTags) {
			return true
		}
	}
	return has(c.GroupTags)
}
