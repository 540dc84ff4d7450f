// Package plan holds the tagging rules, which docs/rules.md states in prose.
// It is pure: an inventory and a configuration go in, decisions come out.
//
// A cluster tag is an instruction to tools that delete things. Where the
// evidence is unclear, the plan writes nothing and says why.
package plan

import (
	"cmp"
	"slices"

	"github.com/clustertag/clustertag/pkg/config"
)

// Plan is the decision on each resource that was looked at.
type Plan struct {
	// Groups and fleets come first, then each instance with its volumes, then the rest.
	Decisions []Decision

	// What the inventory lacks. Read these and plan again.
	VolumesToRead  []string
	MetadataToRead []string // of these groups
	OwnersToRead   []string
	ClustersToRead []string
	AccountToRead  bool

	// Uncovered says, for volumes of the instances, why no rule looked at them.
	Uncovered map[string]string
	// Clusters has every cluster that was seen, even one that the plan leaves out.
	Clusters []string
	// PassedOver counts the members' disks that no rule looked at, by the setting that would cover them.
	// The key is empty for those that no setting covers.
	PassedOver map[string]int
	// InheritMatched has the patterns of "inherit" that match a key somewhere in a member's chain.
	InheritMatched []string
}

// Make plans from the top down. A parent counts with the tags that it will
// have once the plan is applied, so a second run has nothing to write.
func Make(inv *Inventory, cfg *config.Config) Plan {
	p := planner{inv: inv, cfg: cfg, groups: map[string]*groupPlan{}, instances: map[string]*instancePlan{}, attachments: map[string]int{}}
	p.out.Uncovered, p.out.PassedOver = map[string]string{}, map[string]int{}
	instances := slices.Clone(inv.Instances)
	slices.SortFunc(instances, func(a, b Instance) int { return cmp.Compare(a.ID, b.ID) })
	instances = slices.CompactFunc(instances, func(a, b Instance) bool { return a.ID == b.ID })

	groups, fleets := slices.Clone(inv.GroupsToo), slices.Clone(inv.FleetsToo)
	for _, i := range instances {
		if i.Dying() {
			continue
		}
		groups, fleets = append(groups, i.Groups()...), append(fleets, i.Fleets()...)
		for _, m := range i.Mappings {
			p.attachments[m.Volume]++
		}
	}
	for _, name := range distinct(groups) {
		g := p.group(name)
		if g != nil {
			p.addDecision(g.Decision, g.named)
		}
	}
	for _, id := range distinct(fleets) {
		p.fleet(id)
	}
	for n := range instances {
		p.instance(&instances[n])
	}
	for _, id := range distinct(slices.Clone(inv.VolumesToo)) {
		p.persistentVolume(id)
	}
	for _, r := range slices.SortedFunc(slices.Values(inv.Resources), func(a, b Resource) int { return cmp.Compare(a.ID, b.ID) }) {
		p.resource(r)
	}
	for _, names := range []*[]string{&p.out.Clusters, &p.out.VolumesToRead, &p.out.OwnersToRead, &p.out.ClustersToRead, &p.out.InheritMatched} {
		*names = distinct(*names)
	}
	return p.out
}

type planner struct {
	inv         *Inventory
	cfg         *config.Config
	groups      map[string]*groupPlan
	instances   map[string]*instancePlan
	attachments map[string]int // how many live instances map each volume
	out         Plan
}

// addDecision adds a decision to the plan, unless another cluster is asked for. For a
// resource that is not a member, clusters has the clusters that it names.
func (p *planner) addDecision(d Decision, clusters []string) {
	if d.Cluster != "" {
		clusters = []string{d.Cluster}
	} else {
		d.Named = clusters
	}
	p.out.Clusters = append(p.out.Clusters, clusters...)
	if len(clusters) > 0 && !slices.ContainsFunc(clusters, p.isAskedFor) {
		return
	}
	if len(clusters) > 0 && !slices.ContainsFunc(clusters, p.cfg.Covers) {
		d.Cluster, d.Ownership, d.Tags, d.Problems = "", "", nil, nil
		d.Reason += `; the setting "clusters" leaves it out`
	}
	p.out.Decisions = append(p.out.Decisions, d)
}

func (p *planner) isSelected(cluster string) bool {
	return p.cfg.Covers(cluster) && p.isAskedFor(cluster)
}

func (p *planner) isAskedFor(cluster string) bool {
	return (p.inv.Only == "" || p.inv.Only == cluster) && (len(p.inv.Among) == 0 || slices.Contains(p.inv.Among, cluster))
}

// distinct sorts the names in place, and drops repeats.
func distinct(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}
