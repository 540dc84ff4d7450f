package deploy

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"go.yaml.in/yaml/v4"

	"github.com/clustertag/clustertag/pkg/text"
)

// CheckFolder checks that "sam deploy" would find this release's bundle in the working folder.
// It returns the configuration file that is in the functions' zips, if there is one.
func CheckFolder(warn func(string)) (bundled *File, err error) {
	f, err := os.Open("template.yaml")
	if errors.Is(err, fs.ErrNotExist) {
		warn(`this folder has no template.yaml; "sam deploy" needs the release's bundle unpacked here`)
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	var found struct {
		Parameters map[string]yaml.Node `yaml:"Parameters"`
	}
	if err := yaml.NewDecoder(text.Decode(f)).Decode(&found); err != nil {
		return nil, fmt.Errorf("template.yaml: %w", err)
	}
	for _, name := range Hub().State(nil).Names() {
		if _, ok := found.Parameters[name]; !ok {
			return nil, fmt.Errorf("template.yaml has no parameter %s, which SAM would drop without a word; use the command and the bundle of one release", name)
		}
	}
	for name := range found.Parameters {
		if !Hub().Has(name) {
			warn("template.yaml has the parameter " + name + ", which this command does not know and does not state")
		}
	}
	if _, err := os.Stat("tagger.zip"); errors.Is(err, fs.ErrNotExist) {
		warn(`this folder has no tagger.zip; in a checkout, run "make bundle" and then init in build/bundle`)
		return nil, nil
	}
	return fileInZips()
}

func fileInZips() (*File, error) {
	var found []File
	for _, name := range []string{"tagger.zip", "sweeper.zip"} {
		file, err := fileInZip(name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		found = append(found, file)
	}
	if found[0].Data != found[1].Data {
		return nil, errors.New("tagger.zip and sweeper.zip do not hold the same clustertag.yaml; add it to both")
	}
	if found[0].Data == "" {
		return nil, nil
	}
	return &found[0], nil
}

func fileInZip(path string) (File, error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return File{}, err
	}
	defer archive.Close()
	f, err := archive.Open("clustertag.yaml")
	if errors.Is(err, fs.ErrNotExist) {
		return File{}, nil
	} else if err != nil {
		return File{}, err
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Mode()&0o004 == 0 {
		return File{}, errors.New(`its clustertag.yaml is not readable by all, as Lambda needs; run "chmod a+r clustertag.yaml", and add it again`)
	}
	return ReadFile("clustertag.yaml in "+path, f)
}
