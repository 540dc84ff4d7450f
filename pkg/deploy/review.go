package deploy

import (
	"fmt"
	"reflect"

	"github.com/clustertag/clustertag/pkg/config"
)

// review checks that the functions would start with the hub's parameters, and warns of each
// that may not do what its author means.
func review(file File, values Values, warn func(string)) error {
	if _, err := file.load(values, warn); err != nil {
		return err
	}
	alone, err := file.load(nil, nil)
	if err == nil && file.Data != "" {
		for _, s := range config.Settings() {
			name := ParameterOf(s)
			if values[name] == "" || name == "DryRun" {
				continue
			}
			with, err := file.load(Values{name: values[name]}, nil)
			if err == nil && !reflect.DeepEqual(alone, with) {
				warn(fmt.Sprintf("the parameter %s is %.60q, and overrides %s until you give --parameter %s=", name, values[name], file.Name, name))
			}
		}
		if alone.DryRun && values["DryRun"] == "false" {
			warn(file.Name + " has dryRun: true, so nothing is written although the parameter DryRun is false")
		}
	}
	return nil
}
