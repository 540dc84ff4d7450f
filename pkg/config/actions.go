package config

import (
	"slices"

	"github.com/clustertag/clustertag/pkg/resource"
)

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
