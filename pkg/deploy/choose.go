package deploy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/config"
)

// Choice is the input of "clustertag init". The hub and the members share one value for each name.
type Choice struct {
	Earlier Values // of the last run, or of a stack; empty for a new deployment
	Given   Values
	File    *File // nil keeps the earlier configuration
	Warn    func(string)
}

// Values returns a value for every parameter of both templates, and the configuration that they deploy.
func (c Choice) Values() (Values, File, error) {
	if err := c.checkGiven(); err != nil {
		return nil, File{}, err
	}
	file, earlierChoices, err := c.fileAndEarlierChoices()
	if err != nil {
		return nil, File{}, err
	}
	values := Values{"DryRun": "true"}
	maps.Copy(values, earlierChoices)
	maps.Copy(values, c.Given)
	values = Both().State(values)

	cfg, err := file.load(values, nil)
	if err != nil {
		return nil, File{}, err
	}
	keys := slices.Concat(items(ExtraTagKeys(cfg)), items(values["ExtraTagKeys"]))
	maps.Copy(values, DerivedValues(cfg))
	values["ExtraTagKeys"] = strings.Join(slices.Compact(slices.Sorted(slices.Values(keys))), ",")
	values["ConfigDigest"] = file.Digest()

	if err := cmp.Or(checkKeys(values), checkVariables(values), Both().Check(values), c.checkOrganization(values)); err != nil {
		return nil, File{}, err
	}
	if _, err := file.load(values, c.Warn); err != nil { // as the functions will, with the derived values
		return nil, File{}, err
	}
	c.warnOfOverrides(file, values)
	return values, file, nil
}

func (c Choice) checkGiven() error {
	for _, name := range []string{"ConfigDigest", "ConfigData", "BundledConfig"} {
		if _, given := c.Given[name]; given {
			return errors.New("the parameter " + name + " cannot be given; give the configuration with --config")
		}
	}
	current := maps.Clone(c.Given)
	delete(current, "MemberTemplateUrl")
	return cmp.Or(checkNoMemberTemplate(c.Earlier, c.Given), Both().Check(current))
}

// fileAndEarlierChoices returns the configuration to deploy, and the earlier values that the user chose.
func (c Choice) fileAndEarlierChoices() (File, Values, error) {
	if c.File != nil && c.File.Digest() == c.Earlier["ConfigDigest"] {
		return *c.File, choicesAmong(c.Earlier, *c.File), nil
	}
	earlier, err := FileIn(c.Earlier)
	switch {
	case c.File == nil:
		return earlier, choicesAmong(c.Earlier, earlier), err
	case err == nil:
		return *c.File, choicesAmong(c.Earlier, earlier), nil
	case c.Earlier["ConfigDigest"] != "":
		c.Warn("the earlier configuration is not in this folder, so " + strings.Join(DerivedNames(), ", ") + " are worked out from " + c.File.Name +
			" alone; if you had given one of them with --parameter, give it again")
	}
	return *c.File, withoutDerived(c.Earlier), nil
}

func withoutDerived(values Values) Values {
	others := maps.Clone(values)
	for _, name := range DerivedNames() {
		delete(others, name)
	}
	return others
}

// choicesAmong returns a deployment's values without those that were only derived from its file.
func choicesAmong(values Values, file File) Values {
	choices := withoutDerived(values)
	_, errWithAll := file.load(values, nil)
	for _, name := range DerivedNames() {
		value, stated := values[name]
		if !stated {
			continue
		}
		others := maps.Clone(values)
		delete(others, name)
		cfg, err := file.load(others, nil)
		switch {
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
			if Members().Has(name) && !Hub().Has(name) {
				return errors.New("the parameter " + name + " is for an organization, but OrganizationId is empty")
			}
		}
		return nil
	}
	regions, earlier := items(values["Regions"]), items(c.Earlier["Regions"])
	switch {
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
	return Members().Check(Members().State(values))
}

// warnOfOverrides names each parameter that overrides the file, and a dry run in the file that overrides the parameter.
func (c Choice) warnOfOverrides(file File, values Values) {
	alone, err := file.load(nil, nil)
	if err != nil || file.IsEmpty() { // a file that does not load alone is meant to go with its parameters
		return
	}
	for _, s := range config.Settings() {
		name := s.Parameter()
		if values[name] == "" || name == "DryRun" {
			continue
		}
		with, err := file.load(Values{name: values[name]}, nil)
		if err == nil && !reflect.DeepEqual(alone, with) {
			c.Warn(fmt.Sprintf("the parameter %s is %.60q, and overrides %s until you give --parameter %s=", name, values[name], file.Name, name))
		}
	}
	if alone.DryRun && values["DryRun"] == "false" {
		c.Warn(file.Name + " has dryRun: true, so nothing is written although the parameter DryRun is false")
	}
}
