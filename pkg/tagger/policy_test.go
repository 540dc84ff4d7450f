package tagger_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// This file draws accounts and policies, and checks what docs/operations.md promises about refusals.

const callsForADeniedClass = 9

// countingPolicy is a policy that notes the writes which it sees.
type countingPolicy struct {
	awstest.Policy
	mu    sync.Mutex
	calls []awstest.Call
}

func (p *countingPolicy) check(ctx context.Context, c awstest.Call) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls = append(p.calls, c)
	return p.Check(ctx, c)
}

// callsByClass counts, for each class, the calls that had one of its tags.
func (p *countingPolicy) callsByClass(classOf func(id, key, value string) string) map[string]int {
	counts := map[string]int{}
	for _, c := range p.calls {
		inCall := map[string]bool{}
		for _, id := range c.Resources {
			for key, value := range c.Tags.WithoutRecord() {
				inCall[classOf(id, key, value)] = true
			}
		}
		for class := range inCall {
			counts[class]++
		}
	}
	return counts
}

// drawnResource is what a policy can know of a resource.
type drawnResource struct{ kind, cluster, tier string }

// drawnAccount has nodes, snapshots and load balancers in up to three clusters. Each has a Tier of its own.
type drawnAccount struct {
	build     func() *awstest.Account
	resources map[string]drawnResource
}

const drawnConfig = `
resources: [snapshots, load-balancers]
inherit: [Name]
cloudLabels: {Env: prod, Owner: "{cluster}"}
rules: [{when: {tags: {Tier: gold}}, cloudLabels: {Team: a}}, {cloudLabels: {Team: b}}]`

func drawAccount(t *rapid.T) drawnAccount {
	type cluster struct{ nodes, snapshots, balancers int }
	clusters := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) cluster {
		size := rapid.SampledFrom([]int{0, 1, 4, 7, 14, 25})
		return cluster{1 + size.Draw(t, "nodes"), size.Draw(t, "snapshots"), size.Draw(t, "balancers") / 2}
	}), 1, 3).Draw(t, "clusters")
	goldEvery, ownNames := rapid.SampledFrom([]int{1, 2, 10}).Draw(t, "gold every"), rapid.Bool().Draw(t, "own names")
	tier := func(n int) string { return map[bool]string{true: "gold", false: "plain"}[n%goldEvery == goldEvery/2] }

	d := drawnAccount{resources: map[string]drawnResource{}}
	d.build = func() *awstest.Account {
		var b awstest.Builder
		for c, size := range clusters {
			name := fmt.Sprint("c", c)
			b.Nodes("g"+name, name, 100*c, size.nodes, "")
			for n := 100 * c; n < 100*c+size.nodes; n++ {
				d.resources[instance(n)], d.resources[volume(n)] = drawnResource{"instance", name, tier(n)}, drawnResource{"volume", name, tier(n)}
			}
			own := func(n int) resource.Tags {
				return resource.Tags{resource.ClusterKey(name): resource.Owned, "kubernetes.io/service-name": "shop/web", "Tier": tier(n)}
			}
			for n := 100 * c; n < 100*c+size.snapshots; n++ {
				d.resources[b.Snapshot(n, "vol-ffffffff", own(n))] = drawnResource{"snapshot", name, tier(n)}
			}
			for n := 100 * c; n < 100*c+size.balancers; n++ {
				d.resources[b.Balancer(n, own(n))] = drawnResource{"load-balancer", name, tier(n)}
			}
		}
		b.OwnTag("Tier", tier)
		if ownNames {
			b.OwnNames()
		}
		return b.Build()
	}
	return d
}

// drawDenial returns a policy of a few statements, each with a few conditions, which may also deny up to four ids.
func drawDenial(t *rapid.T, resources map[string]drawnResource) (denies denial, ids []string) {
	type condition struct {
		Field, Value string
		Negated      bool
	}
	values := map[string][]string{
		"key":     {"Env", "Owner", "Team", "Name", resource.ClusterKey("c0"), resource.ClusterKey("c1")},
		"value":   {"a", "b", "prod", "c1", resource.Owned},
		"kind":    {"instance", "volume", "snapshot", "load-balancer"},
		"cluster": {"c0", "c1", "c2"},
		"tier":    {"gold", "plain"},
	}
	conditions := rapid.Custom(func(t *rapid.T) condition {
		field := rapid.SampledFrom(slices.Sorted(maps.Keys(values))).Draw(t, "field")
		return condition{field, rapid.SampledFrom(values[field]).Draw(t, "value"), rapid.Bool().Draw(t, "negated")}
	})
	statements := rapid.SliceOfN(rapid.SliceOfN(conditions, 1, 3), 1, 3).Draw(t, "statements")
	ids = rapid.SliceOfN(rapid.SampledFrom(slices.Sorted(maps.Keys(resources))), 0, 4).Draw(t, "ids")
	return func(id, key, value string) bool {
		r := resources[id]
		request := map[string]string{"key": key, "value": value, "kind": r.kind, "cluster": r.cluster, "tier": r.tier}
		fails := func(c condition) bool { return (request[c.Field] == c.Value) == c.Negated }
		applies := func(statement []condition) bool { return !slices.ContainsFunc(statement, fails) }
		return slices.Contains(ids, id) || slices.ContainsFunc(statements, applies)
	}, ids
}

// classNamer returns the name of a tag's class. Of the drawn resources' own tags, only Tier and Name differ within a kind and cluster.
func classNamer(resources map[string]drawnResource, own map[string]resource.Tags) func(id, key, value string) string {
	named, alike := map[drawnResource]int{}, map[drawnResource]int{}
	for id, r := range resources {
		alike[r]++
		if own[id].Has("Name") {
			named[drawnResource{kind: r.kind, cluster: r.cluster}]++
		}
	}
	return func(id, key, value string) string {
		r, ownName := resources[id], own[id]["Name"]
		if named[drawnResource{kind: r.kind, cluster: r.cluster}] > 10 {
			ownName = ""
		}
		if key == "Name" && alike[r] > 10 {
			value = ""
		}
		return fmt.Sprintf("%s=%s on %+v %s", key, value, r, ownName)
	}
}

func TestOneRunWritesAllThatAPolicyAllowsWithinTheBoundAndAlwaysTheSame(t *testing.T) {
	cfg := awstest.Config(t, drawnConfig)
	var deniedClasses, untried int
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			drawn := drawAccount(t)
			initial := drawn.build().Tags()
			denies, deniesIDs := drawDenial(t, drawn.resources)
			// The one try without the record may fall on a resource that is denied by its id.
			deniesRecord := slices.ContainsFunc(slices.Collect(maps.Keys(drawn.resources)), func(id string) bool {
				return denies(id, resource.RecordKey, "") && !slices.Contains(deniesIDs, id)
			})
			exhaustive := deniesRecord && len(deniesIDs) > 0
			sweep := func(before func(context.Context, awstest.Call) error) (map[string]resource.Tags, report.Report) {
				a := drawn.build()
				a.Paced, a.Before = true, before
				r, _ := runWith(context.Background(), &tagger.Tagger{Config: cfg, Accounts: a, Apply: true, Exhaustive: exhaustive}, everything)
				return a.Tags(), r
			}
			policy := &countingPolicy{Policy: awstest.Policy{
				Code:          rapid.SampledFrom([]string{unauthorized, "TagPolicyViolation"}).Draw(t, "code"),
				NamesResource: rapid.Bool().Draw(t, "named"), Denies: denies,
			}}
			classOf, hasAllowed := classNamer(drawn.resources, initial), map[string]bool{}
			want, _ := sweep(nil)
			for id, s := range want {
				maps.DeleteFunc(s, func(key, value string) bool {
					if initial[id].Has(key) {
						return false
					}
					denied := policy.Denies(id, key, value)
					hasAllowed[classOf(id, key, value)] = hasAllowed[classOf(id, key, value)] || !denied
					return denied
				})
			}

			got, first := sweep(policy.check)
			if diff := cmp.Diff(want, got); diff != "" {
				t.Fatalf("the account (-allowed +got):\n%s", diff)
			}
			for class, calls := range policy.callsByClass(classOf) {
				if hasAllowed[class] {
					continue
				}
				deniedClasses++
				if calls > callsForADeniedClass+map[bool]int{true: 4}[deniesRecord] && !exhaustive {
					t.Fatalf("%s is denied, and costs %d calls", class, calls)
				}
			}
			for _, c := range first.Changes {
				if c.Untried {
					untried++
				}
			}

			// The answers now come in another order, and other reads grow stale.
			_, second := sweep(func(ctx context.Context, c awstest.Call) error {
				time.Sleep(time.Duration(len(strings.Join(c.Resources, "")+c.Tags.String())%7) * 300 * time.Millisecond)
				return policy.Check(ctx, c)
			})
			if diff := cmp.Diff(first, second); diff != "" {
				t.Fatalf("the report (-first run +second run):\n%s", diff)
			}
		})
	})
	if !t.Failed() && min(deniedClasses, untried) == 0 {
		t.Errorf("the draws prove too little: %d denied classes, %d untried changes", deniedClasses, untried)
	}
}
