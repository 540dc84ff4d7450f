package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/snapshot"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"clustertag": main}) }

// scripts runs testscript files in a folder that has the samples and examples.
// Nothing listens at the AWS endpoint that they are given.
func scripts(t *testing.T, params testscript.Params) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	params.Setup = func(env *testscript.Env) error {
		env.Vars = append(env.Vars, awstest.Environment("http://127.0.0.1:9")...)
		env.Vars = append(env.Vars, "AWS_MAX_ATTEMPTS=1", "GORACE=atexit_sleep_ms=0", "S=--state=events/account")
		for _, dir := range []string{"events", "examples"} {
			if err := os.CopyFS(filepath.Join(env.WorkDir, dir), os.DirFS(filepath.Join(root, dir))); err != nil {
				return err
			}
		}
		return nil
	}
	params.Cmds = map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "tags": hasTags}
	testscript.Run(t, params)
}

// exits CODE ARG... runs clustertag, and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec("clustertag", args[1:]...); err != nil {
		code, _ = strconv.Atoi(strings.TrimPrefix(err.Error(), "exit status "))
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// tags FILE SUFFIX TAGS checks the tags, but for AWS's own, of the resource in a
// state file whose id has the suffix.
func hasTags(ts *testscript.TestScript, _ bool, args []string) {
	account, err := snapshot.Load(ts.MkAbs(args[0]))
	ts.Check(err)
	for id, got := range (&awstest.Account{Account: account}).Tags() {
		if strings.HasSuffix(id, args[1]) {
			for key := range got {
				if strings.HasPrefix(key, "aws:") {
					delete(got, key)
				}
			}
			if want := awstest.Tags(args[2]); got.String() != want.String() {
				ts.Fatalf("%s has %s, want %s", id, got, want)
			}
			return
		}
	}
	ts.Fatalf("no id ends in %s", args[1])
}

func TestScripts(t *testing.T) { scripts(t, testscript.Params{Dir: "testdata"}) }
