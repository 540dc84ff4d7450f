package handler

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/time/rate"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/state"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// The simulation goes on here. On top of a bad day, it draws denials, unlisted errors,
// lost answers, other people's edits and kills.

var simulationSeeds = flag.Uint64("simulation.seeds", 30, "how many accounts the simulation of promises draws")

const (
	editWindow       = 5 * time.Second
	simulatedConfig  = "{inherit: [Name, Team], inheritFrom: cluster, cloudLabels: {Env: prod}, overwrite: [Env], resources: [%s]}"
	simulatedNodes   = 60
	simulatedCluster = 20 // nodes
)

// drawPolicy denies by resource, cluster, key or value, or by two of those together. byManyIDs says
// that it denies five resources or more by their ids, so that only an exhaustive run is complete.
func drawPolicy(random *rand.Rand, ids []string) (policy awstest.Policy, byManyIDs bool) {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	draw := func() func(id, key, value string) bool {
		switch random.IntN(5) {
		case 0:
			cluster := random.IntN(simulatedNodes / simulatedCluster)
			return func(id, _, _ string) bool { return awstest.NodeNumber(id)/simulatedCluster == cluster }
		case 1:
			denied := pick("Name", "Team", "Env", "kubernetes.io/cluster/c1")
			return func(_, key, _ string) bool { return key == denied }
		case 2:
			denied := pick("team0", "team1", "owned")
			return func(_, _, value string) bool { return value == denied }
		}
		denied, count := map[string]bool{}, []int{1, 4, 40, 100, len(ids) - 2}[random.IntN(5)]
		byManyIDs = byManyIDs || count >= 5
		for _, n := range random.Perm(len(ids))[:count] {
			denied[ids[n]] = true
		}
		return func(id, _, _ string) bool { return denied[id] }
	}
	first := draw()
	second := first
	if random.IntN(4) == 0 {
		second = draw()
	}
	return awstest.Policy{
		Code: pick("UnauthorizedOperation", "UnauthorizedOperation", "TagPolicyViolation", "NotInAnyList"), NamesResource: random.IntN(2) == 0,
		Denies: func(id, key, value string) bool { return first(id, key, value) && second(id, key, value) },
	}, byManyIDs
}

// shared is an account that other people edit too. It knows what an undo must leave.
type shared struct {
	*unreliable
	t         *testing.T
	resources []string // of the kinds in the setting "resources"

	mu        sync.Mutex
	policy    awstest.Policy
	byManyIDs bool
	calm      bool // no more faults
	editedAt  map[[2]string]time.Time
	undoing   bool                     // undo disregards an opt-out
	theirs    map[string]resource.Tags // the initial tags, with the edits
	seen      map[string]int
}

const ignoreKey = "clustertag:ignore"

// edit sets a value that clustertag would never write.
func (s *shared) edit(random *rand.Rand) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := random.IntN(simulatedNodes)
	id, key, value := awstest.VolumeID(n), "Name", "their-disk"
	switch random.IntN(8) {
	case 0:
		key, value = fmt.Sprint("kubernetes.io/cluster/c", n/simulatedCluster), resource.Shared
	case 1:
		key, value = ignoreKey, "true"
	case 2:
		id, key, value = awstest.InstanceID(n), ignoreKey, "true"
	case 3:
		key, value = "Team", "their-team"
	case 4:
		id, key = s.resources[random.IntN(len(s.resources))], "Team"
		value = "their-" + id[:3] // a snapshot may already have inherited its volume's value
	case 5:
		id, key, value = s.resources[random.IntN(len(s.resources))], ignoreKey, "true"
	}
	if _, again := s.editedAt[[2]string{id, key}]; !again {
		s.SetTags(id, resource.Tags{key: value})
		s.editedAt[[2]string{id, key}], s.theirs[id][key] = time.Now(), value
	}
}

type killedKey struct{}

func (s *shared) before(ctx context.Context, c awstest.Call) error {
	if killed, ok := ctx.Value(killedKey{}).(*atomic.Bool); ok && killed.Load() {
		return context.Canceled // a call that has begun by then still takes effect
	}
	if s.calm {
		time.Sleep(100 * time.Millisecond)
	} else if err := s.unreliable.before(ctx, c); err != nil {
		return err
	}
	if len(c.Resources) == 0 || c.Action == "ec2:DeleteTags" {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.policy.Check(ctx, c); err != nil {
		s.seen["refusal"]++
		return err
	}
	for _, id := range c.Resources {
		for _, optedOut := range []string{id, awstest.InstanceID(awstest.NodeNumber(id))} {
			if at, ok := s.editedAt[[2]string{optedOut, ignoreKey}]; ok && time.Since(at) > editWindow && !s.undoing {
				s.t.Errorf("%s is written to %s after %s opted out", id, time.Since(at), optedOut)
			}
		}
		for key := range c.Tags {
			at, ok := s.editedAt[[2]string{id, key}]
			switch {
			case !ok || !s.theirs[id].Has(key):
			case time.Since(at) > editWindow:
				s.t.Errorf("%s of %s is overwritten %s after its edit", key, id, time.Since(at))
			default:
				delete(s.theirs[id], key) // EC2 has no conditional write
			}
		}
	}
	return nil
}

// loseAnswers fails some writes after they have taken effect.
func (s *shared) loseAnswers(_ context.Context, c awstest.Call) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen["write"] += min(len(c.Resources), 1)
	if s.calm || len(c.Resources) == 0 || s.seen["write"]%15 > 0 {
		return nil
	}
	s.seen["lost answer"]++
	return context.DeadlineExceeded
}

// processLog is the log of one invocation, which ends when it is killed.
type processLog struct {
	all    *bytes.Buffer
	killed *atomic.Bool
}

func (l processLog) Write(p []byte) (int, error) {
	if l.killed.Load() {
		return len(p), nil
	}
	return l.all.Write(p)
}

func newShared(t *testing.T, random *rand.Rand, seed uint64) *shared {
	b := awstest.Clusters(simulatedNodes/simulatedCluster, simulatedNodes).OwnNames()
	for n := range simulatedNodes {
		i := &b.Reservations[n].Instances[0]
		i.Tags = append(i.Tags, awstest.EC2Tags(resource.Tags{"Team": fmt.Sprint("team", n%2)})...)
		if n%4 == 0 {
			b.Volumes[n].Tags = awstest.EC2Tags(resource.Tags{"Env": fmt.Sprint("old", n)})
		}
	}
	var resources []string
	for n := 0; n < simulatedNodes; n += simulatedCluster {
		b.Clusters = append(b.Clusters, state.ExportedCluster{Name: fmt.Sprint("c", n/simulatedCluster), Tags: resource.Tags{"Team": "team0"}})
		for _, r := range b.OneOfEachResource(n, fmt.Sprint("c", n/simulatedCluster)) {
			resources = append(resources, r.ID)
		}
	}
	ids := slices.Clone(resources)
	for n := range simulatedNodes {
		ids = append(ids, awstest.InstanceID(n), awstest.VolumeID(n))
	}
	policy, byManyIDs := drawPolicy(random, ids)
	s := &shared{t: t, resources: resources, policy: policy, byManyIDs: byManyIDs, editedAt: map[[2]string]time.Time{}, seen: map[string]int{}, unreliable: &unreliable{
		Account: b.Build(), start: time.Now(), faults: map[string]int{},
		reads: rate.NewLimiter(20, 100), writes: rate.NewLimiter(10, 100), random: rand.New(rand.NewPCG(5, seed)),
	}}
	if seed%3 > 0 { // throttling ends a run early, before its reads are old
		s.reads.SetLimit(rate.Inf)
		s.writes.SetLimit(rate.Inf)
	}
	s.theirs, s.Paced, s.Before, s.After = s.Tags(), true, s.before, s.loseAnswers
	return s
}

var sweepOfTheRegion = []event.Event{{Place: resource.Place{Account: awstest.AccountID, Region: awstest.Region}, Targets: event.Targets{Sweep: true}}}

// allowedButLacking counts the tags that a sweep would write and the policy would let it.
func (s *shared) allowedButLacking(tg tagger.Tagger) (count int) {
	tg.Apply = false
	tg.Run(s.t.Context(), sweepOfTheRegion, func(step tagger.Step) {
		for _, c := range step.Report.Changes {
			for key, value := range c.Tags.WithoutRecord() {
				if !s.policy.Denies(c.Resource, key, value) {
					count++
				}
			}
		}
	})
	return count
}

func TestEveryPromiseHoldsThroughDenialsEditsAndKills(t *testing.T) {
	cfg, seen := awstest.Config(t, fmt.Sprintf(simulatedConfig, strings.Join(resource.Options(), ","))), map[string]int{}
	defer debug.SetGCPercent(debug.SetGCPercent(1000))
	for seed := range *simulationSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				random := rand.New(rand.NewPCG(4, seed))
				s := newShared(t, random, seed)
				tg := tagger.Tagger{Config: cfg, Accounts: s, Apply: true}
				var log bytes.Buffer
				invoke := func(killAfter time.Duration, bodies ...string) {
					killed := new(atomic.Bool)
					ctx, cancel := context.WithTimeout(context.WithValue(t.Context(), killedKey{}, killed), 2*time.Minute)
					defer cancel()
					defer time.AfterFunc(killAfter, func() { killed.Store(true) }).Stop()
					failures(ctx, t, &Handler{Tagger: &tg, Queue: &recorder{}, Output: processLog{&log, killed}}, awstest.Batch(bodies...))
					if killed.Load() {
						seen["kill"]++
					}
				}

				editor := rand.New(rand.NewPCG(6, seed))
				var editing sync.WaitGroup
				editing.Go(func() {
					for range 80 {
						time.Sleep(time.Duration(editor.IntN(600))*time.Millisecond + time.Microsecond) // never at the instant of a write
						s.edit(editor)
					}
				})
				sweep := awstest.Sweep(awstest.AccountID, awstest.Region)
				for start := time.Now(); time.Since(start) < 30*time.Second; {
					killAfter := time.Duration(500+random.IntN(20_000)) * time.Millisecond
					invoke(killAfter, []string{sweep, awstest.Now().TagGroup("g1"), awstest.Now().TagCluster("c2")}[random.IntN(3)], launch(random.IntN(simulatedNodes)))
				}
				editing.Wait()

				s.calm = true
				tg.Exhaustive, tg.Journal = s.byManyIDs, report.NewLogHandler(&log)
				tg.Run(t.Context(), sweepOfTheRegion, func(tagger.Step) {})
				equal(t, "allowed tags that one sweep leaves out", 0, s.allowedButLacking(tg))

				s.undoing, s.policy.Denies = true, func(_, _, _ string) bool { return false }
				tg.Undo(t.Context(), writesIn(t, log.Bytes()))
				equal(t, "after undo", s.theirs, s.TagsWithRecords())
				seen["account"]++
				for name, count := range s.seen {
					seen[name] += count
				}
			})
		})
	}
	t.Log(seen)
	if !t.Failed() && seen["account"] >= 20 && min(seen["kill"], seen["lost answer"], seen["refusal"]) < 10 {
		t.Error("the simulation draws too few faults to prove anything")
	}
}
