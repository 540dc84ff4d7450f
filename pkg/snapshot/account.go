// Package snapshot is an AWS account held in memory. It answers the calls that
// package cloud makes, with AWS's limits and errors, so that a replay runs the
// same paging, batching and error code as a deployed function.
package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/smithy-go"

	"github.com/clustertag/clustertag/internal/awsid"
	"github.com/clustertag/clustertag/pkg/cloud"
)

// Account is one region of one account. It is safe for concurrent use.
type Account struct {
	mu     sync.Mutex
	state  State
	denied []string

	instances index[types.Instance]
	volumes   index[types.Volume]
	fleets    index[types.FleetData]
	groups    index[astypes.AutoScalingGroup]
	mappedBy  map[string][]string // the instances of each volume
}

// index holds resources in the order in which they were loaded.
type index[T any] struct {
	list []*T
	byID map[string]*T
}

func (x *index[T]) add(field string, id *string, item *T) error {
	switch {
	case aws.ToString(id) == "":
		return fmt.Errorf("an entry has no %s", field)
	case x.byID[*id] != nil:
		return fmt.Errorf("%s %.80q is listed twice", field, *id)
	case x.byID == nil:
		x.byID = map[string]*T{}
	}
	x.list, x.byID[*id] = append(x.list, item), item
	return nil
}

func newAccount() *Account { return &Account{mappedBy: map[string][]string{}} }

// New returns an Account that takes over the state.
func New(s State) (*Account, error) {
	a := newAccount()
	return a, a.add(s)
}

func (a *Account) add(s State) (err error) {
	for _, r := range s.Reservations {
		for i := range r.Instances {
			in := &r.Instances[i]
			err = cmp.Or(err, a.instances.add("InstanceId", in.InstanceId, in))
			for _, m := range in.BlockDeviceMappings {
				if m.Ebs != nil {
					id := aws.ToString(m.Ebs.VolumeId)
					a.mappedBy[id] = append(a.mappedBy[id], aws.ToString(in.InstanceId))
				}
			}
		}
	}
	for i := range s.Volumes {
		err = cmp.Or(err, a.volumes.add("VolumeId", s.Volumes[i].VolumeId, &s.Volumes[i]))
	}
	for i := range s.Fleets {
		err = cmp.Or(err, a.fleets.add("FleetId", s.Fleets[i].FleetId, &s.Fleets[i]))
	}
	for i := range s.AutoScalingGroups {
		err = cmp.Or(err, a.groups.add("AutoScalingGroupName", s.AutoScalingGroups[i].AutoScalingGroupName, &s.AutoScalingGroups[i]))
	}
	have := &a.state
	have.Account, have.Region, have.AccountLevel = cmp.Or(have.Account, s.Account), cmp.Or(have.Region, s.Region), cmp.Or(have.AccountLevel, s.AccountLevel)
	have.Reservations = append(have.Reservations, s.Reservations...) // shares its instances with the index
	have.LaunchTemplateVersions = append(have.LaunchTemplateVersions, s.LaunchTemplateVersions...)
	have.Nodegroups = append(have.Nodegroups, s.Nodegroups...)
	return err
}

// State returns the account as it is now. Do not change it.
func (a *Account) State() State {
	a.mu.Lock()
	defer a.mu.Unlock()
	s := a.state
	s.Volumes, s.Fleets, s.AutoScalingGroups = values(a.volumes.list), values(a.fleets.list), values(a.groups.list)
	s.Reservations = slices.Clone(s.Reservations)
	for i := range s.Reservations {
		s.Reservations[i].Instances = slices.Clone(s.Reservations[i].Instances)
	}
	return s
}

var zoneRegion = regexp.MustCompile(`^[a-z]+(-[a-z]+)+-[0-9]+`)

// Home returns the account and region that the state says it is from, or "".
func (a *Account) Home() (account, region string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	account, region = a.state.Account, a.state.Region
	for _, r := range a.state.Reservations {
		account = cmp.Or(account, aws.ToString(r.OwnerId))
		if region == "" && len(r.Instances) > 0 && r.Instances[0].Placement != nil {
			region = zoneRegion.FindString(aws.ToString(r.Instances[0].Placement.AvailabilityZone))
		}
	}
	if !awsid.Account(account) {
		account = ""
	}
	if !awsid.Region(region) {
		region = ""
	}
	return account, region
}

var actions = []string{
	"autoscaling:CreateOrUpdateTags", "autoscaling:DeleteTags", "autoscaling:DescribeAutoScalingGroups",
	"ec2:CreateTags", "ec2:DeleteTags", "ec2:DescribeFleets", "ec2:DescribeInstances", "ec2:DescribeLaunchTemplateVersions",
	"ec2:DescribeRegions", "ec2:DescribeTags", "ec2:DescribeVolumes", "ec2:GetInstanceMetadataDefaults", "eks:DescribeNodegroup",
}

// Deny has the account refuse the IAM actions that match a pattern.
func (a *Account) Deny(pattern string) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	before := len(a.denied)
	for _, action := range actions {
		if matchFold(pattern, action) {
			a.denied = append(a.denied, action)
		}
	}
	if len(a.denied) == before {
		return fmt.Errorf("%.60q is none of the actions that clustertag calls: %v", pattern, actions)
	}
	return nil
}

// Open returns the account, which stands for whichever one is asked for.
func (a *Account) Open(context.Context, string, string) (*cloud.Region, error) {
	return cloud.NewRegion(EC2{a}, AutoScaling{a}, EKS{a}), nil
}

// admit starts a call. The caller holds the lock.
func (a *Account) admit(action, deniedCode string, dryRun *bool) error {
	if slices.Contains(a.denied, action) {
		return refusal(deniedCode, "You are not authorized to perform: %s", action)
	}
	if aws.ToBool(dryRun) {
		return refusal("DryRunOperation", "The request would have succeeded.")
	}
	return nil
}

func refusal(code, format string, args ...any) error {
	return &smithy.GenericAPIError{Code: code, Message: fmt.Sprintf(format, args...), Fault: smithy.FaultClient}
}

func values[T any](list []*T) []T {
	var out []T
	for _, item := range list {
		out = append(out, *item)
	}
	return out
}

// page returns up to size items that pass the test, from the token on.
func page[T any](list []*T, token *string, size *int32, test func(*T) bool) (out []T, next *string, err error) {
	start := 0
	if token != nil {
		if start, err = strconv.Atoi(*token); err != nil || start < 0 {
			return nil, nil, refusal("InvalidPaginationToken", "The token is not valid.")
		}
	}
	for i := start; i < len(list); i++ {
		if !test(list[i]) {
			continue
		}
		if size != nil && len(out) == int(*size) {
			return out, aws.String(strconv.Itoa(i)), nil
		}
		out = append(out, *list[i])
	}
	return out, nil, nil
}
