//go:build e2e

package e2e

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/types"
)

var (
	timestamp    = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)
	creationTime = regexp.MustCompile(`"creationTime": \d+`)
)

// anHourEarlier moves every time in a text, so that the test's launches are not the last 15 minutes'.
// It makes the log group older than all of them.
func anHourEarlier(text string) string {
	text = creationTime.ReplaceAllString(text, `"creationTime": 1`)
	return timestamp.ReplaceAllStringFunc(text, func(at string) string {
		return must(time.Parse(time.RFC3339, at)).Add(-time.Hour).Format(time.RFC3339Nano)
	})
}

// checkHistory puts the functions' lines into their log group, as Lambda would, and has history find the launch without an event.
func (c *chain) checkHistory(t *testing.T, heldBack string) {
	client, group, stream := cloudwatchlogs.NewFromConfig(c.hub.sdk), aws.String("/aws/lambda/clustertag-tagger"), aws.String("stream")
	must(client.CreateLogStream(ctx, &cloudwatchlogs.CreateLogStreamInput{LogGroupName: group, LogStreamName: stream}))
	in := &cloudwatchlogs.PutLogEventsInput{LogGroupName: group, LogStreamName: stream}
	for line := range strings.Lines(anHourEarlier(c.tagger.log() + c.worker.log())) {
		in.LogEvents = append(in.LogEvents, types.InputLogEvent{Message: &line, Timestamp: aws.Int64(time.Now().Add(-time.Hour).UnixMilli())})
	}
	must(client.PutLogEvents(ctx, in))

	var told struct {
		Launches struct {
			Total, Seen, Tagged int
			Unseen, SweptOnly   []string
		}
	}
	stdout, _ := clustertag(t, 0, "history", "--organization", "--role-name", "reader", "--output", "json", "--endpoint-url", rewriting(t, anHourEarlier))
	must(0, json.Unmarshal([]byte(stdout), &told))
	l := told.Launches
	if l.Total != 4 || l.Seen != 3 || l.Tagged != 3 || !slices.Equal(l.Unseen, []string{heldBack}) || !slices.Equal(l.SweptOnly, l.Unseen) {
		t.Errorf("want 3 launches seen, and %s only swept; got:\n%s", heldBack, stdout)
	}
	stdout, _ = clustertag(t, 0, "history", heldBack)
	contains(t, stdout, c.member.root(heldBack), "(by a sweep)")
}
