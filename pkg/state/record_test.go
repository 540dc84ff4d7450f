package state

import (
	"context"
	"os"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/middleware"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/resource"
)

func TestTheReadsThatAreNotTriedAfterASilenceAreUnreadToo(t *testing.T) {
	a, recorder := mustLoad(t, sample), NewRecorder(cloud.IsAbsence)
	// The answers come at the last step of Initialize, so that the Region's own middleware sees them.
	answer := middleware.InitializeMiddlewareFunc("answer", func(ctx context.Context, in middleware.InitializeInput, _ middleware.InitializeHandler) (out middleware.InitializeOutput, _ middleware.Metadata, err error) {
		switch in.Parameters.(type) {
		case *sts.GetCallerIdentityInput:
			out.Result = &sts.GetCallerIdentityOutput{Account: aws.String("111122223333")}
		case *ec2.GetInstanceMetadataDefaultsInput:
			err = os.ErrDeadlineExceeded
		default:
			out.Result, err = a.Answer(ctx, in.Parameters)
		}
		return out, middleware.Metadata{}, err
	})
	sdk := aws.Config{APIOptions: []func(*middleware.Stack) error{func(s *middleware.Stack) error { return s.Initialize.Add(answer, middleware.After) }}}
	region, err := cloud.NewAccounts(recorder.Watch(sdk), "").Open(t.Context(), "111122223333", "eu-west-1")
	if err != nil {
		t.Fatal(err)
	}
	if _, _, err := region.ReadAll(t.Context(), resource.Place{Account: "111122223333"}); err != nil {
		t.Fatal(err)
	}
	want := []string{"ec2:GetInstanceMetadataDefaults", "eks:DescribeCluster", "eks:ListClusters"}
	if got := recorder.State().UnreadActions; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnErrorThatSaysNotFoundIsAnAbsenceOnlyForTheThingAskedFor(t *testing.T) {
	for _, c := range []struct {
		action, code string
		want         []string
	}{
		{"organizations:ListTagsForResource", "AWSOrganizationsNotInUseException", nil},
		{"organizations:ListTagsForResource", "TargetNotFoundException", []string{"organizations:ListTagsForResource"}},
		{"ec2:DescribeSnapshots", "InvalidSnapshot.NotFound", []string{"ec2:DescribeSnapshots"}},
	} {
		a, recorder := mustLoad(t, sample), NewRecorder(cloud.IsAbsence)
		sdk := ConfigAnsweredBy(func(ctx context.Context, input any) (any, error) {
			if Action(input) == c.action {
				return nil, apiError(c.code, "")
			}
			return a.Answer(ctx, input)
		})
		_, gaps, err := cloud.NewRegion(recorder.Watch(sdk)).ReadAll(t.Context(), resource.Place{Account: "111122223333"})
		if got := recorder.State().UnreadActions; err != nil || !slices.Equal(got, c.want) || len(gaps) != len(c.want) {
			t.Errorf("%s: got %v, the gaps %v and %v, want %v", c.code, got, gaps, err, c.want)
		}
	}
}

func TestAResourceThatIsReadTwiceIsRecordedOnce(t *testing.T) {
	recorder := NewRecorder(cloud.IsAbsence)
	region := cloud.NewRegion(recorder.Watch(mustLoad(t, sample).Config()))
	for range 2 {
		if _, _, err := region.ReadAll(t.Context(), resource.Place{Account: "111122223333"}); err != nil {
			t.Fatal(err)
		}
	}
	s := recorder.State()
	if len(s.Reservations) != 1 || len(s.Reservations[0].Instances) != 3 || len(s.AutoScalingGroups) != 1 {
		t.Errorf("got %+v", s)
	}
}
