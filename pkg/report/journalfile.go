package report

import (
	"bytes"
	"cmp"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// JournalFile is the file that the command appends a run's intents and outcomes to.
type JournalFile struct {
	announce func(path string) // is called once the file is open
	warn     func(error)       // is called if the default file cannot be made

	mu      sync.Mutex
	file    *os.File
	notMade error // why the default file could not be made; then lines are dropped
	err     error // the open file's first error; nothing is appended after it, because the last line may be torn
}

// OpenJournal opens or makes the file that the user chose.
func OpenJournal(path string, announce func(path string)) (*JournalFile, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	j := &JournalFile{file: file}
	if info, err := file.Stat(); err == nil && info.Size() > 0 {
		_, j.err = file.WriteString("\n") // an earlier run may have been killed within a line
	}
	announce(path)
	return j, nil
}

// DefaultJournal returns a new file in the user's state folder. It is made at the first intent, so
// that a run which writes nothing leaves none. If the file cannot be made, warn is called and the run goes on.
func DefaultJournal(announce func(path string), warn func(error)) *JournalFile {
	return &JournalFile{announce: announce, warn: warn}
}

// Handler returns a handler that appends lines to the file.
func (j *JournalFile) Handler() slog.Handler { return NewLogHandler(j) }

// NotMade returns why the default file could not be made, or nil.
func (j *JournalFile) NotMade() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.notMade
}

// Close flushes and closes the file. It returns the first error that the open file had.
func (j *JournalFile) Close() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.file == nil {
		return nil
	}
	return cmp.Or(j.err, j.flush(), j.file.Close())
}

func (j *JournalFile) openDefault() error {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return err
		}
		state = filepath.Join(home, ".local", "state")
	}
	dir := filepath.Join(state, "clustertag")
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		j.file, err = os.CreateTemp(dir, time.Now().UTC().Format("20060102T150405Z")+"-*.jsonl")
	}
	if err == nil {
		j.announce(j.file.Name())
	}
	return err
}

// Write appends a line. An intent is on the disk when Write returns.
func (j *JournalFile) Write(line []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.file == nil && j.notMade == nil {
		j.notMade = j.openDefault()
		if j.notMade != nil {
			j.warn(j.notMade)
		}
	}
	if j.file == nil || j.err != nil {
		return len(line), j.err
	}
	_, j.err = j.file.Write(line)
	if j.err == nil && bytes.Contains(line, []byte(intentMessage)) {
		j.err = j.flush()
	}
	return len(line), j.err
}

// flush waits until the lines are on the disk.
func (j *JournalFile) flush() error {
	info, err := j.file.Stat()
	if err != nil || !info.Mode().IsRegular() { // a pipe or a device cannot be synced
		return err
	}
	return j.file.Sync()
}
