package handler

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/state"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// The simulation goes on here. It draws when each resource and link becomes visible, and a policy by a tag with many values.
// The events of allowed and denied pools share their batches.

const simulatedPools = 14

// newCluster is an account in which everything has just been created.
type newCluster struct {
	awstest.Builder
	events    map[string][]string // each with the resources that it must get tagged
	mayBeLate []string            // for Account.Hidden
	poolOf    map[string]int
}

func (c *newCluster) announce(body string, ids ...string) {
	c.events[body], c.mayBeLate = ids, append(c.mayBeLate, ids...)
}

// addPool adds nodes that, by the pool's number, are in a group, a node group, a fleet or nothing.
func (c *newCluster) addPool(pool, size int) {
	name, first, now := fmt.Sprint("p", pool), len(c.Reservations), awstest.Now()
	parentTags := awstest.Tags(clusterKey + "=" + []string{"owned", "shared", "owned clustertag:ignore=true"}[pool%3] + " Team=" + name)
	own := awstest.Tags("KubernetesCluster=a Pool=" + name)
	switch pool % 4 {
	case 0:
		c.Nodegroups = append(c.Nodegroups, state.ExportedNodegroup{Cluster: "a", Name: name, Tags: awstest.Tags("Env=" + name)})
		c.mayBeLate = append(c.mayBeLate, "a/"+name)
		own[resource.EKSClusterKey], own[resource.EKSNodegroupKey] = "a", name
		fallthrough
	case 1:
		c.Group(name, parentTags)
		own[resource.GroupKey], c.mayBeLate = name, append(c.mayBeLate, name)
	case 2:
		c.Fleet(pool, parentTags)
		own[resource.FleetKey], c.mayBeLate = awstest.FleetID(pool), append(c.mayBeLate, awstest.FleetID(pool))
	default:
		own["Team"] = "own"
	}
	for n := first; n < first+size; n++ {
		node, root, onRoot := awstest.InstanceID(n), awstest.VolumeID(n), awstest.Tags("Pool="+name)
		if n%5 == 0 {
			onRoot["Team"] = "theirs"
		}
		c.Node(n, own, onRoot).LaunchTime = aws.Time(now.Time)
		c.poolOf[node], c.poolOf[root] = pool, pool
		c.announce(now.RunTagged(node, own, onRoot), node, root, c.Interface(n, nil))
		c.mayBeLate = append(c.mayBeLate, node+awstest.ItsMappings, root+awstest.ItsTags)
		if n > first { // no event but its own says what tags a node has, so those of a node with a claim are in time
			c.mayBeLate = append(c.mayBeLate, node+awstest.ItsTags)
		}
	}
	c.addResources(first)
}

// addResources adds one of each further kind, for the nth node.
func (c *newCluster) addResources(n int) {
	now, node := awstest.Now(), awstest.InstanceID(n)
	claim, service := awstest.Tags("kubernetes.io/created-for/pvc/namespace=shop"), awstest.Tags(clusterKey+"=owned kubernetes.io/service-name=shop/web")
	for _, ref := range []resource.Ref{resource.Volume.Ref(c.Disk(2*n, node, claim)), resource.Address.Ref(c.Address(n, nil))} {
		c.announce(now.Attach(ref, node), ref.ID)
		c.mayBeLate = append(c.mayBeLate, ref.ID+awstest.ItsAttachment)
	}
	theirs := awstest.Tags(clusterKey + "=owned Team=theirs")
	disk, group := resource.Volume.Ref(c.Disk(2*n+1, "", theirs)), resource.SecurityGroup.Ref(c.SecurityGroup(n, theirs))
	c.announce(now.CreateTagged(disk, theirs), disk.ID)
	c.announce(now.CreateTagged(group, theirs), group.ID)
	c.mayBeLate = append(c.mayBeLate, group.ID+awstest.ItsTags)
	for _, ref := range []resource.Ref{
		resource.Snapshot.Ref(c.Snapshot(n, disk.ID, awstest.Tags(clusterKey+"=owned"))), resource.TargetGroup.Ref(c.TargetGroup(n, service)),
		resource.LoadBalancer.Ref(c.Balancer(n, service)), resource.LoadBalancer.Ref(c.ClassicBalancer(n, service)),
	} {
		c.announce(now.Created(ref.Kind.Spec(), ref.ID), ref.ID)
	}
}

func newClusterOf(sizes []int) *newCluster {
	c := &newCluster{events: map[string][]string{}, poolOf: map[string]int{}}
	for pool, size := range sizes {
		c.addPool(pool, size)
	}
	return c
}

func TestLateThingsAndDeniedPoolsCostNoAllowedTag(t *testing.T) {
	cfg := awstest.Config(t, "{inherit: [Team, Env], cloudLabels: {Team: default, Env: default}, resources: ["+strings.Join(resource.Options(), ",")+"]}")
	var retried, refused int
	for seed := range *simulationSeeds / 2 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				random, start := rand.New(rand.NewPCG(8, seed)), time.Now()
				sizes, isDenied := make([]int, simulatedPools), make([]bool, simulatedPools)
				for pool := range sizes {
					sizes[pool], isDenied[pool] = []int{2, 3, 12}[random.IntN(3)], random.IntN(4) < int(seed%4)
				}
				c := newClusterOf(sizes)
				denies := func(id, _, _ string) bool {
					pool, isNode := c.poolOf[id]
					return isNode && isDenied[pool]
				}

				// What the account is to end as comes from one sweep with no delay and no denial.
				flawless := newClusterOf(sizes).Build()
				initial := flawless.Tags()
				(&tagger.Tagger{Config: cfg, Accounts: flawless, Apply: true}).Run(t.Context(), sweepOfTheRegion, func(tagger.Step) {})
				want := flawless.Tags()
				for id := range want {
					if denies(id, "", "") {
						want[id] = initial[id]
					}
				}

				a, delays := c.Build(), map[string]time.Duration{}
				for _, name := range c.mayBeLate {
					if random.IntN(4) == 0 {
						delays[name] = time.Duration(random.IntN(600)) * time.Second
					}
				}
				policy := awstest.Policy{Code: "UnauthorizedOperation", NamesResource: seed%3 == 0, Denies: denies}
				a.Paced, a.Hidden = true, func(name string) bool { return time.Since(start) < delays[name] }
				a.Before = func(ctx context.Context, call awstest.Call) error {
					time.Sleep(100 * time.Millisecond)
					if err := policy.Check(ctx, call); err != nil {
						return err
					}
					for _, id := range call.Resources {
						for key, value := range call.Tags.WithoutRecord() {
							if want[id][key] != value {
								t.Errorf("%s gets %s=%s, and is to end with %v", id, key, value, want[id])
							}
						}
					}
					return nil
				}

				q := newSimulatedQueue(t, "events", "Queue", "TaggerFunction")
				q.finished = func(body string) {
					have := a.Tags()
					for _, id := range c.events[body] {
						equal(t, id+" when its event leaves the queue", want[id], have[id])
					}
				}
				for _, body := range slices.Sorted(maps.Keys(c.events)) {
					q.add(body, start.Add(time.Duration(random.IntN(40))*time.Second))
				}
				q.close()
				q.poll(t, &Handler{Tagger: &tagger.Tagger{Config: cfg, Accounts: a, Apply: true}, Queue: q, Output: io.Discard}, random)
				equal(t, "dead letters", nil, q.dead)
				equal(t, "the account", want, a.Tags())
				if time.Since(start) > 5*time.Minute {
					retried++
				}
				if slices.Contains(isDenied, true) {
					refused++
				}
			})
		})
	}
	if !t.Failed() && *simulationSeeds >= 30 && min(retried, refused) < 5 {
		t.Errorf("the draws prove too little: %d waited, and %d had a denial", retried, refused)
	}
}
