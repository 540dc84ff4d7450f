package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/resource"
)

// These benchmarks give the tagger events.

func group(nodes int) *awstest.Builder {
	return new(awstest.Builder).Nodes("nodes", "prod", 0, nodes, "")
}

func groupOf1000() *awstest.Account { return group(1000).Build() }

func oneNode() *awstest.Account { return group(1).Build() }

func launch(first, nodes int) string {
	return awstest.Now().RunInstances(awstest.InstanceIDs(first, nodes)...)
}

func oneBatch(b *bench) {
	r := median(b.side(tagger, groupOf1000, awstest.Batch(launch(0, 1000))))
	b.show("one batch", r).limitCalls(13).limitMB(64)
	b.require("untagged resources", r.untagged, 0)
	for _, custodian := range b.showAlternatives("one batch", groupOf1000) {
		custodian.limit(r.cpuRatio(custodian.result), "of that CPU time for clustertag", 1)
		b.require("resources that Custodian left untagged", custodian.result.untagged, 0)
	}
}

func separateEvents(b *bench) {
	var events, batches []string
	for n := range 1000 {
		events = append(events, launch(n, 1))
	}
	for chunk := range slices.Chunk(events, 100) {
		batches = append(batches, awstest.Batch(chunk...))
	}
	r := median(b.side(tagger, groupOf1000, batches...))
	b.show("separate events, in batches of 100", r).limitCalls(40)
	b.require("untagged resources", r.untagged, 0)
	b.show("separate events: one at a time", median(b.side(bare, groupOf1000, events...))).withUntagged()
}

// expiredLaunch is the launch of 1,000 as an event that is past its retries.
func expiredLaunch() string {
	return awstest.Origin{Account: awstest.AccountID, Region: awstest.Region}.RunInstances(awstest.InstanceIDs(0, 1000)...)
}

func deadID(b *bench) {
	dead := awstest.InstanceID(617)
	account := func(message string) func() *awstest.Account {
		return func() *awstest.Account {
			a := groupOf1000()
			a.Before = func(_ context.Context, c awstest.Call) error {
				if slices.Contains(c.Resources, dead) {
					return awstest.Error("InvalidInstanceID.NotFound", message)
				}
				return nil
			}
			return a
		}
	}
	naming := account("The instance ID '" + dead + "' does not exist")
	named := median(b.side(tagger, naming, awstest.Batch(expiredLaunch())))
	unnamed := median(b.side(tagger, account("An ID does not exist"), awstest.Batch(expiredLaunch())))
	b.show("a dead id", named).limitCalls(14).withUntagged()
	b.show("a dead id that the error does not name", unnamed).limitCalls(33).withUntagged()
	b.require("untagged resources, with the dead id", max(named.untagged, unnamed.untagged), 1)
	b.showAlternatives("a dead id", naming)
}

// changedGroups changes the tags of 100 groups of 100 nodes. Each group has its own values for 10 keys that its nodes inherit.
func changedGroups(b *bench) {
	var account awstest.Builder
	var events []string
	for g := range 100 {
		name := fmt.Sprint("g", g)
		tags := numberedLabels(10, "value-of-"+name)
		tags[resource.ClusterKey("prod")] = resource.Owned
		account.Group(name, tags, awstest.InstanceIDs(100*g, 100)...)
		for n := range 100 {
			account.Node(100*g+n, resource.Tags{resource.GroupKey: name}, nil)
		}
		events = append(events, awstest.Now().TagGroup(name))
	}
	b.env = []string{"CLUSTERTAG_INHERIT=Key*"}
	r := b.side(tagger, account.Build, awstest.Batch(events...))()
	b.show("tag changes on 100 groups of 100 nodes, 10 keys", r).limitMB(tagger.mostMB())
	b.require("untagged resources and messages left", r.untagged+r.handedBack, 0)
}

// numberedLabels returns labels with the keys Key0, Key1 and so on.
func numberedLabels(count int, value string) resource.Tags {
	labels := resource.Tags{}
	for n := range count {
		labels[fmt.Sprint("Key", n)] = value
	}
	return labels
}

// labelAll has the function write the same labels on every node.
func (b *bench) labelAll(labels resource.Tags) {
	b.env = []string{"CLUSTERTAG_CLOUD_LABELS=" + labels.String()}
	b.labels = func(int) resource.Tags { return labels }
}

func coldStart(b *bench) { b.compareColdStarts("cold start", b.withoutConfiguration(), 1.25) }

func (b *bench) compareColdStarts(work string, configured *bench, mostRatio float64) {
	plain := b.withoutConfiguration()
	plain.env = []string{"SAME_CALLS=1"}
	ours, theirs := inTurns(51, configured.side(tagger, oneNode, launch(0, 1)), plain.side(bare, oneNode, launch(0, 1)))
	b.show(work, ours).limitCalls(4).limit(ours.cpuRatio(theirs), "times the bare function", mostRatio)
	b.require("untagged resources", ours.untagged+theirs.untagged, 0)
}

func zipSize(b *bench) {
	ours, theirs := b.zipMB(tagger), b.zipMB(bare)
	b.show(fmt.Sprintf("the zip for arm64, of %.1f MB", ours), result{}).limit(ours/theirs, "times the bare function", 1.25)
}

// zipMB returns the size of a function as it is deployed.
func (b *bench) zipMB(f function) float64 {
	folder := filepath.Join(b.dir, filepath.Base(f.source))
	buildFunction(f, "arm64", filepath.Join(folder, "bootstrap"))
	execute(exec.Command("go", "run", "./tools/zipdir", folder, folder+".zip"))
	return float64(must(os.Stat(folder+".zip")).Size()) / (1 << 20)
}
