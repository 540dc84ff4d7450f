package plan

import (
	"fmt"
	"slices"

	"github.com/clustertag/clustertag/pkg/tags"
)

// Type is a kind of resource.
type Type string

// The kinds that make up nodes. The others are named as in reports, such as "load-balancer".
const (
	TypeInstance Type = "instance"
	TypeVolume   Type = "volume"
	TypeGroup    Type = "group"
	TypeFleet    Type = "fleet"
)

// Code says what kind of problem a finding is.
type Code string

// The finding codes. Their comments go into docs/reference.md.
const (
	AWSManaged          Code = "aws-managed"          // AWS operates the resource.
	Ignored             Code = "ignored"              // The resource, its parent or its account has opted out.
	KeptButOwned        Code = "kept-but-owned"       // A volume outlives its instance but is marked owned or has KubernetesCluster, so deleting the cluster may delete it.
	ConflictingClusters Code = "conflicting-clusters" // Tags name several clusters. Remove the wrong one.
	ProvisionerManaged  Code = "provisioner-managed"  // The cluster key is not written, or does not propagate, because another tool might then remove nodes.
	ControllerManaged   Code = "controller-managed"   // A controller would remove the label again. The message names its setting to use instead.
	MetadataTags        Code = "metadata-tags"        // Tags in instance metadata forbid a key, or its propagation.
	TagLimit            Code = "tag-limit"            // The resource has no room for every tag.
	InvalidTag          Code = "invalid-tag"          // A tag is too long or reserved once filled in, or AWS refuses it.
	ValueNotAllowed     Code = "value-not-allowed"    // A cost tag's value is not under its values, so the key is not written.
	ConflictingValues   Code = "conflicting-values"   // The aliases of a cost tag have different values, so the key is not written.
	SimilarKey          Code = "similar-key"          // A label is written beside a key that differs only in letter case, - or _.
	TagPolicy           Code = "tag-policy"           // The organization's tag policy refuses a value.
	Denied              Code = "denied"               // A permission is missing. The message names the action.
	Failed              Code = "failed"               // Throttling, a server error or a timeout, which may pass; or another error, which the message quotes.
	NotFound            Code = "not-found"            // The resource is gone, or not visible yet.
	NotReady            Code = "not-ready"            // A pending instance has no root volume yet.
	ForeignAccount      Code = "foreign-account"      // The event is another account's, and roleName is not set.
	Unpriced            Code = "unpriced"             // In the output of coverage: a price is missing, ambiguous or unreadable.
	ClusterGone         Code = "cluster-gone"         // In the output of coverage: a resource is in use, but names a cluster that is gone.
	Edited              Code = "edited"               // A tag has changed since it was written, so undo leaves it.
)

// Undone reports whether a finding with this code means that work is left to do.
// It is unrelated to the command "undo".
func (c Code) Undone() bool {
	return !slices.Contains([]Code{AWSManaged, ControllerManaged, Unpriced, Ignored, KeptButOwned, SimilarKey, ClusterGone}, c)
}

// Problem is why something was not read or not written. Its message leaves the
// resource out, so that problems with one cause are equal.
type Problem struct {
	Code      Code
	Message   string
	Lasting   bool // the code is Failed, but another try would fail in the same way
	Untried   bool // no call was made for it, because many like it had been refused
	OutOfTime bool // the code is Failed, because a deadline had passed
}

// within returns the problem with a text before its message.
func (p Problem) within(prefix string) Problem {
	p.Message = prefix + p.Message
	return p
}

func (p *Problem) Error() string { return p.Message }

// Has reports whether there is a problem, and it has the code.
func (p *Problem) Has(code Code) bool { return p != nil && p.Code == code }

// Missing returns the problem of something that was looked for and not found.
func Missing(what string) *Problem {
	return &Problem{Code: NotFound, Message: "the " + what + " was not found: it is gone, or not visible yet"}
}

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
	Resource  string
	Type      Type
	Cluster   string   // empty if the resource is left alone
	Named     []string // if Cluster is empty: the clusters that the resource, its parents or its owner name
	Ownership string
	Instance  string // the instance of a node's volume, of an interface or of an address
	Reason    string // the rule that decided
	Evidence  []string
	Tags      []Tag
	Problems  []Problem
}

// Changes reports whether the plan writes to the resource.
func (d *Decision) Changes() bool { return slices.ContainsFunc(d.Tags, Tag.Written) }

func (d *Decision) addProblem(code Code, format string, args ...any) {
	d.Problems = append(d.Problems, Problem{Code: code, Message: fmt.Sprintf(format, args...)})
}

// leaveAlone decides to leave the resource alone, with a finding unless code is "".
func (d *Decision) leaveAlone(code Code, format string, args ...any) {
	d.Reason = fmt.Sprintf(format, args...)
	if code != "" {
		d.Problems = append(d.Problems, Problem{Code: code, Message: d.Reason})
	}
}

// leaveUnread decides to leave the resource alone because of a read that failed.
func (d *Decision) leaveUnread(prefix string, unread *Problem) {
	problem := unread.within(prefix)
	d.Reason, d.Problems = problem.Message, append(d.Problems, problem)
}

func (p *planner) addEvidence(d *Decision, who string, s tags.Set) {
	if p.inv.Explain {
		d.Evidence = append(d.Evidence, who+" "+describeEvidence(s.Evidence()))
	}
}
