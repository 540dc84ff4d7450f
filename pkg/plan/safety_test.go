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
	inv := drawInventory(t)
	h := history{cfg: drawConfig(t), parents: map[string][]string{}, scalerAsked: map[string]bool{}}
	refusals := one(t, false, false, true)
	run := func(inv *plan.Inventory) *plan.Inventory {
		p := plan.Make(inv, h.cfg)
		for _, d := range p.Decisions {
			for n, tag := range d.Tags {
				if tag.Action != plan.Skip && (tag.Key == autoscalerKeys+"enabled" || tag.Key == autoscalerKeys+d.Cluster) {
					h.scalerAsked[d.Resource] = true
				}
				if refusals && tag.Written() && one(t, false, false, true) {
					d.Tags[n].Action = plan.Skip
				}
			}
		}
		return applied(inv, p)
	}
	untouched, tagged := launchInEachGroup(inv), run(launchInEachGroup(run(inv)))
	h.without, h.with = accountOf(untouched), accountOf(tagged)
	for _, name := range inv.GroupsToo {
		if unread := inv.Groups[name].Unread; unread != nil && unread.Code != resource.NotFound {
			hidden := deleters.Resource{Kind: "group", Tags: drawTags(t)} // the other tools can read it
			h.without[name], h.with[name] = hidden, hidden
		}
	}
	for _, i := range untouched.Instances {
		h.parents[i.ID] = append(i.Groups(), i.Fleets()...)
	}
	return h
}

// launchInEachGroup adds an instance to each group that could be read whole. It has the tags of the
// launch template, and over them those that the group propagates.
func launchInEachGroup(before *plan.Inventory) *plan.Inventory {
	inv := applied(before, plan.Plan{})
	for _, name := range inv.GroupsToo {
		g := inv.Groups[name]
		if g.Unread != nil {
			continue
		}
		i := plan.Instance{ID: "new-in-" + name, State: "running", RootDevice: "/dev/sda1", Tags: resource.Tags{resource.GroupKey: name}}
		maps.Copy(i.Tags, g.Metadata.Launches.Tags[0])
		for _, key := range g.Propagating {
			i.Tags[key] = g.Tags[key]
		}
		i.Mappings = []plan.Mapping{{Device: "/dev/sda1", Volume: i.ID + "/dev/sda1", DeleteOnTermination: true}}
		inv.Instances, inv.Volumes[i.ID+"/dev/sda1"] = append(inv.Instances, i), plan.Volume{}
	}
	return inv
}

// accountOf returns what exists of an inventory.
func accountOf(inv *plan.Inventory) deleters.Account {
	a := deleters.Account{}
	for _, i := range inv.Instances {
		if !i.Dying() {
			a[i.ID] = deleters.Resource{Kind: "instance", Tags: i.Tags, DiesWith: i.Groups()}
		}
		for _, m := range i.Mappings {
			volume := deleters.Resource{Kind: "volume", Tags: inv.Volumes[m.Volume].Tags, Attached: true}
			if m.DeleteOnTermination {
				volume.DiesWith = []string{i.ID}
			}
			a[m.Volume] = volume
		}
	}
	a["disk"] = deleters.Resource{Kind: "volume", Tags: inv.Volumes["disk"].Tags}
	for _, r := range inv.Resources {
		a[r.ID] = deleters.Resource{Kind: string(r.Type), Tags: r.Tags, Attached: len(r.Instances) > 0}
	}
	for name, g := range inv.Groups {
		if g.Unread == nil {
			a[name] = deleters.Resource{Kind: "group", Tags: g.Tags}
		}
	}
	for id, f := range inv.Fleets {
		if !f.Deleted {
			a[id] = deleters.Resource{Kind: "fleet", Tags: f.Tags}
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
