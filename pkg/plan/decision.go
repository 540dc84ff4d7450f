package plan

import (
	"fmt"
	"maps"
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

	// Own and Sources are set only for an explanation. Own says that the resource has the tag now, and that clustertag wrote it.
	Own     bool     `json:"own"`
	Sources []Source `json:"sources,omitempty"`

	Origin resource.Origin `json:"-"` // of a label's value
	Held   bool            `json:"-"` // the value is that of an own label which stays, here or further up the chain
}

// Source is the value that a link of the chain, or the configuration, has for a key.
type Source struct {
	From  string `json:"from"`
	Value string `json:"value"`
	Own   bool   `json:"own"`
}

// isChosenAfresh reports whether the resource will have a label with the value that a fresh run gives.
func (t Tag) isChosenAfresh() bool {
	return t.Origin != 0 && !t.Held && (t.Written() || t.Action == Keep)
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
	Record    string // the value of clustertag:written once the tags are written; empty if it is left off
	Problems  []resource.Problem
}

// Changes reports whether the plan writes to the resource.
func (d *Decision) Changes() bool { return slices.ContainsFunc(d.Tags, Tag.Written) }

// tag returns the decision on a key, or nil.
func (d *Decision) tag(key string) *Tag {
	if i := slices.IndexFunc(d.Tags, func(t Tag) bool { return t.Key == key }); i >= 0 {
		return &d.Tags[i]
	}
	return nil
}

func (d *Decision) count(action Action) (n int) {
	for _, t := range d.Tags {
		if t.Action == action {
			n++
		}
	}
	return n
}

// applyTo returns a resource's tags once the decision's are written.
func (d *Decision) applyTo(current resource.Tags) resource.Tags {
	after := make(resource.Tags, len(current)+len(d.Tags))
	maps.Copy(after, current)
	for _, t := range d.Tags {
		if t.Written() {
			after[t.Key] = t.Value
		}
	}
	return after
}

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
