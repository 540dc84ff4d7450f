// Package journalfile keeps the command's journal on disk.
package journalfile

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/clustertag/clustertag/internal/journal"
)

// File is the file that a run's intents and outcomes are appended to.
type File struct {
	announce func(path string) // is called once the file is open
	warn     func(error)       // nil for a file that the user chose, whose errors stop the run

	mu   sync.Mutex
	file *os.File
	err  error // the first; nothing is appended after it, because the last line may be torn
}

// Open opens or makes the file that the user chose.
func Open(path string, announce func(path string)) (*File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	j := &File{file: file}
	if info, err := file.Stat(); err == nil && info.Size() > 0 {
		_, j.err = file.WriteString("\n") // an earlier run may have been killed within a line
	}
	announce(path)
	return j, nil
}

// Default returns a new file in the user's state folder. It is made at the first intent, so
// that a run which writes nothing leaves none. Its first error goes to warn, and stops nothing.
func Default(announce func(path string), warn func(error)) *File {
	return &File{announce: announce, warn: warn}
}

// Handler returns a handler that appends lines, and flushes the file after each intent.
func (j *File) Handler() slog.Handler { return flushingHandler{journal.NewHandler(j), j} }

// Close flushes and closes the file. For a chosen one, it returns the first error of the run.
func (j *File) Close() error {
	if j.file == nil {
		return nil
	}
	return cmp.Or(j.flush(), j.do(j.file.Close))
}

func (j *File) openDefault() error {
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

// Write appends a line. Only a chosen journal returns errors.
func (j *File) Write(line []byte) (int, error) {
	return len(line), j.do(func() error {
		if j.file == nil {
			if err := j.openDefault(); err != nil {
				return err
			}
		}
		_, err := j.file.Write(line)
		return err
	})
}

// flush waits until the lines are on the disk.
func (j *File) flush() error {
	return j.do(func() error {
		if info, err := j.file.Stat(); err != nil || !info.Mode().IsRegular() {
			return err // a pipe or a device cannot be synced
		}
		return j.file.Sync()
	})
}

func (j *File) do(step func() error) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.err == nil {
		if j.err = step(); j.err != nil && j.warn != nil {
			j.warn(j.err)
		}
	}
	if j.warn == nil {
		return j.err
	}
	return nil
}

// flushingHandler flushes the journal after each intent.
type flushingHandler struct {
	slog.Handler
	file *File
}

func (h flushingHandler) Handle(ctx context.Context, line slog.Record) error {
	if err := h.Handler.Handle(ctx, line); err != nil || line.Message != journal.Intent {
		return err
	}
	return h.file.flush()
}

func (h flushingHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return flushingHandler{h.Handler.WithAttrs(attrs), h.file}
}
