// Package report is the record of a run, as text, JSON and log lines.
package report

import (
	"cmp"
	"slices"

	"github.com/clustertag/clustertag/pkg/resource"
)

// Version is the version of the JSON report and of the log lines.
const Version = 1

// Status is how far a change got.
type Status string

// The statuses.
const (
	Planned Status = "planned"
	Written Status = "written"
	Denied  Status = "denied"
	Failed  Status = "failed"
)

// Report is what a run did or would do. Call Sort before showing it.
type Report struct {
	Version  int       `json:"version"`
	Applied  bool      `json:"applied"`
	Changes  []Change  `json:"changes"`
	Findings []Finding `json:"findings"`
	Summary  Summary   `json:"summary"`
	// Truncated means that the lists were cut short. The summary still counts everything.
	Truncated bool `json:"truncated,omitempty"`
}

// Change is tags for one resource. If only some of its tags were written, the
// resource has a Change for each status.
type Change struct {
	Account   string        `json:"account"`
	Region    string        `json:"region"`
	Resource  string        `json:"resource"`
	Type      resource.Kind `json:"type"`
	Cluster   string        `json:"cluster"`
	Tags      resource.Tags `json:"tags"`
	Previous  resource.Tags `json:"previous,omitempty"`
	Propagate []string      `json:"propagate,omitempty"`
	Reason    string        `json:"reason"`
	Status    Status        `json:"status"`
	// Undo marks the reverse of a change: Tags are removed, or set back to Previous.
	Undo bool `json:"undo,omitempty"`
	// Untried marks a denied change with a tag that had no call of its own, because similar resources were refused.
	Untried bool `json:"untried,omitempty"`
	// Unconfirmed marks a failed change whose answer was lost, so that it may have been made.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
}

// Finding is something that the user should know about a resource. For a
// problem with a whole account or region, Resource is the account.
type Finding struct {
	Account  string        `json:"account"`
	Region   string        `json:"region"`
	Resource string        `json:"resource"`
	Code     resource.Code `json:"code"`
	Message  string        `json:"message"`
}

// Summary counts the resources that were examined, and the changes by status.
type Summary struct {
	Examined int `json:"examined"`
	Planned  int `json:"planned"`
	Written  int `json:"written"`
	Denied   int `json:"denied"`
	Failed   int `json:"failed"`
}

// Plus returns the sum of two summaries.
func (s Summary) Plus(other Summary) Summary {
	return Summary{s.Examined + other.Examined, s.Planned + other.Planned, s.Written + other.Written, s.Denied + other.Denied, s.Failed + other.Failed}
}

// AddFindings records the problems of a resource, or with its name those of an account.
func (r *Report) AddFindings(at resource.Place, name string, problems ...resource.Problem) {
	for _, p := range problems {
		r.Findings = append(r.Findings, Finding{at.Account, at.Region, name, p.Code, p.Message})
	}
}

// New returns an empty report.
func New(applied bool) Report {
	return Report{Version: Version, Applied: applied, Changes: []Change{}, Findings: []Finding{}}
}

// AddChange records a change.
func (r *Report) AddChange(c Change) {
	r.Changes = append(r.Changes, c)
	switch c.Status {
	case Planned:
		r.Summary.Planned++
	case Written:
		r.Summary.Written++
	case Denied:
		r.Summary.Denied++
	case Failed:
		r.Summary.Failed++
	}
}

// Merge adds another report to r.
func (r *Report) Merge(other Report) {
	r.Changes = append(r.Changes, other.Changes...)
	r.Findings = append(r.Findings, other.Findings...)
	r.Summary = r.Summary.Plus(other.Summary)
}

// Sort orders the lists by account, region and resource.
func (r *Report) Sort() {
	slices.SortStableFunc(r.Changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Account, b.Account), cmp.Compare(a.Region, b.Region), cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Status, b.Status))
	})
	slices.SortFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Account, b.Account), cmp.Compare(a.Region, b.Region), cmp.Compare(a.Resource, b.Resource),
			cmp.Compare(a.Code, b.Code), cmp.Compare(a.Message, b.Message))
	})
	r.Findings = slices.Compact(r.Findings)
}

// HasFailure reports whether a write or a read failed. A denial does not count.
func (r *Report) HasFailure() bool {
	return r.Summary.Failed > 0 || slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Code == resource.Failed })
}

// HasUndone reports whether work is left to do. It is unrelated to the command "undo".
func (r *Report) HasUndone() bool {
	return r.Summary.Written < len(r.Changes) || slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Code.Undone() })
}

// GroupBy puts together the items that have the same key, in the order of each key's first item.
func GroupBy[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	index := map[K]int{}
	for _, item := range items {
		i, seen := index[key(item)]
		if !seen {
			i = len(groups)
			index[key(item)], groups = i, append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

// causeAndPlace is the key of the findings that differ only in their resource.
func causeAndPlace(f Finding) Finding {
	f.Resource = ""
	return f
}
