package handler

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/report"
)

// writesIn reads a log as undo does.
func writesIn(t *testing.T, log []byte) []report.Change {
	t.Helper()
	var r report.JournalReader
	for data := range bytes.Lines(log) {
		line, err := report.ParseLine(data)
		if err == nil {
			err = r.Add(line)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	changes, _ := r.Changes()
	return changes
}

func TestUndoLearnsOfEveryWriteThatMayHaveBeenMadeAndOfNoOther(t *testing.T) {
	for code, want := range map[string]int{"UnauthorizedOperation": 0, "RequestLimitExceeded": 0, "NotInAnyList": 0, "InternalError": 2} {
		f := newFixture(1)
		f.account.Before = func(_ context.Context, c awstest.Call) error {
			if len(c.Resources) == 0 {
				return nil
			}
			return awstest.Error(code, "")
		}
		failures(t.Context(), t, f.Handler, awstest.Batch(launch(0)))
		equal(t, "writes after "+code, want, len(writesIn(t, f.log.Bytes())))
	}
}

func TestTheIntentIsLoggedBeforeTheCall(t *testing.T) {
	f, logged := newFixture(1), -1
	f.account.Before = func(_ context.Context, c awstest.Call) error {
		if len(c.Resources) > 0 {
			logged = len(writesIn(t, f.log.Bytes()))
		}
		return nil
	}
	failures(t.Context(), t, f.Handler, awstest.Batch(launch(0)))
	equal(t, "writes in the log during the call", 2, logged)
	equal(t, "and after it", 2, len(writesIn(t, f.log.Bytes())))
}

type brokenLog struct{}

func (brokenLog) Write([]byte) (int, error) { return 0, errors.New("broken") }

func TestNothingIsWrittenWithoutALog(t *testing.T) {
	f := newFixture(1)
	f.Output = brokenLog{}
	equal(t, "failures", []string{"0"}, failures(t.Context(), t, f.Handler, awstest.Batch(launch(0))))
	equal(t, "tagged", 0, tagged(f.account))
}

func TestAnUnlistedErrorIsAWarningAndIsNotRetried(t *testing.T) {
	f := newFixture(2)
	f.account.Before = awstest.Policy{Code: "NotInAnyList", Denies: func(id, _, _ string) bool { return id == awstest.VolumeID(1) }}.Check
	equal(t, "failures", nil, failures(t.Context(), t, f.Handler, awstest.Batch(launch(0), launch(1))))
	equal(t, "tagged", 3, tagged(f.account))
	equal(t, "warnings", 1, strings.Count(f.log.String(), `"level":"WARN"`))
}

func TestALaunchAddsOneLineAndASweepOnlyItsCounts(t *testing.T) {
	examinedLines := func(f fixture) (lines []string) {
		for line := range strings.Lines(f.log.String()) {
			if strings.Contains(line, `"message":"examined"`) {
				lines = append(lines, line)
			}
		}
		return lines
	}
	for nodes, want := range map[int]int{1: 1, 1000: 1, 4000: 3} {
		f := newFixture(nodes)
		failures(t.Context(), t, f.Handler, awstest.Batch(awstest.Now().RunInstances(awstest.InstanceIDs(0, nodes)...)))
		lines := examinedLines(f)
		equal(t, "lines", want, len(lines))
		equal(t, "volumes in them", nodes, strings.Count(strings.Join(lines, ""), `"vol-`))
		t.Logf("%d nodes: %d bytes of %d", nodes, len(strings.Join(lines, "")), f.log.Len())

		f.log.Reset()
		failures(t.Context(), t, f.Handler, awstest.Batch(awstest.Sweep(awstest.AccountID, awstest.Region)))
		equal(t, "lines of a sweep that finds nothing: its counts, and the metrics", 2, strings.Count(f.log.String(), "\n"))
		equal(t, "ids in them", false, strings.Contains(f.log.String(), "i-0"))
	}
}
