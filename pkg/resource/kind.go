// Package resource has the types that every stage shares: the kinds of resource, their ids and tags,
// what was read of them, and the problems of reading and writing. It knows no SDK.
package resource

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// Kind is a kind of resource. Its text is the "type" in reports.
type Kind string

// The kinds that are tagged. The first four make up nodes.
const (
	Instance         Kind = "instance"
	Volume           Kind = "volume"
	Group            Kind = "group"
	Fleet            Kind = "fleet"
	Snapshot         Kind = "snapshot"
	LoadBalancer     Kind = "load-balancer"
	TargetGroup      Kind = "target-group"
	NetworkInterface Kind = "network-interface"
	Address          Kind = "address"
	SecurityGroup    Kind = "security-group"
)

// The kinds that are only read. Their text is the "type" of a gap in coverage.
const (
	Nodegroup   Kind = "nodegroup" // an EKS managed node group; its id is "cluster/name"
	EKSCluster  Kind = "eks-cluster"
	AccountTags Kind = "account-tags"    // the tags that an account has in Organizations
	Launches    Kind = "launch-template" // what a group launches; its id is the group's name
	Targets     Kind = "targets"         // what is registered with a target group; its id is the target group's ARN
)

// Spec describes a kind that is tagged. Code that treats all kinds alike loops over Tagged.
type Spec struct {
	Kind       Kind
	Setting    string // the setting that turns its tagging on; empty if it is always on
	Option     string // its name in the setting "resources"; for a volume, that of persistent volumes
	Parent     bool   // it launches instances, so it is read even if it is not tagged
	LabelsOnly bool   // it never gets a cluster or legacy key
	Free       bool   // AWS does not bill for it
	IDName     string // what its id is called in an error
	ValidID    func(string) bool

	Service, ARN    string // of its ARNs: the service, and a pattern of the part after the account
	ARNLacksAccount bool

	ReadActions            []string
	TagAction, UntagAction string
	MaxBatch, MaxTags      int               // how many resources, and how many tags, one write takes
	MayRefuseTags          bool              // AWS may not tag it at all, so any lasting refusal counts as a denial
	TagText                func(string) bool // whether it takes a key or value; nil for any text

	// These are for the kinds that have an Option.
	Events          []APIEvent
	ClusterNameKeys []string // further tags whose value names its cluster
	OfInstance      bool     // it belongs to the instance that it is attached to
	MayBeShared     bool     // several clusters may use it, and then it is no member
}

// APIEvent is an API call after which a resource may need labels.
type APIEvent struct {
	Name  string
	Paths []string // where its CloudTrail record has the ids; the first that has any counts
}

// ResourcesSetting is the setting that lists the kinds to label besides nodes.
const ResourcesSetting = "resources"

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

// Tagged is the table of the kinds that are tagged.
var Tagged = []*Spec{
	inEC2(Spec{
		Kind: Instance, IDName: "an EC2 instance id", ValidID: ec2ID("i"), ARN: "instance/*",
		ReadActions:     []string{"ec2:DescribeInstances"},
		ClusterNameKeys: []string{AutoModeKey}, // only for coverage: the nodes of Auto Mode and of Karpenter may have no other
	}),
	inEC2(Spec{
		Kind: Volume, Option: "persistent-volumes", IDName: "an EBS volume id", ValidID: ec2ID("vol"), ARN: "volume/*",
		ReadActions: []string{"ec2:DescribeVolumes"}, ClusterNameKeys: []string{csiCluster, AutoModeKey},
		Events: []APIEvent{
			{"CreateVolume", []string{"responseElements.volumeId"}},
			// A disk without a cluster's name is known to be a member's only now.
			{"AttachVolume", []string{"responseElements.volumeId", "requestParameters.volumeId"}},
		},
	}),
	{
		Kind: Group, Setting: "tagGroups", Parent: true, Free: true, IDName: "the name of an Auto Scaling group",
		ValidID: func(name string) bool { return name != "" && utf8.RuneCountInString(name) <= 255 },
		Service: "autoscaling", ARN: "autoScalingGroup:*:autoScalingGroupName/*",
		ReadActions: []string{"autoscaling:DescribeAutoScalingGroups"},
		TagAction:   "autoscaling:CreateOrUpdateTags", UntagAction: "autoscaling:DeleteTags", MaxBatch: 1, MaxTags: 25,
	},
	inEC2(Spec{
		Kind: Fleet, Setting: "tagFleets", Parent: true, Free: true, LabelsOnly: true, IDName: "an EC2 fleet id", ValidID: isFleetID, ARN: "fleet/*",
		ReadActions:   []string{"ec2:DescribeFleets", "ec2:DescribeTags"},
		MayRefuseTags: true, // AWS does not say whether an instant fleet takes tags
	}),
	ec2Resource("ec2:DescribeSnapshots", Spec{
		Kind: Snapshot, Option: "snapshots", IDName: "an EBS snapshot id", ValidID: ec2ID("snap"), ARN: "snapshot/*", ARNLacksAccount: true,
		ClusterNameKeys: []string{csiCluster, AutoModeKey},
		Events: []APIEvent{
			{"CreateSnapshot", []string{"responseElements.snapshotId"}},
			{"CopySnapshot", []string{"responseElements.snapshotId"}},
			{"CreateSnapshots", []string{"responseElements.CreateSnapshotsResponse.snapshotSet.item.snapshotId"}},
		},
	}),
	balancerResource("DescribeLoadBalancers", Spec{
		Kind: LoadBalancer, IDName: "the ARN of an application or network load balancer, or the name of a classic one", ARN: "loadbalancer/*",
		ValidID: matching(`^([A-Za-z0-9-]{1,32}|` + balancerARN + `loadbalancer/(app|net)/` + nameAndHash + `)$`),
		Events:  []APIEvent{{"CreateLoadBalancer", []string{"responseElements.loadBalancers.loadBalancerArn", "requestParameters.loadBalancerName"}}},
	}),
	balancerResource("DescribeTargetGroups", Spec{
		Kind: TargetGroup, IDName: "the ARN of a target group", ARN: "targetgroup/*", Free: true,
		ValidID: matching(`^` + balancerARN + `targetgroup/` + nameAndHash + `$`),
		Events:  []APIEvent{{"CreateTargetGroup", []string{"responseElements.targetGroups.targetGroupArn"}}},
	}),
	ec2Resource("ec2:DescribeNetworkInterfaces", Spec{
		Kind: NetworkInterface, Option: "network-interfaces", IDName: "a network interface id", ValidID: ec2ID("eni"), ARN: "network-interface/*",
		ClusterNameKeys: []string{"cluster.k8s.amazonaws.com/name", AutoModeKey}, OfInstance: true, Free: true,
	}),
	ec2Resource("ec2:DescribeAddresses", Spec{
		Kind: Address, Option: "addresses", IDName: "the allocation id of an Elastic IP address", ValidID: ec2ID("eipalloc"), ARN: "elastic-ip/*",
		OfInstance: true, MayBeShared: true,
		Events: []APIEvent{{"AssociateAddress", []string{"requestParameters.allocationId"}}},
	}),
	ec2Resource("ec2:DescribeSecurityGroups", Spec{
		Kind: SecurityGroup, Option: "security-groups", IDName: "a security group id", ValidID: ec2ID("sg"), ARN: "security-group/*",
		ClusterNameKeys: []string{BalancerControllerKey, AutoModeKey}, MayBeShared: true, Free: true,
		Events: []APIEvent{{"CreateSecurityGroup", []string{"responseElements.groupId"}}},
	}),
}

func inEC2(s Spec) *Spec {
	s.Service, s.TagAction, s.UntagAction = "ec2", "ec2:CreateTags", "ec2:DeleteTags"
	s.MaxBatch, s.MaxTags = 1000, 50
	return &s
}

func ec2Resource(readAction string, s Spec) *Spec {
	s.Setting, s.LabelsOnly, s.ReadActions = ResourcesSetting, true, []string{readAction}
	return inEC2(s)
}

func balancerResource(listCall string, s Spec) *Spec {
	const service = "elasticloadbalancing"
	s.Setting, s.Option, s.LabelsOnly, s.Service = ResourcesSetting, "load-balancers", true, service
	s.ReadActions, s.TagAction, s.UntagAction = []string{service + ":" + listCall, service + ":DescribeTags"}, service+":AddTags", service+":RemoveTags"
	s.MaxBatch, s.MaxTags = 1, 50
	s.ClusterNameKeys, s.MayBeShared = []string{BalancerControllerKey, AutoModeKey}, true
	s.TagText = matching(`^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$`)
	return &s
}

// Spec returns the kind's row in Tagged, or nil for any other kind.
func (k Kind) Spec() *Spec {
	for _, s := range Tagged {
		if s.Kind == k {
			return s
		}
	}
	return nil
}

// Plural returns the name for several.
func (k Kind) Plural() string {
	if strings.HasSuffix(string(k), "s") {
		return string(k) + "es"
	}
	return string(k) + "s"
}

// SwitchedOnBy returns what a configuration needs for the kind to be tagged, such as
// "resources: snapshots". Each has a permission of its own. It is empty if the kind is always on.
func (s *Spec) SwitchedOnBy() string {
	if s.Setting == ResourcesSetting {
		return s.Setting + ": " + s.Option
	}
	return s.Setting
}

// HasOwner reports whether a resource of the kind can take its labels from an instance or a volume.
func (s *Spec) HasOwner() bool { return s.OfInstance || s.Kind == Volume || s.Kind == Snapshot }

// Parameter returns the template parameter of the kind's setting.
func (s *Spec) Parameter() string { return strings.ToUpper(s.Setting[:1]) + s.Setting[1:] }

// Options returns the values that the setting "resources" takes.
func Options() (options []string) {
	for _, s := range Tagged {
		if s.Option != "" && !slices.Contains(options, s.Option) {
			options = append(options, s.Option)
		}
	}
	return options
}

// matching returns a test for a regular expression. It is compiled at its first use, as these would take a tenth of a function's cold start.
func matching(expression string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
	return func(s string) bool { return compiled().MatchString(s) }
}
