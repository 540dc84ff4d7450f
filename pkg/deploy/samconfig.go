package deploy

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

	"github.com/clustertag/clustertag/pkg/text"
)

// This file reads and changes SAM's file samconfig.toml. It keeps the comments, and the
// settings that it does not know.

// SAMConfigName is the file in the working folder that SAM reads.
const SAMConfigName = "samconfig.toml"

// The environments, as in "sam deploy --config-env".
const (
	HubEnv     = "default"
	MembersEnv = "members"
)

// Deployment is what "sam deploy" reads from one environment.
type Deployment struct {
	Stack, Region, Profile string
	Parameters             Values
}

// SAMConfig is the text of a samconfig.toml.
type SAMConfig struct {
	text     []byte
	envs     map[string]section
	topLevel []string // the names of its environments and other keys
}

// OpenSAMConfig reads the working folder's file. If there is none, it returns one without deployments.
func OpenSAMConfig() (*SAMConfig, error) {
	f, err := os.Open(SAMConfigName)
	if errors.Is(err, fs.ErrNotExist) {
		for _, other := range []string{"samconfig.yaml", "samconfig.yml"} {
			if _, err := os.Stat(other); err == nil {
				return nil, fmt.Errorf("SAM would no longer read %s beside a %s; move it away, and give --from-stack to keep the stack's parameters", other, SAMConfigName)
			}
		}
		return parseSAMConfig(nil)
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	content, err := text.Read(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", SAMConfigName, err)
	}
	return parseSAMConfig(content)
}

// Get returns an environment's deployment, which is empty if the file has none.
func (f *SAMConfig) Get(env string) (Deployment, error) {
	s := f.envs[env]
	d := Deployment{s.stack, s.region, s.profile, Values{}}
	for i, text := range s.overrides {
		values, whole := ParseOverrides(text)
		if !whole {
			return d, fmt.Errorf(`%s: item %d of parameter_overrides in [%s]: want text such as 'Name="value"', got %.60q`, SAMConfigName, i+1, tomlTable(env), text)
		}
		maps.Copy(d.Parameters, values)
	}
	return d, nil
}

func tomlTable(env string) string { return env + ".deploy.parameters" }

// Set writes a deployment, and adds the other settings that "sam deploy" needs for it.
func (f *SAMConfig) Set(env string, d Deployment) error {
	overrides, err := Overrides(d.Parameters)
	if err != nil {
		return err
	}
	f.text, err = setOverrides(f.text, tomlTable(env), overrides)
	if err != nil {
		return err
	}
	old, isHub := f.envs[env], env == HubEnv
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
		f.text, err = set(f.text, tomlTable(env), s.key, s.value)
		if err != nil {
			return err
		}
	}
	if _, err := parseSAMConfig(f.text); err != nil {
		return fmt.Errorf("%s: cannot add settings; write those of %q as a table [%s]", SAMConfigName, env, tomlTable(env))
	}
	return nil
}

// Misspelt returns the environments that differ from Hub or Members only in case. To SAM they are other environments.
func (f *SAMConfig) Misspelt() (envs []string) {
	for _, name := range slices.Sorted(slices.Values(f.topLevel)) {
		if lower := strings.ToLower(name); lower != name && (lower == HubEnv || lower == MembersEnv) {
			envs = append(envs, name)
		}
	}
	return envs
}

// Mentions reports whether a text is anywhere in the file.
func (f *SAMConfig) Mentions(text string) bool { return bytes.Contains(f.text, []byte(text)) }

// Save replaces the file in one step. If it is a symbolic link, the link stays, and its target is replaced.
func (f *SAMConfig) Save() error {
	path, err := filepath.EvalSymlinks(SAMConfigName)
	if errors.Is(err, fs.ErrNotExist) {
		return os.WriteFile(SAMConfigName, f.text, 0o600) // the file does not exist yet, so a direct write loses nothing; it also follows a link
	} else if err != nil {
		return err
	}
	return atomic.WriteFile(path, bytes.NewReader(f.text))
}
