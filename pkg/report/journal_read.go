package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/clustertag/clustertag/pkg/resource"
)

// ErrUndo is for the report or journal of an undo.
var ErrUndo = errors.New(`this is the report of an undo, or its journal; to tag again, run "clustertag sweep"`)

// Meaning is what a line or a report's change says.
type Meaning int

// The meanings.
const (
	Nothing Meaning = iota
	OfWrite         // it is about a call that wrote, or tried to
	OfDryRun
	OfUndo
)

// JournalReader collects what was written. Lines can come in any order, and more than once.
type JournalReader struct {
	writes  []journalWrite
	outcome map[string]string // the message of each intent's outcome
}

type journalWrite struct {
	Change
	at     time.Time // zero in a report
	intent string
}

// journalLine has the fields of all the kinds of line.
type journalLine struct {
	Change
	Intent    string
	Resources []IntentResource
}

// AddLine takes a line of a log or journal, whose message is given.
func (r *JournalReader) AddLine(message string, data []byte) (Meaning, error) {
	if message == WouldTag {
		return OfDryRun, nil
	}
	if !slices.Contains([]string{Tagged, Intent, Refused, Unconfirmed, Undone}, message) {
		return Nothing, nil
	}
	var head struct{ Version, Timestamp json.RawMessage }
	var l journalLine
	var at time.Time
	_ = json.Unmarshal(data, &head)         // the caller has read it as an object
	_ = json.Unmarshal(head.Timestamp, &at) // without a time, the order of the file counts
	if err := CheckVersion(string(head.Version)); err != nil {
		return Nothing, err
	}
	if json.Unmarshal(data, &l) != nil || message != Tagged && l.Intent == "" {
		return Nothing, fmt.Errorf("%.40s is not a change", data)
	}
	if l.Undo {
		return OfUndo, nil
	}
	var changes []Change
	if message == Tagged {
		changes = append(changes, l.Change)
	}
	for _, resource := range l.Resources {
		changes = append(changes, Change{
			Account: l.Account, Region: l.Region, Tags: l.Tags, Status: Written,
			Resource: resource.Resource, Type: resource.Type, Cluster: resource.Cluster, Previous: resource.Previous, Propagate: resource.Propagate,
		})
	}
	var writes []journalWrite
	for _, c := range changes {
		if written, err := WasWritten(c); err != nil {
			return Nothing, err
		} else if written {
			writes = append(writes, journalWrite{c, at, l.Intent})
		}
	}
	r.writes = append(r.writes, writes...)
	if l.Intent != "" && (message == Tagged || message == Refused) {
		if r.outcome == nil {
			r.outcome = map[string]string{}
		}
		r.outcome[l.Intent] = message
	}
	return OfWrite, nil
}

// intentStart is how the line of an intent starts, without the time.
const intentStart = `{"timestamp":"","level":"INFO","message":"intent"`

var lineTime = regexp.MustCompile(`\d[\dTZ:.+-]*`)

// IsTornIntent reports whether a line is an intent that was not written to its end, so that its call was never made.
// A line that is too short to identify counts too: if it was an outcome, undo still has its intent. That does not hold for
// the first release, which logged no intents.
func (r *JournalReader) IsTornIntent(line []byte) bool {
	err := json.NewDecoder(bytes.NewReader(line)).Decode(new(json.RawMessage))
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		return false
	}
	if bytes.Contains(line, []byte(`"message":"intent"`)) {
		return true
	}
	lacksIntents := slices.ContainsFunc(r.writes, func(w journalWrite) bool { return w.intent == "" && !w.at.IsZero() })
	return !lacksIntents && strings.HasPrefix(intentStart, string(lineTime.ReplaceAll(line, nil)))
}

// AddReport takes the changes of a report that have passed Written.
func (r *JournalReader) AddReport(changes []Change) {
	for _, c := range changes {
		r.writes = append(r.writes, journalWrite{Change: c})
	}
}

// Changes returns what was written, the oldest first. That includes every intent that was
// not refused, and unanswered counts those that have no outcome at all.
func (r *JournalReader) Changes() (changes []Change, unanswered int) {
	slices.SortStableFunc(r.writes, func(a, b journalWrite) int { return a.at.Compare(b.at) })
	seen, open := map[[2]string]bool{}, map[string]bool{}
	for _, w := range r.writes {
		if w.intent != "" {
			if r.outcome[w.intent] == Refused || seen[[2]string{w.intent, w.Resource}] {
				continue
			}
			seen[[2]string{w.intent, w.Resource}] = true
			if r.outcome[w.intent] == "" {
				open[w.intent] = true
			}
		}
		changes = append(changes, w.Change)
	}
	return changes, len(open)
}

// CheckVersion checks the JSON text of a line's or report's version.
func CheckVersion(version string) error {
	if version != fmt.Sprint(Version) {
		return fmt.Errorf("unknown version %.20q; this clustertag reads version %d", version, Version)
	}
	return nil
}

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
		// Of the reserved keys, clustertag only adds cluster tags, and it replaces none.
		if resource.ValidateTag(key, c.Previous[key]) != nil || resource.IsReserved(key) && (!resource.IsClusterTag(key) || c.Previous.Has(key)) {
			return false, fmt.Errorf("clustertag cannot have made this change to %.130q", key)
		}
	}
	return true, nil
}
