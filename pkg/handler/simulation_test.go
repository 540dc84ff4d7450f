package handler

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"golang.org/x/time/rate"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// deployed returns the template's first number of this name, so that the tests run with the queue that users get.
func deployed(t *testing.T, name string) int { return deployedIn(t, "Globals", name) }

// deployedIn returns the first number of this name in a resource of the template.
func deployedIn(t *testing.T, resource, name string) int {
	t.Helper()
	template, err := os.ReadFile("../../template.yaml")
	m := regexp.MustCompile(`(?ms)^ *` + resource + `:$.*?\s` + name + `: (\d+)`).FindSubmatch(template)
	if m == nil {
		t.Fatalf("the template has no %s in %s: %v", name, resource, err)
	}
	n, _ := strconv.Atoi(string(m[1]))
	return n
}

func TestTheQueueOutlastsTheRetries(t *testing.T) {
	var waited time.Duration
	for n := 1; n < deployed(t, "maxReceiveCount"); n++ {
		waited += backoff(n)
	}
	if waited < time.Hour {
		t.Errorf("a message is dead-lettered after %s", waited)
	}
	for _, queue := range []string{"Queue", "PartsQueue"} {
		equal(t, "the last try in "+queue, maxReceives, deployedIn(t, queue, "maxReceiveCount"))
	}
}

// life is when a resource is known to EC2, counted from the simulation's start.
type life struct{ described, taggable, dies time.Duration }

// unreliable is an account that behaves as AWS does on a bad day.
type unreliable struct {
	*awstest.Account
	lives         map[string]life
	start         time.Time
	reads, writes *rate.Limiter

	mu     sync.Mutex
	random *rand.Rand
	faults map[string]int
}

func (u *unreliable) dead(id string) bool {
	return u.lives[id].dies > 0 && time.Since(u.start) > u.lives[id].dies
}

func (u *unreliable) before(ctx context.Context, c awstest.Call) error {
	u.mu.Lock()
	latency, roll := time.Duration(50+u.random.IntN(400))*time.Millisecond, u.random.IntN(100)
	u.mu.Unlock()
	fault := func(kind string, err error) error {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.faults[kind]++
		return err
	}
	select {
	case <-time.After(latency):
	case <-ctx.Done():
		return fault("deadline", ctx.Err())
	}
	bucket := u.reads
	if len(c.Resources) > 0 {
		bucket = u.writes
	}
	if roll < 3 { // the cluster's controllers empty the bucket, and run it into debt
		bucket.ReserveN(time.Now(), 100)
		bucket.ReserveN(time.Now(), 30)
	}
	switch {
	case !bucket.Allow():
		return fault("throttled", awstest.Error("RequestLimitExceeded", ""))
	case roll >= 97:
		return fault("5xx", awstest.Error("InternalError", ""))
	}
	for _, id := range c.Resources {
		if u.dead(id) || time.Since(u.start) < u.lives[id].taggable {
			return fault("not found", awstest.Error("InvalidInstanceID.NotFound", map[bool]string{true: id}[roll%2 == 0]))
		}
	}
	return nil
}

type queued struct {
	id, body string
	visible  time.Time
	receives int
}

// simulatedQueue is SQS with a redrive policy, and Lambda's poller.
type simulatedQueue struct {
	recorder
	name                   string
	batchSize, maxReceives int
	timeout, functionTime  time.Duration
	messages               map[string]*queued
	dead                   []string
	closed                 bool              // no more messages will be added
	finished               func(body string) // if set, it is called when a message is deleted
}

// newSimulatedQueue has the settings that the template gives a queue and its function.
func newSimulatedQueue(t *testing.T, name, queue, function string) *simulatedQueue {
	timeoutIn := map[string]string{"TaggerFunction": "Globals", "WorkerFunction": "WorkerFunction"}[function]
	return &simulatedQueue{
		name: name, messages: map[string]*queued{}, batchSize: deployedIn(t, function, "BatchSize"), maxReceives: deployedIn(t, queue, "maxReceiveCount"),
		timeout: time.Duration(deployedIn(t, queue, "VisibilityTimeout")) * time.Second, functionTime: time.Duration(deployedIn(t, timeoutIn, "Timeout")) * time.Second,
	}
}

func (q *simulatedQueue) add(body string, visible time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	id := fmt.Sprintf("%06d", len(q.sent))
	q.sent = append(q.sent, body)
	q.messages[id] = &queued{id: id, body: body, visible: visible}
}

func (q *simulatedQueue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
}

// forwardingQueue is the tagger's SQS: it postpones in its own queue, and sends to the sweeps'.
type forwardingQueue struct {
	*simulatedQueue
	sweeps *simulatedQueue
}

func (q forwardingQueue) SendMessageBatch(_ context.Context, in *sqs.SendMessageBatchInput, _ ...func(*sqs.Options)) (*sqs.SendMessageBatchOutput, error) {
	for _, entry := range in.Entries {
		q.sweeps.add(*entry.MessageBody, time.Now())
	}
	return &sqs.SendMessageBatchOutput{}, nil
}

func (q *simulatedQueue) receive() (batch []events.SQSMessage, empty bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	var ready []string
	now := time.Now()
	for id, m := range q.messages {
		if !m.visible.After(now) {
			ready = append(ready, id)
		}
	}
	slices.Sort(ready)
	for _, id := range ready[:min(len(ready), q.batchSize)] {
		m := q.messages[id]
		m.receives++
		if m.receives > q.maxReceives {
			q.dead = append(q.dead, m.body)
			delete(q.messages, id)
			continue
		}
		m.visible = now.Add(q.timeout)
		message := awstest.Message(id, m.body, m.receives)
		message.EventSourceARN = "arn:aws:sqs:us-east-1:111122223333:" + q.name
		batch = append(batch, message)
	}
	return batch, q.closed && len(q.messages) == 0
}

func (q *simulatedQueue) settle(batch []events.SQSMessage, failed []string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, m := range batch {
		if !slices.Contains(failed, m.MessageId) {
			delete(q.messages, m.MessageId)
			if q.finished != nil {
				q.finished(m.Body)
			}
		} else if seconds, ok := q.visibility[m.MessageId]; ok {
			q.messages[m.MessageId].visible = time.Now().Add(time.Duration(seconds) * time.Second)
		}
		delete(q.visibility, m.MessageId)
	}
}

func (q *simulatedQueue) poll(t *testing.T, h *Handler, random *rand.Rand) {
	for {
		batch, empty := q.receive()
		if empty {
			return
		}
		if len(batch) > 0 {
			payload, _ := json.Marshal(events.SQSEvent{Records: batch})
			left, roll := q.functionTime, random.IntN(100)
			if roll < 10 && q.batchSize > 1 { // stands for a batch that is too large for its time
				left = time.Second
			}
			ctx, cancel := context.WithTimeout(t.Context(), left)
			failed := failures(ctx, t, h, string(payload))
			cancel()
			if roll >= 3 { // else Lambda ended it before it answered
				q.settle(batch, failed)
			}
		}
		if len(batch) < q.batchSize {
			time.Sleep(10 * time.Second) // the batch window
		}
	}
}

const launchesPerAccount = 200

// simulatedAccount has nodes of groups and of a fleet, instances that are no
// nodes, and one node whose launch is never announced.
func simulatedAccount(cluster string) *awstest.Account {
	var b awstest.Builder
	b.Group("g", awstest.Tags("kubernetes.io/cluster/"+cluster+"=owned KubernetesCluster="+cluster+" Team=x"))
	b.Group("opted-out", awstest.Tags("kubernetes.io/cluster/"+cluster+"=owned clustertag:ignore=true"))
	b.Fleet(1, awstest.Tags("kubernetes.io/cluster/"+cluster+"=shared"))
	kinds := []string{
		resource.GroupKey + "=g", resource.GroupKey + "=g Team=y", "kubernetes.io/cluster/" + cluster + "=owned", resource.FleetKey + "=" + awstest.FleetID(1),
		resource.GroupKey + "=g", "Name=database", resource.GroupKey + "=g", resource.GroupKey + "=opted-out",
	}
	for n := range launchesPerAccount + 1 {
		b.Node(n, awstest.Tags(kinds[n%len(kinds)]), nil)
	}
	return b.Build()
}

func TestNoEventIsLostOnABadDay(t *testing.T) {
	cfg := awstest.Config(t, "{defaultName: true, inherit: [Team]}")
	q, sweeps := newSimulatedQueue(t, "events", "Queue", "TaggerFunction"), newSimulatedQueue(t, "parts", "PartsQueue", "WorkerFunction")
	defer debug.SetGCPercent(debug.SetGCPercent(1000)) // else collecting takes a third of the time
	synctest.Test(t, func(t *testing.T) {
		start, random := time.Now(), rand.New(rand.NewPCG(1, 1))
		upTo := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d))) }
		sometimes := func(percent int, d time.Duration) time.Duration {
			if random.IntN(100) < percent {
				return upTo(d) + 1
			}
			return 0
		}
		send := func(body string, after time.Duration) { q.add(body, start.Add(after+90*time.Second)) }
		send("garbage", 0)

		accounts, flawless, opened := map[string]*unreliable{}, map[string]*awstest.Account{}, regions{}
		for n := range 50 {
			id := fmt.Sprintf("%012d", n)
			u := &unreliable{
				Account: simulatedAccount("c" + id), lives: map[string]life{}, start: start, faults: map[string]int{},
				reads: rate.NewLimiter(20, 100), writes: rate.NewLimiter(10, 100), random: rand.New(rand.NewPCG(2, uint64(n))),
			}
			u.Before = u.before
			u.Hidden = func(id string) bool { return u.dead(id) || time.Since(start) < u.lives[id].described }
			region, _ := u.Open(t.Context(), "", "")
			accounts[id], opened[id], flawless[id] = u, region.Paced(), simulatedAccount("c"+id)

			var bodies []string
			scaleUp := upTo(30 * time.Minute)
			for i := range launchesPerAccount {
				launched := scaleUp + upTo(time.Minute)
				var dies time.Duration
				if after := sometimes(5, 4*time.Minute); after > 0 {
					dies = launched + after
				}
				for _, resource := range []string{awstest.InstanceID(i), awstest.VolumeID(i)} {
					u.lives[resource] = life{launched + sometimes(10, 5*time.Minute), launched + sometimes(5, 5*time.Minute), dies}
				}
				origin := awstest.Origin{Account: id, Region: awstest.Region, Time: start.Add(launched)}
				body := origin.RunInstances(awstest.InstanceID(i))
				if i%8 == 3 {
					body = origin.CreateFleet(awstest.FleetID(1), awstest.InstanceID(i))
				}
				bodies = append(bodies, body)
				send(body, launched+sometimes(5, 20*time.Minute))
				if again := sometimes(5, 5*time.Minute); again > 0 {
					send(body, launched+again)
				}
			}
			if n%3 == 0 { // only a sweep finds the node whose launch is never announced
				origin := awstest.Origin{Account: id, Region: awstest.Region, Time: start.Add(scaleUp)}
				body := []string{awstest.Sweep(id, awstest.Region), omittedLaunch(origin)}[n%2]
				bodies = append(bodies, body)
				send(body, scaleUp)
			}
			h := &Handler{Tagger: &tagger.Tagger{Config: cfg, Accounts: flawless[id], Apply: true}, Output: io.Discard}
			equal(t, "failures without faults", nil, failures(t.Context(), t, h, awstest.Batch(bodies...)))
		}

		// Both have the sweeps' queue's URL, so that a sweep which was forwarded again would show.
		tg := &tagger.Tagger{Config: cfg, Accounts: opened, Apply: true}
		taggerFunction := &Handler{Tagger: tg, Queue: forwardingQueue{q, sweeps}, PartsURL: partsURL, Output: io.Discard}
		workerFunction := &Handler{Tagger: tg, Queue: forwardingQueue{sweeps, q}, PartsURL: partsURL, Output: io.Discard}
		q.close()
		announced := len(q.sent)
		var taggers, workers sync.WaitGroup
		for n := range uint64(2) {
			taggers.Go(func() { q.poll(t, taggerFunction, rand.New(rand.NewPCG(3, n))) })
			workers.Go(func() { sweeps.poll(t, workerFunction, rand.New(rand.NewPCG(7, n))) })
		}
		taggers.Wait()
		sweeps.close()
		workers.Wait()

		equal(t, "dead letters", []string{"garbage"}, append(q.dead, sweeps.dead...))
		equal(t, "messages that the worker sent", 0, len(q.sent)-announced)
		equal(t, "every sweep went through its own queue", true, len(sweeps.sent) >= 17)
		faults, changed := map[string]int{}, 0
		for id, u := range accounts {
			initial, want := simulatedAccount("c"+id).Tags(), flawless[id].Tags()
			for resource, got := range u.Tags() {
				untouched := maps.Equal(got, initial[resource])
				if !maps.Equal(got, want[resource]) && (!u.dead(resource) || !untouched) {
					t.Fatalf("%s in %s has %v, want %v", resource, id, got, want[resource])
				}
				if !untouched {
					changed++
				}
			}
			for kind, n := range u.faults {
				faults[kind] += n
			}
		}
		t.Logf("%d resources tagged in %s, through the faults %v", changed, time.Since(start), faults)
		if len(faults) < 4 || changed < 14000 {
			t.Error("the day was not as bad, or not as busy, as it is meant to be")
		}
	})
}
