package tagger

import (
	"cmp"
	"slices"

	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
)

// report adds the change to a report, split by the status of each key, and returns
// the distinct problems.
func (p *pendingChange) report(r *report.Report) (problems []resource.Problem) {
	type outcome struct {
		status      report.Status
		unconfirmed bool
	}
	parts := map[outcome]report.Change{{status: report.Written}: p.written}
	for _, key := range distinct(append(p.decided.Tags.Keys(), p.unconfirmed.Tags.Keys()...)) {
		problem := cmp.Or(p.Refused[key], p.unread)
		from := p.decided
		o := outcome{status: report.Planned}
		switch {
		case p.written.Tags.Has(key):
			continue
		case p.unconfirmed.Tags.Has(key):
			from, o = p.unconfirmed, outcome{report.Failed, true}
		case problem != nil:
			o.status = changeStatus(problem)
		case r.Applied:
			continue // only undo gets here: the key came up after its calls were over
		}
		part := withKeys(parts[o], from, key)
		if problem != nil {
			part.Untried = part.Untried || problem.Untried
			if !slices.ContainsFunc(problems, func(have resource.Problem) bool { return have.Message == problem.Message }) {
				problems = append(problems, *problem)
			}
		}
		parts[o] = part
	}
	for _, o := range []outcome{{report.Planned, false}, {report.Written, false}, {report.Denied, false}, {report.Failed, false}, {report.Failed, true}} {
		if part := parts[o]; part.Tags != nil {
			part.Status, part.Unconfirmed = o.status, o.unconfirmed
			r.AddChange(part)
		}
	}
	return problems
}

func changeStatus(refused *resource.Problem) report.Status {
	if refused.Untried || refused.Code == resource.Denied || refused.Code == resource.TagPolicy {
		return report.Denied
	}
	return report.Failed
}
