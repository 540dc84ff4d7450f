package main

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/clustertag/clustertag/pkg/config"
)

// setting is a row of the table in pkg/config/settings.go.
type setting struct{ config.Setting }

func settings() (all []setting) {
	for _, s := range config.Settings() {
		all = append(all, setting{s})
	}
	return all
}

// IsWrittenByHand reports whether template.yaml has the setting's parameter and variable outside
// the generated parts. These two parameters have defaults, so their variables need conditions.
func (s setting) IsWrittenByHand() bool { return s.Name == "dryRun" || s.Name == "roleName" }

var valueName = regexp.MustCompile("`[A-Z]+`")

// Description returns the help as a sentence.
func (s setting) Description() string {
	help := valueName.ReplaceAllStringFunc(s.Help, func(name string) string { return strings.ToLower(strings.Trim(name, "`")) })
	return strings.ToUpper(help[:1]) + help[1:] + "."
}

// ParameterDescription adds what only a parameter needs to the description.
func (s setting) ParameterDescription() string {
	description := s.Description()
	switch s.Form {
	case config.List, config.Selector:
		description += " Separate the items with commas."
	case config.LabelList:
		description += " Give them as key=value,key=value. Their keys must be in ExtraTagKeys."
	}
	if s.Roles {
		description += " The roles or the event rules depend on it."
	}
	return description
}

// Values returns the values of a switch or a choice, and nil for any other form.
func (s setting) Values() []string {
	switch s.Form {
	case config.Switch:
		return []string{"true", "false"}
	case config.Choice:
		return s.Choices
	}
	return nil
}

func quoteAll(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = strconv.Quote(item)
	}
	return strings.Join(quoted, ", ")
}
