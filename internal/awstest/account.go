package awstest

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/smithy-go"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/snapshot"
	"github.com/clustertag/clustertag/pkg/tags"
)

// Account is an embedded account that counts calls and can misbehave.
type Account struct {
	*snapshot.Account
	Before func(context.Context, Call) error // fails the call by returning an error
	Hidden func(id string) bool              // keeps an instance or volume out of descriptions

	mu    sync.Mutex
	calls map[string]int
}

// Call is a call that is about to be made. Resources and Tags are a write's.
type Call struct {
	Action    string
	Resources []string
	Tags      tags.Set
}

// Error returns an error as an AWS API gives it.
func Error(code, message string) error { return &smithy.GenericAPIError{Code: code, Message: message} }

// Calls returns the number of calls of each action, and of all, since it was last called.
func (a *Account) Calls() (byAction map[string]int, total int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	byAction, a.calls = a.calls, nil
	for n := range maps.Values(byAction) {
		total += n
	}
	return byAction, total
}

// Tags returns the tags of every resource, by its id or name.
func (a *Account) Tags() map[string]tags.Set {
	all := map[string]tags.Set{}
	s := a.State()
	for _, r := range s.Reservations {
		for _, i := range r.Instances {
			all[*i.InstanceId] = setOf(i.Tags)
		}
	}
	for _, v := range s.Volumes {
		all[*v.VolumeId] = setOf(v.Tags)
	}
	for _, f := range s.Fleets {
		all[*f.FleetId] = setOf(f.Tags)
	}
	for _, g := range s.AutoScalingGroups {
		all[*g.AutoScalingGroupName] = tags.Set{}
		for _, t := range g.Tags {
			all[*g.AutoScalingGroupName][*t.Key] = aws.ToString(t.Value)
		}
	}
	return all
}

func setOf(list []types.Tag) tags.Set {
	s := tags.Set{}
	for _, t := range list {
		s[aws.ToString(t.Key)] = aws.ToString(t.Value)
	}
	return s
}

// SetTags tags an instance, volume or fleet, as someone else would.
func (a *Account) SetTags(id string, s tags.Set) {
	if _, err := a.ec2().EC2.CreateTags(context.Background(), &ec2.CreateTagsInput{Resources: []string{id}, Tags: EC2Tags(s)}); err != nil {
		panic(err)
	}
}

// Open returns the account, whichever one is asked for.
func (a *Account) Open(context.Context, string, string) (*cloud.Region, error) {
	return cloud.NewRegion(a.ec2(), a.groups(), eksClient{a}), nil
}

func (a *Account) ec2() ec2Client { return ec2Client{snapshot.EC2{Account: a.Account}, a} }
func (a *Account) groups() groupClient {
	return groupClient{snapshot.AutoScaling{Account: a.Account}, a}
}

func (a *Account) hidden(id *string) bool { return a.Hidden != nil && a.Hidden(*id) }

func intercept[In, Out, Option any](ctx context.Context, a *Account, c Call, in *In, call func(context.Context, *In, ...Option) (*Out, error)) (*Out, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	a.mu.Lock()
	if a.calls == nil {
		a.calls = map[string]int{}
	}
	a.calls[c.Action]++
	a.mu.Unlock()
	if a.Before != nil {
		if err := a.Before(ctx, c); err != nil {
			return nil, err
		}
	}
	return call(ctx, in)
}

type ec2Client struct {
	snapshot.EC2
	a *Account
}

type ec2Option = func(*ec2.Options)

func (c ec2Client) DescribeInstances(ctx context.Context, in *ec2.DescribeInstancesInput, _ ...ec2Option) (*ec2.DescribeInstancesOutput, error) {
	out, err := intercept(ctx, c.a, Call{Action: "ec2:DescribeInstances"}, in, c.EC2.DescribeInstances)
	for i := 0; err == nil && i < len(out.Reservations); i++ {
		out.Reservations[i].Instances = slices.DeleteFunc(out.Reservations[i].Instances, func(i types.Instance) bool { return c.a.hidden(i.InstanceId) })
	}
	return out, err
}

func (c ec2Client) DescribeVolumes(ctx context.Context, in *ec2.DescribeVolumesInput, _ ...ec2Option) (*ec2.DescribeVolumesOutput, error) {
	out, err := intercept(ctx, c.a, Call{Action: "ec2:DescribeVolumes"}, in, c.EC2.DescribeVolumes)
	if err == nil {
		out.Volumes = slices.DeleteFunc(out.Volumes, func(v types.Volume) bool { return c.a.hidden(v.VolumeId) })
	}
	return out, err
}

func (c ec2Client) DescribeFleets(ctx context.Context, in *ec2.DescribeFleetsInput, _ ...ec2Option) (*ec2.DescribeFleetsOutput, error) {
	return intercept(ctx, c.a, Call{Action: "ec2:DescribeFleets"}, in, c.EC2.DescribeFleets)
}

func (c ec2Client) DescribeTags(ctx context.Context, in *ec2.DescribeTagsInput, _ ...ec2Option) (*ec2.DescribeTagsOutput, error) {
	return intercept(ctx, c.a, Call{Action: "ec2:DescribeTags"}, in, c.EC2.DescribeTags)
}

func (c ec2Client) DescribeRegions(ctx context.Context, in *ec2.DescribeRegionsInput, _ ...ec2Option) (*ec2.DescribeRegionsOutput, error) {
	return intercept(ctx, c.a, Call{Action: "ec2:DescribeRegions"}, in, c.EC2.DescribeRegions)
}

func (c ec2Client) DescribeLaunchTemplateVersions(ctx context.Context, in *ec2.DescribeLaunchTemplateVersionsInput, _ ...ec2Option) (*ec2.DescribeLaunchTemplateVersionsOutput, error) {
	return intercept(ctx, c.a, Call{Action: "ec2:DescribeLaunchTemplateVersions"}, in, c.EC2.DescribeLaunchTemplateVersions)
}

func (c ec2Client) GetInstanceMetadataDefaults(ctx context.Context, in *ec2.GetInstanceMetadataDefaultsInput, _ ...ec2Option) (*ec2.GetInstanceMetadataDefaultsOutput, error) {
	return intercept(ctx, c.a, Call{Action: "ec2:GetInstanceMetadataDefaults"}, in, c.EC2.GetInstanceMetadataDefaults)
}

func (c ec2Client) CreateTags(ctx context.Context, in *ec2.CreateTagsInput, _ ...ec2Option) (*ec2.CreateTagsOutput, error) {
	return intercept(ctx, c.a, Call{"ec2:CreateTags", in.Resources, setOf(in.Tags)}, in, c.EC2.CreateTags)
}

func (c ec2Client) DeleteTags(ctx context.Context, in *ec2.DeleteTagsInput, _ ...ec2Option) (*ec2.DeleteTagsOutput, error) {
	return intercept(ctx, c.a, Call{"ec2:DeleteTags", in.Resources, setOf(in.Tags)}, in, c.EC2.DeleteTags)
}

type groupClient struct {
	snapshot.AutoScaling
	a *Account
}

type groupOption = func(*autoscaling.Options)

func (c groupClient) DescribeAutoScalingGroups(ctx context.Context, in *autoscaling.DescribeAutoScalingGroupsInput, _ ...groupOption) (*autoscaling.DescribeAutoScalingGroupsOutput, error) {
	return intercept(ctx, c.a, Call{Action: "autoscaling:DescribeAutoScalingGroups"}, in, c.AutoScaling.DescribeAutoScalingGroups)
}

func (c groupClient) CreateOrUpdateTags(ctx context.Context, in *autoscaling.CreateOrUpdateTagsInput, _ ...groupOption) (*autoscaling.CreateOrUpdateTagsOutput, error) {
	call := Call{Action: "autoscaling:CreateOrUpdateTags", Tags: tags.Set{}}
	for _, t := range in.Tags {
		call.Resources, call.Tags[*t.Key] = []string{*t.ResourceId}, *t.Value
	}
	return intercept(ctx, c.a, call, in, c.AutoScaling.CreateOrUpdateTags)
}

func (c groupClient) DeleteTags(ctx context.Context, in *autoscaling.DeleteTagsInput, _ ...groupOption) (*autoscaling.DeleteTagsOutput, error) {
	return intercept(ctx, c.a, Call{Action: "autoscaling:DeleteTags"}, in, c.AutoScaling.DeleteTags)
}

type eksClient struct{ a *Account }

func (c eksClient) DescribeNodegroup(ctx context.Context, in *eks.DescribeNodegroupInput, _ ...func(*eks.Options)) (*eks.DescribeNodegroupOutput, error) {
	return intercept(ctx, c.a, Call{Action: "eks:DescribeNodegroup"}, in, snapshot.EKS{Account: c.a.Account}.DescribeNodegroup)
}
