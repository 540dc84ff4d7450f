package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/clustertag/clustertag/pkg/report"
)

// openJournal gives the tagger a journal if it writes to AWS, or if --journal asks for one.
func (a *app) openJournal(conn *connection, inputs []string) (err error) {
	announce := func(path string) {
		if a.undoing {
			a.notice("the journal is " + path)
		} else {
			a.notice("the journal is " + path + "; to take this run back: " + a.undoCommandLine(conn, path))
		}
	}
	isJournal := func(path string) bool {
		return sameFile(path, a.journalPath) || filepath.Clean(path) == filepath.Clean(a.journalPath)
	}
	otherFiles := slices.Concat(inputs, a.states, []string{"-", a.stateOut, cmp.Or(a.configFile, os.Getenv("CLUSTERTAG_CONFIG"))})
	switch {
	case !conn.tagger.Writes(), a.journalPath == "" && conn.saved != nil:
		return nil
	case a.journalPath == "":
		a.journal = report.DefaultJournal(announce, func(err error) {
			a.warn(fmt.Sprintf("going on without a journal: %v; to be able to undo a run, choose a place with --journal FILE", err))
		})
	case slices.ContainsFunc(otherFiles, isJournal):
		return fmt.Errorf("--journal needs a file of its own, which %s is not", a.journalPath)
	default:
		a.journal, err = report.OpenJournal(a.journalPath, announce)
		if err != nil {
			return fmt.Errorf("--journal: %w; nothing was written", err)
		}
	}
	conn.tagger.Journal = a.journal.Handler()
	return nil
}

// withoutJournal returns a sentence for the end of the output if the run went on without its journal, or else "".
func (a *app) withoutJournal() string {
	if a.journal == nil || a.journal.NotMade() == nil {
		return ""
	}
	return "This run has no journal for undo, because the file could not be made."
}

// closeJournal reports a journal that failed during the run.
func (a *app) closeJournal() {
	if a.journal == nil {
		return
	}
	name := "the journal"
	if a.journalPath != "" {
		name = "--journal"
	}
	if err := a.journal.Close(); err != nil {
		a.fail(fmt.Errorf("%s: %w; no write was begun after that", name, err))
	}
}
