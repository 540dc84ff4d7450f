package resource

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Ref names a resource within a region. A group and a classic load balancer can have the same id.
type Ref struct {
	Kind Kind
	ID   string
}

// Ref returns the reference to a resource of the kind.
func (k Kind) Ref(id string) Ref { return Ref{k, id} }

func (r Ref) String() string { return string(r.Kind) + " " + r.ID }

// Compare orders references by kind, and then by id.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.Kind, other.Kind), cmp.Compare(r.ID, other.ID))
}

// Query returns the query that reads the resource.
func (r Ref) Query() Query { return Query{r.Kind, ByID, r.ID} }

// Resource is what was read of one resource. Nothing changes it afterwards.
type Resource struct {
	Ref
	Tags Tags
	// Owners has an instance's group and fleet, as its tags name them; the instances that a
	// volume, an interface or an address is attached to; or the volume of a snapshot.
	Owners []Ref
	// Kept and Detaching are what a volume's attachment says: that it outlives its instance, and that it is ending.
	Kept, Detaching bool

	Managed bool      // AWS operates it
	Ending  bool      // it is terminated or deleted, or soon will be; AWS shows it for a while longer
	Unread  *Problem  // why there is nothing but its Ref; "not found" is a reason too
	ReadAt  time.Time // when the read began

	Instance *InstanceDetails
	Group    *GroupDetails
	Launches *LaunchDetails
	Billing  *Billing // read only for coverage
}

// Missing returns the entry of a resource that was looked for and not found.
func (r Ref) Missing() *Resource { return &Resource{Ref: r, Unread: Missing(string(r.Kind))} }

// IsGone reports whether the resource was looked for and not found, and is not just late.
func (r *Resource) IsGone() bool { return r.Unread.Has(NotFound) && !r.Unread.Late }

// IsLive reports whether the resource was read, and is not ending.
func (r *Resource) IsLive() bool { return r.Unread == nil && !r.Ending }

// IsPersistentVolume reports whether a volume falls under the rule for persistent volumes, and not under its instance's.
func (r *Resource) IsPersistentVolume() bool { return r.Tags.Storage() || len(r.Owners) == 0 }

// InstanceDetails is what only an instance has.
type InstanceDetails struct {
	State         string
	MetadataTags  bool // it serves its tags through instance metadata
	RootDevice    string
	EphemeralOS   bool // the root device is instance store
	Mappings      []Mapping
	Interfaces    []string // the one that it was launched with is first
	ClientToken   string
	Host          string // the first part of its private DNS name
	Launched      int64  // seconds since 1970; a restart sets it anew
	FirstLaunched int64  // seconds since 1970; no restart changes it; 0 if it is not known
}

// Mapping attaches an EBS volume to an instance.
type Mapping struct {
	Device, Volume      string
	DeleteOnTermination bool
}

// MappingOf returns the mapping of a volume, if the instance has one.
func (i *InstanceDetails) MappingOf(volume string) (Mapping, bool) {
	n := slices.IndexFunc(i.Mappings, func(m Mapping) bool { return m.Volume == volume })
	if n < 0 {
		return Mapping{}, false
	}
	return i.Mappings[n], true
}

// RootVolume returns the id of the root volume, or "". The root device may be a
// partition of the disk that is mapped, such as /dev/sda1 of /dev/sda.
func (i *InstanceDetails) RootVolume() string {
	if i.EphemeralOS || i.RootDevice == "" {
		return ""
	}
	disk := func(device string) string { return strings.TrimRight(device, "0123456789") }
	var sameDisk []string
	for _, m := range i.Mappings {
		if m.Device == i.RootDevice {
			return m.Volume
		}
		if disk(m.Device) == disk(i.RootDevice) {
			sameDisk = append(sameDisk, m.Volume)
		}
	}
	if len(sameDisk) == 1 {
		return sameDisk[0]
	}
	return ""
}

// GroupDetails is what only an Auto Scaling group has.
type GroupDetails struct {
	Propagating []string // the keys that have PropagateAtLaunch
	Instances   []string
	Templates   []LaunchTemplate
}

// InstanceRefs returns the instances that the group lists.
func (g *GroupDetails) InstanceRefs() []Ref {
	refs := make([]Ref, len(g.Instances))
	for i, id := range g.Instances {
		refs[i] = Instance.Ref(id)
	}
	return refs
}

// LaunchTemplate is one version of a launch template, known by id or by name.
type LaunchTemplate struct{ ID, Name, Version string }

// LaunchDetails is what is known of a group's next instances, from its launch templates and its present instances.
type LaunchDetails struct {
	MetadataTags bool     // they serve their tags through instance metadata
	Claims       []Tags   // the distinct Claims of their tags
	Incomplete   *Problem // the problem of a source that could not be read
}

// Billing is what a resource's price, age and use depend on. No rule reads it.
type Billing struct {
	Class   string // the instance type or volume type; for another kind, empty or one of the constants
	Zone    string
	Created int64 // seconds since 1970, or 0 if that is not known

	Platform, Tenancy, Lifecycle string // of an instance, as EC2 names them
	SizeGiB                      int32  // of a volume or a snapshot
	IOPS, Throughput             int32  // of a volume; the latter in MiB/s
	Bytes                        int64  // of an archived snapshot

	Attached       bool     // a volume, an interface or an address, to anything; a classic load balancer or a target group's Targets, to a target
	InTransition   bool     // it is being created or deleted
	Purpose        string   // of a snapshot: empty, or one of the constants
	SecurityGroups []string // of an instance, an interface or a load balancer
	GroupsInRules  []string // of a security group: the other groups that its rules name
	Balancers      []string // of a target group
}

// The values of Billing.Purpose.
const (
	BackupSnapshot = "backup"
	ImageSnapshot  = "image"
	CopiedSnapshot = "copy"
)

// The values of Billing.Class that are not AWS's own.
const (
	IdleAddress       = "idle"
	OwnAddress        = "own"      // from a range that the user brought, which is free
	ArchivedSnapshot  = "archive"  // it is billed by its full size
	BalancerInterface = "balancer" // an interface that Elastic Load Balancing keeps for a load balancer
)
