package resource

import (
	"context"
	"errors"
	"slices"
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
	NotReady            Code = "not-ready"            // A new instance shows no root volume yet, or a resource does not show yet what its event says.
	ForeignAccount      Code = "foreign-account"      // The event is another account's, and roleName is not set.
	RegionDisabled      Code = "region-disabled"      // The account has not enabled the region, so it is passed over.
	Unpriced            Code = "unpriced"             // In the output of coverage: a price is missing, ambiguous or unreadable.
	ClusterGone         Code = "cluster-gone"         // In the output of coverage: a resource is in use, but names a cluster that is gone.
	Edited              Code = "edited"               // A tag has changed since it was written, so undo leaves it.
	KeptShared          Code = "kept-shared"          // undo or untag leaves a volume's shared, because kops would delete it by its KubernetesCluster.
	Unrecorded          Code = "unrecorded"           // AWS refuses the tag clustertag:written, so tags are written without a record, and are never corrected.
)

// Undone reports whether a finding with this code means that work is left to do.
// It is unrelated to the command "undo".
func (c Code) Undone() bool {
	return !slices.Contains([]Code{AWSManaged, ControllerManaged, Unpriced, Ignored, KeptButOwned, SimilarKey, ClusterGone, RegionDisabled, KeptShared, Unrecorded}, c)
}

// Problem is why something was not read or not written. Its message leaves the
// resource out, so that problems with one cause are equal.
type Problem struct {
	Code      Code
	Message   string
	Lasting   bool // the code is Failed, but another try would fail in the same way
	Untried   bool // no call was made for it, because many like it had been refused
	Late      bool // the code is NotFound or NotReady, and it is too early to take anything for gone
	OutOfTime bool // the code is Failed, because a deadline had passed
}

// Within returns the problem with a text before its message.
func (p Problem) Within(prefix string) Problem {
	p.Message = prefix + p.Message
	return p
}

func (p *Problem) Error() string { return p.Message }

// Has reports whether there is a problem, and it has the code.
func (p *Problem) Has(code Code) bool { return p != nil && p.Code == code }

// IsUnread reports whether the problem leaves something unknown that another try or a permission would show.
func (p *Problem) IsUnread() bool { return p.Code == Denied || p.Code == Failed || p.Late }

// Missing returns the problem of something that was looked for and not found.
func Missing(what string) *Problem {
	return &Problem{Code: NotFound, Message: "the " + what + " was not found: it is gone, or not visible yet"}
}

// ErrorText words an error for a finding.
func ErrorText(err error) string {
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "time ran out"
	case errors.Is(err, context.Canceled):
		return "interrupted"
	}
	return err.Error()
}
