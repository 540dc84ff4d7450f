package doctor

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/costexplorer"
	"github.com/aws/aws-sdk-go-v2/service/costexplorer/types"

	"github.com/clustertag/clustertag/pkg/resource"
)

// CostTags checks that the labels are activated as cost allocation tags, without which Cost
// Explorer does not show them. keys has their patterns. Tagging works either way, so it never fails.
func CostTags(ctx context.Context, client costexplorer.ListCostAllocationTagsAPIClient, keys []string) Check {
	const name = "cost allocation tags"
	active := map[string]bool{}
	in := &costexplorer.ListCostAllocationTagsInput{Type: types.CostAllocationTagTypeUserDefined, MaxResults: aws.Int32(1000)}
	for pages := costexplorer.NewListCostAllocationTagsPaginator(client, in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			check := failedRead(name, "ce:ListCostAllocationTags", err)
			check.Fix += ", in the management account"
			return check
		}
		for _, t := range page.CostAllocationTags {
			active[aws.ToString(t.TagKey)] = t.Status == types.CostAllocationTagStatusActive
		}
	}
	var inactive, unseen []string
	for _, pattern := range keys {
		seen := false
		for key, isActive := range active {
			if !resource.Match(pattern, key) {
				continue
			}
			seen = true
			if !isActive {
				inactive = append(inactive, key)
			}
		}
		if !seen {
			unseen = append(unseen, pattern)
		}
	}
	var parts []string
	if len(inactive) > 0 {
		parts = append(parts, "not activated: "+strings.Join(slices.Compact(slices.Sorted(slices.Values(inactive))), ", "))
	}
	if len(unseen) > 0 {
		parts = append(parts, "not activated, and not yet seen by Billing: "+strings.Join(unseen, ", "))
	}
	if len(parts) == 0 {
		return Check{Name: name, Status: OK, Message: "every label is activated"}
	}
	return Check{name, Warning, strings.Join(parts, "; "),
		"activate them under Cost allocation tags in the management account's Billing console; a key appears there up to a day after its first use"}
}
