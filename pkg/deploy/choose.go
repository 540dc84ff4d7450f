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
	values := Values{}
	maps.Copy(values, earlierChoices)
	maps.Copy(values, c.Given)
	values = Both().State(values)

	cfg, err := file.settings(values)
	if err != nil {
		return nil, File{}, err
	}
	keys := slices.Concat(items(ExtraTagKeys(cfg)), items(values["ExtraTagKeys"]))
	maps.Copy(values, DerivedValues(cfg))
	values["ExtraTagKeys"] = strings.Join(slices.Compact(slices.Sorted(slices.Values(keys))), ",")
	values["ConfigDigest"] = file.Digest()
	values["MemberRegions"] = memberRegions(values)

	if err := cmp.Or(checkKeys(values), checkVariables(values), Both().Check(values), c.checkOrganization(values)); err != nil {
		return nil, File{}, err
	}
	if err := file.check(values, c.Warn); err != nil {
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
	if _, given := c.Given["MemberRegions"]; given {
		return errors.New("the parameter MemberRegions cannot be given; it follows Regions, and SweepRegions overrides it")
	}
	return cmp.Or(checkNoMemberTemplate(c.Earlier, c.Given), Both().Check(c.Given.without("MemberTemplateUrl")))
}

// fileAndEarlierChoices returns the configuration to deploy, and the earlier values that the user chose.
func (c Choice) fileAndEarlierChoices() (File, Values, error) {
	earlier, err := FileIn(c.Earlier)
	switch {
	case c.File == nil:
		return earlier, choicesAmong(c.Earlier, earlier), err
	case err == nil:
		return *c.File, choicesAmong(c.Earlier, earlier), nil
	case c.File.Digest() == c.Earlier["ConfigDigest"]: // the folder lacks the earlier file, but the given one is the same
		return *c.File, choicesAmong(c.Earlier, *c.File), nil
	}
	// It is not known which values the earlier file gave. One that turns off a tag of the defaults is kept, so that no choice is lost that writes less.
	derived := slices.DeleteFunc(derivedNames(), func(name string) bool {
		return name == "LegacyTag" && c.Earlier[name] == "never" || name == "Record" && c.Earlier[name] == "false"
	})
	if c.Earlier["ConfigDigest"] != "" {
		c.Warn("the earlier configuration is not in this folder, so " + strings.Join(slices.Sorted(slices.Values(derived)), ", ") + " are worked out from " + c.File.Name +
			" alone; if you had given one of them with --parameter, give it again")
	}
	return *c.File, c.Earlier.without(derived...), nil
}

// choicesAmong returns a deployment's values without those that were only derived from its file.
func choicesAmong(values Values, file File) Values {
	choices := values.without(derivedNames()...)
	_, errWithAll := file.settings(values)
	for _, name := range derivedNames() {
		value, stated := values[name]
		if !stated {
			continue
		}
		cfg, err := file.settings(values.without(name))
		switch {
		case err != nil:
			if errWithAll == nil { // the file depends on this choice
				choices[name] = value
			}
		case name == "ExtraTagKeys":
			derived := items(ExtraTagKeys(cfg))
			chosen := slices.DeleteFunc(items(value), func(key string) bool { return slices.Contains(derived, key) })
			choices[name] = strings.Join(chosen, ",")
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
	alone, err := file.settings(nil)
	if err != nil || file.IsEmpty() { // a file that does not load alone is meant to go with its parameters
		return
	}
	for _, s := range config.Settings() {
		name := s.Parameter()
		if values[name] == "" || name == "DryRun" {
			continue
		}
		with, err := file.settings(Values{name: values[name]})
		if err == nil && !reflect.DeepEqual(alone, with) {
			c.Warn(fmt.Sprintf("the parameter %s is %.60q, and overrides %s until you give --parameter %s=", name, values[name], file.Name, name))
		}
	}
	if alone.DryRun && values["DryRun"] == "false" {
		c.Warn(file.Name + " has dryRun: true, so nothing is written although the parameter DryRun is false")
	}
}
