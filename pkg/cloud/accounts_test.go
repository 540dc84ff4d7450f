package cloud_test

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/state"
)

const other = "444455556666"

func nodes(count int) *awstest.Account {
	return new(awstest.Builder).Nodes("g", "a", 0, count, "").Build()
}

// serve returns Accounts that reach a server with two accounts through the real SDK.
func serve(t *testing.T, roleName string) (*cloud.Accounts, *awstest.Server) {
	s := &awstest.Server{Accounts: map[string]*awstest.Account{awstest.AccountID: nodes(1), other: nodes(1)}}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	return cloud.NewAccounts(aws.Config{
		Region: awstest.Region, BaseEndpoint: &server.URL, Credentials: credentials.NewStaticCredentialsProvider("testing", "testing", ""),
		Retryer: func() aws.Retryer { return retry.AddWithMaxBackoffDelay(retry.NewStandard(), time.Millisecond) },
	}, roleName), s
}

func open(t *testing.T, accounts *cloud.Accounts, account, region string) *cloud.Region {
	t.Helper()
	r, err := accounts.Open(t.Context(), account, region)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func write(ctx context.Context, r *cloud.Region) *resource.Problem {
	a := r.Send(ctx, resource.Call{Kind: resource.Instance, IDs: awstest.InstanceIDs(0, 1), Tags: awstest.Tags("K=v")})
	if a.Result == resource.Accepted {
		return nil
	}
	return &a.Problem
}

func TestARoleIsAssumedOncePerAccountInItsPartition(t *testing.T) {
	accounts, s := serve(t, "member")
	open(t, accounts, awstest.AccountID, "eu-west-1")
	for _, region := range []string{"us-east-1", "eu-west-1", "us-east-1", "us-gov-west-1", "cn-north-1"} {
		if problem := write(t.Context(), open(t, accounts, other, region)); problem != nil {
			t.Fatal(problem)
		}
	}
	want := []string{"arn:aws:iam::444455556666:role/member", "arn:aws-us-gov:iam::444455556666:role/member", "arn:aws-cn:iam::444455556666:role/member"}
	if !slices.Equal(s.Assumed(), want) {
		t.Errorf("assumed %v", s.Assumed())
	}
	if id := awstest.InstanceID(0); s.Accounts[awstest.AccountID].Tags()[id].Has("K") || !s.Accounts[other].Tags()[id].Has("K") {
		t.Error("the tag is in the wrong account")
	}
}

func TestARoleThatIsAboutToExpireIsAssumedAgain(t *testing.T) {
	accounts, s := serve(t, "member")
	s.RoleLifetime = time.Minute
	open(t, accounts, other, awstest.Region)
	open(t, accounts, other, awstest.Region)
	if len(s.Assumed()) != 2 {
		t.Errorf("assumed %v", s.Assumed())
	}
}

func TestAnAccountThatCannotBeEnteredIsNotOpened(t *testing.T) {
	for roleName, want := range map[string]resource.Code{"": resource.ForeignAccount, "member": resource.Denied} {
		accounts, _ := serve(t, roleName)
		region, err := accounts.Open(t.Context(), "777788889999", awstest.Region)
		if problem, ok := errors.AsType[*resource.Problem](err); region != nil || !ok || problem.Code != want {
			t.Errorf("with the role %q: got %v, want %s", roleName, err, want)
		}
	}
}

func TestPassingErrorsAreRetriedAndNeverSwallowed(t *testing.T) {
	for _, code := range []string{"ConcurrentTagAccess", "RequestLimitExceeded", "InternalError"} {
		for failures, written := range map[int]bool{2: true, 3: false} {
			accounts, s := serve(t, "")
			a := s.Accounts[awstest.AccountID]
			a.Before = func(context.Context, awstest.Call) error {
				failures--
				if failures >= 0 {
					return awstest.Error(code, "")
				}
				return nil
			}
			problem := write(t.Context(), open(t, accounts, awstest.AccountID, awstest.Region))
			if a.Tags()[awstest.InstanceID(0)].Has("K") != written || (problem == nil) != written || !written && problem.Code != resource.Failed {
				t.Errorf("%s: got %+v, want written=%t", code, problem, written)
			}
		}
	}
}

func TestWritesStayWellUnderEC2sBucket(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, start := nodes(300), time.Now()
		var count atomic.Int32
		a.Before = func(context.Context, awstest.Call) error {
			if calls := count.Add(1); float64(calls) > (100+10*time.Since(start).Seconds())/3 {
				t.Errorf("%d calls in %s use over a third of the bucket", calls, time.Since(start))
			}
			return nil
		}
		region, _ := a.Open(t.Context(), "", "")
		region.Paced()
		for n, id := range awstest.InstanceIDs(0, 300) {
			if err := region.Pace(t.Context()); err != nil {
				t.Fatal(err)
			}
			region.Send(t.Context(), resource.Call{Kind: resource.Instance, IDs: []string{id}, Tags: awstest.Tags(fmt.Sprint("K=", n))})
		}
		if got := a.Tags()[awstest.InstanceID(299)]["K"]; got != "299" {
			t.Errorf("the last instance has %q", got)
		}
	})
}

func TestAnEmptyPageIsNotTheLast(t *testing.T) {
	account := nodes(1500)
	region := cloud.NewRegion(state.ConfigAnsweredBy(func(ctx context.Context, input any) (any, error) {
		if input.(*ec2.DescribeInstancesInput).NextToken == nil { // EC2 may answer with nothing but a token
			return &ec2.DescribeInstancesOutput{NextToken: aws.String("0")}, nil
		}
		return account.Answer(ctx, input)
	}))
	inv, q := resource.NewInventory(resource.Place{}), resource.Query{Kind: resource.Instance, By: resource.ByGroup, Value: "g"}
	region.Load(t.Context(), inv, []resource.Query{q})
	if found := inv.Found(q); len(found.Resources) != 1500 || found.Unread != nil {
		t.Errorf("found %d, unread %v", len(found.Resources), found.Unread)
	}
}
