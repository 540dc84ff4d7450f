// Package org lists the accounts of an AWS organization.
package org

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/organizations"
	"github.com/aws/aws-sdk-go-v2/service/organizations/types"
)

// Accounts returns the ids of the active accounts, sorted.
func Accounts(ctx context.Context, cfg aws.Config) ([]string, error) {
	var ids []string
	for p := organizations.NewListAccountsPaginator(organizations.NewFromConfig(cfg), nil); p.HasMorePages(); {
		page, err := p.NextPage(ctx)
		if err != nil {
			return nil, fmt.Errorf("organizations:ListAccounts works only in the management account or a delegated administrator; elsewhere, list the accounts yourself: %w", err)
		}
		for _, a := range page.Accounts {
			// State has replaced Status, but not every endpoint sends it.
			if a.State == types.AccountStateActive || a.State == "" && a.Status == types.AccountStatusActive {
				ids = append(ids, aws.ToString(a.Id))
			}
		}
	}
	slices.Sort(ids)
	return ids, nil
}
