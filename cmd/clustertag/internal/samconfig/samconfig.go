// Package samconfig reads and changes SAM's file samconfig.toml. It keeps the comments, and the
// settings that it does not know.
package samconfig

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/clustertag/clustertag/internal/deploy"
	"github.com/clustertag/clustertag/internal/files"
)

// Name is the file in the working folder that SAM reads.
const Name = "samconfig.toml"

// The environments, as in "sam deploy --config-env".
const (
	Hub     = "default"
	Members = "members"
)

// Deployment is what "sam deploy" reads from one environment.
type Deployment struct {
	Stack, Region, Profile string
	Parameters             deploy.Values
}

// File is the text of a samconfig.toml.
type File struct {
	text     []byte
	envs     map[string]section
	topLevel []string // the names of its environments and other keys
}

// Open reads the working folder's file. If there is none, it returns one without deployments.
func Open() (*File, error) {
	f, err := os.Open(Name)
	if errors.Is(err, fs.ErrNotExist) {
		for _, other := range []string{"samconfig.yaml", "samconfig.yml"} {
			if _, err := os.Stat(other); err == nil {
				return nil, fmt.Errorf("SAM would no longer read %s beside a %s; move it away, and give --from-stack to keep the stack's parameters", other, Name)
			}
		}
		return parse(nil)
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := files.ReadText(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", Name, err)
	}
	return parse(text)
}

// Get returns an environment's deployment, which is empty if the file has none.
func (f *File) Get(env string) (Deployment, error) {
	s := f.envs[env]
	d := Deployment{s.stack, s.region, s.profile, deploy.Values{}}
	for i, text := range s.overrides {
		values, whole := deploy.ParseOverrides(text)
		if !whole {
			return d, fmt.Errorf(`%s: item %d of parameter_overrides in [%s]: want text such as 'Name="value"', got %.60q`, Name, i+1, table(env), text)
		}
		maps.Copy(d.Parameters, values)
	}
	return d, nil
}

func table(env string) string { return env + ".deploy.parameters" }

// Set writes a deployment, and adds the other settings that "sam deploy" needs for it.
func (f *File) Set(env string, d Deployment) error {
	overrides, err := deploy.Overrides(d.Parameters)
	if err != nil {
		return err
	}
	f.text, err = setOverrides(f.text, table(env), overrides)
	if err != nil {
		return err
	}
	old, isHub := f.envs[env], env == Hub
	for _, s := range slices.Backward([]struct {
		needed bool
		key    string
		value  any
	}{
		{d.Stack != old.stack, "stack_name", d.Stack},
		{d.Region != old.region, "region", d.Region},
		{d.Profile != old.profile, "profile", d.Profile},
		{!isHub && !old.has["template_file"], "template_file", "infra/stackset.yaml"},
		{isHub && !old.has["s3_bucket"] && !old.has["resolve_s3"], "resolve_s3", true},
		{isHub && !old.has["capabilities"], "capabilities", "CAPABILITY_IAM"},
		{!old.has["fail_on_empty_changeset"], "fail_on_empty_changeset", false},
	}) {
		if !s.needed {
			continue
		}
		f.text, err = set(f.text, table(env), s.key, s.value)
		if err != nil {
			return err
		}
	}
	if _, err := parse(f.text); err != nil {
		return fmt.Errorf("%s: cannot add settings; write those of %q as a table [%s]", Name, env, table(env))
	}
	return nil
}

// Misspelt returns the environments that differ from Hub or Members only in case. To SAM they are other environments.
func (f *File) Misspelt() (envs []string) {
	for _, name := range slices.Sorted(slices.Values(f.topLevel)) {
		if lower := strings.ToLower(name); lower != name && (lower == Hub || lower == Members) {
			envs = append(envs, name)
		}
	}
	return envs
}

// Mentions reports whether a text is anywhere in the file.
func (f *File) Mentions(text string) bool { return bytes.Contains(f.text, []byte(text)) }

// Save replaces the file in one step. If it is a symbolic link, the link stays, and its target is replaced.
func (f *File) Save() error {
	path, err := filepath.EvalSymlinks(Name)
	if errors.Is(err, fs.ErrNotExist) {
		return os.WriteFile(Name, f.text, 0o600) // the file does not exist yet, so a direct write loses nothing; it also follows a link
	} else if err != nil {
		return err
	}
	return atomic.WriteFile(path, bytes.NewReader(f.text))
}
