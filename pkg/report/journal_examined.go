package report

import (
	"context"
	"log/slog"
	"time"
)

// The messages of the lines that "history" reads besides those of writes.
const (
	Examined = "examined" // what one invocation looked at for its events, in one region
	Swept    = "swept"    // the counts of one sweep
)

// The results of looking at a resource.
const (
	ToChange       = "to change"
	NothingToWrite = "nothing to write"
	LeftAlone      = "left alone"
	NoDecision     = "no decision" // it was not found or not read, or no rule is for it
)

// Examination has the fields of the line "examined".
type Examination struct {
	Account, Region string
	Started         time.Time // the line's own time is that of the invocation's end
	DryRun          bool
	Decisions       []Decision
}

// Trigger is an event, and what became of it. The zero value stands for a parent, which no event named.
type Trigger struct {
	Event          string    `json:"event,omitempty"`
	EventTime      time.Time `json:"eventTime,omitzero"`
	Try            int       `json:"try,omitempty"`
	Retry          bool      `json:"retry,omitempty"`
	RetryInSeconds int       `json:"retryInSeconds,omitempty"`
}

// Verdict is what was decided for one event.
type Verdict struct {
	Trigger
	Cluster string `json:"cluster,omitempty"`
	Result  string `json:"result"`
	Reason  string `json:"reason,omitempty"`
}

// Decision is the resources that have the same verdict.
type Decision struct {
	Verdict
	Resources []string `json:"resources"`
	Instances []string `json:"instances,omitempty"` // for what belongs to instances, that of each resource
}

// MaxDecisionResources keeps one Decision within a line, even if each resource has the longest name.
const MaxDecisionResources = 100

// Log writes the line, or several if one would be too long for CloudWatch.
func (e Examination) Log(ctx context.Context, log *slog.Logger) {
	for rest := e.Decisions; len(rest) > 0; {
		n, size := 1, encodedSize(rest[0])
		for ; n < len(rest); n++ {
			size += encodedSize(rest[n])
			if size > maxLineBytes {
				break
			}
		}
		log.InfoContext(ctx, Examined, "version", Version, "account", e.Account, "region", e.Region,
			"started", e.Started, "dryRun", e.DryRun, "decisions", rest[:n])
		rest = rest[n:]
	}
}
