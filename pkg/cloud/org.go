package cloud

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/organizations"
	"github.com/aws/aws-sdk-go-v2/service/organizations/types"
)

// This file lists the accounts of an AWS organization.

// OrganizationAccounts returns the ids of the active accounts, sorted.
func OrganizationAccounts(ctx context.Context, cfg aws.Config) ([]string, error) {
	names, err := AccountNames(ctx, cfg)
	return slices.Sorted(maps.Keys(names)), err
}

// AccountNames returns the name of each active account, by its id.
func AccountNames(ctx context.Context, cfg aws.Config) (map[string]string, error) {
	names := map[string]string{}
	for p := organizations.NewListAccountsPaginator(organizations.NewFromConfig(cfg), nil); p.HasMorePages(); {
		page, err := p.NextPage(ctx)
		if err != nil {
			return nil, fmt.Errorf("organizations:ListAccounts works only in the management account or a delegated administrator; elsewhere, list the accounts yourself: %w", err)
		}
		for _, a := range page.Accounts {
			// State has replaced Status, but not every endpoint sends it.
			if a.State == types.AccountStateActive || a.State == "" && a.Status == types.AccountStatusActive {
				names[aws.ToString(a.Id)] = aws.ToString(a.Name)
			}
		}
	}
	return names, nil
}
