package deploy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/text"
)

// This file prints the tag keys that a configuration can write, in the
// formats that other tools need.

// KeyFormats has the printer of each format, by its name.
var KeyFormats = map[string]func(KeySelection) string{
	"text": plain, "terraform": terraform, "pulumi": pulumi, "iam": iam, "parameter": parameterFormat, "sam": sam,
	"terraform-lifecycle": terraformTool.print, "pulumi-resource": pulumiTool.print, "load-balancer-controller": balancerController,
}

// KeySelection is the keys of a configuration that are to be printed.
type KeySelection struct {
	*config.Config
	LabelsOnly bool // leave out the cluster tags, the default name and groupTags
}

// Keys returns the patterns of those keys.
func (s KeySelection) Keys() []string {
	if s.LabelsOnly {
		return labelAndRecordKeys(s.Config)
	}
	return s.Config.Keys()
}

// LabelKeys returns the patterns of the labels' keys: all keys but the cluster tags, the record, the default name and groupTags.
func LabelKeys(cfg *config.Config) []string {
	return slices.DeleteFunc(labelAndRecordKeys(cfg), func(key string) bool { return key == resource.RecordKey })
}

// labelAndRecordKeys is for a tool that must leave the labels alone. The record goes wherever they go.
func labelAndRecordKeys(cfg *config.Config) []string {
	labels := withoutGroupTags(cfg)
	labels.DefaultName = false
	return slices.DeleteFunc(labels.Keys(), resource.IsClusterTag)
}

func withoutGroupTags(cfg *config.Config) *config.Config {
	c := *cfg
	c.GroupTags, c.Rules = nil, slices.Clone(cfg.Rules)
	for i := range c.Rules {
		c.Rules[i].GroupTags = nil
	}
	return &c
}

func plain(cfg KeySelection) string {
	return joinEach(cfg.Keys(), func(key string) string { return text.Safe(key) + "\n" }, "")
}

// keysAndPrefixes splits the keys for providers, which take whole keys and prefixes
// but no wildcards. notes has a comment for each pattern that is not matched exactly.
func keysAndPrefixes(cfg KeySelection) (keys, prefixes []string, notes string) {
	for _, key := range cfg.Keys() {
		prefix, rest, wild := strings.Cut(key, "*")
		switch {
		case !wild:
			keys = append(keys, key)
		case prefix == "":
			notes += fmt.Sprintf("# Left out: %s has no fixed start. Add the keys that it stands for.\n", text.Safe(key))
		default:
			if rest != "" {
				notes += fmt.Sprintf("# The prefix %s covers more than %s.\n", text.Safe(prefix), text.Safe(key))
			}
			prefixes = append(prefixes, prefix)
		}
	}
	return keys, slices.Compact(prefixes), notes
}

// quote returns a JSON string, which HCL and YAML read too.
func quote(s string) string {
	var b strings.Builder
	_ = json.MarshalWrite(text.JSONWriter{W: &b}, s) // keys are valid UTF-8, so this cannot fail
	return b.String()
}

func joinEach(items []string, format func(string) string, separator string) string {
	formatted := make([]string, len(items))
	for i, item := range items {
		formatted[i] = format(item)
	}
	return strings.Join(formatted, separator)
}

func list(items []string, quote func(string) string) string {
	return "[" + joinEach(items, quote, ", ") + "]"
}

func hcl(s string) string { return strings.NewReplacer("${", "$${", "%{", "%%{").Replace(quote(s)) }

const providerWarning = `# This holds for every resource of the provider. Where your code sets one of these keys, as on
# subnets, each plan shows a change, and each apply reports success without writing the tag.
# Prefer --format %s.
`

func terraform(cfg KeySelection) string {
	keys, prefixes, notes := keysAndPrefixes(cfg)
	return fmt.Sprintf(providerWarning, "terraform-lifecycle") + fmt.Sprintf("%sprovider \"aws\" {\n  ignore_tags {\n    keys         = %s\n    key_prefixes = %s\n  }\n}\n", notes, list(keys, hcl), list(prefixes, hcl))
}

func pulumi(cfg KeySelection) string {
	keys, prefixes, notes := keysAndPrefixes(cfg)
	return fmt.Sprintf(providerWarning, "pulumi-resource") + fmt.Sprintf("%sconfig:\n  aws:ignoreTags:\n    keys: %s\n    keyPrefixes: %s\n", notes, list(keys, quote), list(prefixes, quote))
}

// balancerController prints the Helm value that matches the setting externalManagedTags. Without
// that setting, it proposes the keys of the labels.
func balancerController(cfg KeySelection) string {
	keys, notes := cfg.ExternalManagedTags, ""
	if len(keys) == 0 {
		notes = "# clustertag's configuration has no externalManagedTags yet. Give it this list too.\n"
		for _, key := range labelAndRecordKeys(cfg.Config) {
			if strings.Contains(key, "*") {
				notes += fmt.Sprintf("# Left out: the controller takes only exact keys. Add those that %s stands for.\n", text.Safe(key))
			} else {
				keys = append(keys, key)
			}
		}
	} else if !cfg.NoRecord && !slices.Contains(keys, resource.RecordKey) {
		notes = "# To have these labels follow their sources, add " + resource.RecordKey + " to externalManagedTags in clustertag's configuration.\n"
	}
	return "# Helm values for the AWS Load Balancer Controller. It refuses a key that is also in its defaultTags, or in an annotation.\n" +
		notes + "externalManagedTags: " + list(keys, quote) + "\n"
}

func iam(cfg KeySelection) string {
	keys := list(cfg.Keys(), func(key string) string { return quote(PolicyPattern(key)) })
	return fmt.Sprintf("{\n  \"ForAllValues:StringLike\": {\n    \"aws:TagKeys\": %s\n  },\n  \"Null\": {\n    \"aws:TagKeys\": \"false\"\n  }\n}\n", keys)
}

func parameterFormat(cfg KeySelection) string {
	return "ExtraTagKeys=" + ExtraTagKeys(cfg.Config) + "\n"
}

// sam names every derived parameter, the empty ones too: SAM keeps the previous value
// of one that is left out.
func sam(cfg KeySelection) string {
	var pairs []string
	values := DerivedValues(cfg.Config)
	for _, name := range derivedNames() {
		pairs = append(pairs, override(name, text.Safe(values[name])))
	}
	return strings.Join(pairs, " ") + "\n"
}
