package cloud

import (
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/clustertag/clustertag/pkg/plan"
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
// list one of the kinds that make up nodes. gaps has the message of any other read that failed.
func (r *Region) ReadAll(ctx context.Context, account string) (gaps []string, err error) {
	note := func(problems ...*resource.Problem) {
		for _, p := range problems {
			if p != nil && (p.Code != resource.NotFound || p.Untried) && !slices.Contains(gaps, p.Message) {
				gaps = append(gaps, p.Message)
			}
		}
	}
	nodegroups, unlistedFleets := map[plan.NodegroupID]bool{}, map[string]bool{}
	addNodegroup := func(tags resource.Tags) {
		if id, ok := plan.NodegroupOf(tags); ok {
			nodegroups[id] = true
		}
	}
	var templates []plan.LaunchTemplate // in the order of the groups, which the file keeps
	var targetGroups []string

	if problem := r.AllInstances(ctx, "", func(page []plan.Instance) {
		for _, i := range page {
			addNodegroup(i.Tags)
			for _, id := range i.Fleets() {
				unlistedFleets[id] = true
			}
		}
	}); problem != nil {
		return nil, problem
	}
	if _, problem := r.AllVolumes(ctx); problem != nil {
		return nil, problem
	}
	if problem := r.describeGroups(ctx, autoscaling.DescribeAutoScalingGroupsInput{}, func(in *astypes.AutoScalingGroup) {
		g := groupOf(in)
		addNodegroup(g.Tags)
		templates = append(templates, g.Templates...)
	}); problem != nil {
		return nil, problem
	}
	listed, problem := r.AllFleets(ctx)
	if problem != nil {
		return nil, problem
	}
	for id := range listed {
		delete(unlistedFleets, id)
	}
	for _, fleet := range r.Fleets(ctx, slices.Sorted(maps.Keys(unlistedFleets))) { // EC2 lists no instant fleet
		if fleet.Unread != nil && fleet.Unread.Code != resource.NotFound {
			return nil, fleet.Unread
		}
		note(fleet.Unread)
	}

	for _, k := range resource.Tagged {
		if k.Setting == resource.ResourcesSetting {
			note(r.AllResources(ctx, k.Kind, func(page []plan.Resource) {
				for _, res := range page {
					if res.Type == resource.TargetGroup {
						targetGroups = append(targetGroups, res.ID)
					}
				}
			}))
		}
	}
	note(ReadEach(targetGroups, func(arn string) *resource.Problem {
		_, problem := r.HasTargets(ctx, arn)
		return problem
	})...)
	for i, t := range templates {
		if slices.Index(templates, t) == i {
			_, problem = r.templateVersion(ctx, t)
			note(problem)
		}
	}
	note(ReadEach(slices.Collect(maps.Keys(nodegroups)), func(id plan.NodegroupID) *resource.Problem { return r.Nodegroup(ctx, id).Unread })...)
	_, problem = r.metadataDefaults(ctx)
	note(problem)
	clusters, problem := r.EKSClusters(ctx)
	note(problem)
	note(ReadEach(clusters, func(name string) *resource.Problem { return r.EKSCluster(ctx, name).Unread })...)
	note(r.AccountTags(ctx, account).Unread)
	return gaps, ctx.Err()
}
