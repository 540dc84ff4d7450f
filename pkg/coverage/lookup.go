package coverage

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// This file has the reads that only coverage makes. A read that fails is a gap, and changes no exit code.

// LookUp reads the price of each row, the status of each cluster, and the targets of the load balancers whose
// cluster is gone. It then marks the leftovers. The survey must be finished.
func (s *Survey) LookUp(ctx context.Context, accounts tagger.Accounts, book *PriceBook) {
	s.lookUpPrices(ctx, book)
	s.lookUpStatuses(ctx, accounts)
	s.lookUpTargets(ctx, accounts)
	s.markLeftovers()
	s.Findings = sortedFindings(s.Findings)
}

func (s *Survey) currency() string {
	if len(s.Rows) == 0 {
		return "USD"
	}
	return Currency(s.Rows[0].Region)
}

func (s *Survey) lookUpPrices(ctx context.Context, book *PriceBook) {
	items := make([]Item, len(s.Rows))
	for i, row := range s.Rows {
		items[i] = row.item
	}
	currency := s.currency()
	for i, cost := range book.OfEach(ctx, items) {
		row := s.Rows[i]
		if own := Currency(row.Region); own != currency && cost.Monthly > 0 {
			cost = Cost{Unpriced: fmt.Errorf("its price is in %s, and the report is in %s", own, currency)}
		}
		row.cost = cost
		if cost.Unpriced == nil {
			continue
		}
		problem, _ := errors.AsType[*resource.Problem](cost.Unpriced)
		code := resource.Unpriced
		if problem.Has(resource.Denied) {
			code = resource.Denied
		}
		s.addGap(row.place(), prices, problem)
		s.addFinding(row.place(), row.Resource, code, cost.Unpriced.Error())
	}
	for _, err := range book.Unreadable() {
		s.addFinding(resource.Place{}, "PriceList", resource.Unpriced, err.Error())
	}
}

// placed is a name or id within its account and region.
type placed struct {
	resource.Place
	name string
}

// The statuses of a cluster, besides "unknown".
const (
	running = "running"
	idle    = "idle"
	gone    = "gone"
)

func (s *Survey) lookUpStatuses(ctx context.Context, accounts tagger.Accounts) {
	s.statuses = map[placed]string{}
	inDoubt := map[placed]bool{}
	for _, row := range s.Rows {
		seen := s.regions[row.place()]
		for _, name := range row.clusters {
			id := placed{row.place(), name}
			switch {
			case seen.running[name]:
				s.statuses[id] = running
			case seen.unread[resource.Instance] != nil, seen.unread[resource.Group] != nil, seen.undecided:
				s.statuses[id] = string(Unknown)
			case seen.idle[name]:
				s.statuses[id] = idle
			default:
				inDoubt[id] = true
			}
		}
	}
	problems := cloud.ReadByKey(slices.Collect(maps.Keys(inDoubt)), func(id placed) *resource.Problem {
		return readOne(ctx, accounts, id.Place, resource.EKSCluster.Ref(id.name)).Unread
	})
	for id, problem := range problems {
		switch {
		case problem == nil:
			s.statuses[id] = idle
		case problem.Has(resource.NotFound):
			s.statuses[id] = gone
		default:
			s.statuses[id] = string(Unknown)
			s.addGap(id.Place, resource.EKSCluster, problem)
			s.addFinding(id.Place, id.name, problem.Code, "it is not known whether the cluster is gone: "+problem.Message)
		}
	}
}

func readOne(ctx context.Context, accounts tagger.Accounts, at resource.Place, ref resource.Ref) *resource.Resource {
	region, err := accounts.Open(ctx, at.Account, at.Region)
	if err != nil {
		return &resource.Resource{Ref: ref, Unread: &resource.Problem{Code: resource.Failed, Message: "the region could not be opened again: " + err.Error()}}
	}
	region.Billing = true
	return region.Read(ctx, ref)
}

// targetGroupsOf returns the target groups whose targets say whether a row is in use.
func (s *Survey) targetGroupsOf(row *Row) (ids []placed) {
	if row.use != unused || !s.namesAGoneCluster(row) {
		return nil
	}
	arns := s.regions[row.place()].targetGroups[row.Resource]
	if row.Type.Spec() == resource.TargetGroup.Spec() {
		arns = []string{row.Resource}
	}
	for _, arn := range arns {
		ids = append(ids, placed{row.place(), arn})
	}
	return ids
}

func (s *Survey) lookUpTargets(ctx context.Context, accounts tagger.Accounts) {
	wanted := map[placed]bool{}
	for _, row := range s.Rows {
		for _, id := range s.targetGroupsOf(row) {
			wanted[id] = true
		}
	}
	answers := cloud.ReadByKey(slices.Collect(maps.Keys(wanted)), func(id placed) *resource.Resource {
		return readOne(ctx, accounts, id.Place, resource.Targets.Ref(id.name))
	})
	for _, row := range s.Rows {
		ids := s.targetGroupsOf(row)
		if row.use == unused && hasTargetGroups(row) && s.regions[row.place()].unread[resource.TargetGroup] != nil {
			row.use = useUnknown
		}
		for _, id := range ids {
			if problem := answers[id].Unread; problem != nil && !answers[id].IsGone() {
				row.use = useUnknown
				s.addGap(id.Place, resource.Targets, problem)
				s.addFinding(id.Place, row.Resource, problem.Code, "it is not known whether it is in use: "+problem.Message)
			}
		}
		if slices.ContainsFunc(ids, func(id placed) bool { return answers[id].Unread == nil && answers[id].Billing.Attached }) {
			row.use = inUse
		}
	}
}

// hasTargetGroups reports whether a row is a load balancer, and not a classic one.
func hasTargetGroups(row *Row) bool {
	return row.Type.Spec() == resource.LoadBalancer.Spec() && ShortID(row.Resource) != row.Resource
}
