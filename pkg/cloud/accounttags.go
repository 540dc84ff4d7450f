package cloud

import (
	"context"
	"maps"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/organizations"

	"github.com/clustertag/clustertag/pkg/resource"
)

const listAccountTags = "organizations:ListTagsForResource"

func readAccountTags(ctx context.Context, r *Region, q request, visit func([]*resource.Resource)) error {
	tags, err := r.accountTags(ctx, q.values[0])
	if err == nil {
		visit([]*resource.Resource{{Ref: q.kind.Ref(q.values[0]), Tags: tags}})
	}
	return err
}

// tagsOfAccount reads the tags that an account has in Organizations. An account that is in no organization has none.
func tagsOfAccount(ctx context.Context, cfg aws.Config, account string) (resource.Tags, error) {
	found := resource.Tags{}
	pages := organizations.NewListTagsForResourcePaginator(organizations.NewFromConfig(cfg), &organizations.ListTagsForResourceInput{ResourceId: &account})
	err := eachPage(ctx, pages, func(page *organizations.ListTagsForResourceOutput) {
		for _, t := range page.Tags {
			found[aws.ToString(t.Key)] = aws.ToString(t.Value)
		}
	})
	if err != nil && errorCode(err) != noOrganization {
		return nil, err
	}
	return found, nil
}

const noOrganization = "AWSOrganizationsNotInUseException"

// accountTagsTTL is how long a change to an account's tags can go unseen.
const accountTagsTTL = 5 * time.Minute

type datedTags struct {
	tags   resource.Tags
	err    error
	readAt time.Time
}

// cachedAccountTags serves all accounts and regions, one call at a time, because Organizations allows only a
// few calls a second. It uses this account's own credentials, as member accounts may not read those tags.
func (a *Accounts) cachedAccountTags(ctx context.Context, account, region string) (resource.Tags, error) {
	if err := a.organizationsTurn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer a.organizationsTurn.Release(1)
	read := a.accountTags[account]
	if time.Since(read.readAt) > accountTagsTTL {
		read.readAt = time.Now()
		read.tags, read.err = tagsOfAccount(ctx, a.own(region), account)
		if read.err == nil || !isTransient(read.err) {
			remember(a.accountTags, account, read)
		}
	}
	return maps.Clone(read.tags), read.err
}
