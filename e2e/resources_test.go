//go:build e2e

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/aws/aws-sdk-go-v2/service/organizations"
	orgtypes "github.com/aws/aws-sdk-go-v2/service/organizations/types"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/resource"
)

// createEveryKind makes the EKS cluster prod, a node, and one of each further kind. It returns
// their events, and the labels that each should get from examples/everything.yaml.
func (a *account) createEveryKind() (events []string, want map[string]string) {
	const inherited, inShop = "CostCenter=0012 Team=web", "CostCenter=0012 Team=web Namespace=shop"
	const service = owned + " kubernetes.io/service-name=shop/web"
	must(eks.NewFromConfig(a.sdk).CreateCluster(ctx, &eks.CreateClusterInput{
		Name: aws.String("prod"), RoleArn: aws.String("arn:aws:iam::" + a.Account + ":role/eks"), ResourcesVpcConfig: &ekstypes.VpcConfigRequest{}, Tags: resource.Tags{"Team": "web"},
	}))
	node := a.runInstance(owned)
	described := must(a.ec2.DescribeInstances(ctx, &ec2.DescribeInstancesInput{InstanceIds: []string{node}})).Reservations[0].Instances[0]
	events = []string{a.RunInstances(node)}
	want = map[string]string{node: inherited, a.root(node): owned + " " + inherited, *described.NetworkInterfaces[0].NetworkInterfaceId: inherited}
	add := func(k *resource.Spec, id *string, labels string) {
		events, want[*id] = append(events, a.Created(k, *id)), labels
	}

	disk := must(a.ec2.CreateVolume(ctx, &ec2.CreateVolumeInput{
		AvailabilityZone: described.Placement.AvailabilityZone, Size: aws.Int32(500), TagSpecifications: tagged(types.ResourceTypeVolume, "kubernetes.io/created-for/pvc/namespace=shop"),
	})).VolumeId
	must(a.ec2.AttachVolume(ctx, &ec2.AttachVolumeInput{VolumeId: disk, InstanceId: &node, Device: aws.String("/dev/xvdba")}))
	add(resource.Volume.Spec(), disk, inShop)
	add(resource.Snapshot.Spec(), must(a.ec2.CreateSnapshot(ctx, &ec2.CreateSnapshotInput{VolumeId: disk})).SnapshotId, inShop)
	address := must(a.ec2.AllocateAddress(ctx, &ec2.AllocateAddressInput{Domain: types.DomainTypeVpc})).AllocationId
	must(a.ec2.AssociateAddress(ctx, &ec2.AssociateAddressInput{AllocationId: address, InstanceId: &node}))
	add(resource.Address.Spec(), address, inherited)
	add(resource.SecurityGroup.Spec(), must(a.ec2.CreateSecurityGroup(ctx, &ec2.CreateSecurityGroupInput{
		GroupName: aws.String("nodes"), Description: aws.String("nodes"), TagSpecifications: tagged(types.ResourceTypeSecurityGroup, owned),
	})).GroupId, inherited)

	var v2Tags []elbv2types.Tag
	var classicTags []elbtypes.Tag
	for _, t := range awstest.EC2Tags(awstest.Tags(service)) {
		v2Tags, classicTags = append(v2Tags, elbv2types.Tag{Key: t.Key, Value: t.Value}), append(classicTags, elbtypes.Tag{Key: t.Key, Value: t.Value})
	}
	v2, subnets := elbv2.NewFromConfig(a.sdk), must(a.ec2.DescribeSubnets(ctx, nil)).Subnets
	for _, form := range []elbv2types.LoadBalancerTypeEnum{elbv2types.LoadBalancerTypeEnumApplication, elbv2types.LoadBalancerTypeEnumNetwork} {
		add(resource.LoadBalancer.Spec(), must(v2.CreateLoadBalancer(ctx, &elbv2.CreateLoadBalancerInput{
			Name: aws.String(string(form)), Type: form, Subnets: []string{*subnets[0].SubnetId, *subnets[1].SubnetId}, Tags: v2Tags,
		})).LoadBalancers[0].LoadBalancerArn, inShop)
	}
	add(resource.TargetGroup.Spec(), must(v2.CreateTargetGroup(ctx, &elbv2.CreateTargetGroupInput{
		Name: aws.String("web"), Protocol: elbv2types.ProtocolEnumTcp, Port: aws.Int32(80), VpcId: subnets[0].VpcId, Tags: v2Tags,
	})).TargetGroups[0].TargetGroupArn, inShop)
	must(elb.NewFromConfig(a.sdk).CreateLoadBalancer(ctx, &elb.CreateLoadBalancerInput{
		LoadBalancerName: aws.String("classic"), AvailabilityZones: []string{a.Region + "a"}, Tags: classicTags,
		Listeners: []elbtypes.Listener{{Protocol: aws.String("TCP"), LoadBalancerPort: 80, InstancePort: aws.Int32(80)}},
	}))
	add(resource.LoadBalancer.Spec(), aws.String("classic"), inShop)
	return events, want
}

// balancerTags visits each tag of each load balancer and target group.
func (a *account) balancerTags(visit func(id, key, value *string)) {
	v2, classic := elbv2.NewFromConfig(a.sdk), elb.NewFromConfig(a.sdk)
	var arns []*string
	for _, b := range must(v2.DescribeLoadBalancers(ctx, nil)).LoadBalancers {
		arns = append(arns, b.LoadBalancerArn)
	}
	for _, g := range must(v2.DescribeTargetGroups(ctx, nil)).TargetGroups {
		arns = append(arns, g.TargetGroupArn)
	}
	for _, arn := range arns {
		for _, t := range must(v2.DescribeTags(ctx, &elbv2.DescribeTagsInput{ResourceArns: []string{*arn}})).TagDescriptions[0].Tags {
			visit(arn, t.Key, t.Value)
		}
	}
	for _, b := range must(classic.DescribeLoadBalancers(ctx, nil)).LoadBalancerDescriptions {
		for _, t := range must(classic.DescribeTags(ctx, &elb.DescribeTagsInput{LoadBalancerNames: []string{*b.LoadBalancerName}})).TagDescriptions[0].Tags {
			visit(b.LoadBalancerName, t.Key, t.Value)
		}
	}
}

func TestEveryKindIsLabelledBySweepAndByEventAndIsUndone(t *testing.T) {
	scenario(t, func() {
		const config = "../examples/everything.yaml"
		a := organization()[1]
		must(organizations.NewFromConfig(home().sdk).TagResource(ctx, &organizations.TagResourceInput{
			ResourceId: &a.Account, Tags: []orgtypes.Tag{{Key: aws.String("CostCenter"), Value: aws.String("0012")}},
		}))
		events, want := a.createEveryKind()
		before := a.tags()
		undo := func(file string) {
			clustertag(t, 0, "undo", file, "--role-name", "admin", "--yes")
			equal(t, "after undo", before, a.tags())
		}

		sweep := []string{"sweep", "--config", config, "--accounts", a.Account, "--role-name", "admin", "--output", "json"}
		state, _ := clustertag(t, 0, "snapshot", "--account", a.Account, "--role-name", "admin")
		online, _ := clustertag(t, 0, sweep...)
		offline, _ := clustertag(t, 0, append(sweep, "--state", awstest.File(t, "state.json", state))...)
		changes := func(report string) string { return strings.Split(report, `"summary"`)[0] } // moto also lists public snapshots
		equal(t, "the snapshot's plan", changes(online), changes(offline))

		journal := filepath.Join(t.TempDir(), "journal")
		a.gains(t, want, func() { clustertag(t, 0, append(sweep, "--yes", "--journal", journal)...) })
		again, _ := clustertag(t, 0, append(sweep, "--yes", "--detailed-exitcode")...)
		contains(t, again, `"changes": []`)
		undo(journal)

		for name, batch := range map[string]string{"their events": awstest.Batch(events...), "the cluster's event": awstest.Batch(a.TagCluster("prod"))} {
			f := deploy(t, "tagger", moto, "CLUSTERTAG_CONFIG="+must(filepath.Abs(config)), "CLUSTERTAG_ROLE_NAME=admin")
			a.gains(t, want, func() { equal(t, name, `{"batchItemFailures":[]}`, f.invoke(batch)) })
			written := strings.Count(f.log(), `"intent"`)
			f.invoke(batch)
			equal(t, "calls that write, the second time", written, strings.Count(f.log(), `"intent"`))
			undo(awstest.File(t, "function.log", f.log()))
		}
	})
}
