//go:build e2e

package e2e

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/resource"
)

const motoAccount = "123456789012"

var ctx = context.Background()

// account launches nodes in moto through the real SDK, and reads their tags back.
type account struct {
	awstest.Origin
	sdk    aws.Config
	ec2    *ec2.Client
	groups *autoscaling.Client
	image  *string
}

func home() *account { return enter(motoAccount, awstest.Region) }

func enter(id, region string) *account {
	sdk := aws.Config{Region: region, BaseEndpoint: &moto, Credentials: credentials.NewStaticCredentialsProvider("testing", "testing", "")}
	if id != motoAccount {
		sdk.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(sdk), "arn:aws:iam::"+id+":role/admin"))
	}
	a := &account{Origin: awstest.Origin{Account: id, Region: region, Time: time.Now()}, sdk: sdk, ec2: ec2.NewFromConfig(sdk), groups: autoscaling.NewFromConfig(sdk)}
	// moto attaches every root volume as /dev/sda1, whatever its image says.
	images := must(a.ec2.DescribeImages(ctx, nil)).Images
	a.image = images[slices.IndexFunc(images, func(i types.Image) bool {
		return aws.ToString(i.RootDeviceName) == "/dev/sda1" && i.RootDeviceType == types.DeviceTypeEbs
	})].ImageId
	return a
}

func tagged(resource types.ResourceType, pairs string) []types.TagSpecification {
	if pairs == "" {
		return nil
	}
	return []types.TagSpecification{{ResourceType: resource, Tags: awstest.EC2Tags(awstest.Tags(pairs))}}
}

func (a *account) runInstance(pairs string) string {
	return *must(a.ec2.RunInstances(ctx, &ec2.RunInstancesInput{
		ImageId: a.image, MinCount: aws.Int32(1), MaxCount: aws.Int32(1), TagSpecifications: tagged(types.ResourceTypeInstance, pairs),
	})).Instances[0].InstanceId
}

func (a *account) launchTemplate() *string {
	return must(a.ec2.CreateLaunchTemplate(ctx, &ec2.CreateLaunchTemplateInput{
		LaunchTemplateName: aws.String(rand.Text()), LaunchTemplateData: &types.RequestLaunchTemplateData{ImageId: a.image, InstanceType: types.InstanceTypeT3Small},
	})).LaunchTemplate.LaunchTemplateId
}

// createGroup makes a group of one instance, to which it passes on no tag.
func (a *account) createGroup(name, pairs string) (instance string) {
	in := &autoscaling.CreateAutoScalingGroupInput{
		AutoScalingGroupName: &name, MinSize: aws.Int32(1), MaxSize: aws.Int32(1), DesiredCapacity: aws.Int32(1), AvailabilityZones: []string{a.Region + "a"},
		LaunchTemplate: &astypes.LaunchTemplateSpecification{LaunchTemplateId: a.launchTemplate(), Version: aws.String("1")},
	}
	for _, t := range awstest.EC2Tags(awstest.Tags(pairs)) {
		in.Tags = append(in.Tags, astypes.Tag{Key: t.Key, Value: t.Value, PropagateAtLaunch: aws.Bool(false), ResourceId: &name})
	}
	must(a.groups.CreateAutoScalingGroup(ctx, in))
	return *a.group(name).Instances[0].InstanceId
}

func (a *account) group(name string) astypes.AutoScalingGroup {
	return must(a.groups.DescribeAutoScalingGroups(ctx, &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{name}})).AutoScalingGroups[0]
}

func (a *account) createFleet(pairs string) (fleet, instance string) {
	out := a.createFleetOf(types.FleetTypeInstant, pairs)
	return *out.FleetId, out.Instances[0].InstanceIds[0]
}

func (a *account) createFleetOf(kind types.FleetType, pairs string) *ec2.CreateFleetOutput {
	return must(a.ec2.CreateFleet(ctx, &ec2.CreateFleetInput{
		Type: kind, TagSpecifications: tagged(types.ResourceTypeFleet, pairs),
		LaunchTemplateConfigs: []types.FleetLaunchTemplateConfigRequest{{
			LaunchTemplateSpecification: &types.FleetLaunchTemplateSpecificationRequest{LaunchTemplateId: a.launchTemplate(), Version: aws.String("1")},
		}},
		TargetCapacitySpecification: &types.TargetCapacitySpecificationRequest{
			TotalTargetCapacity: aws.Int32(1), OnDemandTargetCapacity: aws.Int32(1), DefaultTargetCapacityType: types.DefaultTargetCapacityTypeOnDemand,
		},
	}))
}

func (a *account) root(instance string) string {
	out := must(a.ec2.DescribeInstances(ctx, &ec2.DescribeInstancesInput{InstanceIds: []string{instance}}))
	return *out.Reservations[0].Instances[0].BlockDeviceMappings[0].Ebs.VolumeId
}

func (a *account) networkInterface(instance string) string {
	out := must(a.ec2.DescribeInstances(ctx, &ec2.DescribeInstancesInput{InstanceIds: []string{instance}}))
	return *out.Reservations[0].Instances[0].NetworkInterfaces[0].NetworkInterfaceId
}

type tagsByID map[string]resource.Tags

// tags returns the tags, but for AWS's own and the records, of every resource that has some.
func (a *account) tags() tagsByID {
	all := a.tagsWithRecords()
	for _, s := range all {
		delete(s, resource.RecordKey)
	}
	return all
}

func (a *account) tagsWithRecords() tagsByID {
	all := tagsByID{}
	add := func(id, key, value *string) {
		if strings.HasPrefix(*key, "aws:") {
			return
		}
		if all[*id] == nil {
			all[*id] = resource.Tags{}
		}
		all[*id][*key] = aws.ToString(value)
	}
	for _, t := range must(a.ec2.DescribeTags(ctx, nil)).Tags {
		add(t.ResourceId, t.Key, t.Value)
	}
	for _, g := range must(a.groups.DescribeAutoScalingGroups(ctx, nil)).AutoScalingGroups {
		for _, t := range g.Tags {
			add(g.AutoScalingGroupName, t.Key, t.Value)
		}
	}
	a.balancerTags(add)
	return all
}

// gains checks that the action gives the account exactly these tags, by resource.
func (a *account) gains(t *testing.T, gained map[string]string, action func()) {
	t.Helper()
	want := a.tags()
	for id, pairs := range gained {
		if want[id] == nil {
			want[id] = resource.Tags{}
		}
		maps.Copy(want[id], awstest.Tags(pairs))
	}
	action()
	equal(t, "the tags in "+a.Account+", "+a.Region, want, a.tags())
}
