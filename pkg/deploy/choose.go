package deploy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Choice is the input of "clustertag init". The hub and the members share one value for each name.
type Choice struct {
	Earlier Values // of the last run, or of a stack; empty for a new deployment
	Given   Values
	File    *File    // nil keeps the earlier configuration
	Bundled bool     // the functions' zips hold File
	Layer   bool     // move the configuration to the layer, also if it fits where it is
	Only    Template // if set, only this template is deployed
	Warn    func(string)
}

// ErrFileUnknown is the cause when the earlier configuration cannot be had, and no other is given.
var ErrFileUnknown = errors.New("give that file with --config")

// Both returns the parameters of the hub and the members together.
func Both() Template {
	both := maps.Clone(Members())
	maps.Copy(both, Hub())
	return both
}

// Values returns a value for every parameter of both templates, and the configuration that they deploy.
func (c Choice) Values() (Values, File, error) {
	if err := c.checkGiven(); err != nil {
		return nil, File{}, err
	}
	earlier, unknown := c.earlierFile()
	file := earlier
	switch {
	case c.File == nil && unknown != nil:
		return nil, File{}, unknown
	case c.File != nil && c.Earlier["ConfigData"] != "" && earlier.Text() == c.File.Text():
		file = *c.File
		file.Data = earlier.Data // another compressor's bytes are no change
	case c.File != nil:
		file = *c.File
	}
	if unknown != nil && c.Earlier["ConfigDigest"] != "" && c.Only == nil {
		c.Warn("the earlier configuration is not in this folder, so " + strings.Join(DerivedNames(), ", ") + " are worked out from " + file.Name +
			" alone; if you had given one of them with --parameter, give it again")
	}
	values, err := c.valuesFor(file, c.earlierChoices(earlier, unknown == nil))
	return values, file, err
}

func (c Choice) checkGiven() error {
	for _, name := range []string{"ConfigDigest", "ConfigData", "BundledConfig"} {
		if _, given := c.Given[name]; given {
			return errors.New("the parameter " + name + " follows from the configuration; give that with --config")
		}
	}
	if c.Bundled && (c.Layer || c.File.hasTables()) {
		return errors.New("the functions' zips hold a clustertag.yaml; to move to the layer, which tables need, unpack the bundle anew and give the file with --config")
	}
	if c.Only != nil {
		return c.Only.Check(c.Given)
	}
	return Both().Check(c.Given)
}

func (c Choice) valuesFor(file File, earlierChoices Values) (Values, error) {
	values := Values{"DryRun": "true"}
	maps.Copy(values, earlierChoices)
	maps.Copy(values, c.Given)
	values = Both().State(values)
	cfg, err := file.load(values, nil)
	if err != nil {
		return nil, err
	}
	keys := slices.Concat(items(ExtraTagKeys(cfg)), items(values["ExtraTagKeys"]))
	maps.Copy(values, DerivedValues(cfg))
	values["ExtraTagKeys"] = strings.Join(slices.Compact(slices.Sorted(slices.Values(keys))), ",")
	c.placeFile(file, values)
	if err := cmp.Or(checkKeys(values), checkVariables(values), Both().Check(values), c.checkOrganization(values)); err != nil {
		return nil, err
	}
	return values, review(file, values, c.Warn)
}

// placeFile sets the parameters that say where the functions find the configuration. That is the
// layer, but a stack that has it elsewhere keeps it there for as long as it can.
func (c Choice) placeFile(file File, values Values) {
	values["ConfigDigest"], values["ConfigData"], values["BundledConfig"] = "", "", strconv.FormatBool(c.Bundled)
	if c.Bundled || file.Data == "" {
		return
	}
	if c.Earlier["ConfigData"] != "" && !c.Layer {
		values["ConfigData"] = file.Data
		fits := file.Data == c.Earlier["ConfigData"] || checkVariables(values) == nil
		if fits && !file.hasTables() {
			return
		}
		c.Warn(file.Name + " has tables, or does not fit into the parameter ConfigData, so the stack takes its configuration from a layer from now on")
	}
	values["ConfigDigest"], values["ConfigData"] = file.Digest(), ""
}

// earlierFile returns the earlier configuration, or why it is not known.
func (c Choice) earlierFile() (File, error) {
	digest := c.Earlier["ConfigDigest"]
	switch {
	case c.File != nil && digest == c.File.Digest():
		return *c.File, nil
	case len(c.Earlier) > 0 && digest == "" && c.Earlier["ConfigData"] == "" && c.Earlier["BundledConfig"] != "false":
		return File{}, fmt.Errorf("the earlier deployment may have a configuration file in its zips, which would be lost; %w, or an empty file if there is none", ErrFileUnknown)
	}
	file, err := FileIn(c.Earlier)
	if err != nil {
		return File{}, fmt.Errorf("the earlier deployment has a configuration file that this folder lacks (%w), so the functions would lose settings such as clusters and excludeAccounts; %w", err, ErrFileUnknown)
	}
	return file, nil
}

// earlierChoices returns the earlier values without what was only derived from the earlier file.
// If that file is not known, all derived values count as the file's.
func (c Choice) earlierChoices(file File, isKnown bool) Values {
	choices := maps.Clone(c.Earlier)
	_, errWithAll := file.load(c.Earlier, nil)
	for _, name := range DerivedNames() {
		delete(choices, name)
		value, stated := c.Earlier[name]
		if !stated || !isKnown {
			continue
		}
		others := maps.Clone(c.Earlier)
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
	if c.Only != nil && c.Only.Has("MemberTemplateUrl") {
		return c.checkMembers(values)
	} else if c.Only != nil {
		return nil
	}
	if values["OrganizationId"] == "" {
		for _, name := range c.Given.Names() {
			if !Hub().Has(name) {
				return errors.New("the parameter " + name + " is for an organization, but OrganizationId is empty")
			}
		}
		return nil
	}
	return c.checkMembers(values)
}

func (c Choice) checkMembers(values Values) error {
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
	if values["MemberTemplateUrl"] != "" {
		c.Warn("a StackSet does not notice new content at the same MemberTemplateUrl; to roll out this release's member template, give --parameter MemberTemplateUrl=")
	}
	return Members().Check(Members().State(values))
}
