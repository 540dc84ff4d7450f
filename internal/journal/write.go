// Package journal writes the lines that "undo" reads: an intent before each call that
// changes tags, and its outcome after it. The function's log and the command's
// journal file both hold them.
package journal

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

	"github.com/clustertag/clustertag/internal/safe"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/tags"
)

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

// NewHandler returns a handler that writes JSON lines with Lambda's field names.
func NewHandler(w io.Writer) slog.Handler {
	return slog.NewJSONHandler(safe.JSONWriter{W: w}, &slog.HandlerOptions{ReplaceAttr: lambdacontext.ReplaceAttr})
}

// Resource is one of an intent's resources. The tags are the same for all.
type Resource struct {
	Resource  string    `json:"resource"`
	Type      plan.Type `json:"type"`
	Cluster   string    `json:"cluster"`
	Previous  tags.Set  `json:"previous,omitempty"`
	Propagate []string  `json:"propagate,omitempty"`
}

// Call is a call whose intent is recorded.
type Call struct {
	log     *slog.Logger
	changes []report.Change
}

// Begin records the intent to make changes that have equal tags. If it fails, do not make them.
func Begin(ctx context.Context, h slog.Handler, changes []report.Change) (*Call, error) {
	first := changes[0]
	attrs := []slog.Attr{slog.String("intent", rand.Text())}
	if first.Undo {
		attrs = append(attrs, slog.Bool("undo", true))
	}
	h = h.WithAttrs(attrs)
	for _, resources := range splitIntoLines(changes) {
		line := slog.NewRecord(time.Now(), slog.LevelInfo, Intent, 0)
		line.Add("version", report.Version, "account", first.Account, "region", first.Region, "tags", first.Tags, "resources", resources)
		if err := h.Handle(ctx, line); err != nil { // a slog.Logger would drop this error
			return nil, err
		}
	}
	return &Call{slog.New(h), changes}, nil
}

func splitIntoLines(changes []report.Change) (lines [][]Resource) {
	room, left := maxLineBytes-encodedSize(changes[0].Tags), 0
	for _, c := range changes {
		r := Resource{c.Resource, c.Type, c.Cluster, c.Previous, c.Propagate}
		size := encodedSize(r)
		if size > left {
			lines, left = append(lines, nil), room
		}
		lines[len(lines)-1], left = append(lines[len(lines)-1], r), left-size
	}
	return lines
}

func encodedSize[T Resource | Decision | tags.Set](v T) int {
	var b bytes.Buffer
	_ = json.NewEncoder(safe.JSONWriter{W: &b}).Encode(v) // cannot fail on strings
	return b.Len()
}

// End records how the call ended. If that is lost, undo takes the intent as written.
func (c *Call) End(ctx context.Context, err error, unconfirmed bool) {
	switch {
	case unconfirmed:
		c.log.InfoContext(ctx, Unconfirmed, "version", report.Version, "error", abbreviate(err))
	case err != nil:
		c.log.InfoContext(ctx, Refused, "version", report.Version, "error", abbreviate(err))
	case c.changes[0].Undo:
		c.log.InfoContext(ctx, Undone, "version", report.Version)
	default:
		(&report.Report{Changes: c.changes}).Log(ctx, c.log)
	}
}

// abbreviate keeps the start of an error, which can list a thousand ids.
func abbreviate(err error) string { return fmt.Sprintf("%.500s", err.Error()) }
