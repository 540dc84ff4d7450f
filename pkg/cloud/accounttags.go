package cloud

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/organizations"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

const listAccountTags = "organizations:ListTagsForResource"

// AccountTags reads the tags that an account has in Organizations. An account that is in no organization has none.
func (r *Region) AccountTags(ctx context.Context, account string) plan.Link {
	found, err := resource.Tags{}, errNoClient
	if r.more.Organizations != nil {
		pages := organizations.NewListTagsForResourcePaginator(r.more.Organizations, &organizations.ListTagsForResourceInput{ResourceId: &account})
		err = eachPage(ctx, pages, func(page *organizations.ListTagsForResourceOutput) {
			for _, t := range page.Tags {
				found[aws.ToString(t.Key)] = aws.ToString(t.Value)
			}
		})
	}
	if err != nil && errorCode(err) != "AWSOrganizationsNotInUseException" {
		return plan.Link{Unread: readProblem(listAccountTags, err)}
	}
	return plan.Link{Tags: found}
}

// accountTagsTTL is how long a change to an account's tags can go unseen.
const accountTagsTTL = 5 * time.Minute

// cachedAccountTags serves all accounts and regions, one call at a time, because
// Organizations allows only a few calls a second.
type cachedAccountTags struct {
	client organizations.ListTagsForResourceAPIClient
	turn   chan struct{} // held while pages is used
	pages  map[[2]string]cachedPage
}

type cachedPage struct {
	out    *organizations.ListTagsForResourceOutput
	err    error
	readAt time.Time
}

func newCachedAccountTags(client organizations.ListTagsForResourceAPIClient) *cachedAccountTags {
	return &cachedAccountTags{client, make(chan struct{}, 1), map[[2]string]cachedPage{}}
}

func (c *cachedAccountTags) ListTagsForResource(ctx context.Context, in *organizations.ListTagsForResourceInput, options ...func(*organizations.Options)) (*organizations.ListTagsForResourceOutput, error) {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	key := [2]string{aws.ToString(in.ResourceId), aws.ToString(in.NextToken)}
	page := c.pages[key]
	if time.Since(page.readAt) > accountTagsTTL || page.err != nil && isTransient(page.err) {
		page.readAt = time.Now()
		page.out, page.err = c.client.ListTagsForResource(ctx, in, options...)
		makeRoom(c.pages)
		c.pages[key] = page
	}
	return page.out, page.err
}
