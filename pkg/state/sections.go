package state

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/clustertag/clustertag/pkg/cloud"
)

// sections has the lists of a state file whose entries have an id.
type sections struct {
	volumes        table[types.Volume]
	fleets         table[types.FleetData]
	snapshots      table[types.Snapshot]
	interfaces     table[types.NetworkInterface]
	addresses      table[types.Address]
	securityGroups table[types.SecurityGroup]
	groups         table[astypes.AutoScalingGroup]
	balancers      table[elbv2types.LoadBalancer]
	classic        table[elbtypes.LoadBalancerDescription]
	targetGroups   table[elbv2types.TargetGroup]
	balancerTags   table[cloud.ExportedBalancerTags]
	targets        table[cloud.ExportedTargets]
	clusters       table[cloud.ExportedCluster]
}

func (s *sections) all() []section {
	return []section{
		&s.volumes, &s.fleets, &s.snapshots, &s.interfaces, &s.addresses, &s.securityGroups,
		&s.groups, &s.balancers, &s.classic, &s.targetGroups, &s.balancerTags, &s.targets, &s.clusters,
	}
}

func newSections() sections {
	type export = cloud.Export
	return sections{
		volumes: newTable("VolumeId", func(v *types.Volume) *string { return v.VolumeId }, func(e *export) *[]types.Volume { return &e.Volumes }).
			inEC2("vol-", "InvalidVolume.NotFound", func(v *types.Volume) *[]types.Tag { return &v.Tags }),
		fleets: newTable("FleetId", func(f *types.FleetData) *string { return f.FleetId }, func(e *export) *[]types.FleetData { return &e.Fleets }).
			inEC2("fleet-", "InvalidFleetId.NotFound", func(f *types.FleetData) *[]types.Tag { return &f.Tags }),
		snapshots: newTable("SnapshotId", func(s *types.Snapshot) *string { return s.SnapshotId }, func(e *export) *[]types.Snapshot { return &e.Snapshots }).
			inEC2("snap-", "InvalidSnapshot.NotFound", func(s *types.Snapshot) *[]types.Tag { return &s.Tags }),
		interfaces: newTable("NetworkInterfaceId", func(n *types.NetworkInterface) *string { return n.NetworkInterfaceId },
			func(e *export) *[]types.NetworkInterface { return &e.NetworkInterfaces }).
			inEC2("eni-", "InvalidNetworkInterfaceID.NotFound", func(n *types.NetworkInterface) *[]types.Tag { return &n.TagSet }),
		addresses: newTable("AllocationId", func(a *types.Address) *string { return a.AllocationId }, func(e *export) *[]types.Address { return &e.Addresses }).
			inEC2("eipalloc-", "InvalidAllocationID.NotFound", func(a *types.Address) *[]types.Tag { return &a.Tags }),
		securityGroups: newTable("GroupId", func(g *types.SecurityGroup) *string { return g.GroupId }, func(e *export) *[]types.SecurityGroup { return &e.SecurityGroups }).
			inEC2("sg-", "InvalidGroup.NotFound", func(g *types.SecurityGroup) *[]types.Tag { return &g.Tags }),

		groups: newTable("AutoScalingGroupName", func(g *astypes.AutoScalingGroup) *string { return g.AutoScalingGroupName },
			func(e *export) *[]astypes.AutoScalingGroup { return &e.AutoScalingGroups }),
		balancers: newTable("LoadBalancerArn", func(b *elbv2types.LoadBalancer) *string { return b.LoadBalancerArn },
			func(e *export) *[]elbv2types.LoadBalancer { return &e.LoadBalancers }),
		classic: newTable("LoadBalancerName", func(b *elbtypes.LoadBalancerDescription) *string { return b.LoadBalancerName },
			func(e *export) *[]elbtypes.LoadBalancerDescription { return &e.LoadBalancerDescriptions }),
		targetGroups: newTable("TargetGroupArn", func(g *elbv2types.TargetGroup) *string { return g.TargetGroupArn },
			func(e *export) *[]elbv2types.TargetGroup { return &e.TargetGroups }),
		balancerTags: newTable("ResourceArn or LoadBalancerName", func(t *cloud.ExportedBalancerTags) *string {
			return aws.String(cmp.Or(t.ResourceArn, t.LoadBalancerName))
		},
			func(e *export) *[]cloud.ExportedBalancerTags { return &e.TagDescriptions }),
		targets:  newTable("TargetGroupArn", func(t *cloud.ExportedTargets) *string { return &t.TargetGroupArn }, func(e *export) *[]cloud.ExportedTargets { return &e.Targets }),
		clusters: newTable("name", func(c *cloud.ExportedCluster) *string { return &c.Name }, func(e *export) *[]cloud.ExportedCluster { return &e.Clusters }),
	}
}

// section is a table of any type.
type section interface {
	take(*cloud.Export) error
	give(*cloud.Export)
	hasEntries() bool
	// merge adds the entries of the same section of another account.
	merge(section) error
	// load decodes a list into the table. It returns errors.ErrUnsupported if the list has another type.
	load(d *decoder, list any) error
	// ec2Tags returns where a resource keeps its tags. If the id is of the table's kind but does not exist, it returns EC2's error code.
	ec2Tags(id string) (list *[]types.Tag, notFound string)
}

// table holds one section.
type table[T any] struct {
	index[T]
	idField string
	id      func(*T) *string
	in      func(*cloud.Export) *[]T

	idPrefix, notFound string // these and tags are set for the kinds of EC2
	tags               func(*T) *[]types.Tag
}

func newTable[T any](idField string, id func(*T) *string, in func(*cloud.Export) *[]T) table[T] {
	return table[T]{idField: idField, id: id, in: in}
}

func (t table[T]) inEC2(idPrefix, notFound string, tags func(*T) *[]types.Tag) table[T] {
	t.idPrefix, t.notFound, t.tags = idPrefix, notFound, tags
	return t
}

func (t *table[T]) insert(item *T) error       { return t.add(t.idField, t.id(item), item) }
func (t *table[T]) take(e *cloud.Export) error { return addEach(*t.in(e), t.insert) }
func (t *table[T]) give(e *cloud.Export)       { *t.in(e) = values(t.list) }

func (t *table[T]) hasEntries() bool { return len(t.list) > 0 }

func (t *table[T]) merge(other section) error {
	for _, item := range other.(*table[T]).list {
		if err := t.insert(item); err != nil {
			return err
		}
	}
	return nil
}

func (t *table[T]) load(d *decoder, list any) error {
	if _, ok := list.(*[]T); ok {
		return addEntries(d, t.insert)
	}
	return errors.ErrUnsupported
}

func (t *table[T]) ec2Tags(id string) (*[]types.Tag, string) {
	item := t.byID[id]
	switch {
	case t.tags != nil && item != nil:
		return t.tags(item), ""
	case t.tags != nil && strings.HasPrefix(id, t.idPrefix):
		return nil, t.notFound
	}
	return nil, ""
}

// index holds resources in the order in which they were loaded.
type index[T any] struct {
	list []*T
	byID map[string]*T
}

func (x *index[T]) add(field string, id *string, item *T) error {
	switch {
	case aws.ToString(id) == "":
		return fmt.Errorf("an entry has no %s", field)
	case x.byID[*id] != nil:
		return fmt.Errorf("%s %.80q is listed twice", field, *id)
	case x.byID == nil:
		x.byID = map[string]*T{}
	}
	x.list, x.byID[*id] = append(x.list, item), item
	return nil
}
