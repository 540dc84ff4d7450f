package input

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/report"
)

const (
	changeFields = `"account":"111122223333","region":"us-east-1","resource":"g {1}","type":"group","cluster":"a","tags":{"K":"né"},"previous":{"K":"old"},"propagate":["K"],"reason":"r","status":"written"`
	logLine      = `{"timestamp":"2026-01-15T09:00:00.5Z","level":"INFO","message":"tagged","requestId":"1","version":1,` + changeFields + "}"
	jsonReport   = `{"version":1,"applied":true,"changes":[{` + changeFields + `},{"status":"denied"}],"findings":[{"code":"denied"}],"summary":{}}`
)

var writeForms = map[string]string{
	"a report":          indented(jsonReport),
	"sorted by jq":      `{"applied":true,"changes":[{` + changeFields + `}],"version":1}`,
	"log lines":         `{"level":"WARN","message":"x"}` + "\n" + logLine + "\n" + `{"_aws":{},"Written":1}` + "\n",
	"aws logs tail":     "2026-01-15T09:00:00 2026/01/15/[$LATEST]0a START RequestId: 1\n2026-01-15T09:00:00 2026/01/15/[$LATEST]0a " + logLine + "\npanic({0x1, 0x2})\n",
	"--format json":     "2026-01-15T09:00:00 2026/01/15/[$LATEST]0a \n" + indented(logLine),
	"filter-log-events": indented(`{"events":[{"timestamp":1,"message":"START"},{"timestamp":2,"message":` + quoted(logLine+"\n") + `}],"searchedLogStreams":[]}`),
	"--output text":     "EVENTS\t37\t1768467600\t2026/01/15/[$LATEST]0a\t" + logLine + "\n\t1768467600\n",
	"--query":           indented("[" + quoted(logLine) + "]"),

	"Logs Insights' CSV":       "@timestamp,@message\n2026-01-15 09:00:00.000,START RequestId: 1\n2026-01-15 09:00:00.500," + csvCell(logLine) + "\n",
	"with more columns":        "message,@message,@logStream\ntagged," + csvCell(logLine) + ",2026/01/15/[$LATEST]0a\n",
	"saved by a spreadsheet":   "@timestamp;@message\n15.01.2026 09:00;" + csvCell(logLine) + "\n;\n",
	"with a title and spaces":  "My export\n\n @timestamp , @message \n2026-01-15, " + csvCell(logLine) + "\n",
	"the console's CSV":        "timestamp,message\n1768467600500," + csvCell(logLine+"\n") + "\n",
	"Logs Insights' JSON":      indented(`[{"@timestamp":"2026-01-15 09:00:00.500","@message":` + logLine + `},{"@message":"END"}]`),
	"with the message as text": indented(`[{"@message":` + quoted(logLine) + `}]`),
	"get-query-results":        indented(queryResults(1, "Complete")),
}

func csvCell(s string) string { return `"` + strings.ReplaceAll(s, `"`, `""`) + `"` }

// queryResults has one result.
func queryResults(matched int, status string) string {
	return fmt.Sprintf(`{"results":[[{"field":"@message","value":%s},{"field":"@ptr","value":"x"}]],"statistics":{"recordsMatched":%d.0},"status":%q}`,
		quoted(logLine), matched, status)
}

func readWrites(file string) (changes []report.Change, r result) {
	changes = r.reader(strings.NewReader(file)).Writes(context.Background(), []string{"-"})
	return changes, r
}

func TestEveryFormOfWritesGivesTheSameResult(t *testing.T) {
	want := []report.Change{{
		Account: awstest.AccountID, Region: awstest.Region, Resource: "g {1}", Type: "group", Cluster: "a",
		Tags: awstest.Tags("K=né"), Previous: awstest.Tags("K=old"), Propagate: []string{"K"}, Reason: "r", Status: report.Written,
	}}
	for form, clean := range writeForms {
		for encoding, file := range savedAs(clean) {
			got, r := readWrites(file)
			if diff := cmp.Diff(want, got); diff != "" || r.errors != nil || r.notices != nil {
				t.Errorf("%s, %s: %+v\n%s", form, encoding, r, diff)
			}
		}
	}
}

func TestUndoWarnsIfItsInputMayNotHoldAllWrites(t *testing.T) {
	logEvents := `{"events":[{"message":` + quoted(logLine) + `}],`
	for _, c := range []struct {
		name, file, warning string
		changes             int
	}{
		{"filter-log-events with a token", logEvents + `"nextToken":"t"}`, "is one page of several", 1},
		{"--max-items", logEvents + `"NextToken":"t"}`, "is one page of several", 1},
		{"a token in text output", "EVENTS\t" + logLine + "\nNEXTTOKEN\tt\n", "is one page of several", 1},
		{"get-log-events", logEvents + `"nextForwardToken":"f/1"}`, "may be one page of several", 1},
		{"a query at its limit", queryResults(7, "Complete"), "has 1 of the query's 7 results", 1},
		{"a query that still runs", queryResults(1, "Running"), `status is "Running"`, 1},
		{"an export at the console's limit", "@message\n" + strings.Repeat(csvCell(logLine)+"\n", 1000), "exactly 1000 rows", 1},
		{"a truncated answer", strings.Replace(jsonReport, "{", `{"truncated":true,`, 1), "is a truncated report", 1},
		{"a dry run's log", strings.NewReplacer("tagged", "would tag", "written", "planned").Replace(logLine), "holds only a dry run", 0},
		{"a dry run's report", strings.NewReplacer("true", "false", "written", "planned").Replace(jsonReport), "holds only a dry run", 0},
		{"a log without writes", `{"level":"WARN","message":"x"}`, "records no write", 0},
		{"a torn last line", logLine + "\n" + logLine[:150], "has lines that could not be read", 1},
		{"the end of a line", logLine[40:120] + "\n" + logLine, "has lines that could not be read", 1},
		{"a cell that was cut", "@message\n" + csvCell(logLine[:150]) + "\n" + csvCell(logLine), "has lines that could not be read", 1},
	} {
		if got, r := readWrites(c.file); len(got) != c.changes || len(r.notices) != 1 || !strings.Contains(r.notices[0], c.warning) {
			t.Errorf("%s: got %d changes and %+v", c.name, len(got), r)
		}
	}
}

func TestAnIntentCountsAsWrittenUnlessItWasRefused(t *testing.T) {
	const intent = `{"message":"intent","intent":"A","version":1,"account":"111122223333","region":"us-east-1","tags":{"K":"né"},` +
		`"resources":[{"resource":"g {1}","type":"group","cluster":"a"},{"resource":"h","type":"group","cluster":"a"}]}` + "\n"
	for outcome, want := range map[string]int{
		"": 2,
		strings.Replace(logLine, "{", `{"intent":"A",`, 1):   2,
		`{"message":"unconfirmed","intent":"A","version":1}`: 2,
		`{"message":"refused","intent":"B","version":1}`:     2,
		`{"message":"refused","intent":"A","version":1}`:     0,
	} {
		for _, file := range []string{intent + outcome, outcome + "\n" + intent + intent} {
			if got, r := readWrites(file); len(got) != want || r.errors != nil {
				t.Errorf("%s: got %+v and %v, want %d changes", file, got, r.errors, want)
			}
		}
	}
}

func TestATornLineOfAJournalIsNoError(t *testing.T) {
	var written strings.Builder
	change := report.Change{Account: awstest.AccountID, Region: awstest.Region, Resource: "g", Type: "group", Tags: awstest.Tags("K=né"), Status: report.Written}
	call, err := report.BeginCall(t.Context(), report.NewLogHandler(&written), []report.Change{change})
	if err != nil {
		t.Fatal(err)
	}
	call.End(t.Context(), nil, false)
	whole := written.String()
	intent, outcome, _ := strings.Cut(whole, "\n")
	laterRun := strings.NewReplacer(`"intent":"`, `"intent":"later`, `"g"`, `"h"`).Replace(whole)
	for _, c := range []struct {
		before, line string
		writes       int
	}{{"", intent, 0}, {whole, intent, 1}, {intent + "\n", strings.TrimSpace(outcome), 1}} {
		for length := 1; length < len(c.line); length++ {
			torn := c.line[:length]
			for after, more := range map[string]int{"": 0, "\n": 0, "\r\n\r\n": 0, "\n" + laterRun: 1, "\n" + intent[:length%len(intent)] + "\n" + laterRun: 1} {
				got, r := readWrites(c.before + torn + after)
				notices := strings.Join(r.notices, "\n")
				if len(got) != c.writes+more || r.errors != nil || !strings.Contains(notices, "did not finish") || strings.Contains(notices, "could not be read") {
					t.Fatalf("%q: got %d changes and %+v", torn+after, len(got), r)
				}
			}
		}
	}
	for name, file := range map[string]string{
		"an outcome without any intent":                outcome[:150] + "\n" + whole,
		"an intent that was cut in the function's log": strings.Replace(intent, `"intent":`, `"requestId":"1","intent":`, 1)[:150] + "\n" + whole,
		"a broken report":                              "{\n  \"version\": 1,\n  ?\n}\n" + whole,
		"a whole intent that is not JSON":              whole + strings.Replace(intent, `"tags":`, `"tags"`, 1),
		"a torn line of the first release":             logLine + "\n" + logLine[:30],
	} {
		if got, r := readWrites(file); len(got) != 1 || len(r.errors) != 1 {
			t.Errorf("%s: got %d changes and %+v", name, len(got), r)
		}
	}
}

func TestLogLinesAreOrderedByTime(t *testing.T) {
	got, _ := readWrites(strings.NewReplacer("09:00", "10:00", "né", "later").Replace(logLine) + "\n" + logLine)
	if len(got) != 2 || got[1].Tags["K"] != "later" {
		t.Errorf("got %+v", got)
	}
}

func TestUndoTakesNothingThatItCannotTrust(t *testing.T) {
	edit := func(s, from, to string) string { return strings.Replace(s, from, to, 1) }
	for file, want := range map[string]string{
		"":                                "neither a JSON report",
		"Cluster a\n  + K = v\n":          "neither a JSON report",
		edit(jsonReport, "old", "Zo\xeb"): "invalid UTF-8",
		edit(indented(jsonReport), "old", "Zo\xeb"):                             "invalid UTF-8",
		edit(logLine, "old", "Zo\xeb"):                                          "invalid UTF-8",
		edit(jsonReport, `"group"`, `"subnet"`):                                 `"subnet" is a kind of resource that is not supported`,
		edit(jsonReport, `{"status":"denied"}`, `{}`):                           "record 2: unknown status",
		edit(edit(jsonReport, `"version":1`, `"version":2`), "written", "done"): "unknown version",
		one:                             "neither a JSON report",
		jsonReport[:len(jsonReport)-20]: "truncated",
		edit(jsonReport, `"version":1`, `"version":2`):       "unknown version",
		edit(logLine, `"version":1`, `"version":2`):          "unknown version",
		edit(jsonReport, `"reason"`, `"undo":true,"reason"`): "the report of an undo",
		edit(jsonReport, `"group"`, `"instance"`):            `record 1: "g {1}" is not an EC2 instance id`,
		edit(jsonReport, `"written"`, `"Written"`):           "unknown status",
		edit(logLine, "111122223333", ""):                    "not an account",
		edit(logLine, `"K"`, `"karpenter.sh/x"`):             "cannot have made this change",
	} {
		if got, r := readWrites(file); len(got) > 0 || len(r.errors) != 1 || !strings.Contains(r.errors[0], want) {
			t.Errorf("%q: got %v and %v, want %q", file, got, r.errors, want)
		}
	}
}

func TestAnEndlessBadReportIsRefusedAtItsFirstFault(t *testing.T) {
	for _, c := range []struct{ list, repeated, want string }{
		{list: "changes", repeated: "0,", want: "stdin:1: record 1: 0 is not a change"},
		{list: "changes", repeated: "{},", want: `stdin:1: record 1: unknown status ""`},
		{list: "findings", repeated: "0,", want: "stdin:1: record 1: findings cannot hold 0"},
	} {
		var r result
		file := io.MultiReader(strings.NewReader(`{"version":1,"applied":true,"`+c.list+`":[`), endless(c.repeated))
		if got := r.reader(file).Writes(t.Context(), []string{"-"}); len(got) > 0 || !slices.Equal(r.errors, []string{c.want}) {
			t.Errorf("got %v and %q, want %q", got, r.errors, c.want)
		}
	}
}

func TestChangesOutsideAReportAreNotUndone(t *testing.T) {
	if got, _ := readWrites(`{"changes":[{` + changeFields + `}]}` + "\n" + `{"version":1,"applied":true,"changes":[]}`); len(got) > 0 {
		t.Errorf("got %+v", got)
	}
}

func FuzzUndoFiles(f *testing.F) {
	for _, file := range writeForms {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file string) {
		changes, _ := readWrites(file)
		for _, c := range changes {
			if written, err := report.WasWritten(c); !written || err != nil {
				t.Fatalf("accepted %+v", c)
			}
		}
	})
}
