package deploy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/text"
)

// File is a configuration with its tables, as the layer holds it.
type File struct {
	Name  string // for messages
	layer config.Layer
	path  string // where its tables are read from; empty unless it is a file on disk
}

// NoFile is the configuration of a deployment that was given no file. Its layer is that of an empty file.
var NoFile = File{Name: "no file"}

// OpenFile reads the configuration file at a path, and its tables.
func OpenFile(path string) (File, error) {
	raw, err := readRaw(path, text.Read)
	if err != nil {
		return File{}, fmt.Errorf("cannot read the configuration: %w", err)
	}
	file := File{Name: path, layer: config.Layer{Config: raw, Files: map[string][]byte{}}, path: path}
	_ = file.check(nil, func(string) {}) // this reads the tables; a fault is reported when the file is checked with its parameters
	return file, nil
}

// readRaw returns the bytes of a file that read accepts. They are not decoded, because Terraform
// puts them into its layer as they are, and the digests must agree.
func readRaw(path string, read func(io.Reader) ([]byte, error)) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var raw bytes.Buffer
	if _, err := read(io.TeeReader(f, &raw)); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return raw.Bytes(), nil
}

func readTable(r io.Reader) ([]byte, error) { return text.ReadUpTo(r, config.MaxTableSize) }

// openTable opens a table of the configuration. It reads each from disk once, and keeps it for the layer.
func (f File) openTable(name string) (io.ReadCloser, error) {
	if _, isKept := f.layer.Files[name]; !isKept && f.path != "" {
		raw, err := readRaw(text.Beside(f.path, name), readTable)
		if err != nil {
			return nil, err
		}
		f.layer.Files[name] = raw
	}
	return f.layer.Open(name)
}

// Digest returns the file's value for the parameter ConfigDigest.
func (f File) Digest() string { return f.layer.Digest() }

// IsEmpty reports whether the file has no content.
func (f File) IsEmpty() bool { return len(f.layer.Config) == 0 }

// Text returns the file's content.
func (f File) Text() string { return decode(f.layer.Config) }

// Tables returns the content of each table, by its name.
func (f File) Tables() map[string]string {
	texts := map[string]string{}
	for name, raw := range f.layer.Files {
		texts[name] = decode(raw)
	}
	return texts
}

func decode(raw []byte) string {
	content, _ := readTable(bytes.NewReader(raw)) // the bytes were decoded once before they were kept
	return string(content)
}

// settings returns the configuration that a function would have with this file and these parameters, but for the tables' rows.
func (f File) settings(values Values) (*config.Config, error) {
	return f.load(values, config.Sources{SkipTables: true})
}

// check loads all of the configuration, as a function would.
func (f File) check(values Values, warn func(string)) error {
	_, err := f.load(values, config.Sources{OpenTable: f.openTable, Warn: func(warning string) { warn(nameParameters(warning)) }})
	return err
}

func (f File) load(values Values, src config.Sources) (*config.Config, error) {
	env := variables(values)
	src.File, src.Content = f.Name, bytes.NewReader(f.layer.Config)
	src.Getenv = func(name string) string { return env[name] }
	cfg, err := config.Load(src)
	if err != nil {
		return nil, errors.New(nameParameters(err.Error()))
	}
	return &cfg, nil
}

// nameParameters returns a message that names the parameters in place of their variables.
func nameParameters(message string) string {
	for _, s := range config.Settings() {
		message = strings.ReplaceAll(message, s.Variable()+":", "the parameter "+s.Parameter()+":")
	}
	return message
}

// variables returns the variables that template.yaml gives every function.
func variables(values Values) map[string]string {
	all := map[string]string{"CLUSTERTAG_CONFIG": "/opt/" + values["ConfigDigest"] + config.LayerExtension}
	for _, s := range config.Settings() {
		all[s.Variable()] = values[s.Parameter()]
	}
	if values["DryRun"] != "true" {
		all["CLUSTERTAG_DRY_RUN"] = ""
	}
	if values["OrganizationId"] == "" {
		all["CLUSTERTAG_ROLE_NAME"] = ""
	}
	return all
}

// layerFolder is the layer's ContentUri in template.yaml.
const layerFolder = "layer"

func layerPath(digest string) string { return filepath.Join(layerFolder, digest+config.LayerExtension) }

// FileIn returns the configuration that a deployment's parameters stand for, or why it is not known.
func FileIn(values Values) (File, error) {
	digest := values["ConfigDigest"]
	switch {
	case len(values) == 0 || digest == NoFile.Digest():
		return NoFile, nil
	case digest == "":
		return fileWithoutLayer(values)
	}
	layer, err := config.ReadLayer(layerPath(digest))
	if err != nil {
		return File{}, fmt.Errorf("the earlier deployment has a configuration file that this folder lacks (%w), "+
			"so the functions would lose settings such as clusters and excludeAccounts; give that file with --config", err)
	}
	return File{Name: earlierName, layer: layer}, nil
}

const earlierName = "the earlier configuration"

// saveLayer puts the file where "sam deploy" uploads it from.
func (f File) saveLayer() error {
	path := layerPath(f.Digest())
	if err := os.MkdirAll(layerFolder, 0o755); err != nil {
		return err
	}
	if err := atomic.WriteFile(path, bytes.NewReader(f.layer.Encode())); err != nil {
		return err
	}
	return os.Chmod(path, 0o644) // Lambda reads it as another user
}
