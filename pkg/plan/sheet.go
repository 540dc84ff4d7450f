package plan

import (
	"maps"
	"strings"

	"github.com/clustertag/clustertag/pkg/tags"
)

const ownValue = "its own value"

// sheet fits the tags that a resource should have to what it has and what AWS
// lets it hold. Every write of the plan passes through want or wantAll. Tags
// are offered in their order of priority, as the last may find no room.
type sheet struct {
	*Decision
	own          tags.Set
	room         int
	metadataTags bool
	left         []leftOut
}

type leftOut struct {
	code Code
	why  string
	keys []string
}

func newSheet(d *Decision, own tags.Set) *sheet {
	return &sheet{Decision: d, own: own, room: own.Room()}
}

// want adds a tag if its key is absent.
func (s *sheet) want(t Tag) {
	if value, has := s.own[t.Key]; has {
		t.Value, t.Action, t.Why = value, Keep, ownValue
		s.Tags = append(s.Tags, t)
		return
	}
	s.write(t, Add)
}

// wantAll adds labels. A value that differs from the resource's own replaces
// it: the labeler chooses such a value only for a key under "overwrite".
func (s *sheet) wantAll(labels []Tag) {
	for _, t := range labels {
		switch value, has := s.own[t.Key]; {
		case tags.Reserved(t.Key):
			s.withhold(t, InvalidTag, "the key is reserved once it is filled in")
		case has && value != t.Value:
			t.Previous = value
			s.write(t, Replace)
		default:
			s.want(t)
		}
	}
}

func (s *sheet) write(t Tag, action Action) {
	switch err := tags.Validate(t.Key, t.Value); {
	case err != nil:
		s.withhold(t, InvalidTag, err.Error())
	case s.metadataTags && !tags.FitsMetadata(t.Key):
		s.withhold(t, MetadataTags, "with tags in instance metadata, EC2 takes only letters, digits and + - = . , _ : @ in a key")
	case action == Add && s.room <= 0:
		s.withhold(t, TagLimit, "a resource holds 50 tags")
	default:
		if action == Add {
			s.room--
		}
		t.Action = action
		s.Tags = append(s.Tags, t)
	}
}

func (s *sheet) skip(t Tag, why string) {
	t.Action, t.Why = Skip, why
	s.Tags = append(s.Tags, t)
}

func (s *sheet) withhold(t Tag, code Code, why string) {
	s.Tags = append(s.Tags, Tag{Key: t.Key, Value: t.Value, Action: Withhold, Why: why})
	for i := range s.left {
		if s.left[i].why == why {
			s.left[i].keys = append(s.left[i].keys, t.Key)
			return
		}
	}
	s.left = append(s.left, leftOut{code, why, []string{t.Key}})
}

// finish reports what was left out, and returns the tags after the plan.
func (s *sheet) finish() tags.Set {
	for _, l := range s.left {
		s.report(l.code, "%s left out: %s", strings.Join(l.keys, ", "), l.why)
	}
	if !s.Changes() {
		return s.own
	}
	after := make(tags.Set, len(s.own)+len(s.Tags))
	maps.Copy(after, s.own)
	for _, t := range s.Tags {
		if t.Written() {
			after[t.Key] = t.Value
		}
	}
	return after
}
