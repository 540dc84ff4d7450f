package report

import (
	"bytes"
	"cmp"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// JournalFile is the file that the command appends a run's intents and outcomes to.
type JournalFile struct {
	create func() (*os.File, error) // makes the default file, at the first line

	mu   sync.Mutex
	file *os.File
	err  error // the first error; nothing is appended after it, because the last line may be torn
}

// OpenJournal opens or makes the file that the user chose. announce is called once the file is open.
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

// DefaultJournal returns a new file in the user's state folder, or an error if no file can be made there.
// The file is made, and announce is called, only at the first intent. So a run which writes nothing leaves none.
func DefaultJournal(announce func(path string)) (*JournalFile, error) {
	trial, err := createInStateFolder()
	if err == nil {
		err = errors.Join(trial.Close(), os.Remove(trial.Name()))
	}
	if err != nil {
		return nil, err
	}
	return &JournalFile{create: func() (*os.File, error) {
		file, err := createInStateFolder()
		if err == nil {
			announce(file.Name())
		}
		return file, err
	}}, nil
}

func createInStateFolder() (*os.File, error) {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, err
		}
		state = filepath.Join(home, ".local", "state")
	}
	dir := filepath.Join(state, "clustertag")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return os.CreateTemp(dir, time.Now().UTC().Format("20060102T150405Z")+"-*.jsonl")
}

// Handler returns a handler that appends lines to the file.
func (j *JournalFile) Handler() slog.Handler { return NewLogHandler(j) }

// Close flushes and closes the file. It returns the first error that the file had.
func (j *JournalFile) Close() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.file == nil {
		return j.err
	}
	return cmp.Or(j.err, j.flush(), j.file.Close())
}

// Write appends a line. An intent is on the disk when Write returns.
func (j *JournalFile) Write(line []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.file == nil && j.err == nil {
		j.file, j.err = j.create()
	}
	if j.err != nil {
		return 0, j.err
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
