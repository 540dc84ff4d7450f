package plan

import (
	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/resource"
)

// link is a resource in the chain of account, EKS cluster, node group, group, fleet, instance and volume.
// The resource that is being labelled is the last link of its own chain.
type link struct {
	kind  resource.Kind
	name  string
	tags  resource.Tags // once the plan is applied
	given resource.Tags // of a group: what the configuration gives it

	own resource.Record
	// held has the own labels that this plan has not just chosen afresh. They may be outdated, so they count only as own.go says.
	held resource.Record
}

// alreadyThere stands for the name of the resource that is being labelled.
const alreadyThere = "already there"

// linkAsRead returns the link of a resource whose labels are not planned, or not yet.
func (p *planner) linkAsRead(kind resource.Kind, name string, tags resource.Tags) link {
	own := p.ownTags(tags)
	return link{kind: kind, name: name, tags: tags, own: own, held: own}
}

// self returns the link of the resource that is being labelled.
func (p *planner) self(r *resource.Resource) link { return p.linkAsRead(r.Kind, alreadyThere, r.Tags) }

// linkAsPlanned returns the link of a resource once a decision is applied, which gives it the tags in after.
func (p *planner) linkAsPlanned(r *resource.Resource, d *Decision, after resource.Tags) link {
	own, _ := p.ownAfter(r, d)
	planned := link{kind: r.Kind, name: r.String(), tags: after, own: own}
	for key, origin := range own {
		if t := d.tag(key); !resource.IsClusterTag(key) && (t == nil || !t.isChosenAfresh()) {
			if planned.held == nil {
				planned.held = resource.Record{}
			}
			planned.held[key] = origin
		}
	}
	return planned
}

// value returns the link's value for a key, as if its held labels were absent.
func (from link) value(key string) (value string, has bool) {
	if from.held.Has(key) {
		return "", false
	}
	value, has = from.tags[key]
	return value, has
}

// candidates returns the link's held value for a key, and then the value that it has without its held labels.
func (from link) candidates(cfg *config.Config, key string) (values []candidate) {
	if from.held.Has(key) && (from.tags[key] != "" || !cfg.CostTags.Has(key)) {
		c := checked(cfg, key, from.tags[key], from.name)
		c.origin, c.held = from.held[key], true
		values = append(values, c)
	}
	if c, ok := valueIn(cfg, from, key); ok {
		c.origin = originOf(from.kind)
		if from.own.Has(key) && !from.held.Has(key) {
			c.origin = from.own[key]
		}
		values = append(values, c)
	}
	return values
}
