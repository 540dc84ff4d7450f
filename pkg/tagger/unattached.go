package tagger

import (
	"context"
	"maps"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/report"
)

// Unattached returns the volumes that name a cluster and that no instance
// uses: those that outlived their node. They are never written to.
func (t *Tagger) Unattached(ctx context.Context, at Place) (map[string]plan.Volume, []report.Finding) {
	region, problem := t.open(ctx, at)
	var volumes map[string]plan.Volume
	if problem == nil {
		volumes, problem = region.UnattachedVolumes(ctx)
	}
	maps.DeleteFunc(volumes, func(_ string, v plan.Volume) bool { return len(v.Tags.Clusters()) == 0 })
	if problem != nil {
		return volumes, []report.Finding{at.finding(at.Account, *problem)}
	}
	return volumes, nil
}
