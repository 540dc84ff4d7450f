package config

import (
	"encoding/csv"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"github.com/clustertag/clustertag/pkg/resource"
)

// Setting is an option that has a flag, a variable and a template parameter.
type Setting struct {
	Name  string // as in the file, such as tagGroups
	Help  string // a word in backquotes stands for the value
	Roles bool   // the IAM roles or the event rules depend on it, so member accounts get it too
	Type
}

// Type is what a setting takes, and where that is stored.
type Type struct {
	Form      Form
	Choices   []string // the values or items that are allowed; empty for any
	NotInFile bool
	Value     string // of a switch, choice or list, as a parameter has it

	decode func(node) error
}

// Form is the form of a setting's value.
type Form string

// The forms.
const (
	Switch    Form = "switch"
	Choice    Form = "choice"
	Text      Form = "text"
	List      Form = "list"
	Selector  Form = "selector" // a list that cannot be empty
	LabelList Form = "labels"
)

// Settings lists the settings, with their default values.
func Settings() []Setting { return Config{}.Settings() }

// Settings lists the settings, with the values that the configuration gives them.
func (c Config) Settings() []Setting { return (&decoder{Config: c}).settings() }

// settings is the one table of settings. The flags and the help read it, and "make generate docs" writes it
// into the schema, the templates, what Terraform reads, and the reference.
func (d *decoder) settings() []Setting {
	kinds, sources := resource.Options(), []string{FromCluster, FromAccount}
	return []Setting{
		{Name: "dryRun", Type: offByDefault(&d.DryRun),
			Help: "only show the changes, even with --yes"},
		{Name: "volumes", Type: oneOf(&d.Volumes, "root", "launched"),
			Help: "which `VOLUMES` to tag: root (default), or launched for all that are deleted on termination"},
		{Name: "legacyTag", Type: oneOf(&d.LegacyTag, "inherit", "always", "never"), Roles: true,
			Help: "`WHEN` to write the tag KubernetesCluster: inherit (default: if the parent has it), always or never"},
		{Name: "record", Type: onByDefault(&d.NoRecord), Roles: true,
			Help: "record what is written in the tag clustertag:written, and keep those tags right"},
		{Name: "clusters", Type: Type{Form: Selector, decode: into(&d.Clusters, nonEmptyPatterns)},
			Help: "write only to the clusters that match these `PATTERNS` (default all)"},
		{Name: "excludeAccounts", Type: Type{Form: List, decode: into(&d.ExcludeAccounts, d.excludedAccounts)},
			Help: "never write to the accounts with these `IDS`"},
		{Name: "roleName", Type: Type{Form: Text, decode: into(&d.RoleName, roleName)},
			Help: "the `NAME` of the IAM role to assume in other accounts"},
		{Name: "defaultName", Type: offByDefault(&d.DefaultName), Roles: true,
			Help: "add a Name tag such as <cluster>-worker where there is none"},
		{Name: "cloudLabels", Type: Type{Form: LabelList, decode: func(n node) error { return d.addLabels(&d.CloudLabels, n) }},
			Help: "`LABELS` for every node and its volumes"},
		d.roleLabels("masterCloudLabels", resource.RoleControlPlane),
		d.roleLabels("nodeCloudLabels", resource.RoleNode),
		d.roleLabels("bastionCloudLabels", resource.RoleBastion),
		{Name: "tagGroups", Type: offByDefault(&d.TagGroups), Roles: true,
			Help: "also tag Auto Scaling groups"},
		{Name: "tagFleets", Type: offByDefault(&d.TagFleets), Roles: true,
			Help: "also put labels on EC2 fleets"},
		{Name: "groupTags", Type: Type{Form: LabelList, decode: func(n node) error { return d.addGroupTags(&d.GroupTags, n) }},
			Help: "`TAGS` for Auto Scaling groups only; needs tagGroups"},
		{Name: "inherit", Type: listOf(&d.Inherit, d.checkInheritPattern), Roles: true,
			Help: "copy the keys that match these `PATTERNS` from a node group to its groups, instances and volumes"},
		{Name: "overwrite", Type: listOf(&d.Overwrite, checkKeyPattern), Roles: true,
			Help: "replace the existing values of labels whose keys match these `PATTERNS`"},
		{Name: "propagate", Type: listOf(&d.Propagate, nil), Roles: true,
			Help: "write the keys that match these `PATTERNS` on groups with PropagateAtLaunch; needs tagGroups"},
		{Name: "resources", Type: someOf(&d.Resources, kinds), Roles: true,
			Help: "also label these `KINDS`: " + strings.Join(kinds, ", ")},
		{Name: "externalManagedTags", Type: listOf(&d.ExternalManagedTags, checkExactKey),
			Help: "the `KEYS` that the AWS Load Balancer Controller has been told to leave alone"},
		{Name: "inheritFrom", Type: someOf(&d.InheritFrom, sources), Roles: true,
			Help: "also take values from the tags of these `SOURCES`: cluster (in EKS), account"},
	}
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

// Parameter returns the setting's template parameter, such as TagGroups.
func (s Setting) Parameter() string { return strings.ToUpper(s.Name[:1]) + s.Name[1:] }

func offByDefault(isOn *bool) Type {
	return Type{Form: Switch, Value: strconv.FormatBool(*isOn), decode: into(isOn, node.bool)}
}

// onByDefault takes a field that says whether the switch is off, because the zero Config is the default.
func onByDefault(isOff *bool) Type {
	return Type{Form: Switch, Value: strconv.FormatBool(!*isOff), decode: func(n node) error {
		isOn, err := n.bool()
		*isOff = !isOn
		return err
	}}
}

// oneOf stores the index of the choice, so the first is the default.
func oneOf[Index ~int](field *Index, choices ...string) Type {
	return Type{Form: Choice, Choices: choices, Value: choices[*field], decode: func(n node) error {
		i, err := n.choice(choices...)
		*field = Index(i)
		return err
	}}
}

// listOf takes a list whose items pass check, which may be nil.
func listOf[Items ~[]string](field *Items, check func(node) error) Type {
	var value strings.Builder
	_ = csv.NewWriter(&value).WriteAll([][]string{*field}) // a Builder takes every write
	return Type{Form: List, Value: strings.TrimSuffix(value.String(), "\n"), decode: func(n node) (err error) {
		*field, err = texts(n, check)
		return err
	}}
}

func someOf(field *[]string, choices []string) Type {
	t := listOf(field, func(item node) error {
		if !slices.Contains(choices, item.Value) {
			return item.wrongType("one of " + strings.Join(choices, ", "))
		}
		return nil
	})
	t.Choices = choices
	return t
}

// roleLabels returns a setting that stands for a rule for one role. In the file, that is written as a rule.
func (d *decoder) roleLabels(name, role string) Setting {
	decode := func(n node) error {
		rule := Rule{When: When{Role: Patterns{role}}, CloudLabels: d.roleRules[role].CloudLabels, Source: name}
		err := d.addLabels(&rule.CloudLabels, n)
		d.roleRules[role] = rule
		return err
	}
	return Setting{Name: name, Help: "`LABELS` for instances with the role " + role, Type: Type{Form: LabelList, NotInFile: true, decode: decode}}
}

func (d *decoder) excludedAccounts(n node) ([]string, error) {
	if n.Kind == yaml.SequenceNode && len(n.Content) == 0 && len(d.ExcludeAccounts) > 0 { // as an unset shell variable gives it
		return nil, n.errorf("an empty list would erase the exclusion of %s", strings.Join(d.ExcludeAccounts, ", "))
	}
	return texts(n, func(item node) error {
		if !resource.IsAccount(item.Value) {
			return item.wrongType("an account id of 12 digits")
		}
		return nil
	})
}

func roleName(n node) (string, error) {
	if !resource.IsRoleName(n.Value) {
		return "", n.wrongType("the name of an IAM role, not its ARN")
	}
	return n.Value, nil
}

func checkKeyPattern(n node) error {
	if resource.IsReserved(n.Value) {
		return n.errorf("%.60q is reserved, and is never inherited or overwritten", n.Value)
	}
	if p := placeholder.FindString(n.Value); p != "" {
		return n.errorf("%s is not filled in here; use *", p)
	}
	return nil
}

func (d *decoder) checkInheritPattern(n node) error {
	if resource.ControllerActsOn(n.Value) {
		d.warnings = append(d.warnings, n.errorf("%q is never inherited, because a controller acts on it", n.Value))
	}
	return checkKeyPattern(n)
}

func checkExactKey(n node) error {
	if strings.Contains(n.Value, "*") {
		return n.errorf("%.60q has a *, but the controller takes only exact keys", n.Value)
	}
	if p := placeholder.FindString(n.Value); p != "" {
		return n.errorf("%s is not filled in here; give the exact key", p)
	}
	if resource.IsReserved(n.Value) && n.Value != resource.RecordKey {
		return n.errorf("%.60q is reserved, so it cannot be a label", n.Value)
	}
	return nil
}
