// Bare is the function that the benchmark compares with: the usual handler, which
// describes and tags one instance at a time. It can make each SDK call that the
// tagger can, so the two link the same parts of the SDK.
package main

import (
	"cmp"
	"context"
	"log"
	"os"
	"strings"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/organizations"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

type launch struct {
	Detail struct {
		ResponseElements struct {
			InstancesSet struct{ Items []struct{ InstanceID string } }
		}
	}
}

type handler struct {
	sdk       aws.Config
	ec2       *ec2.Client
	groups    *autoscaling.Client
	groupTags map[string][]types.Tag
	sameCalls bool // also make the reads that the tagger makes for one node
}

func main() {
	sdk, err := config.LoadDefaultConfig(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	h := &handler{sdk, ec2.NewFromConfig(sdk), autoscaling.NewFromConfig(sdk), map[string][]types.Tag{}, os.Getenv("SAME_CALLS") != ""}
	if os.Getenv("OTHER_CALLS") != "" {
		lambda.Start(h.otherCalls)
	}
	lambda.Start(h.handle)
}

func (h *handler) handle(ctx context.Context, e launch) error {
	if h.sameCalls {
		if _, err := sts.NewFromConfig(h.sdk).GetCallerIdentity(ctx, nil); err != nil {
			return err
		}
	}
	for _, item := range e.Detail.ResponseElements.InstancesSet.Items {
		if err := h.tag(ctx, item.InstanceID); err != nil {
			log.Print(err)
		}
	}
	return nil
}

func (h *handler) tag(ctx context.Context, id string) error {
	out, err := h.ec2.DescribeInstances(ctx, &ec2.DescribeInstancesInput{InstanceIds: []string{id}})
	if err != nil {
		return err
	}
	instance := out.Reservations[0].Instances[0]
	volume := *instance.BlockDeviceMappings[0].Ebs.VolumeId
	var group string
	for _, t := range instance.Tags {
		if *t.Key == "aws:autoscaling:groupName" {
			group = *t.Value
		}
	}
	if h.groupTags[group] == nil {
		out, err := h.groups.DescribeAutoScalingGroups(ctx, &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{group}})
		if err != nil {
			return err
		}
		for _, t := range out.AutoScalingGroups[0].Tags {
			if strings.HasPrefix(*t.Key, "kubernetes.io/cluster/") {
				h.groupTags[group] = append(h.groupTags[group], types.Tag{Key: t.Key, Value: t.Value})
			}
		}
	}
	if h.sameCalls {
		if _, err := h.ec2.DescribeVolumes(ctx, &ec2.DescribeVolumesInput{VolumeIds: []string{volume}}); err != nil {
			return err
		}
	}
	_, err = h.ec2.CreateTags(ctx, &ec2.CreateTagsInput{Resources: []string{id, volume}, Tags: h.groupTags[group]})
	return err
}

// otherCalls is never run. It is here to be linked.
func (h *handler) otherCalls(ctx context.Context) error {
	queue, balancers, classic := sqs.NewFromConfig(h.sdk), elbv2.NewFromConfig(h.sdk), elb.NewFromConfig(h.sdk)
	return cmp.Or(
		failure(h.ec2.DescribeFleets(ctx, nil)), failure(h.ec2.DescribeTags(ctx, nil)),
		failure(h.ec2.DescribeLaunchTemplateVersions(ctx, nil)), failure(h.ec2.GetInstanceMetadataDefaults(ctx, nil)),
		failure(h.groups.CreateOrUpdateTags(ctx, nil)), failure(eks.NewFromConfig(h.sdk).DescribeNodegroup(ctx, nil)),
		failure(h.ec2.DescribeSnapshots(ctx, nil)), failure(h.ec2.DescribeNetworkInterfaces(ctx, nil)),
		failure(h.ec2.DescribeAddresses(ctx, nil)), failure(h.ec2.DescribeSecurityGroups(ctx, nil)),
		failure(balancers.DescribeLoadBalancers(ctx, nil)), failure(balancers.DescribeTargetGroups(ctx, nil)),
		failure(balancers.DescribeTags(ctx, nil)), failure(balancers.AddTags(ctx, nil)),
		failure(classic.DescribeLoadBalancers(ctx, nil)), failure(classic.DescribeTags(ctx, nil)), failure(classic.AddTags(ctx, nil)),
		failure(eks.NewFromConfig(h.sdk).DescribeCluster(ctx, nil)), failure(organizations.NewFromConfig(h.sdk).ListTagsForResource(ctx, nil)),
		failure(sts.NewFromConfig(h.sdk).AssumeRole(ctx, nil)),
		failure(queue.ChangeMessageVisibilityBatch(ctx, nil)), failure(queue.SendMessageBatch(ctx, nil)), failure(queue.GetQueueUrl(ctx, nil)),
	)
}

func failure[T any](_ T, err error) error { return err }
