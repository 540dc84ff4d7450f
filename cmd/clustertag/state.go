package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/natefinch/atomic"

	"github.com/clustertag/clustertag/pkg/state"
)

// loadState returns an account for each account and region that --state has.
func (a *app) loadState(ctx context.Context, inputs []string) ([]*state.Account, error) {
	if slices.Contains(a.states, "-") && slices.Contains(inputs, "-") {
		return nil, errors.New("standard input (-) can be the state or another input, but not both")
	}
	if a.stateLimit < 1 {
		return nil, fmt.Errorf("--state-limit: want a number of at least 1, got %d", a.stateLimit)
	}
	if err := a.checkStateOut(inputs); err != nil {
		return nil, fmt.Errorf("--state-out: %w", err)
	}
	debug.SetGCPercent(40) // a state stays in memory, and by default the heap would grow to twice its size
	accounts, err := state.Load(ctx, a.stateLimit, a.stdin, a.notice, a.states...)
	if _, tooLarge := errors.AsType[*state.TooLargeError](err); tooLarge {
		return nil, fmt.Errorf("%w; if that is right, and the memory allows about 1 KB for each, raise --state-limit", err)
	}
	if err != nil {
		return nil, err
	}
	if len(accounts) > 1 && a.stateOut != "" {
		return nil, errors.New("--state-out saves one account and region, and --state has several; give the files of only one")
	}
	for _, account := range accounts {
		for _, action := range a.denied {
			if err := account.Deny(action); err != nil {
				return nil, fmt.Errorf("--deny: %w", err)
			}
		}
	}
	return accounts, nil
}

// checkStateOut refuses a file that the run reads, or that a later run would
// read as a part of a --state folder.
func (a *app) checkStateOut(inputs []string) error {
	if a.stateOut == "" {
		return nil
	}
	out, err := filepath.Abs(a.stateOut)
	if _, noFolder := os.Stat(filepath.Dir(out)); err != nil || noFolder != nil {
		return cmp.Or(err, noFolder)
	}
	if slices.ContainsFunc(inputs, func(input string) bool { return sameFile(out, input) }) || sameFile(out, a.configFile) {
		return fmt.Errorf("%s is an input of this run; choose another file", a.stateOut)
	}
	for path := out; path != filepath.Dir(path); path = filepath.Dir(path) {
		if slices.ContainsFunc(a.states, func(state string) bool { return sameFile(path, state) }) {
			return fmt.Errorf("%s is a part of --state, which is never changed; choose another file", a.stateOut)
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return errX == nil && errY == nil && os.SameFile(x, y)
}

// saveState writes --state-out whole, or not at all.
func (a *app) saveState(conn *connection) {
	if a.stateOut == "" {
		return
	}
	if info, err := os.Stat(a.stateOut); err == nil && !info.Mode().IsRegular() {
		a.fail(fmt.Errorf("--state-out: %s is not a regular file", a.stateOut)) // renaming would replace a device
		return
	}
	r, w := io.Pipe()
	defer r.Close()
	go func() { w.CloseWithError(conn.saved[0].account.State().Write(w)) }()
	if err := atomic.WriteFile(a.stateOut, r); err != nil {
		a.fail(fmt.Errorf("--state-out: %w", err))
	}
}
