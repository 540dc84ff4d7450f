// Package plan holds the tagging rules, which docs/rules.md and docs/values.md state in prose.
// It is pure: an inventory and a configuration go in, decisions come out.
//
// A cluster tag is an instruction to tools that delete things. Where the
// evidence is unclear, the plan writes nothing and says why.
package plan

import (
	"slices"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/resource"
)

// Request says what to decide on.
type Request struct {
	// Refs has the resources. An instance's parents and disks are decided on with it.
	// A volume that stands here is decided on only if it is a persistent one, or has a claim to take back.
	Refs []resource.Ref
	// Wanted, if set, leaves out the decisions that it is false for, and the reads that only they need.
	Wanted func(resource.Ref) bool
	// Clusters, if not empty, limits the plan to those clusters, without changing any decision.
	Clusters []string
	// Explain fills in each decision's Evidence, and the plan's Uncovered.
	Explain bool

	// Recent has the resources that a recent event reaches, with what it says of them. Now is the time in seconds
	// since 1970, by which an instance's launch is recent. Without either, all that was not found is gone.
	Recent map[resource.Ref]resource.Shown
	Now    int64
}

// Plan is the decision on each resource that was looked at.
type Plan struct {
	// Groups and fleets come first, then each instance with its volumes, then the rest.
	Decisions []Decision
	// Needs is what the inventory lacks. Read it and plan again. Until then, the plan treats it as a read that failed.
	Needs []resource.Query
	// Uncovered says, for volumes of the instances, why no rule looked at them.
	Uncovered map[string]string
	Notes
}

// ByRef returns the decisions by their resource. If two rules look at a volume, that for a node's disk counts.
func (p Plan) ByRef() map[resource.Ref]Decision {
	all := make(map[resource.Ref]Decision, len(p.Decisions))
	for _, d := range slices.Backward(p.Decisions) {
		all[d.Ref] = d
	}
	return all
}

// Notes is what a sweep tells the user about the configuration.
type Notes struct {
	// Clusters has every cluster that was seen, even one that the plan leaves out.
	Clusters []string
	// Namespaces has the namespaces that were seen.
	Namespaces map[Namespace]bool
	// PassedOver counts the members' disks that no rule looked at, by the setting that would cover them.
	// The key is empty for those that no setting covers.
	PassedOver map[string]int
	// InheritMatched has the patterns of "inherit" that match a key somewhere in a member's chain.
	InheritMatched []string
}

// Namespace is a namespace of one cluster.
type Namespace struct{ Cluster, Name string }

// Make plans from the top down. A parent counts with the tags that it will
// have once the plan is applied, so a second run has nothing to write.
func Make(inv *resource.Inventory, req Request, cfg *config.Config) Plan {
	p := newPlanner(inv, req, cfg)
	refs := p.withParents(req.Refs)
	p.noteRecent(req.Refs)
	// The parents say who is a member. Asking for them first lets all that the members need share its calls.
	for _, ref := range slices.Concat(refs[resource.Group], refs[resource.Fleet]) {
		p.need(ref)
	}
	for _, ref := range refs[resource.Instance] {
		p.countMappings(p.need(ref))
	}
	if len(p.out.Needs) > 0 {
		return Plan{Needs: p.out.Needs}
	}
	for _, ref := range refs[resource.Group] {
		if g := p.group(ref); g != nil {
			p.addDecision(g.Decision, g.named)
		}
	}
	for _, ref := range refs[resource.Fleet] {
		p.fleet(ref)
	}
	for _, ref := range refs[resource.Instance] {
		p.instance(p.need(ref))
	}
	for _, k := range resource.Tagged {
		for _, ref := range refs[k.Kind] {
			if k.Option != "" {
				p.resource(p.need(ref))
			}
		}
	}
	for _, ref := range refs[resource.Volume] {
		p.claimedVolume(p.need(ref))
	}
	p.out.Clusters, p.out.InheritMatched = distinct(p.out.Clusters), distinct(p.out.InheritMatched)
	return p.out
}

type planner struct {
	Request
	inv *resource.Inventory
	cfg *config.Config

	fleetsBy      resource.Selector
	groups        map[string]*groupPlan
	instances     map[string]*instancePlan
	attachments   map[string]int                  // how many live instances map each volume
	volumes       map[string]bool                 // those that a rule has decided on
	clusterLabels map[string]map[string]candidate // what the configuration gives to all of a cluster
	recent        map[resource.Ref]bool
	out           Plan
}

func newPlanner(inv *resource.Inventory, req Request, cfg *config.Config) *planner {
	p := &planner{
		Request: req, inv: inv, cfg: cfg, fleetsBy: resource.ByID,
		groups: map[string]*groupPlan{}, instances: map[string]*instancePlan{}, attachments: map[string]int{},
		volumes: map[string]bool{}, recent: map[resource.Ref]bool{}, clusterLabels: map[string]map[string]candidate{},
	}
	p.out.Uncovered, p.out.PassedOver, p.out.Namespaces = map[string]string{}, map[string]int{}, map[Namespace]bool{}
	if !cfg.TagFleets && !slices.ContainsFunc(req.Refs, func(ref resource.Ref) bool { return ref.Kind == resource.Fleet }) {
		p.fleetsBy = resource.ByIDIfTagged // a fleet without tags changes no decision on its instances
	}
	return p
}

// withParents returns the resources and the parents of the live instances among them, by kind, sorted and without repeats.
func (p *planner) withParents(refs []resource.Ref) map[resource.Kind][]resource.Ref {
	all := slices.Clone(refs)
	for _, ref := range refs {
		if i := p.inv.Get(ref); ref.Kind == resource.Instance && i != nil && i.IsLive() {
			all = append(all, p.inv.ParentsOf(i)...)
		}
	}
	slices.SortFunc(all, resource.Ref.Compare)
	byKind := map[resource.Kind][]resource.Ref{}
	for _, ref := range slices.Compact(all) {
		byKind[ref.Kind] = append(byKind[ref.Kind], ref)
	}
	return byKind
}

// need returns a resource. If the inventory lacks it, the plan asks for it, and it counts as unread.
func (p *planner) need(ref resource.Ref) *resource.Resource {
	if r := p.inv.Get(ref); r != nil {
		return p.lateIfIncomplete(r)
	}
	q := ref.Query()
	if ref.Kind == resource.Fleet {
		q.By = p.fleetsBy
	}
	p.out.Needs = append(p.out.Needs, q)
	return notRead(ref)
}

// needFor is need for something that matters only to a cluster's tags. It is not asked for if the plan leaves that cluster out.
func (p *planner) needFor(cluster string, ref resource.Ref) *resource.Resource {
	if !p.isSelected(cluster) && p.inv.Get(ref) == nil {
		return notRead(ref)
	}
	return p.need(ref)
}

func notRead(ref resource.Ref) *resource.Resource {
	return &resource.Resource{Ref: ref, Unread: &resource.Problem{Code: resource.Failed, Message: "the " + string(ref.Kind) + " was not read"}}
}

// addDecision takes what a rule has decided. For a resource that is not a member, clusters has the clusters that it names.
func (p *planner) addDecision(d Decision, clusters []string) {
	if d.Kind == resource.Volume && p.isWanted(d.Ref) {
		p.volumes[d.ID] = true
		p.takeBackClaim(&d, p.need(d.Ref))
	}
	p.keepDecision(d, clusters)
}

// keepDecision adds a decision to the plan with its record, unless it is not wanted or another cluster is asked for.
func (p *planner) keepDecision(d Decision, clusters []string) {
	if d.Cluster != "" {
		clusters = []string{d.Cluster}
	} else {
		d.Named = clusters
	}
	p.out.Clusters = append(p.out.Clusters, clusters...)
	if !p.isWanted(d.Ref) || len(clusters) > 0 && !slices.ContainsFunc(clusters, p.isAskedFor) {
		return
	}
	if len(clusters) > 0 && !slices.ContainsFunc(clusters, p.cfg.Covers) {
		d.Cluster, d.Ownership, d.Tags, d.Problems = "", "", nil, nil
		d.Reason += `; the setting "clusters" leaves it out`
	}
	if r := p.inv.Get(d.Ref); r != nil {
		p.addRecord(&d, r)
	}
	p.out.Decisions = append(p.out.Decisions, d)
}

func (p *planner) isWanted(ref resource.Ref) bool { return p.Wanted == nil || p.Wanted(ref) }

func (p *planner) isSelected(cluster string) bool {
	return p.cfg.Covers(cluster) && p.isAskedFor(cluster)
}

func (p *planner) isAskedFor(cluster string) bool {
	return len(p.Clusters) == 0 || slices.Contains(p.Clusters, cluster)
}

// distinct sorts the names in place, and drops repeats.
func distinct(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}
