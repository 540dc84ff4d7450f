package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambdacontext"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/google/go-cmp/cmp"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/handler"
	"github.com/clustertag/clustertag/pkg/history"
	"github.com/clustertag/clustertag/pkg/tagger"
)

type silentQueue struct{}

func (silentQueue) GetQueueUrl(context.Context, *sqs.GetQueueUrlInput, ...func(*sqs.Options)) (*sqs.GetQueueUrlOutput, error) { //nolint:revive // the SDK's name
	return &sqs.GetQueueUrlOutput{}, nil
}

func (silentQueue) SendMessageBatch(context.Context, *sqs.SendMessageBatchInput, ...func(*sqs.Options)) (*sqs.SendMessageBatchOutput, error) {
	return &sqs.SendMessageBatchOutput{}, nil
}

func (silentQueue) ChangeMessageVisibilityBatch(context.Context, *sqs.ChangeMessageVisibilityBatchInput, ...func(*sqs.Options)) (*sqs.ChangeMessageVisibilityBatchOutput, error) {
	return &sqs.ChangeMessageVisibilityBatchOutput{}, nil
}

// The nodes of aNight.
const (
	taggedAtOnce = iota
	throttledOnce
	lackedNothing
	onlySwept
	lostAndComplete
	restarted
	beforeTheLog
	justLaunched
	noMember
	nodesInANight
)

// aNight runs the function through a night in the year 2000, and returns its log and the account's state.
func aNight(t *testing.T) (log, state string) {
	const owned = "kubernetes.io/cluster/a=owned"
	now := time.Now()
	synctest.Test(t, func(t *testing.T) {
		var b awstest.Builder
		launch := time.Now().Add(time.Hour)
		for n := range nodesInANight {
			i := b.Node(n, awstest.Tags(map[bool]string{true: owned}[n != noMember]), awstest.Tags(map[bool]string{true: owned}[n == lackedNothing || n == lostAndComplete]))
			i.LaunchTime, i.PrivateDnsName = &launch, aws.String(fmt.Sprintf("ip-10-0-1-%d.ec2.internal", n))
			switch n {
			case restarted:
				i.BlockDeviceMappings[0].Ebs.AttachTime = aws.Time(launch.AddDate(0, -1, 0))
			case beforeTheLog:
				i.LaunchTime = aws.Time(time.Now().Add(-time.Minute))
			case justLaunched:
				i.LaunchTime = &now
			}
		}
		account, out, requests := b.Build(), &bytes.Buffer{}, 0
		h := handler.Handler{Tagger: &tagger.Tagger{Accounts: account, Apply: true}, Queue: silentQueue{}, Output: out}
		deliver := func(after time.Duration, try int, body string) {
			time.Sleep(after)
			requests++
			batch, _ := json.Marshal(events.SQSEvent{Records: []events.SQSMessage{awstest.Message("1", body, try)}})
			if _, err := h.Invoke(lambdacontext.NewContext(t.Context(), &lambdacontext.LambdaContext{AwsRequestID: fmt.Sprint(requests)}), batch); err != nil {
				t.Fatal(err)
			}
		}
		launches := awstest.Origin{Account: awstest.AccountID, Region: awstest.Region, Time: launch}
		deliver(0, 1, launches.Call("ec2", "CreateTags", "{}", "{}"))
		deliver(time.Hour+90*time.Second, 1, launches.RunInstances(awstest.InstanceID(taggedAtOnce), awstest.InstanceID(lackedNothing), awstest.InstanceID(noMember)))
		account.Before = awstest.Policy{Code: "RequestLimitExceeded", Denies: func(_, _, _ string) bool { return true }}.Check
		deliver(0, 1, launches.RunInstances(awstest.InstanceID(throttledOnce)))
		account.Before = nil
		deliver(time.Until(launch.Add(5*time.Minute)), 2, launches.RunInstances(awstest.InstanceID(throttledOnce)))
		deliver(time.Hour, 1, awstest.Sweep(awstest.AccountID, awstest.Region))

		var saved strings.Builder
		s := account.State()
		s.Account = awstest.AccountID
		if err := s.Write(&saved); err != nil {
			t.Fatal(err)
		}
		log, state = out.String(), saved.String()
	})
	return log, state
}

func writeFiles(t *testing.T, texts map[string]string) {
	for name, text := range texts {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func launchesIn(t *testing.T, output string) history.Launches {
	t.Helper()
	var h launchHistory
	if err := json.NewDecoder(strings.NewReader(output[max(strings.Index(output, "{\n"), 0):])).Decode(&h); err != nil {
		t.Fatalf("%v in:\n%s", err, output)
	}
	return h.Launches
}

// exported returns a log's lines as "aws logs filter-log-events" prints them.
func exported(log, nextToken string) string {
	type logEvent struct {
		Message   string `json:"message"`
		Timestamp int    `json:"timestamp"`
	}
	page := struct {
		Events    []logEvent `json:"events"`
		NextToken string     `json:"nextToken,omitempty"`
	}{[]logEvent{}, nextToken}
	for line := range strings.Lines(log) {
		page.Events = append(page.Events, logEvent{line, 1})
	}
	text, _ := json.Marshal(page)
	return string(text)
}

var launchesOfANight = history.Launches{
	Total: 5, Seen: 3, Unseen: []string{awstest.InstanceID(onlySwept), awstest.InstanceID(lostAndComplete)}, SweptOnly: []string{awstest.InstanceID(onlySwept)},
	Unknown: []string{}, Recent: 1, BeforeLog: 1, Tagged: 2, MedianSeconds: new(195.0), LongestSeconds: new(300.0),
}

// ofAnEarlierRelease leaves out what says which resources were examined.
func ofAnEarlierRelease(log string) string {
	return regexp.MustCompile(`(?m)^.*"message":"(examined|swept)".*\n|,"Examined":\d+`).ReplaceAllString(log, "")
}

func TestALaunchBeforeAnUpgradeIsNeverUnseen(t *testing.T) {
	log, state := aNight(t)
	run := inFolderWith(t, awstest.Stacks{})
	upgrade := strings.Index(log, `{"timestamp":"2000-01-01T02:05`) // the sweep, an hour after the last event
	writeFiles(t, map[string]string{"state.json": state, "upgraded.log": ofAnEarlierRelease(log[:upgrade]) + log[upgrade:]})
	got := launchesIn(t, run(0, "history", "--state", "state.json", "--log", "upgraded.log", "--output", "json"))
	// The two nodes that an event tagged are seen. Of the other members, four were launched in the period, but before the log begins.
	if got.Seen != 2 || got.BeforeLog != 4 || len(got.Unseen) > 0 || len(got.Unknown) > 0 {
		t.Errorf("got %+v", got)
	}
	mustContain(t, run(0, "history", awstest.InstanceID(lackedNothing), "--log", "upgraded.log"), "not seen since 2000-01-01 02:05:00 UTC")
}

func TestHistoryComparesTheLaunchesWithTheLog(t *testing.T) {
	log, state := aNight(t)
	run := inFolderWith(t, awstest.Stacks{})
	firstLine, _, _ := strings.Cut(log, "\n")
	writeFiles(t, map[string]string{
		"state.json": state, "night.log": log, "export.json": exported(log+log, ""), "page.json": exported(log, "more"),
		"torn.log": log + firstLine[:60], "earlier.log": ofAnEarlierRelease(log), "quiet.log": firstLine,
	})
	launches := func(code int, file string) history.Launches {
		return launchesIn(t, run(code, "history", "--state", "state.json", "--log", file, "--output", "json"))
	}
	for _, file := range []string{"night.log", "export.json"} {
		if diff := cmp.Diff(launchesOfANight, launches(0, file)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", file, diff)
		}
	}
	mustContain(t, run(0, "history", "--state", "state.json", "--log", "night.log"),
		"The function saw 3.", "the median was 3m15s, and the longest 5m0s", "Never seen\n  "+awstest.InstanceID(onlySwept)+"  tagged only by a sweep\n")
	mustContain(t, run(0, "history", "--state", "state.json", "--log", "quiet.log"), "The function saw 0.", "2. No CloudTrail trail")
	mustContain(t, run(0, "history", "--state", "state.json", "--log", "night.log", "--deny", "ec2:DescribeInstances"), "Not everything could be read")

	for file, c := range map[string]struct {
		code int
		note string
	}{"page.json": {0, "is one page of several"}, "torn.log": {1, "could not be read"}, "missing.log": {1, "is missing"}, "earlier.log": {0, "No line of the log says what the function examined"}} {
		if got := launches(c.code, file); len(got.Unseen) > 0 || len(got.Unknown) == 0 && file != "missing.log" {
			t.Errorf("%s: got %+v, want no launch unseen", file, got)
		}
		mustContain(t, run(c.code, "history", awstest.InstanceID(lostAndComplete), "--log", file), c.note, ": unknown, as this log cannot tell")
	}
}

func TestHistoryTellsWhatHappenedToANode(t *testing.T) {
	log, state := aNight(t)
	run := inFolderWith(t, awstest.Stacks{})
	writeFiles(t, map[string]string{"night.log": log, "state.json": state})
	kinds := func(id string) (told []string) {
		var h resourceHistories
		if err := json.Unmarshal([]byte(run(0, "history", id, "--log", "night.log", "--output", "json")), &h); err != nil || *h.Resources[0].Seen != (len(h.Resources[0].Lines) > 0) {
			t.Fatalf("%v, %+v", err, h)
		}
		for _, line := range h.Resources[0].Lines {
			told = append(told, line.Resource[:1]+":"+line.Kind)
		}
		return told
	}
	for n, want := range map[int]string{
		taggedAtOnce: "i:event i:decision v:decision v:write", lackedNothing: "i:event i:decision v:decision", noMember: "i:event i:decision", onlySwept: "v:write", lostAndComplete: "",
		throttledOnce: "i:event i:decision v:decision v:refusal v:finding i:retry i:event i:decision v:decision v:write",
	} {
		if got := strings.Join(kinds("aws:///us-east-1a/"+awstest.InstanceID(n)), " "); got != want {
			t.Errorf("node %d: got %q, want %q", n, got, want)
		}
	}
	mustContain(t, run(0, append([]string{"history", "--log", "night.log"}, awstest.InstanceIDs(0, nodesInANight)...)...),
		"RunInstances of 2000-01-01 01:00:00 UTC, in 111122223333 us-east-1, try 2", "to change, in the cluster a: root volume of its instance",
		"left alone: nothing names a cluster", "RequestLimitExceeded", "tried again in 15s", "wrote kubernetes.io/cluster/a=owned (by a sweep)",
		awstest.InstanceID(lostAndComplete)+": not seen since 2000-01-01 00:00:00 UTC")
	mustContain(t, run(1, "history", "ip-10-0-1-1.ec2.internal", "--log", "night.log"), "the log has no nodes' names")
	mustContain(t, run(1, "history", "i-00000001", "--since", "yesterday"), "--since: want a time")

	for _, name := range []string{"ip-10-0-1-1.ec2.internal", "ip-10-0-1-1", "aws:///us-east-1a/" + awstest.InstanceID(1), awstest.InstanceID(1) + ".ec2.internal"} {
		mustContain(t, run(0, "explain", name, "--state", "state.json"), "instance "+awstest.InstanceID(1)+" (")
	}
	mustContain(t, run(1, "explain", "ip-10-0-1-99.ec2.internal", "--state", "state.json"), "was not found", "clustertag history")
	mustContain(t, run(1, "explain", "aws:///us-east-1a/0123/fargate-ip-10-0-1-1", "--state", "state.json"), "not the provider id of an EC2 instance")
}

// logGroup serves a log in two pages. refuse has the error for a page's token.
type logGroup struct {
	log    string
	refuse map[string]string
}

func (g *logGroup) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var in struct{ LogGroupName, NextToken string }
	_ = json.NewDecoder(r.Body).Decode(&in) // a bad request names no group
	first, rest, _ := strings.Cut(g.log, "\n")
	switch {
	case in.LogGroupName != "/aws/lambda/clustertag-tagger":
		http.Error(w, `{"__type": "ResourceNotFoundException"}`, http.StatusBadRequest)
	case g.refuse[in.NextToken] != "":
		http.Error(w, `{"__type": "`+g.refuse[in.NextToken]+`"}`, http.StatusBadRequest)
	case in.NextToken == "":
		fmt.Fprint(w, exported("INIT_START Runtime Version\n"+first, "second"))
	default:
		fmt.Fprint(w, exported(rest, ""))
	}
}

func TestHistoryReadsCloudWatchOrSaysWhyNot(t *testing.T) {
	log, state := aNight(t)
	group := &logGroup{log: log}
	run := inFolderWith(t, group)
	writeFiles(t, map[string]string{"state.json": state})
	got := launchesIn(t, run(0, "history", "--state", "state.json", "--since", "1000000h", "--output", "json"))
	got.BeforeLog-- // this period also has the first launch of the node that was restarted
	if diff := cmp.Diff(launchesOfANight, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	mustContain(t, run(1, "history", "i-00000001", "--stack", "other"), "the log group /aws/lambda/other-tagger is missing in us-east-1")
	group.refuse = map[string]string{"": "AccessDeniedException"}
	mustContain(t, run(1, "history", "i-00000001"), "logs:FilterLogEvents is denied")
	group.refuse = map[string]string{"second": "InvalidParameterException"}
	if out := run(1, "history", "--state", "state.json"); !strings.Contains(out, "cut short after 2 lines") || strings.Contains(out, "seen") {
		t.Errorf("a log that is cut short gives:\n%s", out)
	}
}
