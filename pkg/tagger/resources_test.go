package tagger_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
)

const serviceOfA = "kubernetes.io/cluster/a=owned kubernetes.io/service-name=shop/web"

func TestALaunchOf1000NodesWithTheirInterfacesTakes20Calls(t *testing.T) {
	b := nodes(1000)
	var ids []string
	for n := range 1000 {
		ids = append(ids, b.Interface(n, nil))
	}
	stranger := b.Address(1000, nil)
	a := b.Build()
	run(t, a, everyKindOn, launch(1000))
	calls, total := a.Calls()
	equal(t, "calls, less the one that labels the group", 20, total-calls["autoscaling:CreateOrUpdateTags"])
	all := a.Tags()
	for _, id := range ids {
		equal(t, id, set("Team=web"), all[id])
	}
	equal(t, "another instance's address", resource.Tags{}, all[stranger])
}

func TestAQuietSweepReadsEachThingOnce(t *testing.T) {
	const have = "kubernetes.io/cluster/a=owned Team=web"
	b := new(awstest.Builder).Nodes("g", "a", 0, 2000, have)
	for n := range 2000 {
		b.Interface(n, set("Team=web"))
		b.Snapshot(n, volume(n), set("Team=web"))
		b.Snapshot(2000+n, volume(5000+n), set(have)) // its volume is gone
	}
	a := b.Build()
	r := run(t, a, "{cloudLabels: {Team: web}, resources: [snapshots, network-interfaces, persistent-volumes]}", everything)
	calls, _ := a.Calls()
	equal(t, "examined", 10000, r.Summary.Examined)
	equal(t, "calls", map[string]int{
		"autoscaling:DescribeAutoScalingGroups": 1, "ec2:DescribeInstances": 2, "ec2:DescribeVolumes": 4, "ec2:DescribeSnapshots": 4, "ec2:DescribeNetworkInterfaces": 2,
	}, calls)
}

func TestABalancerThatIsGoneCostsOnlyItself(t *testing.T) {
	var b awstest.Builder
	gone := awstest.Naming(resource.LoadBalancer, "deleted")
	var living event.Targets
	for n := range 30 {
		living.AddQueries(resource.LoadBalancer, resource.ByID, b.ClassicBalancer(n, set(serviceOfA)))
	}
	a := b.Build()
	r, retries := runBatch(t.Context(), newTagger(t, a, everyKindOn), gone, living)
	equal(t, "written", 30, r.Summary.Written)
	equal(t, "retries", []tagger.Retry{tagger.Waiting, tagger.Done}, retries)
}

func TestACopysVolumeIsNotItsOwner(t *testing.T) {
	b := nodes(1)
	copied := b.Snapshot(0, volume(0), nil)
	b.Snapshots[0].Description = aws.String("[Copied snap-0000000a from eu-west-1]")
	public := b.Snapshot(1, volume(0), nil)
	b.Snapshots[1].OwnerAlias = aws.String("amazon")
	a := b.Build()
	run(t, a, everyKindOn, everything)
	equal(t, "their tags", []resource.Tags{{}, {}}, []resource.Tags{a.Tags()[copied], a.Tags()[public]})
}

func TestAnOwnerThatOptsOutDuringASweepIsRespected(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := nodes(2)
		interfaces, snapshots := []string{b.Interface(0, nil), b.Interface(1, nil)}, []string{b.Snapshot(0, volume(0), nil), b.Snapshot(1, volume(1), nil)}
		a := b.Build()
		a.Before = func(_ context.Context, c awstest.Call) error {
			if c.Action == "ec2:DescribeSnapshots" {
				a.SetTags(instance(1), set("clustertag:ignore=true"))
				time.Sleep(3 * time.Second)
			}
			if c.Action == "ec2:DescribeVolumes" {
				time.Sleep(2 * time.Second)
			}
			return nil
		}
		run(t, a, everyKindOn, everything)
		for _, ids := range [][]string{interfaces, snapshots} {
			equal(t, fmt.Sprint(ids), []resource.Tags{set("Team=web"), {}}, []resource.Tags{a.Tags()[ids[0]], a.Tags()[ids[1]]})
		}
	})
}
