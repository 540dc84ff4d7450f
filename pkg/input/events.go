package input

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/state"
	"github.com/clustertag/clustertag/pkg/text"
)

// csvHeader matches the first lines of the console's or Athena's CSV export.
var csvHeader = regexp.MustCompile(`(?im)\A[^{\[]*?(^|[,;\t])"?event ?(name|source|time)"?[,;\t]`)

var (
	errDigest = stopError{errors.New("a CloudTrail digest")}
	errState  = stopError{errors.New("a state file, not an event; give it to --state")}
)

// Events calls visit with each event in the paths.
func (r Reader) Events(ctx context.Context, paths []string, visit func(event.Event)) {
	text.Walker(r).Walk(ctx, paths, []string{".json", ".jsonl", ".ndjson", ".gz", ".csv"}, func(f text.File) error {
		buffered := bufio.NewReader(f.Reader)
		head, _ := buffered.Peek(1024)
		if csvHeader.Match(head) {
			return fmt.Errorf(`%s: a CSV export lacks the response, which holds the instance ids; in CloudTrail's event history, choose "Download as JSON"`, f.Name)
		}
		f.Reader = buffered
		records := recordReader{lists: []string{"Records", "Events", "Messages"}, fail: r.Fail}
		records.field = func(name string) (err error) {
			topLevel := records.StackDepth() == 1
			switch {
			case topLevel && (name == "digestStartTime" || name == "digestEndTime"):
				return errDigest
			case topLevel && state.IsField(name):
				return errState
			}
			_, err = records.ReadValue()
			return err
		}
		records.visit = func(rec record) error {
			if rec.isWrapper {
				return nil
			}
			e, err := decodeEvent(rec.data)
			if err == nil {
				visit(e)
			}
			return err
		}
		err := records.readAll(f, text.FirstNonSpace, braceInFirstColumn)
		if errors.Is(err, errDigest) || errors.Is(err, errState) && f.InFolder {
			r.Notice(fmt.Sprintf("passing over %s: %v", f.Name, errors.Unwrap(err)))
			return nil
		}
		return err
	})
}

func braceInFirstColumn(line []byte) int { return bytes.IndexByte(line[:1], '{') }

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
	} else if json.Unmarshal(data, &inner) != nil { // --query prints bare strings
		return e, err
	}
	if inner == "" {
		return e, err
	}
	return event.Decode([]byte(inner))
}
