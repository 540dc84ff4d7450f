package handler

import (
	"strconv"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// This file says whether an event comes again, and when. docs/operations.md has the rules as a table.

// maxReceives is the queues' maxReceiveCount.
const maxReceives = 20

// delivery is an event, and the message that holds it. A single event has no message.
type delivery struct {
	event.Event
	message *events.SQSMessage
}

// receives returns how often the message has been delivered, or 0 if it does not say.
func (d delivery) receives() int {
	if d.message == nil {
		return 0
	}
	n, _ := strconv.Atoi(d.message.Attributes["ApproximateReceiveCount"])
	return n
}

func (d delivery) isLastTry() bool { return d.message == nil || d.receives() >= maxReceives }

// backoff is the wait after a message's nth receive.
func backoff(receives int) time.Duration {
	return min(15*time.Second<<min(max(receives-1, 0), 5), 5*time.Minute)
}

func (d delivery) needsRetry(retry tagger.Retry) bool {
	switch retry {
	case tagger.Failed, tagger.Refused:
		return true
	case tagger.Late:
		// A scheduled sweep has no time of its own. It waits no longer than an event does, or new launches could keep it in the queue.
		var waited time.Duration
		for n := 1; n < min(d.receives(), maxReceives); n++ {
			waited += backoff(n)
		}
		return d.IsRecent() || d.message != nil && waited < resource.LateWindow
	case tagger.Waiting:
		return d.IsRecent()
	}
	return false
}
