package doctor

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/resource"
)

// checkPolicy checks a role that has these statements, and returns its status and message.
func checkPolicy(t *testing.T, statements, configFile string) string {
	var list oneOrMany[statement]
	if err := json.Unmarshal([]byte("["+statements+"]"), &list); err != nil {
		t.Fatal(err)
	}
	cfg := awstest.Config(t, configFile)
	c := checkRole("R", list, &cfg, resource.Place{Account: awstest.AccountID, Region: awstest.Region})
	return string(c.Status) + ": " + c.Message
}

const roleIsFine = "ok: R admits the configuration's actions and keys"

func TestARoleMustAdmitEachActionAndKey(t *testing.T) {
	const statements = `
		{"Effect": "Allow", "Action": ["ec2:Describe*", "autoscaling:DescribeAutoScalingGroups"], "Resource": "*"},
		{"Effect": "Allow", "Action": "ec2:CreateTags", "Resource": ["arn:aws:ec2:*:*:instance/*", "arn:aws:ec2:*:*:volume/*"],
		 "Condition": {"ForAllValues:StringLike": {"aws:TagKeys": ["kubernetes.io/cluster/*", "KubernetesCluster", "clustertag:written", "team/a", "a?b"]}, "Null": {"aws:TagKeys": false}}}`
	for file, want := range map[string]string{
		`cloudLabels: {"a,b": x, team/a: x}`:                           roleIsFine,
		`inherit: ["team/*"]`:                                          "failed: R does not admit eks:DescribeNodegroup, the key team/*",
		"{tagGroups: true, tagFleets: true, cloudLabels: {team/a: x}}": "failed: R does not admit ec2:CreateTags on fleets, autoscaling:CreateOrUpdateTags",
	} {
		if got := checkPolicy(t, statements, file); got != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
}

func TestARoleMustAllowTaggingEachKindThatIsOn(t *testing.T) {
	for resources, want := range map[string]string{
		`"arn:aws:ec2:*", "arn:*:autoscaling:*:*:autoScalingGroup:*:autoScalingGroupName/prod-*"`: roleIsFine,
		`"arn:aws:ec2:*:*:instance/i-*"`: "failed: R does not admit ec2:CreateTags on volumes, autoscaling:CreateOrUpdateTags",
	} {
		statements := `{"Effect": "Allow", "Action": "*:Describe*", "Resource": "*"}, {"Effect": "Allow", "Action": "*", "Resource": [` + resources + `]}`
		if got := checkPolicy(t, statements, "tagGroups: true"); got != want {
			t.Errorf("%s: got %q, want %q", resources, got, want)
		}
	}
}

func TestADenyBeatsAnAllow(t *testing.T) {
	const (
		denies    = "failed: R has a Deny statement for "
		mayDeny   = "unknown: R has a Deny statement that may apply to "
		write     = `"Action": "ec2:CreateTags", `
		condition = write + `"Resource": "*", "Condition": `
	)
	for _, c := range []struct{ deny, want string }{
		{`"Action": "s3:*", "Resource": "*"`, roleIsFine},
		{`"Action": "eks:*", "Resource": "*"`, denies + "eks:DescribeNodegroup"},
		{`"Action": "EC2:createtag?", "Resource": "*"`, denies + "ec2:CreateTags"},
		{`"NotAction": ["ec2:*", "eks:*"], "Resource": "*"`, denies + "autoscaling:DescribeAutoScalingGroups"},
		{`"Action": "*", "Resource": "arn:aws:s3:::*"`, roleIsFine},
		{`"Action": "eks:*", "Resource": "arn:aws:eks:*:*:nodegroup/prod/*"`, mayDeny + "eks:DescribeNodegroup"},
		{write + `"Resource": "arn:aws:ec2:*:*:volume/*"`, denies + "ec2:CreateTags on volumes"},
		{write + `"Resource": "arn:aws:ec2:us-east-1:*"`, denies + "ec2:CreateTags"},
		{write + `"Resource": ["arn:aws:ec2:eu-west-1:*:*", "arn:aws:ec2:*:*:subnet/*"]`, roleIsFine},
		{write + `"Resource": "arn:aws:ec2:*:*:instance/i-0a1b2c3d"`, mayDeny + "ec2:CreateTags on instances"},
		{write + `"NotResource": "arn:aws:ec2:*:*:instance/*"`, denies + "ec2:CreateTags on volumes"},
		{condition + `{"ForAnyValue:StringEquals": {"aws:TagKeys": "Team"}}`, denies + "the key Team"},
		{condition + `{"ForAnyValue:StringEquals": {"aws:TagKeys": ["team", "T*"]}}`, roleIsFine},
		{condition + `{"ForAnyValue:StringEqualsIgnoreCase": {"aws:tagkeys": "team"}}`, denies + "the key Team"},
		{condition + `{"ForAnyValue:StringLike": {"aws:TagKeys": "cost/secret-*"}}`, mayDeny + "the key cost/*"},
		{condition + `{"ForAnyValue:StringNotLike": {"aws:TagKeys": ["kubernetes.io/*", "clustertag:*", "cost/*", "Team"]}}`, denies + "the key KubernetesCluster"},
		{condition + `{"Null": {"aws:TagKeys": "true"}}`, roleIsFine},
		{condition + `{"StringEquals": {"aws:ResourceTag/Env": "prod"}}`, mayDeny + "ec2:CreateTags"},
		{`"Action": "*", "Resource": "*", "Condition": {"ForAnyValue:StringLike": {"aws:TagKeys": "Team"}}`, denies + "the key Team"},
	} {
		statements := `{"Effect": "Allow", "Action": "*", "Resource": "*"}, {"Effect": "Deny", ` + c.deny + "}"
		if got := checkPolicy(t, statements, `{cloudLabels: {Team: x}, inherit: ["cost/*"]}`); got != c.want {
			t.Errorf("%s:\n got %q\nwant %q", c.deny, got, c.want)
		}
	}
}

func TestADenyOfWhatTheRulesNeverWriteIsFine(t *testing.T) {
	const statements = `{"Effect": "Allow", "Action": "*", "Resource": "*"},
		{"Effect": "Deny", "Action": "autoscaling:CreateOrUpdateTags", "Resource": "*", "Condition": {"ForAnyValue:StringLike": {"aws:TagKeys": "KubernetesCluster"}}},
		{"Effect": "Deny", "Action": "ec2:CreateTags", "Resource": "arn:aws:ec2:*:*:%s/*",
		 "Condition": {"ForAnyValue:StringLike": {"aws:TagKeys": ["kubernetes.io/cluster/*", "KubernetesCluster"]}}}`
	for resource, want := range map[string]string{"fleet": roleIsFine, "volume": "failed: R has a Deny statement for the key KubernetesCluster, the key kubernetes.io/cluster/*"} {
		if got := checkPolicy(t, fmt.Sprintf(statements, resource), `{tagGroups: true, tagFleets: true, inherit: ["*"]}`); got != want {
			t.Errorf("%s:\n got %q\nwant %q", resource, got, want)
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
