package state

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/pkg/resource"
)

// ec2TagsOf returns where a resource keeps its tags, or EC2's error for the id.
func (a *Account) ec2TagsOf(id string) (*[]types.Tag, error) {
	code := "InvalidID"
	for t, kind := range ec2Kinds {
		if i, ok := a.index.positions[t][id]; ok {
			_, _, tags := identify(a.index.lists[t][i])
			return tags, nil
		}
		if strings.HasPrefix(id, kind.prefix) {
			code = kind.notFound
		}
	}
	return nil, apiError(code, "The ID '%s' does not exist", id)
}

// retag gives each resource the tags that edit returns, or changes nothing if edit
// fails for one. It replaces the lists, because earlier responses share them.
func (a *Account) retag(ids []string, edit func(id string, have []types.Tag) ([]types.Tag, error)) error {
	if len(ids) == 0 || len(ids) > 1000 {
		return apiError("InvalidParameterValue", "A request takes 1 to 1000 resource IDs")
	}
	edited := make(map[*[]types.Tag][]types.Tag, len(ids))
	for _, id := range ids {
		have, err := a.ec2TagsOf(id)
		if err != nil {
			return err
		}
		edited[have], err = edit(id, slices.Clone(*have))
		if err != nil {
			return err
		}
	}
	for have, list := range edited {
		*have = list
	}
	return nil
}

// createTags overwrites, and one bad id fails the whole call.
func (a *Account) createTags(in *ec2.CreateTagsInput) error {
	keyOf := func(t types.Tag) *string { return t.Key }
	return a.retag(in.Resources, func(id string, have []types.Tag) ([]types.Tag, error) {
		i := find[types.Instance](a.index, id)
		inMetadata := i != nil && i.MetadataOptions != nil && i.MetadataOptions.InstanceMetadataTags == types.InstanceMetadataTagsStateEnabled
		for _, t := range in.Tags {
			if err := checkTag("InvalidParameterValue", t.Key, t.Value); err != nil {
				return nil, err
			}
			if inMetadata && !resource.FitsMetadata(*t.Key) {
				return nil, apiError("InvalidParameterValue", "'%s' is not a valid tag key with tags in instance metadata", *t.Key)
			}
			have = putTag(have, t, keyOf)
		}
		if exceedsTagLimit(have, keyOf) {
			return nil, apiError("TagLimitExceeded", "The maximum number of tags for this resource has been reached.")
		}
		return have, nil
	})
}

// deleteTags deletes a tag if its value is the one given, or if none is given. With no tags at all, it deletes all but AWS's own.
func (a *Account) deleteTags(in *ec2.DeleteTagsInput) error {
	return a.retag(in.Resources, func(_ string, have []types.Tag) ([]types.Tag, error) {
		return slices.DeleteFunc(have, func(h types.Tag) bool {
			named := slices.ContainsFunc(in.Tags, func(t types.Tag) bool {
				return aws.ToString(t.Key) == aws.ToString(h.Key) && (t.Value == nil || *t.Value == aws.ToString(h.Value))
			})
			return (named || len(in.Tags) == 0) && !strings.HasPrefix(aws.ToString(h.Key), "aws:")
		}), nil
	})
}

func (a *Account) describeTags(in *ec2.DescribeTagsInput) (any, error) {
	if len(in.Filters) != 1 || aws.ToString(in.Filters[0].Name) != "resource-id" || len(in.Filters[0].Values) > 200 {
		return nil, apiError("InvalidParameterValue", "The embedded account takes one filter, resource-id, with up to 200 values")
	}
	var all []any
	for _, id := range in.Filters[0].Values {
		if have, err := a.ec2TagsOf(id); err == nil {
			for _, t := range *have {
				all = append(all, &types.TagDescription{ResourceId: &id, Key: t.Key, Value: t.Value})
			}
		}
	}
	found, next, err := page[types.TagDescription](all, in.NextToken, in.MaxResults, nil)
	return &ec2.DescribeTagsOutput{Tags: found, NextToken: next}, err
}

// The functions below serve every service, each of which has its own type for a tag.

func checkTag(code string, key, value *string) error {
	if err := resource.ValidateTag(aws.ToString(key), aws.ToString(value)); err != nil {
		return apiError(code, "The tag is not valid: %v", err)
	}
	if strings.HasPrefix(strings.ToLower(*key), "aws:") {
		return apiError(code, "Tag keys starting with 'aws:' are reserved for internal use")
	}
	return nil
}

func putTag[T any](list []T, tag T, key func(T) *string) []T {
	if i := slices.IndexFunc(list, func(t T) bool { return aws.ToString(key(t)) == *key(tag) }); i >= 0 {
		list[i] = tag
		return list
	}
	return append(list, tag)
}

func exceedsTagLimit[T any](list []T, key func(T) *string) bool {
	return len(slices.DeleteFunc(slices.Clone(list), func(t T) bool { return strings.HasPrefix(aws.ToString(key(t)), "aws:") })) > 50
}
