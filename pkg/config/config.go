// Package config turns a file, variables and flags into one validated Config.
package config

import (
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/resource"
)

// Config says which tags to write. The zero value is the default: cluster tags on
// members and their root volumes. docs/configuration.md describes each field.
type Config struct {
	DryRun          bool
	Volumes         Volumes
	LegacyTag       LegacyTag
	Clusters        Patterns // empty means all
	ExcludeAccounts []string
	RoleName        string
	NoRecord        bool // the setting "record" is off

	Resources           []string // the kinds to label besides nodes, such as "snapshots"
	ExternalManagedTags []string

	DefaultName bool
	CloudLabels Labels
	Rules       []Rule
	Tables      []*Table // only Load sets these
	CostTags    CostTags // set by Load only, which also puts their keys under Inherit
	Inherit     Patterns
	InheritFrom []string // FromCluster and FromAccount
	Overwrite   Patterns
	Adopt       []Adoption

	TagGroups bool
	TagFleets bool
	GroupTags Labels
	Propagate Patterns
}

// The values of the setting "inheritFrom".
const (
	FromCluster = "cluster"
	FromAccount = "account"
)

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

// Adoption puts resources that name no cluster into one.
type Adoption struct {
	When      When
	Cluster   string
	Ownership string // tags.Owned or tags.Shared
	Source    string // where the user wrote it
}

// When selects resources. All of the fields that are set must match.
type When struct {
	Cluster, Role, Group, Nodegroup, Account, Region Patterns
	Namespace                                        Patterns
	Tags                                             map[string]string // key to pattern
}

// Patterns is a list in which "*" stands for any run of characters.
type Patterns []string

// Match reports whether s matches one of the patterns.
func (p Patterns) Match(s string) bool { return resource.MatchAny(p, s) }

var roles = []string{resource.RoleControlPlane, resource.RoleBastion, resource.RoleNode}

// Covers reports whether the setting "clusters" allows writes to the cluster.
func (c *Config) Covers(cluster string) bool {
	return len(c.Clusters) == 0 || c.Clusters.Match(cluster)
}

// WritesTo reports whether resources of a type, such as "fleet", are tagged.
func (c *Config) WritesTo(kind resource.Kind) bool {
	k := kind.Spec()
	return k != nil && (k.Setting == "" || k == resource.Group.Spec() && c.TagGroups || k == resource.Fleet.Spec() && c.TagFleets || slices.Contains(c.Resources, k.Option))
}

// IsGroupTag reports whether the key is in any groupTags for this cluster, even
// in those of a rule that does not match.
func (c *Config) IsGroupTag(key, cluster string) bool {
	has := func(labels Labels) bool {
		for template := range labels {
			for _, role := range roles {
				if pattern, _ := anyResource(cluster, role, "*").fill(template); resource.Match(pattern, key) {
					return true
				}
			}
		}
		return false
	}
	return has(c.GroupTags) || slices.ContainsFunc(c.Rules, func(rule Rule) bool { return has(rule.GroupTags) })
}

// Actions returns the IAM actions that tagging needs under the configuration.
func (c *Config) Actions() (actions []string) {
	for _, k := range resource.Tagged {
		needed := k.ReadActions
		if c.WritesTo(k.Kind) {
			needed = append(slices.Clip(needed), k.TagAction)
		} else if !k.Parent {
			continue
		}
		for _, action := range needed {
			if !slices.Contains(actions, action) {
				actions = append(actions, action)
			}
		}
	}
	if len(c.Propagate) > 0 {
		actions = append(actions, "ec2:DescribeLaunchTemplateVersions", "ec2:GetInstanceMetadataDefaults")
	}
	if len(c.Inherit) > 0 {
		actions = append(actions, "eks:DescribeNodegroup")
	}
	if slices.Contains(c.InheritFrom, FromCluster) {
		actions = append(actions, "eks:DescribeCluster")
	}
	if slices.Contains(c.InheritFrom, FromAccount) {
		actions = append(actions, "organizations:ListTagsForResource")
	}
	return actions
}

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
	if !c.NoRecord {
		keys = append(keys, resource.RecordKey)
	}
	keys = append(keys, c.labelKeys(clusters)...)
	slices.Sort(keys)
	return slices.Compact(keys)
}

// labelKeys returns the keys of all labels and group tags, as they are filled in for the clusters.
func (c *Config) labelKeys(clusters Patterns) (keys []string) {
	if c.DefaultName {
		keys = append(keys, "Name")
	}
	for _, t := range c.Tables {
		keys = append(keys, t.Keys()...)
	}
	// Each distinct key is filled in once, as rules times clusters can be more than a function's memory holds.
	type use struct{ template, role string }
	uses := map[use]bool{}
	for _, rule := range append([]Rule{{CloudLabels: c.CloudLabels, GroupTags: c.GroupTags}}, c.Rules...) {
		for _, role := range roles {
			if len(rule.When.Role) > 0 && !rule.When.Role.Match(role) {
				continue
			}
			for _, template := range slices.Concat(resource.Tags(rule.CloudLabels).Keys(), resource.Tags(rule.GroupTags).Keys()) {
				uses[use{template, role}] = true
			}
		}
	}
	for u := range uses {
		for _, cluster := range clusters {
			key, _ := anyResource(cluster, u.role, "*").fill(u.template)
			keys = append(keys, key)
			if !strings.Contains(u.template, "{cluster}") {
				break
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
	if resource.IsReserved(key) {
		return key == resource.LegacyKey && c.LegacyTag != LegacyNever || key == resource.RecordKey && !c.NoRecord
	}
	return !c.CostTags.IsAlias(key) && keys.Match(key)
}
