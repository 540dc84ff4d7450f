package report

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/clustertag/clustertag/pkg/resource"
)

func parseAll(t *testing.T, log string) (lines []*Line) {
	t.Helper()
	for data := range strings.Lines(log) {
		line, err := ParseLine([]byte(data))
		if err != nil || line.Timestamp.IsZero() || len(data) > 256<<10 {
			t.Fatalf("got %v for %d bytes: %.200s", err, len(data), data)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestEachKindOfLineIsParsedAsItWasWritten(t *testing.T) {
	var out strings.Builder
	log := slog.New(NewLogHandler(&out)).With("requestId", "1")
	at := Change{Account: "111122223333", Region: "eu-west-1"}
	intended := Change{
		Account: at.Account, Region: at.Region, Resource: "nodes", Type: resource.Group, Cluster: "a", Status: Written,
		Tags: resource.Tags{"Team": "Zoë"}, Previous: resource.Tags{"Team": "old"}, Propagate: []string{"Team"},
	}
	written := intended
	written.Reason = "has the cluster key"
	call, err := BeginCall(t.Context(), log.Handler(), []Change{written})
	if err != nil {
		t.Fatal(err)
	}
	call.End(t.Context(), nil, false)
	call.End(t.Context(), errors.New("no"), false)
	(&Report{Findings: []Finding{{at.Account, at.Region, "a", resource.Denied, "why"}, {at.Account, at.Region, "b", resource.Denied, "why"}}}).Log(t.Context(), log)
	started, decisions := time.Date(2026, 1, 15, 9, 0, 0, 0, time.UTC), []Decision{{Verdict: Verdict{Result: ToChange}, Resources: []string{"nodes"}}}
	Examination{Account: at.Account, Region: at.Region, Started: started, Decisions: decisions}.Log(t.Context(), log)
	LogSwept(t.Context(), log, resource.Place{Account: at.Account, Region: at.Region}, Summary{Examined: 1})

	got := parseAll(t, out.String())
	intent := got[0].Intent
	want := []*Line{
		{RequestID: "1", Message: Intent, Intent: intent, Change: Change{Account: at.Account, Region: at.Region, Tags: written.Tags}, Intended: []Change{intended}},
		{RequestID: "1", Message: Tagged, Intent: intent, Change: written},
		{RequestID: "1", Message: Refused, Intent: intent, Error: "no"},
		{RequestID: "1", Message: "a and 1 more: why", Change: at, Code: resource.Denied, Resources: []string{"a", "b"}},
		{RequestID: "1", Message: Examined, Change: at, Started: started, Decisions: decisions},
		{RequestID: "1", Message: Swept, Change: at},
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(Line{}, "Timestamp")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestALongListIsSplitIntoLinesThatCloudWatchTakes(t *testing.T) {
	const count = 3000
	var changes []Change
	var decisions []Decision
	var findings []Finding
	for n := range count {
		name := fmt.Sprint(n, strings.Repeat("ë", 250))
		changes = append(changes, Change{Resource: name})
		decisions = append(decisions, Decision{Resources: []string{name}})
		findings = append(findings, Finding{Resource: name, Code: resource.Denied})
	}
	var out strings.Builder
	log := slog.New(NewLogHandler(&out))
	if _, err := BeginCall(t.Context(), log.Handler(), changes); err != nil {
		t.Fatal(err)
	}
	Examination{Decisions: decisions}.Log(t.Context(), log)
	(&Report{Findings: findings}).Log(t.Context(), log)
	var intended, decided int
	for _, line := range parseAll(t, out.String()) {
		intended += len(line.Intended)
		decided += len(line.Decisions)
	}
	if intended != count || decided != count {
		t.Errorf("the lines have %d changes and %d decisions, want %d of each", intended, decided, count)
	}
}

func TestALineThatCannotBeTrustedIsRefused(t *testing.T) {
	for line, want := range map[string]string{
		`START RequestId: 1`:                                              ErrNotLine.Error(),
		`{"timestamp":1,"message":"START"}`:                               ErrNotLine.Error(),
		`{"message":"examined","version":2}`:                              "unknown version",
		`{"message":"refused","version":1}`:                               "lacks the id of its intent",
		`{"message":"tagged","version":1,"timestamp":"yesterday"}`:        `cannot read the line "tagged"`,
		`{"message":"intent","version":1,"intent":"A"}`:                   `cannot read the line "intent"`,
		`{"level":"WARN","message":"x","code":"denied","resources":true}`: `cannot read the line "x"`,
	} {
		if _, err := ParseLine([]byte(line)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}
