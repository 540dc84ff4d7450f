package cloud

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/internal/kind"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/tags"
)

// driver makes the AWS calls of one kind of resource.
type driver interface {
	// list adds every resource of the kind to the export.
	list(ctx context.Context, r *Region, e *Export) *plan.Problem
	// tags returns an entry for each id.
	tags(ctx context.Context, r *Region, ids []string) map[string]CurrentTags
	// tag and untag make one call, within the kind's MaxBatch and MaxTags.
	tag(ctx context.Context, r *Region, batch []*Write, s tags.Set) error
	untag(ctx context.Context, r *Region, batch []*Write, s tags.Set) error
	// probe tries one of the kind's ReadActions as cheaply as it can.
	probe(ctx context.Context, r *Region, action string) error
}

var drivers = map[*kind.Kind]driver{
	kind.Instance: instanceDriver{},
	kind.Volume:   volumeDriver{},
	kind.Group:    groupDriver{},
	kind.Fleet:    fleetDriver{},

	kind.Snapshot:         snapshotDriver,
	kind.LoadBalancer:     balancerDriver{kind.LoadBalancer},
	kind.TargetGroup:      balancerDriver{kind.TargetGroup},
	kind.NetworkInterface: interfaceDriver,
	kind.Address:          addressDriver,
	kind.SecurityGroup:    securityGroupDriver,
}

// CurrentTags is what a resource is tagged with now.
type CurrentTags struct {
	Tags        tags.Set
	Propagating []string // on a group, the keys that have PropagateAtLaunch
	Unread      *plan.Problem
}

// Tags returns an entry for each id, with Unread set if it was not read.
func (r *Region) Tags(ctx context.Context, t plan.Type, ids []string) map[string]CurrentTags {
	if d, ok := drivers[kind.Named(t)]; ok {
		return d.tags(ctx, r, ids)
	}
	return fillIn(map[string]CurrentTags{}, ids, func(string) CurrentTags { return CurrentTags{Unread: unsupported(t)} })
}

// fillIn gives the map an entry for each id that it lacks, and returns it.
func fillIn[T any](found map[string]T, ids []string, entry func(id string) T) map[string]T {
	for _, id := range ids {
		if _, ok := found[id]; !ok {
			found[id] = entry(id)
		}
	}
	return found
}

func unsupported(t plan.Type) *plan.Problem {
	return &plan.Problem{Code: plan.Failed, Message: kind.Unsupported(string(t)).Error()}
}

// ec2Tagging is tag and untag for every kind that belongs to EC2.
type ec2Tagging struct{}

func (ec2Tagging) tag(ctx context.Context, r *Region, batch []*Write, s tags.Set) error {
	return errorOf(r.ec2.CreateTags(ctx, &ec2.CreateTagsInput{Resources: resourceIDs(batch), Tags: ec2Tags(s)}))
}

func (ec2Tagging) untag(ctx context.Context, r *Region, batch []*Write, s tags.Set) error {
	return errorOf(r.ec2.DeleteTags(ctx, &ec2.DeleteTagsInput{Resources: resourceIDs(batch), Tags: ec2Tags(s)}))
}

func ec2Tags(s tags.Set) (list []types.Tag) {
	for _, key := range s.Keys() {
		list = append(list, types.Tag{Key: aws.String(key), Value: aws.String(s[key])})
	}
	return list
}

func tagsOf(list []types.Tag) tags.Set {
	set := make(tags.Set, len(list))
	for _, t := range list {
		set[aws.ToString(t.Key)] = aws.ToString(t.Value)
	}
	return set
}

func errorOf[Output any](_ Output, err error) error { return err }
