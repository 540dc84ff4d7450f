package deploy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/clustertag/clustertag/pkg/config"
)

// Build is a run of "make deploy" or "make deploy-members". It passes only the derived and the
// given parameters, so the stack keeps the others.
type Build struct {
	Members bool
	Path    string              // of the configuration file; may be empty
	Getenv  func(string) string // settings in the environment count for the derived parameters
	Words   []string            // the parameters of PARAMS, as the shell has split them
	Kept    Values              // the stack's parameters; empty if there is none, or it was not read
	Warn    func(string)
}

// Values returns the parameters to pass.
func (b Build) Values() (Values, error) {
	template := Hub()
	if b.Members {
		template = Members()
	}
	given, err := parseWords(b.Words)
	if err == nil {
		err = template.Check(given)
	}
	if err != nil {
		return nil, fmt.Errorf("PARAMS: %w", err)
	}
	cfg, err := config.Load(config.Sources{File: b.Path, Getenv: func(name string) string {
		if name == "CLUSTERTAG_CONFIG_DATA" {
			return given["ConfigData"]
		}
		return b.Getenv(name)
	}})
	if err != nil {
		return nil, err
	}
	passed := DerivedValues(&cfg)
	if b.Path != "" && !b.Members {
		passed["BundledConfig"], passed["ConfigData"] = "true", ""
	}
	maps.Copy(passed, given)
	after := Values{}
	maps.Copy(after, b.Kept)
	maps.Copy(after, passed)
	if b.Path == "" {
		if err := b.checkNoFileIsForgotten(given, after); err != nil {
			return nil, err
		}
	}
	if b.Members {
		if after["MemberTemplateUrl"] != "" {
			b.Warn(staleTemplateURL + "MemberTemplateUrl= in PARAMS")
		}
		return passed, template.Check(passed)
	}
	file := fileIn(after)
	if b.Path != "" {
		file, err = OpenFile(b.Path)
	} else if file.Data != "" {
		err = checkFit(file, after)
	}
	if err == nil {
		err = review(file, after, "%s= in PARAMS", b.Warn)
	}
	return passed, cmp.Or(err, template.Check(passed))
}

// parseWords reads each word as SAM does if SAM would read all of it, and else as Name=value.
func parseWords(words []string) (Values, error) {
	given := Values{}
	for _, word := range words {
		values, whole := ParseOverrides(word)
		if !whole {
			name, value, ok := strings.Cut(word, "=")
			if !ok {
				return nil, fmt.Errorf(`want Name=value, got %.60q; put a value with spaces in quotes, as in Name='a b'`, word)
			}
			values = Values{name: value}
		}
		maps.Copy(given, values)
	}
	return given, nil
}

// checkNoFileIsForgotten refuses a deployment without a file if the stack has had one.
func (b Build) checkNoFileIsForgotten(given, after Values) error {
	const advice = "give the file as CONFIG=FILE, or an empty file to deploy without one"
	_, givesData := given["ConfigData"]
	_, saysIfBundled := b.Kept["BundledConfig"] // the first release's stack and the members' do not
	switch {
	case after["BundledConfig"] == "true" || after["ConfigData"] != "" && !givesData:
		return errors.New("the stack has a configuration file, and this deployment has none; " + advice)
	case len(b.Kept) == 0 || saysIfBundled || givesData:
		return nil
	}
	for _, p := range Derive(&config.Config{}) {
		if _, isGiven := given[p.Name]; !isGiven && b.Kept[p.Name] != "" && b.Kept[p.Name] != after[p.Name] {
			return fmt.Errorf("the stack's parameter %s is %.60q, as if from a configuration file, and this deployment has none; %s", p.Name, b.Kept[p.Name], advice)
		}
	}
	if !b.Members {
		b.Warn("this deployment has no configuration file, and the stack does not say whether it has one; if it does, stop now and give CONFIG=FILE")
	}
	return nil
}
