package doctor

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"

	"github.com/clustertag/clustertag/internal/awstest"
)

func TestARoleMustAdmitEachActionAndKey(t *testing.T) {
	var statements oneOrMany[statement]
	if err := json.Unmarshal([]byte(`[
		{"Effect": "Allow", "Action": ["ec2:Describe*", "autoscaling:DescribeAutoScalingGroups"], "Resource": "*"},
		{"Effect": "Deny", "Action": "eks:*", "Resource": "*"},
		{"Effect": "Allow", "Action": "ec2:CreateTags", "Resource": ["arn:aws:ec2:*:*:instance/*", "arn:aws:ec2:*:*:volume/*"],
		 "Condition": {"ForAllValues:StringLike": {"aws:TagKeys": ["kubernetes.io/cluster/*", "KubernetesCluster", "team/a", "a?b"]}}}]`), &statements); err != nil {
		t.Fatal(err)
	}
	for file, want := range map[string][]string{
		`cloudLabels: {"a,b": x, team/a: x}`: nil,
		`inherit: ["team/*"]`:                {"eks:DescribeNodegroup", "the key team/*"},
		"{tagGroups: true, tagFleets: true}": {"autoscaling:CreateOrUpdateTags", "ec2:CreateTags on fleets"},
	} {
		if cfg := awstest.Config(t, file); !slices.Equal(notAllowed(statements, &cfg), want) {
			t.Errorf("%s: got %v, want %v", file, notAllowed(statements, &cfg), want)
		}
	}
}

func TestARoleMustAllowTaggingEachKindThatIsOn(t *testing.T) {
	cfg := awstest.Config(t, "tagGroups: true")
	for resources, want := range map[string][]string{
		"*": nil,
		"arn:aws:ec2:* arn:*:autoscaling:*:*:autoScalingGroup:*:autoScalingGroupName/prod-*": nil,
		"arn:aws:ec2:*:*:instance/i-*": {"ec2:CreateTags on volumes", "autoscaling:CreateOrUpdateTags on groups"},
	} {
		statements := []statement{{Effect: "Allow", Action: []string{"*"}, Resource: strings.Fields(resources)}}
		if got := notAllowed(statements, &cfg); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", resources, got, want)
		}
	}
}

func TestATrailMustLogWriteCalls(t *testing.T) {
	const management = `{"Field": "eventCategory", "Equals": ["Management"]}`
	for selectors, want := range map[string]bool{
		`{"EventSelectors": [{"ReadWriteType": "WriteOnly"}]}`:                                                              true,
		`{"EventSelectors": [{"ReadWriteType": "ReadOnly"}]}`:                                                               false,
		`{"EventSelectors": [{"IncludeManagementEvents": false}]}`:                                                          false,
		`{"AdvancedEventSelectors": [{"FieldSelectors": [` + management + `]}]}`:                                            true,
		`{"AdvancedEventSelectors": [{"FieldSelectors": [{"Field": "eventCategory", "Equals": ["Data"]}]}]}`:                false,
		`{"AdvancedEventSelectors": [{"FieldSelectors": [` + management + `, {"Field": "readOnly", "Equals": ["true"]}]}]}`: false,
	} {
		var out cloudtrail.GetEventSelectorsOutput
		if err := json.Unmarshal([]byte(selectors), &out); err != nil || logsWrites(&out) != want {
			t.Errorf("%s: want %t (%v)", selectors, want, err)
		}
	}
}
