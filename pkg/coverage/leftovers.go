package coverage

import (
	"slices"
	"time"

	"github.com/clustertag/clustertag/pkg/resource"
)

// People delete what is on the list of leftovers, so a resource is left off the list if there is any doubt.

// Leftover is an unattached volume, address or interface, or something unused whose cluster is gone.
type Leftover struct {
	Location
	Resource  string        `json:"resource"`
	Type      resource.Kind `json:"type"`
	Monthly   Amount        `json:"monthly"`
	Reason    string        `json:"reason"` // "cluster-gone" or "unattached"
	SizeGiB   int32         `json:"sizeGiB,omitempty"`
	AgeDays   *int          `json:"ageDays,omitempty"`
	Namespace string        `json:"namespace,omitempty"`
	Claim     string        `json:"claim,omitempty"`
}

func (s *Survey) goneClustersOf(row *Row) []string {
	return slices.DeleteFunc(slices.Clone(row.clusters), func(name string) bool { return s.statuses[placed{row.place(), name}] != gone })
}

func (s *Survey) namesAGoneCluster(row *Row) bool { return len(s.goneClustersOf(row)) > 0 }

func (s *Survey) markLeftovers() {
	isLeftover := map[placed]bool{}
	for _, row := range s.Rows {
		row.leftover = s.whyLeftover(row)
		isLeftover[placed{row.place(), row.Resource}] = row.leftover != ""
		for _, name := range s.goneClustersOf(row) {
			if row.use == inUse {
				s.addFinding(row.place(), row.Resource, resource.ClusterGone, "it is in use, but names the cluster "+name+", which is gone; correct its tags")
			}
		}
	}
	for _, row := range s.Rows { // a target group goes only with its load balancers
		if slices.ContainsFunc(row.balancers, func(arn string) bool { return !isLeftover[placed{row.place(), arn}] }) {
			row.leftover = ""
		}
	}
}

// whyLeftover returns the reason, or "" if the row is no leftover.
func (s *Survey) whyLeftover(row *Row) string {
	switch {
	case row.use != unused, row.isShared(), row.optedOut:
		return ""
	case len(row.clusters) > 0 && len(s.goneClustersOf(row)) == len(row.clusters):
		return string(resource.ClusterGone)
	case row.Unattached && len(row.clusters) <= 1:
		return "unattached"
	}
	return ""
}

func leftoverOf(row *Row, run Run) Leftover {
	l := Leftover{
		Location: run.locate(row), Resource: row.Resource, Type: row.Type,
		Reason: row.leftover, SizeGiB: row.SizeGiB, Namespace: row.Namespace, Claim: row.claim,
	}
	l.Monthly.add(row.cost)
	if row.item.Created > 0 {
		l.AgeDays = new(max(int(run.Now.Sub(time.Unix(row.item.Created, 0)).Hours()/24), 0))
	}
	return l
}
