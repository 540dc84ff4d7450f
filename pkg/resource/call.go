package resource

// This file has what passes between the writer, which plans the calls that change tags, and package cloud, which makes them.

// Call is one request that writes or removes the same tags on several resources, within its kind's MaxBatch and MaxTags.
type Call struct {
	Kind      Kind // instances and volumes can share a call
	IDs       []string
	Tags      Tags
	Propagate []string // on a group, the keys that get PropagateAtLaunch
	Remove    bool     // where the API allows it, a tag is removed only if it has the given value
}

// Result is how a call ended.
type Result int

// The results.
const (
	Accepted  Result = iota
	Refused          // the same call would be refused again
	Gone             // one of its resources does not exist, which says nothing about the others
	Transient        // it may succeed later
)

// Answer is the answer to a call. Only Result is set if the call was accepted.
type Answer struct {
	Result      Result
	Err         error
	Cause       string   // Err as a finding quotes it
	Problem     Problem  // the finding for a resource that is to blame
	Named       []string // the resources of the call that Err names, if any
	Unconfirmed bool     // an answer was lost, so the change may have been made despite Err
}

// Action returns the IAM action that writes the kind's tags, or that removes them.
func (s *Spec) Action(remove bool) string {
	if remove {
		return s.UntagAction
	}
	return s.TagAction
}
