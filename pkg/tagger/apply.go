package tagger

import (
	"context"
	"slices"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/tags"
)

// apply writes what the decisions call for, and records the changes. What is
// refused is added to its decision's problems.
func (j *job) apply(ctx context.Context, decisions []plan.Decision, r *report.Report) {
	var changed []*plan.Decision
	var changes []report.Change
	var writes []*cloud.Write
	for i, d := range decisions {
		if d.Changes() {
			c := j.changeOf(d)
			changed, changes = append(changed, &decisions[i]), append(changes, c)
			writes = append(writes, &cloud.Write{Resource: c.Resource, Type: c.Type, Tags: c.Tags, Propagate: c.Propagate})
		}
	}
	if j.Writes() {
		j.writer.Apply(ctx, writes)
	}
	for i, d := range changed {
		d.Problems = append(d.Problems, j.record(r, changes[i], writes[i].Refused)...)
	}
}

func (j *job) changeOf(d plan.Decision) report.Change {
	c := report.Change{Account: j.place.Account, Region: j.place.Region, Resource: d.Resource, Type: d.Type, Cluster: d.Cluster, Reason: d.Reason}
	for _, t := range d.Tags {
		if t.Written() {
			c.Tags = withTag(c.Tags, t.Key, t.Value)
		}
		if t.Written() && t.Propagate {
			c.Propagate = append(c.Propagate, t.Key)
		}
		if t.Action == plan.Replace {
			c.Previous = withTag(c.Previous, t.Key, t.Previous)
		}
	}
	slices.Sort(c.Propagate)
	return c
}

// record adds a change to the report, split by the status of each key, and returns
// the distinct problems.
func (t *Tagger) record(r *report.Report, change report.Change, refused map[string]*plan.Problem) []plan.Problem {
	var problems []plan.Problem
	keys := change.Tags.Keys()
	for _, status := range []report.Status{report.Planned, report.Written, report.Denied, report.Failed} {
		part := change
		part.Status, part.Tags, part.Previous, part.Propagate = status, nil, nil, nil
		for _, key := range keys {
			problem := refused[key]
			if t.status(problem) != status {
				continue
			}
			part.Tags = withTag(part.Tags, key, change.Tags[key])
			if previous, ok := change.Previous[key]; ok {
				part.Previous = withTag(part.Previous, key, previous)
			}
			if slices.Contains(change.Propagate, key) {
				part.Propagate = append(part.Propagate, key)
			}
			if problem != nil && !slices.Contains(problems, *problem) {
				problems = append(problems, *problem)
			}
		}
		if part.Tags != nil {
			r.AddChange(part)
		}
	}
	return problems
}

func (t *Tagger) status(refused *plan.Problem) report.Status {
	switch {
	case !t.Writes():
		return report.Planned
	case refused == nil:
		return report.Written
	case refused.Code == plan.Denied, refused.Code == plan.TagPolicy:
		return report.Denied
	}
	return report.Failed
}

func withTag(s tags.Set, key, value string) tags.Set {
	if s == nil {
		s = tags.Set{}
	}
	s[key] = value
	return s
}
