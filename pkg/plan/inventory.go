package plan

import (
	"slices"

	"github.com/clustertag/clustertag/pkg/resource"
)

// Inventory is what was read of one account and region. A resource that is
// absent from its map does not exist.
type Inventory struct {
	Account, Region string

	// What to decide on. The instances' volumes and parents are decided too.
	Instances  []Instance
	GroupsToo  []string   // groups to decide on besides those of the instances
	FleetsToo  []string   // fleets to decide on besides those of the instances
	VolumesToo []string   // volumes, which are decided on if they are persistent ones
	Resources  []Resource // of the other kinds in the setting "resources"

	Volumes    map[string]Volume
	Groups     map[string]Group
	Fleets     map[string]Fleet
	Nodegroups map[NodegroupID]Nodegroup

	// These are read when a plan asks for them.
	Owners      map[string]Owner
	EKSClusters map[string]Link
	AccountTags *Link

	// Only limits the plan to one cluster, without changing any decision.
	Only string
	// Among, if not empty, limits it to several in the same way.
	Among []string
	// Explain fills in each decision's Evidence, and the plan's Uncovered.
	Explain bool
}

// Instance is an EC2 instance.
type Instance struct {
	ID            string
	State         string
	Tags          resource.Tags
	Managed       bool // operated by AWS
	MetadataTags  bool // serves its tags through instance metadata
	RootDevice    string
	EphemeralOS   bool // the root device is instance store
	Mappings      []Mapping
	ClientToken   string
	Launched      int64 // seconds since 1970; a restart sets it anew
	FirstLaunched int64 // seconds since 1970; no restart changes it; 0 if it is not known
	Billing       Billing

	SecurityGroups []string // no rule reads these

	ListedBy   []string // groups that were read and list the instance
	LaunchedBy string   // the fleet of a CreateFleet event that names it
}

// Mapping attaches an EBS volume to an instance.
type Mapping struct {
	Device, Volume      string
	DeleteOnTermination bool
}

// Groups returns the names of the instance's groups.
func (i *Instance) Groups() []string { return parentNames(i.Tags[resource.GroupKey], i.ListedBy...) }

// Fleets returns the ids of the instance's fleets.
func (i *Instance) Fleets() []string { return parentNames(i.Tags[resource.FleetKey], i.LaunchedBy) }

// parentNames returns the name from the instance's tag first, and then the others, sorted.
func parentNames(fromTag string, others ...string) []string {
	names := slices.DeleteFunc(distinct(slices.Clone(others)), func(name string) bool { return name == "" || name == fromTag })
	if fromTag != "" {
		names = slices.Insert(names, 0, fromTag)
	}
	return names
}

// Dying reports whether the instance is terminated, or about to be.
func (i *Instance) Dying() bool { return i.State == "shutting-down" || i.State == "terminated" }

// Volume is an EBS volume.
type Volume struct {
	Tags       resource.Tags
	Managed    bool
	AttachedTo []string
	SizeGiB    int32
	Billing    Billing
	Unread     *resource.Problem
}

// isPersistent reports whether the volume falls under the rule for persistent volumes, and not under its instance's.
func (v Volume) isPersistent() bool { return v.Tags.Storage() || len(v.AttachedTo) == 0 }

func (v Volume) resource(id string) Resource {
	return Resource{Type: resource.Volume, ID: id, Tags: v.Tags, Managed: v.Managed, Instances: v.AttachedTo, Unread: v.Unread}
}

// Resource is something that a cluster creates besides its nodes, such as a snapshot or a load balancer.
type Resource struct {
	Type      resource.Kind
	ID        string
	Tags      resource.Tags
	Managed   bool     // operated by AWS
	Instances []string // the instances that the resource is attached to
	Volume    string   // of a snapshot: the volume that it was taken from
	SizeGiB   int32
	Billing   Billing
	Use       Use
	Unread    *resource.Problem
}

// Use is what tells a leftover from a resource that is in use. No rule reads it.
type Use struct {
	Attached       bool     // an interface or an address, to anything; a classic load balancer, to an instance
	SecurityGroups []string // of an interface or a load balancer
	Balancers      []string // of a target group
}

// Billing is what a resource's price and age depend on. No rule reads it.
type Billing struct {
	Class   string // the instance type or volume type; for an address or a snapshot, empty or one of the constants
	Zone    string
	Created int64 // seconds since 1970, or 0 if that is not known

	Platform, Tenancy, Lifecycle string // of an instance, as EC2 names them
	IOPS, Throughput             int32  // of a volume; the latter in MiB/s
	Bytes                        int64  // of an archived snapshot
}

// The classes of an address that is not simply in use.
const (
	IdleAddress = "idle"
	OwnAddress  = "own" // from a range that the user brought, which is free
)

// ArchivedSnapshot is the class of a snapshot that is billed by its full size.
const ArchivedSnapshot = "archive"

// Owner is an instance that is read because a resource is attached to it. It is not decided on.
type Owner struct {
	Instance
	Unread *resource.Problem
}

// Link is an EKS cluster or an account, at the top of the chain of labels.
type Link struct {
	Tags   resource.Tags
	Unread *resource.Problem
}

// Group is an Auto Scaling group.
type Group struct {
	Tags        resource.Tags
	Propagating []string // the keys that have PropagateAtLaunch
	Instances   []string
	Templates   []LaunchTemplate
	Managed     bool
	Deleting    bool
	Metadata    *Metadata // nil until it is read; see Plan.MetadataToRead
	Unread      *resource.Problem
}

// LaunchTemplate is one version of a launch template, known by id or by name.
type LaunchTemplate struct{ ID, Name, Version string }

// Metadata is what is known of a group's next launches.
type Metadata struct {
	TagsOn   bool      // they serve tags through instance metadata
	Launches *Launches // may be nil
	Unread   *resource.Problem
}

// Launches has the tags that a group's launch templates give to instances, and those of its instances.
type Launches struct{ Tags []resource.Tags }

// Fleet is an EC2 fleet.
type Fleet struct {
	Tags    resource.Tags
	Deleted bool       // EC2 still shows a fleet for a while after it is deleted
	Members *Witnesses // read only for a fleet that names no cluster; else nil
	Unread  *resource.Problem
}

// Witnesses is all the instances of a fleet. A fleet that names no cluster is put in the cluster of its instances.
type Witnesses struct {
	Instances []Instance
	Unread    *resource.Problem
}

// NodegroupID names an EKS managed node group.
type NodegroupID struct{ Cluster, Name string }

// NodegroupOf returns the managed node group that the tags name.
func NodegroupOf(s resource.Tags) (NodegroupID, bool) {
	id := NodegroupID{s[resource.EKSClusterKey], s[resource.EKSNodegroupKey]}
	return id, id.Cluster != "" && id.Name != ""
}

// Nodegroup is an EKS managed node group.
type Nodegroup struct {
	Tags   resource.Tags
	Unread *resource.Problem
}
