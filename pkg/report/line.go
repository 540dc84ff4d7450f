package report

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/aws/aws-lambda-go/lambdacontext"

	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/text"
)

// This file defines the lines of the function's log and of the command's journal, and parses them.

// The messages of the lines. A finding's line has no fixed message, and is known by its code.
const (
	Intent      = "intent"       // a call is about to change tags
	Tagged      = "tagged"       // the outcome of an accepted call, for each resource
	Undone      = "undone"       // the outcome of an undo's accepted call
	Refused     = "refused"      // the outcome of a call that changed nothing
	Unconfirmed = "unconfirmed"  // no outcome: the answer was lost
	WouldTag    = "would tag"    // what a dry run would have written, for each resource
	Examined    = "examined"     // what one invocation looked at for its events, in one region
	Swept       = "swept"        // the counts of one sweep
	CannotStart = "cannot start" // the function's start-up failed
	Metrics     = "metrics"      // stands for the line in CloudWatch's metric format, which has no message
)

// Line is a parsed line. Its message says which fields are set.
type Line struct {
	Timestamp time.Time
	Message   string
	RequestID string
	Error     string

	// Change is whole in "tagged" and "would tag". Other lines have some of its fields, such as the account and region.
	Change

	Intent   string   // the id that joins an intent and its outcome
	Intended []Change `json:"-"` // of an intent

	Started   time.Time // of "examined"
	Decisions []Decision

	Code      resource.Code // of a finding
	Resources []string      `json:"-"`
}

// IsOfCall reports whether the line is the intent or the outcome of a call.
func (l *Line) IsOfCall() bool {
	return slices.Contains([]string{Intent, Tagged, Undone, Refused, Unconfirmed}, l.Message)
}

// ErrNotLine is for text that is no log line, such as Lambda's own "START".
var ErrNotLine = errors.New("not a log line")

// lineHead is the fields that tell what kind of line an object is.
type lineHead struct {
	Level, Message, Code          string
	Timestamp, Version, Resources json.RawMessage
	Metrics                       *struct{ Timestamp int64 } `json:"_aws"`
	Examined                      *int                       // in the metrics
}

// ParseLine parses a line of any release. Of a line that this file does not define, it returns only the message and the time.
func ParseLine(data []byte) (*Line, error) {
	var head lineHead
	_ = json.Unmarshal(data, &head) // what is not JSON, or has other types in these fields, is not a line
	line := &Line{Message: head.Message}
	var list any // where the field "resources" goes
	switch {
	case head.Metrics != nil && head.Examined != nil:
		return &Line{Timestamp: time.UnixMilli(head.Metrics.Timestamp), Message: Metrics}, nil
	case line.IsOfCall(), slices.Contains([]string{WouldTag, Examined, Swept}, line.Message):
		if err := CheckVersion(string(head.Version)); err != nil {
			return nil, err
		}
		if line.Message == Intent {
			list = &line.Intended
		}
	case head.Level == "":
		return nil, ErrNotLine
	case head.Code != "" && head.Resources != nil:
		list = &line.Resources
	case line.Message != CannotStart:
		_ = json.Unmarshal(head.Timestamp, &line.Timestamp) // another program may write its times in any way
		return line, nil
	}
	err := json.Unmarshal(data, line)
	if err == nil && list != nil {
		err = json.Unmarshal(head.Resources, list)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the line %.40q: %w", head.Message, err)
	}
	if line.IsOfCall() && line.Message != Tagged && line.Intent == "" { // the first release logged "tagged" without an intent
		return nil, fmt.Errorf("the line %q lacks the id of its intent", line.Message)
	}
	for i := range line.Intended {
		c := &line.Intended[i]
		c.Account, c.Region, c.Tags, c.Status = line.Account, line.Region, line.Tags, Written
	}
	return line, nil
}

// CheckVersion checks the JSON text of a line's or report's version.
func CheckVersion(version string) error {
	if version != fmt.Sprint(Version) {
		return fmt.Errorf("unknown version %.20q; this clustertag reads version %d", version, Version)
	}
	return nil
}

// NewLogHandler returns a handler that writes JSON lines with Lambda's field names.
func NewLogHandler(w io.Writer) slog.Handler {
	return slog.NewJSONHandler(text.JSONWriter{W: w}, &slog.HandlerOptions{ReplaceAttr: lambdacontext.ReplaceAttr})
}

// Log writes a line for each change that was written or planned, and one for each cause of findings.
func (r *Report) Log(ctx context.Context, log *slog.Logger) {
	for _, c := range r.Changes {
		message, ok := map[Status]string{Written: Tagged, Planned: WouldTag}[c.Status]
		if !ok {
			continue // its finding says why
		}
		attrs := []slog.Attr{
			slog.Int("version", Version), slog.String("account", c.Account), slog.String("region", c.Region),
			slog.String("resource", c.Resource), slog.String("type", string(c.Type)), slog.String("cluster", c.Cluster),
			slog.Any("tags", c.Tags), slog.String("reason", c.Reason), slog.String("status", string(c.Status)),
		}
		if len(c.Previous) > 0 {
			attrs = append(attrs, slog.Any("previous", c.Previous))
		}
		if len(c.Propagate) > 0 {
			attrs = append(attrs, slog.Any("propagate", c.Propagate))
		}
		log.LogAttrs(ctx, slog.LevelInfo, message, attrs...)
	}
	const maxResources, maxBytes = 2000, 100 << 10
	for _, group := range GroupBy(r.Findings, causeAndPlace) {
		f, level := group[0], slog.LevelInfo
		if f.Code.Undone() {
			level = slog.LevelWarn
		}
		listed := splitBySize(firstResources(group, maxResources), maxBytes)[0]
		log.Log(ctx, level, abbreviate(group, 1)+": "+f.Message,
			"code", string(f.Code), "account", f.Account, "region", f.Region, "count", len(group), "resources", listed)
	}
}

// LogSwept writes the line "swept".
func LogSwept(ctx context.Context, log *slog.Logger, at resource.Place, counts Summary) {
	log.InfoContext(ctx, Swept, "version", Version, "account", at.Account, "region", at.Region, "summary", counts)
}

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
	for _, decisions := range splitBySize(e.Decisions, maxLineBytes) {
		log.InfoContext(ctx, Examined, "version", Version, "account", e.Account, "region", e.Region,
			"started", e.Started, "dryRun", e.DryRun, "decisions", decisions)
	}
}

// maxLineBytes is half of the 256 KB that CloudWatch takes.
const maxLineBytes = 128 << 10

// splitBySize splits a list into parts whose JSON fits into some bytes. A larger item is a part of its own.
func splitBySize[T any](items []T, maxBytes int) (parts [][]T) {
	left := 0
	for _, item := range items {
		size := encodedSize(item)
		if size > left {
			parts, left = append(parts, nil), maxBytes
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], item)
		left -= size
	}
	return parts
}

func encodedSize(v any) int {
	var b bytes.Buffer
	_ = json.NewEncoder(text.JSONWriter{W: &b}).Encode(v) // cannot fail on the fields of a line
	return b.Len()
}
