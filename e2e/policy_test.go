//go:build e2e

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/clustertag/clustertag/internal/awstest"
)

func withExample(t *testing.T, name string, env ...string) function {
	return deploy(t, "tagger", moto, append(env, "CLUSTERTAG_CONFIG="+must(filepath.Abs("../examples/"+name+".yaml")))...)
}

func TestAsKops(t *testing.T) {
	scenario(t, func() {
		a, f := home(), withExample(t, "kops", "CLUSTERTAG_MASTER_CLOUD_LABELS=Owner=loses,Query=a=b,Empty=")
		master, node := a.runInstance(owned+" k8s.io/role/master=1"), a.runInstance(owned)
		const control, worker = " Owner=platform Tier=control Query=a=b Empty=", " Owner=platform Tier=worker"
		a.gains(t, map[string]string{master: control, a.root(master): owned + control, node: worker, a.root(node): owned + worker},
			func() { f.invoke(a.RunInstances(master, node)) })
	})
}

func TestAsPulumi(t *testing.T) {
	scenario(t, func() {
		a, f := home(), withExample(t, "pulumi")
		named, nameless := a.runInstance(owned+" Name=mine"), a.runInstance(owned)
		a.gains(t, map[string]string{a.root(named): owned + " Name=mine", nameless: "Name=prod-worker", a.root(nameless): owned + " Name=prod-worker"},
			func() { f.invoke(a.RunInstances(named, nameless)) })
	})
}

const templateLabel = "k8s.io/cluster-autoscaler/node-template/label/gpu=true"

// managedNodegroup makes a node group and, as moto does not, the group behind it.
func (a *account) managedNodegroup() (instance string) {
	client, role := eks.NewFromConfig(a.sdk), aws.String("arn:aws:iam::"+a.Account+":role/eks")
	must(client.CreateCluster(ctx, &eks.CreateClusterInput{Name: aws.String("prod"), RoleArn: role, ResourcesVpcConfig: &ekstypes.VpcConfigRequest{}}))
	must(client.CreateNodegroup(ctx, &eks.CreateNodegroupInput{
		ClusterName: aws.String("prod"), NodegroupName: aws.String("gpu"), NodeRole: role, Subnets: []string{"subnet-1"}, Tags: awstest.Tags("Team=ml " + templateLabel),
	}))
	return a.createGroup("eks-gpu", owned+" eks:cluster-name=prod eks:nodegroup-name=gpu Team=old")
}

func TestAsTheTerraformModule(t *testing.T) {
	scenario(t, func() {
		a, f := home(), withExample(t, "terraform-eks")
		node := a.managedNodegroup()
		a.gains(t, map[string]string{
			"eks-gpu": "Team=ml k8s.io/cluster-autoscaler/enabled=true k8s.io/cluster-autoscaler/prod=owned " + templateLabel,
			node:      owned + " Team=ml", a.root(node): owned + " Team=ml",
		}, func() { contains(t, f.invoke(a.TagNodegroup("prod", "gpu")), `"previous":{"Team":"old"}`) })
		contains(t, f.invoke(a.TagGroup("eks-gpu")), `"changes":[]`)
	})
}

func TestAsEscalator(t *testing.T) {
	scenario(t, func() {
		a, f := home(), withExample(t, "escalator")
		inGroup := a.createGroup("nodes", owned)
		fleet, inFleet := a.createFleet(owned + " ScaledBy=hand")
		const enabled = " k8s.io/atlassian-escalator/enabled=true"
		const labels = enabled + " ScaledBy=escalator"
		a.gains(t, map[string]string{
			"nodes": labels, inGroup: owned + labels, a.root(inGroup): owned + labels, fleet: enabled, inFleet: owned + labels, a.root(inFleet): owned + labels,
		}, func() { f.invoke(awstest.Batch(a.CreateGroup("nodes"), a.CreateFleet(fleet, inFleet))) })
		for _, tag := range a.group("nodes").Tags {
			equal(t, *tag.Key+" propagates", *tag.Key == "ScaledBy", *tag.PropagateAtLaunch)
		}
	})
}
