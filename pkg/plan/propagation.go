package plan

import (
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/resource"
)

// propagation sets PropagateAtLaunch on the tags that are to be written.
func (p *planner) propagation(s *tagPlan, g *resource.Resource) {
	var forbidden []string
	wanted := s.Tags
	s.Tags = nil
	for _, t := range wanted {
		var risk string
		if t.Action == Add && t.Key == resource.ClusterKey(s.Cluster) {
			risk = p.whyClusterKeyMustNotPropagate(g, s.Decision)
		}
		switch {
		case g.Tags.Has(t.Key):
			t.Propagate = slices.Contains(g.Group.Propagating, t.Key)
		case t.Action != Add || !p.cfg.Propagate.Match(t.Key) || p.cfg.IsGroupTag(t.Key, s.Cluster):
		case risk != "":
			s.addProblem(resource.ProvisionerManaged, "%s will not propagate: %s", t.Key, risk)
		case resource.FitsMetadata(t.Key):
			t.Propagate = true

		default: // a propagating key that metadata tags forbid makes every launch fail
			metadataTags, unknown := p.launchesHaveMetadataTags(s.Cluster, g)
			switch {
			case metadataTags:
				forbidden = append(forbidden, t.Key)
			case unknown != nil:
				s.withholdFor(t, unknown.Within("the group's metadata options are unknown: "))
				continue
			default:
				t.Propagate = true
			}
		}
		s.Tags = append(s.Tags, t)
	}
	if len(forbidden) > 0 {
		s.addProblem(resource.MetadataTags, "%s will not propagate: with tags in instance metadata, every launch would fail", strings.Join(forbidden, ", "))
	}
}

// launchesHaveMetadataTags reports whether a group's next instances serve their tags through instance metadata, or why that is unknown.
func (p *planner) launchesHaveMetadataTags(cluster string, g *resource.Resource) (bool, *resource.Problem) {
	r := p.needFor(cluster, resource.Launches.Ref(g.ID))
	if r.Unread != nil {
		return false, r.Unread
	}
	return r.Launches.MetadataTags, r.Launches.Incomplete
}
