package snapshot

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/internal/glob"
)

// fields gives a resource's value for each filter name.
type fields[T any] map[string]func(*T) string

// selection applies a Describe call's ids and filters. With neither, it is
// everything. idFilter names the filter for ids, which is served from the index.
func selection[T any](x *index[T], ids []string, notFound string, filters []types.Filter, idFilter string, known fields[T], tagsOf func(*T) []types.Tag) ([]*T, func(*T) bool, error) {
	if missing := x.missing(ids); len(missing) > 0 {
		return nil, nil, refusal(notFound, "The ID '%s' does not exist", strings.Join(missing, ", "))
	}
	var tests []func(*T) bool
	total := 0
	for _, f := range filters {
		if total += len(f.Values); total > 200 {
			return nil, nil, refusal("FilterLimitExceeded", "The maximum number of filter values specified on a single call is 200")
		}
		name, matches := aws.ToString(f.Name), matcher(f.Values)
		if name == idFilter && len(ids) == 0 && !slices.ContainsFunc(f.Values, special) {
			ids = f.Values
		}
		if key, ok := strings.CutPrefix(name, "tag:"); ok {
			tests = append(tests, func(item *T) bool {
				return slices.ContainsFunc(tagsOf(item), func(t types.Tag) bool {
					return aws.ToString(t.Key) == key && matches(aws.ToString(t.Value))
				})
			})
		} else if field, ok := known[name]; ok {
			tests = append(tests, func(item *T) bool { return matches(field(item)) })
		} else {
			return nil, nil, refusal("InvalidParameterValue", "The filter '%s' is invalid", name)
		}
	}
	test := func(item *T) bool {
		return !slices.ContainsFunc(tests, func(test func(*T) bool) bool { return !test(item) })
	}
	if len(ids) == 0 {
		return x.list, test, nil
	}
	return x.pick(ids), test, nil
}

func (x *index[T]) missing(ids []string) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return x.byID[id] != nil })
}

func (x *index[T]) pick(ids []string) []*T {
	var out []*T
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		if item := x.byID[id]; item != nil {
			out = append(out, item)
		}
	}
	return out
}

func special(value string) bool { return strings.ContainsAny(value, `*?\`) }

func matcher(values []string) func(string) bool {
	plain := map[string]bool{}
	var patterns []func(string) bool
	for _, value := range values {
		if special(value) {
			patterns = append(patterns, glob.Filter(value).MatchString)
		} else {
			plain[value] = true
		}
	}
	return func(s string) bool {
		return len(values) == 0 || plain[s] || slices.ContainsFunc(patterns, func(match func(string) bool) bool { return match(s) })
	}
}

// matchFold matches as IAM matches actions: in any case.
func matchFold(pattern, action string) bool {
	return glob.Match(strings.ToLower(pattern), strings.ToLower(action))
}
