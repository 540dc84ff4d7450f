package deploy

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/clustertag/clustertag/internal/files"
	"github.com/clustertag/clustertag/pkg/config"
)

// File is a configuration file in the form of the parameter ConfigData. The zero value is no file.
type File struct {
	Name string // for messages
	Data string
}

// OpenFile reads the configuration file at a path.
func OpenFile(path string) (File, error) {
	f, err := os.Open(path)
	if err != nil {
		return File{}, fmt.Errorf("cannot read the configuration: %w", err)
	}
	defer f.Close()
	return ReadFile(path, f)
}

// ReadFile reads a configuration file.
func ReadFile(name string, r io.Reader) (File, error) {
	content, err := files.ReadText(r)
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", name, err)
	}
	return File{name, files.Pack(content)}, nil
}

func fileIn(values Values) File { return File{"ConfigData", values["ConfigData"]} }

// Text returns the file's content, as far as it can be unpacked.
func (f File) Text() string {
	r, err := files.Unpack(f.Data)
	if err != nil {
		return ""
	}
	content, _ := files.ReadText(r) // load reports damage
	return string(content)
}

// ParameterOf returns the name of a setting's parameter.
func ParameterOf(s config.Setting) string { return strings.ToUpper(s.Name[:1]) + s.Name[1:] }

// variables returns the variables that template.yaml gives both functions.
func variables(values Values) map[string]string {
	all := map[string]string{"CLUSTERTAG_CONFIG_DATA": values["ConfigData"], "CLUSTERTAG_CONFIG": ""}
	for _, s := range config.Settings() {
		all[s.Variable()] = values[ParameterOf(s)]
	}
	if values["BundledConfig"] == "true" {
		all["CLUSTERTAG_CONFIG"] = "/var/task/clustertag.yaml"
	}
	if values["DryRun"] != "true" {
		all["CLUSTERTAG_DRY_RUN"] = ""
	}
	if values["OrganizationId"] == "" {
		all["CLUSTERTAG_ROLE_NAME"] = ""
	}
	return all
}

// load returns the configuration that a function would have with this file and these parameters.
// Its messages name the file and the parameters. warn may be nil.
func (f File) load(values Values, warn func(string)) (*config.Config, error) {
	env := variables(values)
	env["CLUSTERTAG_CONFIG_DATA"] = f.Data
	names := []string{"CLUSTERTAG_CONFIG_DATA", f.Name}
	for _, s := range config.Settings() {
		names = append(names, s.Variable()+":", "the parameter "+ParameterOf(s)+":")
	}
	rename := strings.NewReplacer(names...).Replace
	cfg, err := config.Load(config.Sources{Getenv: func(name string) string { return env[name] }, Warn: func(warning string) {
		if warn != nil {
			warn(rename(warning))
		}
	}})
	if err != nil {
		return nil, errors.New(rename(err.Error()))
	}
	return &cfg, nil
}
