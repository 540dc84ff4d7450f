package cloud

import (
	"context"

	"github.com/clustertag/clustertag/pkg/resource"
)

// driver makes the AWS calls of one kind of resource.
type driver interface {
	// tags returns an entry for each id.
	tags(ctx context.Context, r *Region, ids []string) map[string]CurrentTags
	// tag and untag make one call, within the kind's MaxBatch and MaxTags.
	tag(ctx context.Context, r *Region, batch []*Write, s resource.Tags) error
	untag(ctx context.Context, r *Region, batch []*Write, s resource.Tags) error
	// probe tries one of the kind's ReadActions as cheaply as it can.
	probe(ctx context.Context, r *Region, action string) error
}

var drivers = map[*resource.Spec]driver{
	resource.Instance.Spec(): instanceDriver{},
	resource.Volume.Spec():   volumeDriver{},
	resource.Group.Spec():    groupDriver{},
	resource.Fleet.Spec():    fleetDriver{},

	resource.Snapshot.Spec():         snapshotDriver,
	resource.LoadBalancer.Spec():     balancerDriver{resource.LoadBalancer.Spec()},
	resource.TargetGroup.Spec():      balancerDriver{resource.TargetGroup.Spec()},
	resource.NetworkInterface.Spec(): interfaceDriver,
	resource.Address.Spec():          addressDriver,
	resource.SecurityGroup.Spec():    securityGroupDriver,
}
