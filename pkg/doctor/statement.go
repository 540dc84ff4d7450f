package doctor

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/resource"
)

// extent says for how many of the calls that a request stands for something holds.
type extent int

const (
	none extent = iota
	some        // or it cannot be told
	all
)

func (e extent) not() extent { return all - e }

func allIf(holds bool) extent {
	if holds {
		return all
	}
	return none
}

// widest returns the largest extent of any of the items.
func widest[T any](items []T, of func(T) extent) (e extent) {
	for _, item := range items {
		e = max(e, of(item))
	}
	return e
}

// request stands for the calls of an action. For a write, arn and key are patterns of
// its resources and of its one key. A read has neither.
type request struct {
	action, arn, key string
	never            []string // patterns of the keys that the rules never write to those resources, though key may match them
}

// statement is one statement of an IAM policy.
type statement struct {
	Effect                string
	Action, NotAction     oneOrMany[string]
	Resource, NotResource oneOrMany[string]
	Condition             map[string]map[string]oneOrMany[scalar] // by operator and context key
}

type oneOrMany[T any] []T

func (l *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]T)(l))
}

// scalar is a string, or the text of a boolean or number.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

// allows is true even if the statement is limited to some resources, or has a condition
// other than on the keys, because people narrow a role in that way on purpose.
func (s statement) allows(r request) bool {
	onKeys, _ := s.conditions(r)
	return s.Effect == "Allow" && s.hasAction(r.action) && s.resources(r) != none && onKeys == all
}

func (s statement) denies(r request) extent {
	onKeys, others := s.conditions(r)
	return min(allIf(s.Effect == "Deny" && s.hasAction(r.action)), s.resources(r), onKeys, others)
}

func (s statement) hasAction(action string) bool {
	matches := func(pattern string) bool {
		return resource.PolicyPattern(strings.ToLower(pattern)).MatchString(strings.ToLower(action))
	}
	return slices.ContainsFunc(s.Action, matches) || len(s.NotAction) > 0 && !slices.ContainsFunc(s.NotAction, matches)
}

func (s statement) resources(r request) extent {
	covers := func(pattern string) extent { return resourceExtent(pattern, r) }
	if len(s.NotResource) > 0 {
		return widest(s.NotResource, covers).not()
	}
	return widest(s.Resource, covers)
}

func resourceExtent(pattern string, r request) extent {
	const fields = 6
	have, want := strings.SplitN(pattern, ":", fields), strings.SplitN(r.arn, ":", fields)
	service, _, _ := strings.Cut(r.action, ":")
	switch {
	case pattern == "*":
		return all
	case r.arn == "": // only some reads can be limited to resources
		return min(some, allIf(len(have) < 4 || resource.Match(have[2], service)))
	case len(have) < fields:
		return patternExtent(pattern, r.arn)
	}
	e := all
	for i := range fields {
		e = min(e, patternExtent(have[i], want[i]))
	}
	return e
}

// patternExtent says whether a policy's pattern matches all, some or none of the texts that our pattern matches.
func patternExtent(policy, ours string) extent {
	if resource.PolicyPattern(policy).MatchString(strings.ReplaceAll(ours, "*", "\x00\x00")) { // only "*" matches that
		return all
	}
	ourStart, _, isPattern := strings.Cut(ours, "*")
	if wildcard := strings.IndexAny(policy, "*?$"); isPattern && wildcard >= 0 {
		return min(some, allIf(strings.HasPrefix(policy[:wildcard], ourStart) || strings.HasPrefix(ourStart, policy[:wildcard])))
	}
	return min(some, allIf(resource.Match(ours, policy)))
}

// conditions evaluates the conditions on aws:TagKeys. The result of any other condition is unknown.
func (s statement) conditions(r request) (onKeys, others extent) {
	onKeys, others = all, all
	for operator, byContextKey := range s.Condition {
		for contextKey, values := range byContextKey {
			if strings.EqualFold(contextKey, "aws:TagKeys") {
				if operator == "ForAnyValue:StringLike" {
					values = slices.DeleteFunc(slices.Clone(values), func(v scalar) bool { return slices.Contains(r.never, string(v)) })
				}
				onKeys = min(onKeys, keyCondition(operator, values, r.key))
			} else {
				others = some
			}
		}
	}
	return onKeys, others
}

// keyCondition evaluates an operator for a call with one key, or with none. One key is
// enough, because the writer sends the keys of a refused call one by one.
func keyCondition(operator string, values []scalar, key string) extent {
	if operator == "Null" {
		return allIf(slices.ContainsFunc(values, func(v scalar) bool { return strings.EqualFold(string(v), "true") == (key == "") }))
	}
	operator, forAll := strings.CutPrefix(operator, "ForAllValues:")
	operator, forAny := strings.CutPrefix(operator, "ForAnyValue:")
	operator, ifExists := strings.CutSuffix(operator, "IfExists")
	negated := strings.HasPrefix(operator, "StringNot")
	if key == "" {
		return allIf(forAll || ifExists || negated && !forAny)
	}
	literal := strings.NewReplacer("*", "${*}", "?", "${?}").Replace
	var matches func(scalar) extent
	switch strings.Replace(operator, "Not", "", 1) {
	case "StringLike":
		matches = func(v scalar) extent { return patternExtent(string(v), key) }
	case "StringEquals":
		matches = func(v scalar) extent { return patternExtent(literal(string(v)), key) }
	case "StringEqualsIgnoreCase":
		matches = func(v scalar) extent { return patternExtent(literal(strings.ToLower(string(v))), strings.ToLower(key)) }
	default:
		return some
	}
	if negated {
		return widest(values, matches).not()
	}
	return widest(values, matches)
}
