package state

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/pkg/resource"
)

// query is what the Describe calls of EC2 have in common.
type query struct {
	ids     []string
	filters []types.Filter
	token   *string
	size    *int32
}

// schema says how EC2 filters one kind of resource.
type schema[T any] struct {
	notFound string // the error code for an id that does not exist
	idFilter string // the filter for ids, which is served from the index
	fields   map[string]func(*T) string
	tags     func(*T) []types.Tag
	visible  func(*T) bool
}

// describe returns a page of the resources that match a query. With no ids or filters, all match.
func describe[T any](x *index[T], q query, s schema[T]) (found []T, next *string, err error) {
	missing := slices.DeleteFunc(slices.Clone(q.ids), func(id string) bool { return x.byID[id] != nil })
	switch {
	case q.size != nil && len(q.ids) > 0:
		return nil, nil, apiError("InvalidParameterCombination", "Ids cannot be used with the parameter maxResults")
	case q.size != nil && (*q.size < 5 || *q.size > 1000):
		return nil, nil, apiError("InvalidParameterValue", "maxResults must be between 5 and 1000")
	case len(missing) > 0:
		return nil, nil, apiError(s.notFound, "The ID '%s' does not exist", strings.Join(missing, ", "))
	}
	tests, total := []func(*T) bool{s.visible}, 0
	for _, f := range q.filters {
		total += len(f.Values)
		if total > 200 {
			return nil, nil, apiError("FilterLimitExceeded", "The maximum number of filter values specified on a single call is 200")
		}
		name, matches := aws.ToString(f.Name), matcher(f.Values)
		if name == s.idFilter && len(q.ids) == 0 && !slices.ContainsFunc(f.Values, hasWildcard) {
			q.ids = f.Values
		}
		if key, ok := strings.CutPrefix(name, "tag:"); ok {
			tests = append(tests, func(item *T) bool {
				return slices.ContainsFunc(s.tags(item), func(t types.Tag) bool { return aws.ToString(t.Key) == key && matches(aws.ToString(t.Value)) })
			})
		} else if field, ok := s.fields[name]; ok {
			tests = append(tests, func(item *T) bool { return matches(field(item)) })
		} else {
			return nil, nil, apiError("InvalidParameterValue", "The filter '%s' is invalid", name)
		}
	}
	return page(x.pick(q.ids), q.token, q.size, func(item *T) bool {
		return !slices.ContainsFunc(tests, func(test func(*T) bool) bool { return !test(item) })
	})
}

// pick returns the resources that have these ids. As in AWS, no ids means all resources.
func (x *index[T]) pick(ids []string) (out []*T) {
	if len(ids) == 0 {
		return x.list
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		if item := x.byID[id]; item != nil {
			out = append(out, item)
		}
	}
	return out
}

func hasWildcard(value string) bool { return strings.ContainsAny(value, `*?\`) }

func matcher(values []string) func(string) bool {
	plain := map[string]bool{}
	var patterns []func(string) bool
	for _, value := range values {
		if hasWildcard(value) {
			patterns = append(patterns, resource.FilterPattern(value).MatchString)
		} else {
			plain[value] = true
		}
	}
	return func(s string) bool {
		return len(values) == 0 || plain[s] || slices.ContainsFunc(patterns, func(match func(string) bool) bool { return match(s) })
	}
}
