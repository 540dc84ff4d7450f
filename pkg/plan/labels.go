package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/tags"
)

// link is a resource further up the chain of node group, group, fleet,
// instance and volume.
type link struct {
	kind Type
	who  string
	tags tags.Set
}

// offer is a value for a key, and where it comes from.
type offer struct{ value, from string }

// labeler chooses the labels of one resource.
type labeler struct {
	cfg         *config.Config
	cluster     string
	configured  map[string]offer // cloudLabels, else the first matching rule
	defaultName string
	chain       []link // the farthest first
	forGroup    bool
}

func (p *planner) labeler(s subject) *labeler {
	l := &labeler{cfg: p.cfg, cluster: s.cluster}
	l.configured = p.offers(s, "cloudLabels", p.cfg.CloudLabels, func(r config.Rule) config.Labels { return r.CloudLabels })
	if p.cfg.DefaultName {
		l.defaultName = s.cluster + "-" + s.role
		if s.role == tags.Node {
			l.defaultName = s.cluster + "-worker"
		}
	}
	return l
}

// offers returns the global tags, and for other keys the first matching rule's.
func (p *planner) offers(s subject, setting string, global config.Labels, of func(config.Rule) config.Labels) map[string]offer {
	out := map[string]offer{}
	add := func(labels config.Labels, from string) {
		for key, value := range labels.Fill(s.cluster, s.role) {
			if _, taken := out[key]; !taken {
				out[key] = offer{value, from}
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

// nodegroupLink returns the top of the chain: the managed node group named by
// the first of the sets that names one.
func (p *planner) nodegroupLink(cluster string, sets ...tags.Set) ([]link, *Problem) {
	for _, s := range sets {
		id, ok := NodegroupOf(s)
		if !ok {
			continue
		}
		switch ng, read := p.inv.Nodegroups[id]; {
		case !read || ng.Unread.Has(NotFound) || id.Cluster != cluster:
		case ng.Unread != nil:
			return nil, ng.Unread
		case passesDown(ng.Tags, cluster):
			return []link{{who: "node group " + id.Name, tags: ng.Tags}}, nil
		}
		break
	}
	return nil, nil
}

// unless returns l if the chain was read whole, and otherwise says what that cost.
func (l *labeler) unless(unread *Problem, d *Decision) *labeler {
	if unread == nil {
		return l
	}
	if len(l.configured) > 0 || l.cfg.DefaultName || len(l.cfg.Inherit) > 0 {
		d.report(unread.Code, "its labels are held back: %s", unread)
	}
	return nil
}

// below returns the labeler of the resources under the one that l is for.
func (l *labeler) below(next link) *labeler {
	lower := *l
	lower.chain = append(slices.Clip(l.chain), next)
	return &lower
}

func (l *labeler) inherited(key string) bool {
	// On an instance these would mean nothing, and they are many.
	stopsAtGroup := strings.HasPrefix(key, "k8s.io/cluster-autoscaler/")
	return l.cfg.Inherit.Match(key) && !tags.Reserved(key) && (l.forGroup || !stopsAtGroup)
}

// read returns a link's value for a key, if the link may pass that key on.
func (l *labeler) read(from link, key string) (offer, bool) {
	value, ok := from.tags[key]
	switch {
	case !ok:
	case from.kind == TypeGroup:
		ok = !l.cfg.IsGroupTag(key, l.cluster)
	case from.kind == TypeFleet:
		ok = l.cfg.Inherit.Match(key)
	}
	return offer{value, from.who}, ok
}

func (l *labeler) keys() []string {
	keys := slices.Collect(maps.Keys(l.configured))
	if l.cfg.DefaultName {
		keys = append(keys, "Name")
	}
	for _, from := range l.chain {
		for key := range from.tags {
			if l.inherited(key) {
				keys = append(keys, key)
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// resolve returns the labels that a resource with these tags should have.
func (l *labeler) resolve(own tags.Set) []Tag {
	var out []Tag
	for _, key := range l.keys() {
		if o, ok := l.value(key, own); ok {
			out = append(out, Tag{Key: key, Value: o.value, Why: o.from})
		}
	}
	return out
}

// value returns the first of the offers for a key, in their order of precedence.
func (l *labeler) value(key string, own tags.Set) (offer, bool) {
	var mine, up, configured, fallback []offer
	if value, ok := own[key]; ok {
		mine = []offer{{value, ownValue}}
	}
	for _, from := range l.chain {
		if o, ok := l.read(from, key); ok {
			up = append(up, o)
		}
	}
	if o, ok := l.configured[key]; ok {
		configured = []offer{o}
	}
	if key == "Name" && l.defaultName != "" {
		fallback = []offer{{l.defaultName, "defaultName"}}
	}
	var order []offer
	if overwrites(l.cfg, key) {
		order = slices.Concat(configured, up, mine, fallback)
	} else {
		slices.Reverse(up)
		order = slices.Concat(mine, up, configured, fallback)
	}
	if len(order) == 0 {
		return offer{}, false
	}
	return order[0], true
}

func overwrites(cfg *config.Config, key string) bool {
	return cfg.Overwrite.Match(key) && !tags.Reserved(key)
}
