package deploy

import (
	"slices"
	"strings"
	"unicode"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/resource"
)

// DerivedValues returns each parameter that decides what the roles may do, with its value under the
// configuration. infra/terraform/parameters does the same for Terraform, and a test compares the two.
func DerivedValues(cfg *config.Config) Values {
	values := Values{"ExtraTagKeys": ExtraTagKeys(cfg)}
	for _, s := range cfg.Settings() {
		if s.Roles {
			values[s.Parameter()] = s.Value
		}
	}
	return values
}

// derivedNames returns the names of those parameters, in the order of the settings.
func derivedNames() []string {
	names := []string{"ExtraTagKeys"}
	for _, s := range config.Settings() {
		if s.Roles {
			names = append(names, s.Parameter())
		}
	}
	return names
}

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
	keys := slices.DeleteFunc(cfg.Keys(), func(key string) bool { return resource.IsClusterTag(key) || key == resource.RecordKey })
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
