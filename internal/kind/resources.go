package kind

import (
	"regexp"
	"slices"
)

// ResourcesSetting is the setting that lists the kinds in this file.
const ResourcesSetting = "resources"

// Event is an API call after which a resource may need labels.
type Event struct {
	Name  string
	Paths []string // where its CloudTrail record has the ids; the first that has any counts
}

// The kinds that a cluster creates besides its nodes.
var (
	Snapshot = ec2Resource("ec2:DescribeSnapshots", Kind{
		Name: "snapshot", Option: "snapshots", IDName: "an EBS snapshot id", ValidID: ec2ID("snap"), ARN: "snapshot/*", ARNLacksAccount: true,
		ClusterNameKeys: []string{csiCluster, AutoModeKey},
		Events: []Event{
			{"CreateSnapshot", []string{"responseElements.snapshotId"}},
			{"CopySnapshot", []string{"responseElements.snapshotId"}},
			{"CreateSnapshots", []string{"responseElements.CreateSnapshotsResponse.snapshotSet.item.snapshotId"}},
		},
	})
	LoadBalancer = balancerResource("DescribeLoadBalancers", Kind{
		Name: "load-balancer", IDName: "the ARN of an application or network load balancer, or the name of a classic one", ARN: "loadbalancer/*",
		ValidID: regexp.MustCompile(`^([A-Za-z0-9-]{1,32}|` + balancerARN + `loadbalancer/(app|net)/` + nameAndHash + `)$`).MatchString,
		Events:  []Event{{"CreateLoadBalancer", []string{"responseElements.loadBalancers.loadBalancerArn", "requestParameters.loadBalancerName"}}},
	})
	TargetGroup = balancerResource("DescribeTargetGroups", Kind{
		Name: "target-group", IDName: "the ARN of a target group", ARN: "targetgroup/*", Free: true,
		ValidID: regexp.MustCompile(`^` + balancerARN + `targetgroup/` + nameAndHash + `$`).MatchString,
		Events:  []Event{{"CreateTargetGroup", []string{"responseElements.targetGroups.targetGroupArn"}}},
	})
	NetworkInterface = ec2Resource("ec2:DescribeNetworkInterfaces", Kind{
		Name: "network-interface", Option: "network-interfaces", IDName: "a network interface id", ValidID: ec2ID("eni"), ARN: "network-interface/*",
		ClusterNameKeys: []string{"cluster.k8s.amazonaws.com/name", AutoModeKey}, OfInstance: true, Free: true,
	})
	Address = ec2Resource("ec2:DescribeAddresses", Kind{
		Name: "address", Option: "addresses", IDName: "the allocation id of an Elastic IP address", ValidID: ec2ID("eipalloc"), ARN: "elastic-ip/*",
		OfInstance: true, MayBeShared: true,
		Events: []Event{{"AssociateAddress", []string{"requestParameters.allocationId"}}},
	})
	SecurityGroup = ec2Resource("ec2:DescribeSecurityGroups", Kind{
		Name: "security-group", Option: "security-groups", IDName: "a security group id", ValidID: ec2ID("sg"), ARN: "security-group/*",
		ClusterNameKeys: []string{BalancerControllerKey, AutoModeKey}, MayBeShared: true, Free: true,
		Events: []Event{{"CreateSecurityGroup", []string{"responseElements.groupId"}}},
	})
)

// The tags whose value is a cluster's name, on the kinds that list them.
const (
	csiCluster = "ebs.csi.aws.com/cluster-name"

	// BalancerControllerKey is on what the AWS Load Balancer Controller creates.
	BalancerControllerKey = "elbv2.k8s.aws/cluster"
	// AutoModeKey is on what EKS Auto Mode creates.
	AutoModeKey = "eks:eks-cluster-name"
)

const (
	balancerARN = `arn:[a-z-]+:elasticloadbalancing:[a-z0-9-]+:[0-9]{12}:`
	nameAndHash = `[\w.-]{1,64}/\w{1,64}`
)

func ec2Resource(readAction string, k Kind) *Kind {
	k.Setting, k.LabelsOnly, k.Service = ResourcesSetting, true, "ec2"
	k.ReadActions, k.TagAction, k.UntagAction = []string{readAction}, "ec2:CreateTags", "ec2:DeleteTags"
	k.MaxBatch, k.MaxTags = 1000, 50
	return &k
}

func balancerResource(listCall string, k Kind) *Kind {
	const service = "elasticloadbalancing"
	k.Setting, k.Option, k.LabelsOnly, k.Service = ResourcesSetting, "load-balancers", true, service
	k.ReadActions, k.TagAction, k.UntagAction = []string{service + ":" + listCall, service + ":DescribeTags"}, service+":AddTags", service+":RemoveTags"
	k.MaxBatch, k.MaxTags = 1, 50
	k.ClusterNameKeys, k.MayBeShared = []string{BalancerControllerKey, AutoModeKey}, true
	k.TagText = regexp.MustCompile(`^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$`)
	return &k
}

// Options returns the values that the setting "resources" takes.
func Options() (options []string) {
	for _, k := range All {
		if k.Option != "" && !slices.Contains(options, k.Option) {
			options = append(options, k.Option)
		}
	}
	return options
}
