//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/clustertag/clustertag/internal/awstest"
)

func TestReplayWritesOnlyWithYesAndOnlyInTheEventsAccount(t *testing.T) {
	scenario(t, func() {
		a := enter("222222222222", "eu-west-1")
		node := a.runInstance(owned)
		event := awstest.File(t, "e.json", a.RunInstances(node))
		a.gains(t, nil, func() {
			stdout, _ := clustertag(t, 2, "replay", event, "--yes", "--detailed-exitcode")
			contains(t, stdout, "foreign-account")
			clustertag(t, 0, "replay", event, "--role-name", "admin")
			journal := filepath.Join(t.TempDir(), "journal")
			clustertag(t, 0, "replay", event, "--role-name", "admin", "--yes", "--journal", journal)
			stdout, _ = clustertag(t, 0, "undo", journal, "--role-name", "admin", "--yes")
			contains(t, stdout, "1 written")
		})
		a.gains(t, map[string]string{a.root(node): owned}, func() {
			_, stderr := clustertag(t, 0, "replay", event, "--role-name", "admin", "--yes", "--detailed-exitcode")
			contains(t, stderr, "222222222222 in eu-west-1")
		})
	})
}

func TestSweepAgainAndUndo(t *testing.T) {
	scenario(t, func() {
		a := home()
		node, edited := a.managedNodegroup(), a.runInstance(owned)
		a.runInstance("Name=database")
		a.createFleetOf("maintain", owned)
		sweep := []string{"sweep", "--config", "../examples/terraform-eks.yaml", "--tag-fleets", "--cloud-labels", "K=v", "--output", "json"}

		state, _ := clustertag(t, 0, "snapshot")
		online, _ := clustertag(t, 0, sweep...)
		offline, _ := clustertag(t, 0, append(sweep, "--state", awstest.File(t, "state.json", state))...)
		contains(t, online, `"Team": "ml"`)
		equal(t, "the snapshot's plan", online, offline)

		a.gains(t, map[string]string{edited: "K=edited"}, func() {
			written, _ := clustertag(t, 0, append(sweep, "--yes")...)
			equal(t, "the root volume", awstest.Tags(owned+" K=v Team=ml"), a.tags()[a.root(node)])
			again, _ := clustertag(t, 0, append(sweep, "--yes", "--detailed-exitcode")...)
			contains(t, again, `"changes": []`)

			must(a.ec2.CreateTags(ctx, &ec2.CreateTagsInput{Resources: []string{edited}, Tags: awstest.EC2Tags(awstest.Tags("K=edited"))}))
			stdout, _ := clustertag(t, 0, "undo", awstest.File(t, "written.json", written), "--yes")
			contains(t, stdout, "edited: "+edited)
		})
	})
}

func TestSweepGoesOnPastAnAccountThatFails(t *testing.T) {
	scenario(t, func() {
		member := organization()[1]
		node := member.runInstance(owned)
		member.gains(t, map[string]string{member.root(node): owned}, func() {
			stdout, _ := clustertag(t, 0, "sweep", "--accounts", "333333333333,"+member.Account, "--regions", "us-east-1,eu-west-1",
				"--role-name", "admin", "--yes", "--endpoint-url", refusing(t, "Action=AssumeRole", "333333333333"))
			contains(t, stdout, "denied: 333333333333")
		})
		stdout, _ := clustertag(t, 0, "list", "--organization", "--role-name", "admin")
		contains(t, stdout, "Cluster prod ("+member.Account+", us-east-1): 3 of 3")
	})
}

func TestCoverageOfAnOrganizationWithoutPrices(t *testing.T) {
	scenario(t, func() {
		accounts := organization()
		accounts[0].runInstance(owned + " Team=web")
		accounts[1].runInstance(owned)
		args := []string{"coverage", "--organization", "--role-name", "admin", "--cloud-labels", "Team=web"}
		accounts[1].gains(t, nil, func() {
			stdout, _ := clustertag(t, 0, append(args, "--output", "json")...)
			contains(t, regexp.MustCompile(`\s+`).ReplaceAllString(stdout, " "), `"accountsCovered": 2`, `"accountName": "member"`,
				`"total": { "resources": 6, "complete": 1, "unpriced": 4, "monthly": null, "unallocated": null`, "pricing:GetProducts failed")
		})
		stdout, _ := clustertag(t, 0, append(args, "--output", "html", "--endpoint-url", refusing(t, "Action=AssumeRole", accounts[1].Account))...)
		contains(t, stdout, "1 of 2 accounts", "anything in 1 place ("+accounts[1].Account, "Could not read prices in 1 place")
	})
}

func TestAllRegionsFindsANodeElsewhere(t *testing.T) {
	scenario(t, func() {
		a := enter(motoAccount, "ap-south-1")
		node := a.runInstance(owned)
		a.gains(t, map[string]string{a.root(node): owned}, func() { clustertag(t, 0, "sweep", "--all-regions", "--yes") })
	})
}

func TestDoctorFindsWhatIsMissing(t *testing.T) {
	scenario(t, func() {
		a := home()
		doctor := func(code int, args ...string) string {
			stdout, _ := clustertag(t, code, append([]string{"doctor"}, args...)...)
			return regexp.MustCompile(" +").ReplaceAllString(stdout, " ")
		}
		contains(t, doctor(1, "--endpoint-url", refusing(t, "Action=CreateTags")),
			"ok credentials", "ok ec2:DescribeInstances", "failed ec2:CreateTags", "failed role", "failed trail", "infra/trail.yaml", "failed rules")

		roles, role := iam.NewFromConfig(a.sdk), aws.String("tagger")
		must(roles.CreateRole(ctx, &iam.CreateRoleInput{RoleName: role, Path: aws.String("/clustertag/tagger/"), AssumeRolePolicyDocument: aws.String("{}")}))
		condition, _ := clustertag(t, 0, "keys", "--format", "iam", "--cloud-labels", "Team=x")
		must(roles.PutRolePolicy(ctx, &iam.PutRolePolicyInput{RoleName: role, PolicyName: role, PolicyDocument: aws.String(fmt.Sprintf(`{"Version": "2012-10-17", "Statement": [
			{"Effect": "Allow", "Action": ["ec2:Describe*", "autoscaling:Describe*"], "Resource": "*"},
			{"Effect": "Allow", "Action": "ec2:CreateTags", "Resource": "*", "Condition": %s}]}`, condition))}))
		rules := eventbridge.NewFromConfig(a.sdk)
		must(rules.PutRule(ctx, &eventbridge.PutRuleInput{
			Name: role, Description: aws.String("clustertag - launches and disks"),
			EventPattern: aws.String(`{"detail": {"eventName": ["RunInstances", "CreateFleet", "CreateAutoScalingGroup", "DetachVolume", "ModifyInstanceAttribute", "CreateReplaceRootVolumeTask"]}}`),
		}))
		must(rules.PutTargets(ctx, &eventbridge.PutTargetsInput{Rule: role, Targets: []types.Target{{Id: role, Arn: aws.String("arn:aws:sqs:us-east-1:" + motoAccount + ":events")}}}))
		request(http.MethodPut, moto+"/trail-bucket", "")
		trails := cloudtrail.NewFromConfig(a.sdk)
		must(trails.CreateTrail(ctx, &cloudtrail.CreateTrailInput{Name: aws.String("trail"), S3BucketName: aws.String("trail-bucket")}))
		contains(t, doctor(1, "--cloud-labels", "Team=x,Other=y"), "failed trail", "ok rules", "tagger does not admit the key Other\n")

		must(trails.StartLogging(ctx, &cloudtrail.StartLoggingInput{Name: aws.String("trail")}))
		// moto has no ListCostAllocationTags or DescribeEffectivePolicy.
		contains(t, doctor(0, "--cloud-labels", "Team=x"), "ok role", "ok trail", "unknown cost allocation tags", "unknown function", "unknown tag policy", "0 failed, 3 unknown")
	})
}
