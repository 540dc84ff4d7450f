package state

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/smithy-go"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/resource"
)

const sample = `{"version": 1, "Account": "111122223333", "Region": "eu-west-1",
"Reservations": [{"Instances": [
  {"InstanceId": "i-1", "InstanceType": "m7g.large", "LaunchTime": 1768467600.5, "Tags": [{"Key": "Empty", "Value": ""}]},
  {"InstanceId": "i-2", "LaunchTime": "2026-01-15T09:00:00+00:00", "MetadataOptions": {"InstanceMetadataTags": "enabled"}},
  {"InstanceId": "i-3", "Operator": {"Managed": true}}]}],
"Fleets": [{"FleetId": "fleet-1", "Type": "instant"}], "AutoScalingGroups": [{"AutoScalingGroupName": "g"}]}
{"nodegroup": {"clusterName": "a", "nodegroupName": "pool", "createdAt": 1.5, "tags": {"Team": "x"}}}`

func load(text string) (*Account, error) {
	return loadFrom(strings.NewReader(text), nil, "-")
}

// loadFrom returns the first account of the paths.
func loadFrom(stdin io.Reader, notice func(string), paths ...string) (*Account, error) {
	accounts, err := Load(context.Background(), math.MaxInt, stdin, notice, paths...)
	if err != nil {
		return nil, err
	}
	return accounts[0], nil
}

func saved(t *testing.T, a *Account) string {
	t.Helper()
	var b bytes.Buffer
	if err := a.State().Write(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func code[T any](_ T, err error) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return api.ErrorCode()
	}
	return fmt.Sprint(err)
}

func TestTheAccountRefusesWhatAWSRefuses(t *testing.T) {
	a, err := load(sample)
	if err != nil {
		t.Fatal(err)
	}
	before, ctx := saved(t, a), t.Context()
	create := func(ids []string, keys ...string) string {
		in := &ec2.CreateTagsInput{Resources: ids}
		for _, key := range keys {
			in.Tags = append(in.Tags, types.Tag{Key: &key})
		}
		return code(ec2.NewFromConfig(a.Config()).CreateTags(ctx, in))
	}
	fifty := strings.Split("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWX", "")
	groupTag := astypes.Tag{ResourceId: aws.String("g"), Key: aws.String("K")}
	for i, c := range []struct{ want, got string }{
		{"InvalidInstanceID.NotFound", create([]string{"i-1", "i-9"}, "K")},
		{"InvalidVolume.NotFound", create([]string{"i-1", "vol-9"}, "K")},
		{"InvalidID", create([]string{"x"}, "K")},
		{"InvalidParameterValue", create(slices.Repeat([]string{"i-1"}, 1001), "K")},
		{"InvalidParameterValue", create([]string{"i-1"}, "aws:x")},
		{"InvalidParameterValue", create([]string{"i-1"}, strings.Repeat("k", 129))},
		{"InvalidParameterValue", create([]string{"i-1", "i-2"}, "a/b")},
		{"TagLimitExceeded", create([]string{"i-2", "i-1"}, fifty...)},
		{"InvalidInstanceID.NotFound", code(ec2.NewFromConfig(a.Config()).DescribeInstances(ctx, &ec2.DescribeInstancesInput{InstanceIds: []string{"i-1", "i-9"}}))},
		{"FilterLimitExceeded", code(ec2.NewFromConfig(a.Config()).DescribeInstances(ctx, &ec2.DescribeInstancesInput{Filters: []types.Filter{{Values: make([]string, 201)}}}))},
		{"InvalidFleetId.NotFound", code(ec2.NewFromConfig(a.Config()).DescribeFleets(ctx, &ec2.DescribeFleetsInput{FleetIds: []string{"fleet-9"}}))},
		{"ValidationError", code(autoscaling.NewFromConfig(a.Config()).DescribeAutoScalingGroups(ctx, &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: make([]string, 51)}))},
		{"ValidationError", code(autoscaling.NewFromConfig(a.Config()).CreateOrUpdateTags(ctx, &autoscaling.CreateOrUpdateTagsInput{Tags: slices.Repeat([]astypes.Tag{groupTag}, 26)}))},
	} {
		if c.want != c.got {
			t.Errorf("case %d: got %s, want %s", i, c.got, c.want)
		}
	}
	if saved(t, a) != before {
		t.Error("a refused call changed the account")
	}
}

func TestDescriptionsShowWhatAWSShows(t *testing.T) {
	a, _ := load(sample)
	for _, c := range []struct {
		in   ec2.DescribeInstancesInput
		want int
	}{
		{ec2.DescribeInstancesInput{InstanceIds: []string{}}, 2},
		{ec2.DescribeInstancesInput{IncludeManagedResources: aws.Bool(true)}, 3},
		{ec2.DescribeInstancesInput{Filters: []types.Filter{{Name: aws.String("instance-id"), Values: []string{"i-1", "i-9"}}}}, 1},
		{ec2.DescribeInstancesInput{Filters: []types.Filter{{Name: aws.String("instance-id"), Values: []string{"i-?"}}}}, 2},
	} {
		if out, err := ec2.NewFromConfig(a.Config()).DescribeInstances(t.Context(), &c.in); err != nil || len(out.Reservations[0].Instances) != c.want {
			t.Errorf("%+v: got %+v and %v, want %d", c.in, out, err, c.want)
		}
	}
	if out, err := ec2.NewFromConfig(a.Config()).DescribeFleets(t.Context(), &ec2.DescribeFleetsInput{}); err != nil || len(out.Fleets) > 0 {
		t.Errorf("an instant fleet is listed: %v", err)
	}
}

func TestASavedStateKeepsWhatWasLoaded(t *testing.T) {
	a, _ := load(sample)
	out := saved(t, a)
	for _, want := range []string{`"m7g.large"`, `"Value": ""`, `"2026-01-15T09:00:00.5Z"`, `"Team": "x"`, `"eu-west-1"`} {
		if !strings.Contains(out, want) {
			t.Errorf("%s is lost from %s", want, out)
		}
	}
}

func TestBadStateFilesNameThePlaceAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "stdin: the file is empty",
		"{\n\"Volumes\": [":                   "stdin:2:13: the file is truncated",
		"{\"Volumes\": [\n{\"Size\": true}]}": "stdin:2:10: /Volumes/0/Size is not",
		`{"detail-type": "x"}`:                "stdin:1:1: not a state file",
		`[]`:                                  "not a state file",
		"Reservations:\n- Instances: []\n":    "--output json",
		"nodegroup:\n  clusterName: a\n":      "--output json",
		"VOLUMES\tus-east-1a\t80\n":           "--output json",
		"111122223333\tr-1\n":                 "--output json",
		"-------\n| Volumes |\n":              "--output json",
		"{\x00}\x00":                          "UTF-16 with a byte order mark",
		"{\"Volumes\": [\n{\"VolumeId\": \"Zo\xeb\"}]}":            "stdin:2:17: not valid JSON: invalid UTF-8",
		`{"Volumes": [{"VolumeId": "v", "Tags": [], "Tags": []}]}`: "duplicate",
		`{"Volumes": {}}`:               "/Volumes is not what",
		`{"Volumes": [], "version": 2}`: "unknown version 2",
		`{"Volumes": [], "Account": 1}`: "/Account is not a string",
		`null`:                          "not a state file",
		`{"version": 2, "Volumes": []}`: "unknown version 2",
		`{"Volumes": [{}]}`:             "has no VolumeId",
		`{"Volumes": [{"VolumeId": "v"}, {"VolumeId": "v"}]}`: "listed twice",
	} {
		if _, err := load(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzState(f *testing.F) {
	f.Add(sample)
	f.Add(`{"Volumes": [{"VolumeId": "vol-1", "Tags": [{}], "Attachments": [null]}], "AccountLevel": {}}`)
	f.Fuzz(func(t *testing.T, text string) {
		a, err := load(text)
		if err != nil {
			return
		}
		if _, _, err := cloud.NewRegion(a.Config()).ReadAll(t.Context(), resource.Place{Account: ""}); err != nil {
			t.Fatalf("the account cannot be read: %v", err)
		}
		first := saved(t, a)
		if b, err := load(first); err != nil || saved(t, b) != first {
			t.Fatalf("%s does not load as it was saved: %v", first, err)
		}
	})
}
