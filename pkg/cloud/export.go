package cloud

import (
	"context"
	"slices"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/internal/kind"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/tags"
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
}

// ExportedNodegroup is what the rules read of an EKS managed node group.
type ExportedNodegroup struct {
	Cluster string   `json:"clusterName"`
	Name    string   `json:"nodegroupName"`
	Tags    tags.Set `json:"tags"`
}

// Export reads everything that a rule could need. It fails if it cannot list a kind
// of resource. gaps describes any other read that failed; only "inherit",
// "propagate" and "tagFleets" need those.
func (r *Region) Export(ctx context.Context) (e Export, gaps []string, err error) {
	for _, k := range kind.All {
		switch problem := drivers[k].list(ctx, r, &e); {
		case problem == nil:
		case problem.Untried:
			gaps = append(gaps, problem.Message)
		default:
			return e, nil, problem
		}
	}
	gaps = append(gaps, r.exportOptional(ctx, &e)...)
	return e, gaps, ctx.Err()
}

// exportOptional adds the launch templates and node groups that the exported
// resources refer to, and the account's metadata defaults.
func (r *Region) exportOptional(ctx context.Context, e *Export) (gaps []string) {
	var templates []plan.LaunchTemplate
	var nodegroups []plan.NodegroupID
	addNodegroup := func(s tags.Set) {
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
	wasRead := func(problem *plan.Problem) bool {
		if problem != nil && problem.Code != plan.NotFound && !slices.Contains(gaps, problem.Message) {
			gaps = append(gaps, problem.Message)
		}
		return problem == nil
	}
	for i, t := range templates {
		if slices.Index(templates, t) < i {
			continue
		}
		if version, problem := r.templateVersion(ctx, t); wasRead(problem) {
			// The rest of a launch template, user data above all, can hold secrets.
			if data := version.LaunchTemplateData; data != nil {
				version.LaunchTemplateData = &types.ResponseLaunchTemplateData{MetadataOptions: data.MetadataOptions, TagSpecifications: data.TagSpecifications}
			}
			e.LaunchTemplateVersions = append(e.LaunchTemplateVersions, version)
		}
	}
	for _, id := range nodegroups {
		if ng := r.Nodegroup(ctx, id); wasRead(ng.Unread) {
			e.Nodegroups = append(e.Nodegroups, ExportedNodegroup{id.Cluster, id.Name, ng.Tags})
		}
	}
	if defaults, problem := r.metadataDefaults(ctx); wasRead(problem) {
		e.AccountLevel = defaults
	}
	return gaps
}
