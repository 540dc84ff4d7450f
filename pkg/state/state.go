// Package state loads and saves state files, and stands between the AWS SDK and the network.
// An Account answers the SDK's calls from a state, with AWS's limits and errors, so that a run on
// a file uses the same paging, batching and error code as a deployed function. A Recorder makes
// a state of the answers that the SDK gets.
package state

import (
	"cmp"
	"io"
	"iter"
	"reflect"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/text"
)

// State is the content of a state file. Every field may be absent. A list that is absent is nil, and differs from an empty one.
type State struct {
	Account string // where a snapshot was taken
	Region  string
	Export
}

// Export is a region as the AWS CLI prints it.
type Export struct {
	Reservations           []types.Reservation
	Volumes                []types.Volume
	AutoScalingGroups      []astypes.AutoScalingGroup
	Fleets                 []types.FleetData
	LaunchTemplateVersions []types.LaunchTemplateVersion
	AccountLevel           *types.InstanceMetadataDefaultsResponse
	Nodegroups             []ExportedNodegroup

	Snapshots                []types.Snapshot
	LoadBalancers            []elbv2types.LoadBalancer
	LoadBalancerDescriptions []elbtypes.LoadBalancerDescription // the classic ones
	TargetGroups             []elbv2types.TargetGroup
	TagDescriptions          []ExportedBalancerTags
	Targets                  []ExportedTargets
	NetworkInterfaces        []types.NetworkInterface
	Addresses                []types.Address
	SecurityGroups           []types.SecurityGroup

	// Clusters and ClusterNames each say that the region has no other EKS cluster. DescribedClusters does not.
	Clusters          []ExportedCluster
	ClusterNames      []string
	DescribedClusters []ExportedCluster

	AccountTags []types.Tag

	PriceList        []string
	SpotPriceHistory []types.SpotPrice

	// UnreadActions has the reads that failed. An Account refuses them, so that what was
	// not read does not pass for absent.
	UnreadActions []string
}

// ExportedCluster is what the rules read of an EKS cluster.
type ExportedCluster struct {
	Name string        `json:"name"`
	Tags resource.Tags `json:"tags"`
}

// ExportedNodegroup is what the rules read of an EKS managed node group.
type ExportedNodegroup struct {
	Cluster string        `json:"clusterName"`
	Name    string        `json:"nodegroupName"`
	Tags    resource.Tags `json:"tags"`
}

// ExportedBalancerTags is an entry of TagDescriptions in either API of Elastic Load Balancing.
type ExportedBalancerTags struct {
	LoadBalancerName string
	ResourceArn      string
	Tags             []elbv2types.Tag
}

// ExportedTargets is what is registered with one target group.
type ExportedTargets struct {
	TargetGroupArn           string
	TargetHealthDescriptions []elbv2types.TargetHealthDescription
}

// Write prints the state as one object that Load reads.
func (s State) Write(w io.Writer) error {
	if s.Reservations == nil && s.Volumes == nil {
		s.Volumes = []types.Volume{} // marks even an empty account as a state file
	}
	return json.MarshalEncode(jsontext.NewEncoder(text.JSONWriter{W: w}, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)), struct {
		Version int `json:"version"`
		State
	}{1, s}, json.OmitZeroStructFields(true), json.Deterministic(true))
}

func (s *State) saved() resource.Saved {
	names := slices.Clone(s.ClusterNames)
	for _, c := range slices.Concat(s.Clusters, s.DescribedClusters) {
		if !slices.Contains(s.ClusterNames, c.Name) {
			names = append(names, c.Name)
		}
	}
	return resource.Saved{
		LacksInstances: s.Reservations == nil, LacksTargets: s.Targets == nil, LacksClusterList: s.Clusters == nil && s.ClusterNames == nil, Clusters: names,
	}
}

// LeaveOut makes a state that was recorded from another lack the sections which that one lacks.
func (s *State) LeaveOut(source resource.Saved) {
	if source.LacksInstances {
		s.Reservations = nil
	}
	if source.LacksTargets {
		s.Targets = nil
	}
	if source.LacksClusterList {
		s.Clusters, s.DescribedClusters = nil, s.Clusters
	}
}

// home returns the account and the region that the state says it is from. Either may be empty.
func (s *State) home() resource.Place {
	at := resource.Place{Account: s.owner(), Region: s.Region}
	for i := range s.instances() {
		if at.Region == "" && i.Placement != nil {
			at.Region = resource.RegionOf(aws.ToString(i.Placement.AvailabilityZone))
		}
	}
	if !resource.IsAccount(at.Account) {
		at.Account = ""
	}
	if !resource.IsRegion(at.Region) {
		at.Region = ""
	}
	return at
}

func (s *State) owner() string {
	account := s.Account
	for _, r := range s.Reservations {
		account = cmp.Or(account, aws.ToString(r.OwnerId))
	}
	return account
}

func (s *State) instances() iter.Seq[*types.Instance] {
	return func(yield func(*types.Instance) bool) {
		for _, r := range s.Reservations {
			for i := range r.Instances {
				if !yield(&r.Instances[i]) {
					return
				}
			}
		}
	}
}

// entries returns a pointer to each entry that has an id.
func (s *State) entries() (all []any) {
	for i := range s.instances() {
		all = append(all, i)
	}
	for _, list := range reflect.ValueOf(&s.Export).Elem().Fields() {
		if list.Kind() == reflect.Slice && list.Len() > 0 && hasID(list.Index(0).Addr().Interface()) {
			for i := range list.Len() {
				all = append(all, list.Index(i).Addr().Interface())
			}
		}
	}
	return all
}

// add appends the lists of another state. A field that is no list keeps its value, if it has one.
func (s *State) add(other *State) {
	s.Account = cmp.Or(s.Account, other.Account)
	s.Region = cmp.Or(s.Region, other.Region)
	s.AccountLevel = cmp.Or(s.AccountLevel, other.AccountLevel)
	ours, theirs := reflect.ValueOf(&s.Export).Elem(), reflect.ValueOf(&other.Export).Elem()
	for i := range ours.NumField() {
		list, more := ours.Field(i), theirs.Field(i)
		if list.Kind() != reflect.Slice || more.IsNil() {
			continue
		}
		if list.IsNil() {
			list.Set(reflect.MakeSlice(list.Type(), 0, more.Len()))
		}
		list.Set(reflect.AppendSlice(list, more))
	}
}
