package deploy

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"
)

const (
	maxVariablesSize = 4096   // Lambda's limit for a function's variables, in bytes of JSON
	maxPolicySize    = 10_240 // IAM's limit for a role's inline policies, in characters without white space

	// MaxPolicyWithoutKeys is the most that a role's policy takes besides ExtraTagKeys. A test checks it against the templates.
	MaxPolicyWithoutKeys = 4000
)

// VariablesSize returns the most bytes that a function's variables can take with these parameters.
func VariablesSize(values Values) int {
	longestQueueURL := strings.Repeat("x", 150) // a host, an account, and a name of up to 80 characters
	all := variables(values)
	all["CLUSTERTAG_PARTS_QUEUE_URL"] = longestQueueURL
	if values.Sweeps() { // the sweeper has more than the tagger
		delete(all, "CLUSTERTAG_PARTS_QUEUE_URL")
		all["CLUSTERTAG_QUEUE_URL"], all["CLUSTERTAG_ORGANIZATION_ID"] = longestQueueURL, values["OrganizationId"]
		all["CLUSTERTAG_SWEEP_ACCOUNTS"], all["CLUSTERTAG_SWEEP_REGIONS"] = values["SweepAccounts"], values.SweepRegions()
	}
	text, _ := json.Marshal(all) // a map of strings cannot fail
	return len(text)
}

func checkVariables(values Values) error {
	size := VariablesSize(values)
	if size <= maxVariablesSize {
		return nil
	}
	const advice = "move labels and lists into the configuration file, use patterns in inherit, overwrite and propagate, or shorten SweepAccounts"
	return fmt.Errorf("the parameters take up to %d bytes of a function's variables, and Lambda allows %d; %s", size, maxVariablesSize, advice)
}

// checkKeys refuses more keys than a role can be given.
func checkKeys(values Values) error {
	const advice = "use fewer or shorter keys, or a pattern under inherit that covers several"
	list := values["ExtraTagKeys"]
	keys := items(list)
	inPolicy := utf8.RuneCountInString(strings.ReplaceAll(list, " ", "")) + len(keys)*len(`""`)
	switch {
	case len(list) > maxValueSize:
		return fmt.Errorf("the role's policy must list %d tag keys, which take %d bytes of the parameter ExtraTagKeys, and CloudFormation takes %d; %s", len(keys), len(list), maxValueSize, advice)
	case MaxPolicyWithoutKeys+inPolicy > maxPolicySize:
		return fmt.Errorf("the role's policy must list %d tag keys, which take %d characters, and of IAM's %d it has room for %d; %s", len(keys), inPolicy, maxPolicySize, maxPolicySize-MaxPolicyWithoutKeys, advice)
	}
	return nil
}
