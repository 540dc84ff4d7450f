package main

import (
	"os"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// showProgress says on a terminal what the run is doing, in a line that the next output replaces.
func (a *app) showProgress(text string) {
	a.stderrMu.Lock()
	defer a.stderrMu.Unlock()
	f, isFile := a.stderr.(*os.File)
	if !isFile || !term.IsTerminal(int(f.Fd())) {
		return
	}
	if a.progress == nil {
		// Without an interval, the progress line is drawn only by this call, so it never appears in the middle of a notice.
		a.progress = progressbar.NewOptions(-1, progressbar.OptionSetWriter(f), progressbar.OptionSetSpinnerChangeInterval(0))
	}
	a.progress.Describe(text)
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
