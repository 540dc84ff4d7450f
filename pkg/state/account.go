package state

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"

	"github.com/clustertag/clustertag/pkg/resource"
)

// UnnamedAccount is the id of an Account whose state names no account.
const UnnamedAccount = "000000000000"

// Account is one region of one account, held in memory. It is safe for concurrent use.
type Account struct {
	mu       sync.Mutex
	state    State
	index    index
	mappedBy map[string][]string // the instances of each volume
	denied   []string
}

// New returns an Account that takes over the state.
func New(s State) (*Account, error) {
	// The index points into this list, so the list must not move when a load balancer gets its first tag.
	s.TagDescriptions = slices.Grow(s.TagDescriptions, len(s.LoadBalancers)+len(s.LoadBalancerDescriptions)+len(s.TargetGroups))
	a := &Account{state: s, index: index{positions{}, map[reflect.Type][]any{}}, mappedBy: map[string][]string{}}
	for _, entry := range s.entries() {
		if err := a.index.add(entry); err != nil {
			return nil, err
		}
	}
	for i := range s.instances() {
		for _, m := range i.BlockDeviceMappings {
			if m.Ebs != nil {
				id := aws.ToString(m.Ebs.VolumeId)
				a.mappedBy[id] = append(a.mappedBy[id], *i.InstanceId)
			}
		}
	}
	return a, nil
}

// State returns the account as it is now. Do not change it.
func (a *Account) State() (s State) {
	a.mu.Lock()
	defer a.mu.Unlock()
	s.add(&a.state)
	for i, r := range s.Reservations {
		s.Reservations[i].Instances = append([]types.Instance(nil), r.Instances...)
	}
	return s
}

// Home returns the account and the region that the state says it is from. Either may be empty.
func (a *Account) Home() resource.Place {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.state.home()
}

// Saved returns what the state tells besides the answers to calls.
func (a *Account) Saved() resource.Saved {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.state.saved()
}

// Deny has the account refuse the IAM actions that match a pattern.
func (a *Account) Deny(pattern string) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	before := len(a.denied)
	for _, action := range actions() {
		if resource.Match(strings.ToLower(pattern), strings.ToLower(action)) { // IAM ignores the case of actions
			a.denied = append(a.denied, action)
		}
	}
	if len(a.denied) == before {
		return fmt.Errorf("%.60q is none of the actions that clustertag calls: %v", pattern, actions())
	}
	return nil
}

// actions returns the IAM actions that read or write what a state has, sorted.
func actions() []string {
	all := []string{
		"ec2:DescribeLaunchTemplateVersions", "ec2:DescribeRegions", "ec2:GetInstanceMetadataDefaults",
		"eks:DescribeNodegroup", "eks:DescribeCluster", "eks:ListClusters", "organizations:ListTagsForResource",
		"pricing:GetProducts", "ec2:DescribeSpotPriceHistory", "elasticloadbalancing:DescribeTargetHealth",
	}
	for _, k := range resource.Tagged {
		all = append(append(all, k.TagAction, k.UntagAction), k.ReadActions...)
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

// Action returns the IAM action of a call, such as ec2:CreateTags for an *ec2.CreateTagsInput.
func Action(input any) string {
	service, method, _ := strings.Cut(reflect.TypeOf(input).Elem().String(), ".")
	return strings.TrimSuffix(service, "v2") + ":" + strings.TrimSuffix(method, "Input")
}

// Config returns a configuration whose calls this account answers, whichever account and region they are for.
func (a *Account) Config() aws.Config { return ConfigAnsweredBy(a.Answer) }

// ConfigAnsweredBy returns a configuration whose clients pass each call's input to answer, and return
// its output. That is their first and only step, so nothing is serialized, sent or retried.
func ConfigAnsweredBy(answer func(ctx context.Context, input any) (any, error)) aws.Config {
	return withFirstStep(aws.Config{}, "Answer", func(ctx context.Context, in middleware.InitializeInput, _ middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
		output, err := answer(ctx, in.Parameters)
		return middleware.InitializeOutput{Result: output}, middleware.Metadata{}, err
	})
}

func withFirstStep(cfg aws.Config, name string, step func(context.Context, middleware.InitializeInput, middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error)) aws.Config {
	cfg.APIOptions = append(slices.Clip(cfg.APIOptions), func(stack *middleware.Stack) error {
		return stack.Initialize.Add(middleware.InitializeMiddlewareFunc(name, step), middleware.Before)
	})
	return cfg
}

var deniedCodes = map[string]string{
	"ec2": "UnauthorizedOperation", "autoscaling": "AccessDenied", "eks": "AccessDeniedException",
	"elasticloadbalancing": "AccessDenied", "organizations": "AccessDeniedException", "pricing": "AccessDeniedException",
}

// Answer takes the input of one of the SDK's calls, and returns the output or the error that AWS would.
func (a *Account) Answer(_ context.Context, input any) (any, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	action := Action(input)
	service, _, _ := strings.Cut(action, ":")
	dryRun := reflect.ValueOf(input).Elem().FieldByName("DryRun") // each input of EC2 has it
	switch {
	case slices.Contains(a.denied, action), slices.Contains(a.state.UnreadActions, action):
		return nil, apiError(deniedCodes[service], "You are not authorized to perform: %s", action)
	case dryRun.IsValid() && aws.ToBool(dryRun.Interface().(*bool)):
		return nil, apiError("DryRunOperation", "The request would have succeeded.")
	case service == "ec2":
		return a.answerEC2(input)
	case service == "autoscaling":
		return a.answerAutoScaling(input)
	case service == "elasticloadbalancing":
		return a.answerLoadBalancing(input)
	}
	return a.answerOtherServices(input)
}

func apiError(code, format string, args ...any) error {
	return &smithy.GenericAPIError{Code: code, Message: fmt.Sprintf(format, args...), Fault: smithy.FaultClient}
}

func unknownCall(input any) error {
	return apiError("InvalidAction", "A state file cannot answer %s", Action(input))
}
