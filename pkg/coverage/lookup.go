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

// LookUp reads the price of each row and the status of each cluster, and then decides which rows are on the
// two lists. The survey must be finished.
func (s *Survey) LookUp(ctx context.Context, accounts tagger.Accounts, book *PriceBook) {
	s.lookUpPrices(ctx, book)
	clusters := s.reportedClusters()
	s.lookUpInEKS(ctx, accounts, clusters)
	s.lookUpTargets(ctx, accounts, clusters)
	s.decideStatuses(clusters)
	s.decideReasons()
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

// placed is a resource within its account and region.
type placed struct {
	resource.Place
	resource.Ref
}

// readAll reads each resource once, a few at a time.
func readAll(ctx context.Context, accounts tagger.Accounts, wanted map[placed]bool) map[placed]*resource.Resource {
	return cloud.ReadByKey(slices.Collect(maps.Keys(wanted)), func(id placed) *resource.Resource {
		region, err := accounts.Open(ctx, id.Account, id.Region)
		if err != nil {
			return &resource.Resource{Ref: id.Ref, Unread: &resource.Problem{Code: resource.Failed, Message: "the region could not be opened again: " + err.Error()}}
		}
		billed := *region
		billed.Billing = true
		return billed.Read(ctx, id.Ref)
	})
}

// lookUpInEKS asks for each cluster whose status EKS can change.
func (s *Survey) lookUpInEKS(ctx context.Context, accounts tagger.Accounts, clusters []*cluster) {
	wanted := map[placed]bool{}
	for _, c := range clusters {
		if c.wasEKS || !c.inUse {
			wanted[placed{c.Place, resource.EKSCluster.Ref(c.name)}] = true
		}
	}
	for id, answer := range readAll(ctx, accounts, wanted) {
		c := s.regions[id.Place].clusters[id.ID]
		c.inEKS, c.notInEKS = answer.Unread == nil, answer.IsGone()
		s.noteFailure(c, answer)
	}
}

// lookUpTargets asks for the targets of each cluster that shows no other sign of life.
func (s *Survey) lookUpTargets(ctx context.Context, accounts tagger.Accounts, clusters []*cluster) {
	clusters = slices.DeleteFunc(slices.Clone(clusters), func(c *cluster) bool { return c.inUse || !c.notInEKS })
	wanted := map[placed]bool{}
	for _, c := range clusters {
		for _, arn := range c.targetGroups {
			wanted[placed{c.Place, resource.Targets.Ref(arn)}] = true
		}
	}
	answers := readAll(ctx, accounts, wanted)
	for _, c := range clusters {
		for _, arn := range c.targetGroups {
			answer := answers[placed{c.Place, resource.Targets.Ref(arn)}]
			c.inUse = c.inUse || answer.Unread == nil && answer.Billing.Attached
			s.noteFailure(c, answer)
		}
	}
}

// noteFailure records a read about a cluster, if that read failed.
func (s *Survey) noteFailure(c *cluster, answer *resource.Resource) {
	if answer.Unread != nil && !answer.IsGone() {
		c.readFailed = true
		s.addGap(c.Place, answer.Kind, answer.Unread)
		s.addFinding(c.Place, c.name, answer.Unread.Code, "it is not known whether the cluster is gone or unused: "+answer.Unread.Message)
	}
}
