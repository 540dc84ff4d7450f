package snapshot

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/clustertag/clustertag/internal/safe"
	"github.com/clustertag/clustertag/internal/text"
	"github.com/clustertag/clustertag/pkg/cloud"
)

const maxFileSize = 1 << 30

// State is the content of a state file. Every field may be absent.
type State struct {
	Account string // where a snapshot was taken
	Region  string
	cloud.Export
}

// file is a State as it is stored.
type file struct {
	Version int `json:"version"`
	State
	Nodegroup *cloud.ExportedNodegroup `json:"nodegroup"` // as "aws eks describe-nodegroup" prints one
}

// IsField reports whether a JSON object with this top-level field is a state file.
func IsField(name string) bool {
	switch name {
	case "Reservations", "Volumes", "AutoScalingGroups", "Fleets", "LaunchTemplateVersions", "AccountLevel", "nodegroup", "Nodegroups":
		return true
	}
	return false
}

// Load reads state files, and the .json files in folders, into one Account.
func Load(paths ...string) (*Account, error) {
	a := newAccount()
	for _, root := range paths {
		files := 0
		// The trailing separator makes WalkDir follow a link to a folder.
		if info, err := os.Stat(root); err == nil && info.IsDir() {
			root += string(filepath.Separator)
		}
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			if path != root && (!strings.EqualFold(filepath.Ext(path), ".json") || strings.HasPrefix(entry.Name(), ".")) {
				return nil
			}
			files++
			f, err := os.Open(path)
			if err != nil {
				return err
			}
			defer f.Close()
			return a.read(path, f)
		})
		if err != nil {
			return nil, fmt.Errorf("cannot read the state: %w", err)
		}
		if files == 0 {
			return nil, fmt.Errorf("cannot read the state: %s has no .json file", root)
		}
	}
	return a, nil
}

// read adds every object of one file.
func (a *Account) read(name string, r io.Reader) error {
	data, err := text.ReadAll(r, maxFileSize)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	at := func(offset int64, format string, args ...any) error {
		line, column := text.Position(data, int(offset))
		return fmt.Errorf("%s:%d:%d: %s", name, line, column, fmt.Sprintf(format, args...))
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(data))
	for objects := 0; ; objects++ {
		raw, err := dec.ReadValue()
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return at(syntax.ByteOffset, "not valid JSON: %v", syntax.Err)
		}
		switch {
		case errors.Is(err, io.EOF) && objects == 0:
			return fmt.Errorf("%s: the file is empty", name)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return at(int64(len(data)), "not valid JSON: %v", err)
		}
		start := dec.InputOffset() - int64(len(raw))
		var f file
		err = json.Unmarshal(raw, &f, json.WithUnmarshalers(json.UnmarshalFunc(unmarshalTime)))
		if wrong, ok := errors.AsType[*json.SemanticError](err); ok && raw.Kind() == '{' {
			return at(start+wrong.ByteOffset, "%s is not what the AWS CLI prints there", wrong.JSONPointer)
		}
		switch {
		case err != nil || raw.Kind() != '{' || !hasField(raw):
			return at(start, "not a state file: want an object with Reservations, Volumes, AutoScalingGroups, Fleets or the like")
		case f.Version > 1 || f.Version < 0:
			return at(start, "unknown version %d; this clustertag reads version 1", f.Version)
		case f.Nodegroup != nil:
			f.Nodegroups = append(f.Nodegroups, *f.Nodegroup)
		}
		if err := a.add(f.State); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
}

func hasField(object jsontext.Value) bool {
	var fields map[string]jsontext.Value
	if json.Unmarshal(object, &fields) != nil {
		return false
	}
	for name := range fields {
		if IsField(name) {
			return true
		}
	}
	return len(fields) == 0 // an empty account
}

// unmarshalTime also takes seconds since 1970, as version 1 of the AWS CLI can print.
func unmarshalTime(data []byte, t *time.Time) error {
	if seconds, err := strconv.ParseFloat(string(data), 64); err == nil && seconds >= 0 && seconds < 1e11 {
		*t = time.UnixMilli(int64(seconds * 1000)).UTC()
		return nil
	}
	return t.UnmarshalJSON(data)
}

// Write prints the state as one object that Load reads.
func (s State) Write(w io.Writer) error {
	f := file{Version: 1, State: s}
	if f.Reservations == nil {
		f.Reservations = []types.Reservation{} // marks even an empty account as a state file
	}
	data, err := json.Marshal(f, json.OmitZeroStructFields(true), json.Deterministic(true), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = safe.JSONWriter{W: w}.Write(append(data, '\n'))
	}
	return err
}
