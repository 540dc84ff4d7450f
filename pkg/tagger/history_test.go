package tagger_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/state"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// This file draws a cluster's history, and checks the laws of own tags against its own list of who wrote each tag. It never reads a record.

const workstation = 99

// year is an account with a history.
type year struct {
	*awstest.Account
	t   *rapid.T
	cfg config.Config

	mu      sync.Mutex
	theirs  map[string]resource.Tags // what people wrote, and what clustertag wrote in its place or without a record
	ours    map[string]resource.Tags // a pair stays here until the resource's next record
	holders map[string][]string      // for each value, which is drawn only once: the links that have had it as someone else's
	faults  []string
	count   int
	seen    map[string]int
}

func (y *year) pick(from ...string) string { return rapid.SampledFrom(from).Draw(y.t, "pick") }

func (y *year) coin() bool { return rapid.Bool().Draw(y.t, "coin") }

func (y *year) newValue(holder string) string {
	y.count++
	value := fmt.Sprint("v", y.count)
	y.holders[value] = []string{holder}
	return value
}

// pickID returns one of the resources whose id has a prefix, or "".
func (y *year) pickID(prefix string) string {
	ids := slices.DeleteFunc(slices.Sorted(maps.Keys(y.Tags())), func(id string) bool { return !strings.HasPrefix(id, prefix) || awstest.NodeNumber(id) == workstation })
	if len(ids) == 0 {
		return ""
	}
	return y.pick(ids...)
}

func (y *year) isOurs(id, key, value string) bool {
	return y.ours[id].Has(key) && y.ours[id][key] == value
}

// mappingOf returns the instance of a volume, or "".
func (y *year) mappingOf(id string) (instance string, isRoot, isDeleted bool) {
	for _, r := range y.State().Reservations {
		for _, m := range r.Instances[0].BlockDeviceMappings {
			if *m.Ebs.VolumeId == id {
				return *r.Instances[0].InstanceId, *m.DeviceName == "/dev/xvda", *m.Ebs.DeleteOnTermination
			}
		}
	}
	return "", false, false
}

// chainOf returns the links that a resource can take a value from today.
func (y *year) chainOf(id string) []string {
	s, all := y.State(), y.Tags()
	chain := []string{id, "configuration"}
	if slices.Contains(y.cfg.InheritFrom, config.FromAccount) {
		chain = append(chain, "account")
	}
	if slices.Contains(y.cfg.InheritFrom, config.FromCluster) && len(s.Clusters) > 0 {
		chain = append(chain, "cluster")
	}
	switch node, isRoot, _ := y.mappingOf(id); {
	case id == "g":
		return append(chain, "nodegroup", "a rule for nodes")
	case strings.HasPrefix(id, "i-") && all["g"] != nil:
		return append(chain, y.chainOf("g")...)
	case strings.HasPrefix(id, "i-"):
		return append(chain, "a rule for nodes")
	case isRoot:
		return append(chain, y.chainOf(node)...)
	}
	for _, snapshot := range s.Snapshots {
		if *snapshot.SnapshotId != id || all[*snapshot.VolumeId] == nil {
			continue
		}
		if node, _, _ := y.mappingOf(*snapshot.VolumeId); node != instance(workstation) { // whose disks pass nothing on
			return append(chain, y.chainOf(*snapshot.VolumeId)...)
		}
	}
	return chain
}

// goneHolders counts the links that have had a value and are not in a resource's chain.
func (y *year) goneHolders(id, value string) int {
	chain := y.chainOf(id)
	return len(slices.DeleteFunc(slices.Clone(y.holders[value]), func(link string) bool { return slices.Contains(chain, link) }))
}

// watch checks a write against the laws before it is made, and notes who has written what.
func (y *year) watch(c awstest.Call) {
	y.mu.Lock()
	defer y.mu.Unlock()
	all := y.Tags()
	for _, id := range c.Resources {
		for key, value := range c.Tags.WithoutRecord() {
			old, has := all[id][key]
			isTheirs := has && !y.isOurs(id, key, old)
			isTakenBack := strings.HasPrefix(id, "vol-") && old == resource.Owned && value == resource.Shared && (!isTheirs || y.isOurs(id, resource.LegacyKey, "a"))
			switch {
			case !has:
			case resource.IsClusterTag(key):
				y.seen["a claim is taken back"]++
				if node, _, isDeleted := y.mappingOf(id); !isTakenBack || isDeleted && node != instance(workstation) {
					y.faults = append(y.faults, fmt.Sprintf("%s of %s goes from %s to %s", key, id, old, value))
				}
			case y.cfg.Overwrite.Match(key):
			case isTheirs:
				y.faults = append(y.faults, fmt.Sprintf("someone's %s=%s on %s is replaced", key, old, id))
			case y.goneHolders(id, old) == len(y.holders[old]) && slices.Equal(y.holders[value], []string{"configuration"}):
				y.faults = append(y.faults, fmt.Sprintf("%s=%s on %s has lost its source, and gets a default", key, old, id))
			default:
				y.seen["a label follows"]++
			}
			all[id][key] = value
			switch isRecorded := c.Tags.Has(resource.RecordKey); {
			case !isRecorded && y.isOurs(id, key, value): // the resource's earlier record still has the pair
				delete(y.theirs[id], key)
			case isTheirs || !isRecorded:
				y.theirs[id], y.holders[value] = y.theirs[id].With(key, value), append(y.holders[value], id)
			default:
				y.ours[id] = y.ours[id].With(key, value)
			}
		}
		if c.Tags.Has(resource.RecordKey) {
			maps.DeleteFunc(y.ours[id], func(key, value string) bool { return all[id][key] != value || y.theirs[id][key] == value })
		}
	}
}

// refuse has the account refuse the writes that have a key.
func (y *year) refuse(denied string) {
	y.Before = func(_ context.Context, c awstest.Call) error {
		if c.Tags.Has(denied) {
			return awstest.Error(unauthorized, "")
		}
		y.watch(c)
		return nil
	}
}

func (y *year) run(targets event.Targets) int {
	r, _ := runWith(context.Background(), &tagger.Tagger{Config: y.cfg, Accounts: y.Account, Apply: true}, targets)
	return len(r.Changes)
}

func (y *year) changeConfiguration() {
	y.cfg = config.Config{Inherit: config.Patterns{"Team", "Env"}, TagGroups: y.coin(), CloudLabels: config.Labels{}}
	for _, key := range []string{"Team", "Env"} {
		switch y.pick("none", "a default", "a default", "a rule") {
		case "a default":
			y.cfg.CloudLabels[key] = y.newValue("configuration")
		case "a rule":
			y.cfg.Rules = append(y.cfg.Rules, config.Rule{When: config.When{Role: config.Patterns{"node"}}, CloudLabels: config.Labels{key: y.newValue("a rule for nodes")}})
		}
	}
	y.cfg.InheritFrom = strings.Fields(y.pick("", "cluster", "account", "cluster account", "cluster account"))
	y.cfg.Overwrite = strings.Fields(y.pick("", "", "Env"))
	y.cfg.Resources = strings.Fields(y.pick("", "snapshots", "snapshots persistent-volumes", "snapshots persistent-volumes"))
}

func (y *year) changeLink() {
	link, key := y.pick("account", "cluster", "nodegroup"), y.pick("Team", "Env")
	tags := resource.Tags{}
	if y.pick("set", "set", "clear") == "set" {
		tags[key] = y.newValue(link)
	}
	y.Edit(func(b *awstest.Builder) {
		switch {
		case link == "account":
			b.AccountTags = awstest.EC2Tags(tags)
		case link == "nodegroup":
			b.Nodegroups[0].Tags = tags
		case len(b.Clusters) > 0:
			b.Clusters[0].Tags = tags
		}
	})
}

func (y *year) editByHand() {
	id, key := y.pickID(y.pick("g", "i-", "vol-", "snap-")), y.pick("Team", "Env")
	switch {
	case id == "":
	case id != "g" && y.pick("set", "set", "delete") == "delete":
		_, err := y.Answer(context.Background(), &ec2.DeleteTagsInput{Resources: []string{id}, Tags: []types.Tag{{Key: &key}}})
		if err != nil {
			y.t.Fatal(err)
		}
		delete(y.theirs[id], key)
	default:
		y.theirs[id] = y.theirs[id].With(key, y.newValue(id))
		y.SetTags(id, resource.Tags{key: y.theirs[id][key]})
	}
}

func (y *year) launch() {
	y.count++
	n, disk := y.count, set(y.pick("", "", clusterKey+"=owned"))
	y.theirs[instance(n)], y.theirs[volume(n)] = set(resource.GroupKey+"=g"), disk
	if y.Tags()["g"] == nil {
		y.theirs[instance(n)] = set(clusterKey + "=owned")
	}
	y.Edit(func(b *awstest.Builder) { b.Node(n, y.theirs[instance(n)], disk) })
	y.run(awstest.Naming(resource.Instance, instance(n)))
}

func (y *year) snapshot() {
	y.count++
	var id string
	if disk, tags := y.pickID("vol-"), set(y.pick("", "ebs.csi.aws.com/cluster-name=a")); disk != "" {
		y.Edit(func(b *awstest.Builder) { id = b.Snapshot(y.count, disk, tags) })
		y.theirs[id] = tags
		y.run(awstest.Naming(resource.Snapshot, id))
	}
}

func (y *year) moveDisk() {
	disk := y.pickID("vol-")
	node, _, _ := y.mappingOf(disk)
	if node == "" || node == instance(workstation) {
		return
	}
	how := y.pick("detach", "keep", "workstation")
	y.Edit(func(b *awstest.Builder) {
		switch how {
		case "detach":
			b.Detach(disk)
		case "keep":
			b.Attach(disk, node, "/dev/xvda", false)
		default:
			b.Attach(disk, instance(workstation), "/dev/sdf", true)
		}
	})
	if y.coin() { // else its event is lost
		y.run(awstest.Finding(resource.Volume, resource.RecordedByID, disk))
	}
}

func (y *year) deleteSomething() {
	what := y.pick("i-", "i-", "vol-", "vol-", "g", "cluster")
	id := y.pickID(what)
	y.Edit(func(b *awstest.Builder) {
		switch {
		case what == "cluster":
			b.Clusters = nil
		case id == "":
		case what == "g":
			b.AutoScalingGroups = []astypes.AutoScalingGroup{}
		case what == "i-":
			b.Terminate(id)
		default:
			b.DeleteVolume(id)
		}
	})
}

func newYear(t *rapid.T, seen map[string]int) *year {
	var b awstest.Builder
	b.Group("g", set(clusterKey+"=owned KubernetesCluster=a eks:cluster-name=a eks:nodegroup-name=pool"))
	b.Node(workstation, nil, nil)
	b.Clusters, b.Nodegroups = []state.ExportedCluster{{Name: "a"}}, []state.ExportedNodegroup{{Cluster: "a", Name: "pool"}}
	y := &year{Account: b.Build(), t: t, ours: map[string]resource.Tags{}, holders: map[string][]string{}, seen: seen}
	y.theirs = y.Tags()
	y.refuse("nothing")
	y.changeConfiguration()
	y.launch()
	return y
}

// freshTags returns what a run without the record gives an account that lacks the own labels.
func (y *year) freshTags() map[string]resource.Tags {
	fresh := (&awstest.Builder{State: y.State()}).Build()
	isOwnLabel := func(id, key, value string) bool { return !resource.IsClusterTag(key) && y.isOurs(id, key, value) }
	for id, s := range y.Tags() {
		for key, value := range s {
			if id != "g" && isOwnLabel(id, key, value) {
				_, _ = fresh.Answer(context.Background(), &ec2.DeleteTagsInput{Resources: []string{id}, Tags: []types.Tag{{Key: &key}}})
			}
		}
	}
	fresh.Edit(func(b *awstest.Builder) {
		for n, g := range b.AutoScalingGroups {
			b.AutoScalingGroups[n].Tags = slices.DeleteFunc(slices.Clone(g.Tags), func(t astypes.TagDescription) bool { return isOwnLabel("g", *t.Key, *t.Value) })
		}
	})
	cfg := y.cfg
	cfg.NoRecord = true
	runWith(context.Background(), &tagger.Tagger{Config: cfg, Accounts: fresh, Apply: true}, everything)
	return fresh.Tags()
}

// checkAfterLastSweep returns what must be left after an untag.
func (y *year) checkAfterLastSweep() (left map[string]resource.Tags) {
	fresh, left := y.freshTags(), y.Tags()
	for id, s := range y.Tags() {
		for key, value := range s {
			if !y.isOurs(id, key, value) {
				continue
			}
			node, _, isDeleted := y.mappingOf(id)
			switch {
			case key == clusterKey && strings.HasPrefix(id, "vol-") && value == resource.Owned && (!isDeleted || node == instance(workstation)):
				y.t.Fatalf("%s outlives its node, and is still owned", id)
			case !fresh[id].Has(key), fresh[id][key] == value:
			case y.goneHolders(id, value) == 0:
				y.t.Fatalf("%s has %s=%s, from %v, and a fresh run gives %s", id, key, value, y.holders[value], fresh[id][key])
			default:
				y.seen["a label outlives its source"]++
			}
			if isSpared := value == resource.Shared && s.Has(resource.LegacyKey) && !y.isOurs(id, resource.LegacyKey, "a"); !isSpared {
				delete(left[id], key)
			}
		}
	}
	return left
}

func TestTheLawsOfOwnTagsHoldThroughAHistory(t *testing.T) {
	seen := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			y := newYear(t, seen)
			sweep := func() { y.run(everything) }
			refuse := func() { y.refuse(y.pick("nothing", "nothing", "nothing", "Team", "Env", resource.RecordKey)) }
			steps := []func(){y.launch, y.snapshot, sweep, sweep, y.changeConfiguration, y.changeLink, y.changeLink, y.editByHand, y.moveDisk, y.deleteSomething, refuse}
			for _, n := range rapid.SliceOfN(rapid.IntRange(0, 1000), 10, 40).Draw(t, "steps") {
				steps[n*7%len(steps)]()
				for id, s := range y.Tags() {
					for key, value := range y.theirs[id] {
						if s[key] != value {
							y.faults = append(y.faults, fmt.Sprintf("someone's %s=%s on %s is now %q", key, value, id, s[key]))
						}
					}
				}
				if len(y.faults) > 0 {
					t.Fatal(y.faults)
				}
			}
			y.refuse("nothing")
			y.cfg.TagGroups, y.cfg.Resources = true, resource.Options()
			sweep()
			if again := y.run(everything); again > 0 || len(y.faults) > 0 {
				t.Fatalf("a second sweep has %d changes; %v", again, y.faults)
			}
			want := y.checkAfterLastSweep()
			y.Before = nil
			(&tagger.Tagger{Accounts: y.Account, Apply: true}).Untag(context.Background(), []resource.Place{here}, nil, nil)
			got := y.TagsWithRecords()
			for id, s := range got {
				if s[clusterKey] == resource.Shared && y.isOurs(id, clusterKey, resource.Shared) {
					delete(s, resource.RecordKey) // it stays with the spared tag
				}
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Fatalf("after untag (-want +got):\n%s", diff)
			}
		})
	})
	t.Log(seen)
	if !t.Failed() && (len(seen) < 3 || slices.Min(slices.Collect(maps.Values(seen))) < 20) {
		t.Errorf("the draws prove too little: %v", seen)
	}
}
