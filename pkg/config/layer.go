package config

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// This file is the file in which a configuration reaches the functions, in a Lambda layer. One file holds the
// configuration and all files that it names, byte for byte, wherever those were. infra/terraform/parameters makes the same.
//
// The file is named after its digest. So a function that is deployed with the wrong layer does not find it, and does not start.

// LayerExtension ends the name of a layer's file.
const LayerExtension = ".pack"

// Layer is what a layer's file holds.
type Layer struct {
	Config []byte            `json:"config"`
	Files  map[string][]byte `json:"files"` // by the names that the configuration gives them
}

// Open opens one of the files.
func (c Layer) Open(name string) (io.ReadCloser, error) {
	data, ok := c.Files[name]
	if !ok {
		return nil, errors.New("it was not deployed with the configuration")
	}
	return io.NopCloser(bytes.NewReader(data)), nil
}

// Encode returns the file's bytes. Equal contents give equal bytes.
func (c Layer) Encode() []byte {
	if c.Config == nil {
		c.Config = []byte{}
	}
	if c.Files == nil {
		c.Files = map[string][]byte{}
	}
	data, _ := json.Marshal(c) // bytes and strings cannot fail
	return data
}

// Digest returns the name of the content's file, without the extension.
func (c Layer) Digest() string { return digestOf(c.Encode()) }

func digestOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// ReadLayer reads a layer's file, and refuses one that has been changed.
func ReadLayer(path string) (c Layer, err error) {
	err = decodeLayer(path, &c)
	return c, err
}

// readLayerConfig is ReadLayer without the files, which may take most of the memory.
func readLayerConfig(path string) (Layer, error) {
	var c struct {
		Config []byte `json:"config"`
	}
	err := decodeLayer(path, &c)
	return Layer{Config: c.Config}, err
}

func decodeLayer(path string, content any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if filepath.Base(path) != digestOf(data)+LayerExtension {
		return fmt.Errorf("%s has changed since it was named after its digest", path)
	}
	if err := json.Unmarshal(data, content); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
