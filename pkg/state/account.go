// Package snapshot is an AWS account held in memory. It answers the calls that
// package cloud makes, with AWS's limits and errors, so that a replay runs the
// same paging, batching and error code as a deployed function.
package state

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/smithy-go"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/resource"
)

// Account is one region of one account. It is safe for concurrent use.
type Account struct {
	mu     sync.Mutex
	state  State // all but the instances and the sections
	denied []string

	instances index[types.Instance]
	mappedBy  map[string][]string // the instances of each volume
	sections

	firstInstances []int // for each reservation, where its instances start in the index
}

func newAccount() *Account { return &Account{mappedBy: map[string][]string{}, sections: newSections()} }

// New returns an Account that takes over the state.
func New(s State) (*Account, error) {
	a := newAccount()
	a.addUnindexed(s)
	err := addEach(s.Reservations, func(r *types.Reservation) error {
		a.firstInstances = append(a.firstInstances, len(a.instances.list))
		return addEach(r.Instances, a.addInstance)
	})
	for _, section := range a.all() {
		err = cmp.Or(err, section.take(&s.Export))
	}
	return a, err
}

func (a *Account) addUnindexed(s State) {
	have := &a.state
	have.Account, have.Region, have.AccountLevel = cmp.Or(have.Account, s.Account), cmp.Or(have.Region, s.Region), cmp.Or(have.AccountLevel, s.AccountLevel)
	have.Reservations = append(have.Reservations, s.Reservations...)
	have.LaunchTemplateVersions = append(have.LaunchTemplateVersions, s.LaunchTemplateVersions...)
	have.Nodegroups = append(have.Nodegroups, s.Nodegroups...)
	have.AccountTags = append(have.AccountTags, s.AccountTags...)
	have.PriceList = append(have.PriceList, s.PriceList...)
	have.SpotPriceHistory = append(have.SpotPriceHistory, s.SpotPriceHistory...)
	have.UnreadActions = append(have.UnreadActions, s.UnreadActions...)
}

func (a *Account) addInstance(i *types.Instance) error {
	for _, m := range i.BlockDeviceMappings {
		if m.Ebs != nil {
			id := aws.ToString(m.Ebs.VolumeId)
			a.mappedBy[id] = append(a.mappedBy[id], aws.ToString(i.InstanceId))
		}
	}
	return a.instances.add("InstanceId", i.InstanceId, i)
}

func addEach[T any](list []T, add func(*T) error) (err error) {
	for i := range list {
		err = cmp.Or(err, add(&list[i]))
	}
	return err
}

// State returns the account as it is now. Do not change it.
func (a *Account) State() State {
	a.mu.Lock()
	defer a.mu.Unlock()
	s := a.state
	for _, section := range a.all() {
		section.give(&s.Export)
	}
	s.Reservations = slices.Clone(s.Reservations)
	instances := a.instances.list
	for i, first := range slices.Backward(a.firstInstances) {
		s.Reservations[i].Instances, instances = values(instances[first:]), instances[:first]
	}
	return s
}

// Home returns the account and region that the state says it is from, or "".
func (a *Account) Home() (account, region string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	account, region = a.accountID(), a.state.Region
	for _, i := range a.instances.list {
		if region == "" && i.Placement != nil {
			region = resource.RegionOf(aws.ToString(i.Placement.AvailabilityZone))
		}
	}
	if !resource.IsAccount(account) {
		account = ""
	}
	if !resource.IsRegion(region) {
		region = ""
	}
	return account, region
}

func (a *Account) accountID() string {
	account := a.state.Account
	for _, r := range a.state.Reservations {
		account = cmp.Or(account, aws.ToString(r.OwnerId))
	}
	return account
}

// Deny has the account refuse the IAM actions that match a pattern.
func (a *Account) Deny(pattern string) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	actions := []string{"ec2:DescribeLaunchTemplateVersions", "ec2:DescribeRegions", "ec2:GetInstanceMetadataDefaults",
		"eks:DescribeNodegroup", "eks:DescribeCluster", "eks:ListClusters", "organizations:ListTagsForResource",
		"pricing:GetProducts", "ec2:DescribeSpotPriceHistory", "elasticloadbalancing:DescribeTargetHealth"}
	for _, k := range resource.Tagged {
		actions = append(append(actions, k.TagAction, k.UntagAction), k.ReadActions...)
	}
	actions = slices.Compact(slices.Sorted(slices.Values(actions)))
	before := len(a.denied)
	for _, action := range actions {
		if resource.Match(strings.ToLower(pattern), strings.ToLower(action)) { // IAM ignores the case of actions
			a.denied = append(a.denied, action)
		}
	}
	if len(a.denied) == before {
		return fmt.Errorf("%.60q is none of the actions that clustertag calls: %v", pattern, actions)
	}
	return nil
}

// Open returns this account, whichever account and region are asked for.
func (a *Account) Open(context.Context, string, string) (*cloud.Region, error) {
	return cloud.NewRegion(EC2{a}, AutoScaling{a}, EKS{a}).With(cloud.Clients{
		Balancers: Balancers{a}, ClassicBalancers: ClassicBalancers{a}, Organizations: Organizations{a},
	}), nil
}

var deniedCodes = map[string]string{
	"ec2": "UnauthorizedOperation", "autoscaling": "AccessDenied", "eks": "AccessDeniedException",
	"elasticloadbalancing": "AccessDenied", "organizations": "AccessDeniedException", "pricing": "AccessDeniedException",
}

// serve answers one call with the lock held, unless it is denied or a dry run.
func serve[Out any](a *Account, action string, dryRun *bool, answer func() (*Out, error)) (*Out, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	service, _, _ := strings.Cut(action, ":")
	switch {
	case slices.Contains(a.denied, action), slices.Contains(a.state.UnreadActions, action):
		return nil, apiError(deniedCodes[service], "You are not authorized to perform: %s", action)
	case aws.ToBool(dryRun):
		return nil, apiError("DryRunOperation", "The request would have succeeded.")
	}
	return answer()
}

func apiError(code, format string, args ...any) error {
	return &smithy.GenericAPIError{Code: code, Message: fmt.Sprintf(format, args...), Fault: smithy.FaultClient}
}

func values[T any](list []*T) []T {
	out := slices.Grow([]T(nil), len(list))
	for _, item := range list {
		out = append(out, *item)
	}
	return out
}

// page returns up to size items that pass the test, from the token on.
func page[T any](list []*T, token *string, size *int32, test func(*T) bool) (out []T, next *string, err error) {
	start := 0
	if token != nil {
		start, err = strconv.Atoi(*token)
		if err != nil || start < 0 {
			return nil, nil, apiError("InvalidPaginationToken", "The token is not valid.")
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
