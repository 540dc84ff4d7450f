package infra

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v4"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/internal/cfntest"
	"github.com/clustertag/clustertag/pkg/config"
	deployment "github.com/clustertag/clustertag/pkg/deploy"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/state"
	"github.com/clustertag/clustertag/pkg/tagger"
)

type statement struct {
	Effect    string                      `yaml:"Effect"`
	Action    texts                       `yaml:"Action"`
	Resource  texts                       `yaml:"Resource"`
	Principal yaml.Node                   `yaml:"Principal"`
	Condition map[string]map[string]texts `yaml:"Condition"`
}

type document struct {
	Statement []statement `yaml:"Statement"`
}

type role struct {
	Trust    document `yaml:"AssumeRolePolicyDocument"`
	Boundary string   `yaml:"PermissionsBoundary"`
	Managed  texts    `yaml:"ManagedPolicyArns"`
	Policies []struct {
		Document document `yaml:"PolicyDocument"`
	} `yaml:"Policies"`
}

func roles(s *stack) map[string]role { return cfntest.Resources[role](s, "AWS::IAM::Role") }

func (r role) statements() (all []statement) {
	for _, p := range r.Policies {
		all = append(all, p.Document.Statement...)
	}
	return all
}

func (r role) actions() []string {
	all := slices.Clone(r.Managed)
	for _, s := range r.statements() {
		all = append(all, s.Action...)
	}
	return sorted(all)
}

func (r role) mayWrite(action, arn, key string) bool {
	applies := func(effect, operator string) bool {
		return slices.ContainsFunc(r.statements(), func(s statement) bool {
			keys, limited := s.Condition[operator]["aws:TagKeys"]
			limited = limited && (effect == "Deny" || slices.Equal(s.Condition["Null"]["aws:TagKeys"], texts{"false"}))
			return s.Effect == effect && slices.Contains(s.Action, action) && resource.MatchAny(s.Resource, arn) &&
				(!limited || slices.ContainsFunc(keys, func(pattern string) bool { return resource.PolicyPattern(pattern).MatchString(key) }))
		})
	}
	return applies("Allow", "ForAllValues:StringLike") && !applies("Deny", "ForAnyValue:StringLike")
}

func sorted(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// derive returns the parameters that follow from a configuration.
func derive(cfg config.Config) parameters { return parameters(deployment.DerivedValues(&cfg)) }

// exercise runs the pipeline over an account that needs every feature, and returns its calls.
func exercise(cfg config.Config) (calls []awstest.Call) {
	var b awstest.Builder
	b.Group("g", awstest.Tags("eks:cluster-name=a eks:nodegroup-name=pool KubernetesCluster=a")).LaunchTemplate = &astypes.LaunchTemplateSpecification{LaunchTemplateId: aws.String("lt"), Version: aws.String("1")}
	b.LaunchTemplateVersions = []types.LaunchTemplateVersion{{LaunchTemplateId: aws.String("lt"), VersionNumber: aws.Int64(1)}}
	b.Nodegroups = []state.ExportedNodegroup{{Cluster: "a", Name: "pool", Tags: awstest.Tags("team/x=1")}}
	b.Fleet(0, awstest.Tags("kubernetes.io/cluster/a=owned"))
	for n := range 40 {
		b.Node(n, awstest.Tags(resource.GroupKey+"=g "+resource.FleetKey+"="+awstest.FleetID(n)), nil)
	}
	b.OneOfEachResource(0, "a")
	a, failures := b.Build(), 0
	var mu sync.Mutex
	a.Before = func(_ context.Context, c awstest.Call) error {
		mu.Lock()
		defer mu.Unlock()
		calls = append(calls, c)
		if c.Action == "ec2:DescribeFleets" && failures < 2 {
			failures++ // the second makes the search ask which fleets have tags
			return awstest.Error("InvalidFleetId.NotFound", "")
		}
		return nil
	}
	batch := []event.Event{{Targets: awstest.Finding(resource.Group, resource.ByNodegroup, "a/pool")}, {Targets: event.Targets{Sweep: true}}}
	(&tagger.Tagger{Config: cfg, Accounts: a, Apply: true}).Run(context.Background(), batch, func(tagger.Step) {})
	return calls
}

var functionActions = []string{
	"logs:CreateLogStream", "logs:PutLogEvents", // Lambda's, for the function's output
	"sqs:DeleteMessage", "sqs:GetQueueAttributes", "sqs:ReceiveMessage", // Lambda's, for the event source
	"sqs:ChangeMessageVisibility", "sqs:GetQueueUrl", "sqs:SendMessage", // the handler's
}

func TestTheRolesGrantWhatTheCodeCallsAndNothingElse(t *testing.T) {
	features := []string{`inherit: ["team/*"]`, "defaultName: true", "legacyTag: never"}
	for _, k := range resource.Tagged {
		if k.Parent {
			features = append(features, k.Setting+": true")
		}
	}
	const needsTagGroups = "groupTags: {Schedule: x}\npropagate: [\"c/*\"]"
	features = append(features, needsTagGroups)
	// These do not depend on each other or on the features, so each round takes the next of them.
	all := strings.Join(resource.Options(), ", ")
	lists := []string{"", "inheritFrom: cluster", "inheritFrom: account", "inheritFrom: [account, cluster]\nresources: [" + all + "]"}
	for _, option := range resource.Options() {
		lists = append(lists, "resources: "+option)
	}
	for on := range 1 << len(features) {
		file := `cloudLabels: {"c/{cluster}": x, "a,b ${x?} ": y}` + "\n" + lists[on%len(lists)]
		for i, feature := range features {
			if on>>i&1 == 1 && (feature != needsTagGroups || strings.Contains(file, "tagGroups")) {
				file += "\n" + feature
			}
		}
		cfg := awstest.Config(t, file)
		derived := derive(cfg)
		hub, member := roles(deploy(t, hubTemplate, derived))["TaggerRole"], roles(deploy(t, memberTemplate, derived))["MemberRole"]
		var called []string
		written := map[*resource.Spec]bool{}
		for _, c := range exercise(cfg) {
			called = append(called, c.Action)
			for _, id := range c.Resources {
				ref, _, _ := resource.ParseName(id)
				if c.Action == resource.LoadBalancer.Spec().TagAction && ref.Kind == resource.Group {
					ref.Kind = resource.LoadBalancer
				}
				written[ref.Kind.Spec()] = true
				for key := range c.Tags {
					if arn := awstest.ARN(ref.Kind.Spec(), id); !hub.mayWrite(c.Action, arn, key) || !member.mayWrite(c.Action, arn, key) {
						t.Fatalf("%s\n%s of %s on %s is not allowed", file, c.Action, key, id)
					}
				}
			}
		}
		equal(t, file+"\nthe hub's actions", sorted(called, functionActions), hub.actions())
		equal(t, file+"\nthe member's actions", slices.DeleteFunc(sorted(called), func(action string) bool { return strings.HasPrefix(action, "organizations:") }), member.actions())
		equal(t, file+"\nwhat doctor checks", sorted(called), sorted(cfg.Actions()))
		for _, r := range []role{hub, member} {
			equal(t, file+"\nmay tag a subnet", false, r.mayWrite("ec2:CreateTags", "arn:aws:ec2:us-east-1:111122223333:subnet/subnet-1", "c/a"))
			for _, k := range resource.Tagged {
				on, labelsOnly := cfg.WritesTo(k.Kind), k.LabelsOnly
				equal(t, file+"\nthe test wrote to a "+string(k.Kind), on, written[k])
				for key, want := range map[string]bool{
					"c/a": on, "Other": false, "clustertag:ignore": false, "Name": on && cfg.DefaultName,
					resource.LegacyKey: on && !labelsOnly && k != resource.Group.Spec() && cfg.LegacyTag != config.LegacyNever, resource.ClusterKey("a"): on && !labelsOnly,
				} {
					equal(t, fmt.Sprintf("%s\nmay write %s to a %s", file, key, string(k.Kind)), want, r.mayWrite(k.TagAction, awstest.ARN(k, "x"), key))
				}
			}
		}
	}
}

func TestTheRolesForbidClusterTagsWhereTheRulesDoEvenIfEveryKeyIsInherited(t *testing.T) {
	derived := derive(awstest.Config(t, `{inherit: ["*"], tagGroups: true, tagFleets: true, resources: [`+strings.Join(resource.Options(), ", ")+`]}`))
	for _, r := range []role{roles(deploy(t, hubTemplate, derived))["TaggerRole"], roles(deploy(t, memberTemplate, derived))["MemberRole"]} {
		for _, k := range resource.Tagged {
			for key, want := range map[string]bool{"Team": true, resource.ClusterKey("a"): !k.LabelsOnly, resource.LegacyKey: !k.LabelsOnly && k != resource.Group.Spec()} {
				equal(t, key+" on a "+string(k.Kind), want, r.mayWrite(k.TagAction, awstest.ARN(k, "x"), key))
			}
		}
	}
}

func TestInitKnowsHowLargeAPolicyCanGet(t *testing.T) {
	p := derive(awstest.Config(t, `{inherit: K, inheritFrom: [cluster, account], defaultName: true, tagGroups: true, tagFleets: true, propagate: K, resources: [`+
		strings.Join(resource.Options(), ", ")+`]}`))
	s := deploy(t, hubTemplate, p, parameters{"OrganizationId": "o-" + strings.Repeat("x", 32), "RoleName": strings.Repeat("x", 64)})
	s.Values["AWS::Partition"] = "aws-us-gov"
	for _, arn := range []string{"Queue.Arn", "PartsQueue.Arn", "TaggerLogs.Arn"} {
		s.Values[arn] = strings.Repeat("x", 140) // a service, a region, an account, and a name of up to 80 characters
	}
	type jsonRole struct {
		Policies []struct {
			Document any `yaml:"PolicyDocument"` // passed on as JSON, unread
		} `yaml:"Policies"`
	}
	policy, err := json.Marshal(cfntest.Resources[jsonRole](s, "AWS::IAM::Role")["TaggerRole"].Policies[0].Document)
	if most := deployment.MaxPolicyWithoutKeys; err != nil || len(policy) > most || len(policy) < most-200 {
		t.Errorf("the largest policy has %d characters, and init reckons with %d (%v)", len(policy), most, err)
	}
}

func TestOnlyTheOrganizationAndTheHubAreTrusted(t *testing.T) {
	const org = "o-1234567890"
	inOrg := func(key string) map[string]map[string]texts {
		return map[string]map[string]texts{"StringEquals": {key: {org}}}
	}
	hub := deploy(t, hubTemplate, parameters{"OrganizationId": org, "SweepSchedule": "rate(1 day)"})
	type busPolicy struct {
		Statement statement `yaml:"Statement"`
	}
	equal(t, "the bus", inOrg("aws:PrincipalOrgID"), cfntest.Resources[busPolicy](hub, "AWS::Events::EventBusPolicy")["BusPolicy"].Statement.Condition)
	assume := slices.DeleteFunc(roles(hub)["TaggerRole"].statements(), func(s statement) bool { return s.Action[0] != "sts:AssumeRole" })
	equal(t, "the roles that the hub assumes", texts{"arn:aws:iam::*:role/clustertag-member"}, assume[0].Resource)
	equal(t, "their accounts", inOrg("aws:ResourceOrgID"), assume[0].Condition)

	logs := functionActions[:2]
	equal(t, "the hub's sweeper", sorted(logs, []string{"sqs:SendMessage", "organizations:ListAccounts"}), roles(hub)["SweeperRole"].actions())
	alone := deploy(t, hubTemplate, parameters{"SweepSchedule": "rate(1 day)"})
	equal(t, "one account's sweeper", sorted(logs, []string{"sqs:SendMessage"}), roles(alone)["SweeperRole"].actions())
	equal(t, "one account's buses", 0, len(cfntest.Resources[busPolicy](alone, "AWS::Events::EventBusPolicy")))

	member := roles(deploy(t, memberTemplate))
	var principal map[string]string
	equal(t, "trust", nil, member["MemberRole"].Trust.Statement[0].Principal.Decode(&principal))
	equal(t, "whom the member trusts", map[string]string{"AWS": hubRole}, principal)
	equal(t, "the forwarder", []string{"events:PutEvents"}, member["ForwarderRole"].actions())
	elsewhere := roles(deploy(t, memberTemplate, parameters{"HomeRegion": "eu-west-1"}))
	equal(t, "roles outside the home region", []string{"ForwarderRole"}, slices.Collect(maps.Keys(elsewhere)))
}

func TestEveryRoleTakesTheBoundary(t *testing.T) {
	const arn = "arn:aws:iam::111122223333:policy/limit"
	all := roles(deploy(t, hubTemplate, parameters{"PermissionsBoundary": arn, "SweepSchedule": "rate(1 day)"}))
	maps.Copy(all, roles(deploy(t, memberTemplate, parameters{"PermissionsBoundaryName": "limit"})))
	equal(t, "roles", 4, len(all))
	for name, r := range all {
		equal(t, name, arn, r.Boundary)
	}
}

func TestEveryStatementIsDocumented(t *testing.T) {
	read := func(path string) string {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	docs := read("../docs/permissions.md")
	for _, m := range regexp.MustCompile(`(?:Sid|StatementId): (\w+)`).FindAllStringSubmatch(read(hubTemplate)+read(memberTemplate)+read("trail.yaml"), -1) {
		equal(t, "docs/permissions.md has "+m[1], true, strings.Contains(docs, "`"+m[1]+"`"))
	}
}
