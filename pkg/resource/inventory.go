package resource

import (
	"cmp"
	"slices"
)

// Query asks for the resources of a kind that have a value, such as the instances of one group.
type Query struct {
	Kind  Kind
	By    Selector
	Value string
}

// Selector says what a query's value is.
type Selector int

// The selectors.
const (
	ByID Selector = iota
	// ByIDIfTagged is ByID for a caller to whom a fleet without tags is as good as none. It may give
	// such a fleet as not found, which saves calls when many are missing.
	ByIDIfTagged
	ByGroup       // instances, by their tag
	ByFleet       // instances, by their tag
	ByClientToken // instances
	ByHost        // instances, by the first part of their private DNS name
	ByNodegroup   // groups, by their tags; the value is the id of a Nodegroup
	ByInstance    // interfaces or addresses

	// These find only the volumes that have a record. Finding none is no problem.
	RecordedByID
	RecordedByInstance
	RecordedByState // the only value is Unattached
)

// Unattached is the state of a volume that is attached to nothing.
const Unattached = "available"

// IsRecorded reports whether the selector finds only volumes that have a record.
func (s Selector) IsRecorded() bool { return s >= RecordedByID }

// IsID reports whether the selector's values are ids, so that a query has one result.
func (s Selector) IsID() bool { return s == ByID || s == ByIDIfTagged }

// Ref returns the resource that a query by id asks for.
func (q Query) Ref() Ref { return Ref{q.Kind, q.Value} }

// Compare orders queries by kind, selector and value.
func (q Query) Compare(other Query) int {
	return cmp.Or(cmp.Compare(q.Kind, other.Kind), cmp.Compare(q.By, other.By), cmp.Compare(q.Value, other.Value))
}

// Found is the result of a query that is not by id.
type Found struct {
	Resources []*Resource
	Unread    *Problem // if set, there may be more
}

// Inventory is what was read of one account and region. Of a resource that it lacks, nothing is known.
type Inventory struct {
	Place
	resources map[Ref]*Resource
	listed    map[Kind]bool
	*ancestry
}

// ancestry is what many resources share, and a job therefore reads once.
type ancestry struct {
	ancestors map[Ref]*Resource // groups, fleets, and the kinds that are only read
	found     map[Query]Found
	parents   map[string][]Ref // by instance: the groups that list it, and the fleet that its event names
	launched  map[string][]Ref // by fleet: the instances that its events name
}

// NewInventory returns an empty inventory.
func NewInventory(at Place) *Inventory {
	return newInventory(at, &ancestry{map[Ref]*Resource{}, map[Query]Found{}, map[string][]Ref{}, map[string][]Ref{}})
}

func newInventory(at Place, shared *ancestry) *Inventory {
	return &Inventory{Place: at, resources: map[Ref]*Resource{}, listed: map[Kind]bool{}, ancestry: shared}
}

// WithAncestorsOnly returns an inventory for reading resources again. It shares this one's groups, fleets
// and the links above them, so a group that is read into one is in both. It has nothing else.
func (inv *Inventory) WithAncestorsOnly() *Inventory { return newInventory(inv.Place, inv.ancestry) }

func (inv *Inventory) mapOf(k Kind) map[Ref]*Resource {
	if spec := k.Spec(); spec == nil || spec.Parent {
		return inv.ancestors
	}
	return inv.resources
}

// Add adds resources, in place of what was read of them before.
func (inv *Inventory) Add(resources ...*Resource) {
	for _, r := range resources {
		inv.mapOf(r.Kind)[r.Ref] = r
		if r.Group != nil {
			for _, instance := range r.Group.Instances {
				inv.addParent(instance, r.Ref)
			}
		}
	}
}

func (inv *Inventory) addParent(instance string, parent Ref) {
	if i, has := slices.BinarySearchFunc(inv.parents[instance], parent, Ref.Compare); !has {
		inv.parents[instance] = slices.Insert(inv.parents[instance], i, parent)
	}
}

// AddLaunch notes that an event says that a fleet launched an instance, which may not have the fleet's tag yet.
func (inv *Inventory) AddLaunch(fleet, instance string) {
	inv.addParent(instance, Fleet.Ref(fleet))
	inv.launched[fleet] = append(inv.launched[fleet], Instance.Ref(instance))
}

// LaunchedBy returns the instances that AddLaunch has given to a fleet.
func (inv *Inventory) LaunchedBy(fleet string) []Ref { return inv.launched[fleet] }

// AddFound records the result of a query that is not by id.
func (inv *Inventory) AddFound(q Query, found Found) {
	inv.found[q] = found
	inv.Add(found.Resources...)
}

// MarkListed notes that the inventory has every resource of a kind, so that any other is gone.
func (inv *Inventory) MarkListed(k Kind) { inv.listed[k] = true }

// Forget removes resources.
func (inv *Inventory) Forget(refs ...Ref) {
	for _, ref := range refs {
		delete(inv.mapOf(ref.Kind), ref)
	}
}

// Get returns a resource, or nil if it was not looked for.
func (inv *Inventory) Get(ref Ref) *Resource {
	r := inv.mapOf(ref.Kind)[ref]
	if r == nil && inv.listed[ref.Kind] {
		return ref.Missing()
	}
	return r
}

// Found returns the result of a query that is not by id.
func (inv *Inventory) Found(q Query) Found { return inv.found[q] }

// Has reports whether a query was made, with any result.
func (inv *Inventory) Has(q Query) bool {
	if q.By.IsID() {
		return inv.Get(q.Ref()) != nil
	}
	_, has := inv.found[q]
	return has
}

// All returns the resources of a kind, in the order of their ids. That includes those which could not be read.
func (inv *Inventory) All(k Kind) (all []*Resource) {
	for ref, r := range inv.mapOf(k) {
		if ref.Kind == k {
			all = append(all, r)
		}
	}
	slices.SortFunc(all, func(a, b *Resource) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

// ParentsOf returns an instance's groups, and then its fleets. Of each kind, the one that its tag names is first.
func (inv *Inventory) ParentsOf(instance *Resource) (parents []Ref) {
	for _, k := range []Kind{Group, Fleet} {
		for _, parent := range slices.Concat(instance.Owners, inv.parents[instance.ID]) {
			if parent.Kind == k && !slices.Contains(parents, parent) {
				parents = append(parents, parent)
			}
		}
	}
	return parents
}

// RefsOf returns the reference of each resource.
func RefsOf(resources []*Resource) []Ref {
	refs := make([]Ref, len(resources))
	for i, r := range resources {
		refs[i] = r.Ref
	}
	return refs
}

// QueriesOf returns the query that reads each resource.
func QueriesOf(refs []Ref) []Query {
	queries := make([]Query, len(refs))
	for i, ref := range refs {
		queries[i] = ref.Query()
	}
	return queries
}
