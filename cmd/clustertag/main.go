// The clustertag command adds missing tags from a terminal, with the same code as
// the Lambda function. It works on AWS, or on an account that is saved in a file.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"sync"
	"syscall"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/state"
)

// version is set by release builds.
var version string

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	os.Exit(a.run(ctx, os.Args[1:]))
}

// app is one run of the command.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	options

	inMemoryNote string // printed after writing to a --state account that is not saved
	passedOver   string // what a sweep says of the disks that it did not look at
	undoing      bool
	journal      *report.JournalFile // nil if the run has none
	recorder     *state.Recorder     // set by snapshot

	stderrMu   sync.Mutex               // jobs give notices while they run
	progress   *progressbar.ProgressBar // nil while none is shown
	failed     bool                     // an error was reported, so the exit code is 1
	workLeft   bool
	belowShare bool // coverage has missed --fail-under
}

func (a *app) run(ctx context.Context, args []string) int {
	root := a.root()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	a.hideProgress()
	if err != nil {
		a.fail(err)
	} else if ctx.Err() != nil {
		a.fail(errors.New("interrupted"))
	}
	a.closeJournal()
	switch {
	case a.failed:
		return 1
	case a.workLeft && a.detailedExitCode, a.belowShare:
		return 2
	}
	return 0
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "clustertag",
		Short: "Add the cluster and cost tags that Kubernetes nodes on AWS are missing",
		Long: `clustertag adds the cluster and cost tags that Kubernetes nodes and their volumes
did not get at launch. Nothing is written without --yes.
For the flags of a command, run "clustertag COMMAND --help".`,
		Example: `  clustertag demo
  clustertag coverage --config tags.yaml
  clustertag sweep --region us-east-1 --cluster prod --yes`,
		Version: buildVersion(),
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := cmp.Or(config.CheckEnvironment(os.Getenv), refuseEmptyFlags(cmd)); err != nil {
				return err
			}
			return a.noticeUnusedFlags(cmd)
		},
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	arrangeHelp(root)
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %q", err, cmd.CommandPath()+" --help")
	})
	root.DisableSuggestions = true // suggestions span several lines, and an error is printed on one line
	a.addSharedFlags(root)
	addCommands(root, "Look, and change nothing", a.coverageCommand(), a.listCommand(), a.explainCommand(), a.suggestCommand(),
		a.demoCommand(), a.snapshotCommand(), a.decodeCommand())
	addCommands(root, "Tag", a.sweepCommand(), a.replayCommand())
	addCommands(root, "Take back", a.undoCommand(), a.untagCommand())
	addCommands(root, "Deploy", a.initCommand(), a.keysCommand())
	addCommands(root, "Check", a.doctorCommand(), a.historyCommand())
	a.addClusterFlag(root)
	return root
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(version, info.Main.Version, "(devel)")
	}
	return cmp.Or(version, "(devel)")
}
