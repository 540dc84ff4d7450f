package input

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/snapshot"
)

// csvHeader matches the first lines of the console's or Athena's CSV export.
var csvHeader = regexp.MustCompile(`(?im)\A[^{\[]*?(^|[,;\t])"?event ?(name|source|time)"?[,;\t]`)

// Events hands over each event in the paths.
func (r Reader) Events(ctx context.Context, paths []string, visit func(event.Event)) {
	r.each(ctx, paths, []string{".json", ".jsonl", ".ndjson", ".gz", ".csv"}, func(src source) {
		if head, _ := src.text.Peek(1024); csvHeader.Match(head) {
			r.Fail(fmt.Errorf(`%s: a CSV export lacks the response, which holds the instance ids; in CloudTrail's event history, choose "Download as JSON"`, src.name))
			return
		}
		failed := false
		s := scanner{name: src.name, field: eventField, fail: func(err error) { failed = true; r.Fail(err) }, visit: func(rec record) error {
			if rec.wrapper {
				return nil
			}
			e, err := decodeEvent(rec.data)
			if err == nil {
				visit(e)
			}
			return err
		}}
		s.scan(src.text)
		switch isState := snapshot.IsField(s.foreignField); {
		case isState && src.inFolder:
			r.Notice("passing over " + src.name + ": a state file")
		case isState:
			r.Fail(fmt.Errorf("%s: a state file, not an event; give it to --state", src.name))
		case s.foreignField != "":
			r.Notice("passing over " + src.name + ": a CloudTrail digest")
		case s.values == 0 && !failed:
			r.Fail(fmt.Errorf("%s: the file is empty", src.name))
		}
	})
}

func eventField(name string) treatment {
	switch {
	case name == "Records", name == "Events", name == "Messages":
		return streamed
	case name == "digestStartTime", name == "digestEndTime", snapshot.IsField(name):
		return foreign
	}
	return plain
}

// decodeEvent also takes an event that is a string in an SQS message or in the
// output of "aws cloudtrail lookup-events".
func decodeEvent(data []byte) (event.Event, error) {
	e, err := event.Decode(data)
	if !errors.Is(err, event.ErrNotEvent) {
		return e, err
	}
	var wrapper struct{ Body, CloudTrailEvent string }
	var inner string
	if json.Unmarshal(data, &wrapper) == nil {
		inner = cmp.Or(wrapper.Body, wrapper.CloudTrailEvent)
	} else if json.Unmarshal(data, &inner) != nil { // as --query prints them
		return e, err
	}
	if inner == "" {
		return e, err
	}
	return event.Decode([]byte(inner))
}
