package cloud

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/clustertag/clustertag/pkg/resource"
)

// This file reads what a group's next instances will be like.

const (
	describeTemplates   = "ec2:DescribeLaunchTemplateVersions"
	getMetadataDefaults = "ec2:GetInstanceMetadataDefaults"
)

func readLaunches(ctx context.Context, r *Region, q request, visit func([]*resource.Resource)) error {
	group := q.known.Get(resource.Group.Ref(q.values[0]))
	visit([]*resource.Resource{{Ref: resource.Launches.Ref(group.ID), Launches: r.launchesOf(ctx, group)}})
	return nil
}

// launchesOf reads a group's launch templates, its instances and the account's default. It stops at the first that has tags in instance metadata.
func (r *Region) launchesOf(ctx context.Context, group *resource.Resource) *resource.LaunchDetails {
	withMetadataTags := &resource.LaunchDetails{MetadataTags: true}
	l := &resource.LaunchDetails{}
	addClaims := func(s resource.Tags) {
		claims := s.Claims()
		if !slices.ContainsFunc(l.Claims, func(have resource.Tags) bool { return maps.Equal(have, claims) }) {
			l.Claims = append(l.Claims, claims)
		}
	}
	for _, t := range group.Group.Templates {
		data, problem := r.template(ctx, t)
		if data.MetadataOptions != nil && data.MetadataOptions.InstanceMetadataTags == types.LaunchTemplateInstanceMetadataTagsStateEnabled {
			return withMetadataTags
		}
		for _, spec := range data.TagSpecifications {
			if spec.ResourceType == types.ResourceTypeInstance {
				addClaims(tagsOf(spec.Tags))
			}
		}
		l.Incomplete = cmp.Or(l.Incomplete, problem)
	}
	instances, problem := r.instancesOf(ctx, group)
	for _, i := range instances {
		if i.Instance.MetadataTags {
			return withMetadataTags
		}
		addClaims(i.Tags)
	}
	isDefault, defaultProblem := r.metadataTagsAreTheDefault(ctx)
	if isDefault {
		return withMetadataTags
	}
	l.Incomplete = cmp.Or(l.Incomplete, problem, defaultProblem)
	return l
}

// instancesOf reads a group's instances. Those of a warm pool are found only by the group's tag,
// and an instance that lacks the tag only in the group's list.
func (r *Region) instancesOf(ctx context.Context, group *resource.Resource) (instances []*resource.Resource, problem *resource.Problem) {
	inv := resource.NewInventory(resource.Place{})
	byTag := resource.Query{Kind: resource.Instance, By: resource.ByGroup, Value: group.ID}
	r.Load(ctx, inv, []resource.Query{byTag})
	r.Load(ctx, inv, resource.QueriesOf(group.Group.InstanceRefs()))
	problem = inv.Found(byTag).Unread
	for _, i := range inv.All(resource.Instance) {
		if i.Unread == nil {
			instances = append(instances, i)
		} else if !i.IsGone() {
			problem = cmp.Or(problem, i.Unread)
		}
	}
	return instances, problem
}

func (r *Region) template(ctx context.Context, t resource.LaunchTemplate) (data types.ResponseLaunchTemplateData, problem *resource.Problem) {
	in := &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateId: &t.ID, Versions: []string{t.Version}}
	if t.ID == "" {
		in.LaunchTemplateId, in.LaunchTemplateName = nil, &t.Name
	}
	out, err := r.ec2.DescribeLaunchTemplateVersions(ctx, in)
	switch {
	case classify(err) == resource.NotFound, err == nil && len(out.LaunchTemplateVersions) == 0:
		return data, resource.Missing("launch template version")
	case err != nil:
		return data, readProblem(describeTemplates, err)
	}
	return *cmp.Or(out.LaunchTemplateVersions[0].LaunchTemplateData, &data), nil
}

func (r *Region) metadataTagsAreTheDefault(ctx context.Context) (bool, *resource.Problem) {
	out, err := r.ec2.GetInstanceMetadataDefaults(ctx, &ec2.GetInstanceMetadataDefaultsInput{})
	if err != nil {
		return false, readProblem(getMetadataDefaults, err)
	}
	return out.AccountLevel != nil && out.AccountLevel.InstanceMetadataTags == types.InstanceMetadataTagsStateEnabled, nil
}
