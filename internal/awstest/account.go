package awstest

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/smithy-go"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/state"
)

// Account is an embedded account that counts calls and can inject faults.
type Account struct {
	*state.Account
	Before func(context.Context, Call) error // fails the call by returning an error
	After  func(context.Context, Call) error // likewise, but once the call has taken effect
	Paced  bool                              // Open gives a region that paces its writes
	Hidden func(id string) bool              // keeps a resource, or a part of it, out of descriptions

	mu    sync.Mutex
	calls map[string]int
}

// Load reads the state files of one account and region.
func Load(paths ...string) (*Account, error) {
	accounts, err := state.Load(context.Background(), math.MaxInt, nil, func(string) {}, paths...)
	if err != nil {
		return nil, err
	}
	if len(accounts) > 1 {
		return nil, fmt.Errorf("%v are of %d accounts or regions", paths, len(accounts))
	}
	return &Account{Account: accounts[0], calls: map[string]int{}}, nil
}

// Call is a call that is about to be made. Resources and Tags are a write's.
type Call struct {
	Action    string
	Resources []string
	Tags      resource.Tags
	Fleets    []string // that DescribeFleets asks for
}

// Error returns an error as an AWS API gives it.
func Error(code, message string) error { return &smithy.GenericAPIError{Code: code, Message: message} }

// Calls returns the number of calls of each action, and of all, since it was last called.
func (a *Account) Calls() (byAction map[string]int, total int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	byAction, a.calls = a.calls, map[string]int{}
	for _, n := range byAction {
		total += n
	}
	return byAction, total
}

// Tags returns the tags of every resource, by its id or name. It leaves out the records.
func (a *Account) Tags() map[string]resource.Tags {
	all := a.TagsWithRecords()
	for _, s := range all {
		delete(s, resource.RecordKey)
	}
	return all
}

// TagsWithRecords is Tags with the tag clustertag:written.
func (a *Account) TagsWithRecords() map[string]resource.Tags {
	all := map[string]resource.Tags{}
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
	for _, snap := range s.Snapshots {
		all[*snap.SnapshotId] = setOf(snap.Tags)
	}
	for _, n := range s.NetworkInterfaces {
		all[*n.NetworkInterfaceId] = setOf(n.TagSet)
	}
	for _, address := range s.Addresses {
		all[*address.AllocationId] = setOf(address.Tags)
	}
	for _, g := range s.SecurityGroups {
		all[*g.GroupId] = setOf(g.Tags)
	}
	for _, d := range s.TagDescriptions {
		all[d.LoadBalancerName+d.ResourceArn] = setOf(d.Tags)
	}
	for _, g := range s.AutoScalingGroups {
		all[*g.AutoScalingGroupName] = setOf(g.Tags)
	}
	return all
}

// setOf reads the tags of any service, as each has its own type with a Key and a Value.
func setOf[Tag any](list []Tag) resource.Tags {
	s := resource.Tags{}
	for i := range list {
		field := func(name string) string {
			return aws.ToString(reflect.ValueOf(&list[i]).Elem().FieldByName(name).Interface().(*string))
		}
		s[field("Key")] = field("Value")
	}
	return s
}

// SetTags tags a resource, as someone else would.
func (a *Account) SetTags(id string, s resource.Tags) {
	var input any
	ref, _, _ := resource.ParseName(id)
	switch {
	case strings.HasPrefix(id, "arn:"):
		input = &elbv2.AddTagsInput{ResourceArns: []string{id}, Tags: balancerTags(s)}
	case strings.HasPrefix(id, "classic"):
		in := &elb.AddTagsInput{LoadBalancerNames: []string{id}}
		for _, t := range EC2Tags(s) {
			in.Tags = append(in.Tags, elbtypes.Tag{Key: t.Key, Value: t.Value})
		}
		input = in
	case ref.Kind == resource.Group:
		in := &autoscaling.CreateOrUpdateTagsInput{}
		for _, t := range EC2Tags(s) {
			in.Tags = append(in.Tags, astypes.Tag{ResourceId: &id, Key: t.Key, Value: t.Value})
		}
		input = in
	default:
		input = &ec2.CreateTagsInput{Resources: []string{id}, Tags: EC2Tags(s)}
	}
	if _, err := a.Answer(context.Background(), input); err != nil {
		panic(err)
	}
}

// Config returns a configuration whose calls the account counts and answers.
func (a *Account) Config() aws.Config { return state.ConfigAnsweredBy(a.call) }

// Open returns this account, whichever one is asked for.
func (a *Account) Open(context.Context, string, string) (*cloud.Region, error) {
	region := cloud.NewRegion(a.Config())
	if a.Paced {
		return region.Paced(), nil
	}
	return region, nil
}

// Snapshot returns what a recorder keeps of all reads, and the messages of the reads that failed.
func (a *Account) Snapshot(ctx context.Context) (s state.State, gaps []string, err error) {
	recorder := state.NewRecorder(cloud.IsAbsence)
	_, gaps, err = cloud.NewRegion(recorder.Watch(a.Config())).ReadAll(ctx, resource.Place{Account: AccountID, Region: Region})
	return recorder.State(), gaps, err
}

// call counts a call, applies Before, After and Hidden, and has the embedded account answer.
func (a *Account) call(ctx context.Context, input any) (any, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c := Call{Action: state.Action(input)}
	switch in := input.(type) {
	case *ec2.DescribeFleetsInput:
		c.Fleets = in.FleetIds
	case *ec2.CreateTagsInput:
		c.Resources, c.Tags = in.Resources, setOf(in.Tags)
	case *ec2.DeleteTagsInput:
		c.Resources, c.Tags = in.Resources, setOf(in.Tags)
	case *autoscaling.CreateOrUpdateTagsInput:
		c.Resources, c.Tags = []string{*in.Tags[0].ResourceId}, setOf(in.Tags)
	case *autoscaling.DeleteTagsInput:
		c.Resources, c.Tags = []string{*in.Tags[0].ResourceId}, setOf(in.Tags)
	case *elbv2.AddTagsInput:
		c.Resources, c.Tags = in.ResourceArns, setOf(in.Tags)
	case *elbv2.RemoveTagsInput:
		c.Resources = in.ResourceArns
	case *elb.AddTagsInput:
		c.Resources, c.Tags = in.LoadBalancerNames, setOf(in.Tags)
	case *elb.RemoveTagsInput:
		c.Resources = in.LoadBalancerNames
	}
	a.mu.Lock()
	a.calls[c.Action]++
	a.mu.Unlock()
	if a.Before != nil {
		if err := a.Before(ctx, c); err != nil {
			return nil, err
		}
	}
	output, err := a.Answer(ctx, input)
	if err != nil {
		return nil, err
	}
	if a.After != nil {
		if err := a.After(ctx, c); err != nil {
			return nil, err
		}
	}
	if a.Hidden != nil {
		if err := a.hide(output); err != nil {
			return nil, err
		}
	}
	return output, nil
}
