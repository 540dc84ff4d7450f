package plan

import (
	"fmt"
	"slices"

	"github.com/clustertag/clustertag/pkg/resource"
)

// Action is what the plan does about one key.
type Action string

// The actions.
const (
	Add      Action = "add"
	Replace  Action = "replace"
	Keep     Action = "keep"     // the resource has the key
	Withhold Action = "withhold" // it lacks the key, and cannot take it
	Skip     Action = "skip"     // the rules do not call for the key
)

// Tag is the decision on one key.
type Tag struct {
	Key       string `json:"key"`
	Value     string `json:"value"`
	Action    Action `json:"action"`
	Why       string `json:"why"` // where the value comes from, or why it is not written
	Previous  string `json:"previous,omitempty"`
	Propagate bool   `json:"propagate,omitempty"`

	// Configured is the configuration's value, if the resource keeps another.
	Configured *string `json:"configured,omitempty"`
	// Hint names, for a tag that is withheld, the tool or setting that stands in the way, or else the finding.
	Hint string `json:"hint,omitempty"`
}

// Written reports whether the plan writes the tag.
func (t Tag) Written() bool { return t.Action == Add || t.Action == Replace }

// Decision is what the rules say about one resource.
type Decision struct {
	resource.Ref
	Cluster   string   // empty if the resource is left alone
	Named     []string // if Cluster is empty: the clusters that the resource, its parents or its owner name
	Ownership string
	Instance  string // the instance of a node's volume, of an interface or of an address
	Reason    string // the rule that decided
	Evidence  []string
	Tags      []Tag
	Problems  []resource.Problem
}

// Changes reports whether the plan writes to the resource.
func (d *Decision) Changes() bool { return slices.ContainsFunc(d.Tags, Tag.Written) }

func (d *Decision) addProblem(code resource.Code, format string, args ...any) {
	d.Problems = append(d.Problems, resource.Problem{Code: code, Message: fmt.Sprintf(format, args...)})
}

// leaveAlone decides to leave the resource alone, with a finding unless code is "".
func (d *Decision) leaveAlone(code resource.Code, format string, args ...any) {
	d.Reason = fmt.Sprintf(format, args...)
	if code != "" {
		d.Problems = append(d.Problems, resource.Problem{Code: code, Message: d.Reason})
	}
}

// leaveUnread decides to leave the resource alone because of a read that failed.
func (d *Decision) leaveUnread(prefix string, unread *resource.Problem) {
	problem := unread.Within(prefix)
	d.Reason, d.Problems = problem.Message, append(d.Problems, problem)
}

func (p *planner) addEvidence(d *Decision, who string, s resource.Tags) {
	if p.Explain {
		d.Evidence = append(d.Evidence, who+" "+describeEvidence(s.Evidence()))
	}
}
