package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/natefinch/atomic"

	"github.com/clustertag/clustertag/pkg/snapshot"
)

func (a *app) loadState(inputs []string) (*snapshot.Account, error) {
	if err := a.checkStateOut(inputs); err != nil {
		return nil, fmt.Errorf("--state-out: %w", err)
	}
	account, err := snapshot.Load(a.states...)
	if err != nil {
		return nil, err
	}
	for _, action := range a.denied {
		if err := account.Deny(action); err != nil {
			return nil, fmt.Errorf("--deny: %w", err)
		}
	}
	return account, nil
}

// checkStateOut refuses a file that the run reads, or that a later run would
// read as a part of a --state folder.
func (a *app) checkStateOut(inputs []string) error {
	if a.stateOut == "" {
		return nil
	}
	out, err := filepath.Abs(a.stateOut)
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Dir(out)); err != nil {
		return err
	}
	for _, input := range slices.Concat(inputs, []string{a.configFile}) {
		if sameFile(out, input) {
			return fmt.Errorf("%s is an input of this run; choose another file", a.stateOut)
		}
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
func (a *app) saveState(t *target) {
	if a.stateOut == "" {
		return
	}
	var data bytes.Buffer
	err := t.embedded.State().Write(&data)
	if info, statErr := os.Stat(a.stateOut); statErr == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file", a.stateOut) // renaming would replace a device
	}
	if err == nil {
		err = atomic.WriteFile(a.stateOut, &data)
	}
	if err != nil {
		a.fail(fmt.Errorf("--state-out: %w", err))
	}
}
