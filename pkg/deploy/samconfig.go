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
	"github.com/pelletier/go-toml/v2"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/text"
)

// SAMConfigName is the file in the working folder that SAM reads.
const SAMConfigName = "samconfig.toml"

// The environments, as in "sam deploy --config-env".
const (
	HubEnv     = "default"
	MembersEnv = "members"
)

const (
	header      = `# Written by "clustertag init". To change a parameter, run it again with --parameter Name=value.` + "\n"
	versionLine = "version = 0.1\n" // SAM refuses a file without it
)

// Deployment is what "sam deploy" reads from one environment.
type Deployment struct {
	Stack, Region, Profile string
	Parameters             Values
}

// IsAt reports whether both deployments have the same stack, region and profile.
func (d Deployment) IsAt(other Deployment) bool {
	return d.Stack == other.Stack && d.Region == other.Region && d.Profile == other.Profile
}

// SAMConfig is a samconfig.toml. A change keeps its comments, and the settings that init does not know.
type SAMConfig struct {
	text []byte
	envs map[string]environment
}

type environment struct {
	Deployment
	has map[string]bool // each key that is set
}

// OpenSAMConfig reads the working folder's file. If there is none, it returns one without deployments.
func OpenSAMConfig(warn func(string)) (*SAMConfig, error) {
	f, err := os.Open(SAMConfigName)
	if errors.Is(err, fs.ErrNotExist) {
		for _, other := range []string{"samconfig.yaml", "samconfig.yml"} {
			if _, err := os.Stat(other); err == nil {
				return nil, fmt.Errorf("SAM would no longer read %s beside a %s; move it away, and init will start from the deployed stack", other, SAMConfigName)
			}
		}
		return parseSAMConfig(nil, warn)
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	content, err := text.Read(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", SAMConfigName, err)
	}
	return parseSAMConfig(content, warn)
}

// parseSAMConfig decodes into maps, because SAM tells [Default] from [default] and the fields of a struct would not.
func parseSAMConfig(text []byte, warn func(string)) (*SAMConfig, error) {
	var doc map[string]any
	err := toml.Unmarshal(text, &doc)
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := bad.Position()
		return nil, fmt.Errorf("%s:%d:%d: %w", SAMConfigName, line, column, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", SAMConfigName, err)
	}
	switch {
	case len(bytes.TrimSpace(text)) == 0:
		text = []byte(header + versionLine)
	case doc["version"] == nil:
		text = slices.Concat([]byte(versionLine), text)
	}
	f := &SAMConfig{text: text, envs: map[string]environment{}}
	for _, env := range []string{HubEnv, MembersEnv} {
		for _, name := range slices.Sorted(maps.Keys(doc)) {
			if name != env && strings.EqualFold(name, env) {
				warn(fmt.Sprintf("%s has [%s...], which SAM does not read for the environment %s; it is left as it is", SAMConfigName, name, env))
			}
		}
		settings := map[string]any{}
		maps.Copy(settings, lookUp(doc, env, "global", "parameters"))
		maps.Copy(settings, lookUp(doc, env, "deploy", "parameters"))
		f.envs[env], err = decodeEnvironment(settings)
		if err != nil {
			return nil, fmt.Errorf("%s: in the environment %s, %w", SAMConfigName, env, err)
		}
		if err := CheckStoredNames(f.envs[env].Parameters); err != nil {
			return nil, fmt.Errorf("%s: %w", SAMConfigName, err)
		}
	}
	return f, nil
}

func lookUp(table map[string]any, path ...string) map[string]any {
	for _, name := range path {
		table, _ = table[name].(map[string]any) // nil if there is no such table
	}
	return table
}

func decodeEnvironment(settings map[string]any) (environment, error) {
	e := environment{Deployment{Parameters: Values{}}, map[string]bool{}}
	for key := range settings {
		e.has[key] = true
	}
	for key, field := range map[string]*string{"stack_name": &e.Stack, "region": &e.Region, "profile": &e.Profile} {
		text, isText := settings[key].(string)
		if e.has[key] && !isText {
			return e, fmt.Errorf("%s is not text", key)
		}
		*field = text
	}
	overrides, isList := settings[overridesKey].([]any)
	if e.has[overridesKey] && !isList {
		overrides = []any{settings[overridesKey]}
	}
	for i, item := range overrides {
		text, isText := item.(string)
		values, whole := parseOverrides(text)
		if !isText || !whole {
			return e, fmt.Errorf(`item %d of %s: want text such as 'Name="value"', got %.60q`, i+1, overridesKey, fmt.Sprint(item))
		}
		maps.Copy(e.Parameters, values)
	}
	return e, nil
}

// Get returns an environment's deployment as it was read. It is empty if the file had none.
func (f *SAMConfig) Get(env string) Deployment { return f.envs[env].Deployment }

// Set writes a deployment, and adds the other settings that "sam deploy" needs for it.
func (f *SAMConfig) Set(env string, d Deployment) (err error) {
	table, old, isHub := env+".deploy.parameters", f.envs[env], env == HubEnv
	f.text, err = setOverrides(f.text, table, d.Parameters)
	if err != nil {
		return err
	}
	for _, s := range slices.Backward([]struct {
		needed     bool
		key, value string
	}{
		{d.Stack != old.Stack, "stack_name", tomlString(d.Stack)},
		{d.Region != old.Region, "region", tomlString(d.Region)},
		{d.Profile != old.Profile, "profile", tomlString(d.Profile)},
		{!isHub && !old.has["template_file"], "template_file", "'infra/stackset.yaml'"},
		{isHub && !old.has["s3_bucket"] && !old.has["resolve_s3"], "resolve_s3", "true"},
		{isHub && !old.has["capabilities"], "capabilities", "'CAPABILITY_IAM'"},
		{!old.has["fail_on_empty_changeset"], "fail_on_empty_changeset", "false"},
	}) {
		if s.needed {
			f.text = findKey(f.text, table, s.key).set(s.value)
		}
	}
	if _, err := parseSAMConfig(f.text, func(string) {}); err != nil {
		return fmt.Errorf("%s: cannot add settings; write those of %q as a table [%s]", SAMConfigName, env, table)
	}
	return nil
}

// Save writes the layer first, so that samconfig.toml never refers to a configuration that is not there.
// Last, it removes each configuration that no environment refers to.
func (f *SAMConfig) Save(deployed File) error {
	if err := deployed.saveLayer(); err != nil {
		return err
	}
	if err := f.write(); err != nil {
		return err
	}
	paths, _ := filepath.Glob(layerPath("*")) // the pattern is valid
	for _, path := range paths {
		digest := strings.TrimSuffix(filepath.Base(path), config.LayerExtension)
		if bytes.Contains(f.text, []byte(digest)) {
			continue
		}
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return nil
}

// write replaces the file in one step. If it is a symbolic link, the link stays, and its target is replaced.
func (f *SAMConfig) write() error {
	path, err := filepath.EvalSymlinks(SAMConfigName)
	if errors.Is(err, fs.ErrNotExist) {
		return os.WriteFile(SAMConfigName, f.text, 0o600) // the file does not exist yet, so a direct write loses nothing; it also follows a link
	} else if err != nil {
		return err
	}
	return atomic.WriteFile(path, bytes.NewReader(f.text))
}
