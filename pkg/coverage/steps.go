package coverage

import (
	"cmp"
	"encoding/csv"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/text"
)

const maxSteps = 5

// Step is something that a user can do about unallocated resources.
type Step struct {
	Hint      string `json:"hint"`   // as in a row, or "sweep"
	Action    string `json:"action"` // Text, and then Command
	Text      string `json:"-"`
	Command   string `json:"command,omitempty"`
	Resources int    `json:"resources"` // the resources that need the step

	// Monthly is what the unallocated sum falls by after the command. For a setting, that includes what a sweep
	// would allocate without it. It is null for a step without a command, whose effect cannot be known.
	Monthly *Amount `json:"monthly"`
	// Unallocated is the price of the resources that need the step.
	Unallocated Amount `json:"unallocated"`
}

// steps returns the steps that concern the most money. atLeast says that more resources may need them.
func (s *Survey) steps(run Run, atLeast bool) []Step {
	byHint := map[string][]*Row{}
	for _, row := range s.Rows {
		if isFree := (row.cost == Cost{}); isFree || len(row.lacking) == 0 {
			continue
		}
		for _, hint := range row.allocatedBy {
			byHint[hint] = append(byHint[hint], row)
		}
		if len(row.allocatedBy) == 0 {
			byHint[row.obstacle] = append(byHint[row.obstacle], row)
		}
	}
	steps, bySweep := []Step{}, costOf(byHint[hintSweep], atLeast)
	for hint, rows := range byHint {
		step := Step{Hint: hint, Resources: len(rows), Unallocated: costOf(rows, atLeast)}
		if s.describe(&step, rows, bySweep, run) {
			steps = append(steps, step)
		}
	}
	slices.SortFunc(steps, func(a, b Step) int {
		return cmp.Or(largestFirst(a.Unallocated, b.Unallocated), cmp.Compare(b.Resources, a.Resources), cmp.Compare(a.Hint, b.Hint))
	})
	return steps[:min(len(steps), maxSteps)]
}

// describe fills in what a step says and promises. It returns false if the step adds nothing to another step.
func (s *Survey) describe(step *Step, rows []*Row, bySweep Amount, run Run) bool {
	clusters, keys, externalKeys := set{}, set{}, set{}
	for _, row := range rows {
		clusters.add(row.Cluster)
		keys.add(row.lacking...)
		externalKeys.add(row.externalKeys...)
	}
	all := settingsToTry(&s.cfg)
	i := slices.IndexFunc(all, func(change setting) bool { return change.hint == step.Hint })
	switch {
	case step.Hint == hintSweep:
		step.Text, step.Command, step.Monthly = "Write the missing tags:", run.SweepCommand(), &step.Unallocated
	case i >= 0 && all[i].external && len(externalKeys) == 0:
		return false
	case i >= 0:
		step.Text, step.Monthly = all[i].describe(clusters, externalKeys), new(step.Unallocated.plus(bySweep))
		step.Command = run.SweepCommand(all[i].flags(all[i].applyTo(s.cfg, externalKeys.sorted()))...)
	default:
		step.Text = adviceFor(step.Hint, len(s.goal.labels) > 0, nameList(keys.sorted()), clusterList(clusters))
	}
	step.Action = strings.TrimSpace(step.Text + " " + step.Command)
	return true
}

func (s setting) describe(clusters, externalKeys set) string {
	if !s.external {
		return s.text + ", and sweep:"
	}
	text := "List " + nameList(externalKeys.sorted()) + " under externalManagedTags, first in the Helm values of the AWS Load Balancer Controller of " +
		clusterList(clusters) + ", and then in this configuration"
	if s.resources != "" {
		text += ". Add " + s.resources + " to the setting resources"
	}
	return text + ", and sweep:"
}

// flags returns the flags that make a sweep run with the step's setting. changed is the configuration with that setting.
func (s setting) flags(changed config.Config) (flags []string) {
	list := func(items []string) string {
		var b strings.Builder
		_ = csv.NewWriter(&b).WriteAll([][]string{items}) // a Builder takes every write
		return strings.TrimSuffix(b.String(), "\n")
	}
	if s.launched {
		flags = append(flags, "--volumes", "launched")
	}
	if s.tagGroups {
		flags = append(flags, "--tag-groups")
	}
	if s.resources != "" {
		flags = append(flags, "--"+resource.ResourcesSetting, list(changed.Resources))
	}
	if s.external {
		flags = append(flags, "--external-managed-tags", list(changed.ExternalManagedTags))
	}
	return flags
}

// maxNames is how many clusters or keys a step names.
const maxNames = 10

func nameList(names []string) string {
	if more := len(names) - maxNames; more > 0 {
		return strings.Join(names[:maxNames], ", ") + text.Sprintf(" and %d more", more)
	}
	if len(names) == 1 {
		return names[0]
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}

func clusterList(clusters set) string {
	names := clusters.sorted()
	if names[0] != "" {
		return nameList(names)
	}
	if len(names) == 1 {
		return "no known cluster"
	}
	return nameList(names[1:]) + ", or of no known cluster"
}

// adviceFor returns what to do about an obstacle that no setting removes.
func adviceFor(hint string, hasLabels bool, keys, clusters string) string {
	const see = ` "clustertag list" names the resources.`
	switch hint {
	case hintAutoMode:
		return "Set " + keys + " in EKS Auto Mode for " + clusters + ": in the NodeClass for nodes and their disks, in the StorageClass for volumes, and in IngressClassParams or a Service's annotations for load balancers."
	case hintAWS:
		return "AWS operates some resources of " + clusters + ". Set " + keys + " in the service that created them." + see
	case hintCSI:
		return "Give the EBS CSI driver k8sTagClusterId, so that new disks name their cluster. Set " + keys + " on the present ones by hand." + see
	case hintOwner:
		return "clustertag does not tag shared resources, kept disks or what names no cluster. Set " + keys + " by hand, on those of " + clusters + "." + see
	case hintEmpty:
		return "List " + keys + " under costTags, so that a sweep replaces the empty values in " + clusters + "."
	case hintNoValue:
		if !hasLabels {
			return "Only nodes and the disks that they were launched with can get the cluster tag. For the other resources of " + clusters + `, choose labels; "clustertag suggest" proposes some.`
		}
		return "Give " + keys + " a value in " + clusters + ": with cloudLabels, a rule, a table or inheritFrom."
	case "Karpenter":
		return "Set " + keys + " in Karpenter's EC2NodeClass for " + clusters + "."
	case string(Unknown):
		return "What " + keys + " should be in " + clusters + " depends on something that could not be read. Mend that first."
	case string(resource.Ignored):
		return "Some resources of " + clusters + " have opted out with clustertag:ignore. Remove that tag, or set " + keys + " by hand." + see
	case string(resource.ConflictingClusters):
		return "Some resources name several clusters, and lack " + keys + ". Remove the wrong cluster's tags; the findings conflicting-clusters name them."
	case string(resource.ValueNotAllowed), string(resource.ConflictingValues):
		return "Correct the values of " + keys + " in " + clusters + ", or add them to values or rename; the findings " + hint + " name them."
	case string(resource.TagLimit), string(resource.InvalidTag), string(resource.MetadataTags):
		return "AWS would refuse " + keys + " on some resources of " + clusters + "; the findings " + hint + " say why."
	}
	place := hint
	if i := slices.IndexFunc(resource.Controllers, func(c resource.Controller) bool { return c.Hint == hint }); i >= 0 {
		place = resource.Controllers[i].Place
	}
	return "Set " + keys + " in " + place + " for " + clusters + "."
}
