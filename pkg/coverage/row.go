package coverage

import (
	"maps"
	"slices"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

// Row is one resource that has to do with Kubernetes.
type Row struct {
	Account    string        `json:"account"`
	Region     string        `json:"region"`
	Resource   string        `json:"resource"`
	Type       resource.Kind `json:"type"`
	Cluster    string        `json:"cluster"` // empty if it names none, or several
	Ownership  string        `json:"ownership"`
	Missing    resource.Tags `json:"missing"`
	Unattached bool          `json:"unattached,omitempty"`
	SizeGiB    int32         `json:"sizeGiB,omitempty"`

	State        State         `json:"state"`
	Uncovered    resource.Tags `json:"uncovered,omitempty"`
	Hint         string        `json:"hint,omitempty"`
	Differs      resource.Tags `json:"differs,omitempty"`
	Namespace    string        `json:"namespace,omitempty"`
	InstanceType string        `json:"instanceType,omitempty"`
	Tags         resource.Tags `json:"tags"`

	facts
	advice

	// LookUp sets these.
	cost     Cost
	leftover string // why the resource is a leftover; empty if it is not
}

// facts is what a resource's own description and its owner's say. No setting changes it.
type facts struct {
	clusters     []string // the clusters that the resource, its parents or its owner name
	isKubernetes bool
	item         Item
	claim        string
	use          use
	balancers    []string // of a target group

	tagsUnread bool // it is known only from its instance
	undecided  bool // its parent or owner could not be read
	managed    bool // AWS operates it or its owner
	autoMode   bool // as a part of EKS Auto Mode
	optedOut   bool // it, its parent or its owner has clustertag:ignore
}

// use says whether anything still depends on a resource.
type use int

const (
	unused use = iota
	inUse
	useUnknown
)

func (r *Row) ref() ref              { return ref{r.Type, r.Resource} }
func (r *Row) place() resource.Place { return resource.Place{Account: r.Account, Region: r.Region} }

// isShared reports whether a cluster key says that the resource outlives that cluster.
func (r *Row) isShared() bool {
	return slices.ContainsFunc(r.clusters, func(cluster string) bool { return r.Tags.Ownership(cluster) == resource.Shared })
}

// isOfANode reports whether it is a group, an instance, or a disk on one that is not Kubernetes storage.
func (r *Row) isOfANode() bool {
	return r.Type == resource.Instance || r.Type == resource.Group || r.Type == resource.Volume && !r.Unattached && !r.Tags.Storage()
}

// isKeptButOwned reports whether it is a node's former disk that kops would delete with the cluster.
func (r *Row) isKeptButOwned() bool {
	return r.Type == resource.Volume && r.Unattached && !r.Tags.Storage() && r.Tags.Ownership(r.Tags[resource.LegacyKey]) == resource.Owned
}

// rowMaker makes the rows of one region, each after those of its parents and its owner.
type rowMaker struct {
	*region
	inv   *plan.Inventory
	ideal decisions
	rows  []Row
	index map[ref]int
}

// rowsOf returns a row for each resource of an inventory that exists, also if it has nothing to do with Kubernetes.
// It notes in the region which clusters are alive. ideal has the decisions with every kind on.
func rowsOf(inv *plan.Inventory, r *region, ideal decisions) []Row {
	m := rowMaker{region: r, inv: inv, ideal: ideal, index: map[ref]int{}}
	m.addParents()
	mappedBy := m.addInstances()
	m.addVolumes(mappedBy)
	m.addResources()
	return m.rows
}

// add adds a row, and returns it. The result is valid until the next call.
func (m *rowMaker) add(t resource.Kind, id string, own resource.Tags, managed bool, owners ...ref) *Row {
	row := Row{Account: m.inv.Account, Region: m.inv.Region, Resource: id, Type: t, Tags: own}
	if own == nil {
		row.Tags = resource.Tags{}
	}
	d := m.ideal[row.ref()]
	row.item = Item{Place: row.place(), Type: t, ID: id}
	row.Namespace, row.claim = own.Namespace(), own["kubernetes.io/created-for/pvc/name"]
	row.clusters = slices.Concat(clustersNamedBy(t, own), d.Named)
	row.isKubernetes = slices.ContainsFunc(own.Keys(), resource.IsOfKubernetes)
	row.undecided, row.managed, row.optedOut = d.Cluster == "" && isUnread(d), managed, own.Ignored()
	row.autoMode = managed && own.Has(resource.AutoModeKey)
	for _, ref := range owners {
		if owner := m.row(ref); owner != nil {
			row.clusters = append(row.clusters, owner.clusters...)
			row.isKubernetes, row.undecided = row.isKubernetes || owner.isKubernetes, row.undecided || owner.undecided && d.Cluster == ""
			row.managed, row.autoMode, row.optedOut = row.managed || owner.managed, row.autoMode || owner.autoMode, row.optedOut || owner.optedOut
		}
	}
	if d.Cluster != "" { // an adopted member names no cluster, and a member's own cluster key wins over its group's
		row.clusters = []string{d.Cluster}
	}
	slices.Sort(row.clusters)
	row.clusters = slices.Compact(row.clusters)
	row.isKubernetes = row.isKubernetes || len(row.clusters) > 0
	if len(row.clusters) == 1 {
		row.Cluster, row.Ownership = row.clusters[0], own.Ownership(row.clusters[0])
	}
	m.index[row.ref()] = len(m.rows)
	m.rows = append(m.rows, row)
	return &m.rows[len(m.rows)-1]
}

// row returns the row of a resource, or nil.
func (m *rowMaker) row(r ref) *Row {
	if i, ok := m.index[r]; ok {
		return &m.rows[i]
	}
	return nil
}

func clustersNamedBy(t resource.Kind, own resource.Tags) []string {
	names, keys := own.Clusters(), t.Spec().ClusterNameKeys
	if t == resource.Instance { // the nodes of Auto Mode and of Karpenter may have no other
		keys = []string{resource.AutoModeKey}
	}
	for _, key := range keys {
		if own[key] != "" {
			names = append(names, own[key])
		}
	}
	return names
}

func refsOf(t resource.Kind, ids ...string) (refs []ref) {
	for _, id := range ids {
		refs = append(refs, ref{t, id})
	}
	return refs
}

func (m *rowMaker) addParents() {
	for _, name := range slices.Sorted(maps.Keys(m.inv.Groups)) {
		if g := m.inv.Groups[name]; g.Unread == nil {
			row := m.add(resource.Group, name, g.Tags, g.Managed)
			row.use = inUse
			markAll(m.idle, row.clusters)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(m.inv.Fleets)) {
		if f := m.inv.Fleets[id]; f.Unread == nil && !f.Deleted {
			m.add(resource.Fleet, id, f.Tags, false)
		}
	}
}

// addInstances returns the instances that map each volume.
func (m *rowMaker) addInstances() (mappedBy map[string][]string) {
	mappedBy = map[string][]string{}
	for n := range m.inv.Instances {
		i := &m.inv.Instances[n]
		if i.Dying() || m.row(ref{resource.Instance, i.ID}) != nil {
			continue
		}
		fleets := refsOf(resource.Fleet, i.Fleets()...)
		row := m.add(resource.Instance, i.ID, i.Tags, i.Managed, slices.Concat(refsOf(resource.Group, i.Groups()...), fleets)...)
		row.item, row.InstanceType, row.use = InstanceItem(row.place(), i), i.Billing.Class, inUse
		m.undecided = m.undecided || row.undecided
		alive := m.running
		if row.item.Stopped {
			alive = m.idle
		}
		markAll(alive, row.clusters)
		markAll(alive, clustersNamedBy(resource.Instance, i.Tags))
		for _, ref := range fleets {
			if fleet := m.row(ref); fleet != nil {
				fleet.use = inUse
			}
		}
		for _, mapping := range i.Mappings {
			mappedBy[mapping.Volume] = append(mappedBy[mapping.Volume], i.ID)
		}
	}
	return mappedBy
}

func (m *rowMaker) addVolumes(mappedBy map[string][]string) {
	for _, id := range slices.Sorted(maps.Keys(m.inv.Volumes)) {
		v := m.inv.Volumes[id]
		instances := slices.Concat(v.AttachedTo, mappedBy[id])
		if v.Unread != nil && len(instances) == 0 { // only a snapshot names it
			continue
		}
		row := m.add(resource.Volume, id, v.Tags, v.Managed, refsOf(resource.Instance, instances...)...)
		row.item, row.SizeGiB, row.tagsUnread = VolumeItem(row.place(), id, v), v.SizeGiB, v.Unread != nil
		row.setAttached(len(instances) > 0)
	}
}

func (r *Row) setAttached(attached bool) {
	r.Unattached = !attached
	if attached {
		r.use = inUse
	}
}

func (m *rowMaker) addResources() {
	usedGroups := map[string]bool{}
	for _, i := range m.inv.Instances {
		if !i.Dying() {
			markAll(usedGroups, i.SecurityGroups)
		}
	}
	for _, r := range m.inv.Resources {
		markAll(usedGroups, r.Use.SecurityGroups)
		for _, balancer := range r.Use.Balancers {
			m.targetGroups[balancer] = append(m.targetGroups[balancer], r.ID)
		}
	}
	for n := range m.inv.Resources {
		r := &m.inv.Resources[n]
		row := m.add(r.Type, r.ID, r.Tags, r.Managed, append(refsOf(resource.Instance, r.Instances...), ref{resource.Volume, r.Volume})...)
		row.item, row.SizeGiB, row.balancers = ResourceItem(row.place(), r), r.SizeGiB, r.Use.Balancers
		volume := m.row(ref{resource.Volume, r.Volume})
		if volume != nil && volume.Namespace != "" {
			row.Namespace, row.claim = volume.Namespace, volume.claim
		}
		k := r.Type.Spec()
		switch {
		case k.OfInstance:
			row.setAttached(r.Use.Attached)
		case r.Use.Attached, usedGroups[r.ID], volume != nil && volume.use == inUse: // the last is a backup of a disk in use
			row.use = inUse
		case k == resource.SecurityGroup.Spec() && m.unread[resource.NetworkInterface], r.Volume != "" && m.unread[resource.Volume]:
			row.use = useUnknown
		}
	}
}

func markAll(set map[string]bool, names []string) {
	for _, name := range names {
		set[name] = true
	}
}
