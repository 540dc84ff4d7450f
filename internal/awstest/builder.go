// Package awstest builds accounts and events for tests and benchmarks, counts
// the calls that are made to an account, injects faults, and serves it over HTTP.
package awstest

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/state"
)

// Where tests take place, unless they say otherwise.
const (
	AccountID = "111122223333"
	Region    = "us-east-1"
)

// InstanceID returns the id of the nth instance.
func InstanceID(n int) string { return fmt.Sprintf("i-%017x", n) }

// VolumeID returns the id of the nth instance's root volume.
func VolumeID(n int) string { return fmt.Sprintf("vol-%017x", n) }

// NodeNumber returns n for the nth instance, its root volume or its interface, and -1 for anything else.
func NodeNumber(id string) int {
	prefix, digits, _ := strings.Cut(id, "-")
	if n, err := strconv.ParseInt(digits, 16, 32); err == nil && (prefix == "i" || prefix == "vol" || prefix == "eni") && n < FirstDisk {
		return int(n)
	}
	return -1
}

// FleetID returns the id of the nth fleet.
func FleetID(n int) string { return fmt.Sprintf("fleet-00000000-0000-0000-0000-%012x", n) }

// InstanceIDs returns the ids of count instances, from the first on.
func InstanceIDs(first, count int) (ids []string) {
	for i := range count {
		ids = append(ids, InstanceID(first+i))
	}
	return ids
}

// ARN returns the ARN of a resource in the default account and region.
func ARN(k *resource.Spec, id string) string {
	if strings.HasPrefix(id, "arn:") {
		return id
	}
	return strings.ReplaceAll(strings.TrimSuffix(k.ARNPattern("aws", Region, AccountID), "*"), "*", "1") + id
}

// Tags reads space-separated tags, such as "Team=web Empty=".
func Tags(pairs string) resource.Tags {
	s := resource.Tags{}
	for pair := range strings.FieldsSeq(pairs) {
		key, value, _ := strings.Cut(pair, "=")
		s[key] = value
	}
	return s
}

// EC2Tags returns the tags in EC2's form.
func EC2Tags(s resource.Tags) (list []types.Tag) {
	for _, key := range s.Keys() {
		list = append(list, types.Tag{Key: aws.String(key), Value: aws.String(s[key])})
	}
	return list
}

// Builder puts an account together. What its methods return is valid until the next call.
type Builder struct{ state.State }

// Node adds the nth instance, running, with a root volume that dies with it.
func (b *Builder) Node(n int, instance, volume resource.Tags) *types.Instance {
	b.Volumes = append(b.Volumes, types.Volume{VolumeId: aws.String(VolumeID(n)), Size: aws.Int32(80), Tags: EC2Tags(volume)})
	b.Reservations = append(b.Reservations, types.Reservation{Instances: []types.Instance{{
		InstanceId: aws.String(InstanceID(n)), State: &types.InstanceState{Name: types.InstanceStateNameRunning},
		RootDeviceName: aws.String("/dev/xvda"), RootDeviceType: types.DeviceTypeEbs, Tags: EC2Tags(instance),
		BlockDeviceMappings: []types.InstanceBlockDeviceMapping{{
			DeviceName: aws.String("/dev/xvda"),
			Ebs:        &types.EbsInstanceBlockDevice{VolumeId: aws.String(VolumeID(n)), DeleteOnTermination: aws.Bool(true)},
		}},
	}}})
	return &b.Reservations[len(b.Reservations)-1].Instances[0]
}

// Group adds a group that lists the instances.
func (b *Builder) Group(name string, s resource.Tags, instances ...string) *astypes.AutoScalingGroup {
	g := astypes.AutoScalingGroup{AutoScalingGroupName: &name}
	for _, t := range EC2Tags(s) {
		g.Tags = append(g.Tags, astypes.TagDescription{Key: t.Key, Value: t.Value, PropagateAtLaunch: aws.Bool(false)})
	}
	for _, id := range instances {
		g.Instances = append(g.Instances, astypes.Instance{InstanceId: &id})
	}
	b.AutoScalingGroups = append(b.AutoScalingGroups, g)
	return &b.AutoScalingGroups[len(b.AutoScalingGroups)-1]
}

// Fleet adds the nth fleet, an instant one.
func (b *Builder) Fleet(n int, s resource.Tags) {
	b.Fleets = append(b.Fleets, types.FleetData{FleetId: aws.String(FleetID(n)), Type: types.FleetTypeInstant, FleetState: types.FleetStateCodeActive, Tags: EC2Tags(s)})
}

// Nodes adds a group that the cluster owns, and count nodes of it from the
// first on. The nodes and their volumes have the tags in have, and no others.
func (b *Builder) Nodes(group, cluster string, first, count int, have string) *Builder {
	b.Group(group, resource.Tags{resource.ClusterKey(cluster): resource.Owned}, InstanceIDs(first, count)...)
	for n := first; n < first+count; n++ {
		b.Node(n, Tags(resource.GroupKey+"="+group+" "+have), Tags(have))
	}
	return b
}

// OwnNames gives each instance so far a Name of its own.
func (b *Builder) OwnNames() *Builder {
	for _, r := range b.Reservations {
		i := &r.Instances[0]
		i.Tags = append(i.Tags, EC2Tags(resource.Tags{"Name": "node-" + *i.InstanceId})...)
	}
	return b
}

// OwnTag gives the nth node so far, and its volume, the key with a value that follows from n.
func (b *Builder) OwnTag(key string, value func(n int) string) *Builder {
	tagFor := func(id *string) []types.Tag { return EC2Tags(resource.Tags{key: value(NodeNumber(*id))}) }
	for _, r := range b.Reservations {
		i := &r.Instances[0]
		i.Tags = append(i.Tags, tagFor(i.InstanceId)...)
	}
	for n := range b.Volumes {
		v := &b.Volumes[n]
		v.Tags = append(v.Tags, tagFor(v.VolumeId)...)
	}
	return b
}

// Clusters returns count nodes, shared out among the clusters c0, c1 and so on, whose groups are g0, g1 and so on.
func Clusters(clusters, count int) *Builder {
	var b Builder
	for c := range clusters {
		first, end := c*count/clusters, (c+1)*count/clusters
		b.Nodes(fmt.Sprint("g", c), fmt.Sprint("c", c), first, end-first, "")
	}
	return &b
}

// EKSClusters is Clusters, in an account with CostCenter=0012. The nth is an EKS cluster with Team=team<n>, and its group is a managed node group.
func EKSClusters(clusters, count int) *Builder {
	b := Clusters(clusters, count)
	b.AccountTags = EC2Tags(resource.Tags{"CostCenter": "0012"})
	for c := range clusters {
		name := fmt.Sprint("c", c)
		b.Clusters = append(b.Clusters, state.ExportedCluster{Name: name, Tags: resource.Tags{"Team": fmt.Sprint("team", c)}})
		b.Nodegroups = append(b.Nodegroups, state.ExportedNodegroup{Cluster: name, Name: "pool"})
		g := &b.AutoScalingGroups[c]
		for _, t := range EC2Tags(resource.Tags{resource.EKSClusterKey: name, resource.EKSNodegroupKey: "pool"}) {
			g.Tags = append(g.Tags, astypes.TagDescription{Key: t.Key, Value: t.Value})
		}
	}
	return b
}

// Build returns the account, which takes over what was added.
func (b *Builder) Build() *Account {
	account, err := state.New(b.State)
	if err != nil {
		panic(err)
	}
	return &Account{Account: account, calls: map[string]int{}}
}
