package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/deploy"
	"github.com/clustertag/clustertag/pkg/resource"
)

// The files in testdata/released are what the release 0c34e5b took and wrote. Each later release has a
// folder there. They are never regenerated: a test here that fails means a broken promise.

// releasedLayer is the file that the init of 4ba0d0f made of that release's config.yaml and its table.
const releasedLayer = "layer/607e99c706237044b7227312c071d739df877dad1963c3539fde523d34e2e329.pack"

func releasedFile(t *testing.T, name string) string {
	t.Helper()
	return read(t, "cmd/clustertag/testdata/released/"+name)
}

// runOnReleasedFiles runs the command in testdata/released.
func runOnReleasedFiles(t *testing.T, args ...string) (stdout, stderr string, exitCode int) {
	t.Helper()
	back, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir("testdata/released")
	defer t.Chdir(back)
	var out, errs bytes.Buffer
	exitCode = (&app{stdout: &out, stderr: &errs}).run(t.Context(), args)
	return out.String(), errs.String(), exitCode
}

// jsonValues returns every string, number and boolean, by its JSON pointer.
func jsonValues(t *testing.T, text string) map[string]jsontext.Token {
	t.Helper()
	values := map[string]jsontext.Token{}
	for dec := jsontext.NewDecoder(strings.NewReader(text)); ; {
		token, err := dec.ReadToken()
		if errors.Is(err, io.EOF) {
			return values
		} else if err != nil {
			t.Fatalf("%v in:\n%s", err, text)
		}
		parent, length := dec.StackIndex(dec.StackDepth())
		if isName := parent == '{' && length%2 == 1; !isName && strings.ContainsRune(`"0tf`, rune(token.Kind())) {
			values[string(dec.StackPointer())] = token.Clone()
		}
	}
}

func tagsInState(t *testing.T, path string) map[string]resource.Tags {
	t.Helper()
	account, err := awstest.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return account.Tags()
}

func TestEveryReleasedFlagStillParses(t *testing.T) {
	flags := map[string][]string{}
	for line := range strings.Lines(releasedFile(t, "flags.txt") + releasedFile(t, "65c79c9/flags.txt") + releasedFile(t, "4ba0d0f/flags.txt")) {
		if command, list, ok := strings.Cut(line, ": "); ok {
			flags[command] = append(flags[command], strings.Fields(list)...)
		}
	}
	shared := flags["every command"]
	delete(flags, "every command")
	if len(flags) != 14 {
		t.Fatalf("the samples have %d commands, and the releases had 14", len(flags))
	}
	for command, own := range flags {
		for _, flag := range append(own, shared...) {
			if command+" "+flag == "init --layer" { // it has a step in docs/upgrading.md
				continue
			}
			// With --help, the flags are parsed and nothing is run.
			if _, stderr, code := runOnReleasedFiles(t, command, flag, "--help"); code != 0 {
				t.Errorf("clustertag %s %s: %s", command, flag, stderr)
			}
		}
	}
	for _, flag := range shared {
		if _, stderr, code := runOnReleasedFiles(t, flag, "sweep", "--help"); code != 0 {
			t.Errorf("clustertag %s sweep: %s", flag, stderr)
		}
	}
}

func TestEveryReleasedVariableIsStillRead(t *testing.T) {
	for variable := range strings.FieldsSeq(releasedFile(t, "variables.txt") + releasedFile(t, "65c79c9/variables.txt")) {
		t.Run(variable, func(t *testing.T) {
			const validNowhere = `a"b`
			t.Setenv(variable, validNowhere)
			if _, _, code := runOnReleasedFiles(t, "keys"); code != 1 {
				t.Error("a bad value goes unnoticed")
			}
		})
	}
}

func TestEveryReleasedJSONFieldAndExitCodeIsKept(t *testing.T) {
	listIndex := regexp.MustCompile(`/\d+(/|$)`)
	fieldTypes := func(text string) map[string]string {
		types := map[string]string{}
		for pointer, value := range jsonValues(t, text) {
			types[listIndex.ReplaceAllString(pointer, "/*$1")] = strings.NewReplacer("true", "boolean", "false", "boolean").Replace(value.Kind().String())
		}
		return types
	}
	for _, c := range []struct {
		sample, args string
		exitCode     int
	}{
		{sample: "decode.json", args: "decode events.jsonl"},
		{sample: "doctor.json", args: "doctor --state state.json --deny ec2:CreateTags", exitCode: 1},
		{sample: "explain.json", args: "explain nodes --state state.json"},
		{sample: "keys.json", args: "keys"},
		{sample: "list.json", args: "list --state state.json --detailed-exitcode", exitCode: 2},
		{sample: "state.json", args: "snapshot --state state.json"},
		{sample: "sweep.json", args: "sweep --state state.json --yes --detailed-exitcode"},
		{sample: "undo.json", args: "undo sweep.json --state swept.json --yes"},
		{sample: "65c79c9/coverage.json", args: "coverage --state 65c79c9/state.json --deny ec2:DescribeFleets --detailed-exitcode", exitCode: 2},
		{sample: "65c79c9/list.json", args: "list --state 65c79c9/state.json --deny ec2:DescribeSecurityGroups"},
		{sample: "65c79c9/state.json", args: "snapshot --state 65c79c9/state.json"},
		{sample: "65c79c9/sweep.json", args: "sweep --state 65c79c9/state.json --yes"},
		{sample: "4ba0d0f/state.json", args: "snapshot --state 4ba0d0f/state.json"},
		{sample: "4ba0d0f/sweep.json", args: "sweep --state 4ba0d0f/state.json --yes"},
	} {
		config := filepath.Join(filepath.Dir(c.sample), "config.yaml")
		stdout, stderr, code := runOnReleasedFiles(t, append(strings.Fields(c.args), "--config", config, "--output", "json")...)
		if code != c.exitCode {
			t.Errorf("%s: exit code %d, want %d\n%s", c.args, code, c.exitCode, stderr)
		}
		got := fieldTypes(stdout)
		for field, want := range fieldTypes(releasedFile(t, c.sample)) {
			if got[field] != want {
				t.Errorf("%s: %s was a %s, and is now %q", c.args, field, want, got[field])
			}
		}
	}
}

func TestTheReleasedCSVColumnsComeFirst(t *testing.T) {
	for sample, command := range map[string]string{"list.csv": "list", "65c79c9/list.csv": "list", "65c79c9/coverage.csv": "coverage"} {
		header, _, _ := strings.Cut(releasedFile(t, sample), "\n")
		if stdout, _, _ := runOnReleasedFiles(t, command, "--state", "state.json", "--output", "csv"); !strings.HasPrefix(stdout, header) {
			t.Errorf("want the columns %s, got:\n%s", header, stdout)
		}
	}
}

func TestAReleasedStateFileLoadsWhole(t *testing.T) {
	for _, sample := range []string{"state.json", "65c79c9/state.json", "4ba0d0f/state.json"} {
		saved := filepath.Join(t.TempDir(), "saved.json")
		if _, stderr, code := runOnReleasedFiles(t, "sweep", "--state", sample, "--state-out", saved); code != 0 {
			t.Fatal(stderr)
		}
		data, err := os.ReadFile(saved)
		if err != nil {
			t.Fatal(err)
		}
		got := jsonValues(t, string(data))
		for pointer, want := range jsonValues(t, releasedFile(t, sample)) {
			if value, ok := got[pointer]; !ok || value.String() != want.String() {
				t.Errorf("%s: %s was %s, and is saved as %s", sample, pointer, want, value)
			}
		}
	}
}

// inReleasedFolder is inFolderWith for a copy of a release's files.
func inReleasedFolder(t *testing.T, release string) func(code int, args ...string) string {
	t.Helper()
	source, err := filepath.Abs("testdata/released/" + release)
	if err != nil {
		t.Fatal(err)
	}
	run := inFolderWith(t, awstest.Stacks{})
	if err := os.CopyFS(".", os.DirFS(source)); err != nil {
		t.Fatal(err)
	}
	return run
}

// hubGetsTheRegions is the one change to the parameters of the released hubs.
const hubGetsTheRegions = "The stack tags:\n  MemberRegions: \"\" -> \"eu-west-1,us-east-1\"\n"

func TestInitKeepsEveryValueOfAReleasedSamconfig(t *testing.T) {
	retired := regexp.MustCompile(`^  '(ConfigData|BundledConfig|MemberTemplateUrl)=`)
	for release, hubChanges := range map[string]string{
		"65c79c9": hubGetsTheRegions + "  the configuration: moves from ConfigData to the layer\n\n",
		"4ba0d0f": hubGetsTheRegions + "\n",
	} {
		t.Run(release, func(t *testing.T) {
			released := releasedFile(t, release+"/samconfig.toml")
			run := inReleasedFolder(t, release)
			mustContain(t, run(0, "init"), hubChanges, "The stack tags-members: nothing changes.")
			now, err := os.ReadFile(deploy.SAMConfigName)
			if err != nil {
				t.Fatal(err)
			}
			for line := range strings.Lines(released) {
				if isKept := strings.Contains(string(now), strings.TrimRight(line, ",\n")); isKept == retired.MatchString(line) {
					t.Errorf("kept: %t, for the line %s", isKept, line)
				}
			}
		})
	}
}

func TestInitMakesTheReleasedLayerOfTheReleasedConfiguration(t *testing.T) {
	released := releasedFile(t, "4ba0d0f/"+releasedLayer)
	run := inReleasedFolder(t, "4ba0d0f")
	if err := os.RemoveAll("layer"); err != nil {
		t.Fatal(err)
	}
	mustContain(t, run(0, "init", "--config", "config.yaml"), hubGetsTheRegions+"\n")
	if now, err := os.ReadFile(releasedLayer); err != nil || string(now) != released {
		t.Errorf("the layer's file is %q (%v), and was %q", now, err, released)
	}
}

func TestHistoryTellsTheSameOfAReleasedLog(t *testing.T) {
	released := jsonValues(t, releasedFile(t, "4ba0d0f/history.json"))
	args := []string{"history", "--log", "4ba0d0f/function.log", "--output", "json"}
	for n := 0; ; n++ {
		id, exists := released[fmt.Sprintf("/resources/%d/resource", n)]
		if !exists {
			break
		}
		args = append(args, id.String())
	}
	stdout, stderr, code := runOnReleasedFiles(t, args...)
	if code != 0 {
		t.Fatal(stderr)
	}
	got := jsonValues(t, stdout)
	for pointer, want := range released {
		if value, ok := got[pointer]; !ok || value.String() != want.String() {
			t.Errorf("%s was %s, and is now %s", pointer, want, value)
		}
	}
}

func TestReleasedConfigurationsReportsLogsAndJournalsGiveTheSameTags(t *testing.T) {
	for args, want := range map[string]string{
		"sweep --config config.yaml --state state.json": "swept.json",
		"undo sweep.json --state swept.json":            "state.json",
		"undo function.log --state swept.json":          "state.json",

		"sweep --config 65c79c9/config.yaml --state 65c79c9/state.json": "65c79c9/swept.json",
		"undo 65c79c9/sweep.json --state 65c79c9/swept.json":            "65c79c9/state.json",
		"undo 65c79c9/journal.jsonl --state 65c79c9/swept.json":         "65c79c9/state.json",

		"sweep --config 4ba0d0f/config.yaml --state 4ba0d0f/state.json":           "4ba0d0f/swept.json",
		"sweep --config 4ba0d0f/" + releasedLayer + " --state 4ba0d0f/state.json": "4ba0d0f/swept.json",
		"undo 4ba0d0f/sweep.json --state 4ba0d0f/swept.json":                      "4ba0d0f/state.json",
		"undo 4ba0d0f/journal.jsonl --state 4ba0d0f/swept.json":                   "4ba0d0f/state.json",
		"undo 4ba0d0f/function.log --state 4ba0d0f/swept.json":                    "4ba0d0f/function-undone.json",
	} {
		saved := filepath.Join(t.TempDir(), "saved.json")
		if _, stderr, code := runOnReleasedFiles(t, append(strings.Fields(args), "--yes", "--state-out", saved)...); code != 0 {
			t.Fatalf("%s: %s", args, stderr)
		}
		if diff := cmp.Diff(tagsInState(t, "testdata/released/"+want), tagsInState(t, saved)); diff != "" {
			t.Errorf("%s (-released +now):\n%s", args, diff)
		}
	}
}
