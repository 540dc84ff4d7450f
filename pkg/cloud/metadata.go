package cloud

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

// Metadata reads whether a group's launch templates, its instances or the
// account's default have tags in instance metadata switched on. If none has, it also
// returns the tags of those templates and instances.
func (r *Region) Metadata(ctx context.Context, name string, g plan.Group) *plan.Metadata {
	on := &plan.Metadata{TagsOn: true}
	launches := &plan.Launches{}
	var unread *resource.Problem
	for _, t := range g.Templates {
		version, problem := r.templateVersion(ctx, t)
		data := cmp.Or(version.LaunchTemplateData, &types.ResponseLaunchTemplateData{})
		if data.MetadataOptions != nil && data.MetadataOptions.InstanceMetadataTags == types.LaunchTemplateInstanceMetadataTagsStateEnabled {
			return on
		}
		for _, spec := range data.TagSpecifications {
			if spec.ResourceType == types.ResourceTypeInstance {
				launches.Tags = append(launches.Tags, tagsOf(spec.Tags))
			}
		}
		unread = cmp.Or(unread, problem)
	}

	// Warm-pool instances are found only by the group's tag. An instance that lacks the tag is found only in the group's list.
	instances, problems := r.Instances(ctx, ByGroup, []string{name})
	unread = cmp.Or(unread, problems[name])
	seen := map[string]bool{}
	for _, i := range instances {
		seen[i.ID] = true
	}
	listed, problems := r.Instances(ctx, ByID, slices.DeleteFunc(slices.Clone(g.Instances), func(id string) bool { return seen[id] }))
	for _, problem := range problems {
		unread = cmp.Or(unread, problem)
	}
	for _, i := range append(instances, listed...) {
		if i.MetadataTags {
			return on
		}
		launches.Tags = append(launches.Tags, i.Tags)
	}

	defaults, problem := r.metadataDefaults(ctx)
	if defaults != nil && defaults.InstanceMetadataTags == types.InstanceMetadataTagsStateEnabled {
		return on
	}
	return &plan.Metadata{Launches: launches, Unread: cmp.Or(unread, problem)}
}

func (r *Region) templateVersion(ctx context.Context, t plan.LaunchTemplate) (types.LaunchTemplateVersion, *resource.Problem) {
	in := &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateId: &t.ID, Versions: []string{t.Version}}
	if t.ID == "" {
		in.LaunchTemplateId, in.LaunchTemplateName = nil, &t.Name
	}
	out, err := r.ec2.DescribeLaunchTemplateVersions(ctx, in)
	switch {
	case classify(err) == resource.NotFound, err == nil && len(out.LaunchTemplateVersions) == 0:
		return types.LaunchTemplateVersion{}, resource.Missing("launch template version")
	case err != nil:
		return types.LaunchTemplateVersion{}, readProblem("ec2:DescribeLaunchTemplateVersions", err)
	}
	return out.LaunchTemplateVersions[0], nil
}

func (r *Region) metadataDefaults(ctx context.Context) (*types.InstanceMetadataDefaultsResponse, *resource.Problem) {
	out, err := r.ec2.GetInstanceMetadataDefaults(ctx, &ec2.GetInstanceMetadataDefaultsInput{})
	if err != nil {
		return nil, readProblem("ec2:GetInstanceMetadataDefaults", err)
	}
	return out.AccountLevel, nil
}
