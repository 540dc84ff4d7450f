package deploy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/text"
)

// File is a configuration. The zero value is none.
type File struct {
	Name    string // for messages
	Data    string // its text as the parameter ConfigData has it
	content config.Layer
	path    string // where its tables are read from; empty unless it is a file on disk
}

// Digest returns the file's value for the parameter ConfigDigest.
func (f File) Digest() string { return f.content.Digest() }

// OpenFile reads the configuration file at a path, and its tables.
func OpenFile(path string) (File, error) {
	f, err := os.Open(path)
	if err != nil {
		return File{}, fmt.Errorf("cannot read the configuration: %w", err)
	}
	defer f.Close()
	file, err := ReadFile(path, f)
	if err == nil {
		file.path, file.content.Files = path, map[string][]byte{}
		_, _ = file.load(nil, nil) // this reads the tables; a fault is reported when it is loaded with its parameters
	}
	return file, err
}

// openTable opens a table of the configuration. It reads each from disk once, and keeps it for the layer.
func (f File) openTable(name string) (io.ReadCloser, error) {
	_, isKept := f.content.Files[name]
	if isKept {
		return f.content.Open(name)
	}
	if f.path == "" {
		return nil, errors.New("only the layer holds tables; give the configuration with --config, in a bundle whose zips have none")
	}
	onDisk, err := os.Open(text.Beside(f.path, name))
	if err != nil {
		return nil, err
	}
	defer onDisk.Close()
	var raw bytes.Buffer
	if _, err := text.ReadUpTo(io.TeeReader(onDisk, &raw), config.MaxTableSize); err != nil {
		return nil, err
	}
	f.content.Files[name] = raw.Bytes()
	return f.content.Open(name)
}

// Tables returns the text of each table, by its name.
func (f File) Tables() map[string]string {
	texts := map[string]string{}
	for name, raw := range f.content.Files {
		content, _ := text.ReadUpTo(bytes.NewReader(raw), config.MaxTableSize) // it was read like this before it was kept
		texts[name] = string(content)
	}
	return texts
}

func (f File) hasTables() bool { return len(f.content.Files) > 0 }

// ReadFile reads a configuration file.
func ReadFile(name string, r io.Reader) (File, error) {
	var raw bytes.Buffer // Terraform puts the bytes into its layer as they are, and the digests must agree
	if _, err := text.Read(io.TeeReader(r, &raw)); err != nil {
		return File{}, fmt.Errorf("%s: %w", name, err)
	}
	return fileOf(name, config.Layer{Config: raw.Bytes()})
}

func fileOf(name string, content config.Layer) (File, error) {
	decoded, err := text.Read(bytes.NewReader(content.Config))
	return File{Name: name, Data: text.Pack(decoded), content: content}, err
}

// FileIn returns the configuration that a deployment's parameters hold or refer to. It is the zero File if they have none.
func FileIn(values Values) (File, error) {
	if digest := values["ConfigDigest"]; digest != "" {
		return fileInLayer(digest)
	}
	f := File{Name: "ConfigData", Data: values["ConfigData"]}
	f.content.Config = []byte(f.Text())
	return f, nil
}

// Text returns the file's content, as far as it can be unpacked.
func (f File) Text() string {
	r, err := text.Unpack(f.Data)
	if err != nil {
		return ""
	}
	content, _ := text.Read(r) // load reports damage
	return string(content)
}

// ParameterOf returns the name of a setting's parameter.
func ParameterOf(s config.Setting) string { return strings.ToUpper(s.Name[:1]) + s.Name[1:] }

// variables returns the variables that template.yaml gives every function.
func variables(values Values) map[string]string {
	all := map[string]string{"CLUSTERTAG_CONFIG_DATA": values["ConfigData"], "CLUSTERTAG_CONFIG": ""}
	for _, s := range config.Settings() {
		all[s.Variable()] = values[ParameterOf(s)]
	}
	if values["BundledConfig"] == "true" {
		all["CLUSTERTAG_CONFIG"] = "/var/task/clustertag.yaml"
	}
	if digest := values["ConfigDigest"]; digest != "" {
		all["CLUSTERTAG_CONFIG"] = "/opt/" + digest + config.LayerExtension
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
	var content io.Reader = strings.NewReader("")
	if f.Data != "" {
		var err error
		if content, err = text.Unpack(f.Data); err != nil {
			return nil, fmt.Errorf("%s: %w", f.Name, err)
		}
	}
	var names []string
	for _, s := range config.Settings() {
		names = append(names, s.Variable()+":", "the parameter "+ParameterOf(s)+":")
	}
	rename := strings.NewReplacer(names...).Replace
	cfg, err := config.Load(config.Sources{File: f.Name, Content: content, Getenv: func(name string) string { return env[name] }, OpenTable: f.openTable, Warn: func(warning string) {
		if warn != nil {
			warn(rename(warning))
		}
	}})
	if err != nil {
		return nil, errors.New(rename(err.Error()))
	}
	return &cfg, nil
}
