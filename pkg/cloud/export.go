package cloud

import (
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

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

// Export reads all that any rule could ask about. It fails if it cannot read
// instances, volumes, groups or fleets. The rest matters only to "inherit" and
// "propagate", so what cannot be read of it comes back as gaps.
func (r *Region) Export(ctx context.Context) (e Export, gaps []string, err error) {
	nodegroups := map[plan.NodegroupID]bool{}
	var nodegroupOrder []plan.NodegroupID
	note := func(s tags.Set) {
		if id, ok := plan.NodegroupOf(s); ok && !nodegroups[id] {
			nodegroups[id], nodegroupOrder = true, append(nodegroupOrder, id)
		}
	}
	fleets := map[string]bool{} // named by an instance, and not read yet
	var templates []plan.LaunchTemplate
	addFleets := func(page []types.FleetData) {
		e.Fleets = append(e.Fleets, page...)
		for _, f := range page {
			delete(fleets, aws.ToString(f.FleetId))
		}
	}

	if problem := r.describeInstances(ctx, nil, func(page *ec2.DescribeInstancesOutput) {
		e.Reservations = append(e.Reservations, page.Reservations...)
		for _, i := range instancesOf(page) {
			note(i.Tags)
			for _, id := range i.Fleets() {
				fleets[id] = true
			}
		}
	}); problem != nil {
		return e, nil, problem
	}
	if problem := r.describeVolumes(ctx, nil, func(page *ec2.DescribeVolumesOutput) {
		e.Volumes = append(e.Volumes, page.Volumes...)
	}); problem != nil {
		return e, nil, problem
	}
	if problem := r.describeGroups(ctx, autoscaling.DescribeAutoScalingGroupsInput{}, func(page *autoscaling.DescribeAutoScalingGroupsOutput) {
		e.AutoScalingGroups = append(e.AutoScalingGroups, page.AutoScalingGroups...)
		for i := range page.AutoScalingGroups {
			g := groupOf(&page.AutoScalingGroups[i])
			note(g.Tags)
			templates = append(templates, g.Templates...)
		}
	}); problem != nil {
		return e, nil, problem
	}
	if err := r.fleetPages(ctx, nil, addFleets); err != nil {
		return e, nil, readProblem(describeFleets, err)
	}
	for _, problem := range r.describeFleets(ctx, slices.Sorted(maps.Keys(fleets)), addFleets) {
		return e, nil, problem
	}
	gaps = r.exportOptional(ctx, &e, templates, nodegroupOrder)
	return e, gaps, ctx.Err()
}

func (r *Region) exportOptional(ctx context.Context, e *Export, templates []plan.LaunchTemplate, nodegroups []plan.NodegroupID) (gaps []string) {
	read := func(problem *plan.Problem) bool {
		if problem != nil && problem.Code != plan.NotFound && !slices.Contains(gaps, problem.Message) {
			gaps = append(gaps, problem.Message)
		}
		return problem == nil
	}
	for i, t := range templates {
		if slices.Index(templates, t) < i {
			continue
		}
		if version, problem := r.templateVersion(ctx, t); read(problem) {
			// The rest of a launch template, user data above all, can hold secrets.
			if data := version.LaunchTemplateData; data != nil {
				version.LaunchTemplateData = &types.ResponseLaunchTemplateData{MetadataOptions: data.MetadataOptions}
			}
			e.LaunchTemplateVersions = append(e.LaunchTemplateVersions, version)
		}
	}
	for _, id := range nodegroups {
		if ng := r.Nodegroup(ctx, id); read(ng.Unread) {
			e.Nodegroups = append(e.Nodegroups, ExportedNodegroup{id.Cluster, id.Name, ng.Tags})
		}
	}
	if defaults, problem := r.metadataDefaults(ctx); read(problem) {
		e.AccountLevel = defaults
	}
	return gaps
}
