// Package samconfig reads and changes SAM's file samconfig.toml. It keeps the comments, and the
// settings that it does not know.
package samconfig

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/natefinch/atomic"
	"github.com/pelletier/go-toml/v2"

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
	text []byte
	envs map[string]section
}

// section is a table such as [default.deploy.parameters].
type section struct {
	Stack        string `toml:"stack_name"`
	Region       string `toml:"region"`
	Profile      string `toml:"profile"`
	Template     string `toml:"template_file"`
	Bucket       string `toml:"s3_bucket"`
	ResolveS3    *bool  `toml:"resolve_s3"`
	FailOnEmpty  *bool  `toml:"fail_on_empty_changeset"`
	Capabilities any    `toml:"capabilities"`        // one text or a list
	Overrides    any    `toml:"parameter_overrides"` // likewise
}

const header = `# Written by "clustertag init". To change a parameter, run it again with --parameter Name=value.` + "\nversion = 0.1\n"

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

func parse(text []byte) (*File, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte(header)
	}
	type env struct{ Deploy, Global struct{ Parameters section } }
	var doc struct{ Default, Members env }
	if err := toml.Unmarshal(text, &doc); err != nil {
		if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := bad.Position()
			return nil, fmt.Errorf("%s:%d:%d: %w", Name, line, column, err)
		}
		return nil, fmt.Errorf("%s: %w", Name, err)
	}
	f := &File{text, map[string]section{}}
	for name, e := range map[string]env{Hub: doc.Default, Members: doc.Members} {
		s, global := e.Deploy.Parameters, e.Global.Parameters
		s.Stack, s.Region, s.Profile = cmp.Or(s.Stack, global.Stack), cmp.Or(s.Region, global.Region), cmp.Or(s.Profile, global.Profile)
		s.Bucket = cmp.Or(s.Bucket, global.Bucket)
		if s.Overrides == nil {
			s.Overrides = global.Overrides
		}
		f.envs[name] = s
	}
	return f, nil
}

// Get returns an environment's deployment, which is empty if the file has none.
func (f *File) Get(env string) (Deployment, error) {
	s := f.envs[env]
	d := Deployment{s.Stack, s.Region, s.Profile, deploy.Values{}}
	list, isList := s.Overrides.([]any)
	if !isList && s.Overrides != nil {
		list = []any{s.Overrides}
	}
	for i, item := range list {
		text, isText := item.(string)
		values, whole := deploy.ParseOverrides(text)
		if !isText || !whole {
			return d, fmt.Errorf(`%s: item %d of parameter_overrides in [%s]: want text such as 'Name="value"', got %.60q`, Name, i+1, table(env), fmt.Sprint(item))
		}
		maps.Copy(d.Parameters, values)
	}
	return d, nil
}

func table(env string) string { return env + ".deploy.parameters" }

// Set states a deployment, and adds the other settings that "sam deploy" needs for it.
func (f *File) Set(env string, d Deployment) error {
	overrides, err := deploy.Overrides(d.Parameters)
	if err != nil {
		return err
	}
	old, isHub := f.envs[env], env == Hub
	for _, s := range slices.Backward([]struct {
		needed bool
		key    string
		value  any
	}{
		{d.Stack != old.Stack, "stack_name", d.Stack},
		{d.Region != old.Region, "region", d.Region},
		{d.Profile != old.Profile, "profile", d.Profile},
		{!isHub && old.Template == "", "template_file", "infra/stackset.yaml"},
		{isHub && old.Bucket == "" && old.ResolveS3 == nil, "resolve_s3", true},
		{isHub && old.Capabilities == nil, "capabilities", "CAPABILITY_IAM"},
		{old.FailOnEmpty == nil, "fail_on_empty_changeset", false},
		{true, "parameter_overrides", overrides},
	}) {
		if s.needed {
			if f.text, err = set(f.text, table(env), s.key, s.value); err != nil {
				return err
			}
		}
	}
	if _, err := parse(f.text); err != nil {
		return fmt.Errorf("%s: cannot add settings; write those of %q as a table [%s]", Name, env, table(env))
	}
	return nil
}

// Save replaces the file in one step.
func (f *File) Save() error { return atomic.WriteFile(Name, strings.NewReader(string(f.text))) }
