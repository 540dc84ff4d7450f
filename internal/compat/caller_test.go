// Package compat_test is a program written against the first release. It gives
// clustertag clients that have only the methods which that release called.
// apidiff cannot check this, as the interfaces that take them are unexported.
package compat_test

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/handler"
	"github.com/clustertag/clustertag/pkg/snapshot"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// Never add a method to these three interfaces, or to the queue below.

type releasedEC2 interface {
	ec2.DescribeInstancesAPIClient
	ec2.DescribeVolumesAPIClient
	ec2.DescribeFleetsAPIClient
	ec2.DescribeTagsAPIClient
	ec2.DescribeLaunchTemplateVersionsAPIClient
	GetInstanceMetadataDefaults(context.Context, *ec2.GetInstanceMetadataDefaultsInput, ...func(*ec2.Options)) (*ec2.GetInstanceMetadataDefaultsOutput, error)
	DescribeRegions(context.Context, *ec2.DescribeRegionsInput, ...func(*ec2.Options)) (*ec2.DescribeRegionsOutput, error)
	CreateTags(context.Context, *ec2.CreateTagsInput, ...func(*ec2.Options)) (*ec2.CreateTagsOutput, error)
	DeleteTags(context.Context, *ec2.DeleteTagsInput, ...func(*ec2.Options)) (*ec2.DeleteTagsOutput, error)
}

type releasedAutoScaling interface {
	autoscaling.DescribeAutoScalingGroupsAPIClient
	CreateOrUpdateTags(context.Context, *autoscaling.CreateOrUpdateTagsInput, ...func(*autoscaling.Options)) (*autoscaling.CreateOrUpdateTagsOutput, error)
	DeleteTags(context.Context, *autoscaling.DeleteTagsInput, ...func(*autoscaling.Options)) (*autoscaling.DeleteTagsOutput, error)
}

type releasedEKS interface{ eks.DescribeNodegroupAPIClient }

type accounts struct{ *snapshot.Account }

// Open wraps each client in a struct, which hides its other methods from type assertions too.
func (a accounts) Open(context.Context, string, string) (*cloud.Region, error) {
	return cloud.NewRegion(
		struct{ releasedEC2 }{snapshot.EC2{Account: a.Account}},
		struct{ releasedAutoScaling }{snapshot.AutoScaling{Account: a.Account}},
		struct{ releasedEKS }{snapshot.EKS{Account: a.Account}},
	), nil
}

type queue struct{ postponedIn, sent []string }

func (q *queue) ChangeMessageVisibilityBatch(_ context.Context, in *sqs.ChangeMessageVisibilityBatchInput, _ ...func(*sqs.Options)) (*sqs.ChangeMessageVisibilityBatchOutput, error) {
	q.postponedIn = append(q.postponedIn, *in.QueueUrl)
	return &sqs.ChangeMessageVisibilityBatchOutput{}, nil
}

func (q *queue) SendMessageBatch(_ context.Context, in *sqs.SendMessageBatchInput, _ ...func(*sqs.Options)) (*sqs.SendMessageBatchOutput, error) {
	for _, entry := range in.Entries {
		q.sent = append(q.sent, *entry.MessageBody)
	}
	return &sqs.SendMessageBatchOutput{}, nil
}

const samples = "../../cmd/clustertag/testdata/released/"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTheReleasedClientsAreEnoughToSweepAndPostpone(t *testing.T) {
	account, q := must(snapshot.Load(samples+"state.json")), &queue{}
	var log bytes.Buffer
	sweeper := handler.Sweeper{
		Accounts: func(context.Context) ([]string, error) { return []string{awstest.AccountID}, nil },
		Regions:  []string{"eu-west-1"}, Queue: q, Output: &log,
	}
	must(sweeper.Invoke(t.Context(), nil))
	if want := []string{event.Sweep(awstest.AccountID, "eu-west-1", "")}; !slices.Equal(q.sent, want) {
		t.Fatalf("the sweeper sent %v", q.sent)
	}

	cfg := must(config.Load(config.Sources{File: samples + "config.yaml"}))
	h := handler.Handler{Tagger: &tagger.Tagger{Config: cfg, Accounts: accounts{account}, Apply: true}, Queue: q, Output: &log}
	answer := must(h.Invoke(t.Context(), []byte(awstest.Batch(q.sent[0], "unreadable"))))

	if want := `{"batchItemFailures":[{"itemIdentifier":"1"}]}`; string(answer) != want {
		t.Errorf("got %s, want %s", answer, want)
	}
	if want := []string{"https://sqs.us-east-1.amazonaws.com/111122223333/events"}; !slices.Equal(q.postponedIn, want) {
		t.Errorf("postponed in %v, want %v", q.postponedIn, want)
	}
	got := (&awstest.Account{Account: account}).Tags()
	for id, want := range (&awstest.Account{Account: must(snapshot.Load(samples + "swept.json"))}).Tags() {
		if got[id].String() != want.String() {
			t.Errorf("%s has %s, want %s", id, got[id], want)
		}
	}
	if strings.Contains(log.String(), `"level":"WARN"`) {
		t.Errorf("the log has a warning:\n%s", &log)
	}
}
