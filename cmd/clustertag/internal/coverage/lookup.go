package coverage

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/clustertag/clustertag/cmd/clustertag/internal/price"
	"github.com/clustertag/clustertag/internal/kind"
	"github.com/clustertag/clustertag/internal/overlap"
	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// This file has the reads that only coverage makes. A read that fails is a gap, and changes no exit code.

// LookUp reads the price of each row, the status of each cluster, and the targets of the load balancers whose
// cluster is gone. It then marks the leftovers. The survey must be finished.
func (s *Survey) LookUp(ctx context.Context, accounts tagger.Accounts, book *price.Book) {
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
	return price.Currency(s.Rows[0].Region)
}

func (s *Survey) lookUpPrices(ctx context.Context, book *price.Book) {
	items := make([]price.Item, len(s.Rows))
	for i, row := range s.Rows {
		items[i] = row.item
	}
	currency := s.currency()
	for i, cost := range book.OfEach(ctx, items) {
		row := &s.Rows[i]
		if own := price.Currency(row.Region); own != currency && cost.Monthly > 0 {
			cost = price.Cost{Unpriced: fmt.Errorf("its price is in %s, and the report is in %s", own, currency)}
		}
		row.cost = cost
		if cost.Unpriced == nil {
			continue
		}
		problem, _ := errors.AsType[*plan.Problem](cost.Unpriced)
		code := plan.Unpriced
		if problem.Has(plan.Denied) {
			code = plan.Denied
		}
		s.addGap(row.place(), prices, problem)
		s.addFinding(row.place(), row.Resource, code, cost.Unpriced.Error())
	}
	for _, err := range book.Unreadable() {
		s.addFinding(tagger.Place{}, "PriceList", plan.Unpriced, err.Error())
	}
}

type clusterID struct {
	tagger.Place
	name string
}

// The statuses of a cluster, besides "unknown".
const (
	running = "running"
	idle    = "idle"
	gone    = "gone"
)

func (s *Survey) lookUpStatuses(ctx context.Context, accounts tagger.Accounts) {
	s.statuses = map[clusterID]string{}
	inDoubt := map[clusterID]bool{}
	for _, row := range s.Rows {
		seen := s.regions[row.place()]
		for _, name := range row.clusters {
			id := clusterID{row.place(), name}
			switch {
			case seen.running[name]:
				s.statuses[id] = running
			case seen.unread[plan.TypeInstance], seen.unread[plan.TypeGroup], seen.undecided:
				s.statuses[id] = string(Unknown)
			case seen.idle[name]:
				s.statuses[id] = idle
			default:
				inDoubt[id] = true
			}
		}
	}
	problems := overlap.Map(slices.Collect(maps.Keys(inDoubt)), func(id clusterID) *plan.Problem {
		region, problem := reopen(ctx, accounts, id.Place)
		if problem != nil {
			return problem
		}
		return region.EKSCluster(ctx, id.name).Unread
	})
	for id, problem := range problems {
		switch {
		case problem == nil:
			s.statuses[id] = idle
		case problem.Has(plan.NotFound):
			s.statuses[id] = gone
		default:
			s.statuses[id] = string(Unknown)
			s.addGap(id.Place, eksCluster, problem)
			s.addFinding(id.Place, id.name, problem.Code, "it is not known whether the cluster is gone: "+problem.Message)
		}
	}
}

func reopen(ctx context.Context, accounts tagger.Accounts, at tagger.Place) (*cloud.Region, *plan.Problem) {
	region, err := accounts.Open(ctx, at.Account, at.Region)
	if err != nil {
		return nil, &plan.Problem{Code: plan.Failed, Message: "the region could not be opened again: " + err.Error()}
	}
	return region, nil
}

type targetGroupID struct {
	tagger.Place
	arn string
}

// targetGroupsOf returns the target groups whose targets say whether a row is in use.
func (s *Survey) targetGroupsOf(row *Row) (ids []targetGroupID) {
	if row.use != unused || !s.namesAGoneCluster(row) {
		return nil
	}
	arns := s.regions[row.place()].targetGroups[row.Resource]
	if kind.Named(row.Type) == kind.TargetGroup {
		arns = []string{row.Resource}
	}
	for _, arn := range arns {
		ids = append(ids, targetGroupID{row.place(), arn})
	}
	return ids
}

func (s *Survey) lookUpTargets(ctx context.Context, accounts tagger.Accounts) {
	wanted := map[targetGroupID]bool{}
	for i := range s.Rows {
		for _, id := range s.targetGroupsOf(&s.Rows[i]) {
			wanted[id] = true
		}
	}
	type answer struct {
		hasTargets bool
		problem    *plan.Problem
	}
	answers := overlap.Map(slices.Collect(maps.Keys(wanted)), func(id targetGroupID) (a answer) {
		region, problem := reopen(ctx, accounts, id.Place)
		if problem != nil {
			return answer{problem: problem}
		}
		a.hasTargets, a.problem = region.HasTargets(ctx, id.arn)
		return a
	})
	for i := range s.Rows {
		row := &s.Rows[i]
		ids := s.targetGroupsOf(row)
		if row.use == unused && hasTargetGroups(row) && s.regions[row.place()].unread[plan.Type(kind.TargetGroup.Name)] {
			row.use = useUnknown
		}
		for _, id := range ids {
			if problem := answers[id].problem; problem != nil {
				row.use = useUnknown
				s.addGap(id.Place, targets, problem)
				s.addFinding(id.Place, row.Resource, problem.Code, "it is not known whether it is in use: "+problem.Message)
			}
		}
		if slices.ContainsFunc(ids, func(id targetGroupID) bool { return answers[id].hasTargets }) {
			row.use = inUse
		}
	}
}

// hasTargetGroups reports whether a row is a load balancer, and not a classic one.
func hasTargetGroups(row *Row) bool {
	return kind.Named(row.Type) == kind.LoadBalancer && ShortID(row.Resource) != row.Resource
}
