package plan

import (
	"cmp"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/resource"
)

// subject is what a "when" is matched against.
type subject struct {
	cluster, role, group, nodegroup, namespace string
	tags                                       resource.Tags
	isVolume                                   bool // a persistent one
	isRecent                                   bool
}

// ruleOrigin returns the origin of a configured value that depends on more than the cluster. What takes such a value
// from a node or a volume keeps it when that is gone, as the configuration can then no longer be asked about it.
func (s subject) ruleOrigin() resource.Origin {
	switch {
	case s.role != "":
		return resource.FromNodeRule
	case s.isVolume:
		return resource.FromVolumeRule
	}
	return resource.FromConfiguration
}

func ownSubject(s resource.Tags, cluster string) subject {
	return subject{cluster: cluster, role: cmp.Or(s.Role(), resource.RoleNode), nodegroup: s.Nodegroup(), tags: s}
}

// subject takes the role and node group from the instance, else from its group.
func (p *planner) subject(i *resource.Resource, parents []parent, cluster string) subject {
	s := ownSubject(i.Tags, cluster)
	s.isRecent = p.isRecent(i)
	if len(parents) > 0 && parents[0].Kind == resource.Group {
		group := parents[0]
		s.group = group.ID
		if namesNoOtherCluster(group.tags, cluster) {
			s.role = cmp.Or(i.Tags.Role(), group.tags.Role(), resource.RoleNode)
			s.nodegroup = cmp.Or(s.nodegroup, group.tags.Nodegroup())
		}
	}
	return s
}

func (p *planner) placeholders(s subject) config.Placeholders {
	return config.Placeholders{
		Cluster: s.cluster, Role: s.role, Account: p.inv.Account, Region: p.inv.Region, Nodegroup: s.nodegroup, Namespace: s.namespace,
	}
}

func (p *planner) tableMatch(s subject) config.TableMatch {
	return config.TableMatch{Account: p.inv.Account, Region: p.inv.Region, Cluster: s.cluster, Nodegroup: s.nodegroup, Namespace: s.namespace}
}

func (p *planner) matches(w config.When, s subject) bool {
	// A resource without a role, group, node group or namespace matches no pattern for it, not even "*".
	field := func(patterns config.Patterns, value string) bool {
		return len(patterns) == 0 || value != "" && patterns.Match(value)
	}
	for key, pattern := range w.Tags {
		if value, ok := s.tags[key]; !ok || !resource.Match(pattern, value) || p.ownTags(s.tags).Has(key) {
			return false
		}
	}
	return field(w.Cluster, s.cluster) && field(w.Role, s.role) && field(w.Group, s.group) &&
		field(w.Nodegroup, s.nodegroup) && field(w.Namespace, s.namespace) && field(w.Account, p.inv.Account) && field(w.Region, p.inv.Region)
}
