package coverage

import (
	"cmp"
	"encoding/csv"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/text"
)

const maxSteps = 5

// Step is something that a user can do about unallocated resources.
type Step struct {
	Hint        string `json:"hint"`   // as in a row, or "sweep"
	Action      string `json:"action"` // Text, and then the command
	Text        string `json:"-"`
	Command     string `json:"command,omitempty"`
	ListCommand string `json:"listCommand,omitempty"` // for a step by hand: it names the resources
	Resources   int    `json:"resources"`             // the resources that need the step

	// Monthly is what the unallocated sum falls by after the command. For a setting, that includes what a sweep
	// would allocate without it. It is null for a step without a command, whose effect cannot be known.
	Monthly *Amount `json:"monthly"`
	// Unallocated is the price of the unallocated resources that need the step.
	Unallocated Amount `json:"unallocated"`
	// Moved is, for a sweep, the price of the resources on which it changes a value.
	Moved *Amount `json:"moved,omitempty"`

	Price Amount `json:"-"` // of all that need the step
}

// steps returns the steps that concern the most money. atLeast says that more resources may need them.
func (s *Survey) steps(run Run, atLeast bool) []Step {
	byHint := map[string][]*Row{}
	var allocatedBySweep, changedBySweep []*Row
	for _, row := range s.Rows {
		if isFree := (row.cost == Cost{}); isFree {
			continue
		}
		if slices.Contains(row.allocatedBy, hintSweep) {
			allocatedBySweep = append(allocatedBySweep, row)
		}
		if len(row.changed) > 0 {
			changedBySweep = append(changedBySweep, row)
		}
		for _, hint := range s.stepsFor(row) {
			byHint[hint] = append(byHint[hint], row)
		}
	}
	steps, bySweep := []Step{}, costOf(allocatedBySweep, atLeast)
	for hint, rows := range byHint {
		price := costOf(rows, atLeast)
		step := Step{Hint: hint, Resources: len(rows), Unallocated: price, Price: price}
		if hint == hintSweep {
			step.describeSweep(bySweep, changedBySweep, run)
		} else if !s.describe(&step, rows, bySweep, run) {
			continue
		}
		switch {
		case step.Command != "" && run.OnState:
			step.Text += ". With --state, this command is only a preview, and changes nothing:"
		case step.Command != "":
			step.Text += ":"
		case slices.Contains(byHand, hint):
			step.Text, step.ListCommand = step.Text+" This command names the resources:", run.ListCommand
		}
		step.Action = strings.TrimSpace(step.Text + " " + step.Command + step.ListCommand)
		steps = append(steps, step)
	}
	slices.SortFunc(steps, func(a, b Step) int {
		return cmp.Or(largestFirst(a.Price, b.Price), cmp.Compare(b.Resources, a.Resources), cmp.Compare(a.Hint, b.Hint))
	})
	return steps[:min(len(steps), maxSteps)]
}

// byHand has the hints of the steps for which a user has to find the resources.
var byHand = []string{hintAWS, hintCSI, hintOwner, string(resource.Ignored)}

// stepsFor returns the hints of the steps that a row needs.
func (s *Survey) stepsFor(row *Row) []string {
	hints := slices.Clone(row.allocatedBy)
	if len(hints) == 0 && len(row.lacking) > 0 {
		hint := row.obstacle
		// Without labels, what lacks is the cluster key. Tools delete by that key, so no step may tell anyone to write it.
		if len(s.goal.labels) == 0 && hint != string(Unknown) && hint != string(resource.ConflictingClusters) {
			hint = hintNoValue
		}
		hints = append(hints, hint)
	}
	if len(row.changed) > 0 && !slices.Contains(hints, hintSweep) {
		hints = append(hints, hintSweep)
	}
	return hints
}

// describeSweep fills in the step that needs no setting. changed has the rows on which it changes a value.
func (step *Step) describeSweep(allocated Amount, changed []*Row, run Run) {
	step.Text, step.Command, step.Unallocated, step.Monthly = "Write the missing tags", run.SweepCommand(), allocated, &allocated
	if len(changed) == 0 {
		return
	}
	keys := set{}
	for _, row := range changed {
		keys.add(row.changed...)
	}
	replace := "the values of " + nameList(keys.sorted()) + " that have changed"
	step.Text, step.Moved = "Replace "+replace, new(costOf(changed, allocated.AtLeast))
	if len(changed) < step.Resources {
		step.Text = "Write the missing tags, and replace " + replace
	}
}

// describe fills in what any other step says and promises. It returns false if the step adds nothing to another step.
func (s *Survey) describe(step *Step, rows []*Row, bySweep Amount, run Run) bool {
	keys, externalKeys := set{}, set{}
	for _, row := range rows {
		keys.add(row.obstructed...)
		externalKeys.add(row.externalKeys...)
	}
	all := settingsToTry(&s.cfg)
	i := slices.IndexFunc(all, func(change setting) bool { return change.hint == step.Hint })
	switch {
	case i < 0:
		step.Text = adviceFor(step.Hint, len(s.goal.labels) > 0, s.keyList(keys), clusterList(rows))
	case all[i].external && len(externalKeys) == 0:
		return false
	default:
		step.Text, step.Monthly = all[i].describe(clusterList(rows), externalKeys), new(step.Unallocated.plus(bySweep))
		step.Command = run.SweepCommand(all[i].flags(all[i].applyTo(s.cfg, externalKeys.sorted()))...)
	}
	return true
}

func (s setting) describe(clusters string, externalKeys set) string {
	if !s.external {
		return s.text + ", and sweep"
	}
	text := "List " + nameList(externalKeys.sorted()) + " under externalManagedTags, first in the Helm values of the AWS Load Balancer Controller of " +
		clusters + ", and then in this configuration"
	if s.resources != "" {
		text += ". Add " + s.resources + " to the setting resources"
	}
	return text + ", and sweep"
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

// keyList names the keys, but no pattern. A resource lacks a pattern if it has no label at all.
func (s *Survey) keyList(keys set) string {
	names := slices.DeleteFunc(keys.sorted(), func(key string) bool { return strings.Contains(key, "*") })
	switch {
	case len(s.goal.labels) == 0:
		return "the cluster tag"
	case len(names) == 0:
		return "a label"
	}
	return nameList(names)
}

// clusterList names the clusters of some rows, the one whose rows cost the most first.
func clusterList(rows []*Row) string {
	groups := report.GroupBy(rows, func(row *Row) string { return row.Cluster })
	costs, names := map[string]Amount{}, []string{}
	for _, group := range groups {
		if name := group[0].Cluster; name != "" {
			costs[name], names = costOf(group, false), append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(largestFirst(costs[a], costs[b]), cmp.Compare(a, b)) })
	switch len(names) {
	case 0:
		return "no known cluster"
	case len(groups):
		return nameList(names)
	}
	return nameList(names) + ", or of no known cluster"
}

// adviceFor returns what to do about an obstacle that no setting removes.
func adviceFor(hint string, hasLabels bool, keys, clusters string) string {
	switch hint {
	case hintAutoMode:
		return "Set " + keys + " in EKS Auto Mode for " + clusters + ": in the NodeClass for nodes and their disks, in the StorageClass for volumes, and in IngressClassParams or a Service's annotations for load balancers."
	case hintAWS:
		return "AWS operates some resources of " + clusters + ". Set " + keys + " in the service that created them."
	case hintCSI:
		return "Give the EBS CSI driver k8sTagClusterId, so that new disks name their cluster. Set " + keys + " on the present ones by hand."
	case hintOwner:
		return "clustertag does not tag shared resources, kept disks, or what has none of the tags that make a member. Set " + keys + " by hand, on those of " + clusters + "."
	case hintEmpty:
		return "List " + keys + " under costTags, so that a sweep replaces the empty values in " + clusters + "."
	case hintNoValue:
		if !hasLabels {
			return "clustertag gives the cluster tag only where that is safe, as other tools delete by it. For the other resources of " + clusters + `, choose labels; "clustertag suggest" proposes some.`
		}
		return "Give " + keys + " a value in " + clusters + ": with cloudLabels, a rule, a table or inheritFrom."
	case "Karpenter":
		return "Set " + keys + " in Karpenter's EC2NodeClass for " + clusters + "."
	case string(Unknown):
		return "What " + keys + " should be in " + clusters + " depends on something that could not be read. Mend that first."
	case string(resource.Ignored):
		return "Some resources of " + clusters + " have opted out with clustertag:ignore. Remove that tag, or set " + keys + " by hand."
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
