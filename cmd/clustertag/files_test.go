package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

// inFolderOfInputs changes to a folder that has each kind of input, and links to them.
func inFolderOfInputs(t *testing.T) {
	file := func(content string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(content)} }
	link := func(target string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
	}
	event := file(`{"detail-type": "Sweep", "source": "clustertag"}`)
	t.Chdir(t.TempDir())
	t.Setenv("CLUSTERTAG_CONFIG", "conf/tags.yaml")
	t.Setenv("AWS_CONFIG_FILE", "aws-config")
	err := os.CopyFS(".", fstest.MapFS{
		"conf/tags.yaml": file("tables: [{file: t.csv, match: {cluster: C}, labels: {Team: T}}]"), "conf/t.csv": file("C,T\na,web\n"), "aws-config": file("[default]\n"),
		"state/sub/a.json": file(`{"Reservations": [{"Instances": [{"InstanceId": "i-00000001", "Tags": [{"Key": "KubernetesCluster", "Value": "a"}]}]}]}`),
		"state/b.json":     link("../linked-state.json"), "linked-state.json": file(`{"Volumes": []}`),
		"events/a.json": event, "events/b.json": link("../linked-event.json"), "linked-event.json": event, "event.json": event, "stdin.json": event,
		"to-table": link("conf/t.csv"), "to-conf": link("conf"), "to-sub": link("state/sub"), "dangling": link("state/new.json"), "to-out": link("out.json"),
	})
	if err := errors.Join(err, os.Link("conf/t.csv", "hard")); err != nil {
		t.Fatal(err)
	}
}

func filesHere(t *testing.T) map[string]string {
	files := map[string]string{}
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var data []byte
			data, err = os.ReadFile(path)
			files[path] = string(data)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func replayAllInputs(t *testing.T, flags ...string) (exitCode int, output string) {
	stdin, err := os.Open("stdin.json")
	if err != nil {
		t.Fatal(err)
	}
	defer stdin.Close()
	var out strings.Builder
	a := &app{stdin: stdin, stdout: &out, stderr: &out}
	return a.run(t.Context(), append([]string{"replay", "events", "event.json", "-", "--state", "state"}, flags...)), out.String()
}

func TestNoOutputReachesAnInput(t *testing.T) {
	inFolderOfInputs(t)
	before := filesHere(t)
	for _, path := range strings.Fields(`conf/tags.yaml conf/t.csv aws-config to-table to-conf/t.csv hard stdin.json - event.json events/a.json linked-event.json
		state/sub/a.json state/new.json linked-state.json to-sub/new.json to-sub/../new.json dangling absent/out.json`) {
		for _, flags := range [][]string{{"--state-out", path}, {"--state-out", path, "--yes"}, {"--journal", path, "--yes"}} {
			if exitCode, out := replayAllInputs(t, flags...); exitCode != 1 || !strings.Contains(out, "error: "+flags[0]) {
				t.Errorf("%v: exit code %d and:\n%s", flags, exitCode, out)
			}
			if diff := cmp.Diff(before, filesHere(t)); diff != "" {
				t.Fatalf("%v changed files (-before +after):\n%s", flags, diff)
			}
		}
	}
}

func TestTwoOutputsCannotShareAFile(t *testing.T) {
	inFolderOfInputs(t)
	for _, journal := range []string{"out.json", "conf/../out.json", "to-out"} {
		if exitCode, out := replayAllInputs(t, "--yes", "--state-out", "out.json", "--journal", journal); exitCode != 1 || filesHere(t)["out.json"] != "" {
			t.Errorf("%s: exit code %d and:\n%s", journal, exitCode, out)
		}
	}
}

func TestOutputsBesideTheInputsAreWritten(t *testing.T) {
	inFolderOfInputs(t)
	for range 2 { // the second time, they exist
		if exitCode, out := replayAllInputs(t, "--yes", "--state-out", "to-conf/out.json", "--journal", "state.jsonl"); exitCode != 0 {
			t.Fatalf("exit code %d and:\n%s", exitCode, out)
		}
	}
	mustContain(t, filesHere(t)["conf/out.json"], `"web"`)
	mustContain(t, filesHere(t)["state.jsonl"], `"Team":"web"`)
}
