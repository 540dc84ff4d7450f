package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/clustertag/clustertag/pkg/report"
)

// Resource is what happened to one resource.
type Resource struct {
	Resource string `json:"resource"`
	Seen     *bool  `json:"seen"` // whether the log mentions it; null if it does not, and cannot tell that it was not seen
	Lines    []Line `json:"lines"`
}

// Line is one thing that happened.
type Line struct {
	Time     time.Time `json:"time,omitzero"`
	Resource string    `json:"resource"` // the one that was asked for, or a volume, interface or address of that instance
	Kind     string    `json:"kind"`     // event, decision, finding, write, would-write, refusal, unconfirmed or retry
	Text     string    `json:"text"`
}

// rankAtOneTime orders lines that have the same time. Any other kind has the rank 0.
var rankAtOneTime = map[string]int{"event": -2, "decision": -1, "retry": 1}

// Resource tells what happened to a resource and, for an instance, to what belongs to it.
func (l *Log) Resource(id string) Resource {
	r := Resource{Resource: id, Lines: []Line{}}
	known := map[Line]bool{}
	for _, part := range append([]string{id}, l.parts[id]...) {
		for _, m := range l.mentions[part] {
			for _, ln := range l.tell(part, m, part == id) {
				if !known[ln] {
					known[ln], r.Lines = true, append(r.Lines, ln)
				}
			}
		}
	}
	slices.SortStableFunc(r.Lines, func(a, b Line) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(rankAtOneTime[a.Kind], rankAtOneTime[b.Kind]))
	})
	if len(r.Lines) > 0 || l.canTellUnseen() {
		r.Seen = new(len(r.Lines) > 0)
	}
	return r
}

// tell returns what one line of the log says about a resource. The event and its retry are told only for the resource that was asked for.
func (l *Log) tell(id string, m mention, isMain bool) []Line {
	one := func(at time.Time, kind, text string) []Line {
		if l.isBySweep(id, m) {
			text += " (by a sweep)"
		}
		return []Line{{at.UTC(), id, kind, text}}
	}
	switch m.Message {
	case report.Examined:
		return l.tellExamined(id, m, isMain)
	case report.Tagged:
		return one(m.Timestamp, "write", "wrote "+m.describeTags())
	case report.WouldTag:
		return one(m.Timestamp, "would-write", "in dry run, did not write "+m.describeTags())
	case report.Intent:
		outcome := l.outcomes[m.Intent]
		switch {
		case outcome == nil:
			return one(m.Timestamp, "unconfirmed", "was about to write "+m.Tags.WithoutRecord().String()+"; the log has no outcome")
		case outcome.Message == report.Refused:
			return one(outcome.Timestamp, "refusal", "AWS refused a call that had "+m.Tags.WithoutRecord().String()+": "+outcome.Error)
		case outcome.Message == report.Unconfirmed:
			return one(outcome.Timestamp, "unconfirmed", "may have written "+m.Tags.WithoutRecord().String()+": "+outcome.Error)
		}
		return nil // its outcome is a line of its own
	}
	return one(m.Timestamp, "finding", m.describeFinding())
}

func (l *Log) tellExamined(id string, m mention, isMain bool) (lines []Line) {
	v := m.verdict
	if isMain && v.Event != "" {
		text := v.Event
		if !v.EventTime.IsZero() {
			text += " of " + clock(v.EventTime)
		}
		text += ", in " + m.Account + " " + m.Region
		if v.Try > 1 {
			text += fmt.Sprintf(", try %d", v.Try)
		}
		lines = append(lines, Line{m.Started.UTC(), id, "event", text})
	}
	decision := v.Result
	if v.Cluster != "" {
		decision += ", in the cluster " + v.Cluster
	}
	if v.Reason != "" {
		decision += ": " + v.Reason
	}
	lines = append(lines, Line{m.Started.UTC(), id, "decision", decision})
	if v.Result == report.NoDecision { // a finding on the whole region, such as a missing role, says why
		for _, ofRegion := range l.mentions[m.Account] {
			if ofRegion.isOfInvocation(m) {
				lines = append(lines, Line{ofRegion.Timestamp.UTC(), id, "finding", ofRegion.describeFinding()})
			}
		}
	}
	if isMain && v.Retry {
		text := "the event is tried again"
		if v.RetryInSeconds > 0 {
			text += " in " + (time.Duration(v.RetryInSeconds) * time.Second).String()
		}
		lines = append(lines, Line{m.Timestamp.UTC(), id, "retry", text})
	}
	return lines
}

// isOfInvocation reports whether a line is of the same invocation and region as a line "examined".
func (m mention) isOfInvocation(examined mention) bool {
	return requestOf(m.Line) == requestOf(examined.Line) && !m.Timestamp.Before(examined.Started) && !m.Timestamp.After(examined.Timestamp)
}

// isBySweep reports whether a line about a resource is of a sweep, and not of an event.
func (l *Log) isBySweep(id string, m mention) bool {
	ofEvent := func(other mention) bool { return other.verdict != nil && m.isOfInvocation(other) }
	return m.verdict == nil && l.sweeps[requestOf(m.Line)] && !slices.ContainsFunc(l.mentions[id], ofEvent)
}

func (m mention) describeTags() string {
	if len(m.Previous.WithoutRecord()) > 0 {
		return m.Tags.WithoutRecord().String() + ", over " + m.Previous.WithoutRecord().String()
	}
	return m.Tags.WithoutRecord().String()
}

// describeFinding leaves out the resources that the message starts with.
func (m mention) describeFinding() string {
	_, cause, _ := strings.Cut(m.Message, ": ")
	return string(m.Code) + ": " + cmp.Or(cause, m.Message)
}
