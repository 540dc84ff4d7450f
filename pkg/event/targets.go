package event

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/clustertag/clustertag/pkg/resource"
)

// Targets says what to look at. The zero value is nothing, never everything.
type Targets struct {
	Instances    []string
	Groups       []string          // each with its instances
	Fleets       []string          // each with its instances
	FleetOf      map[string]string // the fleet that an event says launched an instance
	ClientTokens []string          // the instances launched with each
	Nodegroups   []Nodegroup       // the groups behind each
	Resources    []Resource
	Clusters     []string // all that belongs to each of these EKS clusters
	// Sweeps asks for every instance whose id ends in one of these; "" is the
	// whole region.
	Sweeps []string
}

// Nodegroup names an EKS managed node group.
type Nodegroup struct {
	Cluster string `json:"cluster"`
	Name    string `json:"name"`
}

// Add merges other into t. Call Compact before using the result.
func (t *Targets) Add(other Targets) {
	t.Instances = appendSet(t.Instances, other.Instances, compact)
	t.Groups = appendSet(t.Groups, other.Groups, compact)
	t.Fleets = appendSet(t.Fleets, other.Fleets, compact)
	t.ClientTokens = appendSet(t.ClientTokens, other.ClientTokens, compact)
	t.Nodegroups = appendSet(t.Nodegroups, other.Nodegroups, compactNodegroups)
	t.Resources = appendSet(t.Resources, other.Resources, compactResources)
	t.Clusters = appendSet(t.Clusters, other.Clusters, compact)
	t.Sweeps = appendSet(t.Sweeps, other.Sweeps, compact)
	for instance, fleet := range other.FleetOf {
		if t.FleetOf == nil {
			t.FleetOf = map[string]string{}
		}
		t.FleetOf[instance] = max(t.FleetOf[instance], fleet) // max gives the same result in any order
	}
}

// appendSet drops repeats before it lets the slice grow, so that memory
// follows the number of distinct targets and not the length of a log.
func appendSet[T any](set, more []T, dedupe func([]T) []T) []T {
	if len(set)+len(more) > cap(set) {
		set = dedupe(set)
		set = slices.Grow(set, len(set)+len(more))
	}
	return append(set, more...)
}

// Compact sorts each list and drops repeats.
func (t *Targets) Compact() {
	t.Instances, t.Groups, t.Fleets = compact(t.Instances), compact(t.Groups), compact(t.Fleets)
	t.ClientTokens, t.Sweeps = compact(t.ClientTokens), compact(t.Sweeps)
	t.Nodegroups, t.Resources, t.Clusters = compactNodegroups(t.Nodegroups), compactResources(t.Resources), compact(t.Clusters)
	if len(t.Sweeps) > 0 && t.Sweeps[0] == "" {
		t.Sweeps = t.Sweeps[:1]
	}
}

func compact(s []string) []string { return slices.Compact(slices.Sorted(slices.Values(s))) }

func compactNodegroups(s []Nodegroup) []Nodegroup {
	slices.SortFunc(s, func(a, b Nodegroup) int {
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Name, b.Name))
	})
	return slices.Compact(s)
}

func compactResources(s []Resource) []Resource {
	slices.SortFunc(s, func(a, b Resource) int { return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.ID, b.ID)) })
	return slices.Compact(s)
}

func (t *Targets) check() error {
	t.Compact()
	byKind := map[*resource.Spec][]string{resource.Instance.Spec(): t.Instances, resource.Group.Spec(): t.Groups, resource.Fleet.Spec(): t.Fleets}
	for _, r := range t.Resources {
		byKind[resource.Kind(r.Type).Spec()] = append(byKind[resource.Kind(r.Type).Spec()], r.ID)
	}
	for _, k := range resource.Tagged {
		if i := slices.IndexFunc(byKind[k], func(id string) bool { return !k.ValidID(id) }); i >= 0 {
			return fmt.Errorf("%.60q is not %s", byKind[k][i], k.IDName)
		}
	}
	if i := slices.IndexFunc(t.ClientTokens, func(token string) bool { return utf8.RuneCountInString(token) > 255 }); i >= 0 {
		return fmt.Errorf("%.60q is not a client token", t.ClientTokens[i])
	}
	return nil
}
