package cloud

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/writer"
)

// deniedKeys returns the keys that a permission is missing for, sorted.
func deniedKeys(w *writer.Write) (keys []string) {
	for key, r := range w.Refusals {
		if classify(r.Err) == resource.Denied {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

func isDeniedAClusterTag(w *writer.Write) bool {
	return slices.ContainsFunc(deniedKeys(w), resource.IsClusterTag)
}

// missingActions returns the actions that were denied for a cluster tag and never got through. There the
// permission is missing altogether, and the role's list of keys is not the cause.
func missingActions(writes []*writer.Write) map[string]bool {
	missing := map[string]bool{}
	for _, w := range writes {
		if isDeniedAClusterTag(w) {
			missing[w.Kind.TagAction] = true
		}
	}
	for _, w := range writes {
		if w.Calls > w.RefusedCalls {
			delete(missing, w.Kind.TagAction)
		}
	}
	return missing
}

func (w *Write) setRefused(key string, problem *resource.Problem) {
	if w.Refused == nil {
		w.Refused = map[string]*resource.Problem{}
	}
	w.Refused[key] = problem
}

// explainRefusals fills in each Write's Refused. Tags with one cause get one message,
// whether or not they were tried, so that they make one warning.
func (w *Writer) explainRefusals(writes []*writer.Write, callers callerWrites) {
	var problems []*resource.Problem
	missing, hasUntried := missingActions(writes), map[string]bool{}
	for _, write := range writes {
		var deniedLabels []string
		if !missing[write.Kind.TagAction] && !isDeniedAClusterTag(write) {
			deniedLabels = deniedKeys(write)
		}
		for key, r := range write.Refusals {
			problem := w.problem(write.Kind, r, deniedLabels)
			problem.Untried = r.Untried
			if r.Untried {
				hasUntried[problem.Message] = true
			}
			callers[write].setRefused(key, problem)
			problems = append(problems, problem)
		}
	}
	for _, problem := range problems {
		if hasUntried[problem.Message] {
			problem.Message += fmt.Sprintf(" (where %d similar resources were refused and none was accepted, the rest were not tried; --exhaustive tries each)", writer.Samples)
		}
	}
}

// problem says why a tag was not written to a resource of the kind. deniedLabels is
// empty unless the cause may be the role's list of keys.
func (w *Writer) problem(k *resource.Spec, r writer.Refusal, deniedLabels []string) *resource.Problem {
	action := k.TagAction
	if w.remove {
		action = k.UntagAction
	}
	code := classify(r.Err)
	switch {
	case r.NotSent:
		return &resource.Problem{Code: resource.Failed, Message: action + " was not tried: " + errorText(r.Err), OutOfTime: isOutOfTime(r.Err)}
	case isTransient(r.Err):
		return failed(action, r.Err)
	case code == resource.Denied && w.remove:
		return &resource.Problem{Code: code, Message: action + " is denied; undo needs credentials that may delete tags"}
	case code == resource.Denied && k.LabelsOnly:
		return &resource.Problem{Code: code, Message: action + " is denied on " + k.Kind.Plural() + "; check the template parameters " + k.Parameter() + " and ExtraTagKeys"}
	case code == resource.Denied && len(deniedLabels) > 0:
		problem := denied(action)
		problem.Message += "; if it is granted, add the labels " + strings.Join(deniedLabels, ", ") + " to the template parameter ExtraTagKeys"
		return problem
	case code == resource.Denied:
		return denied(action)
	case k.MayRefuseTags:
		return &resource.Problem{Code: resource.Denied, Message: action + " was refused for the " + string(k.Kind) + ": " + errorText(r.Err)}
	case code == resource.NotFound:
		return &resource.Problem{Code: code, Message: action + " did not find it: it is gone, or not visible yet"}
	case code == resource.Failed:
		return failed(action, r.Err)
	default:
		return &resource.Problem{Code: code, Message: action + " was refused: " + errorText(r.Err)}
	}
}
