package input

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/state"
)

func trailRecord(group string) string {
	return `{"eventSource":"autoscaling.amazonaws.com","eventName":"CreateAutoScalingGroup","requestParameters":{"autoScalingGroupName":"` + group + `"}}`
}

var one, two = trailRecord("one"), trailRecord("twö")

func quoted(s string) string {
	data, _ := json.Marshal(s)
	return string(data)
}

func indented(s string) string {
	var b bytes.Buffer
	_ = json.Indent(&b, []byte(s), "", "  ")
	return b.String()
}

func zipped(s string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, s)
	_ = w.Close()
	return b.String()
}

// savedAs returns a file as different systems save it.
func savedAs(s string) map[string]string {
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(s)
	return map[string]string{
		"clean": s, "BOM": "\ufeff" + s, "UTF-16": little, "big-endian UTF-16": big, "gzip": zipped(s), "gzip of UTF-16": zipped(little),
		"CRLF and blank lines": "\r\n" + strings.ReplaceAll(s, "\n", "\r\n\r\n") + "\r\n",
	}
}

type result struct{ groups, errors, notices []string }

func (r *result) reader(stdin io.Reader) Reader {
	return Reader{
		Stdin: stdin, IsStateField: state.IsField,
		Fail:   func(err error) { r.errors = append(r.errors, err.Error()) },
		Notice: func(s string) { r.notices = append(r.notices, s) },
	}
}

func readEvents(stdin io.Reader, paths ...string) (r result) {
	r.reader(stdin).Events(context.Background(), paths, func(e event.Event) { r.groups = append(r.groups, e.Targets.Values(resource.Group, resource.ByID)...) })
	return r
}

var eventForms = map[string]string{
	"lines":         one + "\n" + two + "\n",
	"objects":       indented(one) + "\n" + indented(two),
	"an array":      indented("[" + one + "," + two + "]"),
	"a log file":    `{"Records":[` + one + "," + two + "]}",
	"joined logs":   `{"Records":[` + one + `]}{"Records":[]}{"Records":[` + two + "]}",
	"slurped logs":  `[{"Records":[` + one + `]},{"Records":[` + two + "]}]",
	"lookup-events": indented(`{"Events":[{"EventName":"x","EventSource":"y","EventTime":1.5,"CloudTrailEvent":` + quoted(one) + `},{"EventName":"x","CloudTrailEvent":` + quoted(two) + `}],"NextToken":"t"}`),
	"--query":       "[" + quoted(one) + "," + quoted(two) + "]",
	"an SQS batch":  awstest.Batch(awstest.Now().CreateGroup("one"), awstest.Now().CreateGroup("twö")),
	"dead letters":  indented(`{"Messages":[{"MessageId":"1","Body":` + quoted(one) + `},{"Body":` + quoted(two) + "}]}"),
}

func TestEveryFormOfEventsGivesTheSameResult(t *testing.T) {
	for form, clean := range eventForms {
		for encoding, file := range savedAs(clean) {
			if r := readEvents(iotest.HalfReader(strings.NewReader(file)), "-"); !slices.Equal(r.groups, []string{"one", "twö"}) || r.errors != nil {
				t.Errorf("%s, %s: got %+v", form, encoding, r)
			}
		}
	}
}

func TestABadRecordIsNamedAndTheOthersAreRead(t *testing.T) {
	for file, want := range map[string]string{
		one + "\n" + one[:40] + "\n" + two:                                                       "stdin:2:41: not valid JSON",
		one + "\n" + `{"a":` + "\n" + two:                                                        "stdin:2: the file is truncated",
		one + "\nhello\n" + two:                                                                  "stdin:2:1: not valid JSON",
		one + "\n" + trailRecord("Zo\xeb") + "\n" + two:                                          "invalid UTF-8",
		one + "\n42\n" + two:                                                                     "stdin:2: neither",
		"[" + one + ",\n{},\n" + two + "]":                                                       "stdin:2: record 2: neither",
		awstest.Batch(one, "garbage", two):                                                       "stdin:1: record 2: not valid JSON",
		`{"Records":[` + one + "," + two + "," + one[:40]:                                        "truncated",
		zipped(one + "\n" + two + "\n")[:len(zipped(one+"\n"+two+"\n"))-4]:                       "gzip file is truncated",
		one + "\n" + `{"a":` + strings.Repeat("[", 200) + strings.Repeat("]", 200) + "}\n" + two: "stdin:2: the event is nested deeper",
		one + "\n" + `{"a":"` + strings.Repeat("x", event.MaxSize+1<<20) + "\"}\n" + two:         "stdin:2: the record is larger than the limit of 8 MB",
	} {
		r := readEvents(strings.NewReader(file), "-")
		if !slices.Equal(r.groups, []string{"one", "twö"}) || len(r.errors) != 1 || !strings.Contains(r.errors[0], want) {
			t.Errorf("want %q, got %+v", want, r)
		}
	}
}

type endless string

func (e endless) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat(string(e), len(p)/len(e))), nil
}

func TestBadFilesAreRefused(t *testing.T) {
	for want, file := range map[string]io.Reader{
		"the file is empty":             strings.NewReader(" \n"),
		"Download as JSON":              strings.NewReader("User name,AWS access key,Event time,Event source,Event name\nx,y,z,ec2,RunInstances\n"),
		"--output json":                 strings.NewReader("Events:\n- EventName: RunInstances\n"),
		"UTF-16 with a byte order mark": strings.NewReader("{\x00}\x00"),
		"give it to --state":            strings.NewReader(`{"Reservations":[]}`),
		"gave up after 1000":            endless("{}"),
		"no record in 64 MB":            endless(" "),
		"stdin:1: the disk is gone":     iotest.ErrReader(fmt.Errorf("the disk is gone")),
	} {
		if r := readEvents(file, "-"); len(r.errors) == 0 || !strings.Contains(r.errors[len(r.errors)-1], want) {
			t.Errorf("want %q, got %.300v", want, r.errors)
		}
	}
}

func TestAFolderGivesOnlyItsEvents(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"CloudTrail/us-east-1/2026/01/15/a.json.gz": zipped(`{"Records":[` + one + "]}"),
		"CloudTrail-Digest/us-east-1/d.json.gz":     zipped(`{"awsAccountId":"1","digestStartTime":"x","logFiles":[]}`),
		"account/state.json":                        `{"Volumes":[]}`,
		"b.json":                                    "", "c.JSON": two, "README.md": "x", "photo.png": "x", ".git/x.json": "x",
	} {
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(content), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	r := readEvents(nil, filepath.Join(dir, "absent.json"), dir)
	if !slices.Equal(r.groups, []string{"one", "twö"}) || len(r.errors) != 2 || len(r.notices) != 3 {
		t.Errorf("got %+v", r)
	}
}

func FuzzEventFiles(f *testing.F) {
	for _, file := range eventForms {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file string) {
		whole, trickled := readEvents(strings.NewReader(file), "-"), readEvents(iotest.OneByteReader(strings.NewReader(file)), "-")
		if !slices.Equal(whole.groups, trickled.groups) || len(whole.errors) != len(trickled.errors) {
			t.Fatalf("read at once it gives %+v, and byte by byte %+v", whole, trickled)
		}
	})
}
