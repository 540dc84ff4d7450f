package cloud

import (
	"strings"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/tags"
)

func (w *Writer) refuse(batch []*Write, s tags.Set, err error) {
	problem := w.problem(batch[0].Type, s, err) // instances and volumes fail alike
	for _, write := range batch {
		write.refuse(s, problem)
	}
}

func (write *Write) refuse(s tags.Set, problem *plan.Problem) {
	if write.Refused == nil {
		write.Refused = map[string]*plan.Problem{}
	}
	for key := range s {
		write.Refused[key] = problem
	}
}

// problem says why the tags were not written to a resource of the type.
func (w *Writer) problem(t plan.Type, s tags.Set, err error) *plan.Problem {
	action := "ec2:CreateTags"
	switch {
	case w.remove && t == plan.TypeGroup:
		action = "autoscaling:DeleteTags"
	case w.remove:
		action = "ec2:DeleteTags"
	case t == plan.TypeGroup:
		action = "autoscaling:CreateOrUpdateTags"
	}
	cluster, labels := split(s)
	switch code := classify(err); {
	case code == plan.Denied && w.remove:
		return &plan.Problem{Code: code, Message: action + " is denied; undo needs credentials that may delete tags"}
	case code == plan.Denied && t == plan.TypeFleet:
		return &plan.Problem{Code: code, Message: action + " is denied on fleets; check the template parameters TagFleets and ExtraTagKeys"}
	case code == plan.Denied && len(cluster) == 0:
		problem := denied(action)
		problem.Message += "; if it is granted, add the labels " + strings.Join(labels.Keys(), ", ") + " to the template parameter ExtraTagKeys"
		return problem
	case code == plan.Denied:
		return denied(action)
	case t == plan.TypeFleet && refusedForGood(err):
		return &plan.Problem{Code: plan.Denied, Message: action + " was refused for the fleet: " + cause(err)}
	case code == plan.NotFound:
		return &plan.Problem{Code: code, Message: action + " did not find it: it is gone, or not visible yet"}
	case code == plan.Failed:
		return &plan.Problem{Code: code, Message: action + " failed: " + cause(err)}
	default:
		return &plan.Problem{Code: code, Message: action + " was refused: " + cause(err)}
	}
}

// sumUp is for a run in which nothing was accepted. If even cluster tags are
// denied, denied labels have the same cause, and need no warning of their own.
func sumUp(writes []*Write) {
	nodes, _ := partition(writes, func(w *Write) bool { return w.Type == plan.TypeInstance || w.Type == plan.TypeVolume })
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
