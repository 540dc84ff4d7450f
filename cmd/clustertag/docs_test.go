package main

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/pflag"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/deploy"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/state"
	"github.com/clustertag/clustertag/pkg/tagger"
)

var update = flag.Bool("update", false, "write docs/reference.md anew")

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("../..", path))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

var cell = strings.NewReplacer("|", `\|`, "<", `\<`).Replace

// flagRows returns the start of a table's row for each flag of a set that is not a setting.
func flagRows(flags *pflag.FlagSet) (rows []string) {
	flags.VisitAll(func(f *pflag.Flag) {
		if !f.Hidden && !slices.ContainsFunc(config.Settings(), func(s config.Setting) bool { return s.Flag() == f.Name }) {
			value, help := pflag.UnquoteUsage(f)
			rows = append(rows, fmt.Sprintf("| `%s` | %s |", cell(strings.TrimSpace("--"+f.Name+" "+value)), cell(help)))
		}
	})
	return rows
}

// reference returns the page, from the command's own help and the comments of the codes.
func reference(t *testing.T) string {
	var b strings.Builder
	b.WriteString("# Reference\n\n<!-- Written by \"make docs\". -->\n\n## Commands\n\n")
	root, commandsOf := new(app).root(), map[string][]string{}
	for _, cmd := range root.Commands() {
		fmt.Fprintf(&b, "- `%s`: %s.\n", cmd.Use, cmd.Short)
		for _, row := range flagRows(cmd.LocalNonPersistentFlags()) {
			commandsOf[row] = append(commandsOf[row], cmd.Name())
		}
	}
	b.WriteString("\n`clustertag completion SHELL` prints shell completion, and `--version` the version. The `AWS_*` variables work as in the AWS CLI.\n\n" +
		"## Flags\n\nEvery command accepts these, and the settings. One that does not affect the command gets a notice.\n\n| Flag | Meaning |\n|---|---|\n")
	b.WriteString(strings.Join(flagRows(root.PersistentFlags()), "\n") + "\n\nSome commands have more:\n\n| Flag | Meaning | Commands |\n|---|---|---|\n")
	for _, row := range slices.Sorted(maps.Keys(commandsOf)) {
		fmt.Fprintf(&b, "%s %s |\n", row, strings.Join(commandsOf[row], ", "))
	}
	b.WriteString("\n## Settings\n\nA setting has one name everywhere: `tagGroups` in the file, `--tag-groups`, `CLUSTERTAG_TAG_GROUPS`, and the template parameter `TagGroups`.\n" +
		"`rules`, `adopt`, `costTags` and `tables` exist only in [the file](configuration.md). The labels for one role cannot be there; write a rule.\n\n| Name | Meaning |\n|---|---|\n")
	for _, s := range config.Settings() {
		_, help := pflag.UnquoteUsage(root.PersistentFlags().Lookup(s.Flag()))
		fmt.Fprintf(&b, "| `%s` | %s |\n", s.Name, cell(help))
	}
	b.WriteString("\n## Finding codes\n\n| Code | Work is left to do | Meaning |\n|---|---|---|\n")
	for _, m := range regexp.MustCompile(`Code = "(.+?)"(.*)`).FindAllStringSubmatch(read(t, "pkg/resource/problem.go"), -1) {
		_, meaning, ok := strings.Cut(m[2], "// ")
		if !ok {
			t.Errorf("the code %s has no comment", m[1])
		}
		fmt.Fprintf(&b, "| `%s` | %s | %s |\n", m[1], map[bool]string{true: "yes", false: "no"}[resource.Code(m[1]).Undone()], meaning)
	}
	return b.String()
}

func TestReferenceIsInStep(t *testing.T) {
	if *update {
		if err := os.WriteFile("../../docs/reference.md", []byte(reference(t)), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(read(t, "docs/reference.md"), reference(t)); diff != "" {
		t.Errorf("run \"make docs\" (-page +code):\n%s", diff)
	}
}

func TestEveryParameterIsDocumented(t *testing.T) {
	docs := strings.ToLower(read(t, "docs/reference.md") + read(t, "docs/deploying.md"))
	for name := range deploy.Both() {
		if !strings.Contains(docs, "`"+strings.ToLower(name)+"`") {
			t.Errorf("the parameter %s is in no page", name)
		}
	}
}

var codeBlock = regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")

// A "console" block is a command and its whole output. Commands for AWS run on
// the sample account. Of make's targets, which the end-to-end tests and CI run,
// it checks that they exist.
func TestTheDocumentedCommandsWork(t *testing.T) {
	var script, files strings.Builder
	run := func(command string) {
		command, _, _ = strings.Cut(command, " #")
		command, target, redirected := strings.Cut(strings.TrimSpace(command), " > ")
		if !strings.Contains(command, "--state") && !strings.HasPrefix(command, "clustertag demo") {
			command += " --state events/account"
		}
		if strings.HasPrefix(command, "clustertag init ") {
			command += " --new-stack"
		}
		fmt.Fprintf(&script, "exec %s\n", command)
		if redirected {
			fmt.Fprintf(&script, "cp stdout %s\n", target)
		}
	}
	for i, block := range codeBlock.FindAllStringSubmatch(read(t, "README.md")+read(t, "docs/configuration.md")+read(t, "docs/terraform.md"), -1) {
		command, output, _ := strings.Cut(block[2], "\n")
		switch block[1] {
		case "yaml":
			awstest.Config(t, block[2])
			fmt.Fprintf(&files, "-- tags.yaml --\n%s", block[2])
		case "console":
			run(strings.TrimPrefix(command, "$ "))
			fmt.Fprintf(&script, "cmp stdout output%d\n", i)
			fmt.Fprintf(&files, "-- output%d --\n%s", i, output)
		case "sh":
			for line := range strings.Lines(block[2]) {
				words := append(strings.Fields(line), "")
				switch words[0] {
				case "clustertag":
					run(line)
				case "make":
					if out, err := exec.Command("make", "-C", "../..", "--dry-run", words[1]).CombinedOutput(); err != nil {
						t.Errorf("%s: %s", line, out)
					}
				case "", "go", "sam": // docs/testing.md says how SAM was run
				default:
					t.Errorf("no test runs %q", line)
				}
			}
		}
	}
	if strings.Count(script.String(), "exec ") < 4 {
		t.Errorf("too few commands were found:\n%s", &script)
	}
	scripts(t, testscript.Params{Files: []string{awstest.File(t, "docs.txtar", script.String()+files.String())}})
}

// headingsOf returns the anchors that a page's headings have on GitHub.
func headingsOf(page string) (anchors []string) {
	for _, m := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		plain := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(m[1]), "")
		anchors = append(anchors, strings.ReplaceAll(plain, " ", "-"))
	}
	return anchors
}

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	pages, _ := fs.Glob(os.DirFS("../.."), "docs/*.md")
	for _, page := range append(pages, "README.md", "CONTRIBUTING.md") {
		for _, link := range regexp.MustCompile(`\]\(([^:#)]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(read(t, page), -1) {
			target, anchor := page, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			_, err := os.Stat(filepath.Join("../..", target))
			if err != nil || anchor != "" && !slices.Contains(headingsOf(read(t, target)), anchor) {
				t.Errorf("%s: the link %s leads nowhere", page, link[0])
			}
		}
	}
}

// The example in docs/values.md is a table. Each row adds a line to the configuration, and has the teams of three nodes after a sweep.
func TestTheExampleOfValuesIsTrue(t *testing.T) {
	var b awstest.Builder
	b.Nodes("plain", "prod", 0, 1, "").Nodes("gpu", "prod", 1, 2, "")
	b.AccountTags = awstest.EC2Tags(awstest.Tags("Team=finance"))
	b.Clusters = []state.ExportedCluster{{Name: "prod", Tags: awstest.Tags("Team=data")}}
	a := b.Build()
	a.SetTags("gpu", awstest.Tags("Team=ml"))
	a.SetTags(awstest.InstanceID(2), awstest.Tags("Team=web"))

	file := filepath.Join(filepath.Dir(awstest.File(t, "teams.csv", "Cluster,Team\nprod,ops\n")), "tags.yaml")
	sweep := []event.Event{{Place: resource.Place{Account: awstest.AccountID, Region: awstest.Region}, Targets: event.Targets{Sweep: true}}}
	rows := regexp.MustCompile("(?m)^\\| `(.+)` \\| (\\w+) \\| (\\w+) \\| (\\w+) \\|").FindAllStringSubmatch(read(t, "docs/values.md"), -1)
	var text string
	for _, row := range rows {
		text += row[1] + "\n"
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		(&tagger.Tagger{Config: awstest.ConfigAt(t, file), Accounts: a, Apply: true}).Run(t.Context(), sweep, func(tagger.Step) {})
		for n, want := range row[2:] {
			if got := a.Tags()[awstest.InstanceID(n)]["Team"]; got != want {
				t.Errorf("after %s, node %c has %q, and the page says %q", row[1], 'A'+n, got, want)
			}
		}
	}
	if len(rows) < 5 {
		t.Errorf("only %d rows were found", len(rows))
	}
}
