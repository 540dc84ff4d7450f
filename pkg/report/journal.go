package report

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/clustertag/clustertag/pkg/resource"
)

// This file records an intent before each call that changes tags, and its outcome after it. From those
// lines it works out what "undo" takes back. The function's log and the command's journal both hold them.

// intentResource is the fields of a Change that differ between an intent's resources.
type intentResource struct {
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
	all := make([]intentResource, len(changes))
	for i, c := range changes {
		all[i] = intentResource{c.Resource, c.Type, c.Cluster, c.Previous, c.Propagate}
	}
	for _, resources := range splitBySize(all, maxLineBytes-encodedSize(first.Tags)) {
		line := slog.NewRecord(time.Now(), slog.LevelInfo, Intent, 0)
		line.Add("version", Version, "account", first.Account, "region", first.Region, "tags", first.Tags, "resources", resources)
		if err := h.Handle(ctx, line); err != nil { // a slog.Logger would drop this error
			return nil, err
		}
	}
	return &JournalCall{slog.New(h), changes}, nil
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

// JournalReader collects what was written. Lines can come in any order, and more than once.
type JournalReader struct {
	writes  []journalWrite
	outcome map[string]string // the message of each intent's outcome

	lacksIntents bool // a line is of the first release
}

type journalWrite struct {
	Change
	at     time.Time // zero in a report
	intent string
}

// Add takes a line. It takes nothing of a line that has an error.
func (r *JournalReader) Add(l *Line) error {
	if l.Undo {
		return nil
	}
	changes := l.Intended
	if l.Message == Tagged {
		changes = []Change{l.Change}
	}
	var writes []journalWrite
	for _, c := range changes {
		written, err := WasWritten(c)
		if err != nil {
			return err
		}
		if written {
			writes = append(writes, journalWrite{c, l.Timestamp, l.Intent})
		}
	}
	r.writes = append(r.writes, writes...)
	r.lacksIntents = r.lacksIntents || l.Message == Tagged && l.Intent == "" && !l.Timestamp.IsZero()
	if l.Message == Tagged || l.Message == Refused {
		if r.outcome == nil {
			r.outcome = map[string]string{}
		}
		r.outcome[l.Intent] = l.Message
	}
	return nil
}

// Changes returns what was written, by resource, and the oldest first. That includes every intent that was not refused.
// An intent without an outcome is Unconfirmed, and unanswered counts those.
func (r *JournalReader) Changes() (changes []Change, unanswered int) {
	slices.SortStableFunc(r.writes, func(a, b journalWrite) int { return a.at.Compare(b.at) })
	seen, open := map[[2]string]bool{}, map[string]bool{}
	var histories [][]journalWrite
	historyOf := map[[3]string]int{} // by account, region and resource
	for _, w := range r.writes {
		if w.intent != "" {
			if r.outcome[w.intent] == Refused || seen[[2]string{w.intent, w.Resource}] {
				continue
			}
			seen[[2]string{w.intent, w.Resource}] = true
			if r.outcome[w.intent] == "" {
				open[w.intent], w.Unconfirmed = true, true
			}
		}
		name := [3]string{w.Account, w.Region, w.Resource}
		i, known := historyOf[name]
		if !known {
			i = len(histories)
			historyOf[name], histories = i, append(histories, nil)
		}
		if w.Tags = w.newTags(histories[i]); len(w.Tags) > 0 {
			histories[i] = addInOrder(histories[i], w)
		}
	}
	for _, history := range histories {
		for _, w := range history {
			changes = append(changes, w.Change)
		}
	}
	return changes, len(open)
}

// newTags returns the write's tags that the history does not have already from another file, as a run's report repeats its journal.
func (w journalWrite) newTags(history []journalWrite) resource.Tags {
	tags := w.Tags
	for _, other := range history {
		if other.intent == "" && (other.at.IsZero() || other.at.Equal(w.at)) { // an intent's repeats are known by its id
			tags = maps.Clone(tags)
			maps.DeleteFunc(tags, func(key, value string) bool {
				return other.Tags.Has(key) && other.Tags[key] == value && other.Previous.Has(key) == w.Previous.Has(key) && other.Previous[key] == w.Previous[key]
			})
		}
	}
	return tags
}

// addInOrder adds a write to those of its resource. A report has no time, and may be given before an earlier
// run's file. So the write goes before a report's write that replaced its value, unless it replaced a value of the history itself.
func addInOrder(history []journalWrite, w journalWrite) []journalWrite {
	i := slices.IndexFunc(history, func(other journalWrite) bool { return other.at.IsZero() && other.replaces(w) })
	if i < 0 || slices.ContainsFunc(history, w.replaces) {
		return append(history, w)
	}
	return slices.Insert(history, i, w)
}

// replaces reports whether the write replaced a value that the other one wrote.
func (w journalWrite) replaces(other journalWrite) bool {
	for key, previous := range w.Previous {
		if value, wrote := other.Tags[key]; wrote && value == previous {
			return true
		}
	}
	return false
}

const (
	intentMessage = `"message":"intent"`
	lineStart     = `{"timestamp":"","level":"INFO","message":"` // without the time
	intentStart   = lineStart + Intent
)

var lineTime = regexp.MustCompile(`\d[\dTZ:.+-]*`)

// IsHarmlessTornLine reports whether a line was not written to its end, and undo loses nothing by that. If it is an intent,
// its call was never made. If it is an outcome, an earlier line has its intent. That does not hold for the first release, which
// logged no intents. In the function's log it holds only for the last line, as any other was cut after it was written.
func (r *JournalReader) IsHarmlessTornLine(line []byte, isLast bool) bool {
	err := json.NewDecoder(bytes.NewReader(line)).Decode(new(json.RawMessage))
	isOfFunction := bytes.Contains(line, []byte(`"requestId"`))
	if !errors.Is(err, io.ErrUnexpectedEOF) || isOfFunction && !isLast {
		return false
	}
	start := string(lineTime.ReplaceAll(line, nil))
	switch {
	case bytes.Contains(line, []byte(intentMessage)):
		return true
	case r.lacksIntents:
		return false
	case strings.HasPrefix(intentStart, start): // too short to tell
		return true
	}
	return strings.HasPrefix(start, lineStart) && len(r.writes) > 0 && !isOfFunction
}

// ErrUndo is for the report or journal of an undo.
var ErrUndo = errors.New(`this is the report of an undo, or its journal; to tag again, run "clustertag sweep"`)

// WasWritten reports whether a change was made, or may have been. It refuses one that
// clustertag cannot have made, because undo would act on it.
func WasWritten(c Change) (bool, error) {
	k := c.Type.Spec()
	switch {
	case c.Status == Planned, c.Status == Denied, c.Status == Failed && !c.Unconfirmed:
		return false, nil
	case c.Status != Written && c.Status != Failed:
		return false, fmt.Errorf("unknown status %.20q", c.Status)
	case c.Undo:
		return false, ErrUndo
	case !resource.IsAccount(c.Account) || !resource.IsRegion(c.Region):
		return false, fmt.Errorf("%.20q and %.30q are not an account and a region", c.Account, c.Region)
	case k == nil:
		return false, resource.Unsupported(string(c.Type))
	case !k.ValidID(c.Resource):
		return false, fmt.Errorf("%.60q is not %s", c.Resource, k.IDName)
	}
	for key := range c.Tags {
		if resource.ValidateTag(key, c.Previous[key]) != nil || resource.IsReserved(key) && !mayWriteReserved(c, key) {
			return false, fmt.Errorf("clustertag cannot have made this change to %.130q", key)
		}
	}
	return true, nil
}

// mayWriteReserved holds for the record, for a cluster tag that is added, and for a volume's owned that becomes shared.
func mayWriteReserved(c Change, key string) bool {
	isTakenBack := c.Type == resource.Volume && key != resource.LegacyKey && c.Previous[key] == resource.Owned && c.Tags[key] == resource.Shared
	return key == resource.RecordKey || resource.IsClusterTag(key) && (!c.Previous.Has(key) || isTakenBack)
}
