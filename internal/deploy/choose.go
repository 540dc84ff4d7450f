package deploy

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/config"
)

// Choice is the input of "clustertag init". The hub and the members share one value for each name.
type Choice struct {
	Earlier Values // of the last run, or of a stack; empty for a new deployment
	Given   Values
	File    *File // nil keeps the earlier configuration
	Bundled bool  // the functions' zips hold File
	Warn    func(string)
}

// Both returns the parameters of the hub and the members together.
func Both() Template {
	both := maps.Clone(Members())
	maps.Copy(both, Hub())
	return both
}

// Values returns a value for every parameter of both templates.
func (c Choice) Values() (Values, error) {
	if err := Both().Check(c.Given); err != nil {
		return nil, err
	}
	for _, name := range []string{"ConfigData", "BundledConfig"} {
		if _, given := c.Given[name]; given {
			return nil, errors.New("the parameter " + name + " follows from the configuration; give that with --config")
		}
	}
	file, err := c.file()
	if err != nil {
		return nil, err
	}
	values := Values{"DryRun": "true"}
	maps.Copy(values, c.earlierChoices())
	maps.Copy(values, c.Given)
	values = Both().State(values)
	cfg, err := file.load(values, nil)
	if err != nil {
		return nil, err
	}
	keys := slices.Concat(items(ExtraTagKeys(cfg)), items(values["ExtraTagKeys"]))
	maps.Copy(values, DerivedValues(cfg))
	values["ExtraTagKeys"] = strings.Join(slices.Compact(slices.Sorted(slices.Values(keys))), ",")
	values["ConfigData"], values["BundledConfig"] = file.Data, "false"
	if c.Bundled {
		values["ConfigData"], values["BundledConfig"] = "", "true"
	}
	if err := cmp.Or(checkFit(file, values), Both().Check(values), c.checkOrganization(values)); err != nil {
		return nil, err
	}
	return values, review(file, values, "--parameter %s=", c.Warn)
}

// knowsEarlierFile is false for a stack of "make deploy", whose file is in its zips.
func (c Choice) knowsEarlierFile() bool {
	return c.Earlier["ConfigData"] != "" || c.Earlier["BundledConfig"] == "false"
}

func (c Choice) file() (File, error) {
	earlier := fileIn(c.Earlier)
	switch {
	case c.File != nil && earlier.Data != "" && earlier.Text() == c.File.Text():
		return File{c.File.Name, earlier.Data}, nil // another compressor's bytes are no change
	case c.File != nil:
		return *c.File, nil
	case len(c.Earlier) > 0 && !c.knowsEarlierFile():
		return File{}, errors.New("the earlier deployment may have a configuration file in its zips, which would be lost; give that file with --config, or an empty file if there is none")
	}
	return earlier, nil
}

// earlierChoices returns the earlier values without what was only derived from the earlier file.
// If that file is not known, all derived values count as the file's, as they did for "make deploy".
func (c Choice) earlierChoices() Values {
	choices, file := maps.Clone(c.Earlier), fileIn(c.Earlier)
	_, errWithAll := file.load(c.Earlier, nil)
	for name := range DerivedValues(&config.Config{}) {
		delete(choices, name)
		value, stated := c.Earlier[name]
		if !stated || !c.knowsEarlierFile() {
			continue
		}
		others := maps.Clone(c.Earlier)
		delete(others, name)
		switch cfg, err := file.load(others, nil); {
		case err != nil:
			if errWithAll == nil { // the file depends on this choice
				choices[name] = value
			}
		case name == "ExtraTagKeys":
			choices[name] = strings.Join(without(items(value), items(ExtraTagKeys(cfg))), ",")
		case DerivedValues(cfg)[name] != value:
			choices[name] = value
		}
	}
	return choices
}

func (c Choice) checkOrganization(values Values) error {
	if values["OrganizationId"] == "" {
		for _, name := range c.Given.Names() {
			if !Hub().Has(name) {
				return errors.New("the parameter " + name + " is for an organization, but OrganizationId is empty")
			}
		}
		return nil
	}
	switch regions, earlier := items(values["Regions"]), items(c.Earlier["Regions"]); {
	case (values["OrganizationalUnitIds"] == "") != (len(regions) == 0):
		return errors.New("give both of the parameters OrganizationalUnitIds and Regions, or neither")
	case len(regions) == 0:
		c.Warn("a hub tags only accounts that have a member stack; to roll those out, give the parameters OrganizationalUnitIds and Regions")
	case len(earlier) > 0 && earlier[0] != regions[0]:
		c.Warn("the first of Regions was " + earlier[0] + ", whose stack holds each account's role; the rollout fails if another region's stack makes that role first")
	}
	if values["AlarmTopicArn"] == "" {
		c.Warn("without the parameter AlarmTopicArn, no one is told when an account cannot forward its events")
	}
	if values["MemberTemplateUrl"] != "" {
		c.Warn(staleTemplateURL + "--parameter MemberTemplateUrl=")
	}
	return Members().Check(Members().State(values))
}

const staleTemplateURL = "a StackSet does not notice new content at the same MemberTemplateUrl; to roll out this release's member template, give "
