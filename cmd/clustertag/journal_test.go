package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clustertag/clustertag/internal/awstest"
)

// runCommand runs the command in this process.
func runCommand(t *testing.T, wantCode int, args ...string) (stderr string) {
	t.Helper()
	var out, errs strings.Builder
	if code := (&app{stdout: &out, stderr: &errs}).run(t.Context(), args); code != wantCode {
		t.Fatalf("%v: the exit code is %d, want %d\n%s%s", args, code, wantCode, &out, &errs)
	}
	return errs.String()
}

// expectUndoRestores runs write, and then, in a shell, the undo command that it printed.
func expectUndoRestores(t *testing.T, account *awstest.Account, write func() (stderr string)) {
	t.Helper()
	before := account.Tags()
	stderr := write()
	command := regexp.MustCompile("to take this run back: (.*)").FindStringSubmatch(stderr)
	if command == nil || cmp.Equal(before, account.Tags()) {
		t.Fatalf("nothing was written, or no journal was named:\n%s", stderr)
	}
	if out, err := exec.Command("sh", "-c", command[1]).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command[1], err, out)
	}
	if diff := cmp.Diff(before, account.Tags()); diff != "" {
		t.Errorf("after undo (-want +got):\n%s", diff)
	}
}

func TestARunWithTextOutputCanBeUndone(t *testing.T) {
	account := new(awstest.Builder).Nodes("g", "a", 0, 3, "Team=old").Build()
	serve(t, account)
	sweep := []string{"sweep", "--yes", "--cloud-labels", "Team=new", "--overwrite", "Team"}
	expectUndoRestores(t, account, func() string { return runCommand(t, 0, sweep...) })

	chosen := filepath.Join(t.TempDir(), "it's $MINE.jsonl")
	expectUndoRestores(t, account, func() string {
		runCommand(t, 0, append(sweep, "--journal", chosen)...)
		return runCommand(t, 0, "sweep", "--yes", "--cloud-labels", "Second=run", "--journal", chosen)
	})
}

func TestARunThatIsKilledDuringACallCanBeUndone(t *testing.T) {
	account := awstest.Clusters(3, 30).Build()
	serve(t, account)
	process := make(chan *os.Process, 1)
	account.After = func(_ context.Context, c awstest.Call) error {
		if c.Action == "ec2:CreateTags" && len(process) > 0 {
			return (<-process).Kill()
		}
		return nil
	}
	expectUndoRestores(t, account, func() string {
		var stderr strings.Builder
		cmd := exec.Command("clustertag", "sweep", "--yes")
		cmd.Stderr = &stderr
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		process <- cmd.Process
		if cmd.Wait() == nil {
			t.Fatal("the run was not killed")
		}
		return stderr.String()
	})
}

// Ctrl-C on "sweep -o json | tee f" ends tee first, so the report is lost.
func TestARunWhoseOutputPipeIsClosedCanBeUndone(t *testing.T) {
	account := awstest.Clusters(1, 3).Build()
	serve(t, account)
	expectUndoRestores(t, account, func() string {
		r, w, err := os.Pipe()
		if err != nil || r.Close() != nil {
			t.Fatal("no pipe:", err)
		}
		defer w.Close()
		var stderr strings.Builder
		cmd := exec.Command("clustertag", "sweep", "--yes", "-o", "json")
		cmd.Stdout, cmd.Stderr = w, &stderr
		if cmd.Run() == nil {
			t.Fatal("the report was printed")
		}
		return stderr.String()
	})
}

func TestAWriteWhoseAnswerIsLostCanBeUndone(t *testing.T) {
	for name, attempts := range map[string]string{"with no retry": "1", "though the SDK's retry is refused": "2"} {
		t.Run(name, func(t *testing.T) {
			account := awstest.Clusters(1, 1).Build()
			serve(t, account)
			t.Setenv("AWS_MAX_ATTEMPTS", attempts)
			var lost atomic.Bool
			account.Before = func(_ context.Context, c awstest.Call) error {
				if c.Action == "ec2:CreateTags" && lost.Load() {
					return awstest.Error("UnauthorizedOperation", "")
				}
				return nil
			}
			account.After = func(_ context.Context, c awstest.Call) error {
				if c.Action == "ec2:CreateTags" && !lost.Swap(true) {
					return awstest.Error("InternalError", "")
				}
				return nil
			}
			expectUndoRestores(t, account, func() string { return runCommand(t, 1, "sweep", "--yes") })
		})
	}
}

func TestNothingIsWrittenIfTheChosenJournalCannotBe(t *testing.T) {
	account := awstest.Clusters(1, 3).Build()
	serve(t, account)
	before, config := account.Tags(), awstest.File(t, "tags.yaml", "defaultName: true")
	paths := []string{filepath.Join(t.TempDir(), "absent", "journal"), t.TempDir(), config, "-"}
	if _, err := os.Stat("/dev/full"); err == nil {
		paths = append(paths, "/dev/full") // it opens, and then takes no line
	}
	for _, path := range paths {
		stderr := runCommand(t, 1, "sweep", "--yes", "--config", config, "--journal", path)
		if !strings.Contains(stderr, "error: --journal") || !cmp.Equal(before, account.Tags()) {
			t.Errorf("%s: the account has %v after:\n%s", path, account.Tags(), stderr)
		}
	}
}

func TestNothingIsWrittenIfTheDefaultJournalCannotBeMade(t *testing.T) {
	account := awstest.Clusters(1, 1).Build()
	serve(t, account)
	t.Setenv("XDG_STATE_HOME", awstest.File(t, "not-a-folder", ""))
	before := account.Tags()
	runCommand(t, 0, "sweep")
	mustContain(t, runCommand(t, 1, "sweep", "--yes"), "cannot make the journal", "--journal FILE")
	if !cmp.Equal(before, account.Tags()) {
		t.Errorf("the account has %v", account.Tags())
	}
	mustContain(t, runCommand(t, 0, "sweep", "--yes", "--journal", os.DevNull, "--config", os.DevNull), "keeps no journal")
	if got := account.Tags()[awstest.VolumeID(0)].String(); got != "kubernetes.io/cluster/c0=owned" {
		t.Errorf("the volume has %s", got)
	}
}

// The limit on a file's size stands in for a full disk. Each limit tears another line.
func TestARunStopsWhenItsDefaultJournalIsFullAndCanBeUndone(t *testing.T) {
	for _, blocks := range []string{"2", "3", "4", "5", "6", "7"} {
		account := awstest.Clusters(20, 20).Build()
		serve(t, account)
		before := account.Tags()
		out, err := exec.Command("sh", "-c", `ulimit -f "$0" && exec clustertag sweep --yes`, blocks).CombinedOutput()
		if err == nil || !strings.Contains(string(out), "error: the journal: ") || !strings.Contains(string(out), "its intent could not be recorded") {
			t.Fatalf("got %v and:\n%s", err, out)
		}
		if cmp.Equal(before, account.Tags()) || len(account.Tags()[awstest.VolumeID(19)]) > 0 {
			t.Errorf("want some tags but not all, got %v", account.Tags())
		}
		path := regexp.MustCompile("the journal is (.*?);").FindSubmatch(out)[1]
		runCommand(t, 0, "sweep", "--yes", "--journal", string(path)) // so that the torn line is in the middle
		if stderr := runCommand(t, 0, "undo", string(path), "--yes"); strings.Contains(stderr, "warning") {
			t.Errorf("got:\n%s", stderr)
		}
		if diff := cmp.Diff(before, account.Tags()); diff != "" {
			t.Errorf("after undo (-want +got):\n%s", diff)
		}
	}
}

func TestARunThatWritesNothingLeavesNoJournal(t *testing.T) {
	serve(t, awstest.Clusters(1, 1).Build())
	runCommand(t, 0, "sweep")
	runCommand(t, 0, "sweep", "--yes", "--cluster", "other")
	if left, err := os.ReadDir(filepath.Join(os.Getenv("XDG_STATE_HOME"), "clustertag")); len(left) > 0 || err != nil {
		t.Errorf("got %v and %v", left, err)
	}
}

func TestTheJournalOfAnUndoCannotBeUndone(t *testing.T) {
	serve(t, awstest.Clusters(1, 1).Build())
	written, undone := filepath.Join(t.TempDir(), "written"), filepath.Join(t.TempDir(), "undone")
	runCommand(t, 0, "sweep", "--yes", "--journal", written)
	runCommand(t, 0, "undo", written, "--yes", "--journal", undone)
	if stderr := runCommand(t, 1, "undo", undone, "--yes"); !strings.Contains(stderr, "the report of an undo, or its journal") {
		t.Errorf("got:\n%s", stderr)
	}
}

func TestExhaustiveReachesWhatAnOrdinaryRunSetsAside(t *testing.T) {
	account := awstest.Clusters(1, 10).Build()
	serve(t, account)
	allowed := awstest.VolumeID(3) // the samples are 0, 2, 4, 6 and 9
	account.Before = awstest.Policy{Code: "UnauthorizedOperation", Denies: func(id, _, _ string) bool { return id != allowed }}.Check
	for _, c := range []struct {
		flag string
		want int
	}{{"--exhaustive=false", 0}, {"--exhaustive", 1}} {
		runCommand(t, 0, "sweep", "--yes", c.flag)
		if got := account.Tags()[allowed]; len(got) != c.want {
			t.Errorf("%s: the volume has %s", c.flag, got)
		}
	}
}
