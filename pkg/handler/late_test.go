package handler

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
)

const defaultTeam = "{inherit: [Team], cloudLabels: {Team: default}, resources: [persistent-volumes, network-interfaces]}"

// lateFixture is a function for an account in which one thing is hidden until the returned function is called.
func lateFixture(t *testing.T, b *awstest.Builder, hidden string) (f fixture, show func()) {
	f = newFixture(0)
	f.account = b.Build()
	f.account.Hidden = func(id string) bool { return id == hidden }
	f.Tagger = &tagger.Tagger{Config: awstest.Config(t, defaultTeam), Accounts: f.account, Apply: true}
	return f, func() { f.account.Hidden = nil }
}

func TestWhatIsLateIsWaitedFor(t *testing.T) {
	node, root, disk := awstest.InstanceID(0), awstest.VolumeID(0), awstest.VolumeID(awstest.FirstDisk)
	inGroup := func(groupTags string) *awstest.Builder {
		var b awstest.Builder
		b.Group("g", awstest.Tags(groupTags))
		b.Node(0, awstest.Tags(resource.GroupKey+"=g KubernetesCluster=a"), nil)
		return &b
	}
	alone := func(more func(*awstest.Builder), instance, volume string) *awstest.Builder {
		var b awstest.Builder
		b.Node(0, awstest.Tags(instance), awstest.Tags(volume))
		more(&b)
		return &b
	}
	const owned, claim = clusterKey + "=owned", "kubernetes.io/created-for/pvc/name=data"
	launched := func(o awstest.Origin) string { return o.RunInstances(node) }
	nothing := func(*awstest.Builder) {}

	for name, c := range map[string]struct {
		account      *awstest.Builder
		event        func(awstest.Origin) string
		hidden       string
		checked      string
		before, want string
	}{
		"a shared group":     {inGroup(clusterKey + "=shared Team=web"), launched, "g", root, "", clusterKey + "=shared Team=web"},
		"an opted-out group": {inGroup(owned + " clustertag:ignore=true"), launched, "g", root, "", ""},
		"a fleet": {
			alone(func(b *awstest.Builder) { b.Fleet(1, awstest.Tags(owned+" Team=web")) }, resource.FleetKey+"="+awstest.FleetID(1), ""),
			launched, awstest.FleetID(1), root, "", owned + " Team=web"},
		"an interface": {
			alone(func(b *awstest.Builder) { b.Interface(0, nil) }, owned, ""), launched, "eni-" + node[2:], "eni-" + node[2:], "", "Team=default"},
		"the root mapping of a running instance": {alone(nothing, owned, ""), launched, node + awstest.ItsMappings, root, "", owned + " Team=default"},
		"the attachment of a volume": {
			alone(func(b *awstest.Builder) { b.Disk(0, node, awstest.Tags(claim)) }, owned, ""),
			func(o awstest.Origin) string { return o.Attach(resource.Volume.Ref(disk), node) }, disk + awstest.ItsAttachment, disk, claim, claim + " Team=default"},
		"an instance's tags": {
			alone(nothing, owned+" Team=web", ""), func(o awstest.Origin) string { return o.RunTagged(node, awstest.Tags(owned+" Team=web"), nil) },
			node + awstest.ItsTags, root, "", owned + " Team=web"},
		"a root volume's tags": {
			alone(nothing, owned, "Team=theirs"), func(o awstest.Origin) string {
				return o.RunTagged(node, awstest.Tags(owned), awstest.Tags("Team=theirs"))
			},
			root + awstest.ItsTags, root, "Team=theirs", owned + " Team=theirs"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f, show := lateFixture(t, c.account, c.hidden)
				batch := awstest.Batch(c.event(awstest.Now()))
				time.Sleep(resource.LateWindow - time.Second)
				equal(t, "comes again", []string{"0"}, failures(t.Context(), t, f.Handler, batch))
				equal(t, "meanwhile", awstest.Tags(c.before), f.account.Tags()[c.checked])
				show()
				equal(t, "comes again once it is visible", nil, failures(t.Context(), t, f.Handler, batch))
				equal(t, "in the end", awstest.Tags(c.want), f.account.Tags()[c.checked])
			})
		})
	}
}

func TestAfterFifteenMinutesAMissingGroupIsGone(t *testing.T) {
	for name, body := range map[string]func() string{"by the event's time": func() string { return launch(0) }, "by the launch's time": func() string { return wholeSweep }} {
		synctest.Test(t, func(t *testing.T) {
			var b awstest.Builder
			b.Node(0, awstest.Tags(resource.GroupKey+"=g "+clusterKey+"=owned"), nil).LaunchTime = aws.Time(time.Now())
			f, _ := lateFixture(t, &b, "")
			batch := fromPartsQueue(body())
			equal(t, name+": comes again", []string{"0"}, failures(t.Context(), t, f.Handler, batch))
			equal(t, name+": meanwhile", resource.Tags{}, f.account.Tags()[awstest.VolumeID(0)])
			time.Sleep(resource.LateWindow)
			equal(t, name+": comes again later", nil, failures(t.Context(), t, f.Handler, batch))
			equal(t, name+": in the end", awstest.Tags(clusterKey+"=owned Team=default"), f.account.Tags()[awstest.VolumeID(0)])
		})
	}
}

func TestWhatIsNoNodeOrHasNoEKSClusterIsNotWaitedFor(t *testing.T) {
	var b awstest.Builder
	b.Node(0, awstest.Tags("Name=database"), nil)
	b.Node(1, awstest.Tags(clusterKey+"=owned"), nil)
	f, _ := lateFixture(t, &b, awstest.InstanceID(0)+awstest.ItsTags)
	f.Tagger.Config = awstest.Config(t, "{inherit: [Team], inheritFrom: cluster}")
	batch := awstest.Batch(awstest.Now().RunTagged(awstest.InstanceID(0), awstest.Tags("Name=database"), nil), launch(1))
	equal(t, "comes again", nil, failures(t.Context(), t, f.Handler, batch))
	equal(t, "tagged", 2, tagged(f.account))
}

func TestAChangeToAGroupWaitsUntilTheGroupShowsIt(t *testing.T) {
	f, _ := lateFixture(t, new(awstest.Builder).Nodes("g", "a", 0, 1, ""), "")
	f.account.SetTags("g", awstest.Tags("Team=old"))
	batch := awstest.Batch(awstest.Now().Call("autoscaling", "CreateOrUpdateTags", `{"tags":[{"resourceId":"g","key":"Team","value":"new"}]}`, "null"))
	for _, c := range []struct{ again, team string }{{"[0]", ""}, {"[]", "new"}} {
		equal(t, "comes again", c.again, fmt.Sprint(failures(t.Context(), t, f.Handler, batch)))
		equal(t, "the node's team", c.team, f.account.Tags()[awstest.InstanceID(0)]["Team"])
		f.account.SetTags("g", awstest.Tags("Team=new"))
	}
}

func TestADetachmentIsWaitedFor(t *testing.T) {
	f, root := newFixture(1), awstest.VolumeID(0)
	failures(t.Context(), t, f.Handler, awstest.Batch(launch(0)))
	batch := awstest.Batch(awstest.Now().Call("ec2", "DetachVolume", fmt.Sprintf(`{"volumeId":%q}`, root), "{}"))
	equal(t, "comes again", []string{"0"}, failures(t.Context(), t, f.Handler, batch))
	f.account.Edit(func(b *awstest.Builder) { b.Detach(root) })
	equal(t, "comes again once it shows", nil, failures(t.Context(), t, f.Handler, batch))
	equal(t, "the disk", awstest.Tags(clusterKey+"=shared"), f.account.Tags()[root])
}
