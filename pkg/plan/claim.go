package plan

import (
	"slices"

	"github.com/clustertag/clustertag/pkg/resource"
)

// This file takes back clustertag's claim on a disk. kops and OpenShift delete an owned volume with its cluster. That is harmless only
// for a disk that is deleted with its node anyway, so any other disk becomes shared. Nothing ever makes it owned again.

// ClaimedCluster returns the cluster whose teardown would delete a volume because of an own tag, or "".
func ClaimedCluster(s resource.Tags) string {
	own := s.Own()
	for _, cluster := range s.Clusters() {
		key := resource.ClusterKey(cluster)
		hasOwnLegacyKey := own.Has(resource.LegacyKey) && s[resource.LegacyKey] == cluster
		if s[key] == resource.Owned && (own.Has(key) || hasOwnLegacyKey) || hasOwnLegacyKey && !s.Has(key) {
			return cluster
		}
	}
	return ""
}

// takeBackClaim adds "shared" to the decision on a volume, if that is due. It holds whatever else the rules say, even with clustertag:ignore.
func (p *planner) takeBackClaim(d *Decision, v *resource.Resource) {
	if p.cfg.NoRecord {
		return
	}
	cluster := ClaimedCluster(v.Tags)
	if cluster == "" || !p.isSelected(cluster) {
		return
	}
	why, unread := p.whyClaimEnds(v, d.Instance, cluster)
	if unread != nil {
		d.Problems = append(d.Problems, unread.Within("it may be a disk that is kept, but its instance is undecided: "))
	}
	if why == "" {
		return
	}
	shared := Tag{Key: resource.ClusterKey(cluster), Value: resource.Shared, Action: Replace, Previous: resource.Owned, Why: why + ", so it must outlive the cluster"}
	d.Tags = slices.DeleteFunc(d.Tags, func(t Tag) bool { return t.Key == shared.Key })
	if !v.Tags.Has(shared.Key) {
		shared.Action, shared.Previous = Add, ""
		if v.Tags.Room() <= d.count(Add) {
			d.addProblem(resource.TagLimit, "%s left out: a resource holds 50 tags; without that key, kops deletes this disk with the cluster", shared.Key)
			return
		}
	}
	if !d.Changes() {
		d.Reason = why
	}
	d.Cluster, d.Ownership, d.Tags = cluster, resource.Shared, slices.Insert(d.Tags, 0, shared)
	d.Problems = slices.DeleteFunc(d.Problems, func(problem resource.Problem) bool { return problem.Code == resource.KeptButOwned })
}

// whyClaimEnds returns why a volume is no longer deleted with a node of the cluster. It returns "" if the volume
// still is, or may be. mappedBy is empty, or an instance that shows the volume, which the volume may not show yet.
func (p *planner) whyClaimEnds(v *resource.Resource, mappedBy, cluster string) (why string, unread *resource.Problem) {
	switch {
	case len(v.Owners) > 1:
		return "it is attached to more than one instance", nil
	case len(v.Owners) == 1:
		mappedBy = v.Owners[0].ID
	case mappedBy == "":
		return "it is attached to no instance", nil
	}
	i := p.need(resource.Instance.Ref(mappedBy))
	isKept := v.Kept
	if i.Unread == nil {
		if mapping, isMapped := i.Instance.MappingOf(v.ID); isMapped {
			isKept = !mapping.DeleteOnTermination
		}
	}
	switch {
	case isKept:
		return "it is kept after termination", nil
	case i.IsGone(), i.Ending:
		return "", nil
	case i.Unread != nil:
		return "", i.Unread
	case v.Detaching:
		return "it is being detached", nil
	}
	node := p.instanceAsOwner(i)
	if node.unread != nil || slices.Equal(node.named, []string{cluster}) { // a node that has opted out is still a node
		return "", node.unread
	}
	return "it is attached to " + i.ID + ", which is no member of " + cluster, nil
}

// claimedVolume decides on a volume that no rule has looked at, if it has a claim to take back.
func (p *planner) claimedVolume(v *resource.Resource) {
	if p.cfg.NoRecord || p.volumes[v.ID] || !p.isWanted(v.Ref) {
		return
	}
	if cluster := ClaimedCluster(v.Tags); cluster != "" {
		d := Decision{Ref: v.Ref}
		p.takeBackClaim(&d, v)
		if d.Changes() || len(d.Problems) > 0 {
			p.keepDecision(d, []string{cluster})
		}
	}
}
