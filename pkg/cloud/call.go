package cloud

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/tags"
)

// call makes one call, when its turn comes.
func (w *Writer) call(ctx context.Context, batch []*Write, s tags.Set) error {
	const patience = 3
	if w.failures >= patience {
		return w.failure // the account is throttled or down; more calls would not help
	}
	if err := w.region.wait(ctx); err != nil {
		return err
	}
	// A call that has begun outlives Ctrl-C, so that the report is true to it.
	deadline := time.Now().Add(30 * time.Second)
	if d, ok := ctx.Deadline(); ok && d.Before(deadline) {
		deadline = d
	}
	ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline)
	defer cancel()

	var err error
	if batch[0].Type == plan.TypeGroup {
		err = w.callAutoScaling(ctx, batch[0], s)
	} else {
		err = w.callEC2(ctx, batch, s)
	}
	if err == nil || refusedForGood(err) {
		w.failures = 0
	} else {
		w.failures, w.failure = w.failures+1, err
	}
	return err
}

func (r *Region) wait(ctx context.Context) error {
	if r.pace == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	turn := r.pace.Reserve()
	select {
	case <-time.After(turn.Delay()):
		return nil
	case <-ctx.Done():
		turn.Cancel()
		return ctx.Err()
	}
}

func (w *Writer) callEC2(ctx context.Context, batch []*Write, s tags.Set) (err error) {
	var list []types.Tag
	for _, key := range s.Keys() {
		list = append(list, types.Tag{Key: aws.String(key), Value: aws.String(s[key])})
	}
	if w.remove {
		_, err = w.region.ec2.DeleteTags(ctx, &ec2.DeleteTagsInput{Resources: ids(batch), Tags: list})
	} else {
		_, err = w.region.ec2.CreateTags(ctx, &ec2.CreateTagsInput{Resources: ids(batch), Tags: list})
	}
	return err
}

func (w *Writer) callAutoScaling(ctx context.Context, group *Write, s tags.Set) (err error) {
	var list []astypes.Tag
	for _, key := range s.Keys() {
		list = append(list, astypes.Tag{
			ResourceId: aws.String(group.Resource), ResourceType: aws.String("auto-scaling-group"),
			Key: aws.String(key), Value: aws.String(s[key]), PropagateAtLaunch: aws.Bool(slices.Contains(group.Propagate, key)),
		})
	}
	if w.remove {
		_, err = w.region.groups.DeleteTags(ctx, &autoscaling.DeleteTagsInput{Tags: list})
	} else {
		_, err = w.region.groups.CreateOrUpdateTags(ctx, &autoscaling.CreateOrUpdateTagsInput{Tags: list})
	}
	return err
}

func ids(batch []*Write) []string {
	out := make([]string, len(batch))
	for i, write := range batch {
		out[i] = write.Resource
	}
	return out
}
