package cloud

import (
	"context"
	"slices"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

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

	Clusters    []ExportedCluster
	AccountTags []types.Tag

	// Export leaves these two to its caller.
	PriceList        []string
	SpotPriceHistory []SpotPrice

	// UnreadActions has the reads that failed. The embedded account refuses them, so that what was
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

// Export reads everything that a rule could need, but for the account's tags. It fails if it
// cannot list one of the kinds that make up nodes. gaps describes any other read that failed;
// the default configuration needs none of those.
func (r *Region) Export(ctx context.Context) (e Export, gaps []string, err error) {
	for _, k := range resource.Tagged {
		problem := drivers[k].list(ctx, r, &e)
		switch {
		case problem == nil:
		case k.Setting == resource.ResourcesSetting:
			gaps = append(gaps, e.noteUnread(k.ReadActions[0], problem))
		case problem.Untried:
			gaps = append(gaps, problem.Message)
		default:
			return e, nil, problem
		}
	}
	gaps = append(gaps, r.exportTargets(ctx, &e)...)
	gaps = append(gaps, r.exportOptional(ctx, &e)...)
	return e, slices.Compact(append(gaps, r.exportClusters(ctx, &e)...)), ctx.Err()
}

// noteUnread records a read that failed, and returns its message.
func (e *Export) noteUnread(action string, problem *resource.Problem) string {
	if !slices.Contains(e.UnreadActions, action) {
		e.UnreadActions = append(e.UnreadActions, action)
	}
	return problem.Message
}

func (r *Region) exportClusters(ctx context.Context, e *Export) (gaps []string) {
	names, problem := r.EKSClusters(ctx)
	if problem != nil {
		e.noteUnread("eks:DescribeCluster", problem)
		return []string{e.noteUnread("eks:ListClusters", problem)}
	}
	links := ReadByKey(names, func(name string) plan.Link { return r.EKSCluster(ctx, name) })
	for _, name := range names {
		link := links[name]
		if link.Unread != nil && !link.Unread.Has(resource.NotFound) {
			gaps = []string{e.noteUnread("eks:DescribeCluster", link.Unread)}
		}
		e.Clusters = append(e.Clusters, ExportedCluster{name, link.Tags})
	}
	return gaps
}

// ExportAccountTags adds an account's tags to an export. If it cannot, it describes the gap.
func (r *Region) ExportAccountTags(ctx context.Context, account string, e *Export) (gaps []string) {
	link := r.AccountTags(ctx, account)
	e.AccountTags = ec2Tags(link.Tags)
	if link.Unread != nil {
		return []string{e.noteUnread(listAccountTags, link.Unread)}
	}
	return nil
}

// exportOptional adds the launch templates and node groups that the exported
// resources refer to, and the account's metadata defaults.
func (r *Region) exportOptional(ctx context.Context, e *Export) (gaps []string) {
	var templates []plan.LaunchTemplate
	var nodegroups []plan.NodegroupID
	addNodegroup := func(s resource.Tags) {
		if id, ok := plan.NodegroupOf(s); ok && !slices.Contains(nodegroups, id) {
			nodegroups = append(nodegroups, id)
		}
	}
	for _, i := range instancesOf(e.Reservations) {
		addNodegroup(i.Tags)
	}
	for i := range e.AutoScalingGroups {
		g := groupOf(&e.AutoScalingGroups[i])
		addNodegroup(g.Tags)
		templates = append(templates, g.Templates...)
	}
	wasRead := func(problem *resource.Problem) bool {
		if problem != nil && problem.Code != resource.NotFound && !slices.Contains(gaps, problem.Message) {
			gaps = append(gaps, problem.Message)
		}
		return problem == nil
	}
	for i, t := range templates {
		if slices.Index(templates, t) < i {
			continue
		}
		version, problem := r.templateVersion(ctx, t)
		if wasRead(problem) {
			// The rest of a launch template, user data above all, can hold secrets.
			if data := version.LaunchTemplateData; data != nil {
				version.LaunchTemplateData = &types.ResponseLaunchTemplateData{MetadataOptions: data.MetadataOptions, TagSpecifications: data.TagSpecifications}
			}
			e.LaunchTemplateVersions = append(e.LaunchTemplateVersions, version)
		}
	}
	read := ReadByKey(nodegroups, func(id plan.NodegroupID) plan.Nodegroup { return r.Nodegroup(ctx, id) })
	for _, id := range nodegroups {
		if ng := read[id]; wasRead(ng.Unread) {
			e.Nodegroups = append(e.Nodegroups, ExportedNodegroup{id.Cluster, id.Name, ng.Tags})
		}
	}
	defaults, problem := r.metadataDefaults(ctx)
	if wasRead(problem) {
		e.AccountLevel = defaults
	}
	return gaps
}
