package main

import (
	"fmt"
	"os"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/clustertag/clustertag/pkg/text"
)

// This file has all that goes to standard error.

// fail reports an error and lets the run go on, to exit with 1.
func (a *app) fail(err error) {
	a.failed = true
	a.notice("error: " + err.Error())
}

func (a *app) warn(message string) { a.notice("warning: " + message) }

func (a *app) notice(message string) {
	a.stderrMu.Lock()
	defer a.stderrMu.Unlock()
	if a.progress != nil {
		_ = a.progress.Clear()
		defer a.progress.RenderBlank() //nolint:errcheck // a line that cannot be drawn is no reason to stop
	}
	fmt.Fprintln(a.stderr, "clustertag: "+text.Safe(message))
}

// showProgress says on a terminal what the run is doing, in a line that the next output replaces.
func (a *app) showProgress(doing string) {
	a.stderrMu.Lock()
	defer a.stderrMu.Unlock()
	f, ok := a.stderr.(*os.File)
	if !ok || !term.IsTerminal(int(f.Fd())) {
		return
	}
	if a.progress == nil {
		// Without an interval, the progress line is drawn only by this call, so it never appears in the middle of a notice.
		a.progress = progressbar.NewOptions(-1, progressbar.OptionSetWriter(f), progressbar.OptionSetSpinnerChangeInterval(0))
	}
	a.progress.Describe(doing)
}

// hideProgress removes that line.
func (a *app) hideProgress() {
	a.stderrMu.Lock()
	defer a.stderrMu.Unlock()
	if a.progress != nil {
		_ = a.progress.Clear() // a line that cannot be drawn is no reason to stop
		a.progress = nil
	}
}
