package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/resource"
)

// candidate is a value for a key, and where it comes from.
type candidate struct {
	value, from string
	unusable    resource.Code // if set, the value is never written, and from says why
	origin      resource.Origin
	held        bool // it is the value of a held label
}

const byDefaultName = "defaultName"

// labeler chooses the labels of one resource.
type labeler struct {
	cfg           *config.Config
	cluster       string
	configured    map[string]candidate
	defaultName   string
	noDefaultName string          // why the resource does not get it, if it does not
	chain         []link          // the farthest first
	ruleOrigin    resource.Origin // of a configured value that is not the same for the whole cluster
	explain       bool
	forGroup      bool
	keepsName     bool
}

func (p *planner) labeler(s subject) *labeler {
	l := &labeler{cfg: p.cfg, cluster: s.cluster, configured: p.configuredLabels(s), ruleOrigin: s.ruleOrigin(), explain: p.Explain}
	if p.clusterLabels[s.cluster] == nil {
		p.clusterLabels[s.cluster] = p.configuredLabels(subject{cluster: s.cluster})
	}
	for key, c := range l.configured {
		if general, has := p.clusterLabels[s.cluster][key]; !has || general.value != c.value {
			c.origin = l.ruleOrigin
			l.configured[key] = c
		}
	}
	if p.cfg.DefaultName {
		l.defaultName = s.cluster + "-" + s.role
		if s.role == resource.RoleNode {
			l.defaultName = s.cluster + "-worker"
		}
	}
	return l
}

// configuredLabels returns the values of cloudLabels, else of the first matching rule, else of the first table.
func (p *planner) configuredLabels(s subject) map[string]candidate {
	labels := p.configuredTags(s, "cloudLabels", p.cfg.CloudLabels, func(r config.Rule) config.Labels { return r.CloudLabels })
	for _, t := range p.cfg.Tables {
		for _, cell := range t.For(p.tableMatch(s)) {
			if _, taken := labels[cell.Key]; !taken {
				labels[cell.Key] = configuredValue(p.cfg, cell.Key, cell.Typed, fmt.Sprintf("%s:%d", t.File, cell.Line))
			}
		}
	}
	return labels
}

func configuredValue(cfg *config.Config, key, value, from string) candidate {
	c := checked(cfg, key, value, from)
	c.origin = resource.FromConfiguration
	return c
}

// configuredTags returns the global tags. Each other key comes from the first
// matching rule that has it.
func (p *planner) configuredTags(s subject, setting string, global config.Labels, of func(config.Rule) config.Labels) map[string]candidate {
	out := map[string]candidate{}
	add := func(labels config.Labels, from string) {
		for key, value := range labels.For(p.placeholders(s)) {
			// With its placeholder filled in, a key can equal an alias. If that key were written, the next run would read a new value from it.
			if _, taken := out[key]; !taken && !p.cfg.CostTags.IsAlias(key) {
				out[key] = configuredValue(p.cfg, key, value, from)
			}
		}
	}
	add(global, setting)
	for _, rule := range p.cfg.Rules {
		if p.matches(rule.When, s) {
			add(of(rule), cmp.Or(rule.Source, "a rule"))
		}
	}
	return out
}

// below returns a labeler whose chain has one more link at its end.
func (l *labeler) below(last link) *labeler {
	next := *l
	next.chain = append(slices.Clip(l.chain), last)
	return &next
}

// forResource returns the labeler of a kind in the setting "resources". It gets no default name,
// and keeps its Name, because kops and Gardener look things up by that.
func (l *labeler) forResource() *labeler {
	next := *l
	next.defaultName, next.keepsName = "", true
	return &next
}

// orHoldBack returns the labeler. If a link could not be read, it records a finding and returns nil, so that no label is written.
func (l *labeler) orHoldBack(unread *resource.Problem, d *Decision) *labeler {
	if unread == nil {
		return l
	}
	if len(l.configured) > 0 || l.defaultName != "" || len(l.cfg.Inherit) > 0 {
		d.Problems = append(d.Problems, unread.Within("its labels are held back: "))
	}
	return nil
}

// fromConfiguration returns the configured labels and the default name.
func (l *labeler) fromConfiguration() resource.Tags {
	given := resource.Tags{}
	if l.defaultName != "" {
		given["Name"] = l.defaultName
	}
	for key, c := range l.configured {
		given[key] = c.value
	}
	return given
}

// matchesInherit reports whether "inherit" asks for a key, on a group or below one.
func matchesInherit(cfg *config.Config, key string, forGroup bool) bool {
	// Cluster Autoscaler reads its keys only on groups. On an instance they would use up its 50 tags.
	return cfg.Inherit.Match(key) && !resource.IsReserved(key) && !cfg.CostTags.IsAlias(key) && (forGroup || !strings.HasPrefix(key, autoscalerPrefix))
}

// passesOn reports whether a link's value for a key counts further down.
func (l *labeler) passesOn(from link, key string) bool {
	switch {
	case resource.ControllerActsOn(key):
		return false
	case from.kind == resource.Fleet:
		return l.cfg.Inherit.Match(key)
	case from.kind == resource.Group:
		// A group does not pass on a value that the configuration gives the group. The instance gets its
		// value from the configuration too, and a rule for the instance may give another value.
		given, isGiven := from.given[key]
		isOurs := isGiven && (given == from.tags[key] || overwrites(l.cfg, key))
		return !l.cfg.IsGroupTag(key, l.cluster) && (!isOurs || matchesInherit(l.cfg, key, false))
	}
	return true
}

func (l *labeler) keys() []string {
	keys := slices.AppendSeq(l.cfg.CostTags.Keys(), maps.Keys(l.configured))
	if l.defaultName != "" {
		keys = append(keys, "Name")
	}
	for _, from := range l.chain {
		for key := range from.tags {
			if matchesInherit(l.cfg, key, l.forGroup) {
				keys = append(keys, key)
			}
		}
	}
	return distinct(keys)
}

// resolve returns the labels that a resource should have. A label that a user might expect, but that
// the rules do not give, has the action Skip. A label whose value is unusable has the action Withhold.
func (l *labeler) resolve(self link) (out []Tag) {
	for _, key := range l.keys() {
		values := l.candidates(key, self)
		switch {
		case len(values) > 0:
			out = append(out, l.tagOf(key, values, self))
		case key == "Name" && l.defaultName != "":
			out = append(out, Tag{Key: key, Value: l.defaultName, Action: Skip, Why: l.noDefaultName})
		case resource.ControllerActsOn(key):
			from := l.chain[slices.IndexFunc(l.chain, func(a link) bool { return a.tags.Has(key) })]
			out = append(out, Tag{Key: key, Value: from.tags[key], Action: Skip, Why: "a controller acts on this key, so it is not inherited from " + from.name})
		case l.cfg.CostTags.Has(key):
			out = append(out, Tag{Key: key, Action: Skip, Why: "no rule, table, alias or link of the chain has a value for this cost tag"})
		}
	}
	return out
}

// tagOf returns the label that has the winning value.
func (l *labeler) tagOf(key string, values []candidate, self link) Tag {
	winner := l.winner(key, values, self)
	t := Tag{Key: key, Value: winner.value, Why: winner.from, Origin: winner.origin, Held: winner.held}
	if winner.unusable != "" {
		t.Action, t.Hint = Withhold, string(winner.unusable)
	}
	present, isSomeoneElses := self.value(key)
	if isSomeoneElses && present == t.Value && t.Action == "" {
		t.Why = alreadyThere
	}
	c, isConfigured := l.configured[key]
	if isConfigured && c.unusable == "" && isSomeoneElses && c.value != t.Value && !l.keeps(key, self) {
		t.Configured = &c.value
	}
	if l.explain {
		t.Sources = l.sources(key)
	}
	return t
}

// sources returns each link that has a value for a key, the nearest first, and then the configuration.
func (l *labeler) sources(key string) (all []Source) {
	for _, from := range slices.Backward(l.chain) {
		if values := from.candidates(l.cfg, key); len(values) > 0 {
			all = append(all, Source{From: from.name, Value: values[0].value, Own: from.own.Has(key)})
		}
	}
	if c, isConfigured := l.configured[key]; isConfigured && c.unusable == "" {
		all = append(all, Source{From: c.from, Value: c.value})
	}
	return all
}

// keeps reports whether the resource's value stays whatever the configuration says.
func (l *labeler) keeps(key string, self link) bool {
	_, isSomeoneElses := self.value(key)
	return key == "Name" && l.keepsName && isSomeoneElses
}

// candidates returns the values for a key, in order of precedence.
func (l *labeler) candidates(key string, self link) []candidate {
	if l.keeps(key, self) {
		return []candidate{{value: self.tags[key], from: alreadyThere, origin: originOf(self.kind)}}
	}
	existing := self.candidates(l.cfg, key)
	var nearestFirst, farthestFirst, configured, fallback []candidate
	for _, from := range l.chain {
		if values := from.candidates(l.cfg, key); len(values) > 0 && l.passesOn(from, key) {
			nearestFirst, farthestFirst = slices.Concat(values, nearestFirst), append(farthestFirst, values...)
		}
	}
	if c, ok := l.configured[key]; ok {
		configured = []candidate{c}
	}
	if key == "Name" && l.defaultName != "" && l.noDefaultName == "" {
		fallback = []candidate{checked(l.cfg, key, l.defaultName, byDefaultName)}
		fallback[0].origin = resource.FromDefaultName
	}
	if l.overwrites(key) {
		return slices.Concat(configured, farthestFirst, existing, fallback)
	}
	return slices.Concat(existing, nearestFirst, configured, fallback)
}

func (l *labeler) overwrites(key string) bool {
	return overwrites(l.cfg, key) && (key != "Name" || !l.keepsName)
}

func overwrites(cfg *config.Config, key string) bool {
	return cfg.Overwrite.Match(key) && !resource.IsReserved(key)
}
