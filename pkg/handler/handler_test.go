package handler

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/google/go-cmp/cmp"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
)

const clusterKey = "kubernetes.io/cluster/a"

// recorder is an SQS that notes what it is asked.
type recorder struct {
	mu         sync.Mutex
	visibility map[string]int32 // by receipt handle
	sent       []string
	refuseSend bool
	sendErr    error
	lookupErr  error
	latency    time.Duration // of a send
}

func (q *recorder) ChangeMessageVisibilityBatch(_ context.Context, in *sqs.ChangeMessageVisibilityBatchInput, _ ...func(*sqs.Options)) (*sqs.ChangeMessageVisibilityBatchOutput, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(in.Entries) > 10 || *in.QueueUrl != "https://sqs.example/111122223333/events" && *in.QueueUrl != partsURL {
		return nil, errors.New("bad request")
	}
	if q.visibility == nil {
		q.visibility = map[string]int32{}
	}
	for _, e := range in.Entries {
		q.visibility[*e.ReceiptHandle] = e.VisibilityTimeout
	}
	return &sqs.ChangeMessageVisibilityBatchOutput{}, nil
}

func (q *recorder) GetQueueUrl(_ context.Context, in *sqs.GetQueueUrlInput, _ ...func(*sqs.Options)) (*sqs.GetQueueUrlOutput, error) { //nolint:revive // the SDK's name
	return &sqs.GetQueueUrlOutput{QueueUrl: aws.String("https://sqs.example/" + *in.QueueOwnerAWSAccountId + "/" + *in.QueueName)}, q.lookupErr
}

func (q *recorder) SendMessageBatch(_ context.Context, in *sqs.SendMessageBatchInput, _ ...func(*sqs.Options)) (*sqs.SendMessageBatchOutput, error) {
	time.Sleep(q.latency)
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.sendErr != nil {
		return nil, q.sendErr
	}
	if q.refuseSend || len(in.Entries) > 10 {
		return &sqs.SendMessageBatchOutput{Failed: []types.BatchResultErrorEntry{{Code: aws.String("InternalError")}}}, nil
	}
	for _, e := range in.Entries {
		q.sent = append(q.sent, *e.MessageBody)
	}
	return &sqs.SendMessageBatchOutput{}, nil
}

type fixture struct {
	*Handler
	account *awstest.Account
	queue   *recorder
	log     *bytes.Buffer
}

func newFixture(nodes int) fixture {
	f := fixture{account: new(awstest.Builder).Nodes("g", "a", 0, nodes, "").Build(), queue: &recorder{}, log: &bytes.Buffer{}}
	f.Handler = &Handler{Tagger: &tagger.Tagger{Accounts: f.account, Apply: true}, Queue: f.queue, Output: f.log}
	return f
}

// failures invokes the handler with a batch, and returns the ids that come back.
func failures(ctx context.Context, t testing.TB, h *Handler, batch string) []string {
	t.Helper()
	answer, err := h.Invoke(ctx, []byte(batch))
	var response events.SQSEventResponse
	if err != nil || json.Unmarshal(answer, &response) != nil || response.BatchItemFailures == nil {
		t.Errorf("got %s and %v", answer, err)
	}
	var ids []string
	for _, f := range response.BatchItemFailures {
		ids = append(ids, f.ItemIdentifier)
	}
	return ids
}

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%.2000s", what, diff)
	}
}

func tagged(a *awstest.Account) (n int) {
	for id, s := range a.Tags() {
		if s.Has(clusterKey) && id != "g" {
			n++
		}
	}
	return n
}

func launch(n int) string { return awstest.Now().RunInstances(awstest.InstanceID(n)) }

func TestASingleEventIsAnsweredWithTheReport(t *testing.T) {
	f := newFixture(1)
	answer, err := f.Invoke(t.Context(), []byte(launch(0)))
	var r report.Report
	if err != nil || json.Unmarshal(answer, &r) != nil {
		t.Fatalf("got %s and %v", answer, err)
	}
	equal(t, "written", 2, r.Summary.Written)
	equal(t, "tagged", 2, tagged(f.account))
	equal(t, "lines for undo", 2, strings.Count(f.log.String(), `"message":"tagged"`))
}

func TestADenialIsOneWarningAndASuccess(t *testing.T) {
	f := newFixture(1000)
	equal(t, "deny", nil, f.account.Deny("ec2:CreateTags"))
	equal(t, "failures", nil, failures(t.Context(), t, f.Handler, awstest.Batch(awstest.Now().RunInstances(awstest.InstanceIDs(0, 1000)...))))
	equal(t, "warnings", 1, strings.Count(f.log.String(), `"level":"WARN"`))
	for _, want := range []string{"ec2:CreateTags", awstest.VolumeID(999), `"Written":0,"Denied":2000`} {
		equal(t, "the log has "+want, true, strings.Contains(f.log.String(), want))
	}
	equal(t, "lines for undo", false, strings.Contains(f.log.String(), `"tagged"`))
}

func TestWhatIsNotFoundIsTriedForFifteenMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, e := newFixture(1), []byte(launch(7))
		time.Sleep(resource.LateWindow - time.Second)
		if _, err := f.Invoke(t.Context(), e); err == nil {
			t.Error("a young event succeeds")
		}
		time.Sleep(time.Second)
		if answer, err := f.Invoke(t.Context(), e); err != nil || !bytes.Contains(answer, []byte("not-found")) {
			t.Errorf("an old event gives %s and %v", answer, err)
		}
	})
}

func TestOnlyUnfinishedAndUnreadableMessagesComeBack(t *testing.T) {
	f := newFixture(2)
	bare := `{"eventSource":"autoscaling.amazonaws.com","eventName":"CreateAutoScalingGroup","requestParameters":{"autoScalingGroupName":"g"}}`
	batch := awstest.Batch(launch(0), "garbage", launch(7), launch(0), awstest.Now().CreateGroup(""), bare, awstest.Origin{}.CreateGroup("g"))
	equal(t, "failures", []string{"1", "5", "6", "2"}, failures(t.Context(), t, f.Handler, batch))
	equal(t, "visibility", map[string]int32{"1": 5, "5": 5, "6": 5, "2": 15}, f.queue.visibility)
	equal(t, "tagged", 2, tagged(f.account))
}

func TestWithoutTheQueuesURLAMessageStillComesAgain(t *testing.T) {
	f := newFixture(0)
	f.queue.lookupErr = awstest.Error("AccessDenied", "")
	equal(t, "failures", []string{"0"}, failures(t.Context(), t, f.Handler, awstest.Batch("garbage")))
	equal(t, "postponed", 0, len(f.queue.visibility))
	equal(t, "it warns", true, strings.Contains(f.log.String(), "sqs:GetQueueUrl"))
}

func TestAThousandSeparateLaunchesShareTheirCalls(t *testing.T) {
	f := newFixture(1000)
	for first := 0; first < 1000; first += 100 {
		var bodies []string
		for n := range 100 {
			bodies = append(bodies, launch(first+n))
		}
		equal(t, "failures", nil, failures(t.Context(), t, f.Handler, awstest.Batch(bodies...)))
	}
	_, calls := f.account.Calls()
	equal(t, "calls", 40, calls)
	equal(t, "tagged", 2000, tagged(f.account))
}

type regions map[string]*cloud.Region

func (r regions) Open(_ context.Context, account, _ string) (*cloud.Region, error) {
	return r[account], nil
}

func TestSlowAccountsDoNotUseUpTheBatchsTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, slow, all := newFixture(1), newFixture(1).account, regions{}
		slow.Before = awstest.Latency(time.Hour)
		var bodies, want []string
		for n := range 20 {
			id := fmt.Sprintf("%012d", n)
			all[id], _ = slow.Open(t.Context(), "", "")
			bodies, want = append(bodies, awstest.Origin{Account: id, Region: awstest.Region}.CreateGroup("g")), append(want, fmt.Sprint(n))
		}
		all[awstest.AccountID], _ = f.account.Open(t.Context(), "", "")
		f.Tagger.Accounts = all
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		equal(t, "failures", want, failures(ctx, t, f.Handler, awstest.Batch(append(bodies, launch(0))...)))
		equal(t, "the deadline", nil, ctx.Err())
		equal(t, "tagged in the last account", 2, tagged(f.account))
		equal(t, "postponed", 20, len(f.queue.visibility))
	})
}

func TestMetricsAreInTheEmbeddedFormat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := new(awstest.Builder).Nodes("g", "a", 0, 151, "")
		for n := range 150 {
			b.Reservations[n].Instances[0].LaunchTime = aws.Time(time.Now())
		}
		f, e := newFixture(0), awstest.Now().CreateGroup("g")
		f.Tagger.Accounts = b.Build()
		time.Sleep(95 * time.Second)
		failures(t.Context(), t, f.Handler, awstest.Batch(e))

		lines := strings.Split(strings.TrimSpace(f.log.String()), "\n")
		var got struct {
			AWS struct {
				CloudWatchMetrics []struct {
					Dimensions [][]string
					Metrics    []struct{ Name string }
				}
			} `json:"_aws"`
			Written     int
			LaunchToTag []float64
		}
		equal(t, "error", nil, json.Unmarshal([]byte(lines[len(lines)-1]), &got))
		equal(t, "dimensions", [][]string{{"FunctionName"}}, got.AWS.CloudWatchMetrics[0].Dimensions)
		equal(t, "metrics", "[{Written} {Denied} {Failed} {LaunchToTag}]", fmt.Sprint(got.AWS.CloudWatchMetrics[0].Metrics))
		equal(t, "written", 302, got.Written)
		equal(t, "values", 100, len(got.LaunchToTag))
		equal(t, "the slowest", 95, got.LaunchToTag[99])
	})
}

func TestTheSweeperQueuesEachAccountAndRegion(t *testing.T) {
	q := &recorder{}
	s := Sweeper{
		Accounts: func(context.Context) ([]string, error) { return []string{"1", "2", "3"}, nil },
		Exclude:  []string{"2"}, Regions: []string{"a", "b", "c", "d", "e", "f"}, Queue: q, Output: &bytes.Buffer{},
	}
	answer, err := s.Invoke(t.Context(), nil)
	equal(t, "answer", `{"queued":12} <nil>`, fmt.Sprintf("%s %v", answer, err))
	equal(t, "the last", awstest.Sweep("3", "f"), q.sent[11])

	q.refuseSend = true
	if _, err := s.Invoke(t.Context(), nil); err == nil {
		t.Error("refused messages count as queued")
	}
}
