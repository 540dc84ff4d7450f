// Package keys prints the tag keys that a configuration can write, in the
// formats that other tools need.
package keys

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/clustertag/clustertag/internal/safe"
	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/tags"
)

// Formats has each form's writer, by its name.
var Formats = map[string]func(*config.Config) string{
	"text": plain, "terraform": terraform, "pulumi": pulumi, "iam": iam, "parameter": parameter, "sam": sam,
}

func plain(cfg *config.Config) string {
	var b strings.Builder
	for _, key := range cfg.Keys() {
		b.WriteString(safe.Text(key) + "\n")
	}
	return b.String()
}

// ignored sorts the keys for providers, which know whole keys and prefixes but
// no wildcards. notes are comments on what that loses.
func ignored(cfg *config.Config) (keys, prefixes []string, notes string) {
	for _, key := range cfg.Keys() {
		switch prefix, rest, wild := strings.Cut(key, "*"); {
		case !wild:
			keys = append(keys, key)
		case prefix == "":
			notes += fmt.Sprintf("# Left out: %s has no fixed start. Add the keys that it stands for.\n", safe.Text(key))
		default:
			if rest != "" {
				notes += fmt.Sprintf("# The prefix %s covers more than %s.\n", safe.Text(prefix), safe.Text(key))
			}
			prefixes = append(prefixes, prefix)
		}
	}
	return keys, slices.Compact(prefixes), notes
}

// quote returns a JSON string, which HCL and YAML read too.
func quote(s string) string {
	data, _ := safe.JSON(s) // cannot fail on a string
	return string(bytes.TrimSpace(data))
}

func list(items []string, quote func(string) string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func terraform(cfg *config.Config) string {
	keys, prefixes, notes := ignored(cfg)
	hcl := func(s string) string { return strings.NewReplacer("${", "$${", "%{", "%%{").Replace(quote(s)) }
	return fmt.Sprintf("%sprovider \"aws\" {\n  ignore_tags {\n    keys         = %s\n    key_prefixes = %s\n  }\n}\n", notes, list(keys, hcl), list(prefixes, hcl))
}

func pulumi(cfg *config.Config) string {
	keys, prefixes, notes := ignored(cfg)
	return fmt.Sprintf("%sconfig:\n  aws:ignoreTags:\n    keys: %s\n    keyPrefixes: %s\n", notes, list(keys, quote), list(prefixes, quote))
}

var policyEscapes = strings.NewReplacer("?", "${?}", "$", "${$}")

func iam(cfg *config.Config) string {
	keys := list(cfg.Keys(), func(key string) string { return quote(policyEscapes.Replace(key)) })
	return fmt.Sprintf("{\n  \"ForAllValues:StringLike\": {\n    \"aws:TagKeys\": %s\n  },\n  \"Null\": {\n    \"aws:TagKeys\": \"false\"\n  }\n}\n", keys)
}

// extraTagKeys returns the value of that template parameter: the keys that the
// templates do not admit by themselves.
func extraTagKeys(cfg *config.Config) string {
	var keys []string
	for _, key := range cfg.Keys() {
		if tags.IsClusterTag(key) {
			continue
		}
		// CloudFormation splits at commas and trims spaces, and SAM gives meaning to
		// quotes and backslashes. In a policy, "?" stands for any one character.
		runes := []rune(policyEscapes.Replace(key))
		for i, r := range runes {
			if strings.ContainsRune(`,"'\`, r) || !unicode.IsGraphic(r) || unicode.IsSpace(r) && (i == 0 || i == len(runes)-1) {
				runes[i] = '?'
			}
		}
		keys = append(keys, string(runes))
	}
	return strings.Join(keys, ",")
}

func parameter(cfg *config.Config) string { return "ExtraTagKeys=" + extraTagKeys(cfg) + "\n" }

// Parameters returns, in order, each template parameter that decides what the
// roles may do, with its value under the configuration.
func Parameters(cfg *config.Config) [][2]string {
	join := func(items []string) string {
		var b strings.Builder
		w := csv.NewWriter(&b)
		_ = w.WriteAll([][]string{items}) // a Builder takes every write
		return strings.TrimSuffix(b.String(), "\n")
	}
	return [][2]string{
		{"ExtraTagKeys", extraTagKeys(cfg)},
		{"LegacyTag", []string{"inherit", "always", "never"}[cfg.LegacyTag]},
		{"DefaultName", strconv.FormatBool(cfg.DefaultName)},
		{"TagGroups", strconv.FormatBool(cfg.TagGroups)},
		{"TagFleets", strconv.FormatBool(cfg.TagFleets)},
		{"Inherit", join(cfg.Inherit)},
		{"Overwrite", join(cfg.Overwrite)},
		{"Propagate", join(cfg.Propagate)},
	}
}

// sam names every parameter, the empty ones too: SAM keeps the previous value
// of one that is left out.
func sam(cfg *config.Config) string {
	var pairs []string
	for _, p := range Parameters(cfg) {
		pairs = append(pairs, p[0]+`="`+strings.ReplaceAll(safe.Text(p[1]), `"`, `\"`)+`"`)
	}
	return strings.Join(pairs, " ") + "\n"
}
