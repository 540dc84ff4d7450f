package plan

import (
	"cmp"
	"strings"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/resource"
)

// tagPlan collects the tags to write to one resource, within AWS's limits. Every
// planned write goes through want or wantLabels. Call them in order of priority,
// because the last tags may not fit.
type tagPlan struct {
	*Decision
	current      resource.Tags
	costTags     config.CostTags
	room         int
	metadataTags bool
	controller   *resource.Controller          // that would remove a label, or nil
	validText    func(string) bool             // nil for any text
	withheld     map[resource.Problem][]string // the keys that are left out, by reason
	reasons      []resource.Problem            // in the order in which they first came up
}

func (p *planner) newTagPlan(d *Decision, current resource.Tags) *tagPlan {
	return &tagPlan{
		Decision: d, current: current, costTags: p.cfg.CostTags, room: current.Room(),
		controller: nodeController(d.Kind, current), withheld: map[resource.Problem][]string{},
	}
}

// want adds a tag if its key is absent.
func (s *tagPlan) want(t Tag) {
	if value, has := s.current[t.Key]; has {
		t.Value, t.Action = value, Keep
		if t.Origin == 0 { // a label's Why already names where its value comes from
			t.Why = alreadyThere
		}
		s.Tags = append(s.Tags, t)
		return
	}
	s.write(t, Add)
}

// wantLabels adds labels. A value that differs from the resource's present one replaces it. The labeler chooses
// such a value only for an own label, for a key under "overwrite", and for a cost tag that is empty or renamed.
func (s *tagPlan) wantLabels(labels []Tag) {
	for _, t := range labels {
		value, has := s.current[t.Key]
		switch {
		case t.Action == Skip:
			s.skip(t, t.Why)
		case t.Action == Withhold:
			s.withholdUnusable(t)
		case resource.IsReserved(t.Key):
			s.withhold(t, resource.InvalidTag, "the key is reserved once it is filled in")
		case (!has || value != t.Value) && s.controller != nil:
			t.Hint = s.controller.Hint
			s.withhold(t, resource.ControllerManaged, s.controller.Removes)
		case has && value != t.Value:
			t.Previous = value
			s.write(t, Replace)
		default:
			s.want(t)
		}
	}
}

func (s *tagPlan) write(t Tag, action Action) {
	err := resource.ValidateTag(t.Key, t.Value)
	switch {
	case err != nil:
		s.withhold(t, resource.InvalidTag, err.Error())
	case s.validText != nil && !s.validText(t.Key+t.Value):
		s.withhold(t, resource.InvalidTag, "Elastic Load Balancing takes only letters, digits, spaces and _ . : / = + - @ in a tag")
	case s.metadataTags && !resource.FitsMetadata(t.Key):
		s.withhold(t, resource.MetadataTags, "with tags in instance metadata, EC2 takes only letters, digits and + - = . , _ : @ in a key")
	case action == Add && s.room <= 0:
		s.withhold(t, resource.TagLimit, "a resource holds 50 tags")
	default:
		if action == Add {
			s.room--
		}
		t.Action = action
		s.Tags = append(s.Tags, t)
	}
}

func (s *tagPlan) skip(t Tag, why string) {
	t.Action, t.Why = Skip, why
	s.Tags = append(s.Tags, t)
}

func (s *tagPlan) withhold(t Tag, code resource.Code, why string) {
	s.withholdFor(t, resource.Problem{Code: code, Message: why})
}

// withholdAll leaves out the labels that the resource lacks, without a finding for each.
func (s *tagPlan) withholdAll(labels []Tag, hint, why string) {
	for _, t := range labels {
		if !s.current.Has(t.Key) && t.Action != Skip {
			s.Tags = append(s.Tags, Tag{Key: t.Key, Value: t.Value, Action: Withhold, Why: why, Hint: hint})
		}
	}
}

func (s *tagPlan) withholdFor(t Tag, reason resource.Problem) {
	s.Tags = append(s.Tags, Tag{Key: t.Key, Value: t.Value, Action: Withhold, Why: reason.Message, Hint: cmp.Or(t.Hint, string(reason.Code))})
	s.withheld[reason] = append(s.withheld[reason], t.Key)
	if len(s.withheld[reason]) == 1 {
		s.reasons = append(s.reasons, reason)
	}
}

// finish reports what was left out, and returns the tags after the plan.
func (s *tagPlan) finish() resource.Tags {
	for _, reason := range s.reasons {
		s.Problems = append(s.Problems, reason.Within(strings.Join(s.withheld[reason], ", ")+" left out: "))
	}
	if !s.Changes() {
		return s.current
	}
	after := s.applyTo(s.current)
	s.noteSimilarKeys(after)
	return after
}
