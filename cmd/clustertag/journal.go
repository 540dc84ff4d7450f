package main

import (
	"fmt"
	"os"

	"github.com/clustertag/clustertag/pkg/report"
)

// openJournal gives the tagger a journal if it writes to AWS, or if --journal asks for one.
func (a *app) openJournal(conn *connection) (err error) {
	announce := func(path string) {
		switch {
		case path == os.DevNull:
			a.notice("this run keeps no journal for undo")
		case a.undoing:
			a.notice("the journal is " + path)
		default:
			a.notice("the journal is " + path + "; to take this run back: " + a.undoCommandLine(conn, path))
		}
	}
	switch {
	case !conn.tagger.Writes(), a.journalPath == "" && conn.saved != nil:
		return nil
	case a.journalPath == "":
		a.journal, err = report.DefaultJournal(announce)
		if err != nil {
			return fmt.Errorf("cannot make the journal: %w; nothing was written; choose a place with --journal FILE, or keep none with --journal %s", err, os.DevNull)
		}
	default:
		a.journal, err = report.OpenJournal(a.journalPath, announce)
		if err != nil {
			return fmt.Errorf("--journal: %w; nothing was written", err)
		}
	}
	conn.tagger.Journal = a.journal.Handler()
	return nil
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
