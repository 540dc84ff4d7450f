package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/clustertag/clustertag/internal/awstest"
)

// guideFolder is the folder in which the test follows docs/guide.md.
type guideFolder struct {
	t    *testing.T
	path string
}

// newGuideFolder has what the guide needs of a bundle. Its zips are empty archives.
func newGuideFolder(t *testing.T) guideFolder {
	g := guideFolder{t, t.TempDir()}
	if err := os.CopyFS(filepath.Join(g.path, "examples"), os.DirFS("../../examples")); err != nil {
		t.Fatal(err)
	}
	emptyZip := "PK\x05\x06" + strings.Repeat("\x00", 18)
	g.write("tagger.zip", emptyZip)
	g.write("sweeper.zip", emptyZip)
	g.write("template.yaml", read(t, "template.yaml"))
	return g
}

func (g guideFolder) write(name, text string) {
	if err := os.WriteFile(filepath.Join(g.path, name), []byte(text), 0o600); err != nil {
		g.t.Fatal(err)
	}
}

// edit makes the change of a diff block.
func (g guideFolder) edit(name, diff string) {
	var before, after strings.Builder
	for line := range strings.Lines(diff) {
		if line[0] != '+' {
			before.WriteString(line[1:])
		}
		if line[0] != '-' {
			after.WriteString(line[1:])
		}
	}
	text, err := os.ReadFile(filepath.Join(g.path, name))
	if err != nil || strings.Count(string(text), before.String()) != 1 {
		g.t.Fatalf("%s does not have these lines exactly once (error: %v):\n%s", name, err, &before)
	}
	g.write(name, strings.Replace(string(text), before.String(), after.String(), 1))
}

// run returns what a command prints to a terminal, and whether it succeeded.
func (g guideFolder) run(command string) (string, bool) {
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir = g.path
	cmd.Env = append(awstest.Environment("http://127.0.0.1:9"), "PATH="+os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0")
	output, err := cmd.CombinedOutput()
	return string(output), err == nil
}

// check runs a command, and compares its output with what the guide shows. A line "..." stands for one line or more.
func (g guideFolder) check(command, shown string) {
	output, succeeded := g.run(command)
	pattern := strings.ReplaceAll(regexp.QuoteMeta(shown), `\.\.\.`+"\n", `(.*\n)+`)
	if !regexp.MustCompile(`^` + pattern + `$`).MatchString(output) {
		g.t.Errorf("$ %s\nThe guide shows:\n%s\nThe command prints:\n%s", command, shown, output)
	}
	if succeeded == strings.Contains(shown, "clustertag: error:") {
		g.t.Errorf("$ %s\nsucceeded: %t", command, succeeded)
	}
}

var fileName = regexp.MustCompile("`(\\w+\\.(?:yaml|csv))`")

// The blocks of the guide are taken in order. A yaml or diff block is about the file that was last named before it.
// The commands of an sh block need AWS or a compiler, so only their flags are checked.
func TestTheGuideCanBeFollowed(t *testing.T) {
	g, guide, checked := newGuideFolder(t), read(t, "docs/guide.md"), 0
	lastFileBefore := func(offset int) string {
		names := fileName.FindAllStringSubmatch(guide[:offset], -1)
		return names[len(names)-1][1]
	}
	for _, at := range codeBlock.FindAllStringSubmatchIndex(guide, -1) {
		language, block := guide[at[2]:at[3]], guide[at[4]:at[5]]
		switch language {
		case "yaml":
			g.write(lastFileBefore(at[0]), block)
		case "diff":
			g.edit(lastFileBefore(at[0]), block)
		case "console":
			for _, step := range regexp.MustCompile(`(?m)^\$ `).Split(block, -1)[1:] {
				command, shown, _ := strings.Cut(step, "\n")
				g.check(command, shown)
				checked++
			}
		case "sh":
			for _, command := range regexp.MustCompile(`(?m)^clustertag [^>\n]*`).FindAllString(block, -1) {
				output, succeeded := g.run(command + " --help")
				if !succeeded {
					t.Errorf("$ %s\n%s", command, output)
				}
			}
		default:
			t.Errorf("no test reads a block of %s", language)
		}
	}
	if checked < 20 {
		t.Errorf("only %d commands were found", checked)
	}
}
