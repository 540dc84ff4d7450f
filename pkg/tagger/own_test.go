package tagger_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/state"
	"github.com/clustertag/clustertag/pkg/tagger"
)

func ownKeys(a *awstest.Account, id string) string {
	return strings.Join(a.TagsWithRecords()[id].Own().Keys(), " ")
}

func valuesOf(a *awstest.Account, key string, ids ...string) string {
	all := a.Tags()
	var values []string
	for _, id := range ids {
		values = append(values, all[id][key])
	}
	return strings.Join(values, " ")
}

// settle sweeps, and checks that a second sweep has nothing to write.
func settle(t *testing.T, a *awstest.Account, config string) report.Report {
	t.Helper()
	r := run(t, a, config, everything)
	equal(t, "the changes of a second sweep", []report.Change{}, run(t, a, config, everything).Changes)
	return r
}

func TestOwnLabelsFollowAndPeoplesStay(t *testing.T) {
	a := nodes(3).Build()
	a.SetTags(volume(2), set("Team=data"))
	settle(t, a, "cloudLabels: {Team: data}")
	a.SetTags(volume(1), set("Team=theirs"))
	settle(t, a, "cloudLabels: {Team: ml}")
	equal(t, "the teams", "ml ml theirs data", valuesOf(a, "Team", instance(1), volume(0), volume(1), volume(2)))

	a.SetTags(volume(0), set("Team=data"))
	settle(t, a, "cloudLabels: {Team: web}")
	equal(t, "after an edit back to a value that was replaced", "data", valuesOf(a, "Team", volume(0)))
	a.SetTags(volume(0), set("Team=ml"))
	settle(t, a, "cloudLabels: {Team: web}")
	equal(t, "after an edit to the value that the record has", "web", valuesOf(a, "Team", volume(0)))

	settle(t, a, "")
	equal(t, "without an answer", "web", valuesOf(a, "Team", volume(0)))
	settle(t, a, "{record: false, cloudLabels: {Team: ml}}")
	equal(t, "with the record off", "web", valuesOf(a, "Team", volume(0)))
}

func TestAStaleOwnValueIsNeverPassedDown(t *testing.T) {
	a := nodes(1).Build()
	settle(t, a, "{tagGroups: true, inherit: [Team], cloudLabels: {Team: data}}")
	var snapshot string
	a.Edit(func(b *awstest.Builder) {
		b.Node(1, set(resource.GroupKey+"=g"), nil)
		snapshot = b.Snapshot(0, volume(0), nil)
	})
	run(t, a, "{resources: [snapshots], inherit: [Team], cloudLabels: {Team: ml}}", merged(awstest.Naming(resource.Instance, instance(1)), awstest.Naming(resource.Snapshot, snapshot)))
	equal(t, "the old and the new", "data data ml ml ml", valuesOf(a, "Team", "g", volume(0), instance(1), volume(1), snapshot))
}

func TestALeftoverKeepsItsTeam(t *testing.T) {
	const kinds = "resources: [persistent-volumes, snapshots], costTags: [Team], "
	for name, c := range map[string]struct{ group, before, after, want string }{
		"from its group":                {"Team=ml", "cloudLabels: {Team: default}", "cloudLabels: {Team: other}", "ml"},
		"from a rule for its node":      {"", "rules: [{when: {group: g}, cloudLabels: {Team: ml}}, {cloudLabels: {Team: default}}]", "cloudLabels: {Team: other}", "ml"},
		"but not the cluster's value":   {"", "cloudLabels: {Team: default}", "cloudLabels: {Team: other}", "other"},
		"also against a farther link":   {"Team=ml", "inheritFrom: cluster", "inheritFrom: cluster", "ml"},
		"unless the key is overwritten": {"Team=ml", "inheritFrom: cluster", "inheritFrom: cluster, overwrite: [Team]", "data"},
	} {
		t.Run(name, func(t *testing.T) {
			b := nodes(1)
			b.Clusters = []state.ExportedCluster{{Name: "a", Tags: set("Team=data")}}
			a := b.Build()
			if c.group != "" {
				a.SetTags("g", set(c.group))
			}
			settle(t, a, "{"+kinds+c.before+"}")
			var snapshot string
			a.Edit(func(b *awstest.Builder) {
				b.Detach(volume(0))
				snapshot = b.Snapshot(0, volume(0), nil)
			})
			settle(t, a, "{"+kinds+c.after+"}")
			equal(t, "the disk and its new snapshot", c.want+" "+c.want, valuesOf(a, "Team", volume(0), snapshot))
		})
	}
}

func TestASnapshotKeepsTheTeamOfItsDeletedVolumesNamespace(t *testing.T) {
	const config = "{resources: [persistent-volumes, snapshots], rules: [{when: {namespace: shop}, cloudLabels: {Team: %s}}, {cloudLabels: {Team: default}}]}"
	var b awstest.Builder
	disk := b.Disk(0, "", set("ebs.csi.aws.com/cluster-name=a kubernetes.io/created-for/pvc/namespace=shop"))
	snapshot := b.Snapshot(0, disk, set("ebs.csi.aws.com/cluster-name=a"))
	a := b.Build()
	settle(t, a, fmt.Sprintf(config, "web"))
	settle(t, a, fmt.Sprintf(config, "search"))
	a.Edit(func(b *awstest.Builder) { b.DeleteVolume(disk) })
	settle(t, a, fmt.Sprintf(config, "search"))
	equal(t, "the team", "search", valuesOf(a, "Team", snapshot))
}

func TestALinkThatIsNoLongerReadKeepsItsPlace(t *testing.T) {
	b := nodes(1)
	b.Clusters = []state.ExportedCluster{{Name: "a", Tags: set("Team=data")}}
	a := b.Build()
	settle(t, a, "{inherit: [Team], inheritFrom: cluster}")
	const withDefault = "{inherit: [Team], cloudLabels: {Team: default}}"
	settle(t, a, withDefault)
	equal(t, "against a default", "data data", valuesOf(a, "Team", instance(0), volume(0)))
	a.SetTags("g", set("Team=ml"))
	settle(t, a, withDefault)
	equal(t, "against a nearer link", "ml ml", valuesOf(a, "Team", instance(0), volume(0)))
}

func TestAValueThatIsNotAllowedChangesNothing(t *testing.T) {
	const config = "{resources: [snapshots], costTags: {Team: {values: [ml, default]}}, cloudLabels: {Team: default}}"
	a := nodes(1).Build()
	a.SetTags("g", set("Team=ml"))
	settle(t, a, config)
	a.SetTags("g", set("Team=typo"))
	var snapshot string
	a.Edit(func(b *awstest.Builder) { snapshot = b.Snapshot(0, volume(0), nil) })
	r := settle(t, a, config)
	equal(t, "the teams", "ml ml ml", valuesOf(a, "Team", instance(0), volume(0), snapshot))
	equal(t, "the finding", true, slices.Contains(codes(r), instance(0)+":value-not-allowed"))
}

func TestWhatReplacesAPersonsValueIsNotOwnButAnAliasGivesAnOwnValue(t *testing.T) {
	const config = "{costTags: {Team: {aliases: [team], rename: {Data: data}}}, cloudLabels: {Env: prod}, overwrite: [Env]}"
	a := nodes(3).Build()
	for n, tags := range []string{"Team=Data Env=test", "team=ml", "team=ml Team="} {
		a.SetTags(instance(n), set(tags+" "+clusterKey+"=owned"))
	}
	settle(t, a, config)
	equal(t, "the own keys", []string{"", "Env Team", "Env Team"}, []string{ownKeys(a, instance(0)), ownKeys(a, instance(1)), ownKeys(a, instance(2))})
	equal(t, "a resource without an own tag has a record", false, a.TagsWithRecords()[instance(0)].Has(resource.RecordKey))
	a.SetTags(instance(1), set("team=web"))
	settle(t, a, config)
	equal(t, "after the alias has changed", "web web", valuesOf(a, "Team", instance(1), volume(1)))
}

func TestWhereTheRecordIsLeftOff(t *testing.T) {
	const config = "{tagGroups: true, propagate: ['*'], resources: [load-balancers], cloudLabels: {K: v}, externalManagedTags: [K%s]}"
	b := nodes(3)
	balancer := b.Balancer(0, set("elbv2.k8s.aws/cluster=a"))
	a := b.Build()
	for n := range 48 {
		a.SetTags(volume(0), set(fmt.Sprint("filler", n)))
	}
	a.SetTags(volume(1), set(resource.RecordKey+"=2:later"))
	a.SetTags(volume(2), set(resource.RecordKey+"=garbled"))
	settle(t, a, fmt.Sprintf(config, ""))
	all := a.TagsWithRecords()
	equal(t, "the labels", "v v v v", valuesOf(a, "K", volume(0), volume(1), volume(2), balancer))
	equal(t, "the records", []string{"", "2:later", ""}, []string{all[volume(0)][resource.RecordKey], all[volume(1)][resource.RecordKey], all[balancer][resource.RecordKey]})
	equal(t, "in place of one that cannot be read", "K "+clusterKey, ownKeys(a, volume(2)))
	for _, tag := range a.State().AutoScalingGroups[0].Tags {
		equal(t, *tag.Key+" propagates", *tag.Key == "K", *tag.PropagateAtLaunch)
	}

	a.Edit(func(b *awstest.Builder) { balancer = b.Balancer(1, set("elbv2.k8s.aws/cluster=a")) })
	settle(t, a, fmt.Sprintf(config, ", 'clustertag:written'"))
	equal(t, "under externalManagedTags", "K", ownKeys(a, balancer))
}

func TestEachCallCarriesTheRecordAsItWillStand(t *testing.T) {
	a := nodes(20).OwnNames().Build()
	settle(t, a, "cloudLabels: {A: old, B: old}")
	a.Before = awstest.Policy{Code: unauthorized, Denies: func(_, key, _ string) bool { return key == "B" }}.Check
	a.After = func(_ context.Context, c awstest.Call) error {
		if len(c.Tags) == 1 {
			t.Errorf("a call has only %v", c.Tags)
		}
		all := a.TagsWithRecords()
		for _, id := range c.Resources {
			theirs := slices.DeleteFunc(all[id].WithoutRecord().Keys(), all[id].Own().Has)
			equal(t, "not own on "+id, map[bool][]string{true: {"Name", resource.GroupKey}, false: {}}[strings.HasPrefix(id, "i-")], theirs)
		}
		return nil
	}
	run(t, a, "{inherit: [Name], cloudLabels: {A: new, B: new, C: new}}", everything)
	equal(t, "the disk", set("A=new B=old C=new Name=node-"+instance(7)+" "+clusterKey+"=owned"), a.Tags()[volume(7)])
}

func TestATagWhoseAnswerWasLostStaysInTheRecordOfTheNextCall(t *testing.T) {
	a := nodes(1).Build()
	a.Before = awstest.Policy{Code: unauthorized, Denies: func(_, key, _ string) bool { return key == "B" }}.Check
	a.After = func(_ context.Context, c awstest.Call) error {
		if c.Tags.Has(clusterKey) {
			return context.DeadlineExceeded
		}
		return nil
	}
	run(t, a, "cloudLabels: {A: x, B: x}", launch(1))
	equal(t, "the own keys", "A "+clusterKey, ownKeys(a, volume(0)))
}

func TestARefusedRecordCostsNoTagAndLeavesNoWork(t *testing.T) {
	for _, count := range []int{1, 3, 1200} {
		t.Run(fmt.Sprint(count), onFakeClock(func(t *testing.T) {
			a := nodes(count).Build()
			a.Before = awstest.Policy{Code: unauthorized, Denies: func(_, key, _ string) bool { return key == resource.RecordKey }}.Check
			r, retry := runWith(t.Context(), newTagger(t, a, withLabel), everything)
			equal(t, "untagged", nil, slices.Concat(without(a, "K"), without(a, clusterKey)))
			equal(t, "findings", []string{awstest.AccountID + ":unrecorded"}, codes(r))
			equal(t, "it names the setting", true, strings.Contains(r.Findings[0].Message, "record: false"))
			equal(t, "work is left", false, r.HasUndone() || retry != tagger.Done)
			equal(t, "the report has a record", false, slices.ContainsFunc(r.Changes, func(c report.Change) bool { return c.Tags.Has(resource.RecordKey) }))
			atMost(t, a, 70)
		}))
	}
}

// kopsNodes has two nodes, and a workstation. The second node's disk is someone else's "owned".
func kopsNodes(t *testing.T, config string) *awstest.Account {
	b := nodes(2)
	b.Node(9, nil, nil)
	a := b.Build()
	a.SetTags("g", set("KubernetesCluster=a"))
	a.SetTags(volume(1), set(clusterKey+"=owned"))
	settle(t, a, config)
	return a
}

func eventTargets(t *testing.T, name, request string) event.Targets {
	e, err := event.Decode([]byte(awstest.Now().Call("ec2", name, request, "null")))
	equal(t, "error", nil, err)
	return e.Targets
}

func TestADiskThatOutlivesItsNodeBecomesShared(t *testing.T) {
	ofVolume := func(n int) string { return fmt.Sprintf(`{"volumeId":%q}`, volume(n)) }
	ofInstance := func(n int) string { return fmt.Sprintf(`{"instanceId":%q}`, instance(n)) }
	for name, c := range map[string]struct {
		change  func(b *awstest.Builder, n int)
		event   string
		request func(n int) string
		want    string
	}{
		"detached": {func(b *awstest.Builder, n int) { b.Detach(volume(n)) }, "DetachVolume", ofVolume, "shared"},
		"being detached": {func(b *awstest.Builder, n int) {
			b.Volumes[n].Attachments = []types.VolumeAttachment{{InstanceId: new(instance(n)), State: types.VolumeAttachmentStateDetaching}}
		}, "DetachVolume", ofVolume, "shared"},
		"kept":                 {func(b *awstest.Builder, n int) { b.Attach(volume(n), instance(n), "/dev/xvda", false) }, "ModifyInstanceAttribute", ofInstance, "shared"},
		"replaced as the root": {func(b *awstest.Builder, n int) { b.Detach(volume(n)) }, "CreateReplaceRootVolumeTask", func(int) string { return "{}" }, "shared"},
		"on a workstation":     {func(b *awstest.Builder, n int) { b.Attach(volume(n), instance(9), "/dev/sdf", true) }, "DetachVolume", ofVolume, "shared"},
		"kept on another node": {func(b *awstest.Builder, n int) { b.Attach(volume(n), instance(1-n), "/dev/sdf", false) }, "DetachVolume", ofVolume, "shared"},
		"detached and opted out": {func(b *awstest.Builder, n int) {
			b.Detach(volume(n))
			b.Volumes[n].Tags = append(b.Volumes[n].Tags, awstest.EC2Tags(set("clustertag:ignore=true"))...)
		}, "DetachVolume", ofVolume, "shared"},
		"another attribute has changed": {func(*awstest.Builder, int) {}, "ModifyInstanceAttribute", ofInstance, "owned"},
		"its node has opted out": {func(b *awstest.Builder, n int) {
			i := b.Instance(instance(n))
			i.Tags = append(i.Tags, awstest.EC2Tags(set("clustertag:ignore=true"))...)
		}, "ModifyInstanceAttribute", ofInstance, "owned"},
		"its node is shutting down": {func(b *awstest.Builder, n int) {
			b.Instance(instance(n)).State = &types.InstanceState{Name: types.InstanceStateNameShuttingDown}
		}, "ModifyInstanceAttribute", ofInstance, "owned"},
	} {
		for _, config := range []string{"", "resources: [snapshots]", "resources: [persistent-volumes]"} {
			for n := range 2 {
				t.Run(fmt.Sprint(name, config, n), func(t *testing.T) {
					for _, targets := range []event.Targets{everything, eventTargets(t, c.event, c.request(n))} {
						a := kopsNodes(t, config)
						a.Edit(func(b *awstest.Builder) { c.change(b, n) })
						r := run(t, a, config, targets)
						equal(t, "the disk, and the other", c.want+" owned", valuesOf(a, clusterKey, volume(n), volume(1-n)))
						equal(t, "written", strings.Count(c.want, "shared"), r.Summary.Written)
						equal(t, "a warning that it is owned", false, slices.Contains(codes(r), volume(n)+":kept-but-owned"))

						a.Edit(func(b *awstest.Builder) { b.Attach(volume(n), instance(n), "/dev/xvda", true) })
						settle(t, a, config)
						equal(t, "back on its node", c.want, valuesOf(a, clusterKey, volume(n)))
					}
				})
			}
		}
	}
}

func TestNoClaimIsTakenBackOnADoubtOrFromSomeoneElse(t *testing.T) {
	a := kopsNodes(t, "legacyTag: never")
	a.Edit(func(b *awstest.Builder) {
		b.Detach(volume(1))
		b.Attach(volume(0), instance(9), "/dev/sdf", true)
	})
	for _, config := range []string{"record: false", "clusters: [other]"} {
		settle(t, a, config)
	}
	equal(t, "deny", nil, a.Deny("ec2:DescribeInstances"))
	r := settle(t, a, "")
	equal(t, "the disks", "owned owned", valuesOf(a, clusterKey, volume(0), volume(1)))
	equal(t, "the finding", true, slices.Contains(codes(r), volume(0)+":denied"))
}

func TestADiskWithOnlyAnOwnLegacyKeyGetsShared(t *testing.T) {
	a := nodes(1).Build()
	a.Before = awstest.Policy{Code: unauthorized, Denies: func(_, key, _ string) bool { return key == clusterKey }}.Check
	run(t, a, "legacyTag: always", everything)
	a.Before = nil
	a.Edit(func(b *awstest.Builder) { b.Detach(volume(0)) })
	settle(t, a, "")
	equal(t, "the disk", set("KubernetesCluster=a "+clusterKey+"=shared"), a.Tags()[volume(0)])
}

func TestTheDetachmentsOfACSIDriverCostOneRead(t *testing.T) {
	const config = "{resources: [persistent-volumes], inheritFrom: cluster, cloudLabels: {K: v}}"
	b := nodes(1)
	var batch []event.Targets
	for n := range 100 {
		disk := b.Disk(n, instance(0), set("kubernetes.io/created-for/pvc/namespace=shop"))
		batch = append(batch, eventTargets(t, "DetachVolume", fmt.Sprintf(`{"volumeId":%q}`, disk)))
	}
	batch[0] = eventTargets(t, "DetachVolume", `{"volumeId":"vol-0000dead"}`)
	a := b.Build()
	settle(t, a, config)
	a.Calls()
	r, retries := runBatch(t.Context(), newTagger(t, a, config), batch...)
	atMost(t, a, 1)
	equal(t, "findings", nil, codes(r))
	equal(t, "retry", tagger.Done, slices.Max(retries))
}

func TestAQuietSweepAndAChangeOfValueOnTenThousandNodes(t *testing.T) {
	onFakeClock(func(t *testing.T) {
		a := nodes(10_000).Build()
		run(t, a, "cloudLabels: {Team: data}", everything)
		a.Calls()
		equal(t, "summary", report.Summary{Examined: 20000}, run(t, a, "cloudLabels: {Team: data}", everything).Summary)
		atMost(t, a, 32)
		equal(t, "written", 20000, run(t, a, "cloudLabels: {Team: ml}", everything).Summary.Written)
		atMost(t, a, 52)
	})(t)
}
