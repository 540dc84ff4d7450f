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
	var writes []*cloud.Write
	for i := range decisions {
		if d := &decisions[i]; d.Changes() {
			changed, writes = append(changed, d), append(writes, writeOf(d))
		}
	}
	if j.Writes() {
		j.writer.Apply(ctx, writes)
	}
	for i, d := range changed {
		change := report.Change{
			Account: j.place.Account, Region: j.place.Region, Resource: d.Resource, Type: d.Type, Cluster: d.Cluster,
			Tags: writes[i].Tags, Propagate: writes[i].Propagate, Reason: d.Reason,
		}
		for _, t := range d.Tags {
			if t.Action == plan.Replace {
				change.Previous = with(change.Previous, t.Key, t.Previous)
			}
		}
		d.Problems = append(d.Problems, j.record(r, change, writes[i].Refused)...)
	}
}

func writeOf(d *plan.Decision) *cloud.Write {
	w := &cloud.Write{Resource: d.Resource, Type: d.Type, Tags: tags.Set{}}
	for _, t := range d.Tags {
		if t.Written() {
			w.Tags[t.Key] = t.Value
			if t.Propagate {
				w.Propagate = append(w.Propagate, t.Key)
			}
		}
	}
	slices.Sort(w.Propagate)
	return w
}

// record adds a change to the report, split by how each key fared, and returns
// the distinct problems.
func (t *Tagger) record(r *report.Report, whole report.Change, refused map[string]*plan.Problem) []plan.Problem {
	var problems []plan.Problem
	keys := whole.Tags.Keys()
	for _, status := range []report.Status{report.Planned, report.Written, report.Denied, report.Failed} {
		part := whole
		part.Status, part.Tags, part.Previous, part.Propagate = status, nil, nil, nil
		for _, key := range keys {
			problem := refused[key]
			if t.status(problem) != status {
				continue
			}
			part.Tags = with(part.Tags, key, whole.Tags[key])
			if previous, ok := whole.Previous[key]; ok {
				part.Previous = with(part.Previous, key, previous)
			}
			if slices.Contains(whole.Propagate, key) {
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

func with(s tags.Set, key, value string) tags.Set {
	if s == nil {
		s = tags.Set{}
	}
	s[key] = value
	return s
}
