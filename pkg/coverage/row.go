package coverage

import (
	"maps"
	"slices"

	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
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
	Own          []string      `json:"own"` // the keys of the tags that clustertag wrote

	facts
	advice

	// LookUp sets these.
	cost          Cost
	reason        string // why the resource is on one of the two lists; empty if it is on neither
	statusUnknown bool   // of a cluster that it names
}

// facts is what a resource's own description and its owner's say. No setting changes it.
type facts struct {
	clusters     []string // the clusters that the resource, its parents or its owner name
	ownClusters  []string // those that its own tags name
	onlyMentions bool     // no tag that the rules act on names its clusters
	isKubernetes bool
	item         Item
	claim        string
	inUse        bool
	useUnknown   bool   // of a security group: the interfaces could not be read
	users        []*Row // of a security group: the instances, interfaces and load balancers that have it
	referenced   bool   // of a security group: a rule of another group names it
	disk         *Row   // of a snapshot, if the disk exists

	tagsUnread bool // it is known only from its instance
	undecided  bool // its parent or owner could not be read
	managed    bool // AWS operates it or its owner
	autoMode   bool // as a part of EKS Auto Mode
	optedOut   bool // it, its parent or its owner has clustertag:ignore
}

func (r *Row) ref() resource.Ref     { return r.Type.Ref(r.Resource) }
func (r *Row) place() resource.Place { return resource.Place{Account: r.Account, Region: r.Region} }

// isShared reports whether a tag says that the resource, or the disk that it is a snapshot of, outlives its cluster.
func (r *Row) isShared() bool { return r.Tags.MarkedShared() || r.disk != nil && r.disk.isShared() }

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
	unread tagger.Unlisted
	inv    *resource.Inventory
	ideal  decisions
	rows   []*Row
	byRef  map[resource.Ref]*Row
}

// rowsOf returns a row for each resource that exists, also if it has nothing to do with Kubernetes.
// ideal has the decisions with every kind on.
func rowsOf(read *tagger.Reading, ideal decisions) []*Row {
	m := rowMaker{unread: read.Unlisted, inv: read.Inventory, ideal: ideal, byRef: map[resource.Ref]*Row{}}
	var instances, others []*resource.Resource
	for _, ref := range read.Refs {
		res := m.inv.Get(ref)
		if ref.Kind == resource.Instance && !res.Ending {
			instances = append(instances, res)
		} else if ref.Kind.Spec().Setting == resource.ResourcesSetting {
			others = append(others, res)
		}
	}
	m.addParents()
	m.addVolumes(m.addInstances(instances))
	m.addOthers(others)
	return m.rows
}

// add adds a row, and returns it.
func (m *rowMaker) add(r *resource.Resource, owners []resource.Ref) *Row {
	own := r.Tags
	row := &Row{Account: m.inv.Account, Region: m.inv.Region, Resource: r.ID, Type: r.Kind, Tags: own, Own: append([]string{}, own.Own().Keys()...)}
	if own == nil {
		row.Tags = resource.Tags{}
	}
	d := m.ideal[r.Ref]
	row.item = itemOf(m.inv.Place, r)
	row.SizeGiB, row.Namespace, row.claim = row.item.SizeGiB, own.Namespace(), own["kubernetes.io/created-for/pvc/name"]
	row.ownClusters, _ = r.Kind.Spec().ClustersOf(own)
	row.isKubernetes = slices.ContainsFunc(own.Keys(), resource.IsOfKubernetes)
	row.undecided, row.managed, row.optedOut = d.Cluster == "" && isUnread(d), r.Managed, own.Ignored()
	row.autoMode = r.Managed && own.Has(resource.AutoModeKey)
	named, mentioned := slices.Concat(row.ownClusters, d.Named), own.MentionedClusters()
	for _, ref := range owners {
		owner := m.byRef[ref]
		if owner == nil { // it is gone, or was not read
			row.undecided = row.undecided || d.Cluster == "" && ref.Kind == resource.Instance && m.unread[ref.Kind] != nil
			continue
		}
		if owner.onlyMentions {
			mentioned = append(mentioned, owner.clusters...)
		} else {
			named = append(named, owner.clusters...)
		}
		row.isKubernetes, row.undecided = row.isKubernetes || owner.isKubernetes, row.undecided || owner.undecided && d.Cluster == ""
		row.managed, row.autoMode, row.optedOut = row.managed || owner.managed, row.autoMode || owner.autoMode, row.optedOut || owner.optedOut
	}
	switch {
	case d.Cluster != "": // an adopted member names no cluster, and a member's own cluster key wins over its group's
		row.clusters = []string{d.Cluster}
	case len(named) > 0:
		row.clusters = setOf(named).sorted()
	default:
		row.clusters, row.onlyMentions = setOf(mentioned).sorted(), true
	}
	row.isKubernetes = row.isKubernetes || len(row.clusters) > 0
	if len(row.clusters) == 1 {
		row.Cluster, row.Ownership = row.clusters[0], own.Ownership(row.clusters[0])
	}
	m.rows, m.byRef[r.Ref] = append(m.rows, row), row
	return row
}

func (m *rowMaker) addParents() {
	for _, g := range m.inv.All(resource.Group) {
		if g.Unread == nil {
			m.add(g, nil).inUse = true
		}
	}
	for _, f := range m.inv.All(resource.Fleet) {
		if f.IsLive() {
			m.add(f, nil)
		}
	}
}

// addInstances returns the instances that map each volume.
func (m *rowMaker) addInstances(instances []*resource.Resource) (mappedBy map[string][]resource.Ref) {
	mappedBy = map[string][]resource.Ref{}
	for _, i := range instances {
		if m.byRef[i.Ref] != nil {
			continue
		}
		parents := m.inv.ParentsOf(i)
		row := m.add(i, parents)
		row.InstanceType, row.inUse = row.item.Class, true
		for _, ref := range parents {
			if parent := m.byRef[ref]; parent != nil {
				parent.inUse = true
			}
		}
		for _, mapping := range i.Instance.Mappings {
			mappedBy[mapping.Volume] = append(mappedBy[mapping.Volume], i.Ref)
		}
	}
	return mappedBy
}

func (m *rowMaker) addVolumes(mappedBy map[string][]resource.Ref) {
	for _, v := range m.inv.All(resource.Volume) {
		instances := slices.Concat(v.Owners, mappedBy[v.ID])
		if v.Unread != nil && len(instances) == 0 { // only a snapshot names it
			continue
		}
		row := m.add(v, instances)
		row.tagsUnread = v.Unread != nil
		row.setAttached(len(instances) > 0 || row.item.Attached)
	}
}

func (r *Row) setAttached(attached bool) { r.Unattached, r.inUse = !attached, attached }

// addOthers is for the kinds in the setting "resources", but for volumes.
func (m *rowMaker) addOthers(others []*resource.Resource) {
	for _, r := range others {
		row := m.add(r, r.Owners)
		row.inUse = r.Billing.Attached
		row.useUnknown = r.Kind == resource.SecurityGroup && m.unread[resource.NetworkInterface] != nil
		if r.Kind.Spec().OfInstance {
			row.setAttached(r.Billing.Attached)
		}
		if r.Kind == resource.Snapshot && len(r.Owners) > 0 {
			row.disk = m.byRef[r.Owners[0]]
		}
		if row.disk != nil && row.disk.Namespace != "" {
			row.Namespace, row.claim = row.disk.Namespace, row.disk.claim
		}
	}
	for _, row := range m.rows {
		for _, id := range row.item.SecurityGroups {
			if group := m.byRef[resource.SecurityGroup.Ref(id)]; group != nil {
				group.inUse, group.users = true, append(group.users, row)
			}
		}
		for _, id := range row.item.GroupsInRules {
			if group := m.byRef[resource.SecurityGroup.Ref(id)]; group != nil {
				group.referenced = true
			}
		}
	}
}

type set map[string]bool

func setOf(names []string) set {
	s := set{}
	s.add(names...)
	return s
}

func (s set) add(names ...string) {
	for _, name := range names {
		s[name] = true
	}
}

func (s set) sorted() []string { return slices.Sorted(maps.Keys(s)) }
