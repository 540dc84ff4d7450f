package config

import (
	"slices"
	"strings"
	"unicode"

	"github.com/clustertag/clustertag/pkg/resource"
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
func (s Setting) Flag() (flag string) {
	for _, r := range s.Name {
		if unicode.IsUpper(r) {
			flag += "-"
		}
		flag += string(unicode.ToLower(r))
	}
	return flag
}

// Variable returns the setting's variable, such as CLUSTERTAG_TAG_GROUPS.
func (s Setting) Variable() string {
	return "CLUSTERTAG_" + strings.ToUpper(strings.ReplaceAll(s.Flag(), "-", "_"))
}

// Settings lists every setting.
func Settings() []Setting {
	return []Setting{
		switchSetting("dryRun", "only show the changes, even with --yes", func(c *Config) *bool { return &c.DryRun }),
		choiceSetting("volumes", "root|launched", "tag only the root volume (default), or every volume that is deleted on termination",
			func(c *Config) *Volumes { return &c.Volumes }),
		choiceSetting("legacyTag", "inherit|always|never", "when to write the tag KubernetesCluster (default inherit: if the parent has it)",
			func(c *Config) *LegacyTag { return &c.LegacyTag }),
		{Name: "clusters", Value: "PATTERNS", Help: "write only to the clusters that match (default all)",
			parse: parseCSV, decode: func(d *decoder, n node) (err error) {
				d.Clusters, err = nonEmptyPatterns(n)
				return err
			}},
		{Name: "excludeAccounts", Value: "IDS", Help: "never write to these accounts",
			parse: parseCSV, decode: func(d *decoder, n node) (err error) {
				if n.shape == list && len(n.items) == 0 && len(d.ExcludeAccounts) > 0 { // as an unset shell variable gives it
					return n.errorf("an empty list would erase the exclusion of %s", strings.Join(d.ExcludeAccounts, ", "))
				}
				d.ExcludeAccounts, err = texts(n, checkAccount)
				return err
			}},
		{Name: "roleName", Value: "NAME", Help: "the IAM role to assume in other accounts",
			decode: func(d *decoder, n node) error {
				if n.shape != scalar || !resource.IsRoleName(n.text) {
					return n.wrongType("the name of an IAM role, not its ARN")
				}
				d.RoleName = n.text
				return nil
			}},
		listSetting("resources", "KINDS", "also label these", resource.Options(), func(c *Config) *[]string { return &c.Resources }),
		{Name: "externalManagedTags", Value: "KEYS", Help: "the keys that the AWS Load Balancer Controller has been told to leave alone",
			parse: parseCSV, decode: func(d *decoder, n node) (err error) {
				d.ExternalManagedTags, err = texts(n, checkExactKey)
				return err
			}},
		switchSetting("defaultName", "add a Name tag such as <cluster>-worker where there is none", func(c *Config) *bool { return &c.DefaultName }),
		{Name: "cloudLabels", Value: "LABELS", Help: "labels for every node and its volumes, as key=value,key=value",
			parse: parseLabels, decode: func(d *decoder, n node) error { return d.addLabels(&d.CloudLabels, n) }},
		roleSetting("masterCloudLabels", resource.RoleControlPlane),
		roleSetting("nodeCloudLabels", resource.RoleNode),
		roleSetting("bastionCloudLabels", resource.RoleBastion),
		{Name: "inherit", Value: "PATTERNS", Help: "copy these keys from a node group to its groups, instances and volumes",
			parse: parseCSV, decode: func(d *decoder, n node) (err error) {
				d.Inherit, err = texts(n, d.checkInheritPattern)
				return err
			}},
		listSetting("inheritFrom", "SOURCES", "also take values from the tags of the EKS cluster or the account", []string{FromCluster, FromAccount},
			func(c *Config) *[]string { return &c.InheritFrom }),
		{Name: "overwrite", Value: "PATTERNS", Help: "replace the existing values of labels with these keys",
			parse: parseCSV, decode: func(d *decoder, n node) (err error) {
				d.Overwrite, err = texts(n, checkKeyPattern)
				return err
			}},
		switchSetting("tagGroups", "also tag Auto Scaling groups", func(c *Config) *bool { return &c.TagGroups }),
		switchSetting("tagFleets", "also put labels on EC2 fleets", func(c *Config) *bool { return &c.TagFleets }),
		{Name: "groupTags", Value: "LABELS", Help: "tags for Auto Scaling groups only; needs tagGroups",
			parse: parseLabels, decode: func(d *decoder, n node) error { return d.addGroupTags(&d.GroupTags, n) }},
		{Name: "propagate", Value: "PATTERNS", Help: "write these keys on groups with PropagateAtLaunch; needs tagGroups",
			parse: parseCSV, decode: func(d *decoder, n node) (err error) {
				d.propagateAt = n
				d.Propagate, err = texts(n, nil)
				return err
			}},
	}
}

// choiceSetting sets a field to the index of its value among the choices.
func choiceSetting[Index ~int](name, choices, help string, field func(*Config) *Index) Setting {
	return Setting{Name: name, Value: choices, Help: help, decode: func(d *decoder, n node) error {
		i, err := n.choice(strings.Split(choices, "|")...)
		*field(&d.Config) = Index(i)
		return err
	}}
}

// listSetting sets a field to some of the choices.
func listSetting(name, value, help string, choices []string, field func(*Config) *[]string) Setting {
	all := strings.Join(choices, ", ")
	return Setting{Name: name, Value: value, Help: help + ": " + all, parse: parseCSV, decode: func(d *decoder, n node) (err error) {
		*field(&d.Config), err = texts(n, func(item node) error {
			if !slices.Contains(choices, item.text) {
				return item.wrongType("one of " + all)
			}
			return nil
		})
		return err
	}}
}

func switchSetting(name, help string, field func(*Config) *bool) Setting {
	return Setting{Name: name, Help: help, decode: func(d *decoder, n node) (err error) {
		*field(&d.Config), err = n.bool()
		return err
	}}
}

func roleSetting(name, role string) Setting {
	return Setting{
		Name: name, Value: "LABELS", Help: "labels for instances with the role " + role, roleRule: true, parse: parseLabels,
		decode: func(d *decoder, n node) error {
			rule := Rule{When: When{Role: Patterns{role}}, CloudLabels: d.roleRules[role].CloudLabels, Source: name}
			err := d.addLabels(&rule.CloudLabels, n)
			d.roleRules[role] = rule
			return err
		},
	}
}
