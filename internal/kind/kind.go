// Package kind is the table of the kinds of resource that clustertag tags. Code
// that treats all kinds alike loops over it.
package kind

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Kind describes one kind of resource.
type Kind struct {
	Name       string // its "type" in reports
	Setting    string // the setting that turns its tagging on; empty if it is always on
	Option     string // its name in the setting "resources"; for a volume, that of persistent volumes
	Parent     bool   // it launches instances, so it is read even if it is not tagged
	LabelsOnly bool   // it never gets a cluster or legacy key
	Free       bool   // AWS does not bill for it

	IDName       string // what its id is called in an error
	ValidID      func(string) bool
	Service, ARN string // of its ARNs: the service, and a pattern of the part after the account

	ARNLacksAccount bool

	ReadActions            []string
	TagAction, UntagAction string
	MaxBatch, MaxTags      int            // how many resources, and how many tags, one write takes
	MayRefuseTags          bool           // AWS may not tag it at all, so any lasting refusal counts as a denial
	TagText                *regexp.Regexp // what its keys and values must match; nil for any text

	// These are for the kinds that have an Option.
	Events          []Event
	ClusterNameKeys []string // further tags whose value names its cluster
	OfInstance      bool     // it belongs to the instance that it is attached to
	MayBeShared     bool     // several clusters may use it, and then it is no member
}

// SwitchedOnBy returns what a configuration needs for the kind to be tagged, such as
// "resources: snapshots". Each has a permission of its own. It is empty if the kind is always on.
func (k *Kind) SwitchedOnBy() string {
	if k.Setting == ResourcesSetting {
		return k.Setting + ": " + k.Option
	}
	return k.Setting
}

// Plural returns the name for several.
func (k *Kind) Plural() string {
	if strings.HasSuffix(k.Name, "s") {
		return k.Name + "es"
	}
	return k.Name + "s"
}

// Parameter returns the template parameter of the kind's setting.
func (k *Kind) Parameter() string { return strings.ToUpper(k.Setting[:1]) + k.Setting[1:] }

// The kinds that make up nodes.
var (
	Instance = &Kind{
		Name: "instance", IDName: "an EC2 instance id", ValidID: ec2ID("i"), Service: "ec2", ARN: "instance/*",
		ReadActions: []string{"ec2:DescribeInstances"},
		TagAction:   "ec2:CreateTags", UntagAction: "ec2:DeleteTags", MaxBatch: 1000, MaxTags: 50,
	}
	Volume = &Kind{
		Name: "volume", IDName: "an EBS volume id", ValidID: ec2ID("vol"), Service: "ec2", ARN: "volume/*",
		ReadActions: []string{"ec2:DescribeVolumes"},
		TagAction:   "ec2:CreateTags", UntagAction: "ec2:DeleteTags", MaxBatch: 1000, MaxTags: 50,
		Option: "persistent-volumes", ClusterNameKeys: []string{csiCluster, AutoModeKey},
		Events: []Event{
			{"CreateVolume", []string{"responseElements.volumeId"}},
			// A disk without a cluster's name is known to be a member's only now.
			{"AttachVolume", []string{"responseElements.volumeId", "requestParameters.volumeId"}},
		},
	}
	Group = &Kind{
		Name: "group", Setting: "tagGroups", Parent: true, Free: true, IDName: "the name of an Auto Scaling group",
		ValidID: func(name string) bool { return name != "" && utf8.RuneCountInString(name) <= 255 },
		Service: "autoscaling", ARN: "autoScalingGroup:*:autoScalingGroupName/*",
		ReadActions: []string{"autoscaling:DescribeAutoScalingGroups"},
		TagAction:   "autoscaling:CreateOrUpdateTags", UntagAction: "autoscaling:DeleteTags", MaxBatch: 1, MaxTags: 25,
	}
	Fleet = &Kind{
		Name: "fleet", Setting: "tagFleets", Parent: true, Free: true, LabelsOnly: true, IDName: "an EC2 fleet id",
		ValidID: isFleetID, Service: "ec2", ARN: "fleet/*",
		ReadActions: []string{"ec2:DescribeFleets", "ec2:DescribeTags"},
		TagAction:   "ec2:CreateTags", UntagAction: "ec2:DeleteTags", MaxBatch: 1000, MaxTags: 50,
		MayRefuseTags: true, // AWS does not say whether an instant fleet takes tags
	}
)

// All lists every kind.
var All = []*Kind{Instance, Volume, Group, Fleet, Snapshot, LoadBalancer, TargetGroup, NetworkInterface, Address, SecurityGroup}

// Named returns the kind of that name, or nil.
func Named[Name ~string](name Name) *Kind {
	if i := slices.IndexFunc(All, func(k *Kind) bool { return k.Name == string(name) }); i >= 0 {
		return All[i]
	}
	return nil
}
