package state

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/aws/aws-sdk-go-v2/service/organizations"
	"github.com/aws/smithy-go/middleware"

	"github.com/clustertag/clustertag/pkg/resource"
)

// Recorder makes a state of the reads of one account and region. It leaves the Price List's rows
// to its caller, who knows which few of them are needed. It is safe for concurrent use.
type Recorder struct {
	isAbsence func(action string, err error) bool

	mu   sync.Mutex
	read Export
	ids  positions
}

// NewRecorder returns an empty Recorder. isAbsence reports whether an error only says that
// something does not exist. Any other error puts its action in UnreadActions.
func NewRecorder(isAbsence func(action string, err error) bool) *Recorder {
	emptyAndNotAbsent := Export{Reservations: []types.Reservation{}, Targets: []ExportedTargets{}, Clusters: []ExportedCluster{}}
	return &Recorder{isAbsence: isAbsence, ids: positions{}, read: emptyAndNotAbsent}
}

// Watch returns a copy of a configuration whose calls are recorded.
func (r *Recorder) Watch(cfg aws.Config) aws.Config {
	return withFirstStep(cfg, "Record", func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
		out, metadata, err := next.HandleInitialize(ctx, in)
		r.mu.Lock()
		defer r.mu.Unlock()
		if err == nil {
			r.addAnswer(in.Parameters, out.Result)
		} else if action := Action(in.Parameters); !r.isAbsence(action, err) {
			r.addFailure(action)
		}
		return out, metadata, err
	})
}

func (r *Recorder) addFailure(action string) {
	if slices.Contains(actions(), action) { // and not a call for credentials
		r.read.UnreadActions = append(r.read.UnreadActions, action)
	}
	if action == "eks:ListClusters" { // no cluster is described then, so each would pass for deleted
		r.addFailure("eks:DescribeCluster")
	}
}

func (r *Recorder) addAnswer(input, output any) {
	e := &r.read
	switch out := output.(type) {
	case *ec2.DescribeInstancesOutput:
		for _, reservation := range out.Reservations {
			reservation.Instances = appendNew(r.ids, nil, reservation.Instances...)
			if len(reservation.Instances) > 0 {
				e.Reservations = append(e.Reservations, reservation)
			}
		}
	case *ec2.DescribeVolumesOutput:
		e.Volumes = appendNew(r.ids, e.Volumes, out.Volumes...)
	case *ec2.DescribeFleetsOutput:
		e.Fleets = appendNew(r.ids, e.Fleets, out.Fleets...)
	case *ec2.DescribeSnapshotsOutput:
		e.Snapshots = appendNew(r.ids, e.Snapshots, out.Snapshots...)
	case *ec2.DescribeNetworkInterfacesOutput:
		e.NetworkInterfaces = appendNew(r.ids, e.NetworkInterfaces, out.NetworkInterfaces...)
	case *ec2.DescribeAddressesOutput:
		e.Addresses = appendNew(r.ids, e.Addresses, out.Addresses...)
	case *ec2.DescribeSecurityGroupsOutput:
		e.SecurityGroups = appendNew(r.ids, e.SecurityGroups, out.SecurityGroups...)
	case *ec2.DescribeLaunchTemplateVersionsOutput:
		e.LaunchTemplateVersions = append(e.LaunchTemplateVersions, convert(out.LaunchTemplateVersions, withoutSecrets)...)
	case *ec2.GetInstanceMetadataDefaultsOutput:
		e.AccountLevel = out.AccountLevel
	case *ec2.DescribeSpotPriceHistoryOutput:
		e.SpotPriceHistory = append(e.SpotPriceHistory, out.SpotPriceHistory...)
	case *autoscaling.DescribeAutoScalingGroupsOutput:
		e.AutoScalingGroups = appendNew(r.ids, e.AutoScalingGroups, out.AutoScalingGroups...)

	case *elbv2.DescribeLoadBalancersOutput:
		e.LoadBalancers = appendNew(r.ids, e.LoadBalancers, out.LoadBalancers...)
	case *elb.DescribeLoadBalancersOutput:
		e.LoadBalancerDescriptions = appendNew(r.ids, e.LoadBalancerDescriptions, out.LoadBalancerDescriptions...)
	case *elbv2.DescribeTargetGroupsOutput:
		e.TargetGroups = appendNew(r.ids, e.TargetGroups, out.TargetGroups...)
	case *elbv2.DescribeTargetHealthOutput:
		if len(out.TargetHealthDescriptions) > 0 {
			arn := aws.ToString(input.(*elbv2.DescribeTargetHealthInput).TargetGroupArn)
			e.Targets = appendNew(r.ids, e.Targets, ExportedTargets{arn, out.TargetHealthDescriptions})
		}
	case *elbv2.DescribeTagsOutput:
		for _, d := range out.TagDescriptions {
			entry := ExportedBalancerTags{ResourceArn: aws.ToString(d.ResourceArn), Tags: sortedByKey(d.Tags)}
			e.TagDescriptions = appendNew(r.ids, e.TagDescriptions, entry)
		}
	case *elb.DescribeTagsOutput:
		for _, d := range out.TagDescriptions {
			entry := ExportedBalancerTags{LoadBalancerName: aws.ToString(d.LoadBalancerName), Tags: sortedByKey(convert(d.Tags, fromClassicTag))}
			e.TagDescriptions = appendNew(r.ids, e.TagDescriptions, entry)
		}

	case *eks.ListClustersOutput:
		for _, name := range out.Clusters {
			e.Clusters = appendNew(r.ids, e.Clusters, ExportedCluster{Name: name})
		}
	case *eks.DescribeClusterOutput:
		name := aws.ToString(input.(*eks.DescribeClusterInput).Name)
		if i := slices.IndexFunc(e.Clusters, func(c ExportedCluster) bool { return c.Name == name }); i >= 0 && out.Cluster != nil {
			e.Clusters[i].Tags = out.Cluster.Tags
		}
	case *eks.DescribeNodegroupOutput:
		if in := input.(*eks.DescribeNodegroupInput); out.Nodegroup != nil {
			e.Nodegroups = append(e.Nodegroups, ExportedNodegroup{aws.ToString(in.ClusterName), aws.ToString(in.NodegroupName), out.Nodegroup.Tags})
		}
	case *organizations.ListTagsForResourceOutput:
		for _, t := range out.Tags {
			e.AccountTags = append(e.AccountTags, types.Tag{Key: t.Key, Value: aws.String(aws.ToString(t.Value))})
		}
	}
}

// appendNew leaves out the entries that Load would refuse. A resource that changes while it is listed can be on two pages.
func appendNew[T any](ids positions, list []T, entries ...T) []T {
	list = slices.Grow(list, len(entries))
	for i := range entries {
		if ids.add(&entries[i]) == nil {
			list = append(list, entries[i])
		}
	}
	return list
}

// withoutSecrets keeps what the rules read of a launch template. The rest, user data above all, can hold secrets.
func withoutSecrets(v types.LaunchTemplateVersion) types.LaunchTemplateVersion {
	if data := v.LaunchTemplateData; data != nil {
		v.LaunchTemplateData = &types.ResponseLaunchTemplateData{MetadataOptions: data.MetadataOptions, TagSpecifications: data.TagSpecifications}
	}
	return v
}

// sortedByKey also gives an empty value to a tag that has none.
func sortedByKey(list []elbv2types.Tag) []elbv2types.Tag {
	tags := resource.Tags{}
	for _, t := range list {
		tags[aws.ToString(t.Key)] = aws.ToString(t.Value)
	}
	return convert(tags.Keys(), func(key string) elbv2types.Tag { return elbv2types.Tag{Key: &key, Value: aws.String(tags[key])} })
}

// State returns what was recorded so far. Call it while no call is under way. The order of the answers to calls that overlapped does not show in it.
func (r *Recorder) State() (s State) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s.Export = r.read
	slices.SortFunc(s.Nodegroups, func(x, y ExportedNodegroup) int {
		return cmp.Or(cmp.Compare(x.Cluster, y.Cluster), cmp.Compare(x.Name, y.Name))
	})
	slices.SortFunc(s.Targets, func(x, y ExportedTargets) int { return cmp.Compare(x.TargetGroupArn, y.TargetGroupArn) })
	slices.SortStableFunc(s.AccountTags, func(x, y types.Tag) int { return cmp.Compare(aws.ToString(x.Key), aws.ToString(y.Key)) })
	slices.SortStableFunc(s.SpotPriceHistory, func(x, y types.SpotPrice) int {
		return cmp.Or(cmp.Compare(x.InstanceType, y.InstanceType), cmp.Compare(x.ProductDescription, y.ProductDescription))
	})
	s.UnreadActions = slices.Compact(slices.Sorted(slices.Values(s.UnreadActions)))
	return s
}
