package awstest

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/organizations"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"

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
	Hidden func(id string) bool              // keeps an instance or volume out of descriptions

	mu    sync.Mutex
	calls map[string]int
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

// Tags returns the tags of every resource, by its id or name.
func (a *Account) Tags() map[string]resource.Tags {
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
	var err error
	ref, _, _ := resource.ParseName(id)
	switch {
	case strings.HasPrefix(id, "arn:"):
		_, err = state.Balancers{Account: a.Account}.AddTags(context.Background(), &elbv2.AddTagsInput{ResourceArns: []string{id}, Tags: balancerTags(s)})
	case strings.HasPrefix(id, "classic"):
		in := &elb.AddTagsInput{LoadBalancerNames: []string{id}}
		for _, t := range EC2Tags(s) {
			in.Tags = append(in.Tags, elbtypes.Tag{Key: t.Key, Value: t.Value})
		}
		_, err = state.ClassicBalancers{Account: a.Account}.AddTags(context.Background(), in)
	case ref.Kind == resource.Group:
		in := &autoscaling.CreateOrUpdateTagsInput{}
		for _, t := range EC2Tags(s) {
			in.Tags = append(in.Tags, astypes.Tag{ResourceId: &id, Key: t.Key, Value: t.Value})
		}
		_, err = state.AutoScaling{Account: a.Account}.CreateOrUpdateTags(context.Background(), in)
	default:
		_, err = state.EC2{Account: a.Account}.CreateTags(context.Background(), &ec2.CreateTagsInput{Resources: []string{id}, Tags: EC2Tags(s)})
	}
	if err != nil {
		panic(err)
	}
}

// Open returns this account, whichever one is asked for. Its clients are the SDK's,
// with a first middleware that answers every call.
func (a *Account) Open(context.Context, string, string) (*cloud.Region, error) {
	answer := middleware.InitializeMiddlewareFunc("awstest", func(ctx context.Context, in middleware.InitializeInput, _ middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
		out, err := a.call(ctx, in.Parameters)
		return middleware.InitializeOutput{Result: out}, middleware.Metadata{}, err
	})
	sdk := aws.Config{APIOptions: []func(*middleware.Stack) error{func(s *middleware.Stack) error { return s.Initialize.Add(answer, middleware.Before) }}}
	region := cloud.NewRegion(ec2.NewFromConfig(sdk), autoscaling.NewFromConfig(sdk), eks.NewFromConfig(sdk)).With(cloud.Clients{
		Balancers: elbv2.NewFromConfig(sdk), ClassicBalancers: elb.NewFromConfig(sdk), Organizations: organizations.NewFromConfig(sdk),
	})
	if a.Paced {
		return region.Paced(), nil
	}
	return region, nil
}

// call counts a call, applies Before, After and Hidden, and has the embedded account answer.
// The input's type, such as *ec2.CreateTagsInput, names the service and the method.
func (a *Account) call(ctx context.Context, input any) (any, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	service, method, _ := strings.Cut(strings.TrimSuffix(reflect.TypeOf(input).Elem().String(), "Input"), ".")
	c := Call{Action: strings.TrimSuffix(service, "v2") + ":" + method}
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
	client := map[string]any{
		"ec2": state.EC2{Account: a.Account}, "autoscaling": state.AutoScaling{Account: a.Account}, "eks": state.EKS{Account: a.Account},
		"elasticloadbalancing": state.ClassicBalancers{Account: a.Account}, "elasticloadbalancingv2": state.Balancers{Account: a.Account},
		"organizations": state.Organizations{Account: a.Account},
	}[service]
	results := reflect.ValueOf(client).MethodByName(method).Call([]reflect.Value{reflect.ValueOf(ctx), reflect.ValueOf(input)})
	if err, failed := results[1].Interface().(error); failed {
		return nil, err
	}
	if a.After != nil {
		if err := a.After(ctx, c); err != nil {
			return nil, err
		}
	}
	hidden := func(id *string) bool { return a.Hidden != nil && a.Hidden(*id) }
	switch out := results[0].Interface().(type) {
	case *ec2.DescribeInstancesOutput:
		for n, r := range out.Reservations {
			out.Reservations[n].Instances = slices.DeleteFunc(r.Instances, func(i types.Instance) bool { return hidden(i.InstanceId) })
		}
	case *ec2.DescribeVolumesOutput:
		out.Volumes = slices.DeleteFunc(out.Volumes, func(v types.Volume) bool { return hidden(v.VolumeId) })
	}
	return results[0].Interface(), nil
}
