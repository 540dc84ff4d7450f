package plan_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/clustertag/clustertag/internal/deleters"
	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

const (
	clusterKeyOf   = "kubernetes.io/cluster/"
	autoscalerKeys = "k8s.io/cluster-autoscaler/"
)

// history is one drawn account as it would be without clustertag, and as it is after a run, a launch
// in each group, and another run. Some of the writes may have been refused.
type history struct {
	cfg           *config.Config
	without, with deleters.Account
	parents       map[string][]string // of each instance
	scalerAsked   map[string]bool     // the groups that the configuration gives one of Cluster Autoscaler's keys
}

func drawHistory(t *rapid.T) history {
	w := drawAccount(t)
	h := history{cfg: drawConfig(t), parents: map[string][]string{}, scalerAsked: map[string]bool{}}
	refusals := one(t, false, false, true)
	run := func(w *testAccount) *testAccount {
		p := w.plan(h.cfg)
		for _, d := range p.Decisions {
			for n, tag := range d.Tags {
				if tag.Action != plan.Skip && (tag.Key == autoscalerKeys+"enabled" || tag.Key == autoscalerKeys+d.Cluster) {
					h.scalerAsked[d.ID] = true
				}
				if refusals && tag.Written() && one(t, false, false, true) {
					d.Tags[n].Action = plan.Skip
				}
			}
		}
		return applied(w, p)
	}
	untouched, tagged := launchInEachGroup(w), run(launchInEachGroup(run(w)))
	h.without, h.with = accountOf(untouched), accountOf(tagged)
	for _, g := range w.all(resource.Group) {
		if g.Unread != nil && !g.IsGone() {
			hidden := deleters.Resource{Kind: "group", Tags: drawTags(t)} // the other tools can read it
			h.without[g.ID], h.with[g.ID] = hidden, hidden
		}
	}
	for _, i := range untouched.all(resource.Instance) {
		h.parents[i.ID] = untouched.parentsOf(i)
	}
	return h
}

// launchInEachGroup adds an instance to each group that could be read whole. It has the tags of the
// launch template, and over them those that the group propagates.
func launchInEachGroup(before *testAccount) *testAccount {
	w := applied(before, plan.Plan{})
	for _, g := range w.all(resource.Group) {
		if g.Unread != nil {
			continue
		}
		i := w.addTarget(resource.Instance.Ref("new-in-"+g.ID), merged(resource.Tags{resource.GroupKey: g.ID}, w.templates[g.ID]))
		for _, key := range g.Group.Propagating {
			i.Tags[key] = g.Tags[key]
		}
		i.Instance.RootDevice = "/dev/sda1"
		w.attach(i, resource.Mapping{Device: "/dev/sda1", Volume: i.ID + "/dev/sda1", DeleteOnTermination: true}, nil)
	}
	return w
}

// accountOf returns what exists of a test account, as the other tools see it.
func accountOf(w *testAccount) deleters.Account {
	a := deleters.Account{}
	for _, i := range w.all(resource.Instance) {
		if !i.Ending {
			a[i.ID] = deleters.Resource{Kind: "instance", Tags: i.Tags, DiesWith: w.groupsOf(i)}
		}
		for _, m := range i.Instance.Mappings {
			volume := deleters.Resource{Kind: "volume", Tags: w.resources[resource.Volume.Ref(m.Volume)].Tags, Attached: true}
			if m.DeleteOnTermination {
				volume.DiesWith = []string{i.ID}
			}
			a[m.Volume] = volume
		}
	}
	a["disk"] = deleters.Resource{Kind: "volume", Tags: w.resources[resource.Volume.Ref("disk")].Tags}
	for _, r := range w.resources {
		switch k := r.Kind.Spec(); {
		case k == nil:
		case k.Setting == resource.ResourcesSetting:
			a[r.ID] = deleters.Resource{Kind: string(r.Kind), Tags: r.Tags, Attached: k.OfInstance && len(r.Owners) > 0}
		case k.Parent && r.IsLive():
			a[r.ID] = deleters.Resource{Kind: string(r.Kind), Tags: r.Tags}
		}
	}
	return a
}

// withNamedLabels returns the account without clustertag, but with the tools' keys that the user asked for:
// a role key that is a label, and Cluster Autoscaler's keys.
func (h history) withNamedLabels() deleters.Account {
	named := maps.Clone(h.cfg.CloudLabels)
	maps.Copy(named, h.cfg.GroupTags)
	for _, rule := range h.cfg.Rules {
		maps.Copy(named, rule.CloudLabels)
		maps.Copy(named, rule.GroupTags)
	}
	a := deleters.Account{}
	for id, r := range h.without {
		r.Tags = merged(r.Tags)
		for key, value := range h.with[id].Tags {
			if _, isLabel := named[key]; isLabel && strings.HasPrefix(key, "kubernetes.io/role/") || strings.HasPrefix(key, autoscalerKeys) {
				r.Tags[key] = value
			}
		}
		a[id] = r
	}
	return a
}

// mayBeCollected reports whether a collector may take a resource that it would not have taken.
func (h history) mayBeCollected(id string) bool {
	return h.scalerAsked[id] && h.with[id].Is("group") || slices.ContainsFunc(h.with[id].DiesWith, h.mayBeCollected)
}

// mayBeTornDown reports whether the promise lets a teardown take a resource that it would not have taken.
func (h history) mayBeTornDown(id, cluster string) bool {
	r := h.without[id]
	if !r.Is("instance") {
		return r.Is("volume") && len(r.DiesWith) > 0 && h.mayBeTornDown(r.DiesWith[0], cluster)
	}
	var declared, calledShared bool
	for _, who := range append(h.parents[id], id) {
		s := h.without[who].Tags
		declared = declared || slices.Contains(s.Clusters(), cluster)
		calledShared = calledShared || s.Has(clusterKeyOf+cluster) && s[clusterKeyOf+cluster] != "owned"
	}
	adoptedAsOwned := slices.ContainsFunc(h.cfg.Adopt, func(a config.Adoption) bool { return a.Cluster == cluster && a.Ownership == "owned" })
	legacyAlways := h.cfg.LegacyTag == config.LegacyAlways && h.with[id].OwnedBy(cluster)
	return (declared || adoptedAsOwned) && !calledShared || legacyAlways
}

func TestNoToolTakesMoreThanThePromiseAllows(t *testing.T) {
	draws, drawsWithTakings := 0, map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		h := drawHistory(t)
		baseline := h.withNamedLabels()
		draws++
		for _, tool := range deleters.Tools {
			drawsWithTakings[tool.Name] += min(len(tool.Takes(baseline, "a")), 1)
			for _, cluster := range []string{"a", "b"} {
				anyway := tool.Takes(baseline, cluster)
				for _, id := range tool.Takes(h.with, cluster) {
					allowed := tool.Collector && h.mayBeCollected(id) || !tool.Collector && h.mayBeTornDown(id, cluster)
					if !allowed && !slices.Contains(anyway, id) {
						t.Fatalf("%s now takes the %s %s from %s\nwithout clustertag: %v\nwith it: %v", tool.Name, h.with[id].Kind, id, cluster, h.without[id].Tags, h.with[id].Tags)
					}
				}
			}
		}
	})
	for _, tool := range deleters.Tools {
		if n := drawsWithTakings[tool.Name]; !t.Failed() && n < draws/50 {
			t.Errorf("%s has something to take in only %d of %d draws", tool.Name, n, draws)
		}
	}
}
