package awstest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/clustertag/clustertag/pkg/config"
)

// File writes a temporary file, and returns its path.
func File(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Config parses a configuration file's text.
func Config(t testing.TB, yaml string) config.Config {
	t.Helper()
	return ConfigAt(t, File(t, "tags.yaml", yaml))
}

// ConfigAt parses a configuration file.
func ConfigAt(t testing.TB, path string) config.Config {
	t.Helper()
	cfg, err := config.Load(config.Sources{File: path})
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

// Environment returns the variables that keep the SDK to one endpoint, with
// dummy credentials and none of the user's own settings.
func Environment(endpoint string) []string {
	return []string{
		"AWS_ENDPOINT_URL=" + endpoint, "AWS_EC2_METADATA_DISABLED=true", "AWS_REGION=" + Region, "AWS_DEFAULT_REGION=" + Region,
		"AWS_ACCESS_KEY_ID=testing", "AWS_SECRET_ACCESS_KEY=testing",
		"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}
