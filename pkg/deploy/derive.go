package deploy

import (
	"slices"
	"strings"
	"unicode"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/resource"
)

// Parameter is one parameter with its value.
type Parameter struct{ Name, Value string }

// Derive returns each parameter that decides what the roles may do, with its value under the
// configuration. infra/terraform/parameters does the same for Terraform, and a test compares the two.
func Derive(cfg *config.Config) []Parameter {
	parameters := []Parameter{{"ExtraTagKeys", ExtraTagKeys(cfg)}}
	for _, s := range cfg.Settings() {
		if s.Roles {
			parameters = append(parameters, Parameter{s.Parameter(), s.Value})
		}
	}
	return parameters
}

// DerivedValues returns the result of Derive by name.
func DerivedValues(cfg *config.Config) Values {
	values := Values{}
	for _, p := range Derive(cfg) {
		values[p.Name] = p.Value
	}
	return values
}

// DerivedNames returns the names of the parameters that Derive sets.
func DerivedNames() []string { return DerivedValues(&config.Config{}).Names() }

// MeansTheSame reports whether two values of a parameter are equal, or the first is empty and
// the second spells out the default.
func MeansTheSame(name, old, now string) bool {
	return old == now || old == "" && now == DerivedValues(&config.Config{})[name]
}

// PolicyPattern escapes a pattern of keys for an IAM policy, where "?" and "$" have a meaning. A character
// that IAM does not allow in a policy becomes "?", which stands for any one character.
func PolicyPattern(key string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxLatin1 || !unicode.IsGraphic(r) {
			return '?'
		}
		return r
	}, strings.NewReplacer("?", "${?}", "$", "${$}").Replace(key))
}

// ExtraTagKeys returns the value of that parameter: the keys that the templates do not already allow.
func ExtraTagKeys(cfg *config.Config) string {
	keys := slices.DeleteFunc(cfg.Keys(), resource.IsClusterTag)
	for n, key := range keys {
		// CloudFormation splits at commas and trims spaces, and SAM gives meaning to
		// quotes and backslashes.
		runes := []rune(PolicyPattern(key))
		for i, r := range runes {
			if strings.ContainsRune(`,"'\`, r) || unicode.IsSpace(r) && (i == 0 || i == len(runes)-1) {
				runes[i] = '?'
			}
		}
		keys[n] = string(runes)
	}
	return strings.Join(keys, ",")
}

// items splits a list as CloudFormation does.
func items(list string) (all []string) {
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			all = append(all, item)
		}
	}
	return all
}

func without(all, some []string) []string {
	return slices.DeleteFunc(all, func(item string) bool { return slices.Contains(some, item) })
}
