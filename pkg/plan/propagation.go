package plan

import (
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/resource"
)

// propagation sets PropagateAtLaunch on the tags that are to be written.
func (p *planner) propagation(s *tagPlan, g Group) {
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
			t.Propagate = slices.Contains(g.Propagating, t.Key)
		case t.Action != Add || !p.cfg.Propagate.Match(t.Key) || p.cfg.IsGroupTag(t.Key, s.Cluster):
		case risk != "":
			s.addProblem(resource.ProvisionerManaged, "%s will not propagate: %s", t.Key, risk)
		case resource.FitsMetadata(t.Key):
			t.Propagate = true

		// A propagating key that metadata tags forbid makes every launch fail.
		case g.Metadata == nil:
			if p.isSelected(s.Cluster) && !slices.Contains(p.out.MetadataToRead, s.Resource) {
				p.out.MetadataToRead = append(p.out.MetadataToRead, s.Resource)
			}
			s.withhold(t, resource.Failed, "the group's metadata options were not read")
			continue
		case g.Metadata.TagsOn:
			forbidden = append(forbidden, t.Key)
		case g.Metadata.Unread != nil:
			s.withholdFor(t, g.Metadata.Unread.Within("the group's metadata options are unknown: "))
			continue
		default:
			t.Propagate = true
		}
		s.Tags = append(s.Tags, t)
	}
	if len(forbidden) > 0 {
		s.addProblem(resource.MetadataTags, "%s will not propagate: with tags in instance metadata, every launch would fail", strings.Join(forbidden, ", "))
	}
}
