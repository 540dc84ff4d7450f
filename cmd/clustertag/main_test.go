package main

import (
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/clustertag/clustertag/internal/awstest"
)

func TestMain(m *testing.M) {
	awstest.Seed(200)
	testscript.Main(m, map[string]func(){"clustertag": main})
}

// scripts runs testscript files in a folder that has the samples and examples.
// Nothing listens at the AWS endpoint that they are given.
func scripts(t *testing.T, params testscript.Params) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	params.Setup = func(env *testscript.Env) error {
		env.Vars = append(env.Vars, awstest.Environment("http://127.0.0.1:9")...)
		env.Vars = append(env.Vars, "AWS_MAX_ATTEMPTS=1", "GORACE=atexit_sleep_ms=0")
		for _, dir := range []string{"events", "examples"} {
			if err := os.CopyFS(filepath.Join(env.WorkDir, dir), os.DirFS(filepath.Join(root, dir))); err != nil {
				return err
			}
		}
		return nil
	}
	params.Cmds = map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "has-tags": hasTags}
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

// has-tags FILE ID TAGS checks all the tags of a resource in a state file, except AWS's own.
func hasTags(ts *testscript.TestScript, _ bool, args []string) {
	account, err := awstest.Load(ts.MkAbs(args[0]))
	ts.Check(err)
	got, exists := account.Tags()[args[1]]
	maps.DeleteFunc(got, func(key, _ string) bool { return strings.HasPrefix(key, "aws:") })
	if want := awstest.Tags(args[2]); !exists || got.String() != want.String() {
		ts.Fatalf("%s has %s, want %s (it exists: %t)", args[1], got, want, exists)
	}
}

func TestScripts(t *testing.T) { scripts(t, testscript.Params{Dir: "testdata"}) }
