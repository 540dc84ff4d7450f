package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/resource"
)

type coveredVolume struct {
	resource.Mapping
	root bool
}

// countMappings notes which volumes an instance maps.
func (p *planner) countMappings(i *resource.Resource) {
	if i.IsLive() {
		for _, m := range i.Instance.Mappings {
			p.attachments[m.Volume]++
		}
	}
}

// coveredVolumes returns the mappings that the setting "volumes" covers.
func (p *planner) coveredVolumes(i *resource.Resource, d *Decision) (covered []coveredVolume) {
	root := i.Instance.RootVolume()
	switch state := i.Instance.State; {
	case root != "" || i.Instance.EphemeralOS:
	case state == "pending" || state == "running" && p.isRecent(i):
		d.Problems = append(d.Problems, resource.Problem{Code: resource.NotReady, Message: "it is " + state + ", and its root volume is not attached yet", Late: p.isRecent(i)})
	}
	for _, m := range i.Instance.Mappings {
		switch {
		case m.Volume == root, m.DeleteOnTermination && p.cfg.Volumes == config.LaunchedVolumes:
			covered = append(covered, coveredVolume{m, m.Volume == root})
		case m.DeleteOnTermination:
			p.noteUncovered(m.Volume, "it is not the root volume of ", i.ID, `, and the setting "volumes" is root`)
			p.notePassedOver(m)
		default:
			p.noteUncovered(m.Volume, "it is not the root volume of ", i.ID, ", and is kept after termination")
			p.notePassedOver(m)
		}
	}
	slices.SortFunc(covered, func(a, b coveredVolume) int { return cmp.Compare(a.Volume, b.Volume) })
	return covered
}

// notePassedOver counts a member's disk that the rule for node volumes leaves out, unless the rule for persistent volumes covers it.
func (p *planner) notePassedOver(m resource.Mapping) {
	ref := resource.Volume.Ref(m.Volume)
	v := cmp.Or(p.inv.Get(ref), notRead(ref)) // it is not worth a read
	switch {
	case v.Tags.Ignored() || v.Managed || v.Tags.Storage() && p.isOn(resource.Volume.Spec()):
	case m.DeleteOnTermination && !v.Tags.Storage():
		p.out.PassedOver["volumes: launched"]++
	case v.Unread != nil && p.isOn(resource.Volume.Spec()): // the failed read is a finding
	case v.Tags.Storage() || v.Unread != nil: // most kept disks on a node are claims
		p.out.PassedOver["resources: "+resource.Volume.Spec().Option]++
	default:
		p.out.PassedOver[""]++
	}
}

// noteUncovered notes, for an explanation, why no rule looks at a volume.
func (p *planner) noteUncovered(id string, why ...string) {
	if p.Explain {
		p.out.Uncovered[id] = strings.Join(why, "")
	}
}

// volume decides on one volume of a member. The first case that applies decides.
func (p *planner) volume(n *instancePlan, c coveredVolume) {
	d := Decision{Ref: resource.Volume.Ref(c.Volume), Instance: n.ID}
	if !p.isWanted(d.Ref) {
		return
	}
	v := lateIfMissing(p.need(d.Ref), p.isRecent(p.need(n.Ref)))
	if v.Unread == nil {
		p.addEvidence(&d, "the volume", v.Tags)
	}
	if p.Explain {
		d.Evidence = append(d.Evidence, "it is "+c.Device+" of "+n.ID+", a member of "+n.Cluster+" ("+n.Ownership+")")
	}
	switch {
	case p.attachments[c.Volume] > 1 || len(v.Owners) > 1:
		// Its other instance may be in another cluster, or in none.
		p.noteUncovered(c.Volume, "it is attached to more than one instance")
		return
	case v.Unread != nil:
		d.leaveUnread("", v.Unread)
	case v.Tags.Storage() && p.isOn(resource.Volume.Spec()):
		return // it is a persistent volume
	case v.Managed:
		d.leaveAlone(resource.AWSManaged, "AWS operates it")
	case v.Tags.Ignored():
		d.leaveAlone(resource.Ignored, "it has clustertag:ignore")
	case v.Tags.Storage():
		d.leaveAlone("", "it belongs to Kubernetes storage or etcd")
		p.notePassedOver(c.Mapping)
	case !namesNoOtherCluster(v.Tags, n.Cluster):
		d.leaveAlone(resource.ConflictingClusters, "tagged for %s, but its instance is in %s", listNames(v.Tags.Clusters()), n.Cluster)
	default:
		p.tagVolume(&d, n, c, v)
	}
	p.addDecision(d, []string{n.Cluster})
}

// tagVolume returns the tags that the volume will have.
func (p *planner) tagVolume(d *Decision, n *instancePlan, c coveredVolume, v *resource.Resource) resource.Tags {
	d.Cluster, d.Ownership, d.Reason = n.Cluster, v.Tags.Ownership(n.Cluster), "volume of "+n.ID
	if c.root {
		d.Reason = "root " + d.Reason
	}
	planned := p.newTagPlan(d, v.Tags)
	key, why, write := resource.ClusterKey(n.Cluster), "as its instance", planned.want
	switch {
	case d.Ownership == resource.Owned && !c.DeleteOnTermination:
		d.addProblem(resource.KeptButOwned, "kept after termination but marked owned, so deleting the cluster may delete it")
	case d.Ownership != "":
	case c.DeleteOnTermination:
		d.Ownership = n.Ownership
	case v.Tags[resource.LegacyKey] == n.Cluster:
		d.addProblem(resource.KeptButOwned, "kept after termination but has %s, so kops deletes it with the cluster", resource.LegacyKey)
		write = func(t Tag) {
			planned.skip(t, "it is kept after termination: as owned, OpenShift would delete it too, and as shared, kops no longer would")
		}
	default:
		// "kops delete cluster" and "openshift-install destroy" delete owned
		// volumes. A disk that its owner chose to keep must outlive the cluster.
		d.Ownership, why = resource.Shared, "it is kept after termination"
		d.Reason += ", kept after termination"
	}
	write(Tag{Key: key, Value: cmp.Or(d.Ownership, n.Ownership), Why: why})
	p.legacyKey(planned, d.Ownership == resource.Owned && c.DeleteOnTermination, n.after[resource.LegacyKey] == n.Cluster)
	if n.labelsUnread == nil {
		planned.wantLabels(n.labels.resolve(p.self(v)))
	}
	p.noteInheritable(v.Tags)
	return planned.finish()
}
