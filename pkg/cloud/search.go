package cloud

import (
	"errors"
	"regexp"
	"slices"

	"github.com/aws/smithy-go"
	"github.com/clustertag/clustertag/pkg/resource"
)

// idSearch reads resources with a call that fails as a whole if one of its ids does not exist.
type idSearch struct {
	kind   resource.Kind
	action string
	call   func(ids []string) error
	visit  func([]*resource.Resource) // gets an entry for each id that may exist, but could not be read
	failed *resource.Problem          // of a call that no single id is to blame for; no more calls are made after it
}

func newIDSearch(k resource.Kind, action string, call func([]string) error, visit func([]*resource.Resource)) *idSearch {
	return &idSearch{kind: k, action: action, call: call, visit: visit}
}

// try makes one call. It returns the ids that are neither read nor ruled out.
func (s *idSearch) try(ids []string) (left []string) {
	if len(ids) == 0 || s.failed != nil {
		s.giveUp(ids, s.failed)
		return nil
	}
	err := s.call(ids)
	if err == nil {
		return nil
	}
	blamed := namedIn(err, ids)
	switch code := classify(err); {
	case code == resource.NotFound && len(ids) == 1:
		return nil
	case code == resource.NotFound:
	case code == resource.Denied || len(blamed) == 0:
		s.failed = readProblem(s.action, err)
		s.giveUp(ids, s.failed)
		return nil
	default:
		s.giveUp(blamed, readProblem(s.action, err))
	}
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return slices.Contains(blamed, id) })
}

// readAll reads every id that exists. Where an error names no id, it halves the call.
func (s *idSearch) readAll(ids []string) {
	left := s.try(ids)
	switch {
	case len(left) == 0:
	case len(left) < len(ids):
		s.readAll(left)
	default:
		s.readAll(left[:len(left)/2])
		s.readAll(left[len(left)/2:])
	}
}

func (s *idSearch) giveUp(ids []string, problem *resource.Problem) {
	s.visit(convertAll(ids, func(id *string) *resource.Resource { return &resource.Resource{Ref: s.kind.Ref(*id), Unread: problem} }))
}

var (
	// principalARN matches the caller, a role or a policy. The session of an instance's role has the instance's id as its name.
	principalARN = regexp.MustCompile(`arn:[a-z-]+:(sts|iam)::\S+`)
	word         = regexp.MustCompile(`[\pL\pN-]+`)
)

// namedIn returns those of the ids that an error is about.
func namedIn(err error, ids []string) (named []string) {
	api, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		return nil
	}
	words := word.FindAllString(principalARN.ReplaceAllString(api.ErrorMessage(), ""), -1)
	slices.Sort(words)
	for _, id := range ids {
		if _, found := slices.BinarySearch(words, id); found {
			named = append(named, id)
		}
	}
	return named
}
