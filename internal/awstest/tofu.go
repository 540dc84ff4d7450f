package awstest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Tofu runs OpenTofu with the real AWS provider, both as "make e2e" installs them.
type Tofu struct {
	T                testing.TB
	Folder, Endpoint string
}

// Write puts a file into the folder.
func (tofu Tofu) Write(name, content string) {
	tofu.T.Helper()
	if err := os.WriteFile(filepath.Join(tofu.Folder, name), []byte(content), 0o600); err != nil {
		tofu.T.Fatal(err)
	}
}

// Run checks the exit code. It returns the standard output or, if the code is 1, the errors.
func (tofu Tofu) Run(code int, command string, args ...string) string {
	tofu.T.Helper()
	tools := os.Getenv("CLUSTERTAG_TOOLS")
	var out, errs strings.Builder
	cmd := exec.CommandContext(tofu.T.Context(), filepath.Join(tools, "tofu"), append([]string{command, "-no-color"}, args...)...)
	cmd.Env = append(Environment(tofu.Endpoint), "TF_CLI_CONFIG_FILE="+filepath.Join(tools, "../tofurc"), "TF_INPUT=0", "HOME="+tofu.Folder)
	cmd.Dir, cmd.Stdout, cmd.Stderr = tofu.Folder, &out, &errs
	err := cmd.Run()
	if cmd.ProcessState.ExitCode() != code {
		tofu.T.Fatalf("tofu %s %q: %v, want the exit code %d\n%s%s", command, args, err, code, &out, &errs)
	}
	if code == 1 {
		return errs.String()
	}
	return out.String()
}
