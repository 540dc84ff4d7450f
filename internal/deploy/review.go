package deploy

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/internal/glob"
	"github.com/clustertag/clustertag/pkg/config"
)

// maxVariablesSize is Lambda's limit for a function's variables, in bytes of JSON.
const maxVariablesSize = 4096

// VariablesSize returns the most bytes that a function's variables can take with these parameters.
func VariablesSize(values Values) int {
	longestQueueURL := strings.Repeat("x", 150) // a host, an account, and a name of up to 80 characters
	all := variables(values)
	all["CLUSTERTAG_PARTS_QUEUE_URL"] = longestQueueURL
	if values["SweepSchedule"] != "" { // the sweeper has more than the tagger
		delete(all, "CLUSTERTAG_PARTS_QUEUE_URL")
		all["CLUSTERTAG_QUEUE_URL"], all["CLUSTERTAG_ORGANIZATION_ID"] = longestQueueURL, values["OrganizationId"]
		all["CLUSTERTAG_SWEEP_ACCOUNTS"], all["CLUSTERTAG_SWEEP_REGIONS"] = values["SweepAccounts"], values["SweepRegions"]
	}
	text, _ := json.Marshal(all) // a map of strings cannot fail
	return len(text)
}

func checkFit(file File, values Values) error {
	size, data := VariablesSize(values), len(values["ConfigData"])
	switch room := maxVariablesSize - (size - data); {
	case size <= maxVariablesSize:
		return nil
	case data == 0 || room <= 0:
		return fmt.Errorf("the parameters take up to %d bytes of a function's variables, and Lambda allows %d; move labels and lists into the configuration file, or shorten SweepAccounts",
			size, maxVariablesSize)
	default:
		return fmt.Errorf("%s takes %d bytes as ConfigData, and a function's variables have room for %d. Remove its comments, or bundle it: "+
			`copy it to clustertag.yaml, add that to both zips ("zip tagger.zip clustertag.yaml", and so for sweeper.zip), and run init again. In a checkout, "make deploy CONFIG=FILE" bundles it`,
			file.Name, data, room)
	}
}

// review checks that the functions would start with the hub's parameters, and warns of each
// that may not do what its author means. howToEmpty says how to empty a parameter, with %s for its name.
func review(file File, values Values, howToEmpty string, warn func(string)) error {
	cfg, err := file.load(values, warn)
	if err != nil {
		return err
	}
	if alone, err := file.load(nil, nil); err == nil && file.Data != "" {
		for _, s := range config.Settings() {
			name := ParameterOf(s)
			if with, err := file.load(Values{name: values[name]}, nil); err == nil && name != "DryRun" && !reflect.DeepEqual(alone, with) {
				warn(fmt.Sprintf("the parameter %s is %.60q, and overrides %s until you give "+howToEmpty, name, values[name], file.Name, name))
			}
		}
		if alone.DryRun && values["DryRun"] == "false" {
			warn(file.Name + " has dryRun: true, so nothing is written although the parameter DryRun is false")
		}
	}
	allowed := items(values["ExtraTagKeys"])
	denied := slices.DeleteFunc(without(items(ExtraTagKeys(cfg)), allowed), func(key string) bool {
		return key == "Name" && cfg.DefaultName || glob.Any(allowed, key)
	})
	if len(denied) > 0 {
		warn("ExtraTagKeys lacks " + strings.Join(denied, ", ") + ", so the role may not write those labels; put the labels in the configuration file")
	}
	return nil
}
