package cloud

import (
	"context"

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
