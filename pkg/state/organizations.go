package state

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/organizations"
	"github.com/aws/aws-sdk-go-v2/service/organizations/types"
)

// Organizations is an Account's side of the Organizations API. Its methods are the SDK client's.
type Organizations struct{ *Account }

// ListTagsForResource returns this account's tags, whichever one is asked for.
func (c Organizations) ListTagsForResource(context.Context, *organizations.ListTagsForResourceInput, ...func(*organizations.Options)) (*organizations.ListTagsForResourceOutput, error) {
	return serve(c.Account, "organizations:ListTagsForResource", nil, func() (*organizations.ListTagsForResourceOutput, error) {
		out := &organizations.ListTagsForResourceOutput{}
		for _, t := range c.state.AccountTags {
			out.Tags = append(out.Tags, types.Tag{Key: t.Key, Value: t.Value})
		}
		return out, nil
	})
}
