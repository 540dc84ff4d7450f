package main

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/clustertag/clustertag/internal/awstest"
)

// everyRead makes a snapshot need each of its reads.
const everyRead = `{"Account": "111122223333", "Region": "us-east-1",
"Reservations": [{"Instances": [
  {"InstanceId": "i-00000001", "InstanceType": "m7i.large", "Tags": [{"Key": "aws:autoscaling:groupName", "Value": "g"}]},
  {"InstanceId": "i-00000002", "InstanceType": "m7i.large", "InstanceLifecycle": "spot"}]}],
"AutoScalingGroups": [{"AutoScalingGroupName": "g", "LaunchTemplate": {"LaunchTemplateId": "lt-1", "Version": "$Latest"},
  "Tags": [{"Key": "eks:cluster-name", "Value": "a"}, {"Key": "eks:nodegroup-name", "Value": "pool"}, {"Key": "kubernetes.io/cluster/a", "Value": "owned"}]}],
"LaunchTemplateVersions": [{"LaunchTemplateId": "lt-1", "LaunchTemplateData": {"UserData": "secret", "MetadataOptions": {"InstanceMetadataTags": "enabled"}}}],
"Nodegroups": [{"clusterName": "a", "nodegroupName": "pool", "tags": {"Team": "pool"}}],
"Clusters": [{"name": "a", "tags": {"Team": "cluster"}}],
"TargetGroups": [{"TargetGroupArn": "arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/web/1"}]}`

func runOnState(t *testing.T, state string, args ...string) (stdout string, exitCode int) {
	t.Helper()
	var out, notices strings.Builder
	a := &app{stdin: strings.NewReader(""), stdout: &out, stderr: &notices}
	exitCode = a.run(t.Context(), append(args, "--state", awstest.File(t, "state.json", state)))
	return out.String(), exitCode
}

func unreadActions(t *testing.T, snapshot string) []string {
	t.Helper()
	var file struct{ UnreadActions []string }
	if err := json.Unmarshal([]byte(snapshot), &file); err != nil {
		t.Fatal(err)
	}
	return file.UnreadActions
}

func TestASnapshotRecordsEachDeniedRead(t *testing.T) {
	for _, action := range []string{
		"ec2:DescribeAddresses", "ec2:DescribeLaunchTemplateVersions", "ec2:DescribeNetworkInterfaces", "ec2:DescribeSecurityGroups",
		"ec2:DescribeSnapshots", "ec2:DescribeSpotPriceHistory", "ec2:GetInstanceMetadataDefaults",
		"eks:DescribeCluster", "eks:DescribeNodegroup", "eks:ListClusters", "organizations:ListTagsForResource", "pricing:GetProducts",
		"elasticloadbalancing:DescribeLoadBalancers", "elasticloadbalancing:DescribeTags",
		"elasticloadbalancing:DescribeTargetGroups", "elasticloadbalancing:DescribeTargetHealth",
	} {
		want := []string{action}
		if action == "eks:ListClusters" {
			want = []string{"eks:DescribeCluster", action}
		}
		snapshot, exitCode := runOnState(t, everyRead, "snapshot", "--deny", action)
		if got := unreadActions(t, snapshot); exitCode != 0 || !slices.Equal(got, want) {
			t.Errorf("without %s: exit code %d and the unread actions %v", action, exitCode, got)
		}
	}
}

func TestASnapshotFailsIfItCannotListNodes(t *testing.T) {
	for _, action := range []string{"ec2:DescribeInstances", "ec2:DescribeVolumes", "autoscaling:DescribeAutoScalingGroups", "ec2:DescribeFleets"} {
		if snapshot, exitCode := runOnState(t, everyRead, "snapshot", "--deny", action); exitCode != 1 || snapshot != "" {
			t.Errorf("without %s: exit code %d and %s", action, exitCode, snapshot)
		}
	}
}

func TestANodeGroupThatASnapshotCouldNotReadHoldsItsLabelsBack(t *testing.T) {
	sweep := []string{"sweep", "--inherit", "Team", "--inherit-from", "cluster"}
	whole, _ := runOnState(t, everyRead, "snapshot")
	preview, _ := runOnState(t, whole, sweep...)
	mustContain(t, preview, "Team = pool")

	partial, _ := runOnState(t, everyRead, "snapshot", "--deny", "eks:DescribeNodegroup")
	preview, _ = runOnState(t, partial, sweep...)
	mustContain(t, preview, "eks:DescribeNodegroup is denied")
	if strings.Contains(preview, "Team =") {
		t.Errorf("a value is planned:\n%s", preview)
	}
}

func TestWhatDoesNotExistIsNotUnread(t *testing.T) {
	dangling := strings.NewReplacer(`"nodegroupName": "pool"`, `"nodegroupName": "other"`, `"lt-1", "Version"`, `"lt-2", "Version"`).Replace(everyRead)
	snapshot, _ := runOnState(t, dangling, "snapshot")
	if got := unreadActions(t, snapshot); len(got) > 0 {
		t.Errorf("unread: %v", got)
	}
}

func TestASnapshotLeavesUserDataOut(t *testing.T) {
	if snapshot, _ := runOnState(t, everyRead, "snapshot"); strings.Contains(snapshot, "secret") || !strings.Contains(snapshot, "enabled") {
		t.Errorf("got %s", snapshot)
	}
}
