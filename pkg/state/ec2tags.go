package state

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/pkg/resource"
)

// tagsOf returns where a resource keeps its tags, or EC2's error for the id.
func (c EC2) tagsOf(id string) (*[]types.Tag, error) {
	if i := c.instances.byID[id]; i != nil {
		return &i.Tags, nil
	}
	code := "InvalidID"
	if strings.HasPrefix(id, "i-") {
		code = "InvalidInstanceID.NotFound"
	}
	for _, section := range c.all() {
		if list, notFound := section.ec2Tags(id); list != nil {
			return list, nil
		} else if notFound != "" {
			code = notFound
		}
	}
	return nil, apiError(code, "The ID '%s' does not exist", id)
}

// retag gives each resource the tags that edit returns, or changes nothing if edit
// fails for one. It replaces the lists, because earlier responses share them.
func (c EC2) retag(ids []string, edit func(id string, have []types.Tag) ([]types.Tag, error)) error {
	if len(ids) == 0 || len(ids) > 1000 {
		return apiError("InvalidParameterValue", "A request takes 1 to 1000 resource IDs")
	}
	edited := make(map[*[]types.Tag][]types.Tag, len(ids))
	for _, id := range ids {
		have, err := c.tagsOf(id)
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

func checkTag(code string, key, value *string) error {
	if err := resource.ValidateTag(aws.ToString(key), aws.ToString(value)); err != nil {
		return apiError(code, "The tag is not valid: %v", err)
	}
	if strings.HasPrefix(strings.ToLower(*key), "aws:") {
		return apiError(code, "Tag keys starting with 'aws:' are reserved for internal use")
	}
	return nil
}

// CreateTags answers as EC2 does: it overwrites, and one bad id fails the whole call.
func (c EC2) CreateTags(_ context.Context, in *ec2.CreateTagsInput, _ ...ec2Option) (*ec2.CreateTagsOutput, error) {
	return serve(c.Account, "ec2:CreateTags", in.DryRun, func() (*ec2.CreateTagsOutput, error) {
		return &ec2.CreateTagsOutput{}, c.retag(in.Resources, func(id string, have []types.Tag) ([]types.Tag, error) {
			i := c.instances.byID[id]
			inMetadata := i != nil && i.MetadataOptions != nil && i.MetadataOptions.InstanceMetadataTags == types.InstanceMetadataTagsStateEnabled
			for _, t := range in.Tags {
				if err := checkTag("InvalidParameterValue", t.Key, t.Value); err != nil {
					return nil, err
				}
				if inMetadata && !resource.FitsMetadata(*t.Key) {
					return nil, apiError("InvalidParameterValue", "'%s' is not a valid tag key with tags in instance metadata", *t.Key)
				}
				have = putTag(have, t, func(t types.Tag) *string { return t.Key })
			}
			if exceedsTagLimit(have, func(t types.Tag) *string { return t.Key }) {
				return nil, apiError("TagLimitExceeded", "The maximum number of tags for this resource has been reached.")
			}
			return have, nil
		})
	})
}

// DeleteTags answers as EC2 does: a tag goes if its value is the one given or
// none is given, and with no tags at all every one of the user's goes.
func (c EC2) DeleteTags(_ context.Context, in *ec2.DeleteTagsInput, _ ...ec2Option) (*ec2.DeleteTagsOutput, error) {
	return serve(c.Account, "ec2:DeleteTags", in.DryRun, func() (*ec2.DeleteTagsOutput, error) {
		return &ec2.DeleteTagsOutput{}, c.retag(in.Resources, func(_ string, have []types.Tag) ([]types.Tag, error) {
			return slices.DeleteFunc(have, func(h types.Tag) bool {
				named := slices.ContainsFunc(in.Tags, func(t types.Tag) bool {
					return aws.ToString(t.Key) == aws.ToString(h.Key) && (t.Value == nil || *t.Value == aws.ToString(h.Value))
				})
				return (named || len(in.Tags) == 0) && !strings.HasPrefix(aws.ToString(h.Key), "aws:")
			}), nil
		})
	})
}

// DescribeTags answers as EC2 does for the filter resource-id.
func (c EC2) DescribeTags(_ context.Context, in *ec2.DescribeTagsInput, _ ...ec2Option) (*ec2.DescribeTagsOutput, error) {
	return serve(c.Account, "ec2:DescribeTags", in.DryRun, func() (*ec2.DescribeTagsOutput, error) {
		if len(in.Filters) != 1 || aws.ToString(in.Filters[0].Name) != "resource-id" || len(in.Filters[0].Values) > 200 {
			return nil, apiError("InvalidParameterValue", "The embedded account takes one filter, resource-id, with up to 200 values")
		}
		var all []*types.TagDescription
		for _, id := range in.Filters[0].Values {
			if have, err := c.tagsOf(id); err == nil {
				for _, t := range *have {
					all = append(all, &types.TagDescription{ResourceId: &id, Key: t.Key, Value: t.Value})
				}
			}
		}
		found, next, err := page(all, in.NextToken, in.MaxResults, func(*types.TagDescription) bool { return true })
		return &ec2.DescribeTagsOutput{Tags: found, NextToken: next}, err
	})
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
