package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/clustertag/clustertag/pkg/resource"
)

// This file keeps clustertag's own labels right. Before the rules choose a value, the own labels of the resource and
// its chain are set aside as "held". After the rules, a held value may stay in place of theirs, and the record is brought up to date.

// ownTags returns the tags that clustertag wrote. With "record: false" it knows none.
func (p *planner) ownTags(s resource.Tags) resource.Record {
	if p.cfg.NoRecord {
		return nil
	}
	return s.Own()
}

// chainOrigins has the origins in the chain, the farthest first.
var chainOrigins = []struct {
	resource.Origin
	kind resource.Kind
}{
	{resource.FromAccount, resource.AccountTags}, {resource.FromCluster, resource.EKSCluster}, {resource.FromNodegroup, resource.Nodegroup},
	{resource.FromGroup, resource.Group}, {resource.FromFleet, resource.Fleet}, {resource.FromInstance, resource.Instance}, {resource.FromVolume, resource.Volume},
}

func originOf(kind resource.Kind) resource.Origin {
	for _, o := range chainOrigins {
		if o.kind == kind {
			return o.Origin
		}
	}
	return resource.FromItself
}

// precedence is the order of labeler.candidates, as a number for each origin. The highest wins.
func precedence(origin resource.Origin, overwrite bool) int {
	const configured, links = 1, 10
	position := len(chainOrigins)
	for i, o := range chainOrigins {
		if o.Origin == origin {
			position = i
		}
	}
	isRule := origin == resource.FromNodeRule || origin == resource.FromVolumeRule
	switch {
	case origin == resource.FromDefaultName:
		return 0
	case overwrite && (isRule || origin == resource.FromConfiguration):
		return 2 * links
	case overwrite:
		return links - position
	case origin == resource.FromConfiguration:
		return configured
	case isRule:
		return configured + 1
	}
	return links + position
}

// lacks reports whether an origin cannot be asked: it is gone, or this configuration does not read it.
func (l *labeler) lacks(origin resource.Origin, self link) bool {
	switch origin {
	case resource.FromConfiguration, resource.FromDefaultName:
		return false
	case resource.FromNodeRule, resource.FromVolumeRule:
		return origin != l.ruleOrigin
	}
	return origin != originOf(self.kind) && !slices.ContainsFunc(l.chain, func(from link) bool { return originOf(from.kind) == origin })
}

// winner chooses among a key's values, which are in the order of precedence. The first that is not held is the answer of
// a fresh run, and an own label follows it. A held value wins only if there is no usable answer, or from the place of an origin that is lacking.
func (l *labeler) winner(key string, values []candidate, self link) candidate {
	first := slices.IndexFunc(values, func(c candidate) bool { return !c.held })
	var heldBySelf []candidate
	if self.held.Has(key) {
		heldBySelf = slices.DeleteFunc(self.candidates(l.cfg, key), func(c candidate) bool { return !c.held })
	}
	if first < 0 {
		stays := slices.Concat(heldBySelf, values)[0]
		return stays.because("nothing else has a value for it")
	}
	answer, overwrite, rivals := values[first], l.overwrites(key), values[:first]
	if overwrite { // the farthest link comes first then, so a value can be held by a link after its origin's place
		rivals = slices.Concat(heldBySelf, values)
	}
	best := answer
	for _, c := range rivals {
		if c.held && l.lacks(c.origin, self) && precedence(c.origin, overwrite) > precedence(best.origin, overwrite) {
			best = c
		}
	}
	switch {
	case best.held:
		return best.because("its source is gone or is not read")
	case answer.unusable != "" && !self.held.Has(key):
		return values[0] // a label that stays on a nearer link is still passed down
	}
	return answer
}

func (c candidate) because(reason string) candidate {
	if c.unusable == "" {
		c.from += "; " + reason
	}
	return c
}

// ownAfter returns a resource's own tags once a decision is applied, and whether the record is written with the decision's tags.
func (p *planner) ownAfter(r *resource.Resource, d *Decision) (own resource.Record, isRecorded bool) {
	if p.cfg.NoRecord {
		return nil, false
	}
	before := r.Tags.Own()
	isRecorded = d.Changes() && p.takesRecord(r, d)
	own = make(resource.Record, len(before))
	maps.Copy(own, before)
	for _, t := range d.Tags {
		// What replaces a person's value is not own. An empty cost tag is no value.
		replacesAPersons := t.Action == Replace && !before.Has(t.Key) && (t.Previous != "" || !p.cfg.CostTags.Has(t.Key))
		fits := before.Has(t.Key) || len(own) < resource.MaxRecorded || resource.IsClusterTag(t.Key)
		switch {
		case t.Written() && isRecorded && fits && !replacesAPersons, t.isChosenAfresh() && t.Action == Keep && before.Has(t.Key):
			own[t.Key] = cmp.Or(t.Origin, resource.FromConfiguration)
		case t.Written():
			delete(own, t.Key)
		}
	}
	return own, isRecorded
}

// takesRecord reports whether a resource can be given the record beside a decision's tags. The record goes last where not all fit.
func (p *planner) takesRecord(r *resource.Resource, d *Decision) bool {
	if isNodes := r.Kind.Spec().Option == "" || r.Kind == resource.Volume && !r.IsPersistentVolume(); !isNodes {
		if _, stripper := p.controllerThatStrips(r, resource.RecordKey); stripper != "" {
			return false
		}
	}
	return !r.Tags.HasLaterRecord() && (r.Tags.Has(resource.RecordKey) || r.Tags.Room() > d.count(Add))
}

// addRecord gives a decision that writes the record that goes with it.
func (p *planner) addRecord(d *Decision, r *resource.Resource) {
	if !d.Changes() {
		return
	}
	own, isRecorded := p.ownAfter(r, d)
	if isRecorded && (len(own) > 0 || r.Tags.Has(resource.RecordKey)) {
		d.Record = own.Text(d.applyTo(r.Tags))
	}
}

// MarkOwn marks, for an explanation, the own tags among a resource's. It adds those that no rule has looked at.
func (d *Decision) MarkOwn(current resource.Tags) {
	for _, key := range current.Own().Keys() {
		if d.tag(key) == nil {
			d.Tags = append(d.Tags, Tag{Key: key, Value: current[key], Action: Keep, Why: `no rule gives it now; "clustertag untag" removes it`})
		}
		d.tag(key).Own = true
	}
}
