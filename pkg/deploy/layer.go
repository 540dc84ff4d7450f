package deploy

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/clustertag/clustertag/pkg/config"
)

// layerFolder is the layer's ContentUri in template.yaml.
const layerFolder = "layer"

func layerPath(digest string) string { return filepath.Join(layerFolder, digest+config.LayerExtension) }

// fileInLayer reads the configuration of a digest from the working folder.
func fileInLayer(digest string) (File, error) {
	content, err := config.ReadLayer(layerPath(digest))
	if err != nil {
		return File{}, err
	}
	return fileOf("the earlier configuration", content)
}

// SaveLayer puts a configuration where "sam deploy" uploads it from.
func SaveLayer(f File) error {
	path := layerPath(f.Digest())
	if err := os.MkdirAll(layerFolder, 0o755); err != nil {
		return err
	}
	if err := atomic.WriteFile(path, bytes.NewReader(f.content.Encode())); err != nil {
		return err
	}
	return os.Chmod(path, 0o644) // Lambda reads it as another user
}

// RemoveUnusedLayers removes each saved configuration whose digest is no longer in use.
func RemoveUnusedLayers(inUse func(digest string) bool) error {
	paths, _ := filepath.Glob(layerPath("*")) // the pattern is valid
	for _, path := range paths {
		if inUse(strings.TrimSuffix(filepath.Base(path), config.LayerExtension)) {
			continue
		}
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return nil
}
