package cloud

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/organizations"
	"github.com/aws/aws-sdk-go-v2/service/organizations/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"

	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/state"
)

const ownAccount = "111122223333"

// scriptedOrganizations gives each account its id as a tag, unless failWith has an error code.
type scriptedOrganizations struct {
	calls    int
	failWith string
}

func (s *scriptedOrganizations) answer(_ context.Context, input any) (any, error) {
	in, ok := input.(*organizations.ListTagsForResourceInput)
	if !ok {
		return &sts.GetCallerIdentityOutput{Account: aws.String(ownAccount)}, nil
	}
	s.calls++
	if s.failWith != "" {
		return nil, &smithy.GenericAPIError{Code: s.failWith}
	}
	return &organizations.ListTagsForResourceOutput{Tags: []types.Tag{{Key: aws.String("Id"), Value: in.ResourceId}}}, nil
}

func TestAnAccountsTagsAreCachedForFiveMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := &scriptedOrganizations{}
		r, err := NewAccounts(state.ConfigAnsweredBy(client.answer), "").Open(t.Context(), ownAccount, "us-east-1")
		if err != nil {
			t.Fatal(err)
		}
		for i, step := range []struct {
			after             time.Duration
			account, failWith string
			want              string // the tags, or the code of the problem
			calls             int
		}{
			{0, "1", "TooManyRequestsException", "failed", 1},
			{0, "1", "", "Id=1", 2},
			{0, "2", "", "Id=2", 3},
			{4 * time.Minute, "1", "AccessDeniedException", "Id=1", 3},
			{2 * time.Minute, "1", "AccessDeniedException", "denied", 4},
			{0, "1", "", "denied", 4},
			{0, "3", "AWSOrganizationsNotInUseException", "", 5},
		} {
			time.Sleep(step.after)
			client.failWith = step.failWith
			link := r.Read(t.Context(), resource.AccountTags.Ref(step.account))
			got := link.Tags.String()
			if link.Unread != nil {
				got = string(link.Unread.Code)
			}
			if got != step.want || client.calls != step.calls {
				t.Errorf("step %d gives %q after %d calls, want %q after %d", i, got, client.calls, step.want, step.calls)
			}
		}
	})
}
