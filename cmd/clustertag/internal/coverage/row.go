package coverage

import (
	"maps"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/cmd/clustertag/internal/price"
	"github.com/clustertag/clustertag/internal/kind"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/tagger"
	"github.com/clustertag/clustertag/pkg/tags"
)

// State says how far a resource is tagged.
type State string

// The first that applies is a resource's state.
const (
	Unknown   State = "unknown"   // a read that the answer depends on was refused or failed
	Lacks     State = "lacks"     // a sweep would write to it
	Uncovered State = "uncovered" // it lacks tags that the configuration does not write
	Complete  State = "complete"
)

// Row is one resource of a cluster.
type Row struct {
	Account    string    `json:"account"`
	Region     string    `json:"region"`
	Resource   string    `json:"resource"`
	Type       plan.Type `json:"type"`
	Cluster    string    `json:"cluster"`
	Ownership  string    `json:"ownership"`
	Missing    tags.Set  `json:"missing"`
	Unattached bool      `json:"unattached,omitempty"`
	SizeGiB    int32     `json:"sizeGiB,omitempty"`

	State        State    `json:"state"`
	Uncovered    tags.Set `json:"uncovered,omitempty"`
	Hint         string   `json:"hint,omitempty"`
	Differs      tags.Set `json:"differs,omitempty"`
	Namespace    string   `json:"namespace,omitempty"`
	InstanceType string   `json:"instanceType,omitempty"`

	item        price.Item
	claim       string
	unallocated bool
	repeat      bool // another cluster has a row for the same volume, and that one has its cost
}

// judge makes the rows of one step.
type judge struct {
	*Survey
	tagger.Step
	actual    map[plan.Type]map[string]plan.Decision // under the real configuration
	instances map[string]*plan.Instance
	resources map[string]*plan.Resource
}

func newJudge(s *Survey, step tagger.Step) *judge {
	j := &judge{Survey: s, Step: step, actual: map[plan.Type]map[string]plan.Decision{}, instances: map[string]*plan.Instance{}, resources: map[string]*plan.Resource{}}
	inv := *step.Inventory
	if !slices.Contains(s.cfg.Resources, kind.Volume.Option) {
		inv.VolumesToo = nil
	}
	for _, d := range plan.Make(&inv, &s.cfg).Decisions {
		if j.actual[d.Type] == nil {
			j.actual[d.Type] = map[string]plan.Decision{}
		}
		j.actual[d.Type][d.Resource] = d
	}
	for n, i := range inv.Instances {
		j.instances[i.ID] = &inv.Instances[n]
	}
	for n, r := range inv.Resources {
		j.resources[r.ID] = &inv.Resources[n]
	}
	return j
}

// rows returns the rows of a decision that was made with every kind on: one for a member, and one
// for what may be a member but could not be read. An unattached volume has one for each cluster
// that it names, even if it is left alone, because it may be a leftover.
func (j *judge) rows(d plan.Decision) (rows []Row) {
	row, own := j.describe(d)
	if d.Cluster != "" {
		return []Row{j.judge(row, own, d)}
	}
	for _, cluster := range d.Named {
		if !j.cfg.Covers(cluster) || j.Inventory.Only != "" && j.Inventory.Only != cluster {
			continue
		}
		row.repeat, d.Cluster, d.Ownership = len(rows) > 0, cluster, own.Ownership(cluster)
		if isUnread(d) && len(d.Named) == 1 {
			rows = append(rows, j.judge(row, own, d))
		} else if row.Unattached && row.Type == plan.TypeVolume {
			rows = append(rows, j.judge(row, own, j.asIfMember(d, own)))
		}
	}
	return rows
}

// asIfMember returns the decision on an unattached volume that is left alone, with the labels that it
// would get in one of its clusters as withheld.
func (j *judge) asIfMember(d plan.Decision, own tags.Set) plan.Decision {
	inv, member := *j.Inventory, maps.Clone(own)
	maps.DeleteFunc(member, func(key, _ string) bool {
		return tags.Reserved(key) && !strings.HasPrefix(key, "kubernetes.io/created-for/")
	})
	for _, key := range kind.Volume.ClusterNameKeys {
		delete(member, key)
	}
	member[tags.ClusterKey(d.Cluster)] = tags.Owned
	inv.Volumes, inv.VolumesToo = map[string]plan.Volume{d.Resource: {Tags: member}}, []string{d.Resource}
	hint := string(d.Problems[0].Code)
	asMember := plan.Make(&inv, &j.everything).Decisions[0]
	d.Tags, d.Problems = asMember.Tags, asMember.Problems
	for i, t := range d.Tags {
		if t.Written() {
			d.Tags[i].Action, d.Tags[i].Hint = plan.Withhold, hint
		}
	}
	return d
}

// describe returns the part of a row that no rule decides, and the resource's tags.
func (j *judge) describe(d plan.Decision) (row Row, own tags.Set) {
	row = Row{Account: j.Account, Region: j.Region, Resource: d.Resource, Type: d.Type}
	switch d.Type {
	case plan.TypeInstance:
		i := j.instances[d.Resource]
		own, row.item, row.InstanceType = i.Tags, price.InstanceItem(j.Place, i), i.Billing.Class
	case plan.TypeVolume:
		v := j.Inventory.Volumes[d.Resource]
		own, row.item, row.Unattached = v.Tags, price.VolumeItem(j.Place, d.Resource, v), v.Unread == nil && len(v.AttachedTo) == 0
	case plan.TypeGroup:
		own = j.Inventory.Groups[d.Resource].Tags
	case plan.TypeFleet:
		own = j.Inventory.Fleets[d.Resource].Tags
	default:
		r := j.resources[d.Resource]
		own, row.item, row.Unattached = r.Tags, price.ResourceItem(j.Place, r), r.Billing.Class == plan.IdleAddress
		row.Namespace, row.claim = claimOf(j.Inventory.Volumes[r.Volume].Tags)
	}
	if row.SizeGiB = row.item.SizeGiB; row.Namespace == "" {
		row.Namespace, row.claim = claimOf(own)
	}
	return row, own
}

func claimOf(s tags.Set) (namespace, name string) {
	return s.Namespace(), s["kubernetes.io/created-for/pvc/name"]
}

func isUnread(d plan.Decision) bool {
	return slices.ContainsFunc(d.Problems, func(p plan.Problem) bool {
		return p.Code == plan.Denied || p.Code == plan.Failed || p.Code == plan.NotFound
	})
}

// judge compares what a member would get with every kind on, which is d, with what it does get.
func (j *judge) judge(row Row, own tags.Set, d plan.Decision) Row {
	row.Cluster, row.Ownership = d.Cluster, d.Ownership
	row.Missing, row.Uncovered, row.Differs = tags.Set{}, tags.Set{}, tags.Set{}
	actual, written := j.actual[d.Type][d.Resource], tags.Set{}
	for _, t := range actual.Tags {
		if t.Written() {
			written[t.Key] = t.Value
		}
		if t.Written() || t.Action == plan.Withhold && isNodeKind(d) { // as in the first release
			row.Missing[t.Key] = t.Value
		}
	}
	var hints []string
	for _, t := range d.Tags {
		if t.Configured != nil {
			row.Differs[t.Key] = *t.Configured
		}
		if written.Has(t.Key) || !t.Written() && t.Action != plan.Withhold {
			continue
		}
		row.Uncovered[t.Key] = t.Value
		if actual.Tags == nil && (t.Written() || t.Hint == "externalManagedTags") {
			hints = append(hints, j.settingThatCovers(d))
		}
		if t.Action == plan.Withhold {
			hints = append(hints, t.Hint)
		}
	}
	row.Hint = strings.Join(distinctInOrder(hints), ", ")

	// The labels of a node's volume are held back with those of its instance.
	switch instance := j.actual[plan.TypeInstance][d.Instance]; {
	case isUnread(d) || d.Type == plan.TypeVolume && isUnread(instance):
		row.State = Unknown
	case len(written) > 0:
		row.State = Lacks
	case len(row.Uncovered) > 0:
		row.State = Uncovered
	default:
		row.State = Complete
	}
	row.unallocated = row.State != Unknown && j.isUnallocated(row, own)
	return row
}

// isNodeKind reports whether a decision is of the rules for nodes, and not of the setting "resources".
func isNodeKind(d plan.Decision) bool {
	return kind.Named(d.Type).Option == "" || d.Type == plan.TypeVolume && d.Instance != ""
}

func (j *judge) settingThatCovers(d plan.Decision) string {
	switch k := kind.Named(d.Type); {
	case !isNodeKind(d):
		return k.Option
	case k == kind.Fleet:
		return k.Setting
	case k == kind.Volume && j.actual[plan.TypeInstance][d.Instance].Cluster != "":
		return "volumes: launched"
	}
	return kind.Group.Setting // also for the nodes of a group that only an adopt rule makes a member
}

// isUnallocated reports whether a resource lacks a label other than Name or, if the configuration
// has no such labels, the cluster key. One that has no label, and is to get none, lacks them too.
func (j *judge) isUnallocated(row Row, own tags.Set) bool {
	if len(j.labelKeys) == 0 {
		return !own.Has(tags.ClusterKey(row.Cluster))
	}
	isLabel := func(key string) bool { return isCostLabel(key) && j.labelKeys.Match(key) }
	return slices.ContainsFunc(append(row.Missing.Keys(), row.Uncovered.Keys()...), isLabel) || !slices.ContainsFunc(own.Keys(), isLabel)
}

func isCostLabel(key string) bool { return key != "Name" && !tags.Reserved(key) }

func distinctInOrder(list []string) (out []string) {
	for _, item := range list {
		if !slices.Contains(out, item) {
			out = append(out, item)
		}
	}
	return out
}
