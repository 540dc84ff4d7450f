// Package history reads the function's log, and tells from it what happened to a resource, and which launches it saw.
package history

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/text"
)

// maxMentions is how often a log may mention resources. Each mention takes about 100 bytes of memory.
const maxMentions = 5_000_000

// Log is the lines of the function, by the resources that they mention. Lines can come in any order, and more than once.
type Log struct {
	// Gaps says why the log is not whole, if it is not. Then no resource counts as unseen.
	Gaps []string
	// Begins is the time from which the log has every line, if that is known to be before its first line.
	Begins time.Time
	// Since, if set, makes AddLine pass over earlier lines.
	Since time.Time

	firstLine       time.Time
	lastCurrent     time.Time // of a line that only this release and later ones write
	lastEarlier     time.Time // of an invocation of an earlier release
	failedStart     *line     // the last
	beginningUnread bool      // the log group could not be described
	mentions        map[string][]mention
	mentionCount    int
	parts           map[string][]string // the volumes, interfaces and addresses of each instance
	outcomes        map[string]*line    // by intent
	sweeps          map[request]bool
}

// NewLog returns an empty log.
func NewLog() *Log {
	return &Log{mentions: map[string][]mention{}, parts: map[string][]string{}, outcomes: map[string]*line{}, sweeps: map[request]bool{}}
}

// request is one invocation's work in one region.
type request struct{ RequestID, Account, Region string }

// line has the fields of all the kinds of line.
type line struct {
	request
	Timestamp      time.Time
	Level, Message string
	Version        json.RawMessage

	Started   time.Time // of "examined"
	DryRun    bool
	Decisions []report.Decision

	Intent, Error    string // of a write
	Resource, Reason string
	Tags, Previous   resource.Tags
	Undo             bool

	Code      string          // of a finding
	Resources json.RawMessage // of a finding or an intent
}

// mention is a line that is about a resource. verdict is set if the line is "examined".
type mention struct {
	*line
	verdict *report.Verdict
}

// head is what tells the function's lines from metrics, and from other JSON.
type head struct {
	Level   string
	Metrics *struct{ Timestamp int64 } `json:"_aws"`
	// Examined is in the metrics of the releases that log what they examine.
	Examined *int
}

// AddLine takes a JSON object, and passes over any that is not a line of the function.
func (l *Log) AddLine(_ string, data []byte) (report.Meaning, error) {
	var h head
	_ = json.Unmarshal(data, &h) // an object with other types there is not the function's
	if h.Metrics != nil {
		l.addMetrics(time.UnixMilli(h.Metrics.Timestamp), h.Examined != nil)
	}
	if h.Level == "" {
		return report.Nothing, nil
	}
	parsed := new(line)
	if err := json.Unmarshal(data, parsed); err != nil {
		return report.Nothing, fmt.Errorf("%.40s is not a line of the function", data)
	}
	if parsed.Version != nil {
		if err := report.CheckVersion(string(parsed.Version)); err != nil {
			return report.Nothing, err
		}
	}
	if parsed.Undo || parsed.Timestamp.Before(l.Since) {
		return report.Nothing, nil
	}
	l.noteLineAt(parsed.Timestamp)
	return report.Nothing, l.add(parsed)
}

func (l *Log) addMetrics(at time.Time, isCurrent bool) {
	switch {
	case at.Before(l.Since):
		return
	case isCurrent:
		l.lastCurrent = latest(l.lastCurrent, at)
	default:
		l.lastEarlier = latest(l.lastEarlier, at)
	}
	l.noteLineAt(at)
}

// noteLineAt keeps the time of the earliest line. A line without a time does not count.
func (l *Log) noteLineAt(at time.Time) {
	if !at.IsZero() && (l.firstLine.IsZero() || at.Before(l.firstLine)) {
		l.firstLine = at
	}
}

func latest(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

// instanceInReason finds the instance in the reason for a change to its volume, interface or address.
var instanceInReason = regexp.MustCompile(`^(?:(?:root )?volume of|belongs to instance) (i-[0-9a-f]+)`)

func (l *Log) add(ln *line) error {
	switch ln.Message {
	case report.Examined:
		l.addExamined(ln)
	case report.Swept:
		l.lastCurrent, l.sweeps[ln.request] = latest(l.lastCurrent, ln.Timestamp), true
	case report.Refused, report.Unconfirmed:
		l.outcomes[ln.Intent] = ln
	case report.Tagged, report.WouldTag:
		l.outcomes[ln.Intent] = ln
		l.mention(ln.Resource, mention{line: ln})
		if match := instanceInReason.FindStringSubmatch(ln.Reason); match != nil {
			l.addPart(match[1], ln.Resource)
		}
	case report.Intent:
		var resources []report.IntentResource
		if err := json.Unmarshal(ln.Resources, &resources); err != nil {
			return fmt.Errorf("an intent has no resources: %w", err)
		}
		for _, r := range resources {
			l.mention(r.Resource, mention{line: ln})
		}
	case "cannot start":
		if l.failedStart == nil || ln.Timestamp.After(l.failedStart.Timestamp) {
			l.failedStart = ln
		}
	default:
		var resources []string
		if ln.Code != "" && json.Unmarshal(ln.Resources, &resources) != nil {
			return fmt.Errorf("the finding %.40q has no resources", ln.Code)
		}
		for _, id := range resources {
			l.mention(id, mention{line: ln})
		}
	}
	ln.Resources = nil
	return nil
}

func (l *Log) addExamined(ln *line) {
	l.lastCurrent = latest(l.lastCurrent, ln.Timestamp)
	for _, d := range ln.Decisions {
		for i, id := range d.Resources {
			l.mention(id, mention{ln, &d.Verdict})
			if i < len(d.Instances) {
				l.addPart(d.Instances[i], id)
			}
		}
	}
	ln.Decisions = nil
}

func (l *Log) mention(id string, m mention) {
	l.mentionCount++
	if l.mentionCount <= maxMentions {
		l.mentions[id] = append(l.mentions[id], m)
	} else if l.mentionCount == maxMentions+1 {
		l.Gaps = append(l.Gaps, text.Sprintf("the log mentions resources more than the limit of %d times, and the rest was not read; give a shorter --since", maxMentions))
	}
}

func (l *Log) addPart(instance, part string) {
	if !slices.Contains(l.parts[instance], part) {
		l.parts[instance] = append(l.parts[instance], part)
	}
}

// AddReport takes the written changes of a JSON report, which has no times.
func (l *Log) AddReport(changes []report.Change) {
	for _, c := range changes {
		ln := &line{request: request{Account: c.Account, Region: c.Region}, Message: report.Tagged, Resource: c.Resource, Reason: c.Reason, Tags: c.Tags, Previous: c.Previous}
		_ = l.add(ln) // only a list of resources can be wrong
	}
}

// IsTornIntent is false for every line: a log that ends within a line is not whole.
func (l *Log) IsTornIntent([]byte) bool { return false }

// FirstLine returns the time of the earliest line, or the zero time.
func (l *Log) FirstLine() time.Time { return l.firstLine }

// begins returns the zero time if nothing shows when the log begins.
func (l *Log) begins() time.Time {
	if l.Begins.IsZero() || !l.firstLine.IsZero() && l.firstLine.Before(l.Begins) {
		return l.firstLine
	}
	return l.Begins
}

// isOfEarlierRelease reports whether the function that ran at a time may have logged only its writes and findings.
func (l *Log) isOfEarlierRelease(at time.Time) bool {
	if l.lastCurrent.IsZero() {
		return !l.lastEarlier.IsZero() || len(l.mentions) > 0
	}
	return at.Before(l.lastEarlier) || l.lastCurrent.Before(l.lastEarlier)
}

// Notes returns a sentence for each thing that the log cannot tell.
func (l *Log) Notes() []string {
	notes := []string{}
	for _, gap := range l.Gaps {
		notes = append(notes, "The log is not whole, so what it lacks is unknown: "+gap+".")
	}
	if l.isOfEarlierRelease(time.Time{}) {
		notes = append(notes, "The log has lines of an earlier release, or of the command. Those record only writes and findings, so they cannot "+
			"tell a node that lacked nothing from one that was never seen, nor an event from a sweep.")
	}
	if l.beginningUnread {
		notes = append(notes, "logs:DescribeLogGroups failed, so the log is taken to begin with its first line.")
	}
	if l.failedStart != nil {
		notes = append(notes, "The function could not start at "+clock(l.failedStart.Timestamp)+": "+l.failedStart.Error+".")
	}
	return notes
}

func clock(at time.Time) string { return at.UTC().Format(time.DateTime) + " UTC" }
