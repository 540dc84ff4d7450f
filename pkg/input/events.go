package input

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/text"
)

// eventCSVHeader matches the first lines of the console's or Athena's CSV export.
var eventCSVHeader = regexp.MustCompile(`(?im)\A[^{\[]*?(^|[,;\t])"?event ?(name|source|time)"?[,;\t]`)

var (
	errDigest = stopError{errors.New("a CloudTrail digest")}
	errState  = stopError{errors.New("a state file, not an event; give it to --state")}
)

// Events calls visit with each event in the paths.
func (r Reader) Events(ctx context.Context, paths []string, visit func(event.Event)) {
	r.walk(ctx, paths, []string{".json", ".jsonl", ".ndjson", ".gz", ".csv"}, func(file text.File, head []byte) error {
		if eventCSVHeader.Match(head) {
			return fmt.Errorf(`%s: a CSV export lacks the response, which holds the instance ids; in CloudTrail's event history, choose "Download as JSON"`, file.Name)
		}
		f := &eventFile{add: visit, isStateField: r.IsStateField}
		f.recordReader = recordReader{formatOf: func(string) format { return f }, visit: f.addRecord, fail: r.Fail}
		err := f.readAll(file, text.FirstNonSpace, braceInFirstColumn)
		if errors.Is(err, errDigest) || errors.Is(err, errState) && file.InFolder {
			r.Notice(fmt.Sprintf("passing over %s: %v", file.Name, errors.Unwrap(err)))
			return nil
		}
		return err
	})
}

// eventFile is the reading of one file. It is also the format of CloudTrail's and SQS's lists of events.
type eventFile struct {
	recordReader
	add          func(event.Event)
	isStateField func(name string) bool
}

func (f *eventFile) isList(field string) bool {
	return field == "Records" || field == "Events" || field == "Messages"
}

func (f *eventFile) readElement(_ string, data []byte) error { return f.addRecord(data) }

func (f *eventFile) readField(name string) error {
	topLevel := f.StackDepth() == 1
	switch {
	case topLevel && (name == "digestStartTime" || name == "digestEndTime"):
		return errDigest
	case topLevel && f.isStateField(name):
		return errState
	}
	_, err := f.ReadValue()
	return err
}

func (f *eventFile) end() error { return nil }

// addRecord reads an event, or an SQS message or a result of "aws cloudtrail lookup-events" that holds one.
func (f *eventFile) addRecord(record []byte) error {
	e, err := event.Decode(record)
	if errors.Is(err, event.ErrNotEvent) {
		if content := unwrap(record, "body", "Body", "CloudTrailEvent"); content != "" {
			e, err = event.Decode([]byte(content))
		}
	}
	if err == nil {
		f.add(e)
	}
	return err
}
