package coverage

import (
	"context"
	"maps"
	"slices"

	"github.com/clustertag/clustertag/internal/overlap"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/tagger"
)

type clusterID struct {
	tagger.Place
	name string
}

// clusterStatus says whether a cluster is running, idle or gone, or that this is unknown.
type clusterStatus struct {
	name     string
	findings []report.Finding
}

// statuses returns the status of each cluster that has a row.
func (s *Survey) statuses(ctx context.Context, accounts tagger.Accounts) map[clusterID]clusterStatus {
	ids := map[clusterID]bool{}
	for _, row := range s.Rows {
		ids[clusterID{tagger.Place{Account: row.Account, Region: row.Region}, row.Cluster}] = true
	}
	return overlap.Map(slices.Collect(maps.Keys(ids)), func(id clusterID) clusterStatus { return s.status(ctx, accounts, id) })
}

func (s *Survey) status(ctx context.Context, accounts tagger.Accounts, id clusterID) clusterStatus {
	switch seen := s.regions[id.Place]; {
	case seen.withInstance[id.name]:
		return clusterStatus{name: "running"}
	case seen.unread[plan.TypeInstance] != nil, seen.unread[plan.TypeGroup] != nil, seen.undecided:
		return clusterStatus{name: string(Unknown)}
	case seen.withGroup[id.name]:
		return clusterStatus{name: "idle"}
	}
	problem := &plan.Problem{Code: plan.Failed, Message: "the region could not be opened again"}
	if region, err := accounts.Open(ctx, id.Account, id.Region); err == nil {
		problem = region.EKSCluster(ctx, id.name).Unread
	}
	switch {
	case problem == nil:
		return clusterStatus{name: "idle"}
	case problem.Has(plan.NotFound):
		return clusterStatus{name: gone}
	}
	return clusterStatus{string(Unknown), []report.Finding{{
		Account: id.Account, Region: id.Region, Resource: id.name, Code: problem.Code, Message: "it is not known whether the cluster is gone: " + problem.Message,
	}}}
}
