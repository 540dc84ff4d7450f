package cloud

import (
	"strings"

	"github.com/clustertag/clustertag/internal/kind"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/tags"
)

func (w *Writer) refuse(batch []*Write, s tags.Set, err error) {
	problem := w.problem(batch[0].kind(), s, err) // the kinds that share a batch also share their actions
	for _, write := range batch {
		write.refuse(s, problem)
	}
}

func (w *Write) refuse(s tags.Set, problem *plan.Problem) {
	if w.Refused == nil {
		w.Refused = map[string]*plan.Problem{}
	}
	for key := range s {
		w.Refused[key] = problem
	}
}

// problem says why the tags were not written to a resource of the kind.
func (w *Writer) problem(k *kind.Kind, s tags.Set, err error) *plan.Problem {
	action := k.TagAction
	if w.remove {
		action = k.UntagAction
	}
	cluster, labels := splitClusterTags(s)
	switch code := classify(err); {
	case code == plan.Denied && w.remove:
		return &plan.Problem{Code: code, Message: action + " is denied; undo needs credentials that may delete tags"}
	case code == plan.Denied && k.MayRefuseTags:
		return &plan.Problem{Code: code, Message: action + " is denied on " + k.Name + "s; check the template parameters " + k.Parameter + " and ExtraTagKeys"}
	case code == plan.Denied && len(cluster) == 0:
		problem := denied(action)
		problem.Message += "; if it is granted, add the labels " + strings.Join(labels.Keys(), ", ") + " to the template parameter ExtraTagKeys"
		return problem
	case code == plan.Denied:
		return denied(action)
	case k.MayRefuseTags && isLasting(err):
		return &plan.Problem{Code: plan.Denied, Message: action + " was refused for the " + k.Name + ": " + errorText(err)}
	case code == plan.NotFound:
		return &plan.Problem{Code: code, Message: action + " did not find it: it is gone, or not visible yet"}
	case code == plan.Failed:
		return &plan.Problem{Code: code, Message: action + " failed: " + errorText(err)}
	default:
		return &plan.Problem{Code: code, Message: action + " was refused: " + errorText(err)}
	}
}

// mergeDenials is for a run in which nothing was accepted. If cluster tags were
// denied, denied labels have the same cause, so they share that warning.
func mergeDenials(writes []*Write) {
	nodes, _ := partition(writes, func(w *Write) bool { return w.kind() != nil && w.kind().Setting == "" })
	var cause *plan.Problem
	for _, write := range nodes {
		for key, problem := range write.Refused {
			if problem.Code == plan.Denied && tags.IsClusterTag(key) {
				cause = problem
			}
		}
	}
	for _, write := range nodes {
		for key, problem := range write.Refused {
			if cause != nil && problem.Code == plan.Denied {
				write.Refused[key] = cause
			}
		}
	}
}
