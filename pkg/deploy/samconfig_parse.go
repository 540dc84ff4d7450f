package deploy

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/pelletier/go-toml/v2"
)

// section is the settings that "sam deploy" reads from an environment.
type section struct {
	stack, region, profile string
	overrides              []string
	has                    map[string]bool // each key that is set
}

const (
	header      = `# Written by "clustertag init". To change a parameter, run it again with --parameter Name=value.` + "\n"
	versionLine = "version = 0.1\n" // SAM refuses a file without it
)

// parseSAMConfig decodes into maps, because SAM tells [Default] from [default] and the fields of a struct would not.
func parseSAMConfig(text []byte) (*SAMConfig, error) {
	var doc map[string]any
	if err := toml.Unmarshal(text, &doc); err != nil {
		if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := bad.Position()
			return nil, fmt.Errorf("%s:%d:%d: %w", SAMConfigName, line, column, err)
		}
		return nil, fmt.Errorf("%s: %w", SAMConfigName, err)
	}
	switch {
	case len(bytes.TrimSpace(text)) == 0:
		text = []byte(header + versionLine)
	case doc["version"] == nil:
		text = slices.Concat([]byte(versionLine), text)
	}
	f := &SAMConfig{text: text, envs: map[string]section{}}
	for name := range doc {
		f.topLevel = append(f.topLevel, name)
	}
	for _, env := range []string{HubEnv, MembersEnv} {
		s := section{has: map[string]bool{}}
		for _, command := range []string{"global", "deploy"} { // the later one wins
			if err := s.read(lookUp(doc, env, command, "parameters")); err != nil {
				return nil, fmt.Errorf("%s: in [%s.%s.parameters], %w", SAMConfigName, env, command, err)
			}
		}
		f.envs[env] = s
	}
	return f, nil
}

func lookUp(table map[string]any, path ...string) map[string]any {
	for _, name := range path {
		table, _ = table[name].(map[string]any) // nil if there is no such table
	}
	return table
}

func (s *section) read(table map[string]any) error {
	texts := map[string]*string{"stack_name": &s.stack, "region": &s.region, "profile": &s.profile}
	for key, value := range table {
		s.has[key] = true
		text, isText := value.(string)
		if texts[key] != nil && !isText {
			return fmt.Errorf("%s is not text", key)
		} else if texts[key] != nil {
			*texts[key] = text
		}
	}
	value, isSet := table["parameter_overrides"]
	if !isSet {
		return nil
	}
	list, isList := value.([]any)
	if !isList {
		list = []any{value}
	}
	s.overrides = nil
	for i, item := range list {
		text, isText := item.(string)
		if !isText {
			return fmt.Errorf("item %d of parameter_overrides is not text", i+1)
		}
		s.overrides = append(s.overrides, text)
	}
	return nil
}
