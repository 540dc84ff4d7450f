package handler

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/resource"
)

const partsURL = "https://sqs.example/111122223333/parts"

var wholeSweep = awstest.Sweep(awstest.AccountID, awstest.Region)

// fromPartsQueue returns a batch of one message from the sweeps' queue.
func fromPartsQueue(body string) string {
	m := awstest.Message("0", body, 1)
	m.EventSourceARN = "arn:aws:sqs:us-east-1:111122223333:parts"
	m.Attributes["SentTimestamp"] = fmt.Sprint(time.Now().UnixMilli())
	payload, _ := json.Marshal(events.SQSEvent{Records: []events.SQSMessage{m}})
	return string(payload)
}

// omittedLaunch is a launch whose response CloudTrail left out.
func omittedLaunch(at awstest.Origin) string {
	return at.Call("ec2", "RunInstances", `{"instancesSet":{"items":[{"maxCount":500}]}}`, "null")
}

func forwardingFixture(t *testing.T, nodes int) fixture {
	f := newFixture(nodes)
	f.PartsURL, f.Tagger.Config = partsURL, awstest.Config(t, "{inherit: [Team], inheritFrom: cluster}")
	return f
}

func TestABatchForwardsOneSweepOfEachRegionAndDoesOnlyItsLaunches(t *testing.T) {
	f := forwardingFixture(t, 3)
	elsewhere := awstest.Sweep(awstest.AccountID, "eu-west-1")
	bodies := []string{launch(0), wholeSweep, elsewhere, wholeSweep}
	for n := range 50 {
		bodies = append(bodies, awstest.Now().TagCluster(fmt.Sprint("c", n)))
	}
	equal(t, "failures", nil, failures(t.Context(), t, f.Handler, awstest.Batch(bodies...)))
	equal(t, "forwarded", []string{wholeSweep, elsewhere}, f.queue.sent)
	equal(t, "tagged by the launch alone", 2, tagged(f.account))

	equal(t, "failures of the sweep", nil, failures(t.Context(), t, f.Handler, fromPartsQueue(wholeSweep)))
	equal(t, "forwarded from the sweeps' own queue", 2, len(f.queue.sent))
	equal(t, "tagged", 6, tagged(f.account))
}

func TestAChangeToAClustersTagsSweepsOnlyThatCluster(t *testing.T) {
	f := forwardingFixture(t, 0)
	f.account = awstest.EKSClusters(3, 3).Build()
	f.Tagger.Accounts = f.account
	failures(t.Context(), t, f.Handler, awstest.Batch(awstest.Now().TagCluster("c0"), awstest.Now().TagCluster("c2")))
	equal(t, "forwarded", 1, len(f.queue.sent))
	equal(t, "failures", nil, failures(t.Context(), t, f.Handler, fromPartsQueue(f.queue.sent[0])))
	for n, want := range []string{"team0", "", "team2"} {
		equal(t, fmt.Sprint("the team of c", n), want, f.account.Tags()[awstest.VolumeID(n)]["Team"])
	}
}

func TestWithoutAQueueOrABatchTheTaggerSweepsItself(t *testing.T) {
	for name, c := range map[string]struct{ url, payload string }{"no queue": {"", awstest.Batch(wholeSweep)}, "a single event": {partsURL, wholeSweep}} {
		f := newFixture(3)
		f.PartsURL = c.url
		_, err := f.Invoke(t.Context(), []byte(c.payload))
		equal(t, name+": error", nil, err)
		equal(t, name+": forwarded", nil, f.queue.sent)
		equal(t, name+": tagged", 6, tagged(f.account))
	}
}

func TestASweepThatCannotBeForwardedComesAgain(t *testing.T) {
	f, batch := forwardingFixture(t, 3), awstest.Batch(launch(0), wholeSweep)
	f.queue.refuseSend = true
	equal(t, "failures", []string{"1"}, failures(t.Context(), t, f.Handler, batch))
	equal(t, "tagged", 2, tagged(f.account))

	f.queue.sendErr = awstest.Error("AccessDenied", "")
	equal(t, "failures if denied", []string{"1"}, failures(t.Context(), t, f.Handler, batch))
	equal(t, "tagged if denied", 2, tagged(f.account))
	equal(t, "it warns", true, strings.Contains(f.log.String(), "sqs:SendMessage"))
}

func TestOnlyTheSweepForALaunchWaitsForNodesThatAreNotReady(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := forwardingFixture(t, 1)
		f.account.Hidden = func(id string) bool { return id == awstest.VolumeID(0) }
		failures(t.Context(), t, f.Handler, awstest.Batch(wholeSweep, omittedLaunch(awstest.Now()), wholeSweep))
		equal(t, "forwarded", 1, len(f.queue.sent))
		equal(t, "the schedule's sweep comes again", nil, failures(t.Context(), t, f.Handler, fromPartsQueue(wholeSweep)))
		equal(t, "the launch's sweep comes again", []string{"0"}, failures(t.Context(), t, f.Handler, fromPartsQueue(f.queue.sent[0])))
		time.Sleep(resource.LateWindow)
		equal(t, "and later", nil, failures(t.Context(), t, f.Handler, fromPartsQueue(f.queue.sent[0])))
	})
}

func TestAPartThatAnEarlierReleaseQueuedSweepsItsRegion(t *testing.T) {
	f, part := forwardingFixture(t, 32), strings.Replace(wholeSweep, `"detail":{}`, `"detail":{"suffix":"7"}`, 1)
	equal(t, "failures", nil, failures(t.Context(), t, f.Handler, fromPartsQueue(part)))
	equal(t, "tagged", 64, tagged(f.account))
}

func TestASweepThatRunsOutOfTimeComesAgainUntilItWritesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		nodes    int
		tooLarge bool
	}{"a region that fits once it is tagged": {2000, false}, "one that never fits": {4000, true}} {
		synctest.Test(t, func(t *testing.T) {
			f := forwardingFixture(t, c.nodes)
			f.Tagger.Config = awstest.Config(t, "")
			f.account.Before = awstest.Latency(3 * time.Second)
			var tries int
			for again := true; again && tries < 10; tries++ {
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				again = len(failures(ctx, t, f.Handler, fromPartsQueue(wholeSweep))) > 0
				cancel()
			}
			equal(t, fmt.Sprint(name, ": ", tries, " tries are more than one, and end"), true, tries > 1 && tries < 10)
			equal(t, name+": forwarded", nil, f.queue.sent)
			equal(t, name+": all are tagged", !c.tooLarge, tagged(f.account) == 2*c.nodes)
			for _, sign := range []string{"the region is too large", `{"Name":"TooLarge"`, `"TooLarge":1`} {
				equal(t, name+": the log has "+sign, c.tooLarge, strings.Contains(f.log.String(), sign))
			}
		})
	}
}

func TestARegionIsNotTooLargeIfItWasThrottledOrSharedItsTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		invoke := func(f fixture, batch string) []string {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			return slices.Sorted(slices.Values(failures(ctx, t, f.Handler, batch)))
		}
		f := newFixture(1)
		f.account.Before = awstest.Latency(time.Hour)
		equal(t, "two regions", []string{"0", "1"}, invoke(f, awstest.Batch(wholeSweep, awstest.Sweep(awstest.AccountID, "eu-west-1"))))

		f.account.Before = func(ctx context.Context, c awstest.Call) error {
			if c.Action == "autoscaling:DescribeAutoScalingGroups" {
				return awstest.Error("Throttling", "")
			}
			return awstest.Latency(time.Hour)(ctx, c)
		}
		equal(t, "throttled", []string{"0"}, invoke(f, fromPartsQueue(wholeSweep)))
	})
}
