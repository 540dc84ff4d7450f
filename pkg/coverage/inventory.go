package coverage

import (
	"maps"
	"slices"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

// This file puts the pages of a sweep together, so that the rules can be asked about a whole region.

func newInventory(at resource.Place) *plan.Inventory {
	return &plan.Inventory{
		Account: at.Account, Region: at.Region,
		Volumes: map[string]plan.Volume{}, Groups: map[string]plan.Group{}, Fleets: map[string]plan.Fleet{},
		Nodegroups: map[plan.NodegroupID]plan.Nodegroup{}, Owners: map[string]plan.Owner{}, EKSClusters: map[string]plan.Link{},
	}
}

func addToInventory(whole, page *plan.Inventory) {
	whole.Instances, whole.Resources = append(whole.Instances, page.Instances...), append(whole.Resources, page.Resources...)
	whole.GroupsToo, whole.FleetsToo = append(whole.GroupsToo, page.GroupsToo...), append(whole.FleetsToo, page.FleetsToo...)
	whole.VolumesToo = append(whole.VolumesToo, page.VolumesToo...)
	whole.AccountTags = page.AccountTags
	maps.Copy(whole.Groups, page.Groups)
	maps.Copy(whole.Fleets, page.Fleets)
	maps.Copy(whole.Nodegroups, page.Nodegroups)
	maps.Copy(whole.EKSClusters, page.EKSClusters)

	// A page's inventory has all volumes and owners that were read so far. Only those that the page refers to can be new.
	volumes, owners := slices.Clone(page.VolumesToo), []string(nil)
	for _, i := range page.Instances {
		for _, m := range i.Mappings {
			volumes = append(volumes, m.Volume)
		}
	}
	for _, r := range page.Resources {
		volumes, owners = append(volumes, r.Volume), append(owners, r.Instances...)
	}
	for _, id := range volumes {
		if v, ok := page.Volumes[id]; ok {
			whole.Volumes[id], owners = v, append(owners, v.AttachedTo...)
		}
	}
	for _, id := range owners {
		if o, ok := page.Owners[id]; ok {
			whole.Owners[id] = o
		}
	}
}

// planWith returns the plan of a sweep that has the configuration.
func planWith(inv *plan.Inventory, cfg config.Config) plan.Plan {
	read := *inv
	if !slices.Contains(cfg.Resources, resource.Volume.Spec().Option) {
		read.VolumesToo = nil
	}
	read.Resources = slices.DeleteFunc(slices.Clone(read.Resources), func(r plan.Resource) bool { return !cfg.WritesTo(r.Type) })
	return plan.Make(&read, &cfg)
}

// ref names a resource within a region. A group and a classic load balancer can have the same name.
type ref struct {
	kind resource.Kind
	id   string
}

// decisions has the decisions of a plan. The zero Decision stands for a resource that no rule looked at.
type decisions map[ref]plan.Decision

func decisionsOf(p plan.Plan) decisions {
	all := make(decisions, len(p.Decisions))
	for _, d := range slices.Backward(p.Decisions) { // a volume's rule as a node's disk comes first, and counts
		all[ref{d.Type, d.Resource}] = d
	}
	return all
}

// isUnread reports whether a decision depends on something that was not read.
func isUnread(d plan.Decision) bool {
	return slices.ContainsFunc(d.Problems, func(p resource.Problem) bool {
		return p.Code == resource.Denied || p.Code == resource.Failed || p.Code == resource.NotFound
	})
}
