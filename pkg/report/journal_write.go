package report

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/aws/aws-lambda-go/lambdacontext"

	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/text"
)

// This file writes the lines that "undo" reads: an intent before each call that
// changes tags, and its outcome after it. The function's log and the command's
// journal file both hold them.

// The messages of the lines.
const (
	Intent      = "intent"
	Tagged      = "tagged"    // the outcome of an accepted call, for each resource; report.Log writes it
	WouldTag    = "would tag" // what a dry run would have written, for each resource; report.Log writes it
	Refused     = "refused"
	Unconfirmed = "unconfirmed" // no outcome: the answer was lost
	Undone      = "undone"      // the outcome of an undo's accepted call
)

// maxLineBytes is half of the 256 KB that CloudWatch takes.
const maxLineBytes = 128 << 10

// NewLogHandler returns a handler that writes JSON lines with Lambda's field names.
func NewLogHandler(w io.Writer) slog.Handler {
	return slog.NewJSONHandler(text.JSONWriter{W: w}, &slog.HandlerOptions{ReplaceAttr: lambdacontext.ReplaceAttr})
}

// IntentResource is one of an intent's resources. The tags are the same for all.
type IntentResource struct {
	Resource  string        `json:"resource"`
	Type      resource.Kind `json:"type"`
	Cluster   string        `json:"cluster"`
	Previous  resource.Tags `json:"previous,omitempty"`
	Propagate []string      `json:"propagate,omitempty"`
}

// JournalCall is a call whose intent is recorded.
type JournalCall struct {
	log     *slog.Logger
	changes []Change
}

// BeginCall records the intent to make changes that have equal tags. If it fails, do not make them.
func BeginCall(ctx context.Context, h slog.Handler, changes []Change) (*JournalCall, error) {
	first := changes[0]
	attrs := []slog.Attr{slog.String("intent", rand.Text())}
	if first.Undo {
		attrs = append(attrs, slog.Bool("undo", true))
	}
	h = h.WithAttrs(attrs)
	for _, resources := range splitIntoLines(changes) {
		line := slog.NewRecord(time.Now(), slog.LevelInfo, Intent, 0)
		line.Add("version", Version, "account", first.Account, "region", first.Region, "tags", first.Tags, "resources", resources)
		if err := h.Handle(ctx, line); err != nil { // a slog.Logger would drop this error
			return nil, err
		}
	}
	return &JournalCall{slog.New(h), changes}, nil
}

func splitIntoLines(changes []Change) (lines [][]IntentResource) {
	room, left := maxLineBytes-encodedSize(changes[0].Tags), 0
	for _, c := range changes {
		r := IntentResource{c.Resource, c.Type, c.Cluster, c.Previous, c.Propagate}
		size := encodedSize(r)
		if size > left {
			lines, left = append(lines, nil), room
		}
		lines[len(lines)-1], left = append(lines[len(lines)-1], r), left-size
	}
	return lines
}

func encodedSize[T IntentResource | Decision | resource.Tags](v T) int {
	var b bytes.Buffer
	_ = json.NewEncoder(text.JSONWriter{W: &b}).Encode(v) // cannot fail on strings
	return b.Len()
}

// End records how the call ended. If that is lost, undo takes the intent as written.
func (c *JournalCall) End(ctx context.Context, err error, unconfirmed bool) {
	switch {
	case unconfirmed:
		c.log.InfoContext(ctx, Unconfirmed, "version", Version, "error", abbreviateError(err))
	case err != nil:
		c.log.InfoContext(ctx, Refused, "version", Version, "error", abbreviateError(err))
	case c.changes[0].Undo:
		c.log.InfoContext(ctx, Undone, "version", Version)
	default:
		(&Report{Changes: c.changes}).Log(ctx, c.log)
	}
}

// abbreviateError keeps the start of an error, which can list a thousand ids.
func abbreviateError(err error) string { return fmt.Sprintf("%.500s", err.Error()) }
