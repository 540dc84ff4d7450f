//go:build e2e

package e2e

import (
	"archive/zip"
	"debug/elf"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestThePackagesHoldAnArm64Bootstrap(t *testing.T) {
	scenario(t, func() {
		refusal, err := exec.Command("make", "-C", "..", "package", "CONFIG=examples/kops.yaml").CombinedOutput()
		equal(t, "it fails with a configuration", true, err != nil)
		contains(t, string(refusal), "The zips cannot hold examples/kops.yaml")
		must(exec.Command("make", "-C", "..", "package", "CONFIG=").Output())
		for _, name := range []string{"tagger", "sweeper"} {
			archive := must(zip.OpenReader("../build/" + name + ".zip"))
			bootstrap := must(archive.Open("bootstrap"))
			equal(t, "executable", true, must(bootstrap.Stat()).Mode()&0o111 != 0)
			equal(t, "machine", elf.EM_AARCH64, must(elf.NewFile(strings.NewReader(string(must(io.ReadAll(bootstrap)))))).Machine)
			equal(t, "files", 1, len(archive.File))
			must(0, archive.Close())
		}
	})
}

func TestTheFunctionsLinkNoClientThatOnlyTheCommandNeeds(t *testing.T) {
	scenario(t, func() {
		packages := string(must(exec.Command("go", "list", "-deps", "../functions/...").Output()))
		for service, want := range map[string]bool{"ec2": true, "pricing": false, "costexplorer": false, "cloudformation": false} {
			equal(t, "links "+service, want, strings.Contains(packages, "/service/"+service+"\n"))
		}
	})
}

func TestMakeDemoTagsOnceAndThenNothing(t *testing.T) {
	scenario(t, func() {
		output := string(must(exec.Command("make", "-C", "..", "demo").Output()))
		contains(t, output, "== 1.", "13 examined, 9 written", "11 examined, 10 written", "11 examined, 0 written", "/build/coverage.html")
		contains(t, output, "Team: web -> shop on 3 resources", "keep  Team = data")
		equal(t, "findings in the output", 0, strings.Count(output, "Findings"))
		equal(t, "lines of the Makefile in the output", 0, strings.Count(output, "env -u"))
	})
}

func TestTheInstalledCommandRunsOutsideTheCheckout(t *testing.T) {
	scenario(t, func() {
		bin := t.TempDir()
		install := exec.Command("go", "install", "./cmd/clustertag")
		install.Dir, install.Env = "..", append(os.Environ(), "GOBIN="+bin)
		must(install.Output())
		demo := exec.Command(filepath.Join(bin, "clustertag"), "demo")
		demo.Dir, demo.Env = bin, []string{"AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL=http://127.0.0.1:9"}
		contains(t, string(must(demo.Output())), "13 examined, 9 written")
	})
}
