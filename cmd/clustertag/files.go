package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	sdkconfig "github.com/aws/aws-sdk-go-v2/config"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/text"
)

// This file keeps a run from writing to a file that it reads.

// inputsOf lists every file and folder that the run reads. paths are those that the command was given besides --state.
func (a *app) inputsOf(cfg *config.Config, paths []string) []string {
	inputs := slices.Concat(paths, a.states, []string{
		a.configFile, os.Getenv("CLUSTERTAG_CONFIG"),
		cmp.Or(os.Getenv("AWS_CONFIG_FILE"), sdkconfig.DefaultSharedConfigFilename()),
		cmp.Or(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), sdkconfig.DefaultSharedCredentialsFilename()),
	})
	for _, table := range cfg.Tables {
		inputs = append(inputs, text.Beside(a.configPath(), table.File))
	}
	return slices.DeleteFunc(inputs, func(path string) bool { return path == "" })
}

// checkOutputs checks each file that the run would write, before anything is done.
func (a *app) checkOutputs(inputs []string, writesTags bool) error {
	if a.stateOut != "" {
		if isSpecial(a.stateOut) { // saving would replace it
			return fmt.Errorf("--state-out: %s is not a regular file", a.stateOut)
		}
		if err := a.checkOutput(a.stateOut, inputs); err != nil {
			return fmt.Errorf("--state-out: %w", err)
		}
	}
	if a.journalPath == "" || !writesTags || isSpecial(a.journalPath) {
		return nil
	}
	if a.stateOut != "" && sameDestination(a.journalPath, a.stateOut) {
		return errors.New("--journal and --state-out each need a file of their own")
	}
	if err := a.checkOutput(a.journalPath, inputs); err != nil {
		return fmt.Errorf("--journal: %w", err)
	}
	return nil
}

// checkOutput refuses a file that the run reads, or that a later run would read as a part of a --state folder.
func (a *app) checkOutput(path string, inputs []string) error {
	if path == "-" {
		return errors.New("want a file, not -")
	}
	target, err := destination(path)
	if err != nil {
		return err
	}
	for part := target; part != filepath.Dir(part); part = filepath.Dir(part) {
		if slices.ContainsFunc(a.states, func(state string) bool { return sameFile(part, state) }) {
			return fmt.Errorf("%s is a part of --state, which is never changed; choose another file", path)
		}
	}
	for _, input := range inputs {
		if input == "-" && a.isStdin(path) || sameDestination(path, input) || isInFolder(path, input) {
			return fmt.Errorf("%s is an input of this run; choose another file", path)
		}
	}
	return nil
}

// destination returns the absolute path, without links, that a write to the path reaches. Only its folder must exist.
func destination(path string) (string, error) {
	folder, err := os.Getwd()
	if err != nil {
		return "", err
	}
	const maxLinks = 255
	for range maxLinks {
		if !filepath.IsAbs(path) {
			path = folder + string(filepath.Separator) + path // Join would take "link/.." for "."
		}
		parent, name := filepath.Split(path)
		if folder, err = filepath.EvalSymlinks(parent); err != nil {
			return "", err
		}
		reached := filepath.Join(folder, name)
		if path, err = os.Readlink(reached); err != nil { // it is no link, or does not exist yet
			return reached, nil
		}
	}
	return "", fmt.Errorf("%s: too many links", path)
}

// sameDestination is sameFile for files that may not exist yet.
func sameDestination(a, b string) bool {
	x, errX := destination(a)
	y, errY := destination(b)
	return errX == nil && errY == nil && x == y || sameFile(a, b)
}

func sameFile(a, b string) bool {
	x, err := os.Stat(a)
	return err == nil && isFile(x, b)
}

func isFile(file fs.FileInfo, path string) bool {
	other, err := os.Stat(path)
	return err == nil && os.SameFile(file, other)
}

// isSpecial reports whether the path exists and is not a regular file, as a device, a pipe or a folder.
func isSpecial(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular()
}

// isStdin reports whether the shell has redirected standard input from the file.
func (a *app) isStdin(path string) bool {
	stdin, ok := a.stdin.(*os.File)
	if !ok {
		return false
	}
	info, err := stdin.Stat()
	return err == nil && isFile(info, path)
}

// isInFolder reports whether a folder has the file, or a link to it, at any depth.
func isInFolder(path, folder string) (found bool) {
	file, err := os.Stat(path)
	if err != nil {
		return false
	}
	// The separator makes WalkDir follow a link to a folder. What cannot be listed is reported when the folder is read.
	_ = filepath.WalkDir(folder+string(filepath.Separator), func(entry string, _ fs.DirEntry, _ error) error {
		found = found || isFile(file, entry)
		return nil
	})
	return found
}
