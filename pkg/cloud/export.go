package cloud

import (
	"context"
	"slices"

	"github.com/clustertag/clustertag/pkg/resource"
)

// IsAbsence reports whether the error of an action only says that what was asked for does not exist.
func IsAbsence(action string, err error) bool {
	switch action {
	case listAccountTags: // an account that is not found has tags, but in another organization
		return errorCode(err) == noOrganization
	case "eks:DescribeNodegroup": // EKS calls a name invalid that no node group could have
		return classify(err) == resource.NotFound || errorCode(err) == "InvalidParameterException"
	case "eks:DescribeCluster", "ec2:DescribeFleets", "ec2:DescribeLaunchTemplateVersions",
		"elasticloadbalancing:DescribeTags", "elasticloadbalancing:DescribeTargetHealth":
		return classify(err) == resource.NotFound
	}
	return false // the other actions list what there is
}

// ReadAll makes every read that a rule could need, for a caller who records the answers. It fails if it cannot
// read one of the kinds that make up nodes. gaps has the message of any other read that failed.
func (r *Region) ReadAll(ctx context.Context, at resource.Place) (inv *resource.Inventory, gaps []string, err error) {
	note := func(p *resource.Problem) {
		if p != nil && (p.Code != resource.NotFound || p.Untried) && !slices.Contains(gaps, p.Message) {
			gaps = append(gaps, p.Message)
		}
	}
	inv = resource.NewInventory(at)
	var listed []*resource.Resource
	for _, k := range resource.Tagged {
		problem := r.List(ctx, k.Kind, func(page []*resource.Resource) { listed = append(listed, page...) })
		if problem != nil && k.Setting != resource.ResourcesSetting {
			return nil, nil, problem
		}
		note(problem)
	}
	inv.Add(listed...)
	refs, templates := referredTo(listed)
	r.Load(ctx, inv, resource.QueriesOf(refs))
	for _, f := range inv.All(resource.Fleet) {
		if f.Unread != nil && !f.IsGone() {
			return nil, nil, f.Unread
		}
	}
	noteUnread := func(kinds ...resource.Kind) {
		for _, k := range kinds {
			for _, res := range inv.All(k) {
				note(res.Unread)
			}
		}
	}
	noteUnread(resource.Fleet, resource.Targets)
	for _, t := range templates {
		_, unread := r.template(ctx, t)
		note(unread)
	}
	noteUnread(resource.Nodegroup)
	_, unread := r.metadataTagsAreTheDefault(ctx)
	note(unread)
	clusters, unread := r.eksClusters(ctx)
	note(unread)
	r.Load(ctx, inv, resource.QueriesOf(append(clusters, resource.AccountTags.Ref(at.Account))))
	noteUnread(resource.EKSCluster, resource.AccountTags)
	return inv, gaps, ctx.Err()
}

// referredTo returns what the resources name, and no list has.
func referredTo(listed []*resource.Resource) (refs []resource.Ref, templates []resource.LaunchTemplate) {
	for _, res := range listed {
		if nodegroup, named := res.Tags.ManagedNodegroup(); named && (res.Kind == resource.Instance || res.Kind == resource.Group) {
			refs = append(refs, nodegroup)
		}
		switch {
		case res.Kind == resource.Instance && res.Tags[resource.FleetKey] != "": // it may be an instant fleet
			refs = append(refs, resource.Fleet.Ref(res.Tags[resource.FleetKey]))
		case res.Kind == resource.TargetGroup:
			refs = append(refs, resource.Targets.Ref(res.ID))
		case res.Kind == resource.Group:
			for _, t := range res.Group.Templates {
				if !slices.Contains(templates, t) {
					templates = append(templates, t)
				}
			}
		}
	}
	return refs, templates
}
