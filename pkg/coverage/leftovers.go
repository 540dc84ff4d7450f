package coverage

import (
	"cmp"
	"slices"
	"time"

	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
)

// This file makes the two lists of what is idle. People delete what is among the leftovers, so in any doubt a
// resource is only "unused", or on neither list.

// Idle is an entry of either list.
type Idle struct {
	Location
	Resource  string        `json:"resource"`
	Type      resource.Kind `json:"type"`
	Monthly   Amount        `json:"monthly"`
	Reason    string        `json:"reason"`
	SizeGiB   int32         `json:"sizeGiB,omitempty"`
	Created   string        `json:"created,omitempty"`
	AgeDays   *int          `json:"ageDays,omitempty"` // since it was created, which is not how long it has been unused
	Namespace string        `json:"namespace,omitempty"`
	Claim     string        `json:"claim,omitempty"`
}

// The reasons, besides a snapshot's purpose. A leftover has the first, and what is unused any other.
const (
	reasonLeftover   = string(resource.ClusterGone)
	reasonReferenced = "referenced"
	reasonUnattached = "unattached"
)

func (r *Row) isLeftover() bool { return r.reason == reasonLeftover }
func (r *Row) isUnused() bool   { return r.reason != "" && !r.isLeftover() }

func (s *Survey) decideReasons() {
	leftovers := map[placed]bool{}
	for _, row := range s.Rows {
		row.reason = s.reasonFor(row)
		leftovers[placed{row.place(), row.ref()}] = row.isLeftover()
	}
	for _, row := range s.Rows { // a target group goes only with its load balancers
		if slices.ContainsFunc(row.item.Balancers, func(arn string) bool { return !leftovers[placed{row.place(), resource.LoadBalancer.Ref(arn)}] }) {
			row.reason = ""
		}
	}
}

// reasonFor returns why a row is on one of the lists, or "". The first case that applies decides.
func (s *Survey) reasonFor(row *Row) string {
	isGone, isAbandoned := len(row.clusters) > 0, len(row.clusters) > 0
	for _, c := range s.clustersOf(row) {
		isGone, isAbandoned = isGone && c.status == gone, isAbandoned && c.abandoned
	}
	hasTargets := row.Type == resource.LoadBalancer || row.Type == resource.TargetGroup
	switch {
	case row.inUse, row.useUnknown, row.isShared(), row.optedOut, row.managed, row.item.InTransition:
		return ""
	case isGone && row.item.Purpose != "":
		return row.item.Purpose
	case isGone && row.referenced:
		return reasonReferenced
	case row.disk != nil && row.disk.inUse, hasTargets && s.regions[row.place()].saved.LacksTargets:
		return ""
	case isAbandoned:
		return reasonLeftover
	case row.Unattached:
		return reasonUnattached
	}
	return ""
}

// idleList returns the entries of a list, the most money first. A disk's snapshots stand right before the disk,
// because once the disk is deleted, some of them name no cluster.
func (s *Survey) idleList(isListed func(*Row) bool, run Run) []Idle {
	rows := slices.DeleteFunc(slices.Clone(s.Rows), func(row *Row) bool { return !isListed(row) })
	groups := report.GroupBy(rows, func(row *Row) *Row {
		if row.disk != nil && isListed(row.disk) {
			return row.disk
		}
		return row
	})
	slices.SortStableFunc(groups, func(a, b []*Row) int { return largestFirst(costOf(a, false), costOf(b, false)) })
	list := []Idle{}
	for _, group := range groups {
		slices.SortStableFunc(group, func(a, b *Row) int { return cmp.Compare(a.Type, b.Type) }) // "snapshot" before "volume"
		for _, row := range group {
			list = append(list, idleOf(row, run))
		}
	}
	return list
}

func idleOf(row *Row, run Run) Idle {
	entry := Idle{
		Location: run.locate(row), Resource: row.Resource, Type: row.Type, Reason: row.reason,
		SizeGiB: row.SizeGiB, Namespace: row.Namespace, Claim: row.claim,
	}
	entry.Monthly.add(row.cost)
	if row.item.Created > 0 {
		created := time.Unix(row.item.Created, 0).UTC()
		entry.Created, entry.AgeDays = created.Format(time.DateOnly), new(max(int(run.Now.Sub(created).Hours()/24), 0))
	}
	return entry
}
