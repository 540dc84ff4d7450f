package state

import (
	"reflect"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/pkg/resource"
)

// ec2Kinds has, for each type of EC2's resources, how its ids begin, the name of
// the filter for ids, and the error code for an id that does not exist.
var ec2Kinds = map[reflect.Type]struct{ prefix, idFilter, notFound string }{
	reflect.TypeFor[*types.Instance]():         {"i-", "instance-id", "InvalidInstanceID.NotFound"},
	reflect.TypeFor[*types.Volume]():           {"vol-", "volume-id", "InvalidVolume.NotFound"},
	reflect.TypeFor[*types.FleetData]():        {"fleet-", "", "InvalidFleetId.NotFound"},
	reflect.TypeFor[*types.Snapshot]():         {"snap-", "snapshot-id", "InvalidSnapshot.NotFound"},
	reflect.TypeFor[*types.NetworkInterface](): {"eni-", "network-interface-id", "InvalidNetworkInterfaceID.NotFound"},
	reflect.TypeFor[*types.Address]():          {"eipalloc-", "allocation-id", "InvalidAllocationID.NotFound"},
	reflect.TypeFor[*types.SecurityGroup]():    {"sg-", "group-id", "InvalidGroup.NotFound"},
}

// query is what the Describe calls of EC2 have in common.
type query struct {
	ids     []string
	filters []types.Filter
	token   *string
	size    *int32
}

// fields has the value that each filter looks at, besides the filters for ids and tags.
type fields[T any] map[string]func(*T) *string

// describe returns a page of the visible resources that match a query. With no ids or filters, all match.
// If visible is nil, all are visible.
func describe[T any](x index, q query, visible func(*T) bool, more fields[T]) (found []T, next *string, err error) {
	kind := ec2Kinds[reflect.TypeFor[*T]()]
	missing := slices.DeleteFunc(slices.Clone(q.ids), func(id string) bool { return find[T](x, id) != nil })
	switch {
	case q.size != nil && len(q.ids) > 0:
		return nil, nil, apiError("InvalidParameterCombination", "Ids cannot be used with the parameter maxResults")
	case q.size != nil && (*q.size < 5 || *q.size > 1000):
		return nil, nil, apiError("InvalidParameterValue", "maxResults must be between 5 and 1000")
	case len(missing) > 0:
		return nil, nil, apiError(kind.notFound, "The ID '%s' does not exist", strings.Join(missing, ", "))
	}
	var tests []func(*T) bool
	total := 0
	for _, f := range q.filters {
		total += len(f.Values)
		name, matches := aws.ToString(f.Name), matcher(f.Values)
		tagKey, isTag := strings.CutPrefix(name, "tag:")
		switch {
		case total > 200:
			return nil, nil, apiError("FilterLimitExceeded", "The maximum number of filter values specified on a single call is 200")
		case name == kind.idFilter && len(q.ids) == 0 && !slices.ContainsFunc(f.Values, hasWildcard):
			q.ids = f.Values // the index finds these without a scan
		case name == kind.idFilter:
			tests = append(tests, func(entry *T) bool {
				_, id, _ := identify(entry)
				return matches(*id)
			})
		case isTag:
			tests = append(tests, func(entry *T) bool {
				_, _, tags := identify(entry)
				return slices.ContainsFunc(*tags, func(t types.Tag) bool { return aws.ToString(t.Key) == tagKey && matches(aws.ToString(t.Value)) })
			})
		case name == "tag-key":
			tests = append(tests, func(entry *T) bool {
				_, _, tags := identify(entry)
				return slices.ContainsFunc(*tags, func(t types.Tag) bool { return matches(aws.ToString(t.Key)) })
			})
		case more[name] != nil:
			field := more[name]
			tests = append(tests, func(entry *T) bool { return matches(aws.ToString(field(entry))) })
		default:
			return nil, nil, apiError("InvalidParameterValue", "The filter '%s' is invalid", name)
		}
	}
	if visible != nil {
		tests = append(tests, visible)
	}
	return page(pick[T](x, q.ids), q.token, q.size, func(entry *T) bool {
		return !slices.ContainsFunc(tests, func(test func(*T) bool) bool { return !test(entry) })
	})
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
