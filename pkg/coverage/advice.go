package coverage

import (
	"cmp"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// This file joins the rules' advice onto the rows: what each resource lacks, and who can set it.

// State says how far a resource is tagged.
type State string

// The first that applies is a resource's state.
const (
	Unknown   State = "unknown"   // a read that the answer depends on was refused or failed
	Lacks     State = "lacks"     // a sweep would write to it
	Uncovered State = "uncovered" // it lacks tags that the configuration does not write
	Complete  State = "complete"
)

// advice is what a row's figures and steps need besides its exported fields.
type advice struct {
	wanted            resource.Tags // the tags that it would have with every kind on
	lacking           []string      // the keys that keep it from being allocated
	allocationUnknown bool
	obstacle          string   // the hint of what keeps those keys off it, whatever the settings
	obstructed        []string // the lacking keys that the obstacle is about
	changed           []string // the labels whose value a sweep would change
	allocatedBy       []string // the hints of the steps that would allocate it
	externalKeys      []string // the keys that it gets only if they are under externalManagedTags
}

// The hints that name neither a kind, a tool of the rules nor a finding.
const (
	hintSweep    = "sweep"
	hintLaunched = "volumes: launched"
	hintExternal = resource.ExternalManagedTags
	hintNoValue  = "cloudLabels"
	hintEmpty    = "costTags"
	hintAutoMode = "EKS Auto Mode"
	hintAWS      = "AWS"
	hintCSI      = "EBS CSI driver"
	hintOwner    = "its owner"
)

// adviser asks the rules about the rows of one region.
type adviser struct {
	cfg    *config.Config
	goal   goal
	read   *tagger.Reading
	only   []string
	ideal  decisions // with every kind on
	actual decisions // with the real configuration
}

func (a *adviser) advise(row *Row) {
	row.Missing, row.Uncovered, row.Differs, row.wanted = resource.Tags{}, resource.Tags{}, resource.Tags{}, resource.Tags{}
	d := a.ideal[row.ref()]
	if d.Cluster != "" {
		a.adviseMember(row, d)
	} else {
		a.adviseLeftAlone(row)
	}
	// The labels of a node's volume are held back with those of its instance.
	unknown := row.tagsUnread || row.undecided || isUnread(d) || d.Kind == resource.Volume && isUnread(a.ideal[resource.Instance.Ref(d.Instance)])
	row.allocationUnknown = row.tagsUnread || unknown && len(a.goal.costTags) == 0
	if !row.allocationUnknown {
		row.lacking = a.goal.lacks(row, row.Tags)
	}
	row.obstructed = row.lacking
	if row.obstacle == "" && len(row.lacking) > 0 {
		row.obstacle, row.obstructed = a.obstacleOfMember(row, d, unknown)
	}
	if len(a.goal.costTags) > 0 && !row.Type.Spec().Free && !unknown {
		for _, key := range row.lacking {
			if !row.Missing.Has(key) && !row.Uncovered.Has(key) {
				row.Uncovered[key] = ""
				row.addHint(row.obstacle)
			}
		}
	}
	actual := a.actual[row.ref()]
	switch {
	case unknown:
		row.State = Unknown
	case d.Cluster != "" && actual.Changes():
		row.State = Lacks
	case len(row.Uncovered) > 0:
		row.State = Uncovered
	default:
		row.State = Complete
	}
}

// adviseMember compares the tags that a member gets with d, the decision that it would get if every kind were turned on.
func (a *adviser) adviseMember(row *Row, d plan.Decision) {
	row.Ownership = d.Ownership
	actual, written := a.actual[row.ref()], resource.Tags{}
	for _, t := range actual.Tags {
		if t.Written() {
			written[t.Key] = t.Value
		}
		if t.Action == plan.Replace && t.Previous != "" && t.Key != "Name" && !resource.IsReserved(t.Key) {
			row.changed = append(row.changed, t.Key)
		}
		if t.Written() || t.Action == plan.Withhold && isNodeKind(d) && !isUnusable(t) {
			row.Missing[t.Key] = t.Value
		}
	}
	for _, t := range d.Tags {
		if t.Action == plan.Skip || isUnusable(t) {
			continue
		}
		row.wanted[t.Key] = t.Value
		if t.Configured != nil {
			row.Differs[t.Key] = *t.Configured
		}
		if written.Has(t.Key) || t.Action == plan.Keep {
			continue
		}
		row.Uncovered[t.Key] = t.Value
		if actual.Tags == nil && (t.Written() || t.Hint == hintExternal) {
			row.addHint(a.settingThatCovers(d))
		}
		if t.Action == plan.Withhold {
			row.addHint(t.Hint)
		}
		if t.Hint == hintExternal {
			row.externalKeys = append(row.externalKeys, t.Key)
		}
	}
}

func isUnusable(t plan.Tag) bool {
	return t.Hint == string(resource.ValueNotAllowed) || t.Hint == string(resource.ConflictingValues)
}

// isNodeKind reports whether a decision is of the rules for nodes, and not of the setting "resources".
func isNodeKind(d plan.Decision) bool {
	return d.Kind.Spec().Option == "" || d.Kind == resource.Volume && d.Instance != ""
}

func (a *adviser) settingThatCovers(d plan.Decision) string {
	k := d.Kind.Spec()
	switch {
	case !isNodeKind(d):
		return k.Option
	case k == resource.Fleet.Spec():
		return k.Setting
	case k == resource.Volume.Spec() && a.actual[resource.Instance.Ref(d.Instance)].Cluster != "":
		return hintLaunched
	}
	return resource.Group.Spec().Setting // also for the nodes of a group that only an adopt rule makes a member
}

// obstacleOfMember returns what would keep a member from being allocated even with every kind on, and the keys that it keeps off.
func (a *adviser) obstacleOfMember(row *Row, d plan.Decision, unknown bool) (hint string, keys []string) {
	if unknown {
		return string(Unknown), row.lacking
	}
	withoutValue := slices.Clone(row.lacking)
	for _, t := range d.Tags {
		if t.Written() || t.Hint == hintExternal {
			withoutValue = slices.DeleteFunc(withoutValue, func(key string) bool { return key == t.Key })
		} else if slices.Contains(row.lacking, t.Key) && t.Hint != "" && t.Hint == cmp.Or(hint, t.Hint) {
			hint, keys = t.Hint, append(keys, t.Key)
		}
	}
	empty := slices.DeleteFunc(slices.Clone(row.lacking), func(key string) bool { return !row.Tags.Has(key) || row.Tags[key] != "" })
	switch {
	case hint != "" && resource.ControllerOf(row.Type, row.Tags) != nil: // every label has to be set in that tool
		return hint, row.lacking
	case hint != "":
		return hint, keys
	case len(a.goal.costTags) == 0 && len(empty) > 0:
		return hintEmpty, empty
	case len(withoutValue) > 0:
		return hintNoValue, withoutValue
	}
	return hintNoValue, row.lacking // it takes several settings at once
}

// adviseLeftAlone is for a resource that clustertag will not tag. Its missing keys are the keys that it would get as a member.
func (a *adviser) adviseLeftAlone(row *Row) {
	switch {
	case row.undecided:
		row.obstacle = string(Unknown)
	case row.autoMode:
		row.obstacle = hintAutoMode
	case row.managed:
		row.obstacle = hintAWS
	case row.optedOut:
		row.obstacle = string(resource.Ignored)
	case len(row.clusters) > 1 && !row.Type.Spec().MayBeShared:
		row.obstacle = string(resource.ConflictingClusters)
	case len(row.clusters) == 0 && (row.Tags.Has("ebs.csi.aws.com/cluster") || row.Tags.Has("CSIVolumeName")):
		row.obstacle = hintCSI
	default:
		row.obstacle = hintOwner
	}
	if row.tagsUnread {
		return
	}
	stranger := plan.Stranger{Tags: row.Tags, Cluster: cmp.Or(row.Cluster, "unknown"), Namespace: row.Namespace, OfNode: row.isOfANode()}
	for _, t := range plan.LabelsAsMember(a.read.Inventory, a.cfg, stranger) {
		row.wanted[t.Key] = cmp.Or(row.Tags[t.Key], t.Value)
		if row.Tags[t.Key] == "" && (t.Value != "" || !row.Tags.Has(t.Key)) {
			row.Uncovered[t.Key] = t.Value
		}
	}
	if len(a.goal.labels) == 0 && row.Cluster != "" && row.isOfANode() {
		for _, key := range a.goal.lacks(row, row.Tags) {
			row.Uncovered[key] = ""
		}
	}
	if len(row.Uncovered) > 0 {
		row.addHint(row.obstacle)
	}
}

// addHint adds a hint to the row's list, unless the list has it.
func (r *Row) addHint(hint string) {
	switch {
	case r.Hint == "":
		r.Hint = hint
	case !slices.Contains(strings.Split(r.Hint, ", "), hint):
		r.Hint += ", " + hint
	}
}

// planWith returns the plan of a sweep that has the configuration.
func planWith(r *tagger.Reading, cfg config.Config, clusters []string) plan.Plan {
	refs := slices.DeleteFunc(slices.Clone(r.Refs), func(ref resource.Ref) bool {
		option := ref.Kind.Spec().Option
		hasClaim := ref.Kind == resource.Volume && plan.ClaimedCluster(r.Inventory.Get(ref).Tags) != ""
		return option != "" && !slices.Contains(cfg.Resources, option) && !hasClaim
	})
	return plan.Make(r.Inventory, plan.Request{Refs: refs, Clusters: clusters, Now: r.Finished}, &cfg)
}

// decisions has the decisions of a plan. The zero Decision stands for a resource that no rule looked at.
type decisions = map[resource.Ref]plan.Decision

// isUnread reports whether a decision depends on something that was not read.
func isUnread(d plan.Decision) bool {
	return slices.ContainsFunc(d.Problems, func(p resource.Problem) bool {
		return p.Code == resource.Denied || p.Code == resource.Failed || p.Code == resource.NotFound
	})
}
