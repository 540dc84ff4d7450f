// Package plan holds the tagging rules, which docs/rules.md states in prose.
// It is pure: an inventory and a configuration go in, decisions come out.
//
// A cluster tag is an instruction to tools that delete things. Where the
// evidence is unclear, the plan writes nothing and says why.
package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/clustertag/clustertag/pkg/config"
)

// Plan is the decision on each resource that was looked at.
type Plan struct {
	// Groups and fleets come first, and each instance is followed by its volumes.
	Decisions []Decision

	// What the inventory lacks. Read these and plan again.
	VolumesToRead  []string
	MetadataToRead []string // of these groups

	// Uncovered says, for volumes of the instances, why no rule looked at them.
	Uncovered map[string]string
}

// Make plans from the top down. A parent counts with the tags that it will
// have once the plan is applied, so a second run has nothing to write.
func Make(inv *Inventory, cfg *config.Config) Plan {
	p := planner{inv: inv, cfg: cfg, groups: map[string]*groupPlan{}}
	p.out.Uncovered = map[string]string{}
	instances := slices.SortedFunc(pointers(inv.Instances), func(a, b *Instance) int { return cmp.Compare(a.ID, b.ID) })
	instances = slices.CompactFunc(instances, func(a, b *Instance) bool { return a.ID == b.ID })

	groups, fleets := map[string]bool{}, map[string]bool{}
	addAll(groups, inv.GroupsToo)
	addAll(fleets, inv.FleetsToo)
	p.claims = map[string]int{}
	for _, i := range instances {
		if i.Dying() {
			continue
		}
		addAll(groups, i.Groups())
		addAll(fleets, i.Fleets())
		for _, m := range i.Mappings {
			p.claims[m.Volume]++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		if g := p.group(name); g != nil {
			p.emit(g.Decision, g.named)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(fleets)) {
		p.fleet(id)
	}
	for _, i := range instances {
		p.instance(i)
	}
	return p.out
}

type planner struct {
	inv    *Inventory
	cfg    *config.Config
	groups map[string]*groupPlan
	claims map[string]int // how many live instances map each volume
	out    Plan
}

// emit keeps a decision, unless its resource belongs to other clusters than
// those asked for.
func (p *planner) emit(d Decision, clusters []string) {
	if d.Cluster != "" {
		clusters = []string{d.Cluster}
	}
	if p.inv.Only != "" && len(clusters) > 0 && !slices.Contains(clusters, p.inv.Only) {
		return
	}
	if len(clusters) > 0 && !slices.ContainsFunc(clusters, p.cfg.Covers) {
		d.Cluster, d.Ownership, d.Tags, d.Problems = "", "", nil, nil
		d.Reason += `; the setting "clusters" leaves it out`
	}
	p.out.Decisions = append(p.out.Decisions, d)
}

func (p *planner) wanted(cluster string) bool {
	return p.cfg.Covers(cluster) && (p.inv.Only == "" || p.inv.Only == cluster)
}

func addAll(set map[string]bool, items []string) {
	for _, item := range items {
		set[item] = true
	}
}

func pointers[T any](s []T) func(func(*T) bool) {
	return func(yield func(*T) bool) {
		for i := range s {
			if !yield(&s[i]) {
				return
			}
		}
	}
}
