package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/resource"
)

// enabledRegions returns the regions of each account, for --all-regions. An account whose regions cannot be
// listed has none. The connection then refuses to open it, so that its sweep of the default region reports why.
func (a *app) enabledRegions(ctx context.Context, conn *connection, accounts []string) map[string][]string {
	type listing struct {
		regions []string
		problem *resource.Problem
	}
	var done atomic.Int32
	listings := cloud.ReadByKey(accounts, func(account string) listing {
		regions, problem := conn.listRegions(ctx, account)
		a.showProgress(fmt.Sprintf("listing regions: %d of %d accounts", done.Add(1), len(accounts)))
		return listing{regions, problem}
	})
	open := conn.tagger.Accounts.Open
	conn.tagger.Accounts = openFunc(func(ctx context.Context, account, region string) (*cloud.Region, error) {
		if problem := listings[account].problem; problem != nil {
			return nil, problem
		}
		return open(ctx, account, region)
	})
	regions := map[string][]string{}
	for account, l := range listings {
		regions[account] = l.regions
	}
	return regions
}

func (conn *connection) listRegions(ctx context.Context, account string) ([]string, *resource.Problem) {
	if slices.Contains(conn.tagger.Config.ExcludeAccounts, account) {
		return nil, nil
	}
	home, err := conn.accounts.Open(ctx, account, conn.region)
	if problem, ok := errors.AsType[*resource.Problem](err); ok && problem.Code != resource.Failed {
		return nil, problem // the account is closed to these credentials in every region, as it would be with --regions
	}
	var regions []string
	if err == nil {
		regions, err = home.Regions(ctx)
	}
	if err != nil {
		return nil, &resource.Problem{Code: resource.Failed, Message: "the account's regions could not be listed, so none was covered: " + err.Error()}
	}
	return regions, nil
}
