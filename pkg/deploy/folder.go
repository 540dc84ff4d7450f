package deploy

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"go.yaml.in/yaml/v4"

	"github.com/clustertag/clustertag/pkg/text"
)

// CheckFolder checks that "sam deploy" would find this release's bundle in the working folder.
func CheckFolder(warn func(string)) error {
	f, err := os.Open("template.yaml")
	if errors.Is(err, fs.ErrNotExist) {
		warn(`this folder has no template.yaml; "sam deploy" needs the release's bundle unpacked here`)
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	var found struct {
		Parameters map[string]yaml.Node `yaml:"Parameters"`
	}
	if err := yaml.NewDecoder(text.Decode(f)).Decode(&found); err != nil {
		return fmt.Errorf("template.yaml: %w", err)
	}
	for _, name := range Hub().State(nil).Names() {
		if _, ok := found.Parameters[name]; !ok {
			return fmt.Errorf("template.yaml has no parameter %s, which SAM would drop without a word; use the command and the bundle of one release", name)
		}
	}
	for name := range found.Parameters {
		if !Hub().Has(name) {
			warn("template.yaml has the parameter " + name + ", which this command does not know and does not state")
		}
	}
	if _, err := os.Stat("tagger.zip"); errors.Is(err, fs.ErrNotExist) {
		warn(`this folder has no tagger.zip; in a checkout, run "make bundle" and then init in build/bundle`)
	}
	return nil
}
