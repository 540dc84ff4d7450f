package config

import (
	"strings"
	"unicode"

	"github.com/clustertag/clustertag/internal/awsid"
	"github.com/clustertag/clustertag/pkg/tags"
)

// Setting is one option that can be given as a flag or a variable.
type Setting struct {
	Name  string // as in the file, such as tagGroups
	Value string // the form of its value in help; empty for a switch
	Help  string

	parse    func(place, value string) (node, error) // nil for a single value
	decode   func(*decoder, node) error
	roleRule bool // not in the file, where it is written as a rule
}

// Flag returns the setting's flag without dashes in front, such as tag-groups.
func (s Setting) Flag() string {
	var b strings.Builder
	for _, r := range s.Name {
		if unicode.IsUpper(r) {
			b.WriteByte('-')
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return b.String()
}

// Variable returns the setting's variable, such as CLUSTERTAG_TAG_GROUPS.
func (s Setting) Variable() string {
	return "CLUSTERTAG_" + strings.ToUpper(strings.ReplaceAll(s.Flag(), "-", "_"))
}

// Settings lists every setting.
func Settings() []Setting {
	return []Setting{
		switchSetting("dryRun", "plan only, and write nothing even with --yes", func(c *Config) *bool { return &c.DryRun }),
		{Name: "volumes", Value: "root|launched", Help: "which volumes to tag: the root volume (default), or also the others that are deleted on termination",
			decode: func(d *decoder, n node) error {
				i, err := n.choice("root", "launched")
				d.Volumes = Volumes(i)
				return err
			}},
		{Name: "legacyTag", Value: "inherit|always|never", Help: "where to write KubernetesCluster (default inherit: where the parent has it)",
			decode: func(d *decoder, n node) error {
				i, err := n.choice("inherit", "always", "never")
				d.LegacyTag = LegacyTag(i)
				return err
			}},
		{Name: "clusters", Value: "PATTERNS", Help: "write only to these clusters (default all)",
			parse: parseCSV, decode: func(d *decoder, n node) (err error) {
				d.Clusters, err = selector(n)
				return err
			}},
		{Name: "excludeAccounts", Value: "IDS", Help: "leave these accounts alone",
			parse: parseCSV, decode: func(d *decoder, n node) (err error) {
				d.ExcludeAccounts, err = texts(n, checkAccount)
				return err
			}},
		{Name: "roleName", Value: "NAME", Help: "the role to assume in other accounts",
			decode: func(d *decoder, n node) error {
				if n.shape != scalar || !awsid.RoleName(n.text) {
					return n.wrongType("the name of an IAM role, not its ARN")
				}
				d.RoleName = n.text
				return nil
			}},
		switchSetting("defaultName", "give members without a Name one such as <cluster>-worker", func(c *Config) *bool { return &c.DefaultName }),
		{Name: "cloudLabels", Value: "LABELS", Help: "labels for every member and its volumes",
			parse: parseLabels, decode: func(d *decoder, n node) error { return addLabels(&d.CloudLabels, n) }},
		roleSetting("masterCloudLabels", tags.ControlPlane),
		roleSetting("nodeCloudLabels", tags.Node),
		roleSetting("bastionCloudLabels", tags.Bastion),
		{Name: "inherit", Value: "PATTERNS", Help: "keys to carry down from node group to group, instance and volume",
			parse: parseCSV, decode: func(d *decoder, n node) (err error) {
				d.Inherit, err = texts(n, checkKeyPattern)
				return err
			}},
		{Name: "overwrite", Value: "PATTERNS", Help: "label keys whose value may be replaced",
			parse: parseCSV, decode: func(d *decoder, n node) (err error) {
				d.Overwrite, err = texts(n, checkKeyPattern)
				return err
			}},
		switchSetting("tagGroups", "also tag Auto Scaling groups", func(c *Config) *bool { return &c.TagGroups }),
		switchSetting("tagFleets", "also put labels on EC2 fleets", func(c *Config) *bool { return &c.TagFleets }),
		{Name: "groupTags", Value: "LABELS", Help: "tags for groups only; needs tagGroups",
			parse: parseLabels, decode: func(d *decoder, n node) error { return d.addGroupTags(&d.GroupTags, n) }},
		{Name: "propagate", Value: "PATTERNS", Help: "keys to write on groups with PropagateAtLaunch; needs tagGroups",
			parse: parseCSV, decode: func(d *decoder, n node) (err error) {
				d.propagateAt = n
				d.Propagate, err = texts(n, nil)
				return err
			}},
	}
}

func switchSetting(name, help string, field func(*Config) *bool) Setting {
	return Setting{Name: name, Help: help, decode: func(d *decoder, n node) (err error) {
		*field(&d.Config), err = n.bool()
		return err
	}}
}

func roleSetting(name, role string) Setting {
	return Setting{
		Name: name, Value: "LABELS", Help: "labels for members with the role " + role, roleRule: true, parse: parseLabels,
		decode: func(d *decoder, n node) error {
			rule := Rule{When: When{Role: Patterns{role}}, CloudLabels: d.roleRules[role].CloudLabels, Source: name}
			err := addLabels(&rule.CloudLabels, n)
			d.roleRules[role] = rule
			return err
		},
	}
}
