package plan

import (
	"slices"

	"github.com/clustertag/clustertag/pkg/resource"
)

// This file has the guards against collectors: tools that run in a live cluster, and take what
// has the cluster key beside a key of their own. docs/safety.md lists them.

const (
	autoscalerPrefix  = resource.AutoscalerPrefix
	autoscalerEnabled = autoscalerPrefix + "enabled"
)

// instanceCollector names the tool that may terminate an instance with these tags and labels
// once it has the cluster key, whatever that key's value. It returns "" if there is none.
func instanceCollector(own resource.Tags, labelKeys []string) string {
	isRole := func(key string) bool { return resource.Match(resource.GardenerRoles, key) }
	switch {
	case own.Karpenter(): // its keys are reserved, so they cannot be labels
		return "Karpenter"
	case own.HasMatch(resource.GardenerRoles), slices.ContainsFunc(labelKeys, isRole):
		return "Gardener"
	}
	return ""
}

// wantInstanceClusterKey adds the cluster key to an instance, unless a collector would then take it.
func wantInstanceClusterKey(s *tagPlan, labelKeys []string) {
	tag := Tag{Key: resource.ClusterKey(s.Cluster), Value: s.Ownership, Why: s.Reason}
	if !s.current.Has(tag.Key) {
		if tool := instanceCollector(s.current, labelKeys); tool != "" {
			tag.Hint = tool
			s.withhold(tag, resource.ProvisionerManaged, tool+" may terminate a node that gains the cluster key")
			return
		}
	}
	s.want(tag)
}

// wantGroupClusterKey adds the cluster key to a group, unless that could hand the group to a
// Cluster Autoscaler unasked. given has the tags that the configuration gives the group.
func wantGroupClusterKey(s *tagPlan, given []Tag) {
	tag := Tag{Key: resource.ClusterKey(s.Cluster), Value: s.Ownership, Why: s.Reason}
	askedFor := slices.ContainsFunc(given, func(t Tag) bool {
		return t.Action != Skip && (t.Key == autoscalerEnabled || t.Key == autoscalerPrefix+s.Cluster)
	})
	if s.current.Has(autoscalerEnabled) && !s.current.Has(tag.Key) && !askedFor {
		tag.Hint = "Cluster Autoscaler"
		s.withhold(tag, resource.ProvisionerManaged, "Cluster Autoscaler may shrink a group that gains the cluster key beside "+autoscalerEnabled)
		return
	}
	s.want(tag)
}

// whyClusterKeyMustNotPropagate returns what a new instance of the group would risk if it were
// launched with the cluster key, or "". Once the key propagates, AWS sets it at launch, and no rule can prevent that.
func (p *planner) whyClusterKeyMustNotPropagate(g *resource.Resource, d *Decision) string {
	launched := []resource.Tags{g.Tags}
	if known := p.inv.Get(resource.Launches.Ref(g.ID)); known != nil && known.Unread == nil {
		launched = append(launched, known.Launches.Claims...)
	}
	labelKeys := p.cfg.Keys() // of all rules, as a new instance may match any
	for _, s := range launched {
		if tool := instanceCollector(s, labelKeys); tool != "" {
			return tool + " may terminate a node that is launched with it"
		}
		// At launch, a group's value replaces the launch template's.
		if s.Ownership(d.Cluster) == resource.Shared && d.Ownership == resource.Owned {
			return "it would turn nodes that are launched as shared into owned ones"
		}
	}
	return ""
}

// nodeController returns the controller that would remove a label even from an instance, a disk, a group or a fleet, or nil.
func nodeController(kind resource.Kind, tags resource.Tags) *resource.Controller {
	if c := resource.ControllerOf(kind, tags); c != nil && c.OnNodes {
		return c
	}
	return nil
}
