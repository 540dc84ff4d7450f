package cloud

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/pkg/resource"
)

// ec2Tagging gives the methods tag and untag to the driver of every kind that belongs to EC2.
type ec2Tagging struct{}

func (ec2Tagging) tag(ctx context.Context, r *Region, batch []*Write, s resource.Tags) error {
	return errorOf(r.ec2.CreateTags(ctx, &ec2.CreateTagsInput{Resources: resourceIDs(batch), Tags: ec2Tags(s)}))
}

func (ec2Tagging) untag(ctx context.Context, r *Region, batch []*Write, s resource.Tags) error {
	return errorOf(r.ec2.DeleteTags(ctx, &ec2.DeleteTagsInput{Resources: resourceIDs(batch), Tags: ec2Tags(s)}))
}

func ec2Tags(s resource.Tags) (list []types.Tag) {
	for _, key := range s.Keys() {
		list = append(list, types.Tag{Key: aws.String(key), Value: aws.String(s[key])})
	}
	return list
}

func tagsOf(list []types.Tag) resource.Tags {
	set := make(resource.Tags, len(list))
	for _, t := range list {
		set[aws.ToString(t.Key)] = aws.ToString(t.Value)
	}
	return set
}

// errorOf returns the error of a call whose output is not needed.
func errorOf[Output any](_ Output, err error) error { return err }
