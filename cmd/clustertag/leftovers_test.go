package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"pgregory.net/rapid"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/state"
)

// This file draws live, sleeping and deleted clusters in two regions, and checks coverage's two lists against what the draw knows.

// The lives of a drawn cluster.
const (
	lifeLive     = "live"
	lifeSleeping = "sleeping" // it has no running node, but one thing that is in use
	lifeDeleted  = "deleted"
	lifeOrphaned = "orphaned" // EKS has deleted it, and a node or one other thing is still in use
)

// idleResource is a drawn resource that nothing uses.
type idleResource struct {
	cluster, region string
	kind            resource.Kind
	keptAs          string // its reason if its cluster is gone, unless it is then a leftover
	neverListed     bool
}

type drawnEstate struct {
	t       *rapid.T
	regions []*awstest.Builder
	lives   map[string]string
	homes   map[string]string
	idle    map[string]idleResource
	count   int
	isWhole bool // no read is denied, and no section is absent
}

func (e *drawnEstate) next() int {
	e.count++
	return e.count
}

func drawEstate(t *rapid.T) *drawnEstate {
	e := &drawnEstate{t: t, lives: map[string]string{}, homes: map[string]string{}, idle: map[string]idleResource{}, isWhole: true}
	for _, name := range []string{"us-east-1", "eu-west-1"} {
		b := &awstest.Builder{}
		b.Account, b.Region = awstest.AccountID, name
		b.Reservations, b.Targets, b.Clusters = []types.Reservation{}, []state.ExportedTargets{}, []state.ExportedCluster{}
		e.regions = append(e.regions, b)
	}
	for _, cluster := range []string{"a", "b", "c"} {
		home := one(t, e.regions...)
		e.lives[cluster], e.homes[cluster] = one(t, lifeLive, lifeSleeping, lifeSleeping, lifeDeleted, lifeDeleted, lifeOrphaned), home.Region
		e.drawLife(home, cluster)
		for range 4 {
			e.drawIdle(one(t, e.regions...), cluster)
		}
	}
	if one(t, true, false) {
		e.isWhole = false
		reads := []string{
			"ec2:DescribeInstances", "ec2:DescribeVolumes", "ec2:DescribeSnapshots", "ec2:DescribeNetworkInterfaces", "ec2:DescribeAddresses",
			"ec2:DescribeSecurityGroups", "autoscaling:DescribeAutoScalingGroups", "eks:DescribeCluster", "elasticloadbalancing:DescribeTags",
			"elasticloadbalancing:DescribeTargetGroups", "elasticloadbalancing:DescribeLoadBalancers", "elasticloadbalancing:DescribeTargetHealth",
		}
		one(t, e.regions...).UnreadActions = rapid.SliceOfNDistinct(rapid.SampledFrom(reads), 1, 4, rapid.ID).Draw(t, "denied")
	}
	return e
}

func ownedBy(cluster, more string) resource.Tags {
	return awstest.Tags(resource.ClusterKey(cluster) + "=owned " + more)
}

// drawLife adds what shows how a cluster is.
func (e *drawnEstate) drawLife(b *awstest.Builder, cluster string) {
	own, byEKS := ownedBy(cluster, ""), ownedBy(cluster, "aws:eks:cluster-name="+cluster)
	sign := map[string][]string{
		lifeLive: {"node", "EKS node"}, lifeDeleted: {"nothing", "EKS's group"},
		lifeOrphaned: {"orphan", "address", "disk", "security group", "target"},
		lifeSleeping: {"stopped node", "group", "EKS", "address", "disk", "security group", "target"},
	}[e.lives[cluster]]
	if e.lives[cluster] == lifeOrphaned {
		b.SecurityGroup(e.next(), byEKS)
	}
	switch one(e.t, sign...) {
	case "node":
		b.Node(e.next(), own, nil)
	case "EKS node":
		b.Node(e.next(), byEKS, nil)
		b.Clusters = append(b.Clusters, state.ExportedCluster{Name: cluster})
	case "orphan":
		b.Node(e.next(), byEKS, nil)
	case "EKS's group":
		e.idle[b.SecurityGroup(e.next(), byEKS)] = idleResource{cluster: cluster, region: b.Region, kind: resource.SecurityGroup}
	case "stopped node":
		b.Node(e.next(), own, nil).State.Name = types.InstanceStateNameStopped
	case "group":
		b.Group("nodes-"+cluster, own)
	case "EKS":
		b.Clusters = append(b.Clusters, state.ExportedCluster{Name: cluster})
		b.SecurityGroup(e.next(), byEKS)
	case "address": // of a NAT gateway, with Gardener's value
		b.Address(e.next(), awstest.Tags(resource.ClusterKey(cluster)+"=1"))
		a := &b.Addresses[len(b.Addresses)-1]
		a.InstanceId, a.AssociationId = nil, aws.String("eipassoc-1")
	case "disk":
		b.Disk(e.next(), *b.Node(e.next(), nil, nil).InstanceId, ownedBy(cluster, "CSIVolumeName=x"))
	case "security group": // on a database
		group := b.SecurityGroup(e.next(), own)
		b.Interface(e.next(), nil)
		n := &b.NetworkInterfaces[len(b.NetworkInterfaces)-1]
		n.Attachment.InstanceId, n.Groups = nil, []types.GroupIdentifier{{GroupId: &group}}
	case "target":
		e.addBalancer(b, own, elbv2types.TargetHealthStateEnumHealthy)
	}
}

func (e *drawnEstate) addBalancer(b *awstest.Builder, own resource.Tags, health elbv2types.TargetHealthStateEnum) (balancer, group string) {
	balancer, group = b.Balancer(e.next(), own), b.TargetGroup(e.next(), own)
	b.TargetGroups[len(b.TargetGroups)-1].LoadBalancerArns = []string{balancer}
	b.Targets = append(b.Targets, state.ExportedTargets{
		TargetGroupArn: group, TargetHealthDescriptions: []elbv2types.TargetHealthDescription{{TargetHealth: &elbv2types.TargetHealth{State: health}}},
	})
	return balancer, group
}

func (e *drawnEstate) drawIdle(b *awstest.Builder, cluster string) {
	r := idleResource{cluster: cluster, region: b.Region, kind: resource.Snapshot}
	keptBy := one(e.t, "", "", "", "", "", "clustertag:ignore=1", resource.ClusterKey(cluster)+"=shared")
	own := ownedBy(cluster, keptBy)
	r.neverListed = keptBy != ""
	const deletedDisk = "vol-0123456789abcdef0"
	var id string
	switch sort := one(e.t, "disk", "disk", "new disk", "snapshot", "backup", "image", "copy", "referenced", "balancer"); sort {
	case "disk":
		id, r.kind = b.Disk(e.next(), "", own), resource.Volume
	case "new disk":
		id, r.kind, r.neverListed = b.Disk(e.next(), "", own), resource.Volume, true
		b.Volumes[len(b.Volumes)-1].State = types.VolumeStateCreating
	case "snapshot":
		id = b.Snapshot(e.next(), deletedDisk, own)
	case "backup":
		id, r.keptAs = b.Snapshot(e.next(), deletedDisk, own.With(one(e.t, "aws:backup:source-resource", "aws:dlm:lifecycle-policy-id", "velero.io/backup"), "x")), sort
	case "image":
		id, r.keptAs = b.Snapshot(e.next(), deletedDisk, own), sort
		b.Snapshots[len(b.Snapshots)-1].Description = aws.String(one(e.t, "Created by CreateImage(i-1) for ami-1", "Copied for DestinationAmi ami-2"))
	case "copy":
		id, r.keptAs = b.Snapshot(e.next(), one(e.t, "vol-ffff", "vol-ffffffff"), own), sort
	case "referenced":
		id, r.kind, r.keptAs = b.SecurityGroup(e.next(), own), resource.SecurityGroup, sort
		b.SecurityGroup(e.next(), nil)
		b.SecurityGroups[len(b.SecurityGroups)-1].IpPermissions = []types.IpPermission{{UserIdGroupPairs: []types.UserIdGroupPair{{GroupId: &id}}}}
	case "balancer":
		var group string
		id, group = e.addBalancer(b, own, elbv2types.TargetHealthStateEnumUnhealthy)
		r.kind = resource.LoadBalancer
		e.idle[group] = r
	}
	e.idle[id] = r
}

// wantedReason returns the reason that a resource has if everything can be read, or "".
func (e *drawnEstate) wantedReason(r idleResource) string {
	life := e.lives[r.cluster]
	isGone := life == lifeDeleted || life == lifeOrphaned && r.region == e.homes[r.cluster]
	switch {
	case r.neverListed:
		return ""
	case isGone && r.keptAs != "":
		return r.keptAs
	case life == lifeDeleted:
		return "cluster-gone"
	case r.kind == resource.Volume:
		return "unattached"
	}
	return ""
}

func TestLeftoversAreOnlyWhatADeletedClusterLeft(t *testing.T) {
	dir, seen := t.TempDir(), map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		e := drawEstate(t)
		for _, b := range e.regions {
			var saved strings.Builder
			if err := b.Write(&saved); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(filepath.Join(dir, b.Region+".json"), []byte(saved.String()), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		var r coverageJSON
		if err := json.Unmarshal(runOrFail(t, "coverage", "--state", dir, "--output", "json"), &r); err != nil {
			t.Fatal(err)
		}
		reasons := map[string]string{}
		for n, entry := range slices.Concat(r.Leftovers, r.Unused) {
			drawn, isIdle := e.idle[entry.Resource]
			isLeftover := n < len(r.Leftovers)
			switch {
			case !isIdle || drawn.neverListed || reasons[entry.Resource] != "":
				t.Fatalf("%+v is in use, must never be listed, or is listed twice", entry)
			case isLeftover != (entry.Reason == "cluster-gone"):
				t.Fatalf("%+v is on the wrong list", entry)
			case isLeftover && (e.lives[drawn.cluster] != lifeDeleted || drawn.keptAs != ""):
				t.Fatalf("%s is a leftover, but is %+v, and its cluster is %s", entry.Resource, drawn, e.lives[drawn.cluster])
			}
			reasons[entry.Resource] = entry.Reason
			seen[fmt.Sprint(entry.Reason, " ", e.isWhole)]++
		}
		for id, drawn := range e.idle {
			if want := e.wantedReason(drawn); e.isWhole && reasons[id] != want {
				t.Fatalf("%s is %+v, its cluster is %s, and its reason %q; want %q", id, drawn, e.lives[drawn.cluster], reasons[id], want)
			}
		}
		for _, c := range r.Clusters {
			if life := e.lives[c.Cluster]; c.Status == "gone" && (life == lifeLive || life == lifeSleeping) {
				t.Fatalf("the cluster %s is %s, and is called gone", c.Cluster, life)
			}
		}
	})
	for _, want := range []string{"cluster-gone true", "cluster-gone false", "backup true", "image true", "copy true", "referenced true", "unattached false"} {
		if seen[want] < 5 && !t.Failed() {
			t.Errorf("the draws have only %d of %q", seen[want], want)
		}
	}
}
