// Package event decodes CloudTrail and EventBridge events into targets.
//
// An event only says where to look, and what to wait for. Tags, state and volumes
// always come from the API, so late, repeated and reordered events do no harm.
package event

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/clustertag/clustertag/pkg/resource"
)

// MaxSize is the size of the largest event that Decode takes, in bytes.
// CloudTrail and SQS stop at 1 MB.
const MaxSize = 8 << 20

// maxDepth is far above the dozen levels of a RunInstances record.
const maxDepth = 100

// ErrNotEvent means that the input is JSON, but of some other kind.
var ErrNotEvent = errors.New("neither an EventBridge event nor a CloudTrail record: it has no detail-type or eventName")

// Event is what one event says about where to look.
type Event struct {
	resource.Place           // each part is empty if the event does not say
	Name           string    // the API call, or else the detail-type
	Time           time.Time // zero if the event does not say
	Bare           bool      // a CloudTrail record without an envelope
	Targets        Targets
	// Shown is what it says of the resources that it names. It is left out for an event that is known to be old.
	Shown   map[resource.Ref]resource.Shown
	Skipped string // why there are no targets
}

// message has the fields of an envelope and of a bare record, so that one pass
// reads either.
type message struct {
	DetailType string          `json:"detail-type"`
	Source     string          `json:"source"`
	Account    string          `json:"account"`
	Region     string          `json:"region"`
	Time       string          `json:"time"`
	Detail     json.RawMessage `json:"detail"`
	record

	// Set in the output of "aws cloudtrail lookup-events", which also has an
	// EventName but is not a record.
	Wrapped string `json:"CloudTrailEvent"`
}

// Decode reads one EventBridge event or one bare CloudTrail record. An event
// that is of no interest is not an error: it comes back with Skipped set.
func Decode(data []byte) (Event, error) {
	if err := checkShape(data); err != nil {
		return Event{}, err
	}
	var m message
	var e Event
	err := unmarshal("", data, &m)
	switch {
	case m.Wrapped != "":
		err = ErrNotEvent
	case err != nil:
	case m.DetailType != "":
		// EventBridge sets the account and region. The sender of an event controls only its detail.
		e = Event{Name: m.DetailType, Place: resource.Place{Account: m.Account, Region: m.Region}, Time: parseTime(m.Time)}
		err = m.decodeDetail(&e)
	case m.EventName != "":
		at := resource.Place{Account: cmp.Or(m.RecipientAccountID, m.UserIdentity.AccountID), Region: m.AWSRegion}
		e = Event{Place: at, Time: parseTime(m.EventTime), Bare: true}
		err = m.decodeCall(&e)
	default:
		err = ErrNotEvent
	}
	if err == nil && e.Skipped == "" {
		err = e.check()
	}
	if err != nil {
		return Event{}, err
	}
	return e, nil
}

func (m *message) decodeDetail(e *Event) error {
	switch {
	case m.DetailType == "AWS API Call via CloudTrail":
		var r record
		if err := unmarshal("detail", m.Detail, &r); err != nil {
			return err
		}
		if r.EventName == "" {
			return errors.New("detail.eventName is missing")
		}
		if service, ok := strings.CutPrefix(m.Source, "aws."); !ok || r.EventSource != service+".amazonaws.com" {
			e.Name, e.Skipped = r.EventName, fmt.Sprintf("the source %.60q does not log calls to %.60q", m.Source, r.EventSource)
			return nil
		}
		return r.decodeCall(e)
	case m.DetailType == "EC2 Instance State-change Notification" && m.Source == "aws.ec2":
		var detail struct {
			ID    string `json:"instance-id"`
			State string `json:"state"`
		}
		err := unmarshal("detail", m.Detail, &detail)
		if detail.State == "running" {
			e.name(resource.Instance, detail.ID)
		} else {
			e.Skipped = fmt.Sprintf("the state is %.20q, not running", detail.State)
		}
		return err
	case m.DetailType == sweepType && m.Source == sweepSource:
		return e.decodeSweep(m.Detail)
	}
	e.Skipped = notOfInterest
	return nil
}

const notOfInterest = "not an event that clustertag acts on"

// IsRecent reports whether what the event names may not be visible yet. Without a time it is not.
func (e *Event) IsRecent() bool { return time.Since(e.Time).Abs() < resource.LateWindow }

// name adds resources to the targets.
func (e *Event) name(k resource.Kind, ids ...string) { e.Targets.AddQueries(k, resource.ByID, ids...) }

func (e *Event) check() error {
	switch {
	case e.Account != "" && !resource.IsAccount(e.Account):
		return fmt.Errorf("%.40q is not an account id", e.Account)
	case e.Region != "" && !resource.IsRegion(e.Region):
		return fmt.Errorf("%.40q is not a region", e.Region)
	}
	return e.Targets.check()
}

func parseTime(s string) time.Time {
	t, _ := time.Parse(time.RFC3339, s) // the time only limits retries; without it there are none
	return t
}

func checkShape(data []byte) error {
	data = bytes.TrimSpace(data)
	switch {
	case len(data) == 0:
		return errors.New("the event is empty")
	case len(data) > MaxSize:
		return fmt.Errorf("the event is larger than the limit of %d MB", MaxSize>>20)
	case data[0] != '{' && json.Valid(data):
		return ErrNotEvent
	}
	mayBeTooDeep := bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) > maxDepth
	// Unlike encoding/json, this decoder refuses invalid UTF-8.
	for dec := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true)); ; {
		var err error
		if mayBeTooDeep {
			_, err = dec.ReadToken()
		} else {
			_, err = dec.ReadValue() // several times faster
		}
		syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
		switch {
		case isSyntax:
			return fmt.Errorf("not valid JSON at byte %d: %w", syntax.ByteOffset+1, syntax.Err)
		case dec.StackDepth() > maxDepth:
			return fmt.Errorf("the event is nested deeper than the limit of %d levels", maxDepth)
		case dec.StackDepth() == 0 && dec.InputOffset() < int64(len(data)):
			return fmt.Errorf("not valid JSON at byte %d: text follows the event", dec.InputOffset()+1)
		case dec.StackDepth() == 0:
			return err
		}
	}
}

// unmarshal is json.Unmarshal with errors that name the event's field instead of
// a Go type. Empty data leaves v as it is.
func unmarshal(path string, data []byte, v any) error {
	if len(data) == 0 {
		return nil
	}
	err := json.Unmarshal(data, v)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := strings.TrimPrefix(wrong.Field, "record.")
		return fmt.Errorf("%s cannot be a JSON %s", strings.Trim(path+"."+field, "."), wrong.Value)
	}
	return err
}
