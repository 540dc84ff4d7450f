// Package history reads the function's log, and tells from it what happened to a resource, and which launches it saw.
package history

import (
	"regexp"
	"slices"
	"time"

	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/text"
)

// maxMentions is how often a log may mention resources. Each mention takes about 100 bytes of memory.
const maxMentions = 5_000_000

// Log is the lines of the function, by the resources that they mention. Lines can come in any order, and more than once.
type Log struct {
	// Gaps says why the log is not whole, if it is not. Then no resource counts as unseen.
	Gaps []string
	// Since, if set, makes Add pass over earlier lines.
	Since time.Time

	firstLine    time.Time
	begins       time.Time
	failedStart  *report.Line // the last
	mentions     map[string][]mention
	mentionCount int
	parts        map[string][]string     // the volumes, interfaces and addresses of each instance
	outcomes     map[string]*report.Line // by intent
	sweeps       map[request]bool
}

// NewLog returns an empty log.
func NewLog() *Log {
	return &Log{mentions: map[string][]mention{}, parts: map[string][]string{}, outcomes: map[string]*report.Line{}, sweeps: map[request]bool{}}
}

// request is one invocation's work in one region.
type request struct{ id, account, region string }

func requestOf(ln *report.Line) request { return request{ln.RequestID, ln.Account, ln.Region} }

// mention is a line that is about a resource. verdict is set if the line is "examined".
type mention struct {
	*report.Line
	verdict *report.Verdict
}

// instanceInReason finds the instance in the reason for a change to its volume, interface or address.
var instanceInReason = regexp.MustCompile(`^(?:(?:root )?volume of|belongs to instance) (i-[0-9a-f]+)`)

// Add takes a line, and keeps it without its lists.
func (l *Log) Add(ln *report.Line) {
	if ln.Undo || !ln.Timestamp.IsZero() && ln.Timestamp.Before(l.Since) {
		return
	}
	l.firstLine = earliest(l.firstLine, ln.Timestamp)
	switch ln.Message {
	case report.Metrics:
		l.begins = earliest(l.begins, ln.Timestamp)
	case report.Swept:
		l.begins = earliest(l.begins, ln.Timestamp)
		l.sweeps[requestOf(ln)] = true
	case report.Examined:
		l.begins = earliest(l.begins, ln.Timestamp)
		l.addDecisions(ln)
	case report.Intent:
		for _, c := range ln.Intended {
			l.mention(c.Resource, mention{Line: ln})
		}
	case report.Refused, report.Unconfirmed:
		l.outcomes[ln.Intent] = ln
	case report.Tagged, report.WouldTag:
		l.outcomes[ln.Intent] = ln
		l.mention(ln.Resource, mention{Line: ln})
		if match := instanceInReason.FindStringSubmatch(ln.Reason); match != nil {
			l.addPart(match[1], ln.Resource)
		}
	case report.CannotStart:
		if l.failedStart == nil || ln.Timestamp.After(l.failedStart.Timestamp) {
			l.failedStart = ln
		}
	default:
		for _, id := range ln.Resources { // of a finding
			l.mention(id, mention{Line: ln})
		}
	}
	ln.Intended, ln.Decisions, ln.Resources = nil, nil, nil
}

// Begins returns the time of the first line that counts what the function examined, or the zero time. Only from then
// on can the log tell that a launch was not seen, because a node that lacks nothing causes no write and no finding.
func (l *Log) Begins() time.Time { return l.begins }

// FirstLine returns the time of the earliest line of any kind, or the zero time.
func (l *Log) FirstLine() time.Time { return l.firstLine }

// earliest returns the earlier of two times. The zero time does not count.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// canTellUnseen reports whether a resource that the log does not mention was not seen since the log begins.
func (l *Log) canTellUnseen() bool { return len(l.Gaps) == 0 && !l.begins.IsZero() }

func (l *Log) addDecisions(ln *report.Line) {
	for _, d := range ln.Decisions {
		verdict := d.Verdict // a pointer into the decision would keep its lists in memory
		for i, id := range d.Resources {
			l.mention(id, mention{ln, &verdict})
			if i < len(d.Instances) {
				l.addPart(d.Instances[i], id)
			}
		}
	}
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

// Notes returns a sentence for each thing that the log cannot tell.
func (l *Log) Notes() []string {
	notes := []string{}
	for _, gap := range l.Gaps {
		notes = append(notes, "The log is not whole, so what it lacks is unknown: "+gap+".")
	}
	if l.begins.IsZero() && len(l.Gaps) == 0 {
		notes = append(notes, "No line of the log says what the function examined, so the log cannot "+
			"tell a node that lacked nothing from one that was never seen, nor an event from a sweep.")
	}
	if l.failedStart != nil {
		notes = append(notes, "The function could not start at "+clock(l.failedStart.Timestamp)+": "+l.failedStart.Error+".")
	}
	return notes
}

func clock(at time.Time) string { return at.UTC().Format(time.DateTime) + " UTC" }
